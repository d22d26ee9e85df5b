//! The staging window: the low VGPRs, through which all vector data passes.
//!
//! Memory instructions cannot be indexed, so there is one unrolled run of them for the window, as a
//! subroutine. A save stores the window's own registers first and then refills it, batch by batch.
//! A restore loads each batch, waits once, moves it into place, and loads the window's own
//! registers last. A short batch enters each run in the middle.

use cwsr_arch::Spec;

use super::frame::*;
use super::record::{self, NARROW_ROW_BYTES};
use super::xnack::Fallback;
use crate::builder::{Destination, Run};
use crate::{Asm, EXEC, LabelId, S, Source32, V, VCC, gcn, s, ttmp, v};

/// The bytes that the constant offset of a buffer instruction spans.
pub const PAGE_BYTES: u32 = 4096;

/// The most rows in the window. Each costs up to 56 bytes of code.
fn most_rows(spec: &Spec) -> u16 {
    // Where wave32 loads LDS directly, 64 KiB fill the load counter eight times over. A window that
    // takes 256 VGPRs in seven batches wins back one of those round trips.
    let floods_counter = spec.memory.load_to_lds_bits.is_some() && spec.registers.wave64.is_some();
    if floods_counter { 37 } else { 32 }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Save,
    Restore,
}

impl Direction {
    /// The name of a label for `what` in this direction.
    pub fn name(self, what: &str) -> String {
        match self {
            Self::Save => format!("save_{what}"),
            Self::Restore => format!("restore_{what}"),
        }
    }
}

/// How the runs reach the record.
enum Addressing {
    /// [`RECORD`] is a descriptor. These hold the batch's offset, and that of each further page.
    Buffer(Vec<S<1>>),
    /// [`RECORD`] is the record's address and then the batch's.
    Global,
}

const RECORD_ADDRESS: S<2> = RECORD.part(0);
const BATCH_ADDRESS: S<2> = RECORD.part(2);

pub struct Window {
    pub direction: Direction,
    /// The most rows.
    pub size: u16,
    /// The first VGPR. Where scalar state is saved through v0, that is not part of the window.
    first: u16,
    addressing: Addressing,

    /// The high half of the record word.
    pub record_flags: S<1>,
    /// The rows that this wave's window has.
    pub capacity: S<1>,
    /// 1 while rows are 256 bytes apart in the record and 0 while 128, where both occur.
    pub wide: Option<S<1>>,
    /// The record offset of the batch.
    pub offset: S<1>,
    /// The number of the batch's first row in its block: a register, or a row of LDS.
    pub next: S<1>,
    /// The rows of the block that are still to do, this batch included.
    pub left: S<1>,
    /// The rows of this batch.
    pub rows: S<1>,
    /// The bytes of this batch.
    step: S<1>,
    pub temp: S<1>,

    /// Where this batch enters the run that moves it within the wave.
    copy_entry: S<2>,
    /// Where this batch enters the subroutine.
    entry: S<2>,
    /// The end of the subroutine's last run, from which `entry` is counted back.
    runs_end: S<2>,
    link: S<2>,
    /// One run for each distance between rows, widest first.
    runs: Vec<Run>,
    fallback: Option<Fallback>,
    returns: Vec<Destination>,
}

