//! A GPU with some memory, and a way to write packets for it.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use setebos_abi::GuestAddr;
use setebos_gpu::job::{Region, Runner, Step};
use setebos_gpu::pm4::{Header, Opcode};
use setebos_gpu::registers::*;
use setebos_gpu::{Encoding, QueueId, ScanOut, StreamError};
use setebos_memory::AddressSpace;
use setebos_tiling::{Components, Surface};
use setebos_vulkan::{Options, VulkanRenderer};
use zerocopy::IntoBytes;

pub const COMMANDS: GuestAddr = GuestAddr(0x20_0000_0000);
pub const DATA: GuestAddr = GuestAddr(0x21_0000_0000);
pub const DATA_BYTES: u64 = 16 << 20;

pub struct Machine {
    pub space: &'static AddressSpace,
    pub runner: Runner,
    /// Where [`Self::place`] puts the next bytes.
    free: GuestAddr,
    /// A process has one address space, so tests take turns.
    _turn: MutexGuard<'static, ()>,
}

impl Machine {
    pub fn new() -> Self {
        Self::with(Options::default())
    }

    pub fn with(options: Options) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let (turn, space) = (TURN.lock().unwrap_or_else(PoisonError::into_inner), AddressSpace::get().unwrap());
        let options = Options { validate: true, read_back_pictures: true, ..options };
        let renderer = VulkanRenderer::new(space, &options).unwrap_or_else(|error| panic!("{error}"));
        let mut runner = Runner::new(space, Box::new(renderer)).unwrap();
        runner.run(&[COMMANDS, DATA].map(|address| Step::Map(Region { address, size: DATA_BYTES }))).unwrap();
        Self { space, runner, free: COMMANDS + (12 << 20), _turn: turn }
    }

    /// Submits streams together, waits for them, and returns the errors.
    pub fn try_run(&mut self, streams: &[(QueueId, &Stream)]) -> Vec<StreamError> {
        let submit = |(index, (queue, stream)): (u64, &(QueueId, &Stream))| {
            let address = COMMANDS + (index << 20);
            self.write(address, stream.0.as_bytes());
            Step::Submit { queue: *queue, address, dwords: stream.0.len() as u32 }
        };
        let submits: Vec<Step> = (0..).zip(streams).map(submit).collect();
        self.runner.run(&submits).unwrap().errors
    }

    pub fn run(&mut self, stream: &Stream) {
        assert_eq!(self.try_run(&[(QueueId::Graphics, stream)]), []);
    }

    pub fn write(&self, address: GuestAddr, bytes: &[u8]) {
        self.space.write(address, bytes).unwrap();
    }

    /// Puts bytes where nothing else is.
    pub fn place(&mut self, bytes: &[u8]) -> GuestAddr {
        let address = self.free;
        self.free = (address + bytes.len() as u64).align_up(256);
        self.write(address, bytes);
        address
    }

    pub fn read(&self, address: GuestAddr, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        self.space.read(address, &mut bytes).unwrap();
        bytes
    }

    pub fn dwords<const N: usize>(&self, address: GuestAddr) -> [u32; N] {
        zerocopy::FromBytes::read_from_bytes(&self.read(address, 4 * N)).unwrap()
    }

    /// What the display would show of a surface of red, green, blue and alpha.
    pub fn picture(&self, address: GuestAddr, surface: Surface) -> Vec<u8> {
        let buffer =
            ScanOut { address, surface, components: Components::X8x4, blue_first: false, encoding: Encoding::Srgb };
        let take = self.runner.gpu().with_renderer(move |renderer| {
            let picture = renderer.resume().and_then(|()| renderer.scan_out(&buffer)).unwrap();
            renderer.finish().unwrap();
            picture.pixels().unwrap().to_vec()
        });
        take.unwrap()
    }

    pub fn count(&self, name: &'static str) -> u64 {
        self.runner.gpu().with_renderer(move |renderer| renderer.counters()[name]).unwrap()
    }
}

/// The same pixels, opaque.
pub fn opaque(mut pixels: Vec<u8>) -> Vec<u8> {
    pixels.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = 0xff);
    pixels
}

/// A seeded source of numbers.
pub struct Random(pub u64);

