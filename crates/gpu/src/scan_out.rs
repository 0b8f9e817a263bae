//! Flips and interrupts: what the GPU tells the rest of the console.

use setebos_abi::GuestAddr;
use setebos_tiling::{Components, Surface};

use crate::job::Job;
use crate::{Counters, Error, QueueId, StreamError};

/// A buffer that the display reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScanOut {
    /// The first byte.
    pub address: GuestAddr,
    /// The size and tiling.
    pub surface: Surface,
    /// How a pixel's bits are divided.
    pub components: Components,
    /// Whether blue has the lowest bits, rather than red.
    pub blue_first: bool,
    /// What the values mean.
    pub encoding: Encoding,
}

/// What the values in a display buffer mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// They are on the sRGB curve, and are shown as they are.
    Srgb,
    /// They are linear light, with BT.709 primaries.
    Linear,
    /// They are on the PQ curve, with BT.2020 primaries.
    Pq,
}

/// A copy of a display buffer, as 8-bit sRGB.
pub trait Picture: Send {
    /// The width and height.
    fn size(&self) -> [u32; 2];

    /// Packed rows of opaque RGBA, if the renderer was asked to read pictures back.
    fn pixels(&self) -> Option<&[u8]>;

    /// Shows it in the renderer's window, if there is one.
    fn show(&self) -> Result<(), Error>;
}

/// A request to show a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flip {
    /// The buffer's index, or `None` for a blank screen.
    pub buffer: Option<u8>,
    /// The flip mode.
    pub mode: u8,
    /// The title's own value, which comes back in the flip event.
    pub argument: u64,
}

/// Hears from the GPU. Calls come from the GPU's threads, so they must not wait for the GPU or touch guarded memory.
pub trait Listener: Send + Sync {
    /// The work before an end-of-pipe interrupt is finished.
    fn interrupt(&self, _queue: QueueId, _context: u32) {}

    /// The command processor has reached a flip, and asks what buffer it names.
    fn flip_reached(&self, _flip: Flip) -> Option<ScanOut> {
        None
    }

    /// The command thread has recorded a frame, and these are the renderer's counts so far.
    fn frame_recorded(&self, _counters: Counters) {}

    /// The work before a flip is finished.
    fn flip_ready(&self, _flip: Flip, _picture: Option<Box<dyn Picture>>) {}

    /// The frame to capture, counting flips from 0. It is asked once, when the GPU starts.
    fn frame_to_capture(&self) -> Option<u64> {
        None
    }

    /// Whether to capture the frame that is beginning, too.
    fn wants_capture(&self) -> bool {
        false
    }

    /// A captured frame has reached its flip.
    fn captured(&self, _job: Result<Job, Error>) {}

    /// A packet failed. The queue goes on after a failed draw or dispatch, and otherwise drops the rest of the submit.
    fn error(&self, error: StreamError);
}
