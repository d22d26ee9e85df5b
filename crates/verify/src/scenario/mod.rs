//! Scenarios: some waves, why they trap, and what the contract wants done with them.
//!
//! Each unusual condition has a scenario of its own on a small shape, so that the smallest one
//! that shows a fault also names its trigger.

mod barriers;
mod shapes;
mod states;
mod traps;
mod valu_traps;

use std::fmt;
use std::sync::OnceLock;

use cwsr_arch::{Family, Field, Layout, Shape, Spec, TtmpBits};
use cwsr_sim::{Schedule, Wave, slot};

pub(crate) use barriers::Barriers;

/// What the handler has to do with the trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expect {
    Save,
    /// End the wave, with no handshake and no record.
    End,
    SecondLevel,
    /// Return to the user, this many bytes from the PC, and halt the wave or not.
    Return {
        step: i64,
        halt: bool,
    },
}

/// A change to every wave before it traps.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Edit {
    Field(Field, u32),
    Ttmp(TtmpBits, u32),
    Exec(u64),
    Vcc(u64),
    M0(u32),
    Pc(u64),
}

/// The user's code at the PC, and the correction that it calls for.
#[derive(Clone, Debug, Default)]
pub(crate) struct UserCode {
    pub words: Vec<u32>,
    /// The VGPR banks that were in force at the trap, if MODE already has the next ones.
    pub banks: Option<u32>,
    /// How far the PC has to move.
    pub step: i64,
}

/// One case to try a handler on.
#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    pub spec: &'static Spec,
    pub name: String,
    pub shape: Shape,
    /// In each workgroup.
    pub waves: usize,
    pub expect: Expect,
    pub schedule: Schedule,
    pub barriers: Barriers,
    /// The address of the first wave's record. The others follow downward.
    pub record: u64,
    /// The handler's address. Its TMA is in the same two pages.
    pub tba: u64,
    pub has_second_level: bool,
    /// Where the second level is, if there is one. Nothing is mapped there.
    pub second_level_tba: u64,
    pub has_debugger: bool,
    /// Whether SAVECTX is raised only some time after the wave has come in.
    pub late_request: bool,
    /// The flags that are raised while the wave is being restored.
    pub raised_in_restore: u32,
    /// How many barriers the handler has to run before its handshake, if that is laid down.
    pub early_barriers: Option<u32>,
    /// Whether a save request follows once the handler has returned.
    pub then_save: bool,
    pub user_code: UserCode,
    pub edits: Vec<Edit>,
}

impl Scenario {
    /// One small wave with no cause to trap yet, and no second level.
    pub fn new(spec: &'static Spec, name: impl Into<String>, expect: Expect) -> Self {
        let high = |address: u64| address | (spec.address_mask() >> 1) & !0x7fff_ffff_ffff;
        Self {
            spec,
            name: name.into(),
            shape: spec.allocation.fit(Shape { vgprs: 8, acc_vgprs: 8, sgprs: 32, ..LEAST }),
            waves: 1,
            expect,
            schedule: Schedule::default(),
            barriers: Barriers::default(),
            record: high(0x7f5a_9c35_7680),
            tba: high(0x6b3c_e1d8_6000),
            has_second_level: false,
            second_level_tba: 0x51d2_0000_0000,
            has_debugger: false,
            late_request: false,
            raised_in_restore: 0,
            early_barriers: None,
            then_save: false,
            user_code: UserCode::default(),
            edits: Vec::new(),
        }
    }

    /// One small wave that is asked to save itself.
    pub fn save(spec: &'static Spec, name: impl Into<String>) -> Self {
        Self::new(spec, name, Expect::Save).set(spec.registers.save_request, 1)
    }

    /// With the nearest real shape to `wanted`.
    pub fn shaped(self, wanted: Shape) -> Self {
        Self { shape: self.spec.allocation.fit(wanted), ..self }
    }

