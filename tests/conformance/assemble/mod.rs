//! Our assembler beside LLVM and the kernel's own arrays.
