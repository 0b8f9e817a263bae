//! Why a module was refused, or a run stopped.

use std::fmt;

use serde::Serialize;

/// What went wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The module breaks SPIR-V's rules.
    #[error("malformed module: {0}")]
    Malformed(String),
    /// The module needs something that the simulator lacks.
    #[error("not supported: {0}")]
    Unsupported(String),
    /// The inputs make no sense, or do not fit the module.
    #[error("{0}")]
    Input(String),
    /// The shader uses an input that was not given.
    #[error("nothing is given for {0}")]
    Missing(String),
    /// A physical pointer leads to no buffer.
    #[error("wild pointer: no buffer holds the {bytes} bytes at {address:#x}")]
    WildPointer {
        /// The first byte.
        address: u64,
        /// The size of the access.
        bytes: u8,
    },
    /// An access leaves its binding or variable.
    #[error("offset {offset} is outside {what}, whose size is {size}")]
    OutOfBounds {
        /// The binding or variable.
        what: String,
        /// In bytes, or in scalars for a variable that no other invocation sees.
        offset: i64,
        /// In the same unit.
        size: u64,
    },
    /// An invocation got to `OpUnreachable`.
    #[error("unreachable code was reached")]
    Unreachable,
    /// A stated limit was passed.
    #[error("the limit of {limit} {what} is passed")]
    Limit {
        /// What is counted.
        what: &'static str,
        /// The most that is allowed.
        limit: u64,
    },
}

impl Fault {
    pub(crate) fn malformed(what: impl Into<String>) -> Self {
        Self::Malformed(what.into())
    }

    pub(crate) fn check_limit(value: u64, limit: u64, what: &'static str) -> Result<()> {
        if value <= limit { Ok(()) } else { Err(Self::Limit { what, limit }) }
    }
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// An instruction of a module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Site {
    /// The instruction, as assembly with its literals as numbers.
    pub text: String,
    /// Its offset in the binary module, in words.
    pub word: u32,
    /// Its line, if the module was given as assembly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "`{}` at line {line}", self.text),
            None => write!(f, "`{}` at word {}", self.text, self.word),
        }
    }
}

/// One invocation of a dispatch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct InvocationId {
    /// `WorkgroupId`.
    pub group: [u32; 3],
    /// `LocalInvocationIndex`.
    pub index: u32,
}

impl fmt::Display for InvocationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invocation {} of group {:?}", self.index, self.group)
    }
}

/// A [`Fault`], and where it arose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What went wrong.
    pub fault: Fault,
    /// The instruction, unless the fault lies in none.
    pub site: Option<Box<Site>>,
    /// The invocation that was running.
    pub invocation: Option<InvocationId>,
}

impl Error {
    pub(crate) fn at(site: Site, fault: Fault) -> Self {
        Self { fault, site: Some(Box::new(site)), invocation: None }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self { fault, site: None, invocation: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.site, self.invocation) {
            (Some(site), Some(invocation)) => write!(f, "{site}, in {invocation}: {}", self.fault),
            (Some(site), None) => write!(f, "{site}: {}", self.fault),
            (None, _) => self.fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
