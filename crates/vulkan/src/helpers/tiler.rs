//! Moves one level of a surface between its tiled bytes and packed rows.

use std::mem::offset_of;

use rspirv::spirv::{ExecutionModel, GlslStd450Op};
use setebos_tiling::Equation;
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::builder::{Scalar, Shader, Type, Value};

const TABLE_LENGTH: u32 = 1 << Equation::COORDINATE_BITS;

/// How a guest's element differs from the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Conversion {
    None,
    /// The guest has 24 normalised bits, and the host a float.
    Depth24,
    /// The guest has 16 normalised bits, and the host a float.
    Depth16,
    /// The guest has its 2-bit component lowest, and the host highest.
    Rotate,
    /// The guest has 10, 11 and 11 bits, and the host the same components in the opposite order.
    Reverse,
    /// The guest has three elements for a texel, and the host four components.
    Triples,
    /// The host has red, green, blue and alpha, of which the guest has some, in another order.
    Shuffle(Shuffle),
    /// The guest has two components in a dword, and the host a dword for each.
    Split(Split),
}

/// How a dword is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Split {
    /// The width of the first component.
    pub low_bits: u32,
    /// Whether the host has them as floats.
    pub normalized: bool,
}

impl Split {
    /// For each component, its lowest bit and its greatest value.
    pub fn fields(self) -> [[u32; 2]; 2] {
        [[0, (1 << self.low_bits) - 1], [self.low_bits, u32::MAX >> self.low_bits]]
    }
}

/// Where the components of an element go among four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shuffle {
    /// The size of a component.
    pub bytes: u32,
    /// How many the guest has.
    pub count: u32,
    /// The host's channel for each.
    pub channels: [u8; 4],
}

impl Shuffle {
    /// For each component, its offset in the guest's element and in the host's.
    pub fn offsets(self) -> impl Iterator<Item = [u32; 2]> {
        (0..self.count).zip(self.channels).map(move |(own, host)| [own * self.bytes, u32::from(host) * self.bytes])
    }
}

