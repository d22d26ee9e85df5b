//! Checks a handler in a model of the hardware, and compares it with an older one.
//!
//! A pass means that the handler keeps its contract in the model. It is no test on a GPU.
//!
//! ```
//! use cwsr::verify::{compare, verify};
//!
//! const S_ENDPGM: u32 = 0xbf81_0000;
//! let only_ends = cwsr::Code::new("gfx1030".parse()?, vec![S_ENDPGM; 2]);
//! let report = verify(&only_ends);
//! assert!(!report.passed());
//! assert_eq!(report.findings()[0].check().name(), "wrong-dispatch");
//!
//! // It is no worse than itself.
//! assert!(compare(&report, &report).passed());
//! # Ok::<(), cwsr::UnknownTarget>(())
//! ```

pub use cwsr_verify::{
    Check, Comparison, Finding, Report, Severity, TrapError, TrapRun, UnknownCheck, compare,
    run_trap, verify,
};
