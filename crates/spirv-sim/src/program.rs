//! What a module is compiled to: operations on scalars, with every call inlined.
//!
//! Blocks lie in structured order, so of two invocations that have parted, the one at the lower address is behind.
//! Variables that no other invocation sees are ranges of registers.

use std::collections::BTreeMap;
use std::ops::Range;

use rspirv::spirv::{BuiltIn, ExecutionModel};

use crate::alu::Alu;
use crate::graph::Graph;
use crate::race::{Order, Semantics};
use crate::{Device, Error, Module, Place, Slot};

/// One of an invocation's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Reg(pub u32);

impl From<Reg> for u32 {
    fn from(it: Reg) -> Self {
        it.0
    }
}

impl Reg {
    pub const ZERO: Self = Self(0);
    /// The invocation's place in its subgroup.
    pub const LANE: Self = Self(1);
    pub const SUBGROUP_SIZE: Self = Self(2);
    /// Whether the invocation has been demoted.
    pub const HELPER: Self = Self(3);
    pub const FIRST_FREE: Self = Self(4);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The index of an operation.
pub(crate) type Pc = u32;

#[derive(Debug)]
pub(crate) enum Op {
    /// Its result is a later register than any of its arguments.
    Alu {
        alu: Alu,
        bits: u8,
        to: Reg,
        args: [Reg; 3],
    },
    Copy {
        to: Reg,
        from: Reg,
    },
    /// Gives a zero that stands for any value.
    Unknown {
        to: Reg,
    },
    LoadIndexed {
        to: Reg,
        first: Reg,
        count: u32,
        index: Reg,
    },
    StoreIndexed {
        from: Reg,
        first: Reg,
        count: u32,
        index: Reg,
    },
    Jump(Pc),
    /// A jump backwards, where limits are checked and other invocations get a turn.
    Repeat(Pc),
    JumpUnless {
        condition: Reg,
        target: Pc,
    },
    Access(Box<Access>),
    Image(Box<ImageOp>),
    Query {
        to: Reg,
        handle: Reg,
        query: Query,
    },
    /// Waits for the rest of the subgroup.
    Group(Box<GroupOp>),
    /// Waits for the rest of the workgroup.
    Barrier(Semantics),
    Fence(Semantics),
    /// Reports an address that is used but not accessed, such as an acceleration structure's.
    UseAddress(Reg),
    UseDescriptor(Reg),
    Clock {
        to: Reg,
    },
    EmitVertex,
    Print(Box<Print>),
    Warn(&'static str),
    Unreachable,
    End,
}

/// A load, store or atomic of one scalar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub kind: AccessKind,
    pub bytes: u8,
    /// Names a binding or a shared variable: see [`Resource`]. Without it, the address is physical.
    pub handle: Option<Reg>,
    pub address: Reg,
    pub offset: u64,
    pub result: Reg,
    pub operand: Reg,
    /// `None` for memory that nothing can write.
    pub order: Option<Order>,
    pub semantics: Semantics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Load,
    Store,
    Exchange,
    CompareExchange { expected: Reg, unequal: Semantics },
    Update(Alu),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Query {
    /// The elements of a run-time array.
    ArrayLength { start: u32, stride: u32 },
    /// A tensor's size along an axis.
    TensorSize(Reg),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum GroupOp {
    /// Keeps the invocations in the same iteration of a loop.
    Converge,
    Barrier(Semantics),
    Ballot {
        to: Reg,
        from: Reg,
    },
    /// An invocation that names an inactive one gets its own value.
    Shuffle {
        to: Reg,
        from: Reg,
        lane: Reg,
    },
    Reduce {
        to: Reg,
        from: Reg,
        alu: Alu,
        bits: u8,
        identity: u64,
        span: Span,
    },
}

/// The invocations that a reduction covers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Span {
    Cluster(u32),
    Inclusive,
    Exclusive,
}

/// An access to an image. Floats have 32 bits.
#[derive(Clone, Debug, Default)]
pub(crate) struct ImageOp {
    pub kind: ImageKind,
    pub image: Reg,
    pub sampler: Reg,
    /// How many coordinates there are, before the layer.
    pub axes: usize,
    pub cube: bool,
    pub arrayed: bool,
    pub coordinates: [Reg; 4],
    /// The level, or where there are gradients the bias.
    pub level: Reg,
    pub least_level: Option<Reg>,
    pub gradients: Option<[[Reg; 3]; 2]>,
    pub offset: [Reg; 3],
    pub sample: Reg,
    pub reference: Option<Reg>,
    /// The results, or what is written.
    pub data: [Reg; 4],
    pub order: Option<Order>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ImageKind {
    #[default]
    Read,
    Write,
    Sample,
    Gather(Reg),
    /// Gives a texel's offset in the image's buffer.
    Locate,
    Size,
    Levels,
    Samples,
    Lod,
}

/// `debugPrintfEXT`.
#[derive(Debug)]
pub(crate) struct Print {
    pub format: String,
    pub arguments: Vec<Vec<(Reg, Scalar)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub kind: ScalarKind,
    pub bits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarKind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

impl Scalar {
    pub const ADDRESS: Self = Self { kind: ScalarKind::Unsigned, bits: 64 };