impl Conversion {
    /// The size of a texel or block in the host's image.
    pub fn host_bytes(self, element_bytes: u32) -> u32 {
        match self {
            Self::None => element_bytes,
            Self::Triples => 16,
            Self::Split(_) => 8,
            Self::Shuffle(shuffle) => 4 * shuffle.bytes,
            _ => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// The bytes that one invocation moves. They are neighbours on both sides.
    pub unit: u32,
    /// Whether the tiled side is written.
    pub tile: bool,
    pub conversion: Conversion,
}

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    /// Where the surface's first byte would be. Only the bytes from `first` to `end` need be there.
    pub tiled: u64,
    pub first: u64,
    pub end: u64,
    pub packed: u64,
    /// The equation's [`terms`].
    pub terms: u64,
    pub level_offset: u64,
    pub slab_bytes: u64,
    pub row_bytes: u32,
    pub element_bits: u32,
    pub block_bits: u32,
    pub block_shape: [u32; 3],
    /// The position of the first element that moves.
    pub origin: [u32; 3],
    /// The pipe and bank XOR, and the sample's term.
    pub xor: u32,
    /// The units in a row, and the rows.
    pub size: [u32; 2],
}

/// What each x, then each y, then each z contributes to an offset within a block.
pub(crate) fn terms(equation: &Equation) -> Vec<u32> {
    (0..3).flat_map(|axis| (0..TABLE_LENGTH).map(move |coordinate| equation.term(axis, coordinate))).collect()
}

pub(super) fn shader(Variant { unit, tile, conversion }: Variant) -> Vec<u32> {
    let host_unit = if conversion == Conversion::Triples { 4 } else { conversion.host_bytes(unit) };
    let s = Shader::new(ExecutionModel::GLCompute);
    let id = s.grid(GROUP);
    let parameters = s.pushed_address(0);
    let long = |offset: usize| parameters.field(offset, Type::U64);
    let word = |offset: usize, index: usize| parameters.field(offset + 4 * index, Type::U32);
    let [width, height] = [0, 1].map(|axis| word(offset_of!(Parameters, size), axis));
    let shape = [0, 1, 2].map(|axis| word(offset_of!(Parameters, block_shape), axis));
    let element_bits = word(offset_of!(Parameters, element_bits), 0);

    let byte = id[0] * s.uint(unit);
    let within = [byte >> element_bits, id[1], id[2]];
    let [x, y, z] = [0, 1, 2].map(|axis| within[axis] + word(offset_of!(Parameters, origin), axis));
    let terms = long(offset_of!(Parameters, terms));
    let term = |axis: u32, coordinate| {
        let index = s.uint(axis * TABLE_LENGTH) + (s.uint(TABLE_LENGTH - 1) & coordinate);
        (terms + (index * s.uint(4)).wide()).read(Type::U32)
    };
    let in_block = term(0, x) ^ term(1, y) ^ term(2, z) ^ word(offset_of!(Parameters, xor), 0);
    let in_row = ((x >> shape[0]) << word(offset_of!(Parameters, block_bits), 0)) + in_block + byte
        - (within[0] << element_bits);
    let offset = long(offset_of!(Parameters, level_offset))
        + (z >> shape[2]).wide() * long(offset_of!(Parameters, slab_bytes))
        + (y >> shape[1]).wide() * word(offset_of!(Parameters, row_bytes), 0).wide()
        + in_row.wide();

    let first = long(offset_of!(Parameters, first));
    let wanted = (offset - first).below(long(offset_of!(Parameters, end)) - first);
    s.when(id[0].below(width) & id[1].below(height) & wanted, || {
        let tiled = long(offset_of!(Parameters, tiled)) + offset;
        let index = (id[2] * height + id[1]).wide() * width.wide() + id[0].wide();
        let index = if conversion == Conversion::Triples { index + index / s.uint(3).wide() } else { index };
        let packed = long(offset_of!(Parameters, packed)) + index * s.uint(host_unit).wide();
        if let Conversion::Shuffle(shuffle) = conversion {
            return shuffle.offsets().for_each(|[own, host]| {
                let (own, host) = (tiled.at(own as usize), packed.at(host as usize));
                let (from, to) = if tile { (host, own) } else { (own, host) };
                to.write(from.read(Type::of_bytes(shuffle.bytes)));
            });
        }
        let (from, to) = if tile { (packed, tiled) } else { (tiled, packed) };
        to.write(convert(&s, conversion, tile, from.read(Type::of_bytes(if tile { host_unit } else { unit }))));
    });
    s.finish()
}

fn convert<'a>(s: &'a Shader, conversion: Conversion, to_guest: bool, bits: Value<'a>) -> Value<'a> {
    let (most, width) = if conversion == Conversion::Depth16 { (0xffff, 16) } else { (0xff_ffff, 32) };
    match (conversion, to_guest) {
        (Conversion::None | Conversion::Triples | Conversion::Shuffle(_), _) => bits,
        (Conversion::Rotate, false) => bits >> s.uint(2) | bits << s.uint(30),
        (Conversion::Reverse, false) => {
            bits >> s.uint(21) | (bits & s.uint(0x7ff << 10)) << s.uint(1) | bits << s.uint(22)
        }
        (Conversion::Reverse, true) => {
            bits << s.uint(21) | (bits & s.uint(0x7ff << 11)) >> s.uint(1) | bits >> s.uint(22)
        }
        (Conversion::Rotate, true) => bits << s.uint(2) | bits >> s.uint(30),
        (Conversion::Depth16 | Conversion::Depth24, false) => {
            normalize(s, bits.to(Scalar::Uint(32)) & s.uint(most), most)
        }
        (Conversion::Depth16 | Conversion::Depth24, true) => quantize(s, bits, most).to(Scalar::Uint(width)),
        (Conversion::Split(split), false) => s.vector(&split.fields().map(|[low, most]| {
            let value = bits >> s.uint(low) & s.uint(most);
            if split.normalized { normalize(s, value, most) } else { value }
        })),
        (Conversion::Split(split), true) => (0..).zip(split.fields()).fold(s.uint(0), |word, (index, [low, most])| {
            let value = bits.component(index);
            word | if split.normalized { quantize(s, value, most) } else { value.min(s.uint(most)) } << s.uint(low)
        }),
    }
}

/// The bits of the float that is `steps` over `most`.
fn normalize<'a>(s: &'a Shader, steps: Value<'a>, most: u32) -> Value<'a> {
    (steps.to(Scalar::Float) / s.float(most as f32)).bits_as(Scalar::Uint(32))
}

fn quantize<'a>(s: &'a Shader, bits: Value<'a>, most: u32) -> Value<'a> {
    let unit = s.math(GlslStd450Op::NClamp, &[bits.bits_as(Scalar::Float), s.float(0.0), s.float(1.0)]);
    s.math(GlslStd450Op::RoundEven, &[unit * s.float(most as f32)]).to(Scalar::Uint(32))
}
