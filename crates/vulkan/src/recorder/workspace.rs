//! Device memory that one user fills again and again.

use super::{Recorder, Slice};
use crate::Result;
use crate::device::{Buffer, Location};

/// A buffer that grows to the most that is asked of it.
#[derive(Default)]
pub(crate) struct Workspace(Option<Buffer>);

impl Workspace {
    /// Regions of these sizes. They hold their contents until the next call, even into another batch.
    pub fn divide<const N: usize>(&mut self, recorder: &mut Recorder, sizes: [u64; N]) -> Result<[Slice; N]> {
        let mut end = 0;
        let starts = sizes.map(|size| {
            let start = end;
            end += size.next_multiple_of(16);
            start
        });
        let buffer = match self.0.take() {
            Some(buffer) if buffer.size >= end => buffer,
            small => {
                recorder.retire(small);
                Buffer::new(&recorder.device, end.max(1).next_multiple_of(1 << 20), Location::GpuOnly)?
            }
        };
        let whole = Slice::of(self.0.insert(buffer));
        Ok(starts.map(|start| whole.at(start)))
    }
}
