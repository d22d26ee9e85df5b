//! `cwsr build --into`: our handlers in place of those of a kernel tree.

use std::path::Path;

use anyhow::{Context, Result, bail};
use cwsr_arch::Family;
use cwsr_blob::{DriverLimits, Header, Identity, Kind, Mark};
use cwsr_isa::{Code, Target};
use rayon::iter::Either;
use rayon::prelude::*;

use super::build::{self, Built, Refusal};
use super::input;
use crate::cli::{files, terminal};

/// Replaces each array that passes the checks. One that does not stays as it is.
pub fn run(tree: &Path, target: Option<Target>) -> Result<Built> {
    if files::is_standard(tree) {
        bail!("--into takes a kernel tree, not stdin");
    }
    let path = input::file_of(tree)?;
    let name = path.display().to_string();
    let text = files::read(&path, files::TEXT_LIMIT)?;
    if matches!(Kind::of(&text), Kind::Elf | Kind::Raw) && !text.is_empty() {
        bail!("{name} is not text: --into takes a kernel tree, its amdkfd folder or its header");
    }
    let header = Header::parse(&text).context(name.clone())?;
    let limits = input::limits_beside(&path)?;

    let pairs = pair_up(&name, &header, target)?;
    let unlimited = pairs.iter().filter(|(ours, _)| limit_of(ours, &limits).is_none());
    let unlimited: Vec<_> = unlimited.map(|(ours, _)| Family::of(ours.target()).name()).collect();
    if !unlimited.is_empty() {
        let (files, families) = (DriverLimits::FILES.join(" and "), unlimited.join(", "));
        terminal::warning(format_args!(
            "no size limit for {families} was found in {files}; using the newest driver's"
        ));
    }

    let (accepted, refused): (Vec<_>, Vec<_>) =
        pairs.into_par_iter().partition_map(|(ours, theirs)| {
            let identity = Identity::new(&ours.clone().into(), limit_of(&ours, &limits));
            match check(&ours, &identity, theirs) {
                Ok(()) => Either::Left((ours, identity)),
                Err(refusal) => Either::Right(refusal),
            }
        });
    let (codes, arrays): (Vec<_>, Vec<_>) = accepted.into_iter().unzip();
    let spliced = header.splice(&codes, Mark::Generated);
    // An untouched file spares the kernel's build.
    if spliced != text {
        files::write(&path, &spliced)?;
    }
    Ok(Built { arrays, refused })
}

/// Each of our handlers that the header has an array for, with the code of that array.
fn pair_up<'a>(
    name: &str,
    header: &'a Header,
    target: Option<Target>,
) -> Result<Vec<(Code, &'a Code)>> {
    for unknown in header.arrays().iter().filter(|found| found.array.code().is_none()) {
        let array = unknown.array.name();
        terminal::warning(format_args!("{name}: `{array}` is no known family's name; it stays"));
    }
    let with_theirs = |ours: Code| {
        let theirs = header.array(Family::of(ours.target()))?.array.code()?;
        Some((ours, theirs))
    };
    let pairs: Vec<_> = build::generate(target)?.into_iter().filter_map(with_theirs).collect();
    if pairs.is_empty() {
        let family = target.map_or("any known family", |target| Family::of(target).name());
        bail!("{name} has no array for {family}, so this driver would not use one");
    }
    Ok(pairs)
}

fn limit_of(code: &Code, limits: &DriverLimits) -> Option<usize> {
    limits.of(&cwsr_blob::Array::from(code.clone()).name())
}

fn check(ours: &Code, identity: &Identity, theirs: &Code) -> Result<(), Refusal> {
    let refuse = |reason: String, details| Refusal::new(ours, reason, details);
    if let Some(limit) = identity.limit.filter(|&limit| identity.size > limit) {
        let reason = format!("it has {} bytes, and this driver takes {limit}", identity.size);
        return Err(refuse(reason, Vec::new()));
    }
    // The tree's driver and its debugger read the record that its own handler writes.
    let layouts = cwsr_verify::layouts(theirs).map_err(|error| {
        refuse(
            "the record of the tree's handler cannot be seen".to_owned(),
            vec![error.to_string()],
        )
    })?;
    let changes = cwsr_verify::layout_changes(ours, &layouts);
    if !changes.is_empty() {
        let details = changes.iter().map(|change| change.message().to_owned()).collect();
        return Err(refuse("its record differs from the tree's own".to_owned(), details));
    }
    build::verify(ours)
}
