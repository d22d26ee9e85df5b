//! Finds the older handlers that `--against` names.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use cwsr_arch::Family;
use cwsr_isa::{Code, Target};
use cwsr_verify::{Baseline, Comparison, Report, compare, verify};

use crate::cli::files;
use crate::cli::generate::input::{self, Handler};

/// What new handlers are compared with.
pub enum Old {
    Handlers(Vec<Code>),
    Baseline(Baseline),
}

impl Old {
    /// Reads `name` as a path or, if there is none, as a git revision of `input`.
    pub fn load(
        name: &OsStr,
        input: Option<&Path>,
        new: &[Handler],
        target: Option<Target>,
    ) -> Result<Self> {
        // A raw blob has no target of its own, so it takes that of a lone new handler.
        let target = match new {
            [only] => target.or(only.code().map(Code::target)),
            _ => target,
        };
        let path = Path::new(name);
        let old = match input {
            _ if files::is_standard(path) || path.exists() => Self::at_path(path, target)?,
            Some(input) if !files::is_standard(input) => {
                Self::of(at_revision(name, input, target)?)
            }
            _ => bail!("cannot read {}: there is no such file", path.display()),
        };
        if new.iter().filter_map(Handler::family).all(|family| old.code(family).is_none()) {
            bail!("{} has no handler for any family that is being checked", path.display());
        }
        Ok(old)
    }

    fn at_path(path: &Path, target: Option<Target>) -> Result<Self> {
        let name = files::input_name(path);
        let is_baseline = |head: &[u8]| name.to_lowercase().ends_with(".json") || is_json(head);
        if path.is_dir() || path.is_file() && !is_baseline(&head(path)?) {
            return Ok(Self::of(input::load(path, target)?));
        }
        // A pipe can be read only once.
        let bytes = files::read(path, files::TEXT_LIMIT)?;
        if is_baseline(&bytes) {
            return Ok(Self::Baseline(
                Baseline::from_json(&cwsr_input::text(&bytes)).context(name)?,
            ));
        }
        Ok(Self::of(input::load_from(&name, bytes.as_slice(), target)?))
    }

    fn of(handlers: Vec<Handler>) -> Self {
        input::warn_of_unknown(&handlers, "nothing is compared with it");
        Self::Handlers(handlers.iter().filter_map(Handler::code).cloned().collect())
    }

    fn codes(&self) -> Vec<&Code> {
        match self {
            Self::Handlers(codes) => codes.iter().collect(),
            Self::Baseline(baseline) => baseline.handlers().map(|(code, _)| code).collect(),
        }
    }

    pub fn code(&self, family: Family) -> Option<&Code> {
        self.codes().into_iter().find(|code| Family::of(code.target()) == family)
    }

    /// How `report`, of a handler for `family`, differs from the old one's, if there is an old one.
    pub fn compare(&self, family: Family, report: &Report) -> Option<Comparison> {
        match self {
            Self::Handlers(_) => Some(compare(report, &verify(self.code(family)?))),
            Self::Baseline(baseline) => baseline.compare(report),
        }
    }

    /// The old handlers whose family has none among `new`.
    pub fn removed(&self, new: &[Handler]) -> impl Iterator<Item = &Code> {
        let is_gone =
            |code: &&Code| new.iter().all(|new| new.family() != Some(Family::of(code.target())));
        self.codes().into_iter().filter(is_gone).collect::<Vec<_>>().into_iter()
    }
}

fn head(path: &Path) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut head));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(head)
}

/// No handler starts with a brace: its first word is a branch, and its text a comment or a name.
fn is_json(head: &[u8]) -> bool {
    let text = cwsr_input::text(head);
    let inside = text.trim_start().strip_prefix('{');
    inside.is_some_and(|inside| inside.trim_start().starts_with(['"', '}']))
}

fn at_revision(revision: &OsStr, input: &Path, target: Option<Target>) -> Result<Vec<Handler>> {
    let file = std::fs::canonicalize(input::file_of(input)?)?;
    let (folder, file_name) =
        file.parent().zip(file.file_name()).context("the input is not a file")?;
    let mut object = revision.to_owned();
    object.push(":./");
    object.push(file_name);
    let not_found = || {
        format!(
            "`{}` is neither a file nor a git revision of {}",
            revision.display(),
            input.display()
        )
    };
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(["cat-file", "--end-of-options", "blob"]).arg(&object);
    let output = git.output().context("cannot run git").with_context(not_found)?;
    if !output.status.success() {
        bail!("{}: git says: {}", not_found(), String::from_utf8_lossy(&output.stderr).trim());
    }
    input::load_from(
        &format!("{}:{}", revision.display(), file_name.display()),
        output.stdout.as_slice(),
        target,
    )
}
