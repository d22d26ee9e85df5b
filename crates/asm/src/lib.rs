//! An AMDGPU assembler for LLVM syntax and SP3.
