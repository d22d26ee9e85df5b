//! The most that one input may ask of us. Each is well above what real systems produce.

/// A decompressed or piped core, which goes to a sparse temporary file.
pub const SPOOLED_CORE_BYTES: u64 = 4 << 40;
/// Any other decompressed or piped input.
pub const SPOOLED_BYTES: u64 = 2 << 30;
/// A decompressed offload bundle or debug section, or a code object in memory.
pub const CODE_BYTES: u64 = 2 << 30;
/// A source file from which a line is shown.
pub const SOURCE_BYTES: usize = 16 << 20;
/// The program headers of one core.
pub const SEGMENTS: usize = 1 << 22;
/// The devices of one process, and its queues.
pub const NOTE_ENTRIES: usize = 8192;
/// The XCCs of one device.
pub const XCCS: u32 = 16;
/// The control stack of one XCC.
pub const STACK_BYTES: u32 = 1 << 20;
/// The words of all the control stacks of one process.
pub const STACK_WORDS: usize = 1 << 20;
/// The code objects of one process.
pub const CODE_OBJECTS: usize = 1 << 16;
/// A code object's URI.
pub const URI_BYTES: usize = 16 << 10;
/// The arguments of one kernel.
pub const KERNARG_BYTES: u32 = 1 << 20;
/// The waves of a synthetic area.
pub const SYNTHETIC_WAVES: u32 = 1 << 17;
/// Their records.
pub const SYNTHETIC_BYTES: u32 = 2 << 30;
/// How far below a folder cores are looked for.
pub const FOLDER_DEPTH: usize = 3;
