//! The threads that compile.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::{Condvar, Mutex};
use setebos_gpu::Task;

/// Drivers compile shaders on the caller's stack.
pub(super) const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub(super) enum Priority {
    /// A draw waits for it.
    Now,
    /// A draw may soon wait for it.
    Soon,
    Later,
}

#[derive(Default)]
struct Queues {
    tasks: [VecDeque<Task>; 3],
    idle: usize,
    closed: bool,
}

/// Threads start as they are needed. Dropping the pool drops the tasks that have not begun, and waits for the rest.
#[derive(Default)]
pub(super) struct Pool {
    shared: Arc<(Mutex<Queues>, Condvar)>,
    threads: Vec<JoinHandle<()>>,
}

fn serve((queues, wake): &(Mutex<Queues>, Condvar)) {
    let mut queues = queues.lock();
    while !queues.closed {
        if let Some(task) = queues.tasks.iter_mut().find_map(VecDeque::pop_front) {
            parking_lot::MutexGuard::unlocked(&mut queues, task);
        } else {
            queues.idle += 1;
            wake.wait(&mut queues);
            queues.idle -= 1;
        }
    }
}

impl Pool {
    pub fn spawn(&mut self, priority: Priority, task: impl FnOnce() + Send + 'static) {
        static MOST: std::sync::LazyLock<usize> =
            std::sync::LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).div_ceil(2));
        let mut queues = self.shared.0.lock();
        queues.tasks[priority as usize].push_back(Box::new(task));
        let is_short = queues.tasks.iter().map(VecDeque::len).sum::<usize>() > queues.idle;
        drop(queues);
        self.shared.1.notify_one();
        if is_short && self.threads.len() < *MOST {
            let (builder, shared) = (thread::Builder::new().name("compiler".to_owned()), Arc::clone(&self.shared));
            match builder.stack_size(STACK_BYTES).spawn(move || serve(&shared)) {
                Ok(thread) => self.threads.push(thread),
                // Whoever needs a result makes it, so nothing is lost but time.
                Err(_) if self.threads.is_empty() => self.cancel(priority),
                Err(_) => {}
            }
        }
    }

    /// Drops the tasks of one priority that have not begun.
    pub fn cancel(&mut self, priority: Priority) {
        self.shared.0.lock().tasks[priority as usize].clear();
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.0.lock().closed = true;
        self.shared.1.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
