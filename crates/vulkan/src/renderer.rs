//! The renderer, as the command processor sees it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use setebos_abi::GuestAddr;
use setebos_gpu::job::Residency;
use setebos_gpu::registers::*;
use setebos_gpu::{Counters, Dispatch, Draw, Forecast, Picture, Place, Renderer, ScanOut, Snapshot, Task};
use setebos_memory::{AddressSpace, BackingAddr, Region};

use crate::device::Device;
use crate::draw::Drawing;
use crate::present::Display;
use crate::programs::Programs;
use crate::resources::Resources;
use crate::{Options, Result, SetupError};

/// Carries out the GPU's work on a Vulkan device.
pub struct VulkanRenderer {
    // This comes first, since dropping it waits for the work that uses the rest.
    resources: Resources,
    programs: Programs,
    drawing: Drawing,
    display: Arc<Display>,
}

impl VulkanRenderer {
    /// Loads Vulkan, and opens the best device.
    pub fn new(space: &'static AddressSpace, options: &Options) -> Result<Self, SetupError> {
        let device = Device::open(options)?;

        let display = Display::new(&device, options)?;
        let resources = Resources::new(&device, space, options)?;
        let programs = Programs::new(&resources.recorder.compiler, options);
        Ok(Self { drawing: Drawing::new(&resources, options)?, resources, programs, display })
    }

    /// Whether the device is the host's processor.
    pub fn is_software(&self) -> bool {
        self.resources.recorder.device.capabilities.kind == ash::vk::PhysicalDeviceType::CPU
    }

    /// The name of the device.
    pub fn device_name(&self) -> &str {
        &self.resources.recorder.device.name
    }
}

impl Renderer for VulkanRenderer {
    fn resume(&mut self) -> Result<()> {
        self.forget_code();
        self.resources.resume()
    }

    fn read(&mut self, address: GuestAddr, bytes: &mut [u8]) -> Result<()> {
        self.resources.read(address, bytes)
    }

    fn write(&mut self, to: Place, bytes: &[u8]) -> Result<()> {
        self.resources.write(to, bytes)
    }

    fn copy(&mut self, to: Place, from: Place, size: u64) -> Result<()> {
        self.resources.copy(to, from, size)
    }

    fn fill(&mut self, to: Place, value: u32, size: u64) -> Result<()> {
        self.resources.fill(to, value, size)
    }

    fn draw(&mut self, registers: &mut Registers, draw: &Draw) -> Result<()> {
        let shaders = [(SPI_SHADER_PGM_LO_ES, SPI_SHADER_PGM_HI_ES), (SPI_SHADER_PGM_LO_PS, SPI_SHADER_PGM_HI_PS)];
        self.resources.recorder.device.history.note(shaders.map(|(low, high)| registers.address(low, high)));
        self.drawing.draw(&mut self.resources, &mut self.programs, registers, draw)
    }

    fn dispatch(&mut self, registers: &Registers, dispatch: &Dispatch) -> Result<()> {
        self.resources
            .recorder
            .device
            .history
            .note([registers.address(COMPUTE_PGM_LO, COMPUTE_PGM_HI), GuestAddr::NULL]);
        crate::dispatch::dispatch(&mut self.resources, &mut self.programs, registers, dispatch)
    }

    fn keep_streamed_size(&mut self, from: Place) -> Result<bool> {
        self.resources.keep_streamed_size(from)
    }

    fn streamed_size(&mut self) -> Result<u32> {
        self.resources.streamed_size()
    }

    fn make_resident(&mut self, residency: &Residency) {
        self.resources.make_resident(residency);
    }

    fn barrier(&mut self) {
        self.drawing.barrier();
        self.resources.order_dispatches();
    }

    fn expect(&mut self, forecast: Forecast) {
        self.programs.background.expect(self.resources.space, &forecast);
    }

    fn end_frame(&mut self) {
        self.drawing.end_frame();
        if self.resources.recorder.end_frame() {
            self.drawing.trim(&mut self.resources.recorder);
        }
        self.programs.background.end_frame();
    }

    fn save(&mut self) {
        self.programs.background.save();
    }

    fn forget_code(&mut self) {
        self.programs.epoch += 1;
    }

    fn samples_passed(&mut self) -> Result<u64> {
        self.resources.recorder.samples_passed()
    }

    fn report_samples(&mut self, address: GuestAddr) -> Result<()> {
        self.resources.report_samples(address)
    }

    fn watch(&mut self, snapshot: Option<Arc<Snapshot>>) -> Result<()> {
        self.forget_code();
        self.resources.watch(snapshot)
    }

    fn scan_out(&mut self, buffer: &ScanOut) -> Result<Box<dyn Picture>> {
        self.display.take_picture(&mut self.resources, buffer)
    }

    fn after(&mut self, task: Task) {
        self.resources.recorder.after(task);
    }

    fn flush(&mut self) -> Result<()> {
        self.resources.flush()
    }

    fn finish(&mut self) -> Result<()> {
        self.resources.flush().and(self.resources.recorder.finish())
    }

    fn release(&mut self, range: Range<BackingAddr>) -> Result<()> {
        self.resources.release(&range)
    }

    fn forget(&mut self, region: &Region) -> Result<()> {
        self.resources.forget(region)
    }

    fn warn(&mut self, warning: &'static str) {
        self.resources.warn(warning);
    }

    fn reset(&mut self) -> Result<()> {
        self.programs.forget_places();
        self.resources.reset()
    }

    fn counters(&self) -> Counters {
        let recorder = &self.resources.recorder;
        let mut counters = recorder.stats.counters();
        let [recorder_ns, completion_ns] = recorder.busy_ns();
        let others = [
            ("recorder_ns", recorder_ns),
            ("completion_ns", completion_ns),
            ("all_compiles", recorder.compiler.compiled.load(Ordering::Relaxed)),
            ("device_bytes", recorder.device.memory_bytes()),
        ];
        counters.extend(others.map(|(name, count)| (name.to_owned(), count)));
        counters
    }
}
