//! The operations, and the arguments of each. `active` is a boolean: lanes without it have no effect, and load zero.

use super::Alu;

/// A micro-operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Arithmetic within a lane.
    Alu(Alu),
    /// An operation on lane masks or across lanes.
    Wave(Wave),
    /// `(dwords)`: one of them.
    Extract(u8),
    /// `(active, address, data...)`.
    Memory(Access),
    /// `(active, V# × 4, index, offset, scalar offset, data...)`. See [`buffer`](crate::execute::buffer).
    Buffer(BufferAccess),
    /// Arguments as in [`image_arg`].
    Image(ImageAccess),
    /// Reads a pixel shader's input.
    Attribute(Attribute),
    /// `(active, data × 4)`.
    Export(Export),
    /// State outside the registers.
    Special(Special),
    /// Waits for the other waves of the group.
    Barrier,
    /// Orders the wave's earlier memory accesses with its later ones.
    Fence,
}

/// Operations on lane masks and across lanes. In wave32, both halves of a mask are its only half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wave {
    /// The lane's number.
    LaneId,
    /// `(bool)`: the low (0) or high (1) half of the mask of lanes where it holds.
    Ballot(u8),
    /// `(low, high)`: this lane's bit of a mask.
    LaneBit,
    /// `(active, new, old)`: a write under EXEC.
    Merge,
    /// `(active, value)`: the value, with the promise that only active lanes are looked at.
    Under,
    /// `(value, lane)`, for one lane named by the wave.
    ReadLane,
    /// `(value, active)`: of the lowest active lane, or of lane 0.
    ReadFirstLane,
    /// `(old, new, lane)`.
    WriteLane,
    /// `(value, lane)`, for a lane named by each lane, within its aligned group of this many.
    Shuffle(u8),
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Guest memory, by 64-bit address.
    Global,
    /// The group's local data share. Out of range, loads give zero and stores do nothing.
    Lds,
    /// The global data share.
    Gds,
    /// The lane's own scratch, with the same range rule.
    Scratch,
    /// The machine's own memory, by 64-bit address. No opcode names it.
    Host,
}

/// A memory access, aligned to the lesser of its size and a dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What it does.
    pub kind: AccessKind,
    /// Where.
    pub space: Space,
    /// 1, 2, 4, 8, 12 or 16.
    pub bytes: u8,
    /// Whether it must see, or be seen by, other groups at once.
    pub coherent: bool,
    /// Whether the wave makes it once, through the scalar cache.
    pub scalar: bool,
}

/// What a memory access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// Gives dwords, zero-extended.
    Load,
    /// Takes one argument for each dword.
    Store,
    /// Takes two operands of its own width, and gives the old value.
    Atomic(Atomic),
}

impl AccessKind {
    /// Whether it must see, or be seen by, other groups at once, given whether the instruction asks for that.
    pub(crate) fn is_coherent(self, asked: bool) -> bool {
        asked || matches!(self, Self::Atomic(_))
    }
}

/// An atomic update by operands `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`Atomic::update` defines each")]
pub enum Atomic {
    Swap,
    CompareSwap,
    Add,
    Sub,
    ReverseSub,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    MaskOr,
    Wrap,
    FloatCompareSwap,
    FloatMin,
    FloatMax,
    FloatAdd,
}

impl Atomic {
    /// The new content of memory.
    pub fn update<'m>(self, old: super::Val<'m>, a: super::Val<'m>, b: super::Val<'m>) -> super::Val<'m> {
        match self {
            Self::Swap => a,
            Self::CompareSwap => old.eq(b).select(a, old),
            Self::Add => old + a,
            Self::Sub => old - a,
            Self::ReverseSub => a - old,
            Self::SMin => old.smin(a),
            Self::UMin => old.umin(a),
            Self::SMax => old.smax(a),
            Self::UMax => old.umax(a),
            Self::And => old & a,
            Self::Or => old | a,
            Self::Xor => old ^ a,
            Self::Increment => old.ult(a).select(old + 1, 0),
            Self::Decrement => (old.eq(0) | a.ult(old)).select(a, old - 1),
            Self::MaskOr => old & !a | b,
            Self::Wrap => old.ult(a).select(old + b, old - a),
            Self::FloatCompareSwap => old.feq(b).select(a, old),
            Self::FloatMin => old.fmin(a),
            Self::FloatMax => old.fmax(a),
            Self::FloatAdd => old.fadd(a),
        }
    }
}

