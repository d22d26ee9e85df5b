//! `verify`, `layout`, `diff` and `explain`.
