//! A CWSR trap handler for AMD GPUs, and the macros that it is written in.
//!
//! `handler/` is the handler: one program for every family. `builder/` is the typed assembler that
//! [`gcn!`] drives.

mod builder;
mod handler;

pub use builder::{
    Access, Asm, Counter, EXEC, Error, HwField, LabelId, M0, S, Source32, Source64, V, VCC,
    VectorSource, hwreg, s, ttmp, v,
};
pub use handler::handler;

/// Adds instructions to an [`Asm`], one to a line.
///
/// The block starts with the builder and a semicolon. Each line is one of the builder's methods,
/// its arguments, and after `=>` any methods of the [`Access`] that it returns. Arguments are Rust
/// expressions.
///
/// ```
/// # use cwsr_trap_handler::*;
/// let mut a = Asm::new("gfx900".parse()?);
/// gcn! { a;
///     s_load_b64 ttmp::<2>(2), ttmp::<2>(14) => offset(8), coherent;
///     s_mov_b32 s::<1>(4), ttmp::<1>(2);
///     buffer_store_b32 v::<1>(0), s::<4>(0), s::<1>(4);
///     s_endpgm;
/// }
/// assert_eq!(a.finish()?.words().len(), 7); // One is the wait for the load.
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A register of the wrong width does not compile, as a destination or as a source:
///
/// ```compile_fail,E0308
/// # use cwsr_trap_handler::*;
/// # let mut a = Asm::new("gfx900".parse().unwrap());
/// gcn! { a; s_load_b64 ttmp::<1>(2), ttmp::<2>(14) => offset(8), coherent; }
/// ```
///
/// ```compile_fail,E0277
/// # use cwsr_trap_handler::*;
/// # let mut a = Asm::new("gfx900".parse().unwrap());
/// gcn! { a; s_mov_b32 s::<1>(4), ttmp::<2>(2); }
/// ```
///
/// Nor does one of the wrong kind, or a descriptor and an offset that have changed places:
///
/// ```compile_fail,E0277
/// # use cwsr_trap_handler::*;
/// # let mut a = Asm::new("gfx900".parse().unwrap());
/// gcn! { a; s_mov_b32 s::<1>(4), v::<1>(2); }
/// ```
///
/// ```compile_fail,E0308
/// # use cwsr_trap_handler::*;
/// # let mut a = Asm::new("gfx900".parse().unwrap());
/// gcn! { a; buffer_store_b32 s::<1>(0), s::<4>(0), s::<1>(4); }
/// ```
///
/// ```compile_fail,E0308
/// # use cwsr_trap_handler::*;
/// # let mut a = Asm::new("gfx900".parse().unwrap());
/// gcn! { a; buffer_store_b32 v::<1>(0), s::<1>(4), s::<4>(0); }
/// ```
#[macro_export]
macro_rules! gcn {
    ($asm:ident; $(
        $op:ident $($arg:expr),* $(=> $($modifier:ident $(($($value:expr),*))?),+)?;
    )*) => {{
        $(
            $asm.quote(concat!(stringify!($op), " ", stringify!($($arg),*)));
            $asm.$op($($arg),*) $($(.$modifier($($($value),*)?))+)?;
        )*
    }};
}
