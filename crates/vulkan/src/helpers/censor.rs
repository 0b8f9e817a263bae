//! Copies the arguments of indirect draws, and empties those that are absurd.

use rspirv::spirv::ExecutionModel;
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::builder::{Shader, Type, member};

/// How many invocations share the draws of an entry.
pub(crate) const ROW: u32 = 64;
/// The size of a draw's arguments in the copy.
pub(crate) const STRIDE: u32 = 20;

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    /// An [`Entry`] for each row of invocations.
    pub list: u64,
    /// A dword that counts the draws that are refused.
    pub refusals: u64,
    pub max_vertices: u64,
}

/// The draws of one packet. One that is all zeros is not used.
#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Entry {
    pub from: u64,
    pub to: u64,
    /// A dword that may say that there are fewer than `draws`.
    pub count: u64,
    pub draws: u32,
    /// Bit 0 says whether they have indices, and so a fifth dword.
    pub stride: u32,
}

pub(super) fn shader() -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([lane, number, _], parameters, one) = (s.grid(GROUP), s.pushed_address(0), s.uint(1));
    let entry = member!(parameters, Parameters.list).element::<Entry>(number);
    let (most, stride) = (member!(entry, Entry.draws), member!(entry, Entry.stride));
    s.when(lane.below(most), || {
        let draws = member!(entry, Entry.count).read(Type::U32).min(most);
        s.repeat(draws.less(lane).div_ceil(s.uint(ROW)), |round| {
            let (draw, indexed) = (round * s.uint(ROW) + lane, stride & one);
            let from = member!(entry, Entry.from) + draw.wide() * (stride - indexed).wide();
            let [count, instances, third, fourth] = from.words();
            let last = from.element::<u32>(s.uint(3) + indexed).read(Type::U32);
            let absurd = member!(parameters, Parameters.max_vertices).below(count.wide() * instances.wide());
            let to = member!(entry, Entry.to).element::<[u8; STRIDE as usize]>(draw);
            to.write_words(&[
                absurd.select(s.uint(0), count),
                absurd.select(s.uint(0), instances),
                third,
                fourth,
                last,
            ]);
            s.when(absurd, || {
                let refusals = member!(parameters, Parameters.refusals);
                refusals.write(refusals.read(Type::U32) + one);
            });
        });
    });
    s.finish()
}
