//! Why a shader cannot be translated.

use setebos_abi::GuestAddr;
use setebos_rdna2::DecodeError;

/// Why a shader cannot be translated. Offsets are in bytes from its first instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Control reaches unmapped memory.
    #[error("the shader runs into unmapped memory at {0}")]
    Unmapped(GuestAddr),
    /// Control reaches words that are no instruction.
    #[error("at offset {offset:#x}: {cause}")]
    Decode {
        /// Where.
        offset: i64,
        /// The fault and the words.
        cause: DecodeError,
    },
    /// An instruction cannot be translated.
    #[error("at offset {offset:#x}: `{text}` in words {words:08x?} needs {needs}")]
    Instruction {
        /// Where.
        offset: i64,
        /// Its disassembly.
        text: String,
        /// Its encoding.
        words: Vec<u32>,
        /// What is lacking.
        needs: &'static str,
    },
    /// The shader is beyond one of the limits in [`limits`](crate::limits).
    #[error("the shader has more than {limit} {what}")]
    Limit {
        /// What it has too many of.
        what: &'static str,
        /// How many it may have.
        limit: usize,
    },
    /// The stage or the device rules the shader out.
    #[error("the shader needs {0}")]
    Unsupported(&'static str),
}
