//! Turns the size of an indirect dispatch, which the GPU wrote, into whole groups, and refuses an absurd one.

use std::mem::offset_of;

use rspirv::spirv::ExecutionModel;
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::builder::{Shader, Type, member};

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    pub size: u64,
    /// Receives the [`Grid`].
    pub grid: u64,
    /// A dword that counts the dispatches that are refused.
    pub refusals: u64,
    pub axes: [Axis; 3],
    pub max_groups: u32,
}

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Axis {
    pub first: u32,
    /// How much of the size one group covers.
    pub divisor: u32,
    /// The threads end at the size times `scale`, less `shortfall`.
    pub scale: u32,
    pub shortfall: u32,
    pub max_groups: u32,
}

#[derive(IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Grid {
    pub groups: [u32; 3],
    pub thread_limit: [u32; 3],
    pub first: [u32; 3],
}

pub(super) fn shader() -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([x, y, _], parameters, zero) = (s.grid(GROUP), s.pushed_address(0), s.uint(0));
    s.when(!(x | y).is_set(), || {
        let (size, most) =
            (member!(parameters, Parameters.size).words::<3>(), member!(parameters, Parameters.max_groups).wide());
        let axes = [0, 1, 2].map(|axis| parameters.at(offset_of!(Parameters, axes) + axis * size_of::<Axis>()));
        let first = axes.map(|axis| member!(axis, Axis.first));
        let groups = [0, 1, 2].map(|axis| size[axis].div_ceil(member!(axes[axis], Axis.divisor)).less(first[axis]));
        let limits = [0, 1, 2]
            .map(|axis| (size[axis] * member!(axes[axis], Axis.scale)).less(member!(axes[axis], Axis.shortfall)));
        let total = (groups[0].wide() * groups[1].wide()).min(most + most) * groups[2].wide();
        let absurd =
            (0..3).fold(most.below(total), |any, axis| any | member!(axes[axis], Axis.max_groups).below(groups[axis]));
        member!(parameters, Parameters.grid)
            .write_words(&[groups.map(|count| absurd.select(zero, count)), limits, first].concat());
        s.when(absurd & zero.wide().below(total), || {
            let refusals = member!(parameters, Parameters.refusals);
            refusals.write(refusals.read(Type::U32) + s.uint(1));
        });
    });
    s.finish()
}
