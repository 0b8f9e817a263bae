//! Memory that the CPU fills for one batch: constants, tables, indices and uploads.

use std::sync::Arc;

use super::Slice;
use crate::Result;
use crate::device::{Buffer, Device, Location};

const CHUNK_BYTES: u64 = 4 << 20;
/// How many idle chunks are kept.
const MAX_SPARE: usize = 16;

#[derive(Default)]
pub(super) struct Stream {
    /// The chunks of the current batch. The last one is being filled.
    chunks: Vec<Buffer>,
    used: u64,
    spare: Vec<Buffer>,
    /// The bytes given out for the current batch.
    pub total: u64,
}

impl Stream {
    /// Room for `size` bytes, at an address that is `phase` more than a multiple of 16.
    #[inline]
    pub fn allocate(&mut self, device: &Arc<Device>, size: u64, phase: u64) -> Result<(Slice, &mut [u8])> {
        let mut offset = self.used.next_multiple_of(16) + phase;
        if self.chunks.last().is_none_or(|chunk| offset + size > chunk.size) {
            self.grow(device, phase + size)?;
            offset = phase;
        }
        self.used = offset + size;
        self.total += size;
        let last = self.chunks.len() - 1;
        let chunk = &mut self.chunks[last];
        Ok((Slice::of(chunk).at(offset), &mut chunk.bytes_mut()[offset as usize..][..size as usize]))
    }

    #[cold]
    fn grow(&mut self, device: &Arc<Device>, size: u64) -> Result<()> {
        let chunk = match self.spare.iter().position(|chunk| chunk.size >= size) {
            Some(index) => self.spare.swap_remove(index),
            None => Buffer::new(device, size.next_multiple_of(CHUNK_BYTES).max(CHUNK_BYTES), Location::CpuToGpu)?,
        };
        self.chunks.push(chunk);
        Ok(())
    }

    /// Ends the batch, and gives up its chunks.
    pub fn take(&mut self) -> Vec<Buffer> {
        self.total = 0;
        std::mem::take(&mut self.chunks)
    }

    /// Takes back the chunks of a finished batch.
    pub fn recycle(&mut self, chunks: Vec<Buffer>) {
        self.spare.extend(chunks);
        self.spare.sort_by_key(|chunk| chunk.size);
        self.spare.truncate(MAX_SPARE);
    }
}
