//! Hands a title's pictures to the program that runs it.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;

/// What one flip shows.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The flip's number, from 0.
    pub number: u64,
    /// The width and the height, at the internal resolution. Both are 0 if the screen is blank.
    pub size: [u32; 2],
    /// Opaque sRGB, as red, green, blue and alpha, in packed rows from the top.
    pub pixels: &'a [u8],
}

type Read = dyn FnMut(Frame<'_>) -> ControlFlow<()> + Send;

/// Is given each frame, in order, on the display's thread. The title's later flips wait for it.
#[derive(Clone)]
pub struct FrameReader(Arc<Mutex<Read>>);

impl FrameReader {
    /// If `read` breaks, the run ends with status 0.
    pub fn new(read: impl FnMut(Frame<'_>) -> ControlFlow<()> + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(read)))
    }

    pub(crate) fn read(&self, frame: Frame<'_>) -> ControlFlow<()> {
        self.0.lock()(frame)
    }
}

impl fmt::Debug for FrameReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("FrameReader")
    }
}
