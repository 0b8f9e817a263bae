//! Has the GPU check the arguments that it wrote for plain indirect draws, so that an absurd one cannot hang it.
//!
//! No shader can run inside a render pass to do that. So one runs just before the pass, over a list of draws that is
//! still empty when it is recorded, and to which each draw of the pass adds itself.

use zerocopy::IntoBytes;

use super::arguments::{Indirect, MAX_VERTICES};
use crate::Result;
use crate::helpers::Kernel;
use crate::helpers::censor::{Entry, Parameters, ROW, STRIDE};
use crate::recorder::{Refusal, Slice, Workspace};
use crate::resources::Resources;

/// How many packets one list has room for.
const ENTRIES: u32 = 1024;
/// The least room for their checked arguments.
const LEAST_ROOM: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Censor {
    workspace: Workspace,
    /// The number of the pass that the list is for.
    pass: u64,
    /// The next entry, and how many are free.
    list: (Slice, u32),
    /// Where the next arguments go, and how many bytes are free.
    room: (Slice, u64),
}

impl Censor {
    /// Points draws at a checked copy of their arguments. `goes_on` says whether they would join the open pass, and the
    /// result whether they still can. If not, their own pass must begin next.
    pub fn check(
        &mut self,
        resources: &mut Resources,
        draws: &mut Indirect,
        indexed: bool,
        goes_on: bool,
    ) -> Result<bool> {
        let Resources { recorder, helpers, .. } = resources;
        let bytes = u64::from(draws.draws) * u64::from(STRIDE);
        let goes_on = goes_on && self.pass == recorder.stats.render_passes && self.list.1 > 0 && self.room.1 >= bytes;
        if !goes_on {
            let size = (2 * bytes).max(LEAST_ROOM);
            self.room = (self.workspace.divide(recorder, [size])?[0], size);
            self.list = (recorder.stage_open(u64::from(ENTRIES) * size_of::<Entry>() as u64)?, ENTRIES);
            let refusals = recorder.refusals.address(Refusal::Absurd);
            let parameters = Parameters { list: self.list.0.address.0, refusals, max_vertices: MAX_VERTICES };
            helpers.run(recorder, Kernel::Censor, &parameters, [ROW, ENTRIES, 1])?;
            self.pass = recorder.stats.render_passes + 1;
        }
        let ((place, entries), (to, free)) = (self.list, self.room);
        let own_count = place.at(std::mem::offset_of!(Entry, draws) as u64);
        let entry = Entry {
            from: draws.arguments.address.0,
            to: to.address.0,
            count: draws.count.unwrap_or(own_count).address.0,
            draws: draws.draws,
            stride: draws.stride | u32::from(indexed),
        };
        recorder.amend(place, entry.as_bytes());
        (self.list, self.room) = ((place.at(size_of::<Entry>() as u64), entries - 1), (to.at(bytes), free - bytes));
        *draws = Indirect::own(to, draws.draws, STRIDE, draws.count);
        Ok(goes_on)
    }
}
