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
