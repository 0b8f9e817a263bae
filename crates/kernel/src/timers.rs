//! Work that is due later, run by one host thread.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use crate::Clock;

/// A timer that has been set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimerId(u64);

struct Timer {
    period: Option<Duration>,
    action: Box<dyn FnMut(u64) + Send>,
}

/// The process's timers.
#[derive(Default)]
pub struct Timers {
    state: Mutex<State>,
    runner: OnceLock<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct State {
    issued: u64,
    due: FxHashMap<TimerId, Instant>,
    queue: BTreeMap<(Instant, TimerId), Timer>,
}

impl Timers {
    /// Runs `action` at `first`, and then every `period`. It is told how many periods have passed, and must not block.
    pub fn set(
        &'static self,
        first: Instant,
        period: Option<Duration>,
        action: impl FnMut(u64) + Send + 'static,
    ) -> TimerId {
        let runner = self.runner.get_or_init(|| {
            let started = thread::Builder::new().name("timers".into()).spawn(|| self.run());
            started
                .inspect_err(|error| {
                    tracing::error!("no timer will fire, because the host cannot start a thread: {error}")
                })
                .ok()
        });
        let mut state = self.state.lock();
        state.issued += 1;
        let id = TimerId(state.issued);
        state.due.insert(id, first);
        state.queue.insert((first, id), Timer { period: period.filter(|it| !it.is_zero()), action: Box::new(action) });
        drop(state);
        runner.iter().for_each(|runner| runner.thread().unpark());
        id
    }

    /// When a timer fires next, if it ever will.
    pub fn due(&self, id: TimerId) -> Option<Instant> {
        self.state.lock().due.get(&id).copied()
    }

    /// Stops a timer. An action that has begun still finishes.
    pub fn cancel(&self, id: TimerId) {
        let mut state = self.state.lock();
        if let Some(due) = state.due.remove(&id) {
            state.queue.remove(&(due, id));
        }
    }

    fn run(&self) {
        crate::os::sharpen_timers();
        let mut state = self.state.lock();
        loop {
            let Some(entry) = state.queue.first_entry() else {
                MutexGuard::unlocked(&mut state, thread::park);
                continue;
            };
            let ((due, id), now) = (*entry.key(), Instant::now());
            if now < due {
                MutexGuard::unlocked(&mut state, || thread::park_timeout(Clock::precisely(due - now)));
                continue;
            }
            let mut timer = entry.remove();
            let periods = timer.period.map_or(1, |period| (now - due).as_nanos() / period.as_nanos() + 1);
            let next = timer.period.and_then(|period| due.checked_add(period.checked_mul(periods.try_into().ok()?)?));
            match next {
                Some(next) => state.due.insert(id, next),
                None => state.due.remove(&id),
            };
            MutexGuard::unlocked(&mut state, || (timer.action)(periods as u64));
            if let Some(&next) = state.due.get(&id) {
                state.queue.insert((next, id), timer);
            }
        }
    }
}
