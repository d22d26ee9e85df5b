//! Our trap handler, and the macros to write another.
