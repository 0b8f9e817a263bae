//! A shader, analysed once and translated for each key.

use std::ops::Range;

use setebos_abi::GuestAddr;

use crate::{Error, Features, Key, Memory, Module, Plan, Stage};

/// Where a shader's code is.
pub struct Source<'a> {
    /// Holds the code. Only what control flow reaches is decoded, so no length is needed.
    pub memory: &'a mut dyn Memory,
    /// The first instruction.
    pub entry: GuestAddr,
    /// The user data, consulted only for the targets of calls, such as a fetch shader's.
    pub user_data: &'a [u32],
}

/// An analysed shader. It holds no address, so equal code anywhere can share one.
#[derive(Clone, Debug)]
pub struct Program {
    plan: Plan,
    code: Vec<Range<GuestAddr>>,
}

impl Program {
    /// Decodes and analyses a shader.
    pub fn new(_source: Source<'_>, _stage: &Stage) -> Result<Self, Error> {
        Err(Error::Unsupported("a decoder"))
    }

    /// The memory that the code was read from. The program is stale once any of it changes.
    pub fn code(&self) -> &[Range<GuestAddr>] {
        &self.code
    }

    /// One bit for each dword of user data that a call target came from. The program fits only draws that agree
    /// with its [`Source`] on those.
    pub fn call_user_data(&self) -> u32 {
        0
    }

    /// What to evaluate for each draw.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The key that draws most likely have, for translating before the first.
    pub fn likely_key(&self) -> Key {
        Key::default()
    }

    /// Makes the module for a key that came from this program.
    pub fn translate(&self, _key: &Key, _features: &Features) -> Result<Module, Error> {
        Err(Error::Unsupported("an emitter"))
    }
}
