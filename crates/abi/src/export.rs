//! The table of system functions and objects, which [`export`](macro@crate::export) fills.

use crate::{Class, Frame, GuestAddr, KernelResult, Nid, Outcome};

/// Every export of the libraries that are linked in, in no particular order.
#[linkme::distributed_slice]
pub static EXPORTS: [Export];

/// One name that a system library exports.
#[derive(Debug)]
pub struct Export {
    /// Its name; where none is known, a description.
    pub name: &'static str,
    /// Its NID, if that does not come from the name.
    pub given_nid: Option<Nid>,
    /// The library that exports it.
    pub library: &'static str,
    /// How much of it there is.
    pub kind: Kind,
    /// The arguments that the guest passes.
    pub parameters: &'static [Parameter],
    /// Whether its result comes back in a vector register.
    pub returns_float: bool,
    /// What it is.
    pub body: Body,
}

/// How complete an export is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It does all that the console's does.
    Full,
    /// It lacks what the text says.
    Partial(&'static str),
    /// It belongs to a service or device that is absent, and says so.
    Offline,
}

/// An argument of a system function.
#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    /// Its name in our source.
    pub name: &'static str,
    /// How it is passed.
    pub class: Class,
}

/// The code behind an export.
#[derive(Debug, Clone, Copy)]
pub enum Body {
    /// Runs a call.
    Function(fn(&mut Frame) -> Outcome),
    /// Makes the object in guest memory. The linker calls it once, when a module first imports it.
    Object(fn() -> KernelResult<GuestAddr>),
}

/// How a name reports an [`Errno`](crate::Errno).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Returns `0x8002_0000` plus the number.
    Sce,
    /// Returns the number.
    Pthread,
    /// Returns -1, or null for a pointer, and sets `errno`.
    Posix,
}

impl Export {
    /// A function that guest code is handed the address of, but that no library exports. It takes no floats.
    pub const fn internal(name: &'static str, function: fn(&mut Frame) -> Outcome) -> Self {
        let body = Body::Function(function);
        Self { name, given_nid: None, library: "", kind: Kind::Full, parameters: &[], returns_float: false, body }
    }

    /// The NID by which modules import it.
    pub fn nid(&self) -> Nid {
        self.given_nid.unwrap_or_else(|| Nid::of(self.name))
    }

    /// Whether the thunk must carry the vector registers.
    pub fn uses_floats(&self) -> bool {
        self.returns_float || self.parameters.iter().any(|parameter| parameter.class.uses_floats())
    }
}

impl Kind {
    /// `full`, `partial` or `offline`.
    pub const fn label(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Partial(_) => "partial",
            Self::Offline => "offline",
        }
    }
}