/// An access through a V#.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferAccess {
    /// What it does.
    pub kind: AccessKind,
    /// What it moves.
    pub data: BufferKind,
    /// As in [`Access`].
    pub coherent: bool,
    /// As in [`Access`]. A scalar access uses only the V#'s address and size.
    pub scalar: bool,
}

/// What a buffer access moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferKind {
    /// This many bytes.
    Raw(u8),
    /// Converted components, one to a dword.
    Formatted {
        /// How many.
        components: u8,
        /// The instruction's format, if it overrides the V#'s.
        format: Option<u8>,
        /// Whether the components have 16 bits.
        d16: bool,
    },
}

/// An access through a T#. It gives or takes four components, one to a dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageAccess {
    /// What it does.
    pub kind: ImageKind,
    /// The instruction's `DIM`.
    pub dimension: u8,
    /// How the level is chosen.
    pub lod: Lod,
    /// Whether depth is compared.
    pub compare: bool,
    /// Whether there are texel offsets.
    pub offset: bool,
    /// Whether there is a least level.
    pub clamp: bool,
    /// Whether coordinates are in texels.
    pub unnormalized: bool,
    /// Whether the components have 16 bits.
    pub d16: bool,
    /// Whether an atomic has 64 bits.
    pub wide: bool,
    /// As in [`Access`].
    pub coherent: bool,
}

/// What an image access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// Reads a texel.
    Load,
    /// Writes a texel.
    Store,
    /// Updates a texel, and gives its old value.
    Atomic(Atomic),
    /// Filters.
    Sample,
    /// Reads this component of the four texels that filtering would use.
    Gather(u8),
    /// Gives the clamped and the unclamped level.
    QueryLod,
}

/// How an image access chooses its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lod {
    /// From the quad's coordinates.
    Implicit,
    /// The same, plus a bias.
    Bias,
    /// From an argument.
    Explicit,
    /// From gradients.
    Gradients,
    /// The first.
    Zero,
}

/// Where each argument of [`Op::Image`] is. Unused ones are zero.
pub mod image_arg {
    /// Which lanes take part.
    pub const ACTIVE: usize = 0;
    /// The eight dwords of the T#.
    pub const IMAGE: usize = 1;
    /// The four dwords of the S#.
    pub const SAMPLER: usize = 9;
    /// Texel offsets: six signed bits in each byte.
    pub const OFFSET: usize = 13;
    /// The level or bias.
    pub const LOD: usize = 14;
    /// The depth to compare with.
    pub const COMPARE: usize = 15;
    /// The least level.
    pub const CLAMP: usize = 16;
    /// Up to four coordinates.
    pub const COORDINATES: usize = 17;
    /// Three horizontal gradients, then three vertical.
    pub const GRADIENTS: usize = 21;
    /// Four components, or the two operands of an atomic, each of two dwords if it is wide.
    pub const DATA: usize = 27;
    /// How many there are.
    pub const COUNT: usize = 31;
}

/// A read of one channel of a pixel shader's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    /// Which input.
    pub index: u8,
    /// Which channel.
    pub channel: u8,
    /// What is read.
    pub step: AttributeStep,
    /// For a pair of 16-bit inputs, whether it is the upper one.
    pub half: Option<bool>,
}

/// The steps of `P0 + i × P10 + j × P20`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttributeStep {
    /// `(i)`.
    First,
    /// `(j, the first step's result)`.
    Second,
    /// P10 (0), P20 (1) or P0 (2) itself.
    Parameter(u8),
}

/// An export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    /// 0 to 7 colour, 8 depth, 9 null, 12 to 15 position, 20 primitive, 32 to 63 parameter.
    pub target: u8,
    /// One bit for each component.
    pub enabled: u8,
    /// Whether the first two dwords hold four 16-bit components.
    pub compressed: bool,
    /// Whether EXEC says which pixels survive.
    pub valid_mask: bool,
}

/// State outside the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// The wave's number in its group.
    WaveInGroup,
    /// A 64-bit counter that never runs backwards.
    Clock,
}
