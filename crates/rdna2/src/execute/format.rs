//! Buffer formats, written so that one description serves a known format, where it folds away, and one that is only
//! known at run time.

use crate::micro::Val;

/// The first format of each layout, and the bits of its components from the lowest address up.
pub const LAYOUTS: [(u32, [u8; 4]); 14] = [
    (1, [8, 0, 0, 0]),
    (7, [16, 0, 0, 0]),
    (14, [8, 8, 0, 0]),
    (20, [32, 0, 0, 0]),
    (23, [16, 16, 0, 0]),
    (30, [11, 11, 10, 0]),
    (37, [10, 11, 11, 0]),
    (44, [2, 10, 10, 10]),
    (50, [10, 10, 10, 2]),
    (56, [8, 8, 8, 8]),
    (62, [32, 32, 0, 0]),
    (65, [16, 16, 16, 16]),
    (72, [32, 32, 32, 0]),
    (75, [32, 32, 32, 32]),
];

/// One more than the last buffer format.
pub const FORMAT_COUNT: u32 = 78;

/// The number types, in the order that each layout lists them. Layouts of 32 bits start at `UINT`.
pub const NUMBER_TYPES: [&str; 7] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"];
const UINT: u32 = 4;
const FLOAT: u32 = 6;

/// The number type of a layout's first format.
pub fn first_number_type(bits: [u8; 4]) -> u32 {
    if bits[0] == 32 { UINT } else { 0 }
}

/// A buffer format.
#[derive(Clone, Copy)]
pub(super) struct Format<'m> {
    /// The bits of each component, a byte each. All zero for an invalid format.
    layout: Val<'m>,
    number: Val<'m>,
}

impl<'m> Format<'m> {
    pub(super) fn new(format: Val<'m>) -> Self {
        let (mut layout, mut first) = (format.word(0), format.word(0));
        for (start, bits) in LAYOUTS {
            let reached = format.uge(start);
            layout = reached.select(u32::from_le_bytes(bits), layout);
            first = reached.select(start - first_number_type(bits), first);
        }
        Self { layout: format.ult(FORMAT_COUNT).select(layout, 0), number: format - first }
    }

    pub(super) fn bits(self, component: u32) -> Val<'m> {
        self.layout.bits(8 * component, 8)
    }

    /// The number of a component's first bit. Component 4 is the end.
    pub(super) fn start(self, component: u32) -> Val<'m> {
        (0..component).fold(self.layout.word(0), |sum, earlier| sum + self.bits(earlier))
    }

    /// Whether the components share one dword, across byte boundaries.
    pub(super) fn is_packed(self) -> Val<'m> {
        (self.layout & 7).ne(0)
    }

    fn is_integer(self) -> Val<'m> {
        (self.number & !1).eq(UINT)
    }

    /// What `DST_SEL` 1 gives.
    pub(super) fn one(self) -> Val<'m> {
        self.is_integer().select(1, 1.0)
    }

    /// Narrows a component to 16 bits.
    pub(super) fn narrow(self, value: Val<'m>) -> Val<'m> {
        self.is_integer().select(value & 0xffff, value.f16_from_f32())
    }

    /// Widens a 16-bit component.
    pub(super) fn widen(self, value: Val<'m>) -> Val<'m> {
        let integer = self.number.bit(0).select(value.signed_bits(0, 16), value);
        self.is_integer().select(integer, value.f32_from_f16())
    }

    /// The spare bits of a dword, whether it is signed, and its largest integer.
    fn range(self, component: u32) -> (Val<'m>, Val<'m>, Val<'m>) {
        let spare = self.layout.word(32) - self.bits(component);
        let signed = self.number.bit(0);
        (spare, signed, spare.word(u32::MAX) >> spare >> signed.number())
    }

    /// Converts a component that starts at bit 0 of `raw`.
    pub(super) fn decode(self, component: u32, raw: Val<'m>) -> Val<'m> {
        let (spare, signed, most) = self.range(component);
        let integer = signed.select((raw << spare).sar(spare), raw & most);
        let scaled = integer.f32_from_i32();
        // Times the reciprocal can miss the nearest float, but is exact at both ends of every range here.
        let normal = scaled.fmul(most.f32_from_u32().rcp());
        let normal = integer.eq(most).select(1.0, signed.select(normal.fmax(-1.0), normal));
        let bits = self.bits(component);
        let half = bits.eq(16).select(integer, integer << (bits.word(15) - bits));
        let float = bits.eq(32).select(raw, half.f32_from_f16());
        let converted = self.number.ult(2).select(normal, self.number.ult(UINT).select(scaled, integer));
        self.number.eq(FLOAT).select(float, converted)
    }

    /// Converts a value to a component's bits.
    pub(super) fn encode(self, component: u32, value: Val<'m>) -> Val<'m> {
        let (spare, signed, most) = self.range(component);
        let normal = self.number.ult(2);
        let rounded = normal.select(value.fmul(most.f32_from_u32()).round_even(), value).i32_from_float();
        let least = signed.select(!most + normal.number(), 0);
        let integer = signed.select(value.sclamp(!most, most), value.umin(most));
        let bits = self.bits(component);
        let small = value.is_nan().select(0x7fff, value.fmax(0.0).fabs().f16_toward_zero()) >> (bits.word(15) - bits);
        let float = bits.eq(32).select(value, bits.eq(16).select(value.f16_from_f32(), small));
        let converted = self.number.ult(UINT).select(rounded.sclamp(least, most), integer);
        bits.eq(0).select(0, self.number.eq(FLOAT).select(float, converted) & spare.word(u32::MAX) >> spare)
    }
}
