//! Findings that a user has decided to accept.

use std::fmt;
use std::str::FromStr;

use cwsr_arch::Family;
use serde::Deserialize;
use toml::Spanned;

use crate::{Check, Finding};

const VERSION: u32 = 1;

/// Accepts the findings of one check: on one family or on all, and with some text or with any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiver {
    check: Check,
    family: Option<Family>,
    matching: Option<String>,
    reason: Option<String>,
}

/// A waiver that cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct WaiverError(String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<Spanned<u32>>,
    #[serde(default)]
    allow: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    check: Spanned<String>,
    family: Option<Spanned<String>>,
    matching: Option<String>,
    reason: Spanned<String>,
}

impl Waiver {
    /// Reads a waiver file: TOML, with one `[[allow]]` table and a reason for each waiver.
    pub fn parse_file(text: &str) -> Result<Vec<Self>, WaiverError> {
        let at = |offset: usize, cause: &dyn fmt::Display| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            WaiverError(format!("line {line}: {cause}"))
        };
        let file: File = toml::from_str(text)
            .map_err(|error| at(error.span().map_or(0, |span| span.start), &error.message()))?;
        if let Some(version) = file.version.filter(|version| *version.get_ref() != VERSION) {
            let cause =
                format!("waiver version {}; this cwsr reads version {VERSION}", version.get_ref());
            return Err(at(version.span().start, &cause));
        }
        let waiver = |Entry { check, family, matching, reason }| {
            if reason.get_ref().trim().is_empty() {
                return Err(at(reason.span().start, &"the reason is empty"));
            }
            let family = family.map(|name| {
                name.get_ref().trim().parse().map_err(|error| at(name.span().start, &error))
            });
            Ok(Self {
                check: check.get_ref().parse().map_err(|error| at(check.span().start, &error))?,
                family: family.transpose()?,
                matching,
                reason: Some(reason.into_inner()),
            })
        };
        file.allow.into_iter().map(waiver).collect()
    }

    /// Whether this waiver accepts `finding`, made in a handler of `family`, if that is known.
    pub fn covers(&self, family: Option<Family>, finding: &Finding) -> bool {
        let has = |wanted: &String| {
            [finding.message()]
                .into_iter()
                .chain(finding.scenario())
                .any(|text| text.contains(wanted))
        };
        self.check == finding.check()
            && self.family.is_none_or(|only| Some(only) == family)
            && self.matching.as_ref().is_none_or(has)
    }

    /// Why the findings are accepted, if the waiver came from a file.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }
}

impl FromStr for Waiver {
    type Err = WaiverError;

    /// Reads `CHECK` or `CHECK:FAMILY`.
    fn from_str(text: &str) -> Result<Self, WaiverError> {
        let (check, family) =
            text.split_once(':').map_or((text, None), |(check, family)| (check, Some(family)));
        let family = family.map(|name| name.trim().parse::<Family>()).transpose();
        Ok(Self {
            check: check.parse::<Check>().map_err(|error| WaiverError(error.to_string()))?,
            family: family.map_err(|error| WaiverError(error.to_string()))?,
            matching: None,
            reason: None,
        })
    }
}

impl fmt::Display for Waiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.check)?;
        if let Some(family) = self.family {
            write!(f, ":{family}")?;
        }
        self.matching.as_ref().map_or(Ok(()), |text| write!(f, " matching {text:?}"))
    }
}
