//! The operations of the IR: the instruction set's, and those that stand for the host.

use setebos_rdna2::micro::{
    self, Access, AccessKind, Alu, Atomic, Attribute, BufferAccess, Export, ImageAccess, ImageKind, Lod, Space, Wave,
};

use super::Type;
use crate::{Dimension, NumberType};

/// An operation. Those shared with [`micro::Op`] take the same arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Const(u64),
    /// A register that nothing has written.
    Undef,
    Input(Input),
    Phi,
    /// `(value)`. A pass leaves it for the next rewrite to remove.
    Copy,
    Alu(Alu),
    Wave(Wave),
    Extract(u8),
    Memory(Access),
    Buffer(BufferAccess),
    Image(ImageAccess),
    Attribute(Attribute),
    Export(Export),
    Clock,
    Barrier,
    Fence,
    /// Says whether the singles that follow in the block are flushed, if that is known.
    Denormals {
        flushed: Option<bool>,
    },
    /// `(bool)`: whether it holds in any lane.
    Vote,
    /// `(bool)`: whether it holds in any lane of this one's quad.
    QuadVote,
    /// The low (0) or high (1) half of the mask of the lanes that the host's subgroup has.
    Present(u8),
    /// Orders the memory accesses of the wave's lanes with each other's: all, or else those to LDS.
    LaneBarrier {
        all: bool,
    },
    /// `(address)`: a load from host memory that does not change while the shader runs.
    Fetch,
    /// `(missed, guest address)`: remembers a page to report at the end.
    PageMiss,
    /// An access to a host image. Its arguments are placed as an [`Op::Image`]'s, with heap indices first in place
    /// of the descriptors, and three texel offsets after the image's.
    Texture(Texture),
    /// `(value)`: its change across the quad, along y or else x.
    Derivative {
        y: bool,
    },
    /// `(active, value)`: writes one component of an output.
    Output(Output, u8),
    /// `(bool)`: where it holds, the pixel is dropped but goes on as a helper.
    Demote,
}

