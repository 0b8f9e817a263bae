//! Finds out on the GPU whether metadata asks for a clear, and marks it as expanded if so.

use std::mem::offset_of;

use rspirv::spirv::ExecutionModel;
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::builder::{Shader, Type};

const MAX_RULES: usize = 5;
/// How many entries one row of the expanding dispatch covers.
pub(crate) const ROW: u32 = 1024;

/// An entry matches if `entry & mask == value`, and then becomes `entry & keep | set`.
#[derive(Clone, Copy, Default, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Pattern {
    pub mask: u32,
    pub value: u32,
    pub keep: u32,
    pub set: u32,
}

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    pub entries: u64,
    /// A [`Verdict`], which starts as zeros.
    pub verdict: u64,
    /// How many entries there are, in dwords.
    pub count: u32,
    pub rules: u32,
    pub patterns: [Pattern; MAX_RULES],
}

#[derive(Clone, Copy, Default, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Verdict {
    /// For each pattern, whether the first entry matches it.
    matched: [u32; MAX_RULES],
    /// What every entry becomes, or zero if none matched.
    expanded: u32,
}

pub(super) fn judge() -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([rule, y, _], parameters) = (s.grid(GROUP), s.pushed_address(0));
    s.when(rule.below(parameters.field(offset_of!(Parameters, rules), Type::U32)) & y.same(s.uint(0)), || {
        let pattern = parameters + (rule * s.uint(size_of::<Pattern>() as u32)).wide();
        let [mask, value, keep, set] =
            [0, 4, 8, 12].map(|at| pattern.field(offset_of!(Parameters, patterns) + at, Type::U32));
        let entry = parameters.field(offset_of!(Parameters, entries), Type::U64).read(Type::U32);
        s.when((entry & mask).same(value), || {
            let verdict = parameters.field(offset_of!(Parameters, verdict), Type::U64);
            (verdict + (rule * s.uint(4)).wide()).write(s.uint(1));
            (verdict + s.uint(offset_of!(Verdict, expanded) as u32).wide()).write(entry & keep | set);
        });
    });
    s.finish()
}

pub(super) fn expand() -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([x, y, _], parameters) = (s.grid(GROUP), s.pushed_address(0));
    let (index, verdict) = (y * s.uint(ROW) + x, parameters.field(offset_of!(Parameters, verdict), Type::U64));
    let expanded = verdict.field(offset_of!(Verdict, expanded), Type::U32);
    s.when(index.below(parameters.field(offset_of!(Parameters, count), Type::U32)) & s.uint(0).below(expanded), || {
        (parameters.field(offset_of!(Parameters, entries), Type::U64) + (index * s.uint(4)).wide()).write(expanded);
    });
    s.finish()
}
