//! Submitting buffers, and waiting for them.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashSet;
use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult, Out, PhysAddr, Ptr, SceError, export};
use setebos_kernel::{Monitor, Process, Thread, Wait, library_state};
use setebos_memory::{MemoryType, Place, Request, Usage};
use zerocopy::IntoBytes;

use super::LIBRARY;
use super::buffer::{Buffer, LARGEST, header};
use super::execute::{self, SUPPLY};
use crate::worker::Workers;

const PRIORITIES: usize = 8;
/// The addresses that AMM manages. The upper half is for memory that is mapped more than once.
const MANAGED: u64 = 64 << 30;

/// Buffers of one engine and priority run in order. Each ring has a thread, so one that waits holds up no other.
struct Rings {
    rings: [[Workers; PRIORITIES]; 2],
    submissions: Monitor<Submissions>,
}

#[derive(Default)]
struct Submissions {
    issued: u32,
    unfinished: FxHashSet<u32>,
}

#[derive(Clone, Copy)]
enum Engine {
    Reader,
    Mapper,
}

library_state!(Rings, |_| Rings {
    rings: ["apr", "amm"].map(|name| std::array::from_fn(|_| Workers::new(name, 1))),
    submissions: Monitor::default(),
});

impl Rings {
    /// `result` gets an error code, and the offset of the command that failed.
    fn submit(
        &self,
        engine: Engine,
        bytes: Ptr<u8>,
        size: u32,
        priority: u32,
        result: GuestAddr,
        id: Out<u32>,
    ) -> KernelResult {
        let records = if bytes.is_null() || size > LARGEST {
            return Err(Errno::EINVAL);
        } else {
            bytes.bytes(size.into())?.to_vec()
        };
        let number = self.submissions.update(|all| {
            all.issued += 1;
            all.unfinished.insert(all.issued);
            all.issued
        });
        let finish = move || _ = Self::get().submissions.update(|all| all.unfinished.remove(&number));
        let job = move || {
            let process = Process::get();
            // A title may look at the result as soon as the buffer's own commands tell it to.
            let report =
                |words: [u32; 2]| _ = result.is_null() || process.memory().write(result, words.as_bytes()).is_ok();
            report([0, 0]);
            execute::run(&records, |errno, offset| {
                process.warn("AMPR command failed", format_args!("{errno}, at offset {offset} of its buffer"));
                report([SceError::from(errno).0, offset as u32]);
            });
            finish();
        };
        let ring = &self.rings[engine as usize][(priority as usize).min(PRIORITIES - 1)];
        id.write_optional(number).and_then(|()| ring.submit(job)).inspect_err(|_| finish())
    }
}

#[export(library = "libkernel", dialect = "posix")]
fn sceKernelAprSubmitCommandBufferAndGetResult(
    rings: &Rings,
    buffer: Buffer,
    priority: u32,
    result: GuestAddr,
    id: Out<u32>,
) -> KernelResult {
    let header = header(buffer)?;
    rings.submit(Engine::Reader, header.bytes, header.used, priority, result, id)
}

#[export(library = "libkernel", dialect = "posix")]
fn sceKernelAprSubmitCommandBufferAndGetId(rings: &Rings, buffer: Buffer, priority: u32, id: Out<u32>) -> KernelResult {
    sceKernelAprSubmitCommandBufferAndGetResult(rings, buffer, priority, GuestAddr::NULL, id)
}

#[export(library = "libkernel", dialect = "posix")]
fn sceKernelAprSubmitCommandBuffer(rings: &Rings, buffer: Buffer, priority: u32) -> KernelResult {
    sceKernelAprSubmitCommandBufferAndGetId(rings, buffer, priority, Out(Ptr::NULL))
}

#[export(library = "libkernel", dialect = "posix")]
fn sceKernelAprWaitCommandBuffer(rings: &Rings, thread: &Thread, id: u32) -> KernelResult {
    sceAmprAmmWaitCommandBufferCompletion(rings, thread, id)
}

#[export]
fn sceAmprAmmWaitCommandBufferCompletion(rings: &Rings, thread: &Thread, id: u32) -> KernelResult {
    if !(1..=rings.submissions.read(|all| all.issued)).contains(&id) {
        return Err(Errno::ESRCH);
    }
    rings.submissions.wait(thread, &Wait::new("AMPR buffer"), move |all| (!all.unfinished.contains(&id)).then_some(()))
}

#[export]
fn sceAmprAmmSubmitCommandBuffer2(
    rings: &Rings,
    bytes: Ptr<u8>,
    size: u32,
    priority: u32,
    result: GuestAddr,
    id: Out<u32>,
) -> KernelResult {
    rings.submit(Engine::Mapper, bytes, size, priority, result, id)
}

#[export]
fn sceAmprAmmSubmitCommandBuffer3(
    rings: &Rings,
    bytes: Ptr<u8>,
    size: u32,
    priority: u32,
    id: Out<u32>,
) -> KernelResult {
    rings.submit(Engine::Mapper, bytes, size, priority, GuestAddr::NULL, id)
}

#[export]
fn sceAmprAmmSubmitCommandBuffer(rings: &Rings, bytes: Ptr<u8>, size: u32, priority: u32) -> KernelResult {
    rings.submit(Engine::Mapper, bytes, size, priority, GuestAddr::NULL, Out(Ptr::NULL))
}

/// Allocates direct memory: with usage 0 for mappings that name it, and with 1 for AMM to hand out itself.
#[export]
fn sceAmprAmmGiveDirectMemory(
    process: &Process,
    search_start: PhysAddr,
    search_end: PhysAddr,
    size: u64,
    align: u64,
    usage: u32,
    out: Out<PhysAddr>,
) -> KernelResult {
    if usage > 1 || out.check().is_err() {
        return Err(Errno::EINVAL);
    }
    out.write(process.memory().direct().allocate(search_start..search_end, size, align, MemoryType(0))?)?;
    SUPPLY.given.fetch_add(size * u64::from(usage), Ordering::SeqCst);
    Ok(())
}

#[export]
fn sceAmprAmmGetVirtualAddressRanges(
    process: &Process,
    start: Out<GuestAddr>,
    end: Out<GuestAddr>,
    shared_start: Out<GuestAddr>,
    shared_end: Out<GuestAddr>,
) -> KernelResult {
    static RESERVED: OnceLock<KernelResult<GuestAddr>> = OnceLock::new();
    let request = Request { align: 1 << 30, ..Request::new(Place::Anywhere, MANAGED, "amm") };
    let first = (*RESERVED.get_or_init(|| process.memory().map(request, Usage::Reserved)))?;
    let bounds = [(start, 0), (end, MANAGED), (shared_start, MANAGED / 2), (shared_end, MANAGED)];
    bounds.into_iter().try_for_each(|(out, offset)| out.write_optional(first + offset))
}

/// After the size: the entries of the page-table pool, how many are used, and which rings are idle. Page tables are
/// the host's, so none is used.
#[export]
fn sceAmprAmmGetUsageStatsData(rings: &Rings, out: Ptr<u64>) -> KernelResult {
    let size = out.read().ok().filter(|&size| size <= 24).ok_or(Errno::EINVAL)?;
    let idle = if rings.submissions.read(|all| all.unfinished.is_empty()) { 7 } else { 0 };
    Ok(out.cast::<u8>().write_slice(&[size, 512, idle].as_bytes()[..size as usize])?)
}

/// The pool never fills, so no threshold is ever crossed.
#[export]
fn sceAmprAmmSetPageTablePoolOccupancyNotificationThreshold(_threshold: u32) {}
