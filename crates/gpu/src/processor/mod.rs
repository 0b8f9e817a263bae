//! The command processor: walks a queue's buffers and carries out their packets.

mod breakpoint;
mod capture;
mod control;
mod execute;
mod fetch;
mod memory;
mod streamed;

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use setebos_abi::GuestAddr;
use setebos_memory::AddressSpace;

pub(crate) use self::breakpoint::Breakpoint;
pub use self::breakpoint::SavedTarget;
pub use self::capture::Snapshot;
use self::capture::{Capture, Entry};
use self::fetch::{Cursor, Prefetch};
use crate::pm4::{self, Header, IndirectBuffer, Packet};
use crate::registers::{GE_MULTI_PRIM_IB_RESET_EN, Register, Registers};
use crate::{Error, Flip, Listener, Renderer, StreamError};

/// How deeply command buffers may call each other.
pub const MAX_NESTING: usize = 16;
/// How many buffers one submit may enter without ever waiting. More than this is taken for a cycle.
const MAX_BUFFERS: u64 = 1 << 20;

/// One of the GPU's queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QueueId {
    /// The one queue that can draw.
    Graphics,
    /// A compute queue, by the number that the title gave it.
    Compute(u8),
}

impl fmt::Display for QueueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Graphics => f.write_str("graphics"),
            Self::Compute(number) => write!(f, "compute {number:#x}"),
        }
    }
}

/// An entry of a queue's ring.
pub(crate) enum Work {
    Commands { address: GuestAddr, dwords: u32 },
    Flip(Flip),
    Register(Register, u32),
}

/// What all queues share.
pub(crate) struct Engine {
    pub renderer: Box<dyn Renderer>,
    pub listener: Arc<dyn Listener>,
    pub breakpoint: Breakpoint,
    space: &'static AddressSpace,
    started: Instant,
    /// How many flips are still to come before the frame that is captured.
    until_capture: Option<u64>,
    capture: Option<Capture>,
}

/// Why a queue stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// It has nothing left.
    Empty,
    /// It was parked, and still is.
    Waiting,
    /// It did some work, and may have more.
    Progressed,
}

/// What follows a packet.
enum Flow {
    Next,
    Skip(u32),
    Enter(IndirectBuffer),
    /// The packet waits on this address, and runs again later.
    Park(GuestAddr),
}

/// A queue's work and its place in it.
pub(crate) struct Queue {
    pub ring: VecDeque<Work>,
    stack: Vec<Cursor>,
    prefetch: Prefetch,
    buffers_entered: u64,
    /// What the current packet waits on.
    parked: Option<GuestAddr>,
    state: State,
}

/// What packets leave behind for later ones. It lasts across submits.
struct State {
    id: QueueId,
    registers: Registers,
    saved_context: Option<Box<[u32]>>,
    index_base: GuestAddr,
    index_length: u32,
    draw_base: GuestAddr,
    dispatch_base: Option<GuestAddr>,
    visible: bool,
    skip_predicated: bool,
    /// Whether the renderer, and not `registers`, has the size of streamed data.
    size_is_kept: bool,
    /// The flip that the stream has announced, for the interrupt that follows.
    flip: Flip,
    /// Holds a register table while it is loaded.
    table: Vec<u32>,
}

impl Queue {
    pub fn new(id: QueueId) -> Self {
        let state = State {
            id,
            registers: Registers::default(),
            saved_context: None,
            index_base: GuestAddr::NULL,
            index_length: 0,
            draw_base: GuestAddr::NULL,
            dispatch_base: None,
            visible: false,
            skip_predicated: false,
            size_is_kept: false,
            flip: Flip::default(),
            table: Vec::new(),
        };
        let (ring, stack, prefetch) = Default::default();
        Self { ring, stack, prefetch, buffers_entered: 0, parked: None, state }
    }

    pub fn id(&self) -> QueueId {
        self.state.id
    }

