//! Runs compute kernels through the command processor, on the interpreter or on Vulkan.

use std::sync::{Mutex, PoisonError};

use setebos_abi::GuestAddr;
use setebos_gpu::job::{ElementType, Expect, Region, Runner, Step};
use setebos_gpu::{Interpreter, QueueId, Renderer};
use setebos_memory::AddressSpace;
use setebos_shader::WaveSize;
use setebos_vulkan::{Options, VulkanRenderer};

use crate::tools::{bytes, words};

const COMMANDS: u64 = 0x20_0000_0000;
const CODE: u64 = COMMANDS + 0x1000;
pub const DATA: u64 = 0x20_0100_0000;

/// A dispatch over one piece of memory, at [`DATA`].
///
/// `s[0:3]` is a raw V# of the memory, `s[4:5]` its address, `s6` the group's id and `v0` the thread's. Denormals are
/// kept, and a lane has 64 bytes of scratch.
#[derive(Clone)]
pub struct Kernel {
    pub code: Vec<u32>,
    pub wave: WaveSize,
    pub threads: u32,
    pub groups: u32,
    pub lds_bytes: u32,
    pub memory: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Interpreter,
    Vulkan,
    GeneralPath,
}

impl Kernel {
    fn commands(&self) -> Vec<u32> {
        let packet =
            |opcode: u32, body: &[u32]| [&[3 << 30 | (body.len() as u32 - 1) << 16 | opcode << 8 | 2], body].concat();
        let (low, high, wave32) = (DATA as u32, (DATA >> 32) as u32, self.wave == WaveSize::Wave32);
        let rsrc2 = 1 | 6 << 1 | 1 << 7 | self.lds_bytes.div_ceil(512) << 15;
        let registers: [&[u32]; 5] = [
            &[0x204, 0, 0, 0, self.threads, 1, 1],
            &[0x20c, (CODE >> 8) as u32, 0],
            &[0x212, 0x2f_0000 | if wave32 { 15 } else { 31 }, rsrc2],
            &[0x218, 32 | if wave32 { 2 } else { 4 } << 12],
            &[0x240, low, high, 4 * self.memory.len() as u32, 0x3101_4fac, low, high],
        ];
        let dispatch = packet(0x15, &[self.groups, 1, 1, 0x45 | u32::from(wave32) << 15]);
        registers.into_iter().flat_map(|body| packet(0x76, body)).chain(dispatch).collect()
    }

    fn steps(&self) -> Vec<Step> {
        let map = |address, dwords: usize| {
            Step::Map(Region { address: GuestAddr(address), size: (4 * dwords as u64).next_multiple_of(0x4000) })
        };
        let write = |address, words: &[u32]| Step::Write { address: GuestAddr(address), data: bytes(words) };
        let (commands, data) = (self.commands(), bytes(&self.memory));
        vec![
            map(COMMANDS, 0x400 + self.code.len()),
            map(DATA, self.memory.len()),
            write(COMMANDS, &commands),
            write(CODE, &self.code),
            write(DATA, &self.memory),
            Step::Submit { queue: QueueId::Graphics, address: GuestAddr(COMMANDS), dwords: commands.len() as u32 },
            Step::Expect(Expect {
                address: GuestAddr(DATA),
                element: ElementType::U32,
                data,
                tolerance: 0.0,
                ulps: 0,
                outliers: 0,
            }),
        ]
    }
}

/// Gives each kernel's memory afterwards. Vulkan's validation layer must stay silent, unless it is turned off.
pub fn run(backend: Backend, kernels: &[Kernel]) -> Vec<Vec<u32>> {
    static ADDRESS_SPACE: Mutex<()> = Mutex::new(());
    let _only_runner = ADDRESS_SPACE.lock().unwrap_or_else(PoisonError::into_inner);
    let space = AddressSpace::get().unwrap();
    let validate = std::env::var("SETEBOS_VULKAN_VALIDATE").as_deref() != Ok("0");
    let mut options = Options { validate, ..Options::from_environment() };
    options.without.extend((backend == Backend::GeneralPath).then(|| "fast_path".to_owned()));
    let renderer: Box<dyn Renderer> = match backend {
        Backend::Interpreter => Box::new(Interpreter::new(space)),
        _ => Box::new(VulkanRenderer::new(space, &options).unwrap()),
    };
    let mut runner = Runner::new(space, renderer).unwrap();
    let run_one = |(number, kernel): (usize, &Kernel)| {
        let outcome = runner.run(&kernel.steps()).unwrap();
        assert!(outcome.errors.is_empty(), "kernel {number} on {backend:?}: {}", outcome.errors[0]);
        runner.reset().unwrap();
        words(&outcome.reads[0])
    };
    kernels.iter().enumerate().map(run_one).collect()
}

/// Fails at the first dword that differs.
pub fn assert_results(backend: Backend, kernels: &[Kernel], expected: &[Vec<u32>], sources: &[String]) {
    for (number, (found, expected)) in run(backend, kernels).iter().zip(expected).enumerate() {
        if let Some(at) = found.iter().zip(expected).position(|(found, expected)| found != expected) {
            panic!(
                "{}\nkernel {number} on {backend:?}: dword {at} is {:#x}, not {:#x}",
                sources[number], found[at], expected[at]
            );
        }
    }
}
