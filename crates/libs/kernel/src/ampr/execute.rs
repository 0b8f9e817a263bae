//! Runs a buffer's commands, on a host thread.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult, PAGE_SIZE, PhysAddr, Ptr};
use setebos_kernel::{Clock, EqueueHandle, EventKey, Filter, Process};
use setebos_memory::{Access, MemoryType, Place, Protection, Request, Usage, windows};

use super::command::Command::{self, *};
use super::files::FileIds;
use crate::equeue::queue;

const POLL: Duration = Duration::from_micros(50);

static COUNTERS: [AtomicU32; 256] = [const { AtomicU32::new(0) }; 256];

/// The direct memory that the title has given for mappings that name none.
pub struct Supply {
    pub given: AtomicU64,
    mapped: Mutex<u64>,
}

pub static SUPPLY: Supply = Supply { given: AtomicU64::new(0), mapped: Mutex::new(0) };

/// Where the last read ended.
#[derive(Default)]
struct Cursor {
    file: u64,
    to: u64,
    offset: u64,
}

/// Runs the records, and tells `failed` of the first failure and the offset of its record. What follows a failure is
/// skipped, but for the commands that tell the title that the buffer is done: it would wait for ever without them.
pub fn run(records: &[u8], failed: impl FnOnce(Errno, usize)) {
    let (mut cursor, mut failed, mut offset) = (Cursor::default(), Some(failed), 0);
    while offset < records.len() {
        let (result, size) = match Command::decode(&records[offset..]) {
            None => (Err(Errno::EINVAL), records.len()),
            Some((command @ (Event { .. } | Write { .. } | SetCounter { .. }), size)) => {
                (cursor.execute(command), size)
            }
            Some((command, size)) => (if failed.is_some() { cursor.execute(command) } else { Ok(()) }, size),
        };
        if let Err(errno) = result
            && let Some(failed) = failed.take()
        {
            failed(errno, offset);
        }
        offset += size;
    }
}

impl Cursor {
    fn execute(&mut self, command: Command) -> KernelResult {
        let counter = |index: u64| u64::from(COUNTERS[index as usize % 256].load(Ordering::SeqCst));
        match command {
            Skip { .. } => Ok(()),
            Read { file, to, size, offset } | ReadFar { file, to, size, offset } => self.read(file, to, size, offset),
            Gather { size, offset } | GatherFar { size, offset } => self.read(self.file, self.to, size, offset),
            Scatter { to, size } => self.read(self.file, to, size, self.offset),
            GatherScatter { to, size, offset } | GatherScatterFar { to, size, offset } => {
                self.read(self.file, to, size, offset)
            }
            Event { queue: handle, id, data } => {
                queue(Process::get(), EqueueHandle(handle))?.post(EventKey(Filter::AMPR, id as i32 as u64), data as i64)
            }
            Write { address, value } => write(address, value),
            WriteTime { address } => write(address, Clock::tsc()),
            WriteCounters { address, counter: first, count } => {
                write(address, (0..count.min(2)).map(|index| counter(first + index) << (32 * index)).sum())
            }
            SetCounter { counter, value } => {
                COUNTERS[counter as usize].store(value as u32, Ordering::SeqCst);
                Ok(())
            }
            WaitForAddress { address, value, comparison } => wait(value, comparison, || {
                let mut bytes = [0; 8];
                Process::get().memory().read(GuestAddr(address), &mut bytes)?;
                Ok(u64::from_le_bytes(bytes))
            }),
            WaitForCounter { counter: index, value, comparison } => wait(value, comparison, || Ok(counter(index))),
            Map { page, pages, kind, protection } | MapShort { page, pages, kind, protection } => {
                remap(range(page, pages)?, Some((MemoryType(kind as i32), protection, None)))
            }
            MapDirect { page, pages, kind, protection, physical }
            | MapDirectShort { page, pages, kind, protection, physical } => remap(
                range(page, pages)?,
                Some((MemoryType(kind as i32), protection, Some(PhysAddr(physical * PAGE_SIZE)))),
            ),
            Unmap { page, pages } => remap(range(page, pages)?, None),
        }
    }

    /// A read may end early at the end of its file.
    fn read(&mut self, file: u64, to: u64, size_less_one: u64, offset: u64) -> KernelResult {
        let (size, open) = (size_less_one + 1, FileIds::get().open(file as u32)?);
        *self = Self { file, to: to + size, offset: offset + size };
        Process::get().memory().prepare(GuestAddr(to), size, Access::Write)?;
        open.read(Ptr::new(GuestAddr(to)).bytes_mut(size)?, Some(offset)).map(drop)
    }
}

fn write(address: u64, value: u64) -> KernelResult {
    Ok(Process::get().memory().write(GuestAddr(address), &value.to_le_bytes())?)
}

/// No source gives the comparisons' numbers. A title that stalls here is the evidence to correct them by.
fn wait(wanted: u64, comparison: u64, look: impl Fn() -> KernelResult<u64>) -> KernelResult {
    let holds = [u64::eq, u64::gt, u64::lt, u64::ne].get(comparison as usize).copied().ok_or(Errno::EINVAL)?;
    let start = std::time::Instant::now();
    while !holds(&look()?, &wanted) {
        let long = start.elapsed() > Duration::from_secs(5);
        if long {
            Process::get()
                .warn("AMPR wait", format_args!("comparison {comparison} with {wanted:#x} does not come true"));
        }
        std::thread::sleep(if long { 200 * POLL } else { POLL });
    }
    Ok(())
}

fn range(page: u64, pages: u64) -> KernelResult<Range<GuestAddr>> {
    let (start, size) = (GuestAddr(page * PAGE_SIZE), pages * PAGE_SIZE);
    windows::open_to_title(start, size).then(|| start..start + size).ok_or(Errno::EINVAL)
}

/// Replaces what is in a range: with given direct memory, with memory from the supply, or with a reservation.
fn remap(range: Range<GuestAddr>, with: Option<(MemoryType, u64, Option<PhysAddr>)>) -> KernelResult {
    let (memory, mut mapped, size) = (Process::get().memory(), SUPPLY.mapped.lock(), range.end - range.start);
    let freed = memory.regions(range.clone()).into_iter().filter(|region| matches!(region.usage, Usage::Supplied(_)));
    let left = mapped.saturating_sub(freed.map(|region| region.size()).sum());
    let request = |protection: u64| Request {
        protection: Protection::from_bits_retain(protection as u32),
        ..Request::new(Place::Replace(range.start), size, "amm")
    };
    *mapped = match with {
        None => memory.map(request(0), Usage::Reserved).map(|_| left),
        Some((kind, protection, Some(start))) => {
            memory.map_direct(request(protection), start, Some(kind)).map(|_| left)
        }
        Some(_) if left + size > SUPPLY.given.load(Ordering::SeqCst) => Err(Errno::ENOMEM),
        Some((kind, protection, None)) => memory.map(request(protection), Usage::Supplied(kind)).map(|_| left + size),
    }?;
    Ok(())
}
