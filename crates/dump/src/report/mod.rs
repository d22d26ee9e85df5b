//! Chooses waves, and groups the alike.

mod address;
mod filter;
mod group;
mod parts;

pub use address::{Holder, Region, Relation, Surrounding, holders, is_page_start, surroundings};
pub use filter::{Filter, NoMatch};
pub use group::{Group, State, groups};
pub use parts::{Part, record_parts};

use crate::code::{Name, Place, Program};
use crate::format::QueueEntry;
use crate::{Device, Dispatch, Process, Wave};

/// One wave of a job, with all that is known around it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its number among all the job's waves, from 0.
    pub number: usize,
    /// Its process's number, from 0.
    pub rank: usize,
    /// Its process.
    pub program: &'a Program<'a>,
    /// The wave.
    pub wave: &'a Wave,
}

/// An address as a distance from something with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position<'a> {
    /// From the start of the function that it is in.
    InFunction(&'a Name, u64),
    /// From the entry of the wave's kernel; it may be in a function that the kernel calls.
    FromKernel(Option<&'a Name>, i64),
    /// Nothing near it has a name.
    Absolute(u64),
}

impl<'a> Subject<'a> {
    /// Every wave of the job, in order.
    pub fn all(programs: &'a [Program<'a>]) -> impl Iterator<Item = Self> + Clone {
        let waves = programs.iter().enumerate().flat_map(|(rank, program)| {
            program.process.waves.iter().map(move |wave| (rank, program, wave))
        });
        waves.enumerate().map(|(number, (rank, program, wave))| Self {
            number,
            rank,
            program,
            wave,
        })
    }

    /// Its process.
    pub fn process(&self) -> &'a Process {
        self.program.process
    }

    /// Its queue.
    pub fn queue(&self) -> Option<&'a QueueEntry> {
        self.process().queue_of(self.wave)
    }

    /// Its GPU.
    pub fn device(&self) -> Option<&'a Device> {
        let gpu_id = self.queue()?.gpu_id;
        self.process().devices.iter().find(|device| device.entry.gpu_id == gpu_id)
    }

    /// Its dispatch.
    pub fn dispatch(&self) -> Option<&'a Dispatch> {
        self.process().dispatch_of(self.wave)
    }

    /// Its kernel.
    pub fn kernel(&self) -> Option<&'a Name> {
        self.program.kernel_of(self.wave)
    }

    /// What is known about its [`Wave::site`].
    pub fn site(&self) -> Option<&'a Place> {
        self.program.place(self.wave.site())
    }

    /// Where its [`Wave::site`] is, in terms that do not depend on load addresses where possible.
    pub fn position(&self) -> Position<'a> {
        let site = self.wave.site();
        if let Some(function) = self.site().and_then(|place| place.function.as_ref()) {
            return Position::InFunction(&function.name, site - function.start);
        }
        let distance =
            self.dispatch().and_then(Dispatch::entry).map(|entry| site.wrapping_sub(entry));
        match distance.map(u64::cast_signed).filter(|&distance| i32::try_from(distance).is_ok()) {
            Some(distance) => Position::FromKernel(self.kernel(), distance),
            None => Position::Absolute(site),
        }
    }

    /// The same for all waves of one workgroup, and different for all others of the job.
    pub fn workgroup_key(&self) -> impl Eq + std::hash::Hash + use<> {
        (self.rank, self.wave.workgroup_key())
    }
}
