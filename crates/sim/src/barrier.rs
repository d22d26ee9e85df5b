//! Barriers: counters that reset when all their members have signalled.

use cwsr_arch::barrier;

/// One barrier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Barrier {
    /// How many signals complete it; 0 if it is not set up.
    pub members: u32,
    /// How many it has had since it last completed.
    pub signals: u32,
    /// How often it has completed. Each wave notes how many of these it has been told of.
    pub completions: u32,
}

impl Barrier {
    /// A barrier that has had `signals` of its `members`.
    pub fn new(members: u32, signals: u32) -> Self {
        Self { members, signals, completions: 0 }
    }

    /// Counts one signal, and says whether it was the first.
    pub fn signal(&mut self) -> bool {
        self.signals += 1;
        let first = self.signals == 1;
        self.settle();
        first
    }

    /// Drops a member that has ended.
    pub(crate) fn leave(&mut self) {
        self.members = self.members.saturating_sub(1);
        self.settle();
    }

    fn settle(&mut self) {
        if self.members != 0 && self.signals >= self.members {
            self.signals = 0;
            self.completions += 1;
        }
    }

    /// The state word of a barrier that exists.
    pub fn word(&self) -> u32 {
        let count = |count: u32| count % (1 << barrier::COUNT_BITS);
        barrier::VALID
            | count(self.members) << barrier::MEMBERS_SHIFT
            | count(self.signals) << barrier::SIGNALS_SHIFT
    }
}

/// The barriers that the workgroups of a cluster share. Each workgroup is one member.
#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    /// The user's barrier.
    pub user: Barrier,
    /// If the user's barrier has all its signals: how many reads still find it so.
    pub reads_until_complete: u32,
    pub(crate) trap: Barrier,
}

impl Cluster {
    /// A cluster of `groups` workgroups, of which `signals` have signalled the user's barrier.
    pub fn new(groups: u32, signals: u32) -> Self {
        Self {
            user: Barrier::new(groups, signals),
            reads_until_complete: 0,
            trap: Barrier::new(groups, 0),
        }
    }

    /// The state word of the user's barrier. A completion in flight lands after some reads.
    pub(crate) fn read(&mut self) -> u32 {
        match self.reads_until_complete.checked_sub(1) {
            Some(left) => self.reads_until_complete = left,
            None => self.user.settle(),
        }
        self.user.word()
    }
}
