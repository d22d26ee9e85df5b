//! The save area around the records, and what the runtime keeps in a wave's trap temporaries.

/// One family's save area.
#[derive(Debug)]
pub struct AreaFormat {
    /// The unused bytes that the hardware leaves above each record.
    pub record_gap: u32,
}

pub(crate) const GFX8: AreaFormat = AreaFormat { record_gap: 64 };
pub(crate) const GFX9: AreaFormat = GFX8;
pub(crate) const ARCTURUS: AreaFormat = GFX9;
pub(crate) const ALDEBARAN: AreaFormat = GFX9;
pub(crate) const GFX9_4_3: AreaFormat = GFX9;
pub(crate) const GFX9_5_0: AreaFormat = GFX9;
pub(crate) const NV1X: AreaFormat = AreaFormat { record_gap: 0 };
pub(crate) const GFX10: AreaFormat = NV1X;
pub(crate) const GFX11: AreaFormat = NV1X;
pub(crate) const GFX12: AreaFormat = NV1X;
pub(crate) const GFX12_1_0: AreaFormat = NV1X;
