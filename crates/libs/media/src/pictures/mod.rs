//! The libraries that decode and encode pictures, and what they share.

mod jpeg_dec;
mod jpeg_enc;
mod png_dec;
mod png_enc;

use std::collections::BTreeSet;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Ptr, SceError, SceResult};

const RGBA: u16 = 0;
const BGRA: u16 = 1;
/// The work is done in our own memory.
const WORK_SIZE: u32 = 16;
/// The largest picture, in bytes.
const MAX_BYTES: usize = 1 << 30;

/// One library's live decoders or encoders. A handle is the address of its work memory.
struct Codecs {
    /// The libraries number their errors alike, each from its own base.
    errors: u32,
    live: Mutex<BTreeSet<GuestAddr>>,
}

impl Codecs {
    const fn new(errors: u32) -> Self {
        Self { errors, live: Mutex::new(BTreeSet::new()) }
    }

    /// `too_small` is the library's code for too little work memory.
    fn create(&self, memory: GuestAddr, size: u32, too_small: SceError, out: Ptr<GuestAddr>) -> SceResult {
        match size {
            _ if memory.is_null() => Err(SceError(self.errors + 1)),
            ..WORK_SIZE => Err(too_small),
            _ => out.write(memory).map(|()| _ = self.live.lock().insert(memory)).map_err(|_| SceError(self.errors + 3)),
        }
    }

    fn check(&self, handle: GuestAddr) -> SceResult {
        self.live.lock().get(&handle).map(drop).ok_or(SceError(self.errors + 4))
    }

    fn delete(&self, handle: GuestAddr) -> SceResult {
        self.check(handle).map(|()| _ = self.live.lock().remove(&handle))
    }

    /// The bytes of `height` rows in a buffer of `size`, and their pitch, which is a row's if it is given as 0.
    fn rows<'a>(
        &self,
        start: Ptr<u8>,
        size: u32,
        row: u64,
        height: u32,
        pitch: u32,
    ) -> SceResult<(&'a mut [u8], usize)> {
        let pitch = if pitch == 0 { row } else { pitch.into() };
        let needed = pitch.saturating_mul(height.saturating_sub(1).into()).saturating_add(row);
        if row == 0 || height == 0 || pitch < row || needed > u64::from(size).min(MAX_BYTES as u64) {
            return Err(SceError(self.errors + 2));
        }
        Ok((start.bytes_mut(needed).map_err(|_| SceError(self.errors + 1))?, pitch as usize))
    }
}

/// What a decoder returns: the width and the height in its two halves, if they fit.
fn packed_size(width: u32, height: u32) -> u32 {
    if width.max(height) < 0x8000 { width << 16 | height } else { 0 }
}
