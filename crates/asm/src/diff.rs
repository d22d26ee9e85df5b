//! The difference between two pieces of code, by instruction.
//!
//! Branches are compared by where they go, not by their distance. So one inserted instruction is
//! one changed line, however many branches jump over it.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use cwsr_isa::{Code, Label, Line, Listing, decode};
use similar::{Algorithm, DiffTag};

use crate::program::WORD;

/// After this long, the search for the shortest difference settles for a longer one.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// One line of a [`Diff`], by position in the lines of each listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    /// The same instruction on both sides.
    Same {
        /// Its position in the old listing.
        old: usize,
        /// Its position in the new listing.
        new: usize,
    },
    /// An instruction of the old code alone.
    Removed(usize),
    /// An instruction of the new code alone.
    Added(usize),
}

/// Changes that lie close together, with some unchanged lines around them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    /// The bytes of the old code that it covers.
    pub old: Range<usize>,
    /// The bytes of the new code that it covers.
    pub new: Range<usize>,
    /// Its lines.
    pub rows: Vec<Row>,
}

/// How one piece of code became another.
#[derive(Clone, Debug)]
pub struct Diff {
    old: Listing,
    new: Listing,
    rows: Vec<Row>,
    /// For each old line, the new line that is the same instruction, wherever it branches to.
    partners: Vec<Option<usize>>,
}

impl Diff {
    /// Compares two pieces of code. A place that both have gets the same label in both listings.
    pub fn new(old: &Code, new: &Code) -> Self {
        let sides = [Side::new(old), Side::new(new)];
        let partners = align(&sides[0].keys, &sides[1].keys);
        let places = Places::new(&partners, sides[1].keys.len());
        let goes_alike = |old: usize, new: usize| match (sides[0].target(old), sides[1].target(new))
        {
            (Some(from), Some(to)) => places.of_old(from).contains(&to),
            (from, to) => from == to,
        };
        let mut rows = Vec::new();
        let mut next = 0;
        let mut removed_up_to = 0;
        let same = partners.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)));
        for (old, new) in same.filter(|&(old, new)| goes_alike(old, new)) {
            rows.extend((removed_up_to..old).map(Row::Removed).chain((next..new).map(Row::Added)));
            rows.push(Row::Same { old, new });
            (removed_up_to, next) = (old + 1, new + 1);
        }
        rows.extend((removed_up_to..partners.len()).map(Row::Removed));
        rows.extend((next..sides[1].keys.len()).map(Row::Added));
        let old = Listing::new(&old.clone().with_labels(shared_labels(&sides, &places, &rows)));
        let [_, new] = sides;
        Self { old, new: new.listing, rows, partners }
    }

    /// The old code.
    pub fn old_listing(&self) -> &Listing {
        &self.old
    }

    /// The new code.
    pub fn new_listing(&self) -> &Listing {
        &self.new
    }

    /// Every line of both sides, in order.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// How many instructions were removed, and how many added.
    pub fn counts(&self) -> (usize, usize) {
        let count = |wanted: fn(&&Row) -> bool| self.rows.iter().filter(wanted).count();
        (count(|row| matches!(row, Row::Removed(_))), count(|row| matches!(row, Row::Added(_))))
    }

    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        self.counts() == (0, 0)
    }

    /// The line that a row shows: the new one, unless it was removed.
    pub fn line(&self, row: Row) -> &Line {
        match row {
            Row::Removed(old) => &self.old.lines()[old],
            Row::Same { new, .. } | Row::Added(new) => &self.new.lines()[new],
        }
    }

    /// Where the instruction at the byte `old_offset` now is; `None` if it was removed or changed.
    pub fn new_offset(&self, old_offset: usize) -> Option<usize> {
        let old = self.old.index_at(old_offset)?;
        let within = old_offset - self.old.lines()[old].offset;
        Some(self.new.lines()[self.partners[old]?].offset + within)
    }

    /// The changes, each with up to `context` unchanged lines on either side.
    pub fn hunks(&self, context: usize) -> Vec<Hunk> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (at, _) in
            self.rows.iter().enumerate().filter(|(_, row)| !matches!(row, Row::Same { .. }))
        {
            let end = (at + 1).saturating_add(context).min(self.rows.len());
            match spans.last_mut() {
                Some(last) if at.saturating_sub(context) <= last.end => last.end = end,
                _ => spans.push(at.saturating_sub(context)..end),
            }
        }
        // The offsets on both sides before each row, and after the last.
        let mut offsets = vec![(0, 0)];
        for &row in &self.rows {
            let ((old, new), size) = (offsets[offsets.len() - 1], self.line(row).len * WORD);
            offsets.push(match row {
                Row::Same { .. } => (old + size, new + size),
                Row::Removed(_) => (old + size, new),
                Row::Added(_) => (old, new + size),
            });
        }
        let hunk = |span: Range<usize>| {
            let (start, end) = (offsets[span.start], offsets[span.end]);
            Hunk { old: start.0..end.0, new: start.1..end.1, rows: self.rows[span].to_vec() }
        };
        spans.into_iter().map(hunk).collect()
    }
}

