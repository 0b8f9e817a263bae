//! Records commands into batches, submits them, and keeps what they use alive until they finish.
//!
//! Every image is in the general layout, and a full barrier parts any two pieces of work outside a render pass, but for
//! dispatches that cannot affect each other. Each batch has a *prologue* that runs before it, so that most uploads need
//! not interrupt a pass.

mod commands;
mod completion;
mod feedback;
mod heap;
mod pass;
mod queries;
mod stream;
mod timing;
mod workspace;

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, mpsc};

use ash::vk;
use setebos_gpu::{Error, Task};
use setebos_shader::DeviceAddress;

pub(crate) use self::commands::{Groups, full_barrier};
use self::completion::{Completion, Timeline};
use self::feedback::Refusals;
pub(crate) use self::feedback::{Refusal, SharedWords};
pub(crate) use self::heap::{Heap, Slot};
pub(crate) use self::pass::{Attachments, color_slots};
use self::queries::Queries;
use self::stream::Stream;
use self::timing::Stopwatch;
pub(crate) use self::workspace::Workspace;
use crate::Result;
use crate::compiler::Compiler;
use crate::device::{Buffer, Context, Device, Location, Owned};
use crate::stats::Stats;

/// How many batches, or bytes of their data, may be unfinished before recording waits for the GPU.
const MAX_IN_FLIGHT: (usize, u64) = (24, 256 << 20);
/// A batch is submitted once it has this many draws and dispatches, or this much data, so that the GPU can start. Each
/// later one of a frame takes four times as many draws, three times over.
const BATCH_LIMITS: (u32, u64) = (2048, 64 << 20);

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
    pool: Owned<vk::CommandPool>,
    prologue: vk::CommandBuffer,
    main: vk::CommandBuffer,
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
    tasks: Vec<Task>,
    stream: Stream,
    scratch: Workspace,
    /// Whether nothing but the guest's dispatches has been recorded since the last barrier.
    only_dispatches: bool,
    /// The open render pass.
    pass: Option<Attachments>,
    queries: Queries,
    timeline: Arc<Timeline>,
    completion: Completion,
}

impl Batch {
    fn new(device: &Arc<Device>) -> Result<Self> {
        let (pool, [prologue, main]) = device.new_command_buffers()?;
        let stopwatch = Stopwatch::new(device)?;
        Ok(Self { pool, prologue, main, stopwatch, serial: Serial(0), chunks: Vec::new(), garbage: Vec::new() })
    }

    fn begin(mut self, device: &Device, heap: &Heap, serial: Serial) -> Result<Self> {
        self.serial = serial;
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the batch is new or finished.
        unsafe {
            device.reset_command_pool(*self.pool, vk::CommandPoolResetFlags::empty()).doing("reset commands")?;
            for commands in [self.prologue, self.main] {
                device.begin_command_buffer(commands, &info).doing("begin commands")?;
            }
            full_barrier(device, self.prologue);
            self.stopwatch.mark(device, self.prologue, false);
            for point in [vk::PipelineBindPoint::GRAPHICS, vk::PipelineBindPoint::COMPUTE] {
                device.cmd_bind_descriptor_sets(self.main, point, **heap.layout, 0, &[heap.set], &[]);
            }
        }
        Ok(self)
    }
}

impl Recorder {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let (heap, timeline) = (Heap::new(device)?, Timeline::new(device)?);
        Ok(Self {
            device: Arc::clone(device),
            stats: Stats::default(),
            compiler: Compiler::new(device, &heap.layout),
            capacity: BATCH_LIMITS.0,
            batch: Batch::new(device)?.begin(device, &heap, Serial(1))?,
            heap,
            in_flight: VecDeque::new(),
            spare: Vec::new(),
            used: false,
            work: 0,
            tasks: Vec::new(),
            stream: Stream::default(),
            scratch: Workspace::default(),
            only_dispatches: false,
            refusals: Refusals::new(device)?,
            pass: None,
            queries: Queries::new(device)?,
            completion: Completion::start(Arc::clone(&timeline))?,
            timeline,
        })
    }

    /// How long the tasks of finished batches have taken.
    pub fn completion_time(&self) -> std::time::Duration {
        *self.completion.busy.lock()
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
        let is_full = self.work >= self.capacity;
        if is_full {
            self.capacity = (4 * self.capacity).min(64 * BATCH_LIMITS.0);
        }
        is_full || self.stream.total >= BATCH_LIMITS.1
    }

    pub fn end_frame(&mut self) {
        self.capacity = BATCH_LIMITS.0;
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
            self.completion.after(Serial(self.serial().0 - 1), std::mem::take(&mut self.tasks));
        }
        self.device.instance.check_messages()
    }

    fn submit(&mut self) -> Result<()> {
        let _span = tracing::trace_span!(target: "profile", "submit").entered();
        let main = self.commands();
        // SAFETY: the batch is recording, and the pass has ended.
        unsafe { self.batch.stopwatch.mark(&self.device, main, true) };
        self.recycle()?;
        let next = self.spare.pop().map_or_else(|| Batch::new(&self.device), Ok)?;
        let next = next.begin(&self.device, &self.heap, Serial(self.serial().0 + 1))?;
        let mut batch = std::mem::replace(&mut self.batch, next);
        batch.chunks = self.stream.take();
        (self.used, self.work) = (false, 0);
        self.stats.submits += 1;

        let buffers = [batch.prologue, main].map(|it| vk::CommandBufferSubmitInfo::default().command_buffer(it));
        let signal = vk::SemaphoreSubmitInfo::default().semaphore(*self.timeline.semaphore).value(batch.serial.0);
        let signal = [signal.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let info = vk::SubmitInfo2::default().command_buffer_infos(&buffers).signal_semaphore_infos(&signal);
        self.in_flight.push_back(batch);
        // SAFETY: both buffers are recording, outside any pass, and the lock gives sole use of the queue.
        unsafe {
            buffers
                .iter()
                .try_for_each(|it| self.device.end_command_buffer(it.command_buffer))
                .doing("end commands")?;
            self.device.queue_submit2(*self.device.queue.lock(), &[info], vk::Fence::null()).doing("submit commands")
        }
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
        self.timeline.wait(serial)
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
        self.timeline.wait(Serial(self.serial().0 - 1)).map_err(|error| self.device.history.explain(error))?;
        finished.recv().map_err(|_| Error::Device("the completion thread has stopped".to_owned()))?;
        flushed.and(self.recycle())
    }

    /// Copies pieces of buffers to the CPU, one after the other. This waits for the GPU.
    pub fn download(&mut self, pieces: &[(Slice, u64)]) -> Result<Buffer> {
        let total: u64 = pieces.iter().map(|(_, size)| size).sum();
        let buffer = Buffer::new(&self.device, total.max(1), Location::GpuToCpu)?;
        let (commands, mut offset) = (self.commands(), 0);
        for &(from, size) in pieces {
            self.record_copy(commands, Slice::of(&buffer).at(offset), from, size);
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
        drop(self.device.wait_idle());
    }
}
