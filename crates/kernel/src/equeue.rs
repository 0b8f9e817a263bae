//! Event queues: the console's front for FreeBSD's `kqueue`.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult, assert_size, word};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{Monitor, Process, Thread, TimerId, Wait};

/// How many events may wait in a queue before a new one pushes out an old.
const MAX_UNREAD: usize = 1 << 16;

word! {
    /// A `SceKernelEqueue`.
    pub struct EqueueHandle(pub u64);
    /// The kind of an event's source.
    pub struct Filter(pub i16);
    /// How a registration behaves once its event has been read.
    pub struct EventFlags(pub u16);
}

impl From<EqueueHandle> for u32 {
    fn from(handle: EqueueHandle) -> Self {
        handle.0 as Self
    }
}

impl Filter {
    /// A descriptor can be read.
    pub const READ: Self = Self(-1);
    /// A descriptor can be written.
    pub const WRITE: Self = Self(-2);
    /// A file has changed.
    pub const FILE: Self = Self(-4);
    /// A periodic timer.
    pub const TIMER: Self = Self(-7);
    /// The title's own event.
    pub const USER: Self = Self(-11);
    /// A flip or a vertical blank.
    pub const VIDEO_OUT: Self = Self(-13);
    /// An interrupt from the GPU.
    pub const GRAPHICS: Self = Self(-14);
    /// A timer that fires once.
    pub const HR_TIMER: Self = Self(-15);
    /// A command of an AMPR buffer.
    pub const AMPR: Self = Self(-24);
    /// AMPR itself.
    pub const AMPR_SYSTEM: Self = Self(-30);
}

impl EventFlags {
    /// It stays ready.
    pub const LEVEL: Self = Self(0);
    /// It is deleted.
    pub const ONE_SHOT: Self = Self(0x10);
    /// It is not ready until it is triggered again, and its data starts again from zero.
    pub const CLEAR: Self = Self(0x20);
}

/// A `SceKernelEvent`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Event {
    /// Which source of its kind.
    pub ident: u64,
    /// The kind.
    pub filter: Filter,
    /// How it was registered.
    pub flags: EventFlags,
    /// Bits whose meaning depends on the kind.
    pub filter_flags: u32,
    /// A number whose meaning depends on the kind.
    pub data: i64,
    /// The title's own pointer.
    pub user_data: GuestAddr,
}

assert_size!(Event, 32);

/// What names a registration within a queue: a filter and an ident.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct EventKey(pub Filter, pub u64);

struct Registration {
    event: Event,
    triggered: bool,
    timer: Option<TimerId>,
}

#[derive(Default)]
struct State {
    registered: FxHashMap<EventKey, Registration>,
    /// What is ready, oldest first: a registration's own event, or one that was posted with its data.
    ready: VecDeque<(EventKey, Option<i64>)>,
}

/// A queue of events from the sources that are registered with it.
pub struct EventQueue {
    name: Arc<str>,
    state: Monitor<State>,
}