struct Side<'a> {
    code: &'a Code,
    listing: Listing,
    /// The words of each line, without the distance of a branch within the code.
    keys: Vec<Vec<u32>>,
}

impl<'a> Side<'a> {
    fn new(code: &'a Code) -> Self {
        let listing = Listing::new(code);
        let key = |line: &Line| {
            let words = &code.words()[line.offset / WORD..][..line.len];
            let mut key = Vec::new();
            match decode(code.target(), words).inst.filter(|_| line.branch_to.is_some()) {
                Some(inst) => {
                    let anywhere = cwsr_isa::Inst { imm: 0, ..inst };
                    anywhere.encode(code.target(), &mut key).expect("what was decoded encodes");
                }
                None => key.extend(words),
            }
            key
        };
        Self { code, keys: listing.lines().iter().map(key).collect(), listing }
    }

    /// The position of the line that line `index` branches to; past the last for the end.
    fn target(&self, index: usize) -> Option<usize> {
        let offset = self.listing.lines()[index].branch_to?;
        Some(self.listing.index_at(offset).unwrap_or(self.keys.len()))
    }

    fn offset(&self, index: usize) -> usize {
        self.listing.lines().get(index).map_or(self.code.words().len() * WORD, |line| line.offset)
    }

    fn labels(&self, index: usize) -> &[String] {
        self.listing.lines().get(index).map_or(self.listing.end_labels(), |line| &line.labels)
    }
}

/// For each old line, the new line that it is kept as.
fn align(old: &[Vec<u32>], new: &[Vec<u32>]) -> Vec<Option<usize>> {
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let mut partners = vec![None; old.len()];
    for operation in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline) {
        if let (DiffTag::Equal, olds, news) = operation.as_tag_tuple() {
            olds.zip(news).for_each(|(old, new)| partners[old] = Some(new));
        }
    }
    partners
}

/// For each old place, the new places that count as the same.
struct Places(Vec<Range<usize>>);

impl Places {
    /// A branch to the start of a changed stretch may go to its new start. One to the first line
    /// after a stretch that was only inserted may go to either end of that, since the words do not
    /// tell on which side of the label it was put.
    fn new(partners: &[Option<usize>], new_len: usize) -> Self {
        let mut places = Vec::new();
        let mut next = 0;
        let mut is_first_of_gap = true;
        for partner in partners.iter().copied().chain([Some(new_len)]) {
            places.push(match (partner, is_first_of_gap) {
                (Some(new), true) => next..new + 1,
                (Some(new), false) => new..new + 1,
                (None, true) => next..next + 1,
                (None, false) => 0..0,
            });
            is_first_of_gap = partner.is_some();
            next = partner.map_or(next, |new| new + 1);
        }
        Self(places)
    }

    fn of_old(&self, old: usize) -> &Range<usize> {
        &self.0[old]
    }
}

/// Labels for the old code: the new code's where the place is the same, else marked as old.
fn shared_labels(sides: &[Side; 2], places: &Places, rows: &[Row]) -> Vec<Label> {
    let [old, new] = sides;
    let mut followed = HashMap::new();
    for &row in rows {
        if let Row::Same { old: from, new: to } = row {
            followed.extend(old.target(from).zip(new.target(to)));
        }
    }
    let label = |index: usize| {
        let own = old.labels(index).first()?;
        let candidates =
            followed.get(&index).copied().into_iter().chain(places.of_old(index).clone().rev());
        let shared = candidates.filter_map(|place| new.labels(place).first()).next();
        let name = shared.cloned().unwrap_or_else(|| format!("old.{own}"));
        Some(Label { name, offset: old.offset(index) })
    };
    (0..=old.keys.len()).filter_map(label).collect()
}
