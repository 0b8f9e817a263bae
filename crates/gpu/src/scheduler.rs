//! The command processor's thread, and the handle that feeds it.

use std::ops::Range;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use setebos_abi::GuestAddr;
use setebos_memory::{AddressSpace, BackingAddr, Observer, Region};

use crate::processor::{Breakpoint, Engine, Queue, SavedTarget, Stop, Work};
use crate::registers::Register;
use crate::{Error, Flip, Forecast, Listener, QueueId, Renderer, StreamError};

/// How many packets a queue runs before the others, and callers, get a turn.
const TURN: u32 = 2048;
/// How often parked queues look at their labels, which the CPU writes without telling anyone.
const POLL: Duration = Duration::from_micros(200);

type Call = Box<dyn FnOnce(&mut Scheduler) + Send>;

enum Message {
    Work(QueueId, Work),
    Call(Call),
    Wake,
    Stop,
}

/// The GPU. Its methods may be called from any thread but its own.
pub struct Gpu {
    messages: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Gpu {
    /// Starts the command processor, and makes it the observer of `space`.
    pub fn start(
        space: &'static AddressSpace,
        renderer: Box<dyn Renderer>,
        listener: Arc<dyn Listener>,
    ) -> std::io::Result<Arc<Self>> {
        let (messages, inbox) = mpsc::channel();
        let scheduler =
            Scheduler { engine: Engine::new(space, renderer, listener), queues: Vec::new(), busy: Duration::ZERO };
        // Drivers compile shaders on this stack.
        let builder = thread::Builder::new().name("gpu commands".to_owned()).stack_size(64 << 20);
        let gpu = Arc::new(Self { messages, thread: Some(builder.spawn(move || scheduler.serve(&inbox))?) });
        space.observe(Some(Arc::new(Watcher(Arc::downgrade(&gpu)))));
        Ok(gpu)
    }

    /// Queues a command buffer, and returns at once.
    pub fn submit(&self, queue: QueueId, address: GuestAddr, dwords: u32) {
        self.send(Message::Work(queue, Work::Commands { address, dwords }));
    }

    /// Queues a flip behind the graphics queue's work.
    pub fn flip(&self, flip: Flip) {
        self.send(Message::Work(QueueId::Graphics, Work::Flip(flip)));
    }

    /// Queues a write to one of the graphics queue's registers, as the system's driver makes them.
    pub fn set_register(&self, register: Register, value: u32) {
        self.send(Message::Work(QueueId::Graphics, Work::Register(register, value)));
    }

    /// Says that a shader may soon be used, and returns at once.
    pub fn expect(&self, forecast: Forecast) {
        self.send(Message::Call(Box::new(move |scheduler| scheduler.engine.renderer.expect(forecast))));
    }

    /// Waits until every queue is empty or parked, and the work so far is finished.
    pub fn settle(&self) -> Result<(), Error> {
        self.call(Scheduler::settle)?
    }

    /// Says that a label has changed, so that a queue that waits on it need not wait for its next poll.
    pub fn wake(&self) {
        self.send(Message::Wake);
    }

    /// Waits until all queued work is finished. The caller writes no labels meanwhile, so a queue that still waits
    /// at the end is reported as stuck and drops its submit.
    pub fn finish(&self) -> Result<(), Error> {
        self.call(Scheduler::drain)?
    }

    /// Finishes, and then gives the queues and the renderer their first state again.
    pub fn reset(&self) -> Result<(), Error> {
        self.call(|scheduler| {
            let drained = scheduler.drain();
            scheduler.queues.clear();
            scheduler.engine.breakpoint = Breakpoint::Unset;
            scheduler.engine.renderer.reset().and(drained)
        })?
    }

    /// Stops all queues after this many draws and one more, until the next [`reset`](Self::reset). The receiver gets
    /// that draw's targets.
    pub fn stop_at_draw(&self, earlier: u64) -> Receiver<Result<Vec<SavedTarget>, Error>> {
        let (sender, targets) = mpsc::channel();
        self.send(Message::Call(Box::new(move |scheduler| {
            scheduler.engine.breakpoint = Breakpoint::After(earlier, sender)
        })));
        targets
    }

    /// How long the command processor has spent on packets and on submitting their work, stalls included.
    pub fn busy_time(&self) -> Result<Duration, Error> {
        self.call(|scheduler| scheduler.busy)
    }

    /// Calls the renderer on the GPU's thread, between two packets, and waits for the answer.
    pub fn with_renderer<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut dyn Renderer) -> T + Send + 'static,
    ) -> Result<T, Error> {
        self.call(|scheduler| call(&mut *scheduler.engine.renderer))
    }

    fn call<T: Send + 'static>(&self, call: impl FnOnce(&mut Scheduler) -> T + Send + 'static) -> Result<T, Error> {
        let (reply, answer) = mpsc::sync_channel(1);
        self.send(Message::Call(Box::new(move |scheduler| drop(reply.send(call(scheduler))))));
        answer.recv().map_err(|_| Error::Device("the command processor has stopped".to_owned()))
    }

    fn send(&self, message: Message) {
        // If the thread has died, the next call that needs an answer says so.
        drop(self.messages.send(message));
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.send(Message::Stop);
        if let Some(thread) = self.thread.take().filter(|thread| thread.thread().id() != thread::current().id()) {
            drop(thread.join());
        }
    }
}

