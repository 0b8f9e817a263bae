//! Records commands into batches, submits them, and keeps what they use alive until they finish.
//!
//! Commands are written down as a script, which the scribe gives to the driver. Each batch has a *prologue* that runs
//! before it, so that most uploads need not interrupt a pass.

mod barriers;
mod commands;
mod completion;
mod feedback;
mod heap;
mod pass;
mod queries;
mod scribe;
mod script;
mod stream;
mod timing;
mod workspace;

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ash::vk;
use parking_lot::Mutex;
use setebos_gpu::{Error, Task};
use setebos_shader::DeviceAddress;

use self::barriers::Order;
pub(crate) use self::barriers::full_barrier;
pub(crate) use self::commands::Groups;
use self::completion::{Completion, Timeline};
use self::feedback::Refusals;
pub(crate) use self::feedback::{Refusal, SharedWords};
pub(crate) use self::heap::{Heap, Slot};
pub(crate) use self::pass::{Attachments, Target, color_slots};
use self::queries::Queries;
use self::scribe::{Buffers, Job, Scribe};
use self::script::Script;
use self::stream::Stream;
use self::timing::Stopwatch;
pub(crate) use self::workspace::Workspace;
use crate::compiler::Compiler;
use crate::device::{Buffer, Device, Location, Owned};
use crate::stats::Stats;
use crate::{Options, Result};

/// How many batches, or bytes of their data, may be unfinished before recording waits for the GPU.
const MAX_IN_FLIGHT: (usize, u64) = (24, 256 << 20);
/// A batch is submitted once it has this many draws and dispatches, or this much data, so that the GPU can start. Each
/// later one of a frame takes four times as many draws, three times over.
const BATCH_LIMITS: (u32, u64) = (2048, 64 << 20);

/// The GPU runs dry during a wait for a pipeline, so the batch ends this soon after one.
const CAPACITY_AFTER_WAIT: u32 = 256;

/// A script goes to the scribe once it is this long, which is some 300 draws.
const SCRIPT_BYTES: usize = 64 << 10;

/// Workspaces are trimmed once in this many frames.
const TRIM_FRAMES: u64 = 16;

/// The number of a batch, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Serial(pub u64);

/// A place in a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slice {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub address: DeviceAddress,
}

impl Slice {
    pub fn of(buffer: &Buffer) -> Self {
        Self { buffer: *buffer.raw, offset: 0, address: buffer.address }
    }

    /// The place `bytes` further on.
    pub fn at(self, bytes: u64) -> Self {
        Self { buffer: self.buffer, offset: self.offset + bytes, address: DeviceAddress(self.address.0 + bytes) }
    }
}

struct Batch {
    _pool: Owned<vk::CommandPool>,
    buffers: Buffers,
    serial: Serial,
    chunks: Vec<Buffer>,
    garbage: Vec<Box<dyn Any + Send>>,
    stopwatch: Stopwatch,
}

pub(crate) struct Recorder {
    pub device: Arc<Device>,
    pub stats: Stats,
    pub compiler: Arc<Compiler>,
    pub heap: Heap,
    pub refusals: Refusals,
    batch: Batch,
    in_flight: VecDeque<Batch>,
    spare: Vec<Batch>,
    /// Whether the batch has any command.
    used: bool,
    /// The draws and dispatches in the batch.
    work: u32,
    /// How many make it full.
    capacity: u32,
    frames: u64,
    tasks: Vec<Task>,
    stream: Stream,
    scratch: Workspace,
    order: Order,
    /// The open render pass.
    pass: Option<Attachments>,
    queries: Queries,
    timeline: Arc<Timeline>,
    script: Script,
    /// Whether the scribe has had some of the batch.
    is_long: bool,
    scribe: Scribe,
    completion_time: Arc<Mutex<Duration>>,
}

impl Batch {
    fn new(device: &Arc<Device>) -> Result<Self> {
        let (pool, [prologue, main]) = device.new_command_buffers()?;
        let stopwatch = Stopwatch::new(device)?;
        let buffers = Buffers { pool: *pool, prologue, main };
        Ok(Self { _pool: pool, buffers, stopwatch, serial: Serial(1), chunks: Vec::new(), garbage: Vec::new() })
    }
}

impl Recorder {
    pub fn new(device: &Arc<Device>, options: &Options) -> Result<Self> {
        let (heap, timeline) = (Heap::new(device)?, Timeline::new(device)?);
        let completion = Completion::start(Arc::clone(&timeline))?;
        let mut recorder = Self {
            device: Arc::clone(device),
            stats: Stats::default(),
            compiler: Compiler::new(device, &heap.layout),
            capacity: BATCH_LIMITS.0,
            frames: 0,
            batch: Batch::new(device)?,
            heap,
            in_flight: VecDeque::new(),
            spare: Vec::new(),
            used: false,
            work: 0,
            tasks: Vec::new(),
            stream: Stream::default(),
            scratch: Workspace::default(),
            order: Order::default(),
            refusals: Refusals::new(device)?,
            pass: None,
            queries: Queries::new(device)?,
            script: Script::default(),
            is_long: false,
            completion_time: Arc::clone(&completion.busy),
            scribe: Scribe::start(device, &timeline, completion, options.allows("recorder_thread"))?,
            timeline,
        };
        recorder.begin_batch();
        Ok(recorder)
    }

