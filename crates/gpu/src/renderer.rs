//! What the command processor asks of a back end.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use setebos_abi::GuestAddr;
use setebos_memory::{BackingAddr, Region};
use setebos_shader::IndirectUserData;

use crate::job::Residency;
use crate::registers::Registers;
use crate::{Error, Forecast, Picture, ScanOut, Snapshot};

/// The number of render back ends, each of which reports its own count of samples.
pub const BACK_ENDS: usize = 16;

/// What each back end reports for a count of samples, and at which offset. The top bit marks a report as written.
/// Some titles read one report and scale it, so the samples are shared out evenly.
pub fn sample_reports(samples: u64) -> [(u64, u64); BACK_ENDS] {
    let count = BACK_ENDS as u64;
    std::array::from_fn(|index| (16 * index as u64, 1 << 63 | ((samples + count - 1 - index as u64) / count)))
}

/// Work to do once the GPU has finished what came before.
pub type Task = Box<dyn FnOnce() + Send>;

/// Counts of events, by name. The names of approximations start with `warning: `.
pub type Counters = BTreeMap<String, u64>;

/// Carries out the work of all queues, in the order of the calls.
///
/// Each call sees the results of every earlier one. The guest's CPU sees a result only once the work before it is
/// finished, and no later than the next [`after`](Self::after) task.
pub trait Renderer: Send {
    /// Takes note of what the CPU has written. Called when a submit starts and when a parked queue resumes.
    fn resume(&mut self) -> Result<(), Error>;

    /// Reads the newest bytes, waiting for the GPU if it holds them.
    fn read(&mut self, address: GuestAddr, bytes: &mut [u8]) -> Result<(), Error>;

    /// Writes bytes.
    fn write(&mut self, to: Place, bytes: &[u8]) -> Result<(), Error>;

    /// Copies `size` bytes.
    fn copy(&mut self, to: Place, from: Place, size: u64) -> Result<(), Error>;

    /// Fills `size` bytes with a repeated dword.
    fn fill(&mut self, to: Place, value: u32, size: u64) -> Result<(), Error>;

    /// Draws. It takes the registers' dirty marks.
    fn draw(&mut self, registers: &mut Registers, draw: &Draw) -> Result<(), Error>;

    /// Runs a compute shader.
    fn dispatch(&mut self, registers: &Registers, dispatch: &Dispatch) -> Result<(), Error>;

    /// Keeps a dword as the size of streamed data, if reading it would wait for the GPU. Says whether it did.
    fn keep_streamed_size(&mut self, _from: Place) -> Result<bool, Error> {
        Ok(false)
    }

    /// Waits for the size that it has kept.
    fn streamed_size(&mut self) -> Result<u32, Error> {
        Err(Error::Unsupported("keeping the size of streamed data"))
    }

    /// Shaders are about to reach these through pointers, or to pick them at run time.
    fn make_resident(&mut self, _residency: &Residency) {}

    /// The stream flushes or waits: later draws may read what earlier ones wrote, even within the same targets.
    fn barrier(&mut self);

    /// A shader may soon be used.
    fn expect(&mut self, _forecast: Forecast) {}

    /// The stream has reached a flip.
    fn end_frame(&mut self) {}

    /// Stores what makes the next run faster, because this one is ending.
    fn save(&mut self) {}

    /// The stream invalidates the instruction cache.
    fn forget_code(&mut self);

    /// The number of samples that have passed the depth test while counting was on.
    fn samples_passed(&mut self) -> Result<u64, Error>;

    /// Writes the [`sample_reports`] for the work so far.
    fn report_samples(&mut self, address: GuestAddr) -> Result<(), Error> {
        let reports = sample_reports(self.samples_passed()?);
        reports
            .into_iter()
            .try_for_each(|(offset, report)| self.write(Place::Memory(address + offset), &report.to_le_bytes()))
    }

    /// Puts every newest byte in guest memory, and from then on tells `snapshot` of each range before using it.
    fn watch(&mut self, _snapshot: Option<Arc<Snapshot>>) -> Result<(), Error> {
        Err(Error::Unsupported("a capture on this back end"))
    }

    /// Takes the picture in a display buffer. It is ready once the work so far is finished.
    fn scan_out(&mut self, buffer: &ScanOut) -> Result<Box<dyn Picture>, Error>;

    /// Runs `task`, on any thread, once the work so far is finished. Tasks run in order.
    fn after(&mut self, task: Task);

    /// Starts the work so far.
    fn flush(&mut self) -> Result<(), Error>;

    /// Waits for the work so far, and for its tasks.
    fn finish(&mut self) -> Result<(), Error>;

    /// Puts the newest bytes of a range in guest memory, because the CPU is about to touch it.
    fn release(&mut self, range: Range<BackingAddr>) -> Result<(), Error>;

    /// Drops every copy of a region that is about to be unmapped. Direct memory keeps its newest bytes.
    fn forget(&mut self, region: &Region) -> Result<(), Error>;

    /// Counts an approximation, and logs it the first time.
    fn warn(&mut self, warning: &'static str);

    /// Drops all that it remembers of the guest. Nothing is read back.
    fn reset(&mut self) -> Result<(), Error>;

    /// What has happened so far.
    fn counters(&self) -> Counters;
}

/// Somewhere that the command processor can move data to or from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Guest memory.
    Memory(GuestAddr),
    /// A byte offset in the global data share.
    Gds(u32),
}

impl Place {
    /// The size of the global data share.
    pub const GDS_BYTES: u64 = 0x1_0000;
}

/// One draw packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw {
    /// The indices, unless vertices are simply counted.
    pub indices: Option<IndexBuffer>,
    /// How much to draw.
    pub arguments: DrawArguments,
}

/// The indices of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexBuffer {
    /// The first index.
    pub address: GuestAddr,
    /// How many indices are there. Any beyond them read as zero.
    pub length: u32,
    /// The size of an index: 1, 2 or 4.
    pub index_bytes: u32,
}

/// How much to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawArguments {
    /// The stream gave the counts.
    Direct {
        /// The number of vertices or indices.
        count: u32,
        /// The number of instances.
        instances: u32,
    },
    /// The counts are in memory.
    Indirect(IndirectDraws),
    /// The count follows from the size that the renderer has [kept](Renderer::keep_streamed_size).
    Streamed(StreamedDraw),
}

/// A draw of as many vertices as stream output has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamedDraw {
    /// The bytes before the first vertex.
    pub offset: u32,
    /// The size of a vertex.
    pub vertex_bytes: NonZeroU32,
    /// The number of instances.
    pub instances: u32,
}

/// Draws whose arguments are in memory, laid out as Vulkan's are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndirectDraws {
    /// The first draw's arguments.
    pub address: GuestAddr,
    /// The bytes from one draw's arguments to the next.
    pub stride: u32,
    /// The most draws.
    pub count: u32,
    /// Where a dword holds the number of draws.
    pub count_address: Option<GuestAddr>,
    /// The user data that receives each draw's offsets.
    pub user_data: IndirectUserData,
}

/// One dispatch packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    /// How much to run.
    pub size: DispatchSize,
    /// `COMPUTE_DISPATCH_INITIATOR`.
    pub initiator: u32,
}

/// The size of a dispatch: in groups, or in threads if the initiator says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DispatchSize {
    /// The stream gave it.
    Direct([u32; 3]),
    /// Three dwords in memory give it.
    Indirect(GuestAddr),
}
