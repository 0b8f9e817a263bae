//! Packets that move data.

use setebos_abi::GuestAddr;
use zerocopy::IntoBytes;

use super::{Engine, Flow, State};
use crate::pm4::{Atomic, Destination, Source};
use crate::{Error, Place};

impl State {
    /// A word of 4 or 8 bytes.
    pub(super) fn value(&self, engine: &mut Engine, source: Source, size: u32) -> Result<u64, Error> {
        let word = match source {
            Source::Place(Place::Memory(address)) => engine.read_word(address, size)?,
            Source::Place(Place::Gds(_)) => return Err(Error::Unsupported("a copy from GDS to a register")),
            Source::Register(first) => u64::from(self.registers[first + 1]) << 32 | u64::from(self.registers[first]),
            Source::Value(value) => value,
            Source::Pattern(value) => u64::from(value) * 0x1_0000_0001,
            Source::Clock => engine.clock(),
        };
        Ok(if size == 8 { word } else { word & 0xffff_ffff })
    }

    pub(super) fn write(
        &mut self,
        engine: &mut Engine,
        to: Destination,
        values: &[u32],
        advance: bool,
    ) -> Result<(), Error> {
        match to {
            _ if values.is_empty() => Ok(()),
            Destination::Place(place) if advance => engine.renderer.write(place, values.as_bytes()),
            Destination::Place(place) => engine.renderer.write(place, values[values.len() - 1].as_bytes()),
            Destination::Register(first) => {
                (0..).zip(values).try_for_each(|(index, &value)| self.set(first + index * u32::from(advance), value))
            }
        }
    }

    pub(super) fn copy(&mut self, engine: &mut Engine, to: Destination, from: Source, size: u32) -> Result<(), Error> {
        match (to, from) {
            _ if size == 0 => Ok(()),
            (Destination::Place(to), Source::Place(from)) => engine.renderer.copy(to, from, size.into()),
            (Destination::Place(to), Source::Pattern(value)) => engine.renderer.fill(to, value, size.into()),
            (Destination::Register(to), Source::Place(from)) if size == 4 && self.defer_load(engine, to, from)? => {
                Ok(())
            }
            _ if size == 4 || size == 8 => {
                if matches!(from, Source::Register(_)) {
                    self.recall_size(engine)?;
                }
                let word = self.value(engine, from, size)?;
                self.write(engine, to, &[word as u32, (word >> 32) as u32][..size as usize / 4], true)
            }
            _ => Err(Error::Unsupported("a DMA transfer of many registers")),
        }
    }
}

impl Engine {
    pub(super) fn read_word(&mut self, address: GuestAddr, size: u32) -> Result<u64, Error> {
        let mut word = 0_u64;
        self.renderer.read(address, &mut word.as_mut_bytes()[..size as usize])?;
        Ok(word)
    }

    /// Changes a semaphore, or parks the queue if that cannot be done yet.
    pub(super) fn change_semaphore(
        &mut self,
        address: GuestAddr,
        change: impl FnOnce(u64) -> Option<u64>,
    ) -> Result<Flow, Error> {
        self.renderer.barrier();
        let Some(new) = change(self.read_word(address, 8)?) else { return Ok(Flow::Park(address)) };
        self.renderer.write(Place::Memory(address), new.as_bytes()).map(|()| Flow::Next)
    }

    pub(super) fn atomic(&mut self, atomic: &Atomic) -> Result<Flow, Error> {
        let size = atomic.size();
        let old = self.read_word(atomic.address, size)?;
        if atomic.retry && old.as_bytes()[..size as usize] != atomic.expected.as_bytes()[..size as usize] {
            return Ok(Flow::Park(atomic.address));
        }
        self.renderer.write(Place::Memory(atomic.address), &atomic.apply(old)?.as_bytes()[..size as usize])?;
        Ok(Flow::Next)
    }
}
