//! `inspect`, `simulate` and `size`.
