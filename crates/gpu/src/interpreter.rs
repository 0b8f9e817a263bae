//! A back end that runs compute shaders on the reference interpreter, straight on guest memory.

use std::ops::Range;

use setebos_abi::GuestAddr;
use setebos_memory::{AddressSpace, BackingAddr, Region};
use setebos_rdna2::interpret::{self, GDS_BYTES};
use setebos_shader::WaveSize;
use setebos_tiling::{Element, Layout};

use crate::descriptor::ImageDescriptor;
use crate::registers::{COMPUTE_USER_DATA, Registers};
use crate::state::{Grid, compute_stage};
use crate::{Counters, DirectTransfers, Dispatch, DispatchSize, Draw, Error, Picture, Place, Renderer, ScanOut, Task};

/// Runs compute work on the CPU, at once. It cannot draw.
pub struct Interpreter {
    memory: Memory,
    gds: Vec<u8>,
    counters: Counters,
}

/// Guest memory, as a shader sees it.
struct Memory {
    space: &'static AddressSpace,
    /// The descriptor of the last image that was asked about, with its address and layout.
    last_image: Option<([u32; 8], GuestAddr, Layout)>,
}

impl interpret::Memory for Memory {
    fn read(&mut self, address: u64, bytes: &mut [u8]) -> bool {
        self.space.peek(GuestAddr(address), bytes).is_ok()
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> bool {
        self.space.poke(GuestAddr(address), bytes).is_ok()
    }

    fn texel(&mut self, descriptor: &[u32; 8], [x, y, z, level, sample]: [u32; 5]) -> Option<u64> {
        if self.last_image.as_ref().is_none_or(|(last, ..)| last != descriptor) {
            let (address, surface) = ImageDescriptor(*descriptor).surface().ok()?;
            self.last_image = Some((*descriptor, address, Layout::new(surface).ok()?));
        }
        let (_, address, layout) = self.last_image.as_ref()?;
        Some(address.0 + layout.offset(Element { x, y, z, level, sample })?)
    }
}

impl Interpreter {
    /// An interpreter with an empty global data share.
    pub fn new(space: &'static AddressSpace) -> Self {
        Self { memory: Memory { space, last_image: None }, gds: vec![0; GDS_BYTES], counters: Counters::new() }
    }

    fn transfers(&mut self) -> DirectTransfers<'_> {
        DirectTransfers { space: self.memory.space, gds: &mut self.gds }
    }

    fn count(&mut self, name: &str, amount: u64) {
        *self.counters.entry(name.to_owned()).or_default() += amount;
    }
}

impl Renderer for Interpreter {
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
        let size = match dispatch.size {
            DispatchSize::Direct(size) => size,
            DispatchSize::Indirect(address) => {
                self.memory.space.peek_value(address).map_err(|_| Error::Unmapped { address, size: 12 })?
            }
        };
        let grid = Grid::new(registers, dispatch.initiator, size);
        grid.count()?;
        let (entry, stage) = compute_stage(registers, dispatch.initiator, grid.thread_limit.is_some())?;
        let dispatch = interpret::Dispatch {
            entry: entry.0,
            wave64: stage.wave == WaveSize::Wave64,
            rsrc1: stage.rsrc1,
            rsrc2: stage.rsrc2,
            tmpring_size: stage.tmpring_size,
            user_data: registers.slice(COMPUTE_USER_DATA),
            threads: stage.threads,
            start: grid.first,
            groups: grid.groups,
            thread_limit: grid.thread_limit,
            step_limit: None,
        };
        let outcome = interpret::dispatch(&dispatch, &mut self.memory, &mut self.gds);
        let outcome = outcome.map_err(|error| Error::Device(format!("shader at {entry}: {error}")))?;
        self.count("dispatches", 1);
        self.count("instructions", outcome.steps);
        if outcome.faults > 0 {
            self.warn("a shader touched unmapped memory");
        }
        Ok(())
    }

    fn draw(&mut self, _: &mut Registers, _: &Draw) -> Result<(), Error> {
        Err(Error::Unsupported("drawing on the interpreter"))
    }

    fn scan_out(&mut self, _: &ScanOut) -> Result<Box<dyn Picture>, Error> {
        Err(Error::Unsupported("flipping on the interpreter"))
    }

    fn samples_passed(&mut self) -> Result<u64, Error> {
        Ok(0)
    }

    fn after(&mut self, task: Task) {
        task();
    }

    fn warn(&mut self, warning: &'static str) {
        let name = format!("warning: {warning}");
        if !self.counters.contains_key(&name) {
            tracing::warn!("{warning}");
        }
        self.count(&name, 1);
    }

    fn reset(&mut self) -> Result<(), Error> {
        self.gds.fill(0);
        Ok(())
    }

    fn counters(&self) -> Counters {
        self.counters.clone()
    }

    // It keeps no copy of anything, and no work is ever pending.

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
