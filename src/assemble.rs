//! Assembles LLVM syntax and the SP3 sources of the kernel.
