//! Checks a handler in a model of the hardware, and compares it with an older one.
//!
//! A pass means that the handler keeps its contract in the model. It is no test on a GPU.
//!
//! ```
//! use cwsr::verify::verify;
//!
//! const S_ENDPGM: u32 = 0xbf81_0000;
//! let only_ends = cwsr::Code::new("gfx1030".parse()?, vec![S_ENDPGM; 2]);
//! let report = verify(&only_ends);
//! assert!(!report.passed());
//! assert_eq!(report.findings()[0].check().name(), "wrong-dispatch");
//! # Ok::<(), cwsr::UnknownTarget>(())
//! ```

pub use cwsr_verify::{
    Baseline, BaselineError, Check, Comparison, Finding, Layout, LayoutError, Report, Severity,
    Span, TrapError, TrapRun, UnknownCheck, compare, layout, run_trap, verify,
};
