//! The flags that describe a wave, the same in every command.

use anyhow::{Context, Result};
use cwsr_arch::{Family, Shape, Spec};

/// A wave's shape, as far as the user gives it.
#[derive(clap::Args, Clone, Copy, Default, PartialEq, Eq)]
#[command(next_help_heading = "Wave shape")]
pub struct ShapeArgs {
    /// The wave size: 32 or 64
    #[arg(long, value_name = "N")]
    pub lanes: Option<u32>,
    /// VGPRs allocated to each wave
    #[arg(long, value_name = "N")]
    pub vgprs: Option<u32>,
    /// AccVGPRs allocated to each wave (CDNA)
    #[arg(long, value_name = "N")]
    pub acc_vgprs: Option<u32>,
    /// Shared VGPRs allocated to each wave (gfx10 and gfx11)
    #[arg(long, value_name = "N")]
    pub shared_vgprs: Option<u32>,
    /// SGPR slots allocated to each wave (gfx8 and gfx9)
    #[arg(long, value_name = "N")]
    pub sgprs: Option<u32>,
    /// Bytes of LDS allocated to the workgroup
    #[arg(long, value_name = "BYTES")]
    pub lds_bytes: Option<u32>,
}

impl ShapeArgs {
    /// Whether any of the flags was given.
    pub fn any(&self) -> bool {
        *self != Self::default()
    }

    /// The shape, with what was left out as near to `usual` as `family` allows.
    pub fn resolve(&self, family: Family, usual: Shape) -> Result<Shape> {
        let allocation = &Spec::of(family).allocation;
        let shape = self.over(allocation.fit(self.over(usual)));
        allocation.check(shape).with_context(|| format!("no wave of {family} has this shape"))?;
        Ok(shape)
    }

    fn over(&self, shape: Shape) -> Shape {
        Shape {
            lanes: self.lanes.unwrap_or(shape.lanes),
            vgprs: self.vgprs.unwrap_or(shape.vgprs),
            acc_vgprs: self.acc_vgprs.unwrap_or(shape.acc_vgprs),
            shared_vgprs: self.shared_vgprs.unwrap_or(shape.shared_vgprs),
            sgprs: self.sgprs.unwrap_or(shape.sgprs),
            lds_bytes: self.lds_bytes.unwrap_or(shape.lds_bytes),
        }
    }
}
