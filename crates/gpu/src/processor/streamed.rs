//! Draws of what stream output has written. The register that holds its size may stay with the renderer.

use std::num::NonZeroU32;

use super::{Engine, QueueId, State};
use crate::registers::{
    Register, VGT_NUM_INSTANCES, VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE as SIZE, VGT_STRMOUT_DRAW_OPAQUE_OFFSET,
    VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE,
};
use crate::{DrawArguments, Error, Place, StreamedDraw, field};

impl State {
    /// Leaves the load of one register to the renderer, if it is that one and would wait. Says whether it did.
    pub(super) fn defer_load(&mut self, engine: &mut Engine, register: Register, from: Place) -> Result<bool, Error> {
        let may_keep = register == SIZE && self.id == QueueId::Graphics && engine.capture.is_none();
        let is_kept = may_keep && engine.renderer.keep_streamed_size(from)?;
        self.size_is_kept |= is_kept;
        Ok(is_kept)
    }

    /// Fetches that register, for whatever needs its value on the CPU.
    pub(super) fn recall_size(&mut self, engine: &mut Engine) -> Result<(), Error> {
        if self.size_is_kept { self.set(SIZE, engine.renderer.streamed_size()?) } else { Ok(()) }
    }

    pub(super) fn streamed(&self) -> DrawArguments {
        let offset = self.registers[VGT_STRMOUT_DRAW_OPAQUE_OFFSET];
        match NonZeroU32::new(4 * field(self.registers[VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE], 0, 9)) {
            None => self.direct(0),
            Some(vertex_bytes) if self.size_is_kept => {
                let instances = self.registers[VGT_NUM_INSTANCES].max(1);
                DrawArguments::Streamed(StreamedDraw { offset, vertex_bytes, instances })
            }
            Some(vertex_bytes) => self.direct(self.registers[SIZE].saturating_sub(offset) / vertex_bytes),
        }
    }
}