    pub fn waves(self, waves: usize) -> Self {
        Self { waves, ..self }
    }

    /// With a hardware field set, if the family has it.
    pub fn set(mut self, field: impl Into<Option<Field>>, value: u32) -> Self {
        self.edits.extend(field.into().map(|field| Edit::Field(field, value)));
        self
    }

    /// With bits of a trap temporary set, if the family has them.
    pub fn set_ttmp(mut self, bits: impl Into<Option<TtmpBits>>, value: u32) -> Self {
        self.edits.extend(bits.into().map(|bits| Edit::Ttmp(bits, value)));
        self
    }

    fn masks(mut self, exec: u64, vcc: u64) -> Self {
        self.edits.extend([Edit::Exec(exec), Edit::Vcc(vcc)]);
        self
    }

    fn m0(mut self, value: u32) -> Self {
        self.edits.push(Edit::M0(value));
        self
    }

    /// With this PC. It comes before the other edits, since it clears the flags in ttmp1.
    fn at_pc(mut self, pc: u64) -> Self {
        self.edits.insert(0, Edit::Pc(pc));
        self
    }

    /// Turns a running wave into the scenario's.
    pub fn prepare(&self, wave: &mut Wave) {
        for &edit in &self.edits {
            match edit {
                Edit::Field(field, value) => wave.set(field, value),
                Edit::Ttmp(bits, value) => wave.set_ttmp_bits(bits, value),
                Edit::Exec(mask) => wave.set_pair(slot::EXEC, mask),
                Edit::Vcc(mask) => wave.set_pair(wave.vcc_slot(), mask),
                Edit::M0(value) => wave.scalars[slot::M0] = value,
                Edit::Pc(pc) => wave.set_pc(pc),
            }
        }
    }

    pub fn layout(&self) -> Layout {
        Layout::new(&self.spec.record, self.shape)
    }

    /// The bytes of all its records.
    pub fn bytes(&self) -> usize {
        let layout = self.layout();
        let others = (self.waves - 1) * layout.size(false) as usize;
        self.barriers.groups() * (layout.size(true) as usize + others)
    }

    /// A seed that stays the same when other scenarios are added.
    pub fn seed(&self) -> u32 {
        self.to_string()
            .bytes()
            .fold(0, |seed: u32, byte| seed.wrapping_mul(31).wrapping_add(byte.into()))
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; ", self.name)?;
        if self.barriers.groups() > 1 {
            write!(f, "{} workgroups of ", self.barriers.groups())?;
        }
        write!(f, "{} x {}", self.waves, self.shape)
    }
}

/// [`cwsr_arch::Allocation::fit`] turns this into the smallest shape of a family.
pub(crate) const LEAST: Shape =
    Shape { lanes: 32, vgprs: 0, acc_vgprs: 0, shared_vgprs: 0, sgprs: 0, lds_bytes: 0 };

/// And this into the largest, apart from shared VGPRs, which take room from the private ones.
pub(crate) const MOST: Shape =
    Shape { vgprs: u32::MAX, acc_vgprs: u32::MAX, sgprs: u32::MAX, lds_bytes: u32::MAX, ..LEAST };

/// All scenarios of `family`, smallest first.
pub(crate) fn all(family: Family) -> &'static [Scenario] {
    static ALL: OnceLock<Vec<OnceLock<Vec<Scenario>>>> = OnceLock::new();
    let families = ALL.get_or_init(|| Family::all().map(|_| OnceLock::new()).collect());
    let (_, scenarios) = Family::all()
        .zip(families)
        .find(|(listed, _)| *listed == family)
        .expect("every family is listed");
    scenarios.get_or_init(|| {
        let sources = [shapes::add, states::add, barriers::add, traps::add, valu_traps::add];
        let mut scenarios = Vec::new();
        sources.iter().for_each(|add| add(Spec::of(family), &mut scenarios));
        scenarios.sort_by_key(Scenario::bytes);
        scenarios
    })
}
