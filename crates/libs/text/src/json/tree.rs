//! A JSON value in the host's memory, through which values are parsed, copied and printed.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

/// Strings are the title's bytes, and members keep their order.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Tree {
    #[default]
    Null,
    Boolean(bool),
    Integer(i64),
    Unsigned(u64),
    Real(f64),
    String(Vec<u8>),
    Array(Vec<Self>),
    Object(Vec<(Vec<u8>, Self)>),
}

impl Tree {
    /// The text may have a byte-order mark, and end at a zero byte. It may nest 127 deep.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        serde_json::from_slice(&text[..end]).ok()
    }

    pub fn print(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// The empty value of a type, by the library's number for it.
    pub fn empty(kind: u32) -> Self {
        match kind {
            1 => Self::Boolean(false),
            2 => Self::Integer(0),
            3 => Self::Unsigned(0),
            4 => Self::Real(0.0),
            5 => Self::String(Vec::new()),
            6 => Self::Array(Vec::new()),
            7 => Self::Object(Vec::new()),
            _ => Self::Null,
        }
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Boolean(value) => out.serialize_bool(*value),
            Self::Integer(value) => out.serialize_i64(*value),
            Self::Unsigned(value) => out.serialize_u64(*value),
            Self::Real(value) => out.serialize_f64(*value),
            Self::String(text) => out.serialize_str(&String::from_utf8_lossy(text)),
            Self::Array(items) => out.collect_seq(items),
            Self::Object(members) => {
                out.collect_map(members.iter().map(|(key, it)| (String::from_utf8_lossy(key), it)))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Builder)
    }
}

struct Builder;

macro_rules! scalars {
    ($($method:ident($type:ty) => $variant:ident,)*) => {$(
        fn $method<E>(self, value: $type) -> Result<Tree, E> {
            Ok(Tree::$variant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for Builder {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    scalars! {
        visit_bool(bool) => Boolean,
        visit_i64(i64) => Integer,
        visit_u64(u64) => Unsigned,
        visit_f64(f64) => Real,
        visit_str(&str) => String,
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Tree::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Tree, A::Error> {
        let members = std::iter::from_fn(|| members.next_entry::<String, Tree>().transpose());
        members.map(|member| member.map(|(key, it)| (key.into_bytes(), it))).collect::<Result<_, _>>().map(Tree::Object)
    }
}
