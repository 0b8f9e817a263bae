//! The thread that waits for batches, and then runs their tasks in order.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::Mutex;
use setebos_gpu::Task;

use super::Serial;
use crate::Result;
use crate::device::{Context, Device, Owned};

/// A timeline semaphore that counts finished batches.
pub(super) struct Timeline {
    pub semaphore: Owned<vk::Semaphore>,
    device: Arc<Device>,
}

impl Timeline {
    pub fn new(device: &Arc<Device>) -> Result<Arc<Self>> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let semaphore = device.new_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind))?;
        Ok(Arc::new(Self { semaphore, device: Arc::clone(device) }))
    }

    pub fn finished(&self) -> Result<Serial> {
        // SAFETY: the semaphore is alive.
        unsafe { self.device.get_semaphore_counter_value(*self.semaphore) }.map(Serial).doing("ask the GPU's progress")
    }

    pub fn wait(&self, serial: Serial) -> Result<()> {
        let (semaphores, values) = ([*self.semaphore], [serial.0]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is alive.
        unsafe { self.device.wait_semaphores(&info, u64::MAX) }.doing("wait for the GPU")
    }
}

pub(super) struct Completion {
    batches: Option<Sender<(Serial, Vec<Task>)>>,
    thread: Option<JoinHandle<()>>,
    /// How long its tasks have taken.
    pub busy: Arc<Mutex<Duration>>,
}

impl Completion {
    pub fn start(timeline: Arc<Timeline>) -> Result<Self> {
        let (batches, inbox) = mpsc::channel::<(Serial, Vec<Task>)>();
        let busy = Arc::<Mutex<Duration>>::default();
        let spent = Arc::clone(&busy);
        let serve = move || {
            for (serial, tasks) in inbox {
                // Work that a lost device never did is never reported as done.
                match timeline.wait(serial) {
                    Ok(()) => {
                        let start = Instant::now();
                        tasks.into_iter().for_each(|task| task());
                        *spent.lock() += start.elapsed();
                    }
                    Err(error) => tracing::error!("{}", timeline.device.history.explain(error)),
                }
            }
        };
        let thread = thread::Builder::new().name("gpu completion".to_owned()).spawn(serve).doing("start a thread")?;
        Ok(Self { batches: Some(batches), thread: Some(thread), busy })
    }

    /// Runs `tasks` once the batch `serial` is finished.
    pub fn after(&self, serial: Serial, tasks: Vec<Task>) {
        // If a task has panicked, the later ones are dropped, which whoever waits for them notices.
        self.batches.iter().zip([tasks]).for_each(|(batches, tasks)| drop(batches.send((serial, tasks))));
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        self.batches = None;
        self.thread.take().map(JoinHandle::join);
    }
}
