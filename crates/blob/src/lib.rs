//! CWSR trap handlers in and out of headers, ELF files and kernel modules.
