//! The decoder beside rocm-dbgapi.