    /// Its size in memory.
    pub fn bytes(self) -> u8 {
        if self.kind == ScalarKind::Bool { 4 } else { self.bits / 8 }
    }
}

/// Memory, or a descriptor. A handle is its index times [`Resource::STRIDE`], plus an element of its array.
#[derive(Clone, Debug)]
pub(crate) enum Resource {
    Binding {
        set: u32,
        binding: u32,
    },
    PushConstants,
    ShaderRecord,
    /// A part of the memory that a workgroup shares.
    Shared {
        name: String,
        bytes: Range<u64>,
    },
}

impl Resource {
    pub const STRIDE: u64 = 1 << 32;
}

/// An input or output of the stage.
#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub slot: Slot,
    pub name: String,
    pub scalars: Vec<(Home, Scalar)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Home {
    Register(Reg),
    /// An offset in the memory that a workgroup shares.
    Shared(u64),
}

/// Which entry point to compile, and how.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The entry point.
    pub entry: Entry,
    /// Where the value of each specialisation constant is, by `SpecId`. Others keep their defaults.
    pub constants: BTreeMap<u32, Place>,
    /// Keeps only these bits of the semantics of each `OpControlBarrier`, to show what the others are for.
    pub barrier_semantics: Option<u32>,
}

/// Names an entry point.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(untagged, expecting = "the name or the id of an entry point")]
pub enum Entry {
    /// The module's only one.
    #[default]
    Only,
    /// By its name.
    Name(String),
    /// By the id of its function.
    Id(u32),
}

/// One entry point of a module, specialised and ready to run.
#[derive(Debug, Default)]
pub struct Program {
    pub(crate) module: Module,
    /// A graph has none.
    pub(crate) model: Option<ExecutionModel>,
    pub(crate) graph: Option<Graph>,
    /// For a stage that has workgroups.
    pub(crate) workgroup: Option<[u32; 3]>,
    pub(crate) is_glsl_model: bool,
    pub(crate) ops: Vec<Op>,
    /// The instruction that each operation came from.
    pub(crate) sites: Vec<u32>,
    pub(crate) registers: u32,
    pub(crate) constants: Vec<(Reg, u64)>,
    /// The constants that were read from a buffer, and their widths.
    pub(crate) specialised: Vec<(Reg, Place, u8)>,
    /// The registers that start as zero.
    pub(crate) variables: Vec<Range<u32>>,
    pub(crate) resources: Vec<Resource>,
    pub(crate) inputs: Vec<Port>,
    pub(crate) outputs: Vec<Port>,
}

impl Program {
    /// Compiles an entry point. The specialisation constants are read from `device`.
    pub fn new(module: Module, settings: &Settings, device: &Device) -> Result<Self, Error> {
        let program = crate::compile::compile(&module, settings, device)?;
        Ok(Self { module, ..program })
    }

    /// The size of a workgroup, for a stage that has them.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.workgroup
    }

    pub(crate) fn site(&self, pc: Pc) -> crate::Site {
        self.module.site(self.sites[pc as usize] as usize)
    }
}

impl Port {
    pub fn built_in(&self) -> Option<BuiltIn> {
        if let Slot::BuiltIn(built_in) = self.slot { Some(built_in) } else { None }
    }
}
