//! Our trap handler, and the macros that it is written in.
//!
//! ```
//! let code = cwsr::generate::handler("gfx1030".parse()?)?;
//! assert!(code.to_bytes().len() <= 6144);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use cwsr_trap_handler::{
    Access, Asm, Counter, EXEC, Error, HwField, LabelId, M0, S, Source32, Source64, V, VCC,
    VectorSource, gcn, handler, hwreg, s, ttmp, v,
};