    /// Runs at most `budget` packets of one submit.
    pub fn run(&mut self, engine: &mut Engine, budget: u32) -> Stop {
        if matches!(engine.breakpoint, Breakpoint::Reached) {
            (self.stack, self.ring, self.parked) = Default::default();
        }
        if self.stack.is_empty() && self.ring.is_empty() {
            return Stop::Empty;
        }
        let _span = self.parked.is_none().then(|| tracing::trace_span!(target: "profile", "packets").entered());
        self.try_run(engine, budget).unwrap_or_else(|cause| {
            self.abandon(engine, cause);
            Stop::Progressed
        })
    }

    /// Gives up a wait that nothing can end. Returns whether the queue was waiting.
    pub fn abandon_wait(&mut self, engine: &mut Engine) -> bool {
        self.parked.map(|address| self.abandon(engine, Error::Stuck(address))).is_some()
    }

    fn abandon(&mut self, engine: &mut Engine, cause: Error) {
        engine.listener.error(self.locate(cause));
        self.stack.clear();
        self.parked = None;
    }

    fn locate(&self, cause: Error) -> StreamError {
        let cursor = self.stack.last().copied().unwrap_or_default();
        let packet = match self.prefetch.peek(cursor.address()) {
            _ if self.stack.is_empty() => "submit".to_owned(),
            Some(header) if header.dwords().is_ok() => format!("{:?}", header.opcode()),
            _ => "no packet".to_owned(),
        };
        StreamError { queue: self.state.id, buffer: cursor.start, offset: cursor.offset, packet, cause }
    }

    fn try_run(&mut self, engine: &mut Engine, budget: u32) -> Result<Stop, Error> {
        if self.stack.is_empty() {
            engine.resume()?;
            match self.ring.pop_front() {
                Some(Work::Commands { address, dwords }) => {
                    self.buffers_entered = 0;
                    self.enter(IndirectBuffer { address, dwords, chain: false })?;
                    // Alone among the registers, this one is known not to outlast a submit.
                    self.state.registers.set(GE_MULTI_PRIM_IB_RESET_EN, 0)?;
                }
                Some(Work::Flip(flip)) => engine.flip(flip)?,
                Some(Work::Register(register, value)) => self.state.registers.set(register, value)?,
                None => return Ok(Stop::Empty),
            }
        }
        self.prefetch.discard();
        for done in 0..budget {
            let Some(&cursor) = self.stack.last() else { break };
            if cursor.remaining() == 0 {
                self.stack.pop();
                continue;
            }
            let (flow, dwords) = self.step(engine, cursor)?;
            if let Flow::Park(address) = flow {
                self.buffers_entered = 0;
                let unchanged = self.parked.replace(address).is_some() && done == 0;
                return Ok(if unchanged { Stop::Waiting } else { Stop::Progressed });
            }
            if self.parked.take().is_some() {
                engine.resume()?;
            }
            self.advance(dwords, flow)?;
            if matches!(engine.breakpoint, Breakpoint::Reached) {
                break;
            }
        }
        Ok(Stop::Progressed)
    }

    /// Carries out the packet at `cursor`, and returns its size too.
    fn step(&mut self, engine: &mut Engine, cursor: Cursor) -> Result<(Flow, u32), Error> {
        let words = self.prefetch.packet(&mut *engine.renderer, cursor)?;
        let (header, dwords) = (Header(words[0]), words.len() as u32);
        if header.is_predicated() && self.state.skip_predicated {
            return Ok((Flow::Next, dwords));
        }
        let packet = pm4::decode(header, &words[1..])?;
        let (independent, may_change_commands) = (is_independent(&packet), may_change_commands(&packet));
        if engine.capture.is_some() {
            self.state.recall_size(engine)?;
            engine.capture.iter_mut().for_each(|capture| capture.enter(&self.state));
        }
        let outcome = self.state.execute(engine, packet, cursor.address());
        if let Some(capture) = &mut engine.capture
            && !matches!(outcome, Ok(Flow::Park(_)))
        {
            capture.record(Entry::of(&packet), words);
        }
        let flow = match outcome {
            Err(cause) if independent && !matches!(cause, Error::Device(_)) => {
                engine.renderer.warn("a draw or dispatch failed and was left out");
                engine.listener.error(self.locate(cause));
                Flow::Next
            }
            outcome => outcome?,
        };
        if may_change_commands && !matches!(flow, Flow::Park(_)) {
            self.prefetch.discard();
        }
        Ok((flow, dwords))
    }

