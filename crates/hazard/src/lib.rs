//! The waits and wait states that AMDGPU instructions lack.
