//! The micro-operations in which every opcode's meaning is written.
//!
//! A program here is a whole wave. A value is plain bits, either one for the wave or one for each lane, and control
//! flow is always the wave's.

mod alu;
mod op;
mod value;

pub use alu::Alu;
pub use op::{
    Access, AccessKind, Atomic, Attribute, AttributeStep, BufferAccess, BufferKind, Export, ImageAccess, ImageKind,
    Lod, Op, Space, Special, Wave, image_arg,
};
pub use value::{IntoVal, Val};

/// The width of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// One bit.
    Bool,
    /// 32 bits, integer or float.
    B32,
    /// 64 bits, integer or float.
    B64,
    /// Up to four dwords, taken apart by [`Op::Extract`].
    Dwords,
    /// No value.
    Void,
}

impl Type {
    /// All ones in this width.
    pub fn ones(self) -> u64 {
        match self {
            Self::Bool => 1,
            Self::B64 => u64::MAX,
            _ => u32::MAX.into(),
        }
    }
}

/// A machine's name for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

/// A register of a wave. Scalar and vector registers have their operand numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u16);

#[allow(missing_docs, reason = "the names are the hardware's")]
impl Register {
    pub const VCC_LO: Self = Self(106);
    pub const VCC_HI: Self = Self(107);
    pub const M0: Self = Self(124);
    pub const NULL: Self = Self(125);
    pub const EXEC_LO: Self = Self(126);
    pub const EXEC_HI: Self = Self(127);
    /// The only register of type [`Type::Bool`].
    pub const SCC: Self = Self(128);
    pub const MODE: Self = Self(129);
    pub const FLAT_SCRATCH_LO: Self = Self(130);
    pub const FLAT_SCRATCH_HI: Self = Self(131);
    /// One more than the highest number.
    pub const COUNT: usize = 512;

    /// `sN`.
    pub const fn scalar(number: u32) -> Self {
        Self(number as u16 & 127)
    }

    /// `vN`.
    pub const fn vector(number: u32) -> Self {
        Self(256 | number as u16 & 255)
    }

    /// Whether it has a value for each lane.
    pub fn is_vector(self) -> bool {
        self.0 >= 256
    }
}

/// Something that micro-operations run on, or are recorded by.
pub trait Machine {
    /// Makes a constant.
    fn constant(&self, ty: Type, bits: u64) -> Value;
    /// Performs an operation whose result has type `ty`.
    fn apply(&self, op: Op, ty: Type, args: &[Value]) -> Value;
    /// The bits of a value, if they are known now and the same in all lanes.
    fn known(&self, value: Value) -> Option<u64>;
}

/// A [`Machine`] with the registers of a wave.
pub trait Registers: Machine {
    /// Reads a register in all lanes.
    fn read(&self, register: Register) -> Value;
    /// Writes a register in all lanes.
    fn write(&self, register: Register, value: Value);
    /// The address of the instruction after the current one.
    fn next_pc(&self) -> Value;
    /// How many vector registers the wave has.
    fn vector_count(&self) -> u32;
}