    fn advance(&mut self, dwords: u32, flow: Flow) -> Result<(), Error> {
        if let Flow::Enter(IndirectBuffer { chain: false, .. }) = flow {
            Error::check_limit("the nesting of command buffers", self.stack.len() as u64, MAX_NESTING as u64)?;
        }
        if matches!(flow, Flow::Enter(_)) && self.buffers_entered >= MAX_BUFFERS {
            return Err(Error::Malformed("the command buffers form a cycle"));
        }
        let skipped = if let Flow::Skip(skipped) = flow { skipped } else { 0 };
        if let Some(cursor) = self.stack.last_mut() {
            cursor.offset += cursor.remaining().min(dwords + skipped);
        }
        if let Flow::Enter(buffer) = flow { self.enter(buffer) } else { Ok(()) }
    }

    fn enter(&mut self, buffer: IndirectBuffer) -> Result<(), Error> {
        if buffer.chain {
            self.stack.pop();
        }
        self.buffers_entered += 1;
        self.stack.push(Cursor { start: buffer.address, offset: 0, dwords: buffer.dwords });
        if buffer.address.is_aligned(4) { Ok(()) } else { Err(Error::Malformed("the buffer is not aligned")) }
    }
}

/// Whether the stream still makes sense if this packet fails.
fn is_independent(packet: &Packet<'_>) -> bool {
    use Packet::*;
    matches!(
        packet,
        DrawAuto { .. }
            | DrawStreamed
            | DrawIndexed { .. }
            | DrawIndexedOffset { .. }
            | DrawObjects { .. }
            | DrawIndirect { .. }
            | Dispatch { .. }
            | DispatchIndirect { .. }
    )
}

/// Whether commands that were fetched ahead may be stale after this packet.
fn may_change_commands(packet: &Packet<'_>) -> bool {
    use Packet::*;
    matches!(packet, Wait(_) | Take(_) | Rewind { .. } | Acquire { .. } | Write { .. } | Copy { .. })
}

impl Engine {
    pub fn new(space: &'static AddressSpace, renderer: Box<dyn Renderer>, listener: Arc<dyn Listener>) -> Self {
        let (started, until_capture) = (Instant::now(), listener.frame_to_capture());
        Self { renderer, listener, breakpoint: Breakpoint::Unset, space, started, until_capture, capture: None }
    }

    /// Takes note of what the CPU has written.
    fn resume(&mut self) -> Result<(), Error> {
        if let Some(capture) = &mut self.capture {
            // The stream's own writes must land first, or they would be taken for the CPU's later on.
            self.renderer.finish()?;
            capture.resume();
        }
        self.renderer.resume()
    }

    /// Takes the picture of a flip, and passes it on when the work before it is finished.
    fn flip(&mut self, flip: Flip) -> Result<(), Error> {
        let buffer = self.listener.flip_reached(flip);
        let picture = buffer.map(|buffer| self.renderer.scan_out(&buffer)).transpose();
        self.end_frame(buffer);
        self.begin_frame();
        // Even with no picture the flip must be reported, or the title would wait for it for ever.
        let (picture, outcome) = picture.map_or_else(|error| (None, Err(error)), |picture| (picture, Ok(())));
        let listener = Arc::clone(&self.listener);
        self.renderer.after(Box::new(move || listener.flip_ready(flip, picture)));
        let flushed = self.renderer.flush();
        self.renderer.end_frame();
        self.listener.frame_recorded(self.renderer.counters());
        flushed.and(outcome)
    }

    /// The GPU's clock, which runs at 100 MHz.
    fn clock(&self) -> u64 {
        (self.started.elapsed().as_nanos() / 10) as u64
    }
}
