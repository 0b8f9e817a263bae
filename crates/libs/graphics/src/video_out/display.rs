//! The display: the state of the port, and the thread that keeps the vertical blank and carries out flips.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use setebos_abi::{KernelResult, PAGE_SIZE, SceResult};
use setebos_gpu::{Flip, Gpu, Picture, ScanOut};
use setebos_kernel::{Clock, Monitor, Process, Thread, Wait};
use setebos_memory::{Place, Protection, Request, Usage};
use zerocopy::IntoBytes;

use super::buffers::Buffers;
use super::events::{Kind, Listeners};
use super::{BUFFERS, FlipStatus, Handle, LABELS, VblankStatus, errors, label};
use crate::hardware::Devices;

/// A sixtieth of 1.001 seconds.
const REFRESH: Duration = Duration::from_nanos(16_683_333);
const FIRST_HANDLE: i32 = 0x4e10_0100;
/// How many flips the CPU may have waiting.
const MAX_PENDING: u32 = 16;
/// The flip mode that does not wait for the vertical blank.
const IMMEDIATE: u8 = 2;
/// The flip mode of which several may share one vertical blank.
const MULTIPLE: u8 = 4;
/// Marks the mode of a flip that the CPU asked for, and that is therefore counted already.
const FROM_CPU: u8 = 0x80;

/// An open port.
#[derive(Default)]
pub(super) struct Port {
    handle: Handle,
    pub buffers: Buffers,
    pub listeners: Listeners,
    pub status: FlipStatus,
    /// How many vertical blanks pass unused between two flips.
    pub flip_rate: u32,
    /// How many flips of each buffer are on their way.
    pending: [u32; BUFFERS],
}

impl Port {
    /// Whether a buffer is on the screen or on its way there.
    pub fn is_busy(&self, index: u8) -> bool {
        self.status.buffer == i32::from(index) || self.pending[usize::from(index)] > 0
    }

    fn count(&mut self, flip: Flip, process: &Process) {
        self.status.pending += 1;
        self.status.pending_on_gpu += u32::from(flip.mode & FROM_CPU == 0);
        self.status.submit_counter = process.clock().process_counter();
        flip.buffer.inspect(|&index| self.pending[usize::from(index)] += 1);
    }
}

#[derive(Default)]
struct State {
    port: Option<Port>,
    opens: i32,
    vblank: VblankStatus,
}

enum Message {
    Ready(Flip, Option<Box<dyn Picture>>),
    /// Carry out every flip now, and then answer.
    Drain(Sender<()>),
}

pub(crate) struct Display {
    process: &'static Process,
    devices: &'static Devices,
    state: Monitor<State>,
    messages: Sender<Message>,
    /// Until the thread takes it.
    inbox: Mutex<Option<Receiver<Message>>>,
}

impl Display {
    pub fn new(process: &'static Process, devices: &'static Devices) -> KernelResult<Arc<Self>> {
        let request = Request::new(Place::Exactly(LABELS.align_down(PAGE_SIZE)), PAGE_SIZE, "flip labels");
        process.memory().map(Request { protection: Protection::SHARED, ..request }, Usage::System)?;
        let (messages, inbox) = mpsc::channel();
        Ok(Arc::new(Self { process, devices, state: Monitor::default(), messages, inbox: Mutex::new(Some(inbox)) }))
    }

    pub fn start(self: &Arc<Self>, gpu: Arc<Gpu>) -> std::io::Result<()> {
        let (display, inbox) = (Arc::clone(self), self.inbox.lock().take());
        let serve = move || inbox.into_iter().for_each(|inbox| display.serve(&gpu, &inbox));
        std::thread::Builder::new().name("display".to_owned()).spawn(serve).map(drop)
    }

    pub(super) fn open(&self) -> SceResult<Handle> {
        self.state.update(|state| {
            if state.port.is_some() {
                return Err(errors::RESOURCE_BUSY);
            }
            let handle = Handle(FIRST_HANDLE + (state.opens & 0xfff) * 0x100);
            state.opens = state.opens.wrapping_add(1);
            let status = FlipStatus { argument: -1, buffer: -1, ..FlipStatus::default() };
            state.port = Some(Port { handle, status, ..Port::default() });
            Ok(handle)
        })
    }

    /// Waits for the port's flips, and closes it.
    pub(super) fn close(&self, thread: &Thread, handle: Handle) -> SceResult {
        self.check_open(handle)?;
        let idle = |state: &mut State| state.port.as_ref().is_none_or(|port| port.status.pending == 0).then_some(());
        // A flip behind a wait that never ends must not keep the port open.
        _ = self.state.wait(thread, &Wait::new("the last flips").lasting(Duration::from_secs(5)), idle);
        self.state.update(|state| state.port.take_if(|port| port.handle == handle)).ok_or(errors::INVALID_HANDLE)?;
        (0..BUFFERS as u8).for_each(|index| self.set_label(index, 0));
        Ok(())
    }

    pub(super) fn with<T>(&self, handle: Handle, work: impl FnOnce(&mut Port) -> SceResult<T>) -> SceResult<T> {
        self.state.update(|state| {
            work(state.port.as_mut().filter(|port| port.handle == handle).ok_or(errors::INVALID_HANDLE)?)
        })
    }

    pub fn check_open(&self, handle: Handle) -> SceResult {
        self.with(handle, |_| Ok(()))
    }