impl Window {
    /// Sets up for the record that `word` gives. From here on the SGPRs are free, and so are the
    /// trap temporaries but for `word`. `next` and `left` describe the VGPRs beyond the window.
    pub fn open(a: &mut Asm, direction: Direction, word: S<2>) -> Self {
        let spec = a.spec();
        let mut window = Self::borrow_registers(a, direction);
        match (&window.addressing, spec.memory.descriptor_word3) {
            (Addressing::Buffer(_), Some(format)) => record::describe(a, word, format),
            _ => record::take_address(a, RECORD_ADDRESS, word),
        }
        gcn! { a;
            s_mov_b32 window.record_flags, word.hi();
            s_mov_b64 EXEC, -1;
        }
        window.use_own_wave_size(a);
        let first = u32::from(window.first);
        record::count_vgprs(a, window.left);
        gcn! { a;
            s_min_u32 window.next, window.left, first + u32::from(window.size);
            s_sub_u32 window.left, window.left, window.next;
            s_sub_u32 window.capacity, window.next, first;
        }

        let sizes = spec.allocation.lanes.iter().rev();
        window.runs = sizes.map(|&lanes| window.memory_run(a, lanes)).collect();
        gcn! { a; load_address window.runs_end, window.last_run().end; }
        if let Some(fallback) = &window.fallback {
            fallback.take_over_if_needed(a, window.runs_end, window.temp);
        }
        window
    }

    fn borrow_registers(a: &mut Asm, direction: Direction) -> Self {
        let spec = a.spec();
        let size = most_rows(spec);
        a.set_temporaries(free_registers(spec));
        let fallback = if direction == Direction::Save { Fallback::new(a) } else { None };
        // The last loads of a restore still read these while the first SGPRs are being loaded.
        let offset = a.temp("record offset");
        let span = u32::from(size) * record::largest_row_bytes(spec);
        let addressing = if spec.memory.global_addtid_reach.is_some_and(|reach| reach >= span) {
            Addressing::Global
        } else {
            let further_pages = (1..span.div_ceil(PAGE_BYTES)).map(|_| a.temp("page offset"));
            Addressing::Buffer([offset].into_iter().chain(further_pages).collect())
        };
        Self {
            direction,
            size,
            first: if spec.memory.has_scalar_stores { 0 } else { 1 },
            addressing,
            offset,
            copy_entry: a.temp("copy entry"),
            entry: a.temp("subroutine entry"),
            runs_end: a.temp("end of the runs"),
            link: a.temp("return address"),
            record_flags: a.temp("record flags"),
            capacity: a.temp("window capacity"),
            wide: spec.registers.wave64.map(|_| a.temp("row distance")),
            next: a.temp("next row"),
            left: a.temp("rows left"),
            rows: a.temp("batch rows"),
            step: a.temp("batch bytes"),
            temp: a.temp("window arithmetic"),
            runs: Vec::new(),
            fallback,
            returns: Vec::new(),
        }
    }

    /// The VGPRs from the window's row `row` up.
    pub fn register<const N: usize>(&self, row: u16) -> V<N> {
        v(self.first + row)
    }

    fn last_run(&self) -> &Run {
        &self.runs[self.runs.len() - 1]
    }

    /// The loads or stores of the whole window, for rows of `lanes` words.
    fn memory_run(&self, a: &mut Asm, lanes: u32) -> Run {
        let name = self.direction.name(&format!("rows_of_{lanes}"));
        a.run(&name, self.size, |a, row| {
            let (data, at) = (self.register(row), u32::from(row) * lanes * record::WORD_BYTES);
            match (&self.addressing, self.direction) {
                (Addressing::Global, Direction::Save) => {
                    gcn! { a; global_store_addtid_b32 data, BATCH_ADDRESS => offset(at), coherent; }
                }
                (Addressing::Global, Direction::Restore) => {
                    gcn! { a; global_load_addtid_b32 data, BATCH_ADDRESS => offset(at), coherent; }
                }
                (Addressing::Buffer(pages), direction) => {
                    let (page, at) = (pages[(at / PAGE_BYTES) as usize], at % PAGE_BYTES);
                    if direction == Direction::Save {
                        gcn! { a; buffer_store_b32 data, RECORD, page => offset(at), coherent; }
                    } else {
                        gcn! { a; buffer_load_b32 data, RECORD, page => offset(at), coherent; }
                    }
                }
            }
        })
    }

