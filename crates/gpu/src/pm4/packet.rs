//! Decoded packets.

use setebos_abi::GuestAddr;

use crate::registers::Register;
use crate::{Error, Place};

/// What a packet asks for. Opcodes that differ only in their encoding share a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum Packet<'a> {
    /// Padding, or a hint that changes no result.
    Nop,
    /// Writes consecutive registers.
    SetRegisters { first: Register, values: &'a [u32] },
    /// Replaces the bits of `mask` in a register.
    ModifyRegister { register: Register, mask: u32, value: u32 },
    /// Loads `count` consecutive registers from memory.
    LoadRegisters { first: Register, address: GuestAddr, count: u32 },
    /// Loads `count` pairs of an offset from `space` and a value.
    LoadRegisterPairs { space: Register, address: GuestAddr, count: u32 },
    /// Resets the context registers (0), saves them (1), restores them (2), or saves and then resets them (3).
    ClearState(u32),
    /// Sets where the arguments of indirect draws, or of indirect dispatches, start.
    SetBase { compute: bool, address: GuestAddr },
    /// Sets the index buffer of draws that name none.
    IndexBase(GuestAddr),
    /// Sets how many indices that buffer has.
    IndexBufferSize(u32),
    /// Draws `count` vertices without indices.
    DrawAuto { count: u32 },
    /// Draws as many vertices as stream output has left in a buffer.
    DrawStreamed,
    /// Draws `count` indices from a buffer of `length`.
    DrawIndexed { address: GuestAddr, length: u32, count: u32 },
    /// Draws `count` indices, from index `first` of the buffer that was set.
    DrawIndexedOffset { first: u32, length: u32, count: u32 },
    /// Draws `count` indices once for each of some object ids.
    DrawObjects { address: GuestAddr, count: u32, objects: u32 },
    /// Draws up to `count` times, with arguments at `offset` from the base. `locations` are the shader registers that
    /// receive the base vertex, the first instance and the draw's number.
    DrawIndirect {
        indexed: bool,
        offset: u32,
        locations: [u32; 3],
        count: u32,
        count_address: Option<GuestAddr>,
        stride: u32,
    },
    /// Runs a compute shader.
    Dispatch { size: [u32; 3], initiator: u32 },
    /// Runs one with a size from memory: at `address`, or that far from the base if `relative`.
    DispatchIndirect { address: GuestAddr, relative: bool, initiator: u32 },
    /// Runs another buffer.
    Call(IndirectBuffer),
    /// Runs one of two buffers.
    Branch { condition: Condition, then: IndirectBuffer, otherwise: Option<IndirectBuffer> },
    /// Skips `dwords` if the dword at `address` is zero.
    SkipIfZero { address: GuestAddr, dwords: u32 },
    /// Decides whether predicated packets run.
    SetPredication(Option<Predication>),
    /// Parks the queue until a condition holds.
    Wait(Condition),
    /// Parks the queue until the packet itself is marked valid.
    Rewind { valid: bool },
    /// Writes dwords, to consecutive places if `advance`.
    Write { to: Destination, values: &'a [u32], advance: bool },
    /// Writes a dword if a condition holds.
    WriteIf { condition: Condition, to: Destination, value: u32 },
    /// Copies `size` bytes.
    Copy { to: Destination, from: Source, size: u32 },
    /// Modifies a word of memory.
    Atomic(Atomic),
    /// Adds one to a semaphore of 64 bits or, if it is `binary`, sets it to one.
    Signal { address: GuestAddr, binary: bool },
    /// Parks the queue until a semaphore is not zero, and takes one from it.
    Take(GuestAddr),
    /// Sends an event down the pipeline. Some write counters to `address`.
    Event { event: u8, address: Option<GuestAddr> },
    /// Writes or interrupts at the end of the pipeline.
    Release(Release),
    /// Invalidates caches, that of shader code among them if `code`.
    Acquire { code: bool },
    /// Asks for a report of the mip levels that were sampled.
    LodStatistics { address: GuestAddr, size: u32 },
}

/// A command buffer that another one runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndirectBuffer {
    /// Its first dword.
    pub address: GuestAddr,
    /// Its length.
    pub dwords: u32,
    /// Whether it replaces the current buffer rather than returning to it.
    pub chain: bool,
}

