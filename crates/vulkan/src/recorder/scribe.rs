//! The thread that gives commands to the driver and submits them, so that the command thread need not.
//!
//! Whichever thread holds the desk does the jobs, in order. The command thread takes it when waking the other would
//! cost more than the work, or when it is about to wait anyway.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use ash::vk;
use parking_lot::Mutex;
use setebos_gpu::{Error, Task};

use super::Serial;
use super::completion::{Completion, Timeline};
use super::script::Script;
use crate::Result;
use crate::device::{Context, Device};

/// The command buffers of a batch, in the order in which they run, and their pool.
#[derive(Clone, Copy, Default)]
pub(super) struct Buffers {
    pub pool: vk::CommandPool,
    pub prologue: vk::CommandBuffer,
    pub main: vk::CommandBuffer,
}

pub(super) enum Job {
    /// Starts a batch in buffers that are new or finished.
    Begin(Buffers),
    Record(Script),
    /// Makes a pipeline that later scripts bind, or waits for whoever is making it.
    Await(Box<dyn FnOnce() -> Result<()> + Send>),
    Submit(Serial),
    /// Has tasks run once a batch that has been submitted is finished.
    After(Serial, Vec<Task>),
}

struct Desk {
    device: Arc<Device>,
    timeline: Arc<Timeline>,
    completion: Completion,
    buffers: Buffers,
}

struct Shared {
    desk: Mutex<Desk>,
    jobs: Mutex<VecDeque<Job>>,
    blank: Mutex<Vec<Script>>,
    /// After a failure nothing is done, and so nothing is reported as done.
    failure: OnceLock<Error>,
    stopping: AtomicBool,
    busy_ns: AtomicU64,
}

pub(super) struct Scribe {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Desk {
    fn begin(&mut self, buffers: Buffers) -> Result<()> {
        self.buffers = buffers;
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the buffers are new or finished, and only the desk's holder uses them.
        unsafe {
            self.device.reset_command_pool(buffers.pool, vk::CommandPoolResetFlags::empty()).doing("reset commands")?;
            let begin = |commands| self.device.begin_command_buffer(commands, &info);
            begin(buffers.prologue).and(begin(buffers.main)).doing("begin commands")
        }
    }

    fn submit(&self, serial: Serial) -> Result<()> {
        let _span = tracing::trace_span!(target: "profile", "submit").entered();
        let Self { device, buffers: Buffers { prologue, main, .. }, .. } = self;
        let buffers = [prologue, main].map(|&it| vk::CommandBufferSubmitInfo::default().command_buffer(it));
        let signal = vk::SemaphoreSubmitInfo::default().semaphore(*self.timeline.semaphore).value(serial.0);
        let signal = [signal.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let info = vk::SubmitInfo2::default().command_buffer_infos(&buffers).signal_semaphore_infos(&signal);
        // SAFETY: both buffers are recording, outside any pass, and the lock gives sole use of the queue.
        unsafe {
            device.end_command_buffer(*prologue).and(device.end_command_buffer(*main)).doing("end commands")?;
            device.queue_submit2(*device.queue.lock(), &[info], vk::Fence::null()).doing("submit commands")
        }
    }
}

impl Shared {
    fn work(&self, desk: &mut Desk) {
        let next = || self.jobs.lock().pop_front();
        for job in std::iter::from_fn(next).filter(|_| self.failure.get().is_none()) {
            let outcome = match job {
                Job::Begin(buffers) => desk.begin(buffers),
                Job::Submit(serial) => desk.submit(serial),
                Job::Await(make) => tracing::trace_span!(target: "profile", "wait for a pipeline").in_scope(make),
                Job::Record(script) => {
                    let _span = tracing::trace_span!(target: "profile", "record").entered();
                    let blank = script.play(&desk.device, desk.buffers.main);
                    self.blank.lock().push(blank);
                    Ok(())
                }
                Job::After(serial, tasks) => {
                    desk.completion.after(serial, tasks);
                    Ok(())
                }
            };
            if let Err(error) = outcome {
                self.failure.get_or_init(|| desk.device.history.explain(error));
            }
        }
    }

    fn serve(&self) {
        while !self.stopping.load(Ordering::Acquire) {
            let (mut desk, start) = (self.desk.lock(), Instant::now());
            self.work(&mut desk);
            self.busy_ns.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
            drop(desk);
            thread::park();
        }
    }
}

impl Scribe {
    /// Without a thread, whoever hands work over does it.
    pub fn start(
        device: &Arc<Device>,
        timeline: &Arc<Timeline>,
        completion: Completion,
        threaded: bool,
    ) -> Result<Self> {
        let (device, timeline) = (Arc::clone(device), Arc::clone(timeline));
        let desk = Mutex::new(Desk { device, timeline, completion, buffers: Buffers::default() });
        let (jobs, blank, failure, stopping, busy_ns) = Default::default();
        let shared = Arc::new(Shared { desk, jobs, blank, failure, stopping, busy_ns });
        // Drivers may compile shaders on this stack.
        let (own, builder) =
            (Arc::clone(&shared), thread::Builder::new().name("gpu recorder".to_owned()).stack_size(64 << 20));
        let thread = threaded.then(|| builder.spawn(move || own.serve())).transpose().doing("start a thread")?;
        Ok(Self { shared, thread })
    }

    /// Adds a job, which waits until work is handed over.
    pub fn queue(&self, job: Job) {
        self.shared.jobs.lock().push_back(job);
    }

    pub fn blank_script(&self) -> Script {
        self.shared.blank.lock().pop().unwrap_or_default()
    }

    /// Has the jobs done, without waiting for the thread. If they are `few` and it is idle, they are done here.
    pub fn hand_over(&self, few: bool) {
        match (&self.thread, (few || self.thread.is_none()).then(|| self.shared.desk.try_lock()).flatten()) {
            (_, Some(mut desk)) => self.shared.work(&mut desk),
            (thread, None) => thread.iter().for_each(|it| it.thread().unpark()),
        }
    }

    /// Returns once all the jobs are done.
    pub fn catch_up(&self) -> Result<()> {
        self.shared.work(&mut self.shared.desk.lock());
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        self.shared.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// How long the thread has worked.
    pub fn busy_ns(&self) -> u64 {
        self.shared.busy_ns.load(Ordering::Relaxed)
    }
}

impl Drop for Scribe {
    fn drop(&mut self) {
        self.shared.stopping.store(true, Ordering::Release);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            drop(thread.join());
        }
    }
}
