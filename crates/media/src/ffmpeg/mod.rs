//! FFmpeg's libraries, loaded at run time so that all else works without them.
//!
//! They are given bytes and never a name, so no text of the guest's can become an option or an address.

mod api;
mod container;
mod decoder;
mod frame;

pub use container::{Container, Source, Track, TrackKind};
pub use decoder::{Decoder, Packet};
pub use frame::Decoded;

/// The most pixels that a picture may have.
pub const MAX_PIXELS: u32 = 8192 * 4352;

/// Why something cannot be decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The libraries were not found.
    #[error(
        "FFmpeg is not installed, so movies end at once and compressed sound is silent. Install the package ffmpeg \
         (5.1 to 9), or set SETEBOS_FFMPEG to a folder that holds its shared libraries"
    )]
    Absent,
    /// The codec is not one of the console's, or this FFmpeg lacks it.
    #[error("its codec is not supported")]
    Unsupported,
    /// FFmpeg refused the data.
    #[error("it is damaged")]
    Damaged,
}

/// Loads the libraries, to see whether they are there.
pub fn find() -> Result<(), Error> {
    api::Api::get().map(drop)
}

fn check(status: i32) -> Result<(), Error> {
    if status < 0 { Err(Error::Damaged) } else { Ok(()) }
}

/// FFmpeg's allocators give null when memory has run out, which ends a Rust program too.
fn allocated<T>(pointer: *mut T) -> *mut T {
    assert!(!pointer.is_null(), "out of memory");
    pointer
}
