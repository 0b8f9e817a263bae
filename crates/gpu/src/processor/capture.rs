//! Turns one frame into a job.
//!
//! The job holds the packets as they ran, with calls, waits and conditions resolved, so that it needs no CPU to take
//! part. Each stretch of one queue's packets becomes a submit, and starts by setting all that queue's state.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use setebos_abi::{GuestAddr, PAGE_SIZE};
use setebos_memory::AddressSpace;
use setebos_tiling::Layout;
use zerocopy::IntoBytes;

use super::{Engine, QueueId, State};
use crate::job::{ElementType, Expect, Job, Region, Residency, Step, VERSION};
use crate::pm4::{Header, Opcode, Packet};
use crate::registers::Register;
use crate::{Error, ScanOut};

/// The most memory that a capture holds.
const MAX_BYTES: u64 = 2 << 30;
/// Where the search for a place for the commands starts.
const COMMANDS: GuestAddr = GuestAddr(0x70_0000_0000);
/// The most bytes of one write step.
const MAX_WRITE: usize = 16 << 20;

/// Each page of guest memory that a frame uses, as it was when the frame first reached it.
pub struct Snapshot {
    space: &'static AddressSpace,
    pages: Mutex<Pages>,
}

#[derive(Default)]
struct Pages {
    /// The first bytes of each page, and the latest if they differ.
    copies: BTreeMap<GuestAddr, (Vec<u8>, Option<Vec<u8>>)>,
    seen: HashSet<(GuestAddr, u64)>,
    /// The global data share, until the first stretch takes it.
    gds: Vec<u32>,
    residency: Residency,
}

impl Snapshot {
    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives it the global data share, as the frame finds it.
    pub fn keep_gds(&self, bytes: &[u8]) {
        self.pages().gds = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    }

    /// Gives it what the renderer has learnt that shaders reach.
    pub fn keep_residency(&self, residency: Residency) {
        self.pages().residency = residency;
    }

    /// Says that the GPU is about to use a mapped range.
    #[cold]
    pub fn touch(&self, address: GuestAddr, size: u64) {
        let mut pages = self.pages();
        if !pages.seen.insert((address, size)) {
            return;
        }
        for page in (address.align_down(PAGE_SIZE).0..address.0 + size).step_by(PAGE_SIZE as usize).map(GuestAddr) {
            if !pages.copies.contains_key(&page) && pages.copies.len() as u64 <= MAX_BYTES / PAGE_SIZE {
                let mut bytes = vec![0; PAGE_SIZE as usize];
                pages.copies.extend(self.space.peek(page, &mut bytes).ok().map(|()| (page, (bytes, None))));
            }
        }
    }

    /// Writes for the bytes that have changed since the last call, and for no others: those may be the GPU's.
    fn changes(&self) -> Vec<Step> {
        let (mut steps, mut now) = (Vec::new(), vec![0; PAGE_SIZE as usize]);
        for (&page, (first, latest)) in &mut self.pages().copies {
            let before = latest.as_ref().unwrap_or(first);
            if self.space.peek(page, &mut now).is_ok() && now != *before {
                for (offset, byte) in now.iter().enumerate().filter(|&(offset, &byte)| byte != before[offset]) {
                    append(&mut steps, page + offset as u64, std::slice::from_ref(byte));
                }
                *latest = Some(now.clone());
            }
        }
        steps
    }
}

/// Adds a write, joining it to the last where it can.
fn append(steps: &mut Vec<Step>, at: GuestAddr, bytes: &[u8]) {
    match steps.last_mut() {
        Some(Step::Write { address, data }) if *address + data.len() as u64 == at && data.len() < MAX_WRITE => {
            data.extend(bytes)
        }
        _ => steps.push(Step::Write { address: at, data: bytes.to_vec() }),
    }
}

/// What a packet leaves in a capture.
pub(super) enum Entry {
    Itself,
    Nothing,
    Barrier,
    /// The state that it leaves.
    State,
}

impl Entry {
    pub fn of(packet: &Packet<'_>) -> Self {
        use Packet::*;
        match packet {
            Nop | Call(_) | Branch { .. } | SkipIfZero { .. } | SetPredication(_) | Rewind { .. } => Self::Nothing,
            Wait(_) => Self::Barrier,
            ClearState(_) => Self::State,
            _ => Self::Itself,
        }
    }
}

struct Stretch {
    queue: QueueId,
    /// What the CPU wrote just before.
    writes: Vec<Step>,
    words: Vec<u32>,
}

impl Stretch {
    fn add(&mut self, opcode: Opcode, flags: u32, body: &[u32]) {
        self.words.push(Header::new(opcode, body.len() as u32 + 1).0 | flags);
        self.words.extend(body);
    }

    fn set_gds(&mut self, words: &[u32]) {
        const TO_GDS: u32 = 3 << 8;
        for (offset, part) in (0..).step_by(4096).zip(words.chunks(1024)) {
            self.add(Opcode::WRITE_DATA, 0, &[&[TO_GDS, offset, 0], part].concat());
        }
    }

