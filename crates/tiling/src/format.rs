//! The formats of texels and buffer elements.

/// How an element's bits are divided. As in AMD's names, packed widths are listed from the highest bits down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Components {
    X8,
    X8x2,
    X8x4,
    X16,
    X16x2,
    X16x4,
    X32,
    X32x2,
    X32x3,
    X32x4,
    P4_4,
    P5_6_5,
    P1_5_5_5,
    P5_5_5_1,
    P4_4_4_4,
    P10_11_11,
    P11_11_10,
    P10_10_10_2,
    P2_10_10_10,
    P5_9_9_9,
    P8_24,
    P24_8,
    P24_8_32,
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6,
    Bc7,
}

impl Components {
    /// The size of an element: a texel, or a compressed block.
    pub const fn bytes(self) -> u32 {
        use Components::*;
        match self {
            X8 | P4_4 => 1,
            X8x2 | X16 | P5_6_5 | P1_5_5_5 | P5_5_5_1 | P4_4_4_4 => 2,
            X8x4 | X16x2 | X32 | P10_11_11 | P11_11_10 | P10_10_10_2 | P2_10_10_10 | P5_9_9_9 | P8_24 | P24_8 => 4,
            X16x4 | X32x2 | P24_8_32 | Bc1 | Bc4 => 8,
            X32x3 => 12,
            X32x4 | Bc2 | Bc3 | Bc5 | Bc6 | Bc7 => 16,
        }
    }

    /// The number of components.
    pub const fn count(self) -> u32 {
        use Components::*;
        match self {
            X8 | X16 | X32 | Bc4 => 1,
            X8x2 | X16x2 | X32x2 | P4_4 | P8_24 | P24_8 | P24_8_32 | Bc5 => 2,
            X32x3 | P5_6_5 | P10_11_11 | P11_11_10 | P5_9_9_9 | Bc6 => 3,
            _ => 4,
        }
    }

    /// The texels along each side of an element.
    pub const fn block_side(self) -> u32 {
        use Components::*;
        if matches!(self, Bc1 | Bc2 | Bc3 | Bc4 | Bc5 | Bc6 | Bc7) { 4 } else { 1 }
    }
}

/// What a component's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberType {
    /// 0 to 1.
    Unorm,
    /// -1 to 1.
    Snorm,
    /// An unsigned integer, read as a float.
    Uscaled,
    /// A signed integer, read as a float.
    Sscaled,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// 0 to 1, with the first three components on the sRGB curve.
    Srgb,
    /// Floating point.
    Float,
}

/// The format of a texel or a buffer element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// How the bits are divided.
    pub components: Components,
    /// What they mean.
    pub number: NumberType,
}

impl Format {
    /// Puts the two halves together.
    pub const fn new(components: Components, number: NumberType) -> Self {
        Self { components, number }
    }

    /// The format that the `FORMAT` field of an image or buffer descriptor names.
    pub fn from_descriptor(code: u32) -> Option<Self> {
        use Components::*;
        use NumberType::*;
        const FIXED: &[NumberType] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
        const ANY: &[NumberType] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
        const WIDE: &[NumberType] = &[Uint, Sint, Float];
        /// Each row is a first code, and the number types that follow from it.
        const ROWS: &[(u32, Components, &[NumberType])] = &[
            (1, X8, FIXED),
            (7, X16, ANY),
            (14, X8x2, FIXED),
            (20, X32, WIDE),
            (23, X16x2, ANY),
            (30, P10_11_11, ANY),
            (37, P11_11_10, ANY),
            (44, P10_10_10_2, FIXED),
            (50, P2_10_10_10, FIXED),
            (56, X8x4, FIXED),
            (62, X32x2, WIDE),
            (65, X16x4, ANY),
            (72, X32x3, WIDE),
            (75, X32x4, WIDE),
            (128, X8, &[Srgb]),
            (129, X8x2, &[Srgb]),
            (130, X8x4, &[Srgb]),
            (132, P5_9_9_9, &[Float]),
            (133, P5_6_5, &[Unorm]),
            (134, P1_5_5_5, &[Unorm]),
            (135, P5_5_5_1, &[Unorm]),
            (136, P4_4_4_4, &[Unorm]),
            (137, P4_4, &[Unorm]),
            (140, X32, &[Float]),
            (141, P8_24, &[Unorm, Uint]),
            (143, P24_8, &[Unorm, Uint]),
            (145, P24_8_32, &[Uint, Float]),
            (169, Bc1, &[Unorm, Srgb]),
            (171, Bc2, &[Unorm, Srgb]),
            (173, Bc3, &[Unorm, Srgb]),
            (175, Bc4, &[Unorm, Snorm]),
            (177, Bc5, &[Unorm, Snorm]),
            // BC6 is always floating point. The number type only tells its unsigned and signed forms apart.
            (179, Bc6, &[Unorm, Snorm]),
            (181, Bc7, &[Unorm, Srgb]),
        ];
        let &(first, components, numbers) = ROWS[..ROWS.partition_point(|row| row.0 <= code)].last()?;
        Some(Self::new(components, *numbers.get((code - first) as usize)?))
    }

    /// The format that the `FORMAT` and `NUMBER_TYPE` fields of a colour target name.
    pub fn from_target(format: u32, number_type: u32) -> Option<Self> {
        use Components::*;
        use NumberType::*;
        let components = match format {
            1 => X8,
            2 => X16,
            3 => X8x2,
            4 => X32,
            5 => X16x2,
            6 => P10_11_11,
            7 => P11_11_10,
            8 => P10_10_10_2,
            9 => P2_10_10_10,
            10 => X8x4,
            11 => X32x2,
            12 => X16x4,
            14 => X32x4,
            16 => P5_6_5,
            17 => P1_5_5_5,
            18 => P5_5_5_1,
            19 => P4_4_4_4,
            20 => P8_24,
            21 => P24_8,
            22 => P24_8_32,
            _ => return None,
        };
        let numbers = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb, Float];
        Some(Self::new(components, *numbers.get(number_type as usize)?))
    }
}
