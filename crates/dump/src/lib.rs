//! Decodes AMD GPU save areas and core files into wave state.
