//! Finds the ELF file of each code object that a wave is in, and refuses files with other code.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::file::{ElfFile, Held, Origin};
use super::object::{CodeObject, Likeness};
use super::{Program, container};
use crate::read::Source;
use crate::{Process, limits};

/// Where to look besides the dump. The default opens no file.
#[derive(Default)]
pub struct Search {
    /// Whether to try the paths that the dump names on this machine.
    pub follows_paths: bool,
    /// A copy of the crashed machine's files, to try before this machine's.
    pub sysroot: Option<PathBuf>,
    /// Code objects, offload bundles, and programs or libraries that hold them.
    pub files: Vec<Rc<Source>>,
}

/// What the user should know about the search.
#[derive(Debug, Default)]
pub struct Findings {
    /// The files that the user gave and that were not used, each with the reason.
    pub refused: Vec<String>,
    /// Why there are fewer names or lines than there could be.
    pub notes: Vec<String>,
}

impl Findings {
    pub(super) fn note(&mut self, text: String) {
        push_new(&mut self.notes, text);
    }
}

/// The ranks of a job tend to have the same things to say.
fn push_new(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}

impl Search {
    pub(super) fn run(&self, programs: &mut [Program]) -> Findings {
        let mut findings = Findings::default();
        for source in &self.files {
            offer(source, programs, &mut findings);
        }
        for Program { process, objects, .. } in programs {
            for object in objects.iter_mut().filter(|object| lacks_file(object)) {
                object.file = in_dump(process, object, &mut findings)
                    .or_else(|| self.on_disk(object, &mut findings));
                if object.file.is_none() {
                    findings.note(format!(
                        "no file for {}, so no source lines; give it with --code-object or --sysroot",
                        object.title()
                    ));
                }
            }
        }
        findings
    }

    /// The text of a source line, if its file is here.
    pub fn source_line(&self, file: &Path, line: u32) -> Option<String> {
        let source = self.local_paths(file).find_map(|(path, _)| Source::map(&path).ok())?;
        let bytes = Some(source.bytes()).filter(|bytes| bytes.len() <= limits::SOURCE_BYTES)?;
        let index = (line as usize).checked_sub(1)?;
        let text = cwsr_input::text(bytes).lines().nth(index)?.trim().replace('\t', " ");
        Some(text).filter(|text| !text.is_empty())
    }

    /// Where a file of the crashed machine may be on this one, and whether that is in the sysroot.
    fn local_paths(&self, path: &Path) -> impl Iterator<Item = (PathBuf, bool)> {
        let relative = path.components().filter(|part| *part != Component::RootDir);
        let copy =
            self.sysroot.as_ref().map(|root| (root.join(relative.collect::<PathBuf>()), true));
        copy.into_iter().chain(self.follows_paths.then(|| (path.to_owned(), false)))
    }

    fn on_disk(&self, object: &CodeObject, findings: &mut Findings) -> Option<ElfFile<'static>> {
        let uri = object.parsed_uri()?;
        self.local_paths(&uri.path?).find_map(|(path, in_sysroot)| {
            let source = Rc::new(Source::map(&path).ok()?);
            // A program that was linked again can have the same code at another offset.
            let named = container::at(&source, usize::try_from(uri.offset).ok()?);
            let named = named.filter(|file| accepts(object, file, true, findings));
            let file = named.or_else(|| {
                container::code_objects(&source).find(|file| object.compare(file) == Likeness::Same)
            });
            if file.is_none() {
                let list = if in_sysroot { &mut findings.refused } else { &mut findings.notes };
                push_new(list, refusal(&source));
            }
            file
        })
    }
}

fn lacks_file(object: &CodeObject) -> bool {
    object.is_used() && object.file.is_none()
}

fn refusal(source: &Source) -> String {
    format!("{} is refused: its code differs from what the process had loaded", source.name())
}

/// Where the dump lacks the code, a file is taken on trust if the URI names it or has its size.
fn accepts(object: &CodeObject, file: &ElfFile, is_named: bool, findings: &mut Findings) -> bool {
    let size = || object.parsed_uri().and_then(|uri| uri.size);
    match object.compare(file) {
        Likeness::Same => true,
        Likeness::Unknown if is_named || size() == Some(file.bytes().len() as u64) => {
            if object.is_used() {
                let title = object.title();
                findings.note(format!("the dump lacks {title}, so its file cannot be checked"));
            }
            true
        }
        _ => false,
    }
}

/// Gives the code objects in one of the user's files to the processes that had them loaded.
fn offer(source: &Rc<Source>, programs: &mut [Program], findings: &mut Findings) {
    let (mut has_any, mut fits_any) = (false, false);
    for file in container::code_objects(source) {
        has_any = true;
        let mut is_done = true;
        for object in programs.iter_mut().flat_map(|program| &mut program.objects) {
            if (lacks_file(object) || !fits_any) && accepts(object, &file, false, findings) {
                fits_any = true;
                if lacks_file(object) {
                    object.file = Some(file.clone());
                }
            }
            is_done &= !lacks_file(object);
        }
        if fits_any && is_done {
            return;
        }
    }
    let name = source.name();
    if !has_any {
        findings.refused.push(format!("{name} is refused: there is no AMDGPU code object in it"));
    } else if programs.iter().all(|program| program.objects.is_empty()) {
        findings.refused.push(format!("{name} is refused: the dump shows no loaded code object"));
    } else if !fits_any {
        findings.refused.push(refusal(source));
    }
}

fn in_dump<'a>(
    process: &'a Process,
    object: &CodeObject,
    findings: &mut Findings,
) -> Option<ElfFile<'a>> {
    let embedded = process.embedded.iter().find(|file| file.load_address == object.load_address);
    let file = if let Some(embedded) = embedded {
        let bytes = process.memory.first_file().get(embedded.range.clone())?;
        ElfFile::new(Origin::Extract, Held::InDump(Cow::Borrowed(bytes)))
    } else {
        let uri = object.parsed_uri().filter(|uri| uri.path.is_none())?;
        let size = uri.size.filter(|&size| size <= limits::CODE_BYTES)?;
        ElfFile::new(
            Origin::Memory(uri.offset),
            Held::InDump(process.memory.read(uri.offset, size)?),
        )
    };
    // A program can free the memory once the object is loaded, and use it for another.
    file.filter(|file| accepts(object, file, true, findings))
}
