//! Where the contract puts each piece of state in a record, and where a handler did put it.

use std::cell::OnceCell;
use std::collections::HashMap;

use cwsr_arch::registers::{self, EXCP_FLAG_USER, MODE, SCHED_MODE, SCRATCH, STATUS, TRAP_CTRL};
use cwsr_arch::{Layout, Slot, XnackMask, barrier};
use cwsr_sim::{Wave, slot};

use crate::piece::{LDS_PIECE_WORDS, Piece, View};

/// A piece of state, with the bits of each of its words that matter.
#[derive(Clone, Copy)]
pub(crate) struct Cared {
    pub piece: Piece,
    pub mask: u32,
}

impl Cared {
    pub fn whole(piece: Piece) -> Self {
        Self { piece, mask: u32::MAX }
    }

    /// The first word at which `found` is not `wanted`.
    pub fn difference(self, wanted: &[u32], found: &[u32]) -> Option<usize> {
        if wanted == found {
            return None;
        }
        wanted.iter().zip(found).position(|(wanted, found)| (wanted ^ found) & self.mask != 0)
    }
}

/// Each piece that a record holds, with its documented place in words.
pub(crate) fn documented(view: View<'_>, first: bool) -> Vec<(Cared, usize)> {
    let (wave, spec) = (view.wave, view.wave.spec);
    let layout = Layout::new(&spec.record, wave.shape);
    let words = |bytes: u32| bytes as usize / 4;
    let (vgprs, lanes) = (wave.shape.vgprs as usize, wave.shape.lanes as usize);

    let bulk = view.bulk(first).map(|piece| match piece {
        Piece::Row(row) if row < vgprs => (piece, row * lanes),
        Piece::Row(row) => {
            (piece, words(layout.second_vectors) + (row - vgprs) * wave.row(row).len())
        }
        Piece::Lds(index) => (piece, words(layout.lds) + index * LDS_PIECE_WORDS),
        _ => unreachable!("bulk state is rows and LDS"),
    });
    // The hardware block overrides the XNACK mask's two SGPRs.
    let sgprs = (0..wave.shape.sgpr_top() as usize)
        .filter(|slot| wave.xnack_mask_slot() != Some(slot & !1))
        .map(|slot| (Piece::Scalar(slot), words(layout.sgprs) + slot));
    let ttmps = (spec.record.ttmps.iter().filter(|n| !spec.record.spent_ttmps.contains(n)))
        .map(|&n| (Piece::Scalar(wave.ttmp_slot(n)), words(layout.ttmps) + usize::from(n)));
    let named = spec.record.named_barriers.into_iter().flat_map(|start| {
        let place = move |id: u32| words(layout.hardware + start) + id as usize - 1;
        (1..=barrier::NAMED).map(move |id| (Piece::Barrier(id as i32), place(id)))
    });
    let hardware = spec.record.slots.iter().enumerate().filter_map(|(index, slot)| {
        Some((in_slot(wave, (*slot)?), words(layout.hardware) + index))
    });

    let whole = bulk.chain(sgprs).chain(ttmps).chain(named);
    let mut places: Vec<_> =
        whole.map(|(piece, at)| (Cared::whole(piece), at)).chain(hardware).collect();
    places.sort_by_key(|&(_, at)| at);
    places
}

/// The state that a word of the hardware block holds.
fn in_slot(wave: &Wave, held: Slot) -> Cared {
    let (spec, regs) = (wave.spec, &wave.spec.registers);
    let xnack_mask = |half: usize| match regs.xnack_mask {
        XnackMask::Register(reg) => Piece::Register(reg),
        _ => Piece::Scalar(wave.xnack_mask_slot().unwrap_or_default() + half),
    };
    let piece = match held {
        Slot::M0 => Piece::Scalar(slot::M0),
        Slot::PcLo => Piece::Scalar(wave.ttmp_slot(0)),
        Slot::PcHi => Piece::Scalar(wave.ttmp_slot(1)),
        Slot::ExecLo => Piece::Scalar(slot::EXEC),
        Slot::ExecHi => Piece::Scalar(slot::EXEC + 1),
        Slot::State => Piece::Register(regs.state),
        Slot::Flags => Piece::Register(regs.flags),
        Slot::XnackMaskLo => xnack_mask(0),
        Slot::XnackMaskHi => xnack_mask(1),
        Slot::Mode => Piece::Register(MODE),
        Slot::TbaLo => Piece::Scalar(slot::TBA),
        Slot::TbaHi => Piece::Scalar(slot::TBA + 1),
        Slot::ScratchLo => Piece::Register(SCRATCH[0]),
        Slot::ScratchHi => Piece::Register(SCRATCH[1]),
        Slot::UserFlags => Piece::Register(EXCP_FLAG_USER),
        Slot::TrapCtrl => Piece::Register(TRAP_CTRL),
        Slot::Status => Piece::Register(STATUS),
        Slot::Barrier => Piece::Barrier(barrier::WORKGROUP),
        Slot::ClusterBarrier => Piece::Barrier(barrier::CLUSTER),
        Slot::SchedMode => Piece::Register(SCHED_MODE),
    };
    let in_pc_hi = spec.protocol.parked().filter(|parked| parked.place.ttmp == 1);
    let parked = in_pc_hi.fold(0, |mask, parked| mask | parked.place.mask());
    let mask = match held {
        // Where state is parked beside the PC, the flags between them are left as they were.
        Slot::PcHi if parked != 0 => parked | (spec.address_mask() >> 32) as u32,
        // It is read while the handler has EXEC and VCC in use.
        Slot::Status => !(registers::EXECZ.mask() | registers::VCCZ.mask()),
        _ => u32::MAX,
    };
    Cared { piece, mask }
}

/// Finds state in a saved record by its value, which no other state has.
pub(crate) struct Finder<'a> {
    record: &'a [u32],
    by_value: OnceCell<HashMap<u32, usize>>,
}

impl<'a> Finder<'a> {
    pub fn new(record: &'a [u32]) -> Self {
        Self { record, by_value: OnceCell::new() }
    }

    /// The word at which the record has `words`. Of several copies, the one at `documented` counts.
    pub fn find(&self, cared: Cared, words: &[u32], documented: usize) -> Option<usize> {
        let holds = |&at: &usize| {
            let found = self.record.get(at..at + words.len());
            found.is_some_and(|found| cared.difference(words, found).is_none())
        };
        if holds(&documented) {
            return Some(documented);
        }
        // Handlers fill unused words with 0, so finding a 0 elsewhere says nothing.
        if words[0] & cared.mask == 0 {
            return None;
        }
        if cared.mask != u32::MAX {
            return (0..self.record.len()).find(holds);
        }
        let index = || self.record.iter().enumerate().rev().map(|(at, &word)| (word, at)).collect();
        self.by_value.get_or_init(index).get(&words[0]).copied().filter(holds)
    }
}
