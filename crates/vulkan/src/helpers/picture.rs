//! Turns a display buffer into opaque 8-bit sRGB.

use std::mem::offset_of;

use rspirv::spirv::{ExecutionModel, GlslStd450Op};
use setebos_gpu::Encoding;
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::builder::{Scalar, Shader, Type, Value};

/// The brightness of white paper, in nits, as ITU-R BT.2408 gives it.
const PAPER_WHITE: f32 = 203.0;
/// Light is shown as it is up to here, and what is brighter is squeezed into the rest.
const KNEE: f32 = 0.75;
const BT2020_TO_BT709: [[f32; 3]; 3] =
    [[1.660_491, -0.587_641, -0.072_850], [-0.124_550, 1.132_9, -0.008_349], [-0.018_151, -0.100_579, 1.118_73]];

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    /// The index of the sampled view.
    pub from: u32,
    /// The index of the storage view.
    pub to: u32,
    pub size: [u32; 2],
}

pub(super) fn shader(encoding: Encoding) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let [x, y, _] = s.grid(GROUP);
    let parameters = s.pushed_address(0);
    let word = |offset: usize| parameters.field(offset, Type::U32);
    s.when(x.below(word(offset_of!(Parameters, size))) & y.below(word(offset_of!(Parameters, size) + 4)), || {
        let position = s.vector(&[x, y]);
        let texel = s.fetch(Scalar::Float, word(offset_of!(Parameters, from)), position, None);
        let stored = [0, 1, 2].map(|channel| texel.component(channel));
        let [red, green, blue] = match encoding {
            Encoding::Srgb => stored,
            Encoding::Linear => stored.map(|light| srgb(&s, light)),
            Encoding::Pq => {
                let [r, g, b] = stored.map(|signal| nits(&s, signal) / s.float(PAPER_WHITE));
                BT2020_TO_BT709
                    .map(|row| srgb(&s, roll_off(&s, r * s.float(row[0]) + g * s.float(row[1]) + b * s.float(row[2]))))
            }
        };
        s.write_texel(word(offset_of!(Parameters, to)), position, None, s.vector(&[red, green, blue, s.float(1.0)]));
    });
    s.finish()
}

fn power<'a>(s: &'a Shader, base: Value<'a>, exponent: f32) -> Value<'a> {
    s.math(GlslStd450Op::Pow, &[s.math(GlslStd450Op::NMax, &[base, s.float(1e-20)]), s.float(exponent)])
}

/// The PQ curve of SMPTE ST 2084.
fn nits<'a>(s: &'a Shader, signal: Value<'a>) -> Value<'a> {
    let root = power(s, signal, 32.0 / 2523.0);
    let ratio = (root - s.float(107.0 / 128.0)) / (s.float(2413.0 / 128.0) - s.float(2392.0 / 128.0) * root);
    power(s, ratio, 8192.0 / 1305.0) * s.float(10_000.0)
}

fn roll_off<'a>(s: &'a Shader, light: Value<'a>) -> Value<'a> {
    let (excess, room) = (light - s.float(KNEE), s.float(1.0 - KNEE));
    light.below(s.float(KNEE)).select(light, s.float(KNEE) + room * excess / (excess + room))
}

fn srgb<'a>(s: &'a Shader, light: Value<'a>) -> Value<'a> {
    let curve = power(s, light, 1.0 / 2.4) * s.float(1.055) - s.float(0.055);
    light.below(s.float(0.003_130_8)).select(light * s.float(12.92), curve)
}
