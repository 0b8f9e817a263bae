//! Constructors that flip, and that wait for a display buffer.

use std::sync::atomic::{AtomicU32, Ordering};

use setebos_abi::export;
use setebos_gpu::pm4::Opcode;
use setebos_gpu::registers::SQ_THREAD_TRACE_USERDATA_3;

use super::LIBRARY;
use super::buffer::{ANNOTATION, Buffer, Packet, Queue, append, bits, header, high, join, low};
use crate::hardware::Hardware;
use crate::video_out::{self, Handle};

/// The room that each takes. Whatever its packets leave is the body of a NOP.
pub(crate) const WAIT_UNTIL_SAFE_DWORDS: u32 = 32;
const FLIP_DWORDS: u32 = 64;

/// How many flips the process has built.
static FLIPS: AtomicU32 = AtomicU32::new(0);

/// The packets that wait until a buffer's label is zero, if the port is open.
pub(crate) fn wait_until_safe(handle: i32, index: i32) -> Option<[u32; 16]> {
    Hardware::started()?.display.check_open(Handle(handle)).ok()?;
    let label = video_out::label(u8::try_from(index).ok()?)?.0;
    Some(join(&[
        &Queue::Graphics.annotate(0xcb00_0000),
        &[header(Opcode::WAIT_REG_MEM64, 9), 0x0600_0113, low(label), high(label), 0, 0, u32::MAX, u32::MAX, 0x40],
        &Queue::Graphics.annotate(0xcb00_0020),
        &[header(Opcode::NOP, WAIT_UNTIL_SAFE_DWORDS - 15)],
    ]))
}

#[export(also = "sceAgcAcbWaitUntilSafeForRendering")]
fn sceAgcDcbWaitUntilSafeForRendering(buffer: Buffer, handle: i32, index: i32) -> Packet {
    wait_until_safe(handle, index).map_or(Packet::NULL, |packets| append(buffer, WAIT_UNTIL_SAFE_DWORDS, &[&packets]))
}

#[export]
fn sceAgcDcbWaitUntilSafeForRenderingGetSize() -> u32 {
    WAIT_UNTIL_SAFE_DWORDS * 4
}

/// Flips once the work before it is finished. The packets name no port: there is only one.
#[export(also = "sceAgcAcbSetFlip")]
fn sceAgcDcbSetFlip(buffer: Buffer, handle: Handle, index: i32, mode: u32, argument: u64) -> Packet {
    let Some(Ok(flip)) = Hardware::started().map(|it| it.display.check_flip(handle, index, mode, argument)) else {
        return Packet::NULL;
    };
    let label = flip.buffer.and_then(video_out::label).map_or(0, |label| label.0);
    // Interrupt, after writing 64 bits unless the screen goes blank.
    let control = if label == 0 { 0x0201_0000 } else { 0x4201_0000 };
    let context = 0x0800_0100 + (FLIPS.fetch_add(1, Ordering::Relaxed).wrapping_add(1) & 0xff);
    let announcement = 0xc701_0001 | bits(mode, 8, 8) | bits(index as u32, 5, 3);
    let packets: [&[u32]; 4] = [
        &[Queue::Graphics.annotation(4), ANNOTATION, announcement, 0],
        &[
            header(Opcode::WRITE_DATA, 6) | 4,
            0x0601_0000,
            SQ_THREAD_TRACE_USERDATA_3.0,
            0,
            low(argument),
            high(argument),
        ],
        &[header(Opcode::RELEASE_MEM, 8), 0x0620_0504, control, low(label), high(label), 1, 0, context],
        &[header(Opcode::NOP, FLIP_DWORDS - 18)],
    ];
    append(buffer, FLIP_DWORDS, &packets)
}

#[export]
fn sceAgcDcbSetFlipGetSize() -> u32 {
    FLIP_DWORDS * 4
}
