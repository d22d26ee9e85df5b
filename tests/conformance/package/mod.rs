//! Our files beside LLVM, the C toolchain and shipped drivers.
