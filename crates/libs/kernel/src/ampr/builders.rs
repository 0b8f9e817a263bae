//! The functions that record commands, each with the one that measures it.

use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult, PAGE_SIZE, PhysAddr, Str, export};
use setebos_kernel::{EqueueHandle, Process};

use super::LIBRARY;
use super::buffer::{Buffer, HAS_READ, MAPPING, append, append_with};
use super::command::Command::{self, *};

const ANY: (u32, Errno) = (0, Errno::EINVAL);
const AFTER_READ: (u32, Errno) = (HAS_READ, Errno::EINVAL);

/// Declares functions that append a command, and that return its size. APR's are also handed two words of state.
macro_rules! builders {
    ($(
        $(#[$($option:tt)*])? $build:ident $([$($state:ident),*])?, $(#[$($measure_option:tt)*])? $measure:ident
        ($($name:ident: $type:ty),*) $(if $needed:expr, then $change:expr)? => $command:expr;
    )*) => {$(
        #[export($($($option)*)?)]
        fn $build(buffer: Buffer, $($($state: GuestAddr,)*)? $($name: $type),*) -> KernelResult {
            let rules = None::<((u32, Errno), fn(u32) -> u32)>$(.or(Some(($needed, $change))))?;
            let (needed, change) = rules.unwrap_or((ANY, |flags| flags));
            append_with(buffer, $command, needed, change)
        }

        #[export($($($measure_option)*)?)]
        fn $measure($($name: $type),*) -> KernelResult<u64> {
            $command.size()
        }
    )*};
}

/// The nearer of two forms that can hold its fields.
fn nearest(near: Command, far: Command) -> Command {
    if near.size().is_ok() { near } else { far }
}

/// A size as a record holds it. Zero becomes too large, and is refused.
fn less_one(size: u64) -> u64 {
    size.wrapping_sub(1)
}

fn in_pages(bytes: u64) -> KernelResult<u64> {
    bytes.is_multiple_of(PAGE_SIZE).then_some(bytes / PAGE_SIZE).ok_or(Errno::EINVAL)
}

/// An address or a size, which cannot be zero.
fn some_pages(bytes: u64) -> KernelResult<u64> {
    if bytes == 0 { Err(Errno::EINVAL) } else { in_pages(bytes) }
}

/// A record that does nothing and holds at least `bytes` beyond its first dword.
fn skip(bytes: u64) -> Command {
    Skip { dwords: bytes.div_ceil(4) }
}

fn marker(text: Str, coloured: bool) -> KernelResult<Command> {
    let length = if text.is_null() { 0 } else { text.bytes()?.len() as u64 + 1 };
    Ok(skip(length + 4 * u64::from(coloured)))
}

fn set_counter(counter: u8, value: u64, operation: u8) -> Command {
    if operation != 0 {
        Process::get().warn("AMPR counter operation", "only storing is known, so the counter is stored to");
    }
    SetCounter { counter: counter.into(), value }
}

builders! {
    sceAmprAprCommandBufferReadFile [_mapping, _gathering], sceAmprMeasureCommandSizeReadFile
    (file: u32, to: GuestAddr, size: u64, offset: u64) if ANY, then |flags| flags | HAS_READ => {
        let (file, to, size) = (file.into(), to.0, less_one(size));
        nearest(Read { file, to, size, offset }, ReadFar { file, to, size, offset })
    };
    sceAmprAprCommandBufferReadFileGather [_mapping, _gathering], sceAmprMeasureCommandSizeReadFileGather
    (size: u64, offset: u64) if AFTER_READ, then |flags| flags =>
        nearest(Gather { size: less_one(size), offset }, GatherFar { size: less_one(size), offset });
    sceAmprAprCommandBufferReadFileScatter [_mapping, _gathering], sceAmprMeasureCommandSizeReadFileScatter
    (to: GuestAddr, size: u64) if AFTER_READ, then |flags| flags => Scatter { to: to.0, size: less_one(size) };
    sceAmprAprCommandBufferReadFileGatherScatter [_mapping, _gathering], sceAmprMeasureCommandSizeReadFileGatherScatter
    (to: GuestAddr, size: u64, offset: u64) if AFTER_READ, then |flags| flags => {
        let (to, size) = (to.0, less_one(size));
        nearest(GatherScatter { to, size, offset }, GatherScatterFar { to, size, offset })
    };
    sceAmprAprCommandBufferResetGatherScatterState, sceAmprMeasureCommandSizeResetGatherScatterState
    () if ANY, then |flags| flags & !HAS_READ => skip(0);

    sceAmprAprCommandBufferMapBegin, sceAmprMeasureCommandSizeMapBegin
    (address: GuestAddr, size: u64, kind: u8, protection: u16) if ANY, then |flags| flags | MAPPING =>
        MapShort { page: some_pages(address.0)?, pages: some_pages(size)?, kind: kind.into(), protection: protection.into() };
    sceAmprAprCommandBufferMapDirectBegin, sceAmprMeasureCommandSizeMapDirectBegin
    (address: GuestAddr, start: PhysAddr, size: u64, kind: u8, protection: u16) if ANY, then |flags| flags | MAPPING => {
        let (page, pages, physical) = (some_pages(address.0)?, some_pages(size)?, in_pages(start.0)?);
        MapDirectShort { page, pages, kind: kind.into(), protection: protection.into(), physical }
    };
    sceAmprAprCommandBufferMapEnd, sceAmprMeasureCommandSizeMapEnd
    () if (MAPPING, Errno::EPERM), then |flags| flags & !MAPPING => skip(0);

    #[also = "sceAmprAmmCommandBufferMapWithGpuMaskId"] sceAmprAmmCommandBufferMap,
    #[also = "sceAmprAmmMeasureAmmCommandSizeMapWithGpuMaskId"] sceAmprAmmMeasureAmmCommandSizeMap
    (address: GuestAddr, size: u64, kind: u8, protection: u16) =>
        Map { page: some_pages(address.0)?, pages: some_pages(size)?, kind: kind.into(), protection: protection.into() };
    #[also = "sceAmprAmmCommandBufferMapDirectWithGpuMaskId"] sceAmprAmmCommandBufferMapDirect,
    #[also = "sceAmprAmmMeasureAmmCommandSizeMapDirectWithGpuMaskId"] sceAmprAmmMeasureAmmCommandSizeMapDirect
    (address: GuestAddr, start: PhysAddr, size: u64, kind: u8, protection: u16) => {
        let (page, pages, physical) = (some_pages(address.0)?, some_pages(size)?, in_pages(start.0)?);
        MapDirect { page, pages, kind: kind.into(), protection: protection.into(), physical }
    };
    sceAmprAmmCommandBufferUnmap, sceAmprAmmMeasureAmmCommandSizeUnmap
    (address: GuestAddr, size: u64) => Unmap { page: some_pages(address.0)?, pages: some_pages(size)? };

    // Each command finishes before the next begins, so those that wait for completion need do nothing more.
    #[also = "sceAmprCommandBufferWriteKernelEventQueueOnCompletion"] sceAmprCommandBufferWriteKernelEventQueue_04_00,
    #[also = "sceAmprMeasureCommandSizeWriteKernelEventQueueOnCompletion"]
    sceAmprMeasureCommandSizeWriteKernelEventQueue_04_00
    (queue: EqueueHandle, id: u32, data: u64) => Event { queue: u32::from(queue).into(), id: id.into(), data };
    #[also = "sceAmprCommandBufferWriteAddressOnCompletion"] sceAmprCommandBufferWriteAddress_04_00,
    #[also = "sceAmprMeasureCommandSizeWriteAddressOnCompletion"] sceAmprMeasureCommandSizeWriteAddress_04_00
    (address: GuestAddr, value: u64) => Write { address: address.0, value };
    #[also = "sceAmprCommandBufferWriteAddressFromTimeCounterOnCompletion"]
    sceAmprCommandBufferWriteAddressFromTimeCounter_04_00,
    #[also = "sceAmprMeasureCommandSizeWriteAddressFromTimeCounterOnCompletion"]
    sceAmprMeasureCommandSizeWriteAddressFromTimeCounter_04_00
    (address: GuestAddr) => WriteTime { address: address.0 };
    #[also = "sceAmprCommandBufferWriteAddressFromCounterOnCompletion"] sceAmprCommandBufferWriteAddressFromCounter_04_00,
    #[also = "sceAmprMeasureCommandSizeWriteAddressFromCounterOnCompletion"]
    sceAmprMeasureCommandSizeWriteAddressFromCounter_04_00
    (address: GuestAddr, counter: u8) => WriteCounters { address: address.0, counter: counter.into(), count: 1 };
    #[also = "sceAmprCommandBufferWriteAddressFromCounterPairOnCompletion"]
    sceAmprCommandBufferWriteAddressFromCounterPair_04_00,
    #[also = "sceAmprMeasureCommandSizeWriteAddressFromCounterPairOnCompletion"]
    sceAmprMeasureCommandSizeWriteAddressFromCounterPair_04_00
    (address: GuestAddr, counter: u8) => WriteCounters { address: address.0, counter: counter.into(), count: 2 };
    #[also = "sceAmprCommandBufferWriteCounterOnCompletion", partial = "it only stores, and to 32 bits"]
    sceAmprCommandBufferWriteCounter_04_00,
    #[also = "sceAmprMeasureCommandSizeWriteCounterOnCompletion"] sceAmprMeasureCommandSizeWriteCounter_04_00
    (counter: u8, _width: u8, value: u64, operation: u8) => set_counter(counter, value, operation);
    #[partial = "the numbering of the comparisons is a guess"] sceAmprCommandBufferWaitOnAddress_04_00,
    sceAmprMeasureCommandSizeWaitOnAddress_04_00
    (address: GuestAddr, value: u64, comparison: u8) =>
        WaitForAddress { address: address.0, value, comparison: comparison.into() };
    #[partial = "the numbering of the comparisons is a guess, and the mask is ignored"]
    sceAmprCommandBufferWaitOnCounter_04_00, sceAmprMeasureCommandSizeWaitOnCounter_04_00
    (counter: u8, _width: u8, value: u64, comparison: u8) =>
        WaitForCounter { counter: counter.into(), value, comparison: comparison.into() };

    // Markers and padding are for a profiler to read.
    sceAmprCommandBufferNop, sceAmprMeasureCommandSizeNop
    (dwords: u32) => Skip { dwords: dwords.saturating_sub(1).into() };
    sceAmprCommandBufferNopWithData, sceAmprMeasureCommandSizeNopWithData (dwords: u32) => Skip { dwords: dwords.into() };
    sceAmprCommandBufferSetMarker, sceAmprMeasureCommandSizeSetMarker (text: Str) => marker(text, false)?;
    sceAmprCommandBufferPushMarker, sceAmprMeasureCommandSizePushMarker (text: Str) => marker(text, false)?;
    sceAmprCommandBufferSetMarkerWithColor, sceAmprMeasureCommandSizeSetMarkerWithColor (text: Str) => marker(text, true)?;
    sceAmprCommandBufferPushMarkerWithColor, sceAmprMeasureCommandSizePushMarkerWithColor
    (text: Str) => marker(text, true)?;
    sceAmprCommandBufferPopMarker, sceAmprMeasureCommandSizePopMarker () => skip(0);
}

#[export]
fn sceAmprCommandBufferConstructNop(buffer: Buffer, _kind: u32, _data: GuestAddr, size: u32) -> KernelResult {
    append(buffer, skip(size.into()))
}

#[export]
fn sceAmprCommandBufferConstructMarker(buffer: Buffer, _kind: u32, text: Str, colour: GuestAddr) -> KernelResult {
    append(buffer, marker(text, !colour.is_null())?)
}