impl Random {
    pub fn within(&mut self, range: Range<u64>) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        range.start + (self.0 >> 32) % (range.end - range.start)
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.within(0..256) as u8).collect()
    }
}

#[derive(Clone, Default)]
pub struct Stream(pub Vec<u32>);

pub fn halves(address: GuestAddr) -> [u32; 2] {
    [address.0 as u32, (address.0 >> 32) as u32]
}

impl Stream {
    pub fn packet(&mut self, opcode: Opcode, parts: &[&[u32]]) -> &mut Self {
        let body = parts.concat();
        self.0.push(Header::new(opcode, body.len() as u32 + 1).0);
        self.0.extend(body);
        self
    }

    pub fn write(&mut self, to: GuestAddr, values: &[u32]) -> &mut Self {
        self.packet(Opcode::WRITE_DATA, &[&[5 << 8], &halves(to), values])
    }

    pub fn copy(&mut self, to: GuestAddr, from: GuestAddr, size: u64) -> &mut Self {
        self.packet(Opcode::DMA_DATA, &[&[0], &halves(from), &halves(to), &[size as u32]])
    }

    pub fn fill(&mut self, to: GuestAddr, value: u32, size: u64) -> &mut Self {
        self.packet(Opcode::DMA_DATA, &[&[2 << 29, value, 0], &halves(to), &[size as u32]])
    }

    pub fn wait(&mut self, address: GuestAddr, value: u32) -> &mut Self {
        self.packet(Opcode::WAIT_REG_MEM, &[&[0x13], &halves(address), &[value, u32::MAX, 4]])
    }

    pub fn release(&mut self, address: GuestAddr, value: u32) -> &mut Self {
        self.packet(Opcode::RELEASE_MEM, &[&[0x528, 1 << 29], &halves(address), &[value, 0, 0]])
    }

    pub fn call(&mut self, address: GuestAddr, dwords: usize, chain: bool) -> &mut Self {
        self.packet(Opcode::INDIRECT_BUFFER, &[&halves(address), &[dwords as u32 | u32::from(chain) << 20]])
    }

    pub fn set(&mut self, register: Register, value: u32) -> &mut Self {
        self.packet(Opcode::WRITE_DATA, &[&[0, register.0, 0, value]])
    }

    /// Binds a target of bytes, or of dwords if its elements are wide. `flags` go into its `CB_COLOR_INFO`.
    pub fn target(&mut self, slot: usize, address: GuestAddr, surface: &Surface, level: u32, flags: u32) -> &mut Self {
        let format = [1, 3, 10, 11, 14][surface.element_bytes.ilog2() as usize];
        self.set(CB_COLOR_BASE.at(slot), (address.0 >> 8) as u32 | surface.xor >> 8)
            .set(CB_COLOR_INFO.at(slot), format << 2 | if surface.element_bytes > 4 { 4 << 8 } else { 0 } | flags)
            .set(CB_COLOR_VIEW.at(slot), level << 26)
            .set(CB_COLOR_ATTRIB.at(slot), surface.samples.ilog2() << 15)
            .set(
                CB_COLOR_ATTRIB2.at(slot),
                (surface.levels - 1) << 28 | (surface.width - 1) << 14 | (surface.height - 1),
            )
            .set(CB_COLOR_ATTRIB3.at(slot), (surface.mode as u32) << 14 | 1 << 24)
    }

    /// Draws in one of the colour modes that need no shader.
    pub fn pass(&mut self, mode: u32) -> &mut Self {
        self.set(VGT_PRIMITIVE_TYPE, 17)
            .set(CB_COLOR_CONTROL, 0xcc_0000 | mode << 4)
            .packet(Opcode::DRAW_INDEX_AUTO, &[&[3, 2]])
    }

    /// Clears a target through its CMASK.
    pub fn clear(&mut self, address: GuestAddr, surface: &Surface, cmask: GuestAddr, color: u32) -> &mut Self {
        self.fill(cmask, 0, 4096).target(0, address, surface, 0, 1 << 13);
        self.set(CB_COLOR_CMASK.at(0), (cmask.0 >> 8) as u32).set(CB_COLOR_CLEAR_WORD0.at(0), color).pass(2)
    }
}
