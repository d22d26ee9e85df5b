//! The findings that the user accepts, and which of the waivers were needed.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use cwsr_arch::Family;
use cwsr_verify::{Finding, Waiver};

use crate::cli::files;

#[derive(clap::Args)]
pub struct WaiverArgs {
    /// Accept the findings of a check, on every family or on one; can be repeated
    #[arg(long, value_name = "CHECK[:FAMILY]", value_delimiter = ',')]
    allow: Vec<Waiver>,
    /// Accept the findings that this TOML file lists, each with its reason
    #[arg(long, value_name = "FILE")]
    waivers: Vec<PathBuf>,
}

/// Each waiver, and whether it has matched a finding.
#[derive(Default)]
pub struct Waivers(Vec<(Waiver, AtomicBool)>);

impl WaiverArgs {
    pub fn load(&self) -> Result<Waivers> {
        let mut waivers = Vec::new();
        for path in &self.waivers {
            let listed = Waiver::parse_file(&files::read_text(path)?);
            waivers.extend(listed.with_context(|| files::input_name(path))?);
        }
        waivers.extend(self.allow.iter().cloned());
        Ok(Waivers(waivers.into_iter().map(|waiver| (waiver, AtomicBool::new(false))).collect()))
    }
}

impl Waivers {
    /// The first waiver that accepts `finding`. All that do count as used.
    pub fn find(&self, family: Option<Family>, finding: &Finding) -> Option<&Waiver> {
        let mut first = None;
        for (waiver, used) in self.0.iter().filter(|(waiver, _)| waiver.covers(family, finding)) {
            used.store(true, Ordering::Relaxed);
            first.get_or_insert(waiver);
        }
        first
    }

    pub fn unused(&self) -> impl Iterator<Item = String> {
        let unused = self.0.iter().filter(|(_, used)| !used.load(Ordering::Relaxed));
        unused.map(|(waiver, _)| waiver.to_string())
    }
}
