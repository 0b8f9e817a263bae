//! What a run found.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::program::{Scalar, ScalarKind};
use crate::{BindingPoint, InvocationId, Place, Site, Slot, alu, float};

/// What a run found. What it wrote is in the [`Device`](crate::Device).
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The scalar operations that were run.
    pub steps: u64,
    /// How many other paths were followed, from branches that depend on unknown inputs.
    pub paths: u64,
    /// The most bytes that were held, as they are counted against the limit.
    pub memory: u64,
    /// The physical pointers, in the order of their first use.
    pub pointers: Vec<Pointer>,
    /// The descriptors that were picked from arrays by values from the inputs.
    pub descriptors: Vec<Descriptor>,
    /// One race for each pair of instructions.
    pub races: Vec<Race>,
    /// The stage's outputs, for each invocation or vertex.
    pub outputs: Vec<Output>,
    /// The lines of `debugPrintfEXT`.
    pub printed: Vec<String>,
    /// How often each thing was approximated, left out or tolerated.
    pub warnings: BTreeMap<&'static str, u64>,
}

/// Input bytes that a value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// The first byte.
    pub place: Place,
    /// How many bytes.
    pub bytes: u8,
    /// The bit of the value at which the first byte lies: 32 for a high half. In an offset it means nothing.
    pub shift: i8,
}

/// A physical pointer that was used. Accesses whose addresses have the same sources share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The address that the sources hold, before any offset. With no sources, the first that was used.
    pub value: u64,
    /// Where it is stored, from its lowest bits up. To move its target, overwrite these.
    pub sources: Vec<Source>,
    /// The first few other inputs that were added to it, or that indexed it.
    pub offsets: Vec<Source>,
    /// From the lowest address that was accessed through it to the highest.
    pub reached: Range<u64>,
    /// Whether anything was stored through it.
    pub written: bool,
    /// Whether every use depends on an unknown input, or follows a branch that does.
    pub uncertain: bool,
    /// Whether every use missed every buffer.
    pub wild: bool,
    /// The first instruction that used it.
    pub site: Site,
}

/// A descriptor whose index came from an input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// Which it is.
    pub point: BindingPoint,
    /// The inputs that its index came from.
    pub sources: Vec<Source>,
    /// As for a [`Pointer`].
    pub uncertain: bool,
    /// The first instruction that used it.
    pub site: Site,
}

/// Two accesses to the same bytes that Vulkan's memory model does not order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    /// The first byte at which they met.
    pub place: Place,
    /// The shared variable that holds it, if it is in no buffer. The place's offset is then within that variable.
    pub variable: Option<String>,
    /// The access that ran first here, and the other.
    pub parties: [Party; 2],
    /// What is missing.
    pub cause: Cause,
    /// How often these two instructions met.
    pub count: u64,
}

/// One of the accesses of a [`Race`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Party {
    /// The instruction.
    pub site: Site,
    /// Who ran it.
    pub invocation: InvocationId,
    /// Whether it writes.
    pub writes: bool,
}

/// Why two accesses race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Neither happens before the other.
    Unordered,
    /// Both are atomic, but a scope leaves the other invocation out.
    Scope,
    /// One of them is private.
    Private,
    /// The write is not made available widely enough.
    NotAvailable,
    /// The write is not made visible to the read.
    NotVisible,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unordered => "no release and acquire of this storage class, at a scope that holds both, lies between",
            Self::Scope => "the atomics differ in size, or a scope leaves the other invocation out",
            Self::Private => "an access is private, so no barrier orders it",
            Self::NotAvailable => "the write is not made available at a scope that holds both",
            Self::NotVisible => "the write is not made visible at a scope that holds both",
        })
    }
}

/// The value of one output.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// Whose it is. Outputs that a workgroup shares are its first invocation's.
    pub invocation: InvocationId,
    /// Which output.
    pub slot: Slot,
    /// The name of its variable.
    pub name: String,
    /// Its scalars.
    pub values: Vec<Number>,
}

/// A scalar.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Number {
    /// An unsigned integer, or a boolean.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// A float of up to 32 bits.
    Float(f32),
    /// A float of 64 bits.
    Double(f64),
}

impl Number {
    pub(crate) fn new(Scalar { kind, bits }: Scalar, value: u64) -> Self {
        match kind {
            ScalarKind::Bool | ScalarKind::Unsigned => Self::Unsigned(value),
            ScalarKind::Signed => Self::Signed(alu::signed(bits, value)),
            ScalarKind::Float if bits == 64 => Self::Double(f64::from_bits(value)),
            ScalarKind::Float => Self::Float(float::decode(bits, value) as f32),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}
