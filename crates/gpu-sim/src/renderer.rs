//! The simulator as a back end of the command processor. It works at once, straight on guest memory.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};

use setebos_abi::GuestAddr;
use setebos_gpu::registers::Registers;
use setebos_gpu::{Counters, DirectTransfers, Dispatch, Draw, Error, Picture, Place, Renderer, ScanOut, Task};
use setebos_memory::{AddressSpace, BackingAddr, Region};
use setebos_shader::layout::Globals;

use crate::launch::Engine;
use crate::memory::{Guest, overlay};
use crate::{Options, Trace};

/// Runs our translations of compute shaders on the SPIR-V simulator.
pub struct Simulator {
    space: &'static AddressSpace,
    engine: Engine,
    traces: Option<Sender<Trace>>,
}

impl Simulator {
    /// A simulator that runs shaders as a Vulkan device gets them. It cannot draw.
    pub fn new(space: &'static AddressSpace, options: Options) -> Result<Self, Error> {
        Ok(Self { space, engine: Engine::new(options, false)?, traces: None })
    }

    /// A simulator that reports the pointers of each shader that it runs, those of draws included.
    pub fn tracing(space: &'static AddressSpace, options: Options) -> Result<(Self, Receiver<Trace>), Error> {
        let (sender, receiver) = mpsc::channel();
        Ok((Self { space, engine: Engine::new(options, true)?, traces: Some(sender) }, receiver))
    }

    fn with_guest<T>(&mut self, work: impl FnOnce(&mut Engine, &mut Guest<'_, '_>) -> T) -> T {
        let space = self.space;
        work(&mut self.engine, &mut Guest { space, read: &mut |address, bytes| space.peek(address, bytes).is_ok() })
    }

    fn report(&self, trace: Trace) {
        // A receiver that has gone wants no more.
        self.traces.iter().for_each(|traces| drop(traces.send(trace.clone())));
    }

    /// Puts what a shader wrote in guest memory and the global data share.
    fn commit(&mut self) -> Result<(), Error> {
        let Engine { device, areas, gds, .. } = &mut self.engine;
        for (place, bytes) in device.changes() {
            if place.buffer == areas.guest.buffer {
                let address = GuestAddr(place.offset);
                self.space.poke(address, bytes).map_err(|_| Error::Unmapped { address, size: bytes.len() as u64 })?;
            } else if place.buffer == areas.globals.buffer {
                overlay(gds, offset_of!(Globals, gds) as u64, bytes, place.offset);
            }
        }
        Ok(())
    }

    fn transfers(&mut self) -> DirectTransfers<'_> {
        DirectTransfers { space: self.space, gds: &mut self.engine.gds }
    }
}

impl Renderer for Simulator {
    fn read(&mut self, address: GuestAddr, bytes: &mut [u8]) -> Result<(), Error> {
        self.transfers().read(address, bytes)
    }

    fn write(&mut self, to: Place, bytes: &[u8]) -> Result<(), Error> {
        self.transfers().write(to, bytes)
    }

    fn copy(&mut self, to: Place, from: Place, size: u64) -> Result<(), Error> {
        self.transfers().copy(to, from, size)
    }

    fn fill(&mut self, to: Place, value: u32, size: u64) -> Result<(), Error> {
        self.transfers().fill(to, value, size)
    }

    fn dispatch(&mut self, registers: &Registers, dispatch: &Dispatch) -> Result<(), Error> {
        let trace = self.with_guest(|engine, guest| engine.dispatch(guest, registers, dispatch))?;
        trace.map_or(Ok(()), |trace| {
            self.report(trace);
            self.commit()
        })?;
        self.engine.race.take().map_or(Ok(()), Err)
    }

    fn draw(&mut self, registers: &mut Registers, draw: &Draw) -> Result<(), Error> {
        if self.traces.is_none() {
            return Err(Error::Unsupported("drawing on the simulator"));
        }
        self.warn("draws are not rendered, so later shaders do not see what they write");
        let traces = self.with_guest(|engine, guest| engine.draw(guest, registers, draw))?;
        traces.into_iter().for_each(|trace| self.report(trace));
        Ok(())
    }

    fn scan_out(&mut self, _: &ScanOut) -> Result<Box<dyn Picture>, Error> {
        Err(Error::Unsupported("flipping on the simulator"))
    }

    fn samples_passed(&mut self) -> Result<u64, Error> {
        Ok(0)
    }

    fn after(&mut self, task: Task) {
        task();
    }

    fn warn(&mut self, warning: &'static str) {
        self.engine.warn(warning);
    }

    fn reset(&mut self) -> Result<(), Error> {
        self.engine.reset()
    }

    fn counters(&self) -> Counters {
        self.engine.counters.clone()
    }

    // Each shader reads memory and its code afresh, and no work is ever pending.

    fn resume(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn barrier(&mut self) {}

    fn forget_code(&mut self) {}

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn release(&mut self, _: Range<BackingAddr>) -> Result<(), Error> {
        Ok(())
    }

    fn forget(&mut self, _: &Region) -> Result<(), Error> {
        Ok(())
    }
}