impl EventQueue {
    /// An empty queue.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), state: Monitor::default() }
    }

    /// Registers a source. If it is registered already, only its pointer changes.
    pub fn add(&self, key: EventKey, flags: EventFlags, user_data: GuestAddr) {
        let event = Event { ident: key.1, filter: key.0, flags, ..Event::default() };
        self.state.update(|state| {
            let registration = state.registered.entry(key);
            registration.or_insert(Registration { event, triggered: false, timer: None }).event.user_data = user_data;
        });
    }

    /// Registers a timer, or sets it afresh. Its data counts the periods that have passed.
    pub fn add_timer(self: &Arc<Self>, key: EventKey, first: Instant, period: Option<Duration>, user_data: GuestAddr) {
        self.add_timed(key, first, period, user_data, move |queue, periods| {
            queue.trigger(key, |event| event.data += periods as i64)
        });
    }

    /// Registers a source that has to be looked at. When it is ready, `poll` gives the event's data and bits.
    pub fn add_polled(
        self: &Arc<Self>,
        key: EventKey,
        period: Duration,
        user_data: GuestAddr,
        mut poll: impl FnMut() -> Option<(i64, u32)> + Send + 'static,
    ) {
        self.add_timed(key, Instant::now(), Some(period), user_data, move |queue, _| {
            poll().map_or(Ok(()), |(data, bits)| {
                queue.trigger(key, |event| (event.data, event.filter_flags) = (data, event.filter_flags | bits))
            })
        });
    }

    fn add_timed(
        self: &Arc<Self>,
        key: EventKey,
        first: Instant,
        period: Option<Duration>,
        user_data: GuestAddr,
        mut action: impl FnMut(&Self, u64) -> KernelResult + Send + 'static,
    ) {
        let _ = self.delete(key);
        self.add(key, if period.is_some() { EventFlags::CLEAR } else { EventFlags::ONE_SHOT }, user_data);
        let queue: Weak<Self> = Arc::downgrade(self);
        // The action fails only if the registration has just been deleted.
        let timer = Process::get()
            .timers()
            .set(first, period, move |periods| _ = queue.upgrade().map(|it| action(&it, periods)));
        if self.state.update(|state| state.registered.get_mut(&key).map(|it| it.timer = Some(timer))).is_none() {
            Process::get().timers().cancel(timer);
        }
    }

    /// Removes a registration, and its events that have not been read.
    pub fn delete(&self, key: EventKey) -> KernelResult {
        self.state.update(|state| {
            state.ready.retain(|(ready, _)| *ready != key);
            state.registered.remove(&key).map(drop).ok_or(Errno::ENOENT)
        })
    }

    /// Changes a registration's event and makes it ready. Triggers that come before it is read merge into one event.
    pub fn trigger(&self, key: EventKey, change: impl FnOnce(&mut Event)) -> KernelResult {
        self.state.update(|state| {
            let registration = state.registered.get_mut(&key).ok_or(Errno::ENOENT)?;
            change(&mut registration.event);
            if !std::mem::replace(&mut registration.triggered, true) {
                state.ready.push_back((key, None));
            }
            Ok(())
        })
    }

    /// Queues an event of its own for a registration. It never merges with another.
    pub fn post(&self, key: EventKey, data: i64) -> KernelResult {
        self.state.update(|state| {
            state.registered.get(&key).ok_or(Errno::ENOENT)?;
            if state.ready.len() >= MAX_UNREAD
                && let Some(oldest) = state.ready.iter().position(|it| it.1.is_some())
            {
                state.ready.remove(oldest);
                Process::get().warn("an event queue overflowed", "nobody reads it, so its oldest events are dropped");
            }
            state.ready.push_back((key, Some(data)));
            Ok(())
        })
    }

    /// Waits for between one and `most` events.
    pub fn wait(&self, thread: &Thread, most: usize, deadline: Option<Instant>) -> KernelResult<Vec<Event>> {
        let wait = Wait::new("event queue").named(&self.name).until(deadline);
        self.state.wait(thread, &wait, move |state| Some(state.read(most)).filter(|events| !events.is_empty()))
    }

    /// Fails every wait, now and later, and stops the timers.
    pub fn close(&self) {
        self.state.close(Errno::EBADF);
        self.state.update(std::mem::take);
    }
}

impl State {
    fn read(&mut self, most: usize) -> Vec<Event> {
        let mut events = Vec::new();
        for _ in 0..most.min(self.ready.len()) {
            let Some((key, posted)) = self.ready.pop_front() else { break };
            let Some(registration) = self.registered.get_mut(&key) else { continue };
            events.push(Event { data: posted.unwrap_or(registration.event.data), ..registration.event });
            match registration.event.flags {
                EventFlags::ONE_SHOT => drop(self.registered.remove(&key)),
                _ if posted.is_some() => {}
                EventFlags::LEVEL => self.ready.push_back((key, None)),
                _ => (registration.triggered, registration.event.data, registration.event.filter_flags) = (false, 0, 0),
            }
        }
        events
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some(timer) = self.timer {
            Process::get().timers().cancel(timer);
        }
    }
}
