//! Device memory that one user fills again and again.

use super::{Recorder, Slice};
use crate::Result;
use crate::device::{Buffer, Location};

const GRANULE: u64 = 1 << 20;

/// A buffer that grows to the most that is asked of it.
#[derive(Default)]
pub(crate) struct Workspace {
    buffer: Option<Buffer>,
    /// The most that was asked since the last trim.
    most: u64,
}

impl Workspace {
    /// Regions of these sizes. They hold their contents until the next call, even into another batch.
    pub fn divide<const N: usize>(&mut self, recorder: &mut Recorder, sizes: [u64; N]) -> Result<[Slice; N]> {
        let mut end = 0;
        let starts = sizes.map(|size| {
            let start = end;
            end += size.next_multiple_of(16);
            start
        });
        self.most = self.most.max(end);
        let buffer = match self.buffer.take() {
            Some(buffer) if buffer.size >= end => buffer,
            small => {
                recorder.retire(small);
                Buffer::new(&recorder.device, end.max(1).next_multiple_of(GRANULE), Location::GpuOnly)?
            }
        };
        let whole = Slice::of(self.buffer.insert(buffer));
        Ok(starts.map(|start| whole.at(start)))
    }

    /// Gives up the buffer if it is far larger than all that was asked since the last call.
    pub fn trim(&mut self, recorder: &mut Recorder) {
        let enough = 2 * std::mem::take(&mut self.most).max(GRANULE);
        self.buffer.take_if(|buffer| buffer.size > enough).into_iter().for_each(|buffer| recorder.retire(buffer));
    }
}
