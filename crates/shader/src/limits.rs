//! The largest shader that is translated. Beyond these, the answer is [`Error::Limit`].

use crate::Error;

/// The most instructions that a shader may have, counting each call's copy of a function.
pub const MAX_INSTRUCTIONS: usize = 1 << 18;
/// The most blocks that a shader may have, counted in the same way.
pub const MAX_BLOCKS: usize = 1 << 15;
/// How deep calls may nest.
pub const MAX_CALL_DEPTH: usize = 32;
/// How many targets one indirect jump or call may have.
pub const MAX_TARGETS: usize = 256;
/// How deep branches and loops may nest.
pub const MAX_NESTING: usize = 500;
/// The most IR nodes that a shader may need at any stage, counting each lane that an invocation carries.
pub const MAX_NODES: usize = 1 << 23;

pub(crate) fn check(count: usize, limit: usize, what: &'static str) -> Result<(), Error> {
    if count > limit { Err(Error::Limit { what, limit }) } else { Ok(()) }
}
