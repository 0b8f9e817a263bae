//! What can go wrong on the GPU.

use setebos_abi::GuestAddr;

use crate::QueueId;

/// Why a packet could not be carried out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The packet or the state breaks the hardware's rules.
    #[error("{0}")]
    Malformed(&'static str),
    /// A field holds a value that has no meaning.
    #[error("{0} {1:#x} is reserved")]
    Reserved(&'static str, u32),
    /// A size or count passes a limit.
    #[error("{what} is {value}, and the limit is {limit}")]
    TooLarge {
        /// What is counted.
        what: &'static str,
        /// The count.
        value: u64,
        /// The most that is allowed.
        limit: u64,
    },
    /// The GPU touched memory that is not there.
    #[error("{size} bytes at {address} are not all mapped")]
    Unmapped {
        /// The first byte.
        address: GuestAddr,
        /// How many bytes.
        size: u64,
    },
    /// A queue waits for a value that nothing is left to write.
    #[error("the wait on {0} can never end")]
    Stuck(GuestAddr),
    /// The hardware can do this, and Setebos or the host's device cannot.
    #[error("not supported: {0}")]
    Unsupported(&'static str),
    /// A target or texture has no layout.
    #[error(transparent)]
    Layout(#[from] setebos_tiling::LayoutError),
    /// A shader cannot be translated.
    #[error("shader at {0}: {1}")]
    Shader(GuestAddr, setebos_shader::Error),
    /// The host's device failed.
    #[error("{0}")]
    Device(String),
}

impl Error {
    /// Fails if `value` is above `limit`.
    pub fn check_limit(what: &'static str, value: u64, limit: u64) -> Result<(), Self> {
        if value <= limit { Ok(()) } else { Err(Self::TooLarge { what, value, limit }) }
    }
}

/// An [`Error`], and where in a command stream it arose.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{queue} queue, dword {offset} of the buffer at {buffer}, {packet}: {cause}")]
pub struct StreamError {
    /// The queue.
    pub queue: QueueId,
    /// The start of the command buffer.
    pub buffer: GuestAddr,
    /// The packet's offset in that buffer, in dwords.
    pub offset: u32,
    /// The packet's name.
    pub packet: String,
    /// What went wrong.
    pub cause: Error,
}
