//! Tile modes, which AMD calls swizzle modes.

/// How a surface's elements are ordered in memory. The discriminants are the values that registers hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum TileMode {
    /// Rows, each padded to 256 bytes.
    Linear = 0,
    /// `256B_S`.
    Standard256 = 1,
    /// `256B_D`.
    Display256 = 2,
    /// `4KB_S`.
    Standard4K = 5,
    /// `4KB_D`.
    Display4K = 6,
    /// `64KB_S`.
    Standard64K = 9,
    /// `64KB_D`.
    Display64K = 10,
    /// `64KB_S_T`, for partially resident textures.
    StandardResident = 17,
    /// `64KB_D_T`.
    DisplayResident = 18,
    /// `4KB_S_X`.
    StandardXor4K = 21,
    /// `4KB_D_X`.
    DisplayXor4K = 22,
    /// `64KB_Z_X`, for depth and stencil.
    Depth = 24,
    /// `64KB_S_X`.
    StandardXor64K = 25,
    /// `64KB_D_X`.
    DisplayXor64K = 26,
    /// `64KB_R_X`, for colour targets.
    RenderTarget = 27,
}

impl TileMode {
    /// Every mode that this GPU has.
    pub const ALL: [Self; 15] = [
        Self::Linear,
        Self::Standard256,
        Self::Display256,
        Self::Standard4K,
        Self::Display4K,
        Self::Standard64K,
        Self::Display64K,
        Self::StandardResident,
        Self::DisplayResident,
        Self::StandardXor4K,
        Self::DisplayXor4K,
        Self::Depth,
        Self::StandardXor64K,
        Self::DisplayXor64K,
        Self::RenderTarget,
    ];

    /// The mode that a register field names, unless the value is reserved.
    pub fn from_field(value: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|&mode| mode as u32 == value)
    }

    /// The base-2 logarithm of a block's size in bytes.
    pub const fn block_bits(self) -> u32 {
        match self {
            Self::Linear | Self::Standard256 | Self::Display256 => 8,
            Self::Standard4K | Self::Display4K | Self::StandardXor4K | Self::DisplayXor4K => 12,
            _ => 16,
        }
    }

    /// Splits the address in a register into the surface's start and its pipe and bank XOR.
    ///
    /// The `_T` and `_X` modes keep that XOR in the address bits below the block size.
    pub const fn split_address(self, address: u64) -> (u64, u32) {
        let mask = if self as u8 >= Self::StandardResident as u8 { (1 << self.block_bits()) - 1 } else { 0 };
        (address & !mask, (address & mask) as u32)
    }

    /// Whether a volume's blocks span several slices.
    pub(crate) const fn has_thick_volumes(self) -> bool {
        !matches!(self, Self::Linear | Self::Depth | Self::RenderTarget)
    }

    /// The name of the mode's rows in the table of equations.
    pub(crate) const fn order(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Standard256 | Self::Standard4K | Self::Standard64K => "S",
            Self::Display256 | Self::Display4K | Self::Display64K => "D",
            Self::StandardResident => "S_T",
            Self::DisplayResident => "D_T",
            Self::StandardXor4K | Self::StandardXor64K => "S_X",
            Self::DisplayXor4K | Self::DisplayXor64K => "D_X",
            Self::Depth => "Z_X",
            Self::RenderTarget => "R_X",
        }
    }
}
