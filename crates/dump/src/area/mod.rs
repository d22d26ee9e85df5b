//! Walks a save area: from each XCC's header through its control stack to the records.

mod geometry;
mod slice;
mod stack;

use cwsr_arch::{Family, Spec};
use cwsr_isa::Target;
pub use geometry::Geometry;
pub use stack::{StackEntry, classify};

use crate::format::Header;
use crate::read::Peek;
use crate::{Convention, Damage, Wave};

/// One queue's save area.
#[derive(Clone, Debug)]
pub struct Area {
    /// An index into [`crate::Process::queues`]; `None` without a core.
    pub queue: Option<u32>,
    /// The chip.
    pub target: Target,
    /// Where it starts.
    pub address: u64,
    /// How it is divided.
    pub geometry: Geometry,
    /// One for each XCC.
    pub slices: Vec<Slice>,
}

/// One XCC's part of an area.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    /// Where it starts.
    pub address: u64,
    /// Its header, if that is sound.
    pub header: Option<Header>,
    /// The address of the lowest word of its control stack.
    pub stack_address: u64,
}

/// Where an area is, and how to read it.
#[derive(Clone)]
pub(crate) struct Request {
    pub target: Target,
    pub convention: Convention,
    pub address: u64,
    pub geometry: Geometry,
    /// The queue's index and id.
    pub queue: Option<(u32, u32)>,
    /// Where the first slice starts in the copy of the area that has the headers.
    pub headers_at: u64,
    /// The same for the control stacks.
    pub stacks_at: u64,
    /// Headers to take in place of the first stored ones.
    pub given: Vec<Header>,
}

impl Request {
    pub fn new(target: Target, convention: Convention, address: u64, geometry: Geometry) -> Self {
        let (headers_at, stacks_at) = (address, address);
        let (queue, given) = (None, Vec::new());
        Self { target, convention, address, geometry, queue, headers_at, stacks_at, given }
    }
}

/// What the areas of one process have yielded so far.
#[derive(Default)]
pub(crate) struct Found {
    pub areas: Vec<Area>,
    pub waves: Vec<Wave>,
    pub damage: Vec<Damage>,
    /// Counts toward [`crate::limits::STACK_WORDS`].
    stack_words: usize,
    /// The slices whose stack does not describe their records.
    misfits: usize,
}

/// Adds one area to `found`. If its stacks only make sense for other chips, it says so instead.
pub(crate) fn read(peek: &mut Peek, request: &Request, found: &mut Found) {
    let (waves, damage, misfits) = (found.waves.len(), found.damage.len(), found.misfits);
    walk(peek, request, found);
    let spec = Spec::of(Family::of(request.target));
    let has_too_many_xccs = request.geometry.xccs > 1 && !spec.area.several_xccs;
    if found.misfits == misfits && !has_too_many_xccs {
        return;
    }
    let others = Family::all().filter(|&family| family != Family::of(request.target));
    let fitting: Vec<_> = others.filter(|&family| fits(peek, request, family)).collect();
    if fitting.is_empty() {
        return;
    }
    let names: Vec<_> = fitting.iter().map(|family| family.target().name()).collect();
    let message = format!(
        "{}the sizes in the save area do not add up for {}; they do for {}",
        request.queue.map_or(String::new(), |(_, id)| format!("queue {id}: ")),
        request.target,
        names.join(", ")
    );
    found.waves.truncate(waves);
    found.damage.truncate(damage);
    found.damage.push(peek.memory.damage(request.address, message));
}

fn fits(peek: &mut Peek, request: &Request, family: Family) -> bool {
    let area = Spec::of(family).area;
    if area.stack.is_none() || (request.geometry.xccs > 1 && !area.several_xccs) {
        return false;
    }
    let found = attempt(peek, &Request { target: family.target(), ..request.clone() });
    found.misfits == 0 && !found.waves.is_empty()
}

/// Reads one area by itself, just as requested.
pub(crate) fn attempt(peek: &mut Peek, request: &Request) -> Found {
    let mut found = Found::default();
    walk(peek, request, &mut found);
    found
}

fn walk(peek: &mut Peek, request: &Request, found: &mut Found) {
    let xccs = 0..request.geometry.xccs;
    let slices = xccs.map(|xcc| slice::read(peek, request, xcc, found)).collect();
    let Request { target, address, geometry, queue, .. } = *request;
    let queue = queue.map(|(index, _)| index);
    found.areas.push(Area { queue, target, address, geometry, slices });
}
