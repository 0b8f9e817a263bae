//! The inputs of one run of a program.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::image::{Image, Sampler};
use crate::{BuiltIn, Limits, Place};

/// One run of a program: a dispatch, or some invocations of another stage.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The descriptors.
    pub bindings: BTreeMap<BindingPoint, Binding>,
    /// The start of the push constants.
    pub push_constants: Option<Place>,
    /// The start of a ray-tracing shader's record.
    pub shader_record: Option<Place>,
    /// The constant tensors of a graph, by their ids.
    pub graph_constants: BTreeMap<u32, Place>,
    /// The stage's inputs. Ids and subgroup masks are supplied, and any other that is not here is unknown.
    pub inputs: Vec<Input>,
    /// The id of the first workgroup.
    pub first_group: [u32; 3],
    /// How many workgroups run, for a stage that has them.
    pub groups: [u32; 3],
    /// How many invocations run, for any other stage. Each four in a row are a quad.
    pub invocations: u32,
    /// 4, 8, 16, 32 or 64.
    pub subgroup_size: u32,
    /// Whether to track where values come from. Without it no pointer is reported, and an unknown is only a zero.
    pub provenance: bool,
    /// Whether to look for data races.
    pub races: bool,
    /// Takes a binding that is missing to be unknown, and not an error.
    pub assume_unknown: bool,
    /// Lets an access out of bounds read zero or write nothing, with a warning, and not be an error.
    pub robust: bool,
    /// The limits.
    pub limits: Limits,
}

impl Default for Dispatch {
    fn default() -> Self {
        Self {
            bindings: BTreeMap::new(),
            push_constants: None,
            shader_record: None,
            graph_constants: BTreeMap::new(),
            inputs: Vec::new(),
            first_group: [0; 3],
            groups: [1; 3],
            invocations: 1,
            subgroup_size: 32,
            provenance: true,
            races: true,
            assume_unknown: false,
            robust: false,
            limits: Limits::default(),
        }
    }
}

/// Names a descriptor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct BindingPoint {
    /// `DescriptorSet`.
    pub set: u32,
    /// `Binding`.
    pub binding: u32,
    /// The index in an array of descriptors, or 0.
    pub element: u32,
}

impl fmt::Display for BindingPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set {}, binding {}", self.set, self.binding)?;
        if self.element == 0 { Ok(()) } else { write!(f, ", element {}", self.element) }
    }
}

/// A descriptor.
#[derive(Clone, Debug)]
pub enum Binding {
    /// A uniform or storage buffer.
    Buffer {
        /// The first byte.
        start: Place,
        /// By default, the rest of the buffer.
        size: Option<u64>,
        /// The elements of its run-time array. By default, as many as fit.
        array_length: Option<u32>,
    },
    /// An image or a texel buffer, with a sampler if it is a combined one.
    Image(Image, Option<Sampler>),
    /// A sampler.
    Sampler(Sampler),
    /// A tensor, packed with its last axis innermost.
    Tensor {
        /// The first element.
        start: Place,
        /// The size along each axis.
        shape: Vec<u64>,
    },
}

impl Binding {
    /// A buffer from some byte to its end.
    pub fn buffer(start: Place) -> Self {
        Self::Buffer { start, size: None, array_length: None }
    }
}

/// The values of one input of a stage. Its scalars are packed, and a boolean takes four bytes.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// Which input.
    pub slot: Slot,
    /// The first invocation's value.
    pub start: Place,
    /// The bytes from one invocation's value to the next.
    pub stride: u64,
}

/// Names an input or an output of a stage. As text it is `2`, `2.1`, `FragCoord`, `Payload` or `HitAttribute`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A `Location` and a `Component`.
    Location(u32, u32),
    /// A built-in variable.
    BuiltIn(BuiltIn),
    /// The payload of a ray, a callable shader or a task.
    Payload,
    /// The attributes of a ray's hit.
    HitAttribute,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Location(location, 0) => write!(f, "{location}"),
            Self::Location(location, component) => write!(f, "{location}.{component}"),
            Self::BuiltIn(built_in) => write!(f, "{built_in:?}"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl FromStr for Slot {
    type Err = crate::Fault;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (location, component) = text.split_once('.').unwrap_or((text, "0"));
        match (text, location.parse(), component.parse()) {
            ("Payload", ..) => Ok(Self::Payload),
            ("HitAttribute", ..) => Ok(Self::HitAttribute),
            (_, Ok(location), Ok(component)) => Ok(Self::Location(location, component)),
            _ => text.parse().map(Self::BuiltIn).map_err(|()| Self::Err::Input(format!("{text:?} names no input"))),
        }
    }
}
