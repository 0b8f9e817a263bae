//! Packs one sample of depth and stencil into the bits of a colour target.

use rspirv::spirv::{Capability, ExecutionModel, GlslStd450Op};
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::builder::{Scalar, Shader, Type, member};

/// The lowest bit of a component, and its width.
pub(crate) type Field = [u32; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// Where depth and stencil go, if they do. A depth of 32 bits is a float, and a narrower one is normalised.
    pub fields: [Option<Field>; 2],
    /// Whether the source has several samples, and whether the target has.
    pub multisampled: [bool; 2],
}

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    /// The indices of the views in the heap.
    pub depth: u32,
    pub stencil: u32,
    pub color: u32,
    pub sample: u32,
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub height: u32,
}

pub(super) fn shader(Variant { fields: [depth, stencil], multisampled }: Variant) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([x, y, _], parameters, zero) = (s.grid(GROUP), s.pushed_address(0), s.uint(0));
    let [from_sample, to_sample] = multisampled.map(|it| it.then(|| member!(parameters, Parameters.sample)));
    s.require(to_sample.map(|_| Capability::StorageImageMultisample).as_slice());
    s.when(x.below(member!(parameters, Parameters.width)) & y.below(member!(parameters, Parameters.height)), || {
        let position = s.vector(&[x + member!(parameters, Parameters.left), y + member!(parameters, Parameters.top)]);
        let fetch = |scalar, view| s.fetch(scalar, view, position, from_sample).component(0);
        let depth = depth.map(|[low, width]| {
            let value = fetch(Scalar::Float, member!(parameters, Parameters.depth));
            let steps = || s.math(GlslStd450Op::RoundEven, &[value * s.float(((1 << width) - 1) as f32)]);
            (low, if width == 32 { value.bits_as(Scalar::Uint(32)) } else { steps().to(Scalar::Uint(32)) })
        });
        let stencil = stencil.map(|[low, _]| (low, fetch(Scalar::Uint(32), member!(parameters, Parameters.stencil))));
        let mut words = [zero; 4];
        for (low, bits) in depth.into_iter().chain(stencil) {
            words[low as usize / 32] = words[low as usize / 32] | bits << s.uint(low % 32);
        }
        s.write_texel(member!(parameters, Parameters.color), position, to_sample, s.vector(&words));
    });
    s.finish()
}
