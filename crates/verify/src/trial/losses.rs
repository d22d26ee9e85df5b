//! Compares the state after a run with what it should be, and says who touched it last.

use cwsr_sim::{Region, Thread};

use super::notes::Loss;
use crate::catalog::Dynamic;
use crate::finding::Way;
use crate::piece::{Piece, View, describe};
use crate::record::{Cared, Finder, documented};

/// One piece that is not as it should be.
#[derive(Clone, Copy)]
pub(super) struct Wrong {
    pub piece: Piece,
    pub check: Dynamic,
    /// The instruction to blame.
    pub offset: usize,
    /// What happened to it; said only of the first piece of its class.
    pub fate: Fate,
}

#[derive(Clone, Copy)]
pub(super) enum Fate {
    NeverStored { slot: usize },
    StoredWrong { slot: usize, found: u32, wanted: u32 },
    Moved { slot: usize, found: usize },
    ReadFromElsewhere,
    NeverWritten,
    Changed { found: u32, wanted: u32 },
}

impl Wrong {
    fn way(self) -> Way {
        match (self.piece, self.fate) {
            (_, Fate::NeverStored { .. } | Fate::NeverWritten) => Way::Unwritten,
            (Piece::Barrier(_), Fate::Changed { found, .. }) => Way::Counts(found),
            _ => Way::Any,
        }
    }
}

impl Fate {
    fn text(self, first: &str, view: View<'_>, when: &str) -> String {
        let mix_up = |found: u32, wanted: u32| match view.owner_of(found) {
            Some(owner) => format!("a value of {owner}"),
            None => format!("{found:#010x} instead of {wanted:#010x}"),
        };
        match self {
            Self::NeverStored { slot } => {
                format!("not saved: record offset {slot:#x} is never written")
            }
            Self::StoredWrong { slot, found, wanted } => {
                format!("not saved: record offset {slot:#x} gets {}", mix_up(found, wanted))
            }
            Self::Moved { slot, found } => {
                format!("saved at record offset {found:#x} instead of {slot:#x}")
            }
            Self::ReadFromElsewhere => "restored from another place than the documented one".into(),
            Self::NeverWritten => format!("wrong {when}: never written"),
            Self::Changed { found, wanted } => {
                format!("wrong {when}: {first} has {}", mix_up(found, wanted))
            }
        }
    }
}

/// The pieces of `wanted` that are not in their slots of `record`.
pub(super) fn in_record(
    wanted: View<'_>,
    first: bool,
    thread: &Thread,
    after: View<'_>,
    record: &Region,
) -> Vec<Wrong> {
    let finder = Finder::new(&record.words);
    let judge = |(cared, at): (Cared, usize)| {
        let (piece, words) = (cared.piece, wanted.words(cared.piece));
        let bad = cared.difference(&words, &record.words[at..at + words.len()])?;
        let slot = 4 * (at + bad);
        let (check, fate, writer) = match (finder.find(cared, &words, at), record.writer(at + bad))
        {
            (Some(found), _) => (
                Dynamic::WrongSlot,
                Fate::Moved { slot: 4 * at, found: 4 * found },
                record.writer(found),
            ),
            (None, None) => {
                let overwritten = piece.touch(thread, after.group).map(|touch| touch.first);
                (Dynamic::StateLost, Fate::NeverStored { slot }, overwritten)
            }
            (None, writer) => {
                let (found, wanted) = (record.words[at + bad], words[bad]);
                (Dynamic::StateLost, Fate::StoredWrong { slot, found, wanted }, writer)
            }
        };
        Some(Wrong { piece, check, offset: writer.unwrap_or(thread.offset), fate })
    };
    documented(wanted, first).into_iter().filter_map(judge).collect()
}

/// Those of `pieces` that differ between `wanted` and the live wave.
pub(super) fn in_wave(
    check: Dynamic,
    pieces: impl Iterator<Item = Cared>,
    wanted: View<'_>,
    thread: &Thread,
    after: View<'_>,
) -> Vec<Wrong> {
    let judge = |cared: Cared| {
        let (piece, wanted, found) =
            (cared.piece, wanted.words(cared.piece), after.words(cared.piece));
        let bad = cared.difference(&wanted, &found)?;
        let writer = piece.touch(thread, after.group).map(|touch| touch.last);
        let fate = match writer {
            Some(_) => {
                Fate::Changed { found: found[bad] & cared.mask, wanted: wanted[bad] & cared.mask }
            }
            None => Fate::NeverWritten,
        };
        Some(Wrong { piece, check, offset: writer.unwrap_or(thread.offset), fate })
    };
    pieces.filter_map(judge).collect()
}

/// Gathers the wrong pieces of all waves by check and class. `when` is such as "after the restore".
pub(super) fn gather(mut wrong: Vec<Wrong>, view: View<'_>, when: &str) -> Vec<Loss> {
    let wave = view.wave;
    wrong.sort_by_key(|wrong| (wrong.check, wrong.piece.class(wave), wrong.piece));
    wrong.dedup_by_key(|wrong| (wrong.check, wrong.piece));
    let classes =
        wrong.chunk_by(|a, b| (a.check, a.piece.class(wave)) == (b.check, b.piece.class(wave)));
    let first = |class: &[Wrong]| match class {
        [_] => "it".into(),
        _ => describe([class[0].piece.name(wave)]),
    };
    let loss = |class: &[Wrong]| Loss {
        check: class[0].check,
        class: class[0].piece.class(wave),
        pieces: class.iter().map(|wrong| (wrong.piece, wrong.way())).collect(),
        names: describe(class.iter().map(|wrong| wrong.piece.name(wave))),
        fate: class[0].fate.text(&first(class), view, when),
        offset: class[0].offset,
    };
    classes.map(loss).collect()
}
