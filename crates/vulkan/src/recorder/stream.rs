//! Memory that the CPU fills for one batch: constants, tables, indices and uploads.

use std::sync::Arc;

use super::Slice;
use crate::Result;
use crate::device::{Buffer, Device, Location};

const CHUNK_BYTES: u64 = 4 << 20;
/// How many idle chunks are kept, and for how many batches.
const MAX_SPARE: (usize, u64) = (16, 32);
/// Chunks lie across a bus, which takes whole lines in a row many times faster than scraps. So small pieces gather in
/// this many bytes of the cache first.
const GATHERED_BYTES: u64 = 8 << 10;

pub(super) struct Stream {
    /// The chunks of the current batch. The last one is being filled.
    chunks: Vec<Buffer>,
    /// Its start and its size.
    current: (Slice, u64),
    used: u64,
    /// Holds its bytes from `written` to `used`.
    gathered: Box<[u8; GATHERED_BYTES as usize]>,
    written: u64,
    /// Each with the number of batches when it was last used.
    spare: Vec<(Buffer, u64)>,
    batches: u64,
    /// The bytes given out for the current batch.
    pub total: u64,
}

impl Default for Stream {
    fn default() -> Self {
        let (chunks, current, spare) = Default::default();
        Self { chunks, current, used: 0, gathered: Box::new([0; _]), written: 0, spare, batches: 0, total: 0 }
    }
}

impl Stream {
    /// Room for `size` bytes, at an address that is `phase` more than a multiple of 16.
    #[inline]
    pub fn allocate(&mut self, device: &Arc<Device>, size: u64, phase: u64) -> Result<(Slice, &mut [u8])> {
        let offset = self.used.next_multiple_of(16) + phase;
        if offset + size >= self.current.1.min(self.written + GATHERED_BYTES) {
            return self.allocate_afresh(device, size, phase);
        }
        (self.used, self.total) = (offset + size, self.total + size);
        Ok((self.current.0.at(offset), &mut self.gathered[(offset - self.written) as usize..][..size as usize]))
    }

    #[inline(never)]
    fn allocate_afresh(&mut self, device: &Arc<Device>, size: u64, phase: u64) -> Result<(Slice, &mut [u8])> {
        self.write_gathered();
        if self.used + phase + size >= self.current.1 {
            self.grow(device, phase + size + 1)?;
        }
        if phase + size < GATHERED_BYTES {
            return self.allocate(device, size, phase);
        }
        let (offset, last) = (self.used + phase, self.chunks.len() - 1);
        let end = (offset + size).next_multiple_of(64);
        (self.used, self.written, self.total) = (end, end, self.total + size);
        Ok((self.current.0.at(offset), &mut self.chunks[last].bytes_mut()[offset as usize..][..size as usize]))
    }

    /// Zeros that are not gathered, and so can be [amended](Self::amend).
    pub fn allocate_open(&mut self, device: &Arc<Device>, size: u64) -> Result<Slice> {
        let (slice, room) = self.allocate_afresh(device, size.max(GATHERED_BYTES), 0)?;
        room.fill(0);
        Ok(slice)
    }

    pub fn amend(&mut self, open: Slice, bytes: &[u8]) {
        if let Some(chunk) = self.chunks.iter_mut().rfind(|chunk| *chunk.raw == open.buffer) {
            chunk.bytes_mut()[open.offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    fn write_gathered(&mut self) {
        let Some(chunk) = self.chunks.last_mut() else { return };
        self.used = self.used.next_multiple_of(64);
        let room = &mut chunk.bytes_mut()[self.written as usize..self.used as usize];
        room.copy_from_slice(&self.gathered[..room.len()]);
        self.written = self.used;
    }

    #[cold]
    fn grow(&mut self, device: &Arc<Device>, size: u64) -> Result<()> {
        let chunk =
            match self.spare.iter().position(|(chunk, _)| (size..4 * size.max(CHUNK_BYTES)).contains(&chunk.size)) {
                Some(index) => self.spare.remove(index).0,
                None => Buffer::new(device, size.next_multiple_of(CHUNK_BYTES), Location::CpuToGpu)?,
            };
        (self.current, self.used, self.written) = ((Slice::of(&chunk), chunk.size), 0, 0);
        self.chunks.push(chunk);
        Ok(())
    }

    /// Ends the batch, and gives up its chunks.
    pub fn take(&mut self) -> Vec<Buffer> {
        self.write_gathered();
        (self.current, self.total, self.batches) = (Default::default(), 0, self.batches + 1);
        std::mem::take(&mut self.chunks)
    }

    /// Takes back the chunks of a finished batch.
    pub fn recycle(&mut self, chunks: Vec<Buffer>) {
        self.spare.extend(chunks.into_iter().map(|chunk| (chunk, self.batches)));
        self.spare.retain(|(_, used)| self.batches - used < MAX_SPARE.1);
        self.spare.sort_by_key(|(chunk, used)| (chunk.size, std::cmp::Reverse(*used)));
        self.spare.truncate(MAX_SPARE.0);
    }
}
