//! Turns the size of what stream output has written into the arguments of a draw.

use rspirv::spirv::ExecutionModel;
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::builder::{Shader, Type, member};

#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    /// A dword of bytes.
    pub size: u64,
    /// Receives Vulkan's arguments.
    pub arguments: u64,
    pub offset: u32,
    /// Not zero.
    pub vertex_bytes: u32,
    pub instances: u32,
    pub first_vertex: u32,
}

pub(super) fn shader() -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([x, y, _], parameters) = (s.grid(GROUP), s.pushed_address(0));
    s.when(!(x | y).is_set(), || {
        let bytes = member!(parameters, Parameters.size).read(Type::U32).less(member!(parameters, Parameters.offset));
        member!(parameters, Parameters.arguments).write_words(&[
            bytes / member!(parameters, Parameters.vertex_bytes),
            member!(parameters, Parameters.instances),
            member!(parameters, Parameters.first_vertex),
            s.uint(0),
        ]);
    });
    s.finish()
}