/// Passes what the address space observes to the renderer.
struct Watcher(Weak<Gpu>);

impl Watcher {
    fn tell(&self, what: &'static str, call: impl FnOnce(&mut dyn Renderer) -> Result<(), Error> + Send + 'static) {
        let Some(gpu) = self.0.upgrade() else { return };
        // With the thread gone, nothing holds newer bytes.
        _ = gpu.call(move |scheduler| {
            let outcome = call(&mut *scheduler.engine.renderer);
            scheduler.report(what, outcome);
        });
    }
}

impl Observer for Watcher {
    fn touching(&self, pages: Range<BackingAddr>) {
        self.tell("read-back", |renderer| renderer.release(pages));
    }

    fn unmapping(&self, &region: &Region) {
        self.tell("unmapping", move |renderer| renderer.forget(&region));
    }
}

struct Scheduler {
    engine: Engine,
    queues: Vec<Queue>,
    busy: Duration,
}

impl Scheduler {
    fn serve(mut self, inbox: &Receiver<Message>) {
        self.engine.begin_frame();
        loop {
            let message = match inbox.try_recv() {
                Ok(message) => Some(message),
                Err(TryRecvError::Disconnected) => return,
                Err(TryRecvError::Empty) => self.work_or_sleep(inbox),
            };
            match message {
                Some(Message::Work(id, work)) => self.queue(id).ring.push_back(work),
                Some(Message::Call(call)) => call(&mut self),
                Some(Message::Wake) | None => {}
                Some(Message::Stop) => return,
            }
        }
    }

    fn work_or_sleep(&mut self, inbox: &Receiver<Message>) -> Option<Message> {
        let stop = self.take_turns();
        if stop == Stop::Progressed {
            return None;
        }
        self.flush();
        match inbox.recv_timeout(if stop == Stop::Waiting { POLL } else { Duration::MAX }) {
            Ok(message) => Some(message),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Message::Stop),
        }
    }

    fn flush(&mut self) {
        let start = Instant::now();
        let flushed = self.engine.renderer.flush();
        self.busy += start.elapsed();
        self.report("end of submit", flushed);
    }

    /// Reports a failure that belongs to no packet.
    fn report(&self, what: &str, outcome: Result<(), Error>) {
        if let Err(cause) = outcome {
            let (queue, packet) = (QueueId::Graphics, what.to_owned());
            self.engine.listener.error(StreamError { queue, buffer: GuestAddr::NULL, offset: 0, packet, cause });
        }
    }

    /// Gives each queue a turn. The answer is that of the busiest.
    fn take_turns(&mut self) -> Stop {
        let start = Instant::now();
        let stop = self.queues.iter_mut().fold(Stop::Empty, |busiest, queue| match queue.run(&mut self.engine, TURN) {
            Stop::Empty => busiest,
            Stop::Waiting if busiest == Stop::Progressed => busiest,
            stop => stop,
        });
        self.busy += start.elapsed();
        stop
    }

    fn settle(&mut self) -> Result<(), Error> {
        while self.take_turns() == Stop::Progressed {}
        self.flush();
        self.engine.renderer.finish()
    }

    fn drain(&mut self) -> Result<(), Error> {
        loop {
            self.settle()?;
            match self.take_turns() {
                Stop::Empty => return Ok(()),
                Stop::Waiting => _ = self.queues.iter_mut().any(|queue| queue.abandon_wait(&mut self.engine)),
                Stop::Progressed => {}
            }
        }
    }

    fn queue(&mut self, id: QueueId) -> &mut Queue {
        let index = self.queues.iter().position(|queue| queue.id() == id).unwrap_or_else(|| {
            self.queues.push(Queue::new(id));
            self.queues.len() - 1
        });
        &mut self.queues[index]
    }
}