    /// Index -1 blanks the screen, and -2 makes it black.
    pub fn check_flip(&self, handle: Handle, index: i32, mode: u32, argument: u64) -> SceResult<Flip> {
        self.with(handle, |port| {
            let mode =
                u8::try_from(mode).ok().filter(|mode| (1..=6).contains(mode)).ok_or(errors::INVALID_FLIP_MODE)?;
            let buffer = u8::try_from(index).ok().filter(|&index| port.buffers.get(index).is_some());
            if buffer.is_some() || matches!(index, -1 | -2) {
                Ok(Flip { buffer, mode, argument })
            } else {
                Err(errors::INVALID_INDEX)
            }
        })
    }

    /// Counts a flip that the CPU asks for, and returns what to queue.
    pub(super) fn accept(&self, handle: Handle, flip: Flip) -> SceResult<Flip> {
        let flip = Flip { mode: flip.mode | FROM_CPU, ..flip };
        self.with(handle, |port| {
            if port.status.pending >= MAX_PENDING {
                return Err(errors::FLIP_QUEUE_FULL);
            }
            port.count(flip, self.process);
            flip.buffer.inspect(|&index| self.set_label(index, 1));
            Ok(flip)
        })
    }

    pub fn flip_reached(&self, flip: Flip) -> Option<ScanOut> {
        self.state.update(|state| {
            let port = state.port.as_mut()?;
            if flip.mode & FROM_CPU == 0 {
                port.count(flip, self.process);
            }
            port.buffers.get(flip.buffer?)
        })
    }

    pub fn flip_ready(&self, flip: Flip, picture: Option<Box<dyn Picture>>) {
        drop(self.messages.send(Message::Ready(flip, picture)));
    }

    /// Carries out the flips that are ready, without waiting for vertical blanks.
    pub fn drain(&self, patience: Duration) {
        let (done, drained) = mpsc::channel();
        drop(self.messages.send(Message::Drain(done)));
        _ = drained.recv_timeout(patience);
    }

    pub(super) fn vblank_status(&self) -> VblankStatus {
        self.state.read(|state| state.vblank)
    }

    pub(super) fn wait_for_vblank(&self, thread: &Thread) -> SceResult {
        let seen = self.vblank_status().count;
        if !self.devices.throttled {
            self.vblank();
        }
        Ok(self
            .state
            .wait(thread, &Wait::new("the vertical blank"), move |state| (state.vblank.count != seen).then_some(()))?)
    }

    fn set_label(&self, index: u8, value: u64) {
        // The title could only have broken this by unmapping the system's page.
        label(index).inspect(|&address| _ = self.process.memory().poke(address, value.as_bytes()));
    }

    /// Counts a vertical blank, and returns the flip rate.
    fn vblank(&self) -> u32 {
        let clock = self.process.clock();
        self.state.update(|state| {
            let (count, time) = (state.vblank.count + 1, clock.process_time().as_micros() as u64);
            state.vblank = VblankStatus { count, time, tsc: Clock::tsc(), counter: clock.process_counter(), flags: 0 };
            let Some(port) = &mut state.port else { return 0 };
            port.listeners.raise(Kind::BeforeVblank, count);
            port.listeners.raise(Kind::Vblank, count);
            port.flip_rate
        })
    }

    fn serve(&self, gpu: &Gpu, inbox: &Receiver<Message>) {
        let mut ready = VecDeque::new();
        let (mut next_vblank, mut since_flip) = (Instant::now() + REFRESH, u32::MAX);
        let mode = |(flip, _): &mut (Flip, _)| flip.mode & !FROM_CPU;
        loop {
            match inbox.recv_timeout(Clock::precisely(next_vblank.saturating_duration_since(Instant::now()))) {
                Ok(Message::Ready(flip, picture)) => ready.push_back((flip, picture)),
                Ok(Message::Drain(done)) => {
                    ready.drain(..).for_each(|flip| self.carry_out(gpu, flip));
                    _ = done.send(());
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let now = Instant::now();
            if now >= next_vblank {
                // After a stall the blanks that were missed are dropped, and the phase is kept.
                next_vblank += REFRESH * (1 + (now - next_vblank).div_duration_f64(REFRESH) as u32);
                since_flip = since_flip.saturating_add(1);
                let mut due = since_flip > self.vblank();
                while let Some(flip) = ready.pop_front_if(|_| due) {
                    self.carry_out(gpu, flip);
                    (since_flip, due) = (0, ready.front_mut().is_some_and(|next| mode(next) == MULTIPLE));
                }
            }
            while let Some(flip) = ready.pop_front_if(|flip| !self.devices.throttled || mode(flip) == IMMEDIATE) {
                self.carry_out(gpu, flip);
            }
        }
    }

    fn carry_out(&self, gpu: &Gpu, (flip, picture): (Flip, Option<Box<dyn Picture>>)) {
        let clock = self.process.clock();
        let (time, counter) = (clock.process_time().as_micros() as u64, clock.process_counter());
        self.devices.screen.flip(picture.as_deref());
        drop(picture);
        self.state.update(|state| {
            let Some(port) = &mut state.port else { return };
            let status = &mut port.status;
            let left = std::mem::replace(&mut status.buffer, flip.buffer.map_or(-1, i32::from));
            (status.count, status.time, status.counter, status.argument) =
                (status.count + 1, time, counter, flip.argument as i64);
            status.pending = status.pending.saturating_sub(1);
            status.pending_on_gpu = status.pending_on_gpu.saturating_sub(u32::from(flip.mode & FROM_CPU == 0));
            if let Some(pending) = flip.buffer.map(|index| &mut port.pending[usize::from(index)]) {
                *pending = pending.saturating_sub(1);
            }
            u8::try_from(left).ok().filter(|&index| !port.is_busy(index)).inspect(|&index| self.set_label(index, 0));
            port.listeners.raise(Kind::Flip, flip.argument);
        });
        gpu.wake();
    }
}