    fn begin_batch(&mut self) {
        self.scribe.queue(Job::Begin(self.batch.buffers));
        let (start, layout, set) = (self.batch.stopwatch.marking(false), **self.heap.layout, self.heap.set);
        self.record_early(move |device, commands| {
            // SAFETY: no pass is open in the prologue.
            unsafe { full_barrier(device, commands) };
            start(device, commands);
        });
        for point in [vk::PipelineBindPoint::GRAPHICS, vk::PipelineBindPoint::COMPUTE] {
            // SAFETY: the set has the layout's one kind, and outlives the batch.
            self.record(move |device, commands| unsafe {
                device.cmd_bind_descriptor_sets(commands, point, layout, 0, &[set], &[])
            });
        }
        (self.used, self.work) = (false, 0);
    }

    /// Adds a step to the batch. It runs later, perhaps on another thread, with the command buffer recording.
    #[inline]
    pub fn record(&mut self, step: impl FnOnce(&Device, vk::CommandBuffer) + Send + 'static) {
        self.script.add(step);
    }

    /// The same, for the prologue.
    fn record_early(&mut self, step: impl FnOnce(&Device, vk::CommandBuffer) + Send + 'static) {
        let prologue = self.batch.buffers.prologue;
        self.used = true;
        self.record(move |device, _| step(device, prologue));
    }

    fn queue_script(&mut self) {
        self.scribe.queue(Job::Record(std::mem::replace(&mut self.script, self.scribe.blank_script())));
    }

    /// How long the recorder's thread and the completion thread have worked, in nanoseconds.
    pub fn busy_ns(&self) -> [u64; 2] {
        [self.scribe.busy_ns(), self.completion_time.lock().as_nanos() as u64]
    }

    /// The batch that is being recorded.
    pub fn serial(&self) -> Serial {
        self.batch.serial
    }

    /// Memory for this batch, for the CPU to fill. Its address is `phase` more than a multiple of 16.
    #[inline]
    pub fn allocate(&mut self, size: u64, phase: u64) -> Result<(Slice, &mut [u8])> {
        self.stream.allocate(&self.device, size, phase)
    }

    /// Copies bytes into memory for this batch.
    #[inline]
    pub fn stage(&mut self, bytes: &[u8]) -> Result<Slice> {
        let (slice, room) = self.allocate(bytes.len() as u64, 0)?;
        room.copy_from_slice(bytes);
        Ok(slice)
    }

    /// Zeros for this batch, which [`Self::amend`] can change until it is submitted.
    pub fn stage_open(&mut self, size: u64) -> Result<Slice> {
        self.stream.allocate_open(&self.device, size)
    }

    pub fn amend(&mut self, open: Slice, bytes: &[u8]) {
        self.stream.amend(open, bytes);
    }

    /// Device memory that holds its contents until the next call.
    pub fn scratch(&mut self, size: u64) -> Result<Slice> {
        let mut scratch = std::mem::take(&mut self.scratch);
        let regions = scratch.divide(self, [size]);
        self.scratch = scratch;
        regions.map(|[slice]| slice)
    }

    /// Device memory for this batch alone.
    pub fn temporary(&mut self, size: u64) -> Result<Slice> {
        let buffer = Buffer::new(&self.device, size, Location::GpuOnly)?;
        let slice = Slice::of(&buffer);
        self.retire(buffer);
        Ok(slice)
    }

    /// Drops `object` once the work so far is finished.
    pub fn retire(&mut self, object: impl Any + Send) {
        self.batch.garbage.push(Box::new(object));
    }

    /// Runs `task` once the work so far is finished.
    pub fn after(&mut self, task: Task) {
        self.tasks.push(task);
    }

    /// Counts a draw or dispatch, and says whether the batch should now be submitted.
    #[inline]
    pub fn count_work(&mut self) -> bool {
        self.work += 1;
        if self.script.bytes() >= SCRIPT_BYTES {
            self.queue_script();
            self.is_long = true;
            self.scribe.hand_over(false);
        }
        let is_full = self.work >= self.capacity;
        if is_full {
            self.capacity = (4 * self.capacity).min(64 * BATCH_LIMITS.0);
        }
        is_full || self.stream.total >= BATCH_LIMITS.1
    }

