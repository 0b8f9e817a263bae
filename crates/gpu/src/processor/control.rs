//! Waits, predication, events and interrupts.

use std::sync::Arc;

use setebos_abi::GuestAddr;
use zerocopy::IntoBytes;

use super::{Engine, Flow, State};
use crate::pm4::{Comparison, Condition, Destination, Predication, Release, Source};
use crate::{BACK_ENDS, Error, Place, flag};

/// The bit that marks a back end's count of samples as written.
const COUNT_VALID: u64 = 1 << 63;
/// The bit of a context id that sends an interrupt to the display rather than to the title.
const DISPLAY_CONTEXT_BIT: u32 = 27;

const ZPASS_DONE: u8 = 0x15;
const PIXEL_PIPE_STAT_CONTROL: u8 = 0x38;
const PIXEL_PIPE_STAT_DUMP: u8 = 0x39;
const SAMPLE_PIPELINESTAT: u8 = 0x1e;

impl State {
    pub(super) fn test(&self, engine: &mut Engine, condition: &Condition) -> Result<bool, Error> {
        Ok(condition.comparison == Comparison::Always
            || condition.holds(self.value(engine, condition.source, condition.size)?))
    }

    /// The renderer keeps all work in order, so a label that an earlier packet will write counts as written.
    pub(super) fn wait(&self, engine: &mut Engine, condition: &Condition, at: GuestAddr) -> Result<Flow, Error> {
        engine.renderer.barrier();
        Ok(match condition.source {
            _ if self.test(engine, condition)? => Flow::Next,
            Source::Place(Place::Memory(address)) => Flow::Park(address),
            _ => Flow::Park(at),
        })
    }

    pub(super) fn predicate(&mut self, engine: &mut Engine, predication: Option<Predication>) -> Result<(), Error> {
        let Some(Predication { address, word_bytes, run_if_visible, accumulate }) = predication else {
            self.skip_predicated = false;
            return Ok(());
        };
        let visible = match word_bytes {
            Some(size) => engine.read_word(address, size)? != 0,
            None => {
                let mut counts = [[0_u64; 2]; BACK_ENDS];
                engine.renderer.read(address, counts.as_mut_bytes())?;
                counts.iter().any(|&[begin, end]| begin & end & COUNT_VALID != 0 && begin != end)
            }
        };
        self.visible = visible || accumulate && self.visible;
        self.skip_predicated = self.visible != run_if_visible;
        Ok(())
    }

    pub(super) fn release(&mut self, engine: &mut Engine, release: &Release) -> Result<(), Error> {
        engine.renderer.barrier();
        if let Some((address, source, size)) = release.write {
            self.copy(engine, Destination::Place(Place::Memory(address)), source, size)?;
        }
        if !release.interrupt {
            Ok(())
        } else if flag(release.context, DISPLAY_CONTEXT_BIT) {
            engine.flip(self.flip)
        } else {
            let (listener, queue, context) = (Arc::clone(&engine.listener), self.id, release.context);
            engine.renderer.after(Box::new(move || listener.interrupt(queue, context)));
            Ok(())
        }
    }
}

impl Engine {
    pub(super) fn event(&mut self, event: u8, address: Option<GuestAddr>) -> Result<(), Error> {
        self.renderer.barrier();
        match (event, address) {
            (ZPASS_DONE | PIXEL_PIPE_STAT_DUMP, Some(address)) => self.renderer.report_samples(address),
            (SAMPLE_PIPELINESTAT, Some(address)) => {
                self.renderer.warn("pipeline statistics read as zero");
                self.renderer.write(Place::Memory(address), [0_u64; 11].as_bytes())
            }
            (PIXEL_PIPE_STAT_CONTROL, _) | (_, None) => Ok(()),
            (_, Some(_)) => {
                self.renderer.warn("an event's counters were not written");
                Ok(())
            }
        }
    }

    pub(super) fn lod_statistics(&mut self, address: GuestAddr, size: u32) -> Result<(), Error> {
        if address.is_null() || size == 0 {
            return Ok(());
        }
        self.renderer.warn("mip level statistics read as zero");
        self.renderer.fill(Place::Memory(address), 0, size.into())
    }
}