    fn set_state(&mut self, state: &State) {
        let spaces = [
            (Opcode::SET_SH_REG, Register::SHADER, 0..0x400),
            (Opcode::SET_CONTEXT_REG, Register::CONTEXT, 0..0x400),
            (Opcode::SET_UCONFIG_REG, Register::USER_CONFIG, 0x200..0x400),
        ];
        for (opcode, space, offsets) in spaces {
            let body: Vec<u32> =
                [offsets.start].into_iter().chain(offsets.map(|it| state.registers[space + it])).collect();
            self.add(opcode, 0, &body);
        }
        let halves = |address: GuestAddr| [address.0 as u32, (address.0 >> 32) as u32];
        self.add(Opcode::INDEX_BASE, 0, &halves(state.index_base));
        self.add(Opcode::INDEX_BUFFER_SIZE, 0, &[state.index_length]);
        for (for_compute, base) in [(0, Some(state.draw_base)), (2, state.dispatch_base)] {
            base.map(halves)
                .into_iter()
                .for_each(|[low, high]| self.add(Opcode::SET_BASE, for_compute, &[1, low, high]));
        }
    }
}

pub(super) struct Capture {
    snapshot: Arc<Snapshot>,
    stretches: Vec<Stretch>,
    /// The queue whose packets go on the last stretch, unless that is over.
    open: Option<QueueId>,
    writes: Vec<Step>,
}

impl Capture {
    pub fn resume(&mut self) {
        self.writes.extend(self.snapshot.changes());
        self.open = None;
    }

    /// A queue is about to run a packet.
    #[cold]
    pub fn enter(&mut self, state: &State) {
        if self.open.replace(state.id) != Some(state.id) {
            let mut stretch = Stretch { queue: state.id, writes: std::mem::take(&mut self.writes), words: Vec::new() };
            stretch.set_gds(&std::mem::take(&mut self.snapshot.pages().gds));
            stretch.set_state(state);
            self.stretches.push(stretch);
        }
    }

    /// It has run it.
    #[cold]
    pub fn record(&mut self, entry: Entry, words: &[u32]) {
        let (Some(_), Some(stretch)) = (self.open, self.stretches.last_mut()) else { return };
        match entry {
            Entry::Itself => stretch.words.extend(words),
            Entry::Nothing => {}
            Entry::Barrier => stretch.add(Opcode::PFP_SYNC_ME, 0, &[0]),
            Entry::State => self.open = None,
        }
    }

    fn into_job(self, expect: Option<Expect>) -> Result<Job, Error> {
        let Pages { copies: pages, residency, .. } = std::mem::take(&mut *self.snapshot.pages());
        Error::check_limit("the memory of a captured frame", pages.len() as u64 * PAGE_SIZE, MAX_BYTES)?;
        let size =
            self.stretches.iter().map(|it| 4 * it.words.len() as u64).sum::<u64>().max(1).next_multiple_of(PAGE_SIZE);
        let mut address = COMMANDS;
        while let Some((&page, _)) = pages.range(address..address + size).next_back() {
            address = page + PAGE_SIZE;
        }
        let (mut steps, mut writes) = (vec![Step::Map(Region { address, size })], Vec::new());
        for (page, (bytes, _)) in pages {
            match steps.last_mut() {
                Some(Step::Map(region)) if region.range().end == page => region.size += PAGE_SIZE,
                _ => steps.push(Step::Map(Region { address: page, size: PAGE_SIZE })),
            }
            if bytes.iter().any(|&byte| byte != 0) {
                append(&mut writes, page, &bytes);
            }
        }
        let mark = || Step::Mark { label: "frame".to_owned() };
        let resident = (residency != Residency::default()).then_some(Step::Resident(residency));
        steps.extend(writes.into_iter().chain(resident).chain([mark()]));
        for Stretch { queue, writes, words } in self.stretches {
            // The write also keeps this submit from starting before the last has finished.
            let commands = Step::Write { address, data: words.as_bytes().to_vec() };
            steps.extend(
                writes.into_iter().chain([commands, Step::Submit { queue, address, dwords: words.len() as u32 }]),
            );
            address += 4 * words.len() as u64;
        }
        steps.extend(self.writes.into_iter().chain([mark()]).chain(expect.map(Step::Expect)));
        Ok(Job { version: VERSION, name: "capture".to_owned(), steps })
    }
}

impl Engine {
    /// Starts the capture, if this is its frame.
    pub(crate) fn begin_frame(&mut self) {
        let due = self.until_capture == Some(0) || self.listener.wants_capture();
        self.until_capture = self.until_capture.and_then(|flips| flips.checked_sub(1));
        if due {
            let snapshot = Arc::new(Snapshot { space: self.space, pages: Mutex::default() });
            match self.renderer.watch(Some(Arc::clone(&snapshot))) {
                Ok(()) => {
                    self.capture = Some(Capture { snapshot, stretches: Vec::new(), open: None, writes: Vec::new() })
                }
                Err(error) => self.listener.captured(Err(error)),
            }
        }
    }

    /// Ends the capture, if there is one. The job expects the display buffer to be as it is now.
    pub(super) fn end_frame(&mut self, shown: Option<ScanOut>) {
        let Some(capture) = self.capture.take() else { return };
        let read = |shown: ScanOut| {
            let address = GuestAddr(shown.surface.mode.split_address(shown.address.0).0);
            let mut data = vec![0; Layout::new(shown.surface)?.total_bytes() as usize];
            self.renderer.read(address, &mut data)?;
            Ok(Expect { address, element: ElementType::U8, data, tolerance: 0.0, ulps: 0, outliers: 0 })
        };
        let expect: Result<_, Error> = shown.map(read).transpose();
        let job = self.renderer.watch(None).and(expect).and_then(|expect| capture.into_job(expect));
        self.listener.captured(job);
    }
}