    /// Says whether it is time to trim workspaces.
    pub fn end_frame(&mut self) -> bool {
        (self.capacity, self.frames) = (BATCH_LIMITS.0, self.frames + 1);
        let trims = self.frames.is_multiple_of(TRIM_FRAMES);
        if trims {
            let mut scratch = std::mem::take(&mut self.scratch);
            scratch.trim(self);
            self.scratch = scratch;
        }
        trims
    }

    /// Has the rest of the batch recorded only once `make` has returned, while this thread goes on.
    pub fn await_pipeline(&mut self, make: impl FnOnce() -> Result<()> + Send + 'static) {
        self.queue_script();
        self.scribe.queue(Job::Await(Box::new(make)));
        self.is_long = true;
        if self.capacity > CAPACITY_AFTER_WAIT {
            (self.work, self.capacity) = (0, CAPACITY_AFTER_WAIT);
        }
    }

    /// Whether the batch has any command.
    pub fn is_used(&self) -> bool {
        self.used
    }

    /// Submits the batch.
    pub fn flush(&mut self) -> Result<()> {
        if self.used || !self.batch.garbage.is_empty() {
            self.submit().map_err(|error| self.device.history.explain(error))?;
        }
        if !self.tasks.is_empty() {
            self.scribe.queue(Job::After(Serial(self.serial().0 - 1), std::mem::take(&mut self.tasks)));
        }
        self.scribe.hand_over(!std::mem::take(&mut self.is_long));
        self.scribe.check().and_then(|()| self.device.instance.check_messages())
    }

    fn submit(&mut self) -> Result<()> {
        self.recycle()?;
        let mut next = self.spare.pop().map_or_else(|| Batch::new(&self.device), Ok)?;
        next.serial = Serial(self.serial().0 + 1);
        self.barrier();
        self.record(self.batch.stopwatch.marking(true));
        self.queue_script();
        let mut batch = std::mem::replace(&mut self.batch, next);
        batch.chunks = self.stream.take();
        self.scribe.queue(Job::Submit(batch.serial));
        self.in_flight.push_back(batch);
        self.stats.submits += 1;
        self.begin_batch();
        Ok(())
    }

    /// Frees what finished batches held.
    fn recycle(&mut self) -> Result<()> {
        let staged: u64 = self.in_flight.iter().flat_map(|batch| &batch.chunks).map(|chunk| chunk.size).sum();
        if self.in_flight.len() >= MAX_IN_FLIGHT.0 || staged >= MAX_IN_FLIGHT.1 {
            self.wait_for(self.in_flight[0].serial)?;
        }
        let finished = self.timeline.finished()?;
        self.refusals.report(&mut self.stats);
        while let Some(mut batch) = self.in_flight.pop_front_if(|batch| batch.serial <= finished) {
            self.stream.recycle(std::mem::take(&mut batch.chunks));
            batch.garbage.clear();
            self.stats.gpu_ns += batch.stopwatch.read(&self.device).unwrap_or(0);
            self.spare.push(batch);
        }
        Ok(())
    }

    /// Waits for a batch that has been submitted.
    pub fn wait_for(&mut self, serial: Serial) -> Result<()> {
        if self.timeline.finished()? >= serial {
            return Ok(());
        }
        let _span = tracing::trace_span!(target: "profile", "wait for the GPU").entered();
        self.stats.stalls += 1;
        self.scribe.catch_up().and_then(|()| self.timeline.wait(serial))
    }

    /// Waits for all work and all tasks.
    pub fn finish(&mut self) -> Result<()> {
        let _span = tracing::trace_span!(target: "profile", "wait for the GPU").entered();
        let (done, finished) = mpsc::sync_channel(1);
        self.after(Box::new(move || _ = done.send(())));
        let flushed = self.flush();
        if !self.tasks.is_empty() {
            return flushed;
        }
        self.scribe.catch_up()?;
        self.timeline.wait(Serial(self.serial().0 - 1)).map_err(|error| self.device.history.explain(error))?;
        finished.recv().map_err(|_| Error::Device("the completion thread has stopped".to_owned()))?;
        flushed.and(self.recycle()).and_then(|()| self.device.instance.check_messages())
    }

    /// Copies pieces of buffers to the CPU, one after the other. This waits for the GPU.
    pub fn download(&mut self, pieces: &[(Slice, u64)]) -> Result<Buffer> {
        let total: u64 = pieces.iter().map(|(_, size)| size).sum();
        let buffer = Buffer::new(&self.device, total.max(1), Location::GpuToCpu)?;
        let mut offset = 0;
        self.barrier();
        for &(from, size) in pieces {
            self.record(commands::copying(Slice::of(&buffer).at(offset), from, size));
            offset += size;
        }
        self.stats.stalls += 1;
        self.stats.bytes_read_back += total;
        match self.finish() {
            Ok(()) => Ok(buffer),
            Err(error) => {
                self.retire(buffer);
                Err(error)
            }
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // A lost device has nothing left to wait for.
        drop(self.scribe.catch_up());
        drop(self.device.wait_idle());
    }
}
