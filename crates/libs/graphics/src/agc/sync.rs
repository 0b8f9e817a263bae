//! Constructors of waits, events and cache operations.

use setebos_abi::export;
use setebos_gpu::pm4::Opcode;

use super::LIBRARY;
use super::buffer::{ANNOTATION, Buffer, Packet, Queue, append, bits, constructors, header, high, low};

/// The annotation that ends a wait. The one that begins it adds the word's size in dwords, and the address.
pub(super) const WAIT_ANNOTATION: u32 = 0xc800_0000;
/// The first event that is sent at the end of a shader stage rather than of the pipeline.
const FIRST_END_OF_SHADER_EVENT: u8 = 0x2f;
/// Data selection: from the global data share.
const FROM_GDS: u32 = 5;
/// Interrupt selection: with no write.
const INTERRUPT_ONLY: u32 = 4;

fn acquire(control: u32, caches: u32, address: u64, size: u64, poll_cycles: u32) -> [u32; 8] {
    let (start, size) = (address >> 8, if size == u64::MAX { 0 } else { size >> 8 });
    [
        header(Opcode::ACQUIRE_MEM, 8),
        control,
        low(size),
        high(size) & 0xff,
        low(start),
        high(start),
        poll_cycles / 40,
        caches,
    ]
}

/// The bits of a release that name its event.
pub(super) fn release_event(event: u8) -> u32 {
    bits(event.into(), 6, 0) | if event >= FIRST_END_OF_SHADER_EVENT { 6 << 8 } else { 5 << 8 }
}

/// The bits of a release that act on caches. Invalidating the second level needs its write-back too.
pub(super) fn release_caches(caches: u32) -> u32 {
    bits(caches | (caches & 0x100) << 1, 12, 12)
}

constructors! {
    fn sceAgcDcbAcquireMem(engine: u32, targets: u32, caches: u32, address: u64, size: u64, poll_cycles: u32)
        -> [u32; 8], sceAgcDcbAcquireMemGetSize
    {
        acquire(bits(engine, 1, 31) | targets, caches, address, size, poll_cycles)
    }
    fn sceAgcAcbAcquireMem(caches: u32, address: u64, size: u64, poll_cycles: u32) -> [u32; 8], sceAgcAcbAcquireMemGetSize {
        acquire(0, caches, address, size, poll_cycles)
    }
    fn sceAgcCbReleaseMem(
        event: u8, caches: u32, destination: u32, cache_policy: u32, address: u64, selection: u32, data: u64,
        gds_offset: u16, gds_dwords: u16, interrupt: u32, context: u32,
    ) -> [u32; 8], sceAgcCbQueueEndOfPipeActionGetSize {
        let (address, data) = match (interrupt & 7, selection & 7) {
            (INTERRUPT_ONLY, _) => (0, 0),
            (_, FROM_GDS) => (address, u64::from(gds_dwords) << 16 | u64::from(gds_offset)),
            _ => (address, data),
        };
        let action = release_event(event) | release_caches(caches) | bits(cache_policy, 2, 25);
        let control = bits(destination, 2, 16) | bits(interrupt, 3, 24) | bits(selection, 3, 29);
        let (data_low, data_high, context) = (low(data), high(data), bits(context, 27, 0));
        [header(Opcode::RELEASE_MEM, 8), action, control, low(address) & !3, high(address), data_low, data_high, context]
    }
    fn sceAgcAcbEventWrite(event: u8) -> [u32; 2], sceAgcAcbEventWriteGetSize {
        [header(Opcode::EVENT_WRITE, 2), event_word(event)]
    }
}

/// Whether an event controls or dumps the counts of samples, and so takes an address.
fn has_address(event: u8) -> bool {
    matches!(event, 0x38 | 0x39)
}

fn event_word(event: u8) -> u32 {
    let index = match event {
        // The partial flushes.
        0x07 | 0x0f | 0x10 => 4,
        _ => has_address(event).into(),
    };
    bits(event.into(), 6, 0) | index << 8
}

#[export]
fn sceAgcDcbEventWrite(buffer: Buffer, event: u8, address: u64) -> Packet {
    let dwords = sceAgcDcbEventWriteGetSize(event) / 4;
    let words = [header(Opcode::EVENT_WRITE, dwords), event_word(event), low(address) & !7, high(address)];
    append(buffer, dwords, &[&words[..dwords as usize]])
}

#[export]
fn sceAgcDcbEventWriteGetSize(event: u8) -> u32 {
    if has_address(event) { 16 } else { 8 }
}

struct Wait {
    /// 0 for 32 bits, and 1 for 64.
    size: u8,
    comparison: u32,
    operation: u32,
    cache_policy: u32,
    address: u64,
    reference: u64,
    mask: u64,
    poll_cycles: u32,
}

impl Wait {
    fn append(self, buffer: Buffer, queue: Queue) -> Packet {
        let Self { size, operation, address, reference, mask, .. } = self;
        let control = 0x10 | bits(self.comparison, 3, 0) | bits(self.cache_policy, 2, 25);
        let (top, poll) = (bits(high(address), 18, 0), (self.poll_cycles >> 4).min(0xffff));
        let wait: &[u32] = match size {
            0 => {
                let control = control | bits(operation, 2, 8) | bits(operation >> 2, 2, 6);
                &[header(Opcode::WAIT_REG_MEM, 7), control, low(address) & !3, top, low(reference), low(mask), poll]
            }
            1 => {
                let (first, control) =
                    (header(Opcode::WAIT_REG_MEM64, 9), control | bits(operation, 1, 8) | bits(operation >> 1, 2, 6));
                &[first, control, low(address) & !7, top, low(reference), high(reference), low(mask), high(mask), poll]
            }
            _ => return Packet::NULL,
        };
        let begin = WAIT_ANNOTATION | (u32::from(size) + 1) << 16 | bits(high(address), 16, 0);
        let begin = [queue.annotation(4), ANNOTATION, begin, low(address)];
        append(buffer, wait.len() as u32 + 7, &[&begin, wait, &queue.annotate(WAIT_ANNOTATION)])
    }
}

#[export]
fn sceAgcDcbWaitRegMem(
    buffer: Buffer,
    size: u8,
    comparison: u32,
    operation: u32,
    cache_policy: u32,
    address: u64,
    reference: u64,
    mask: u64,
    poll_cycles: u32,
) -> Packet {
    Wait { size, comparison, operation, cache_policy, address, reference, mask, poll_cycles }
        .append(buffer, Queue::Graphics)
}

#[export]
fn sceAgcAcbWaitRegMem(
    buffer: Buffer,
    size: u8,
    comparison: u32,
    cache_policy: u32,
    address: u64,
    reference: u64,
    mask: u64,
    poll_cycles: u32,
) -> Packet {
    Wait { size, comparison, operation: 0, cache_policy, address, reference, mask, poll_cycles }
        .append(buffer, Queue::Compute)
}

#[export(also = "sceAgcAcbWaitOnAddressGetSize")]
fn sceAgcDcbWaitOnAddressGetSize(size: u8) -> u32 {
    [14, 16].get(usize::from(size)).map_or(0, |dwords| dwords * 4)
}
