//! The GPU's front end: PM4, registers, descriptors, queues and jobs.
//!
//! [`Gpu`] owns the command processor's thread. That thread decodes packets ([`pm4`]), keeps each queue's
//! [`registers`], and hands draws, dispatches and memory operations to a [`Renderer`], which reads the registers
//! through [`state`] and [`descriptor`].

pub mod descriptor;
mod direct;
mod draw_inputs;
mod error;
mod forecast;
pub mod geometry;
mod interpreter;
pub mod job;
mod listing;
pub mod pm4;
mod processor;
pub mod registers;
mod renderer;
mod scan_out;
mod scheduler;
pub mod state;

pub use direct::DirectTransfers;
pub use error::{Error, StreamError};
pub use forecast::{Forecast, ShaderKind};
pub use interpreter::Interpreter;
pub use listing::list_packets;
pub use processor::{MAX_NESTING, QueueId, SavedTarget, Snapshot};
pub use renderer::{
    BACK_ENDS, Counters, Dispatch, DispatchSize, Draw, DrawArguments, IndexBuffer, IndirectDraws, Place, Renderer,
    StreamedDraw, Task, sample_reports,
};
pub use scan_out::{Encoding, Flip, Listener, Picture, ScanOut};
pub use scheduler::Gpu;

/// The field of `width` bits that starts at bit `low` of a word.
#[inline]
pub const fn field(word: u32, low: u32, width: u32) -> u32 {
    word >> low & ((1 << width) - 1)
}

/// Whether one bit of a word is set.
#[inline]
pub const fn flag(word: u32, bit: u32) -> bool {
    word >> bit & 1 != 0
}
