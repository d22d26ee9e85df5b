//! A CWSR trap handler for AMD GPUs, and the macros that it is written in.
