//! The register that holds the size of streamed data, for when only the GPU knows its value.

use setebos_gpu::{Place, StreamedDraw};

use super::Resources;
use crate::Result;
use crate::helpers::{Kernel, streamed};
use crate::recorder::Slice;

/// The buffer holds the arguments of a draw, and then the register.
const ARGUMENT_BYTES: u64 = 16;
pub(super) const BUFFER_BYTES: u64 = ARGUMENT_BYTES + 4;

impl Resources {
    pub fn streamed_arguments(&self) -> Slice {
        Slice::of(&self.streamed)
    }

    fn streamed_register(&self) -> Slice {
        Slice::of(&self.streamed).at(ARGUMENT_BYTES)
    }

    pub fn keep_streamed_size(&mut self, from: Place) -> Result<bool> {
        if matches!(from, Place::Memory(address) if !self.gpu_holds(address, 4)) {
            return Ok(false);
        }
        self.gather(self.streamed_register(), from, 4).map(|()| true)
    }

    pub fn streamed_size(&mut self) -> Result<u32> {
        let download = self.recorder.download(&[(self.streamed_register(), 4)])?;
        Ok(download.bytes().first_chunk().copied().map_or(0, u32::from_le_bytes))
    }

    /// Has the GPU work out the [arguments](Self::streamed_arguments) of a draw.
    pub fn count_streamed(&mut self, draw: StreamedDraw, first_vertex: u32) -> Result<()> {
        let StreamedDraw { offset, vertex_bytes, instances } = draw;
        let [size, arguments] = [self.streamed_register(), self.streamed_arguments()].map(|it| it.address.0);
        let parameters =
            streamed::Parameters { size, arguments, offset, vertex_bytes: vertex_bytes.get(), instances, first_vertex };
        self.helpers.run_row(&mut self.recorder, Kernel::Streamed, &parameters, 1)
    }
}
