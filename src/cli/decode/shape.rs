//! The options that describe a wave.

use cwsr_arch::{Shape, ShapeError, Spec};

use super::number;

#[derive(clap::Args)]
pub struct ShapeArgs {
    /// Lanes of a wave: 32 or 64 [default: the chip's smallest]
    #[arg(long, value_name = "N")]
    lanes: Option<u32>,
    /// Vector registers
    #[arg(long, value_name = "N")]
    vgprs: Option<u32>,
    /// Accumulation registers, on CDNA
    #[arg(long, value_name = "N")]
    acc_vgprs: Option<u32>,
    /// Shared vector registers, on gfx10 and gfx11
    #[arg(long, value_name = "N")]
    shared_vgprs: Option<u32>,
    /// Scalar register slots, before gfx10
    #[arg(long, value_name = "N")]
    pub sgprs: Option<u32>,
    /// The workgroup's LDS
    #[arg(long, value_name = "BYTES", value_parser = number::<u32>)]
    lds_bytes: Option<u32>,
}

impl ShapeArgs {
    pub fn is_empty(&self) -> bool {
        let Self { lanes, vgprs, acc_vgprs, shared_vgprs, sgprs, lds_bytes } = *self;
        [lanes, vgprs, acc_vgprs, shared_vgprs, sgprs, lds_bytes] == [None; 6]
    }

    /// The shape that has exactly what was given, and otherwise comes closest to `usual`.
    pub fn shape(&self, spec: &Spec, usual: Shape) -> Result<Shape, ShapeError> {
        let given = |rest: Shape| Shape {
            lanes: self.lanes.unwrap_or(rest.lanes),
            vgprs: self.vgprs.unwrap_or(rest.vgprs),
            acc_vgprs: self.acc_vgprs.unwrap_or(rest.acc_vgprs),
            shared_vgprs: self.shared_vgprs.unwrap_or(rest.shared_vgprs),
            sgprs: self.sgprs.unwrap_or(rest.sgprs),
            lds_bytes: self.lds_bytes.unwrap_or(rest.lds_bytes),
        };
        let shape = given(spec.allocation.fit(given(usual)));
        spec.allocation.check(shape).map(|()| shape)
    }
}

/// As little as a wave can have, once it is fitted to a family.
pub const SMALLEST: Shape =
    Shape { lanes: 0, vgprs: 0, acc_vgprs: 0, shared_vgprs: 0, sgprs: 0, lds_bytes: 0 };
