//! Listings of handlers.

use cwsr_isa::Code;

/// The listing of one handler.
pub fn section(code: &Code) -> String {
    code.words().iter().map(|word| format!("\t.long {word:#010x}\n")).collect()
}
