//! Decodes save areas and GPU cores into wave state.
