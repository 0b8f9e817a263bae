//! Host threads that do a title's input and output behind its back.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use setebos_abi::{Errno, KernelResult};

type Job = Box<dyn FnOnce() + Send>;

/// A queue of jobs. Its threads start as they are needed; with one, jobs finish in order.
pub struct Workers {
    name: &'static str,
    most: usize,
    shared: Arc<(Mutex<State>, Condvar)>,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    started: usize,
    idle: usize,
}

impl Workers {
    pub fn new(name: &'static str, most: usize) -> Self {
        Self { name, most, shared: Arc::default() }
    }

    pub fn submit(&self, job: impl FnOnce() + Send + 'static) -> KernelResult {
        let mut state = self.shared.0.lock();
        if state.idle <= state.jobs.len() && state.started < self.most {
            let shared = self.shared.clone();
            match std::thread::Builder::new().name(self.name.into()).spawn(move || work(&shared.0, &shared.1)) {
                Ok(_) => state.started += 1,
                Err(_) if state.started == 0 => return Err(Errno::EAGAIN),
                Err(_) => {}
            }
        }
        state.jobs.push_back(Box::new(job));
        drop(state);
        self.shared.1.notify_one();
        Ok(())
    }
}

fn work(state: &Mutex<State>, arrived: &Condvar) {
    loop {
        let mut state = state.lock();
        state.idle += 1;
        arrived.wait_while(&mut state, |state| state.jobs.is_empty());
        state.idle -= 1;
        let job = state.jobs.pop_front();
        drop(state);
        job.into_iter().for_each(|job| job());
    }
}
