//! Runs translated shaders on the SPIR-V simulator.
//!
//! [`Simulator`] is a renderer for compute work, on a device with subgroups of any size. [`Simulator::tracing`],
//! [`reach`] and [`reach_of_draw`] say which pointers shaders follow.

mod binder;
mod draw;
mod images;
mod launch;
mod memory;
mod pointers;
mod renderer;

use setebos_abi::GuestAddr;
use setebos_gpu::registers::Registers;
use setebos_gpu::{Dispatch, Draw, Error};
use setebos_memory::AddressSpace;
use setebos_spirv_sim::Limits;

use launch::Engine;
use memory::Guest;
pub use pointers::{Kind, Pointer, Store, Stored, Trace};
pub use renderer::Simulator;

/// The simulated device, and what is checked.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// 4, 8, 16, 32 or 64.
    pub subgroup_size: u32,
    /// With it off, every compute shader takes the general path.
    pub fast_path: bool,
    /// Whether a data race is an error.
    pub races: bool,
    /// Keeps only these bits of each barrier's semantics.
    pub barrier_semantics: Option<u32>,
    /// The limits of each shader's run.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self { subgroup_size: 32, fast_path: true, races: false, barrier_semantics: None, limits: Limits::default() }
    }
}

/// Reads the newest bytes of guest memory, or says that they are not all mapped.
pub type Read<'a> = &'a mut dyn FnMut(GuestAddr, &mut [u8]) -> bool;

/// The pointers that a dispatch would follow. Nothing is written, and the global data share reads as zeros.
pub fn reach(
    space: &AddressSpace,
    read: Read<'_>,
    registers: &Registers,
    dispatch: &Dispatch,
) -> Result<Vec<Pointer>, Error> {
    let trace = Engine::new(Options::default(), true)?.dispatch(&mut Guest { space, read }, registers, dispatch)?;
    Ok(trace.map(|trace| trace.pointers).unwrap_or_default())
}

/// The pointers that the shaders of a draw would follow, in the same way.
pub fn reach_of_draw(
    space: &AddressSpace,
    read: Read<'_>,
    registers: &Registers,
    draw: &Draw,
) -> Result<Vec<Pointer>, Error> {
    let traces = Engine::new(Options::default(), true)?.draw(&mut Guest { space, read }, registers, draw)?;
    Ok(traces.into_iter().flat_map(|trace| trace.pointers).collect())
}