/// Where a packet reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Memory or the global data share.
    Place(Place),
    /// A register.
    Register(Register),
    /// The packet itself.
    Value(u64),
    /// A dword of the packet, repeated.
    Pattern(u32),
    /// The GPU's clock.
    Clock,
}

/// Where a packet writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Memory or the global data share.
    Place(Place),
    /// A register.
    Register(Register),
}

/// A test of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    /// Where the word is.
    pub source: Source,
    /// Its size in bytes: 4 or 8.
    pub size: u32,
    /// The bits that count.
    pub mask: u64,
    /// How they are compared.
    pub comparison: Comparison,
    /// What they are compared with.
    pub reference: u64,
}

/// How a [`Condition`] compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Comparison {
    Always,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
}

impl Comparison {
    pub(super) fn from_field(value: u32) -> Result<Self, Error> {
        use Comparison::*;
        let all = [Always, Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater];
        all.get(value as usize).copied().ok_or(Error::Reserved("comparison", value))
    }
}

impl Condition {
    /// Whether `word` passes.
    pub fn holds(&self, word: u64) -> bool {
        let order = (word & self.mask).cmp(&self.reference);
        match self.comparison {
            Comparison::Always => true,
            Comparison::Less => order.is_lt(),
            Comparison::LessOrEqual => order.is_le(),
            Comparison::Equal => order.is_eq(),
            Comparison::NotEqual => order.is_ne(),
            Comparison::GreaterOrEqual => order.is_ge(),
            Comparison::Greater => order.is_gt(),
        }
    }
}

/// What predicated packets depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predication {
    /// The query or word.
    pub address: GuestAddr,
    /// The size of the word, or `None` for an occlusion query.
    pub word_bytes: Option<u32>,
    /// Whether packets run if samples passed or the word is not zero, rather than if not.
    pub run_if_visible: bool,
    /// Whether the result adds to that of the packet before.
    pub accumulate: bool,
}

/// What happens at the end of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    /// A write: where to, where from, and how many bytes.
    pub write: Option<(GuestAddr, Source, u32)>,
    /// Whether the CPU is interrupted.
    pub interrupt: bool,
    /// The interrupt's context id.
    pub context: u32,
}

/// An atomic operation of the command processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomic {
    /// The word.
    pub address: GuestAddr,
    /// The cache's operation code.
    pub operation: u32,
    /// The operand.
    pub operand: u64,
    /// The value that a compare-and-swap expects.
    pub expected: u64,
    /// Whether the queue waits until the comparison succeeds.
    pub retry: bool,
}

impl Atomic {
    /// The size of the word.
    pub fn size(&self) -> u32 {
        if self.operation & 0x20 != 0 { 8 } else { 4 }
    }

    /// The word's new value.
    pub fn apply(&self, old: u64) -> Result<u64, Error> {
        let unused = 64 - 8 * self.size();
        let [operand, expected] = [self.operand, self.expected].map(|value| value << unused >> unused);
        let signed = |value: u64| (value << unused) as i64;
        let choose = |replace: bool| if replace { operand } else { old };
        Ok(match self.operation & 0x1f {
            0x07 => operand,
            0x08 => choose(old == expected),
            0x0f => old.wrapping_add(operand),
            0x10 => old.wrapping_sub(operand),
            0x11 => choose(signed(operand) < signed(old)),
            0x12 => old.min(operand),
            0x13 => choose(signed(operand) > signed(old)),
            0x14 => old.max(operand),
            0x15 => old & operand,
            0x16 => old | operand,
            0x17 => old ^ operand,
            0x18 if old >= operand => 0,
            0x18 => old + 1,
            0x19 if old == 0 || old > operand => operand,
            0x19 => old - 1,
            _ => return Err(Error::Reserved("atomic operation", self.operation)),
        })
    }
}
