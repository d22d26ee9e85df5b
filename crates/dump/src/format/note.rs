//! The note in which a core describes the process's GPUs and queues.

use bytemuck::{Pod, Zeroable};

/// The note's name, without its final NUL.
pub const STATE_NOTE_NAME: &[u8] = b"AMDGPU";
/// The note's type.
pub const STATE_NOTE_TYPE: u32 = 33;

/// The start of the note. One runtime entry, the devices and the queues follow.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct NoteHeader {
    /// [`Self::VERSION`].
    pub version: u64,
    /// The driver's interface version, major and minor.
    pub kfd_version: [u32; 2],
    /// The size of the runtime entry.
    pub runtime_bytes: u64,
    /// The number of device entries.
    pub devices: u32,
    /// The size of one.
    pub device_bytes: u32,
    /// The number of queue entries.
    pub queues: u32,
    /// The size of one.
    pub queue_bytes: u32,
}

impl NoteHeader {
    /// The only version known.
    pub const VERSION: u64 = 1;
}

/// What the runtime told the driver about itself.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RuntimeEntry {
    /// The address of the runtime's [`super::DebugRoot`].
    pub r_debug: u64,
    /// 1 once the runtime is enabled.
    pub state: u32,
    /// Not 0 if the hardware was asked to write the launch values.
    pub ttmp_setup: u32,
}

/// One GPU.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct DeviceEntry {
    /// See [`exception_names`].
    pub exceptions: u64,
    /// The first and last flat address that stands for LDS.
    pub lds_aperture: [u64; 2],
    /// The first and last flat address that stands for scratch memory.
    pub scratch_aperture: [u64; 2],
    /// The first and last ordinary address.
    pub memory_aperture: [u64; 2],
    /// The driver's id.
    pub gpu_id: u32,
    /// PCI bus, device and function.
    pub location: u32,
    /// PCI vendor, device, revision, subsystem vendor and subsystem device.
    pub pci_ids: [u32; 5],
    /// The firmware's version.
    pub firmware: u32,
    /// Such as 90010 for gfx90a.
    pub target_version: u32,
    /// SIMDs in all XCCs.
    pub simd_count: u32,
    /// Wave slots of a SIMD.
    pub max_waves_per_simd: u32,
    /// Shader arrays in one XCC.
    pub array_count: u32,
    /// Shader arrays in a shader engine.
    pub arrays_per_engine: u32,
    /// XCCs.
    pub xcc_count: u32,
    /// The topology's `capability`.
    pub capability: u32,
    /// The topology's `debug_prop`.
    pub debug_properties: u32,
    /// The topology's `capability2`, from newer drivers.
    pub capability_2: u32,
    /// Unused.
    pub reserved: u32,
}

impl DeviceEntry {
    /// The bit of `debug_properties` that says the launch values are always written.
    pub const ALWAYS_LAUNCH_VALUES: u32 = 1 << 10;
}

/// One queue.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct QueueEntry {
    /// See [`exception_names`].
    pub exceptions: u64,
    /// The address of the packets.
    pub ring: u64,
    /// The address of the id of the next packet to be written.
    pub write_pointer: u64,
    /// The address of the id of the oldest unfinished packet.
    pub read_pointer: u64,
    /// The address of the save area.
    pub save_area: u64,
    /// The driver's id.
    pub id: u32,
    /// The device.
    pub gpu_id: u32,
    /// The ring's size.
    pub ring_bytes: u32,
    /// See [`Self::kind_name`].
    pub kind: u32,
    /// The size of one XCC's slice of the save area.
    pub stride: u32,
    /// Unused.
    pub reserved: u32,
}

impl QueueEntry {
    /// The kind of a compute queue that takes PM4 packets.
    pub const PM4: u32 = 0;
    /// The kind of a compute queue that takes AQL packets.
    pub const AQL: u32 = 2;

    /// `aql`, `pm4`, `sdma` or `other`.
    pub fn kind_name(&self) -> &'static str {
        match self.kind {
            Self::AQL => "aql",
            Self::PM4 => "pm4",
            1 | 3 | 4 => "sdma",
            _ => "other",
        }
    }

    /// Whether waves can be saved for this queue.
    pub fn has_save_area(&self) -> bool {
        self.kind == Self::AQL || (self.kind == Self::PM4 && self.save_area != 0)
    }

    /// The address of the runtime's [`super::QueueDescriptor`], for an AQL queue.
    pub fn descriptor(&self) -> u64 {
        self.read_pointer.wrapping_sub(super::QueueDescriptor::READ_ID_AT)
    }

    /// The address of the packet in `slot`.
    pub fn packet(&self, slot: u32) -> u64 {
        self.ring.wrapping_add(u64::from(slot) * size_of::<super::Packet>() as u64)
    }

    /// The number of packets that the ring holds.
    pub fn slots(&self) -> u32 {
        self.ring_bytes / size_of::<super::Packet>() as u32
    }
}

/// The errors that the driver has noted in the exception mask of a queue or a device.
pub fn exception_names(mask: u64) -> Vec<&'static str> {
    const NAMES: [(u32, &str); 17] = [
        (0, "wave_abort"),
        (1, "wave_trap"),
        (2, "wave_math_error"),
        (3, "wave_illegal_instruction"),
        (4, "wave_memory_violation"),
        (5, "wave_aperture_violation"),
        (15, "packet_dimensions_invalid"),
        (16, "packet_group_segment_size_invalid"),
        (17, "packet_code_invalid"),
        (19, "packet_unsupported"),
        (20, "packet_workgroup_size_invalid"),
        (21, "packet_registers_invalid"),
        (22, "packet_vendor_unsupported"),
        (29, "preemption_error"),
        (32, "memory_violation"),
        (33, "ras_error"),
        (34, "fatal_halt"),
    ];
    NAMES.iter().filter(|(bit, _)| mask >> bit & 1 == 1).map(|&(_, name)| name).collect()
}