    /// Enables exactly the wave's lanes, and takes rows to be as far apart as its registers are.
    pub fn use_own_wave_size(&self, a: &mut Asm) {
        if let (Some(wide), Some(wave64)) = (self.wide, a.spec().registers.wave64) {
            gcn! { a;
                s_getreg_b32 wide, wave64;
                s_sub_u32 EXEC.hi(), 0, wide;
            }
        }
    }

    /// Sets `dst` to the bytes that `rows` take up in the record.
    pub fn measure(&self, a: &mut Asm, dst: S<1>, rows: impl Source32) {
        match self.wide {
            None => gcn! { a; s_lshl_b32 dst, rows, record::smallest_row_bytes(a.spec()).ilog2(); },
            Some(wide) => gcn! { a;
                s_lshl_b32 dst, rows, NARROW_ROW_BYTES.ilog2();
                s_lshl_b32 dst, dst, wide;
            },
        }
    }

    /// Stores or loads the registers that the window itself is made of.
    pub fn transfer_own_registers(&mut self, a: &mut Asm) {
        self.measure(a, self.offset, u32::from(self.first));
        gcn! { a; s_mov_b32 self.rows, self.capacity; }
        self.aim_subroutine(a);
        self.call_subroutine(a);
        if self.direction == Direction::Restore && self.first != 0 {
            match self.addressing {
                Addressing::Buffer(_) => gcn! { a; buffer_load_b32 V0, RECORD, 0 => coherent; },
                Addressing::Global => {
                    gcn! { a; global_load_addtid_b32 V0, RECORD_ADDRESS => coherent; }
                }
            }
        }
    }

    /// Moves the `left` rows from `next` and `offset` on through the window. `left` must not be 0.
    ///
    /// `copy` fills the window on a save and empties it on a restore. `prepare` comes before it.
    /// Returns the start of the loop. Rows that do not fill an instruction of `copy` stay in `left`.
    pub fn stage(
        &mut self,
        a: &mut Asm,
        block: &str,
        copy: Run,
        prepare: impl Fn(&mut Asm),
    ) -> LabelId {
        let least = copy.rows_each;
        let resize = self.size_batches(a, block, self.capacity, &copy);
        self.aim_subroutine(a);
        let again = a.here(&self.direction.name(&format!("{block}_batch")));
        if self.direction == Direction::Restore {
            self.call_subroutine(a);
        }
        prepare(a);
        self.enter(a, copy);
        if self.direction == Direction::Save {
            self.call_subroutine(a);
        }
        self.repeat(a, again, resize, least);
        resize
    }

    /// Like [`stage`](Self::stage) for a `run` of `size` rows that needs no window.
    pub fn bypass(
        &self,
        a: &mut Asm,
        block: &str,
        size: u16,
        run: Run,
        prepare: impl Fn(&mut Asm),
    ) {
        let resize = self.size_batches(a, block, u32::from(size), &run);
        let again = a.here(&self.direction.name(&format!("{block}_batch")));
        prepare(a);
        let least = run.rows_each;
        self.enter(a, run);
        self.repeat(a, again, resize, least);
    }

    /// Works out all that depends on the size of a batch. Only the last batch of a block can be
    /// short, so this runs at most twice.
    fn size_batches(&self, a: &mut Asm, block: &str, most: impl Source32, run: &Run) -> LabelId {
        let resize = a.here(&self.direction.name(block));
        gcn! { a; s_min_u32 self.rows, self.left, most; }
        if run.rows_each > 1 {
            gcn! { a; s_and_not1_b32 self.rows, self.rows, run.rows_each - 1; }
        }
        gcn! { a;
            load_address self.copy_entry, run.end;
            s_mul_i32 self.temp, self.rows, run.row_bytes;
        }
        self.count_back(a, self.copy_entry, self.copy_entry);
        self.measure(a, self.step, self.rows);
        resize
    }

    fn enter(&self, a: &mut Asm, run: Run) {
        gcn! { a;
            jump self.copy_entry, &[run.any_row()];
            place run;
        }
    }

