//! How to run a title.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use setebos_cpu::Extensions;
use setebos_kernel::Tracing;

use crate::{FrameReader, Home, Scale};

/// How to run a title, over what its settings say. Build it with `..Options::default()`: fields will be added.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The title's arguments, after its own name.
    pub arguments: Vec<OsString>,
    /// Modules to map before it starts: paths below its folder, or guest paths.
    pub preload: Vec<PathBuf>,
    /// Where saves, settings, caches and logs go.
    pub home: Home,
    /// No window or speakers. Rendering still happens.
    pub headless: bool,
    /// Exits with 0 after this many flips.
    pub frames: Option<u64>,
    /// Once this is set, from any thread, the run ends as it does when its window is closed.
    pub stop: Arc<AtomicBool>,
    /// Does not wait for the display or for sound.
    pub unthrottled: bool,
    /// Shows each picture at once, even if it tears.
    pub no_vsync: bool,
    /// Stretches pictures by the nearest pixel, not smoothly.
    pub sharp: bool,
    /// The internal resolution, in place of that of the settings.
    pub resolution: Option<Scale>,
    /// Starts with the frame counter showing.
    pub overlay: bool,
    /// Writes the SHA-256 of each flip here.
    pub frame_hashes: Option<PathBuf>,
    /// Writes a PNG of each flip in this folder.
    pub dump_frames: Option<PathBuf>,
    /// Is given the pixels of each flip.
    pub frame_reader: Option<FrameReader>,
    /// Writes a frame here as a GPU job. Frames count from 0.
    pub capture: Option<(PathBuf, u64)>,
    /// Writes the mix here, as a WAV file.
    pub audio_out: Option<PathBuf>,
    /// Plays the pads from this recording.
    pub input: Option<PathBuf>,
    /// Records the pads here.
    pub record_input: Option<PathBuf>,
    /// Which system calls to print.
    pub tracing: Tracing,
    /// Instructions to emulate even if the host has them.
    pub emulate: Extensions,
    /// Waits for GDB on this port of the loopback address. With 0, the host chooses one.
    pub gdb: Option<u16>,
    /// Writes counters here at the end, as JSON.
    pub stats: Option<PathBuf>,
}
