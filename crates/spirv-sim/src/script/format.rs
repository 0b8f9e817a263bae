//! The JSON that describes buffers and dispatches.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use serde::Deserialize;

use crate::error::Result;
use crate::image::{Format, Sampler, Swizzle};
use crate::module::integer;
use crate::{Entry, Fault, Limits, float};

/// Buffers, and the dispatches that run over them in turn.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub(super) version: u32,
    #[serde(default)]
    pub(super) buffers: BTreeMap<String, Buffer>,
    #[serde(default = "one_dispatch")]
    pub(super) dispatches: Vec<Step>,
    /// The size of a subgroup.
    #[serde(default = "usual_subgroup")]
    pub subgroup: u32,
    /// Whether to find pointers.
    #[serde(default = "yes")]
    pub provenance: bool,
    /// Whether to find races.
    #[serde(default = "yes")]
    pub races: bool,
    /// See [`Dispatch::assume_unknown`](crate::Dispatch::assume_unknown).
    #[serde(default)]
    pub assume_unknown: bool,
    /// See [`Dispatch::robust`](crate::Dispatch::robust).
    #[serde(default)]
    pub robust: bool,
    /// The limits of each dispatch.
    #[serde(default)]
    pub limits: Limits,
}

fn one_dispatch() -> Vec<Step> {
    vec![Step::default()]
}

fn usual_subgroup() -> u32 {
    32
}

fn yes() -> bool {
    true
}

impl Default for Script {
    /// One dispatch, with no inputs.
    fn default() -> Self {
        Self {
            version: super::VERSION,
            buffers: BTreeMap::new(),
            dispatches: one_dispatch(),
            subgroup: usual_subgroup(),
            provenance: true,
            races: true,
            assume_unknown: false,
            robust: false,
            limits: Limits::default(),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Buffer {
    pub address: Option<Integer>,
    pub size: Option<Integer>,
    pub data: Vec<Chunk>,
    pub unknown: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Step {
    pub module: Option<PathBuf>,
    pub entry: Entry,
    pub constants: BTreeMap<u32, Data>,
    pub push_constants: Option<Data>,
    pub shader_record: Option<Data>,
    pub graph_constants: BTreeMap<u32, Data>,
    pub bindings: Vec<Descriptor>,
    pub inputs: BTreeMap<String, Data>,
    pub groups: Option<[u32; 3]>,
    pub first_group: [u32; 3],
    pub invocations: Option<u32>,
}

/// Bytes: in a buffer, or given on the spot.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Data {
    pub buffer: Option<String>,
    pub offset: Integer,
    pub data: Vec<Chunk>,
    pub stride: Integer,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
    pub buffer: Option<String>,
    pub offset: Integer,
    pub size: Option<Integer>,
    pub array_length: Option<u32>,
    pub image: Option<View>,
    pub sampler: Option<Sampler>,
    pub tensor: Option<Vec<u64>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct View {
    pub format: Format,
    pub size: Vec<u32>,
    pub layers: Option<u32>,
    pub levels: Option<u32>,
    pub samples: Option<u32>,
    pub swizzle: Option<[Swizzle; 4]>,
}

/// A number, or a string of one, which may be hexadecimal.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub(super) struct Integer(pub u64);

impl TryFrom<serde_json::Value> for Integer {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let signed = || value.as_i64().map(|value| value as u64);
        let number = value.as_u64().or_else(signed).or_else(|| integer(value.as_str()?, 64));
        number.map(Self).ok_or_else(|| format!("{:.40} is not an integer of 64 bits", value.to_string()))
    }
}

/// A run of values. Integers may be negative.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Chunk {
    U8(Vec<Integer>),
    U16(Vec<Integer>),
    U32(Vec<Integer>),
    U64(Vec<Integer>),
    F16(Vec<f64>),
    F32(Vec<f64>),
    F64(Vec<f64>),
    Base64(String),
}

impl Chunk {
    pub fn append_to(&self, bytes: &mut Vec<u8>) -> Result<()> {
        let size = match self {
            Self::U8(_) | Self::Base64(_) => 1,
            Self::U16(_) | Self::F16(_) => 2,
            Self::U32(_) | Self::F32(_) => 4,
            Self::U64(_) | Self::F64(_) => 8,
        };
        let bits = 8 * size as u8;
        match self {
            Self::U8(values) | Self::U16(values) | Self::U32(values) | Self::U64(values) => {
                for &Integer(value) in values {
                    if value > crate::alu::ones(bits) && crate::alu::signed(bits, value) as u64 != value {
                        return Err(Fault::Input(format!("{value:#x} does not fit in {bits} bits")));
                    }
                    bytes.extend(&value.to_le_bytes()[..size]);
                }
            }
            Self::F16(values) | Self::F32(values) | Self::F64(values) => {
                values.iter().for_each(|&value| bytes.extend(&float::encode(bits, value).to_le_bytes()[..size]));
            }
            Self::Base64(text) => base64::prelude::BASE64_STANDARD
                .decode_vec(text, bytes)
                .map_err(|error| Fault::Input(format!("bad base64: {error}")))?,
        }
        Ok(())
    }
}