    fn repeat(&self, a: &mut Asm, again: LabelId, resize: LabelId, least: u32) {
        gcn! { a;
            s_add_u32 self.offset, self.offset, self.step;
            s_add_u32 self.next, self.next, self.rows;
            s_sub_u32 self.left, self.left, self.rows;
            s_cmp_ge_u32 self.left, self.rows;
            s_cbranch_scc1 again;
            s_cmp_ge_u32 self.left, least;
            s_cbranch_scc1 resize;
        }
    }

    /// Sets `dst` to `temp` bytes before `end`.
    fn count_back(&self, a: &mut Asm, dst: S<2>, end: S<2>) {
        gcn! { a;
            s_sub_u32 dst.lo(), end.lo(), self.temp;
            s_subb_u32 dst.hi(), end.hi(), 0;
        }
    }

    /// Points `entry` at the last `rows` instructions of the run that `wide` asks for.
    fn aim_subroutine(&self, a: &mut Asm) {
        let last = self.last_run();
        gcn! { a; s_mul_i32 self.temp, self.rows, last.row_bytes; }
        if let Some(wide) = self.wide {
            gcn! { a;
                mul_distance self.entry.lo(), wide, self.runs[0].end, last.end;
                s_add_u32 self.temp, self.temp, self.entry.lo();
            }
        }
        if let Some(fallback) = &self.fallback {
            gcn! { a; s_mul_i32 self.temp, self.temp, fallback.is_unused; }
        }
        self.count_back(a, self.entry, self.runs_end);
    }

    /// Stores or loads `rows` rows of the window at `offset`.
    fn call_subroutine(&mut self, a: &mut Asm) {
        match &self.addressing {
            Addressing::Buffer(pages) => {
                for pair in pages.windows(2) {
                    gcn! { a; s_add_u32 pair[1], pair[0], PAGE_BYTES; }
                }
            }
            Addressing::Global => gcn! { a;
                s_add_u32 BATCH_ADDRESS.lo(), RECORD_ADDRESS.lo(), self.offset;
                s_addc_u32 BATCH_ADDRESS.hi(), RECORD_ADDRESS.hi(), 0;
            },
        }
        let mut entries: Vec<_> = self.runs.iter().map(Run::any_row).collect();
        entries.extend(self.fallback.as_ref().map(|fallback| Destination::from(fallback.entry)));
        let back = a.hidden_label();
        gcn! { a;
            call self.link, self.entry, &entries;
            bind back;
        }
        self.returns.push(back.into());
    }

    /// Adds the code that the calls so far go to.
    pub fn place_subroutines(mut self, a: &mut Asm) {
        for run in std::mem::take(&mut self.runs) {
            gcn! { a;
                place run;
                jump self.link, &self.returns;
            }
        }
        if let Some(fallback) = &self.fallback {
            fallback.store_rows(a, &self);
            gcn! { a; jump self.link, &self.returns; }
        }
    }
}

/// The scalar registers that every wave of the family has, and that are free around the window.
fn free_registers(spec: &Spec) -> Vec<S<1>> {
    /// The SGPRs below this hold the hardware block and the named barriers on a restore.
    const FIRST_UNSHARED: u16 = 48;
    /// The smallest allocation has this many SGPRs below FLAT_SCRATCH, XNACK_MASK and VCC.
    const FEWEST_SGPRS: u16 = 10;
    if spec.allocation.sgprs.is_none() {
        return (FIRST_UNSHARED..record::SGPR_SLOTS - 2).map(s).collect();
    }
    let ttmps = (0..spec.protocol.ttmps.into()).map(ttmp::<1>);
    let ttmps = ttmps.filter(|register| !register.0.overlaps(RECORD.0));
    ttmps.chain((0..FEWEST_SGPRS).map(s)).chain([VCC.lo(), VCC.hi()]).collect()
}