/// A value that a wave starts with. Axes and components count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    UserData(u8),
    CodeAddress,
    /// Whether the lane has a thread.
    Launched,
    GroupId(u8),
    GroupCount(u8),
    /// The number of the host's group, where that takes turns at the guest's.
    HostGroup,
    /// The thread's number in its group.
    LocalIndex,
    WaveInGroup,
    /// A member of the push constants, by byte offset.
    PushConstant(u8),
    VertexIndex,
    InstanceIndex,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    TessCoord(u8),
    /// A dword of the [`Patch`](crate::layout::Patch).
    Patch(u8),
    Helper,
    FragCoord(u8),
    PointCoord(u8),
    FrontFacing,
    SampleId,
    SampleMask,
    Layer,
    Barycentric(Interpolation, u8),
    Varying {
        location: u8,
        component: u8,
        interpolation: Interpolation,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Interpolation {
    Flat,
    Perspective(Sampling),
    Linear(Sampling),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sampling {
    Sample,
    Center,
    Centroid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Output {
    Location { location: u8, index: u8, number: NumberType },
    Position,
    PointSize,
    Layer,
    Viewport,
    ClipDistance,
    CullDistance,
    Depth,
    Stencil,
    SampleMask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Texture {
    pub kind: TextureKind,
    pub dimension: Dimension,
    pub number: NumberType,
    pub lod: Lod,
    pub storage: bool,
    pub compare: bool,
    pub offset: bool,
    pub clamp: bool,
    pub coherent: bool,
    /// Whether the heap indices may differ between invocations.
    pub dynamic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TextureKind {
    Load,
    Store,
    Atomic(Atomic),
    /// One of 64 bits. On a device that has none, the address of a lock stands in place of the sampler.
    WideAtomic(Atomic),
    Sample,
    Gather(u8),
    QueryLod,
    /// The size of the level given.
    Size,
    /// The number of levels.
    Levels,
}

impl Input {
    pub(crate) fn ty(self) -> Type {
        match self {
            Self::Launched | Self::Helper | Self::FrontFacing => Type::Bool,
            Self::CodeAddress | Self::PushConstant(0..32 | 48) => Type::B64,
            _ => Type::B32,
        }
    }

    fn is_varying(self) -> bool {
        use Input::*;
        !matches!(self, UserData(_) | CodeAddress | GroupId(_) | GroupCount(_) | WaveInGroup | PushConstant(_))
            && !matches!(self, HostGroup | BaseVertex | BaseInstance | DrawIndex | Patch(_))
    }
}

impl From<micro::Op> for Op {
    fn from(op: micro::Op) -> Self {
        match op {
            micro::Op::Alu(alu) => Self::Alu(alu),
            micro::Op::Wave(wave) => Self::Wave(wave),
            micro::Op::Extract(index) => Self::Extract(index),
            micro::Op::Memory(access) => Self::Memory(access),
            micro::Op::Buffer(access) => Self::Buffer(access),
            micro::Op::Image(access) => Self::Image(access),
            micro::Op::Attribute(attribute) => Self::Attribute(attribute),
            micro::Op::Export(export) => Self::Export(export),
            micro::Op::Special(micro::Special::WaveInGroup) => Self::Input(Input::WaveInGroup),
            micro::Op::Special(micro::Special::Clock) => Self::Clock,
            micro::Op::Barrier => Self::Barrier,
            micro::Op::Fence => Self::Fence,
        }
    }
}

impl Op {
    /// Whether it belongs to no block, and is available everywhere.
    pub(crate) fn floats(self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef | Self::Input(_))
    }

    /// Whether it must run even if its result is unused.
    pub(crate) fn has_effect(self) -> bool {
        match self {
            Self::Memory(Access { kind, .. }) | Self::Buffer(BufferAccess { kind, .. }) => kind != AccessKind::Load,
            Self::Image(image) => matches!(image.kind, ImageKind::Store | ImageKind::Atomic(_)),
            Self::Texture(texture) => {
                matches!(texture.kind, TextureKind::Store | TextureKind::Atomic(_) | TextureKind::WideAtomic(_))
            }
            Self::Export(_) | Self::Output(..) | Self::Demote | Self::PageMiss => true,
            Self::Barrier | Self::Fence | Self::LaneBarrier { .. } | Self::Denormals { .. } => true,
            _ => false,
        }
    }

    /// Whether equal arguments give an equal result, wherever it stands.
    pub(crate) fn is_pure(self) -> bool {
        match self {
            Self::Alu(_) | Self::Wave(_) | Self::Extract(_) | Self::Attribute(_) | Self::Vote | Self::QuadVote => true,
            Self::Fetch | Self::Derivative { .. } | Self::Present(_) => true,
            // The scalar cache does not see a shader's own stores.
            Self::Memory(Access { kind, scalar, coherent, .. })
            | Self::Buffer(BufferAccess { kind, scalar, coherent, .. }) => {
                kind == AccessKind::Load && scalar && !coherent
            }
            _ => self.floats(),
        }
    }

    /// Whether its result may differ by lane, given whether any argument does.
    pub(crate) fn is_varying(self, arguments_vary: bool) -> bool {
        match self {
            Self::Input(input) => input.is_varying(),
            Self::Vote | Self::Wave(Wave::Ballot(_) | Wave::ReadLane | Wave::ReadFirstLane) => false,
            Self::Wave(Wave::LaneId | Wave::LaneBit | Wave::WriteLane) | Self::Attribute(_) => true,
            Self::Memory(access) if !access.scalar => {
                arguments_vary || access.kind != AccessKind::Load || access.space == Space::Scratch || access.coherent
            }
            Self::Buffer(access) => !access.scalar,
            Self::Image(_) | Self::Texture(_) => true,
            _ => arguments_vary,
        }
    }
}
