//! Reads and writes handlers as headers, ELF files, objects and kernel modules.
