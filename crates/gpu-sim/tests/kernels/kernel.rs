//! A dispatch, as a job.

use std::process::Command;
use std::sync::{Mutex, PoisonError};

use setebos_abi::GuestAddr;
use setebos_gpu::job::{Region, Runner, Step};
use setebos_gpu::{Interpreter, QueueId, Renderer};
use setebos_gpu_sim::{Options, Simulator, Trace};
use setebos_memory::AddressSpace;
use zerocopy::IntoBytes;

const COMMANDS: u64 = 0x20_0000_0000;
const CODE: u64 = COMMANDS + 0x1000;
pub const DATA: u64 = 0x20_0100_0000;
pub const DWORDS: usize = 1 << 14;

/// Shaders that run in turn over the memory at [`DATA`].
///
/// `s[0:3]` is a raw V# of the memory, `s[4:5]` its address, `s6` the group's id and `v0` the thread's.
pub struct Kernel {
    pub shaders: Vec<&'static str>,
    pub lanes: u32,
    pub threads: u32,
    pub groups: u32,
    pub memory: Vec<u32>,
}

/// The memory afterwards, and the errors.
pub type Ran = (Vec<u32>, Vec<String>);

impl Kernel {
    /// `;` parts instructions, and `EXEC`, `VCC` and `_bW` are as wide as the wave.
    pub fn new(shader: &'static str, lanes: u32, threads: u32) -> Self {
        Self { shaders: vec![shader], lanes, threads, groups: 1, memory: vec![0; DWORDS] }
    }

    /// Puts dwords at a byte offset.
    pub fn put(&mut self, offset: u64, dwords: &[u32]) {
        self.memory[offset as usize / 4..][..dwords.len()].copy_from_slice(dwords);
    }

    pub fn assemble(&self, text: &str) -> Vec<u8> {
        let (suffix, width) = if self.lanes == 64 { ("", "_b64") } else { ("_lo", "_b32") };
        let text = text.replace(';', "\n").replace("_bW", width);
        let folder = tempfile::tempdir().unwrap();
        let text = text.replace("EXEC", &format!("exec{suffix}")).replace("VCC", &format!("vcc{suffix}"));
        std::fs::write(folder.path().join("in.s"), text).unwrap();
        let wave = format!("-mattr=+wavefrontsize{}", self.lanes);
        let assemble = ["llvm-mc-19", "-triple=amdgcn", "-mcpu=gfx1013", "-filetype=obj", &wave, "in.s", "-o", "out.o"];
        for command in [&assemble[..], &["llvm-objcopy-19", "-O", "binary", "out.o", "out.bin"]] {
            assert!(Command::new(command[0]).args(&command[1..]).current_dir(&folder).status().unwrap().success());
        }
        std::fs::read(folder.path().join("out.bin")).unwrap()
    }

    fn commands(&self, code: u64) -> Vec<u32> {
        let packet =
            |opcode: u32, body: &[u32]| [&[3 << 30 | (body.len() as u32 - 1) << 16 | opcode << 8 | 2], body].concat();
        let (low, high) = (DATA as u32, (DATA >> 32) as u32);
        // Six dwords of user data, the group's id, and 1 KiB of LDS.
        let registers: [&[u32]; 4] = [
            &[0x204, 0, 0, 0, self.threads, 1, 1],
            &[0x20c, (code >> 8) as u32, 0],
            &[0x212, 0x2f_000f, 6 << 1 | 1 << 7 | 2 << 15],
            &[0x240, low, high, 4 * DWORDS as u32, 0x3101_4fac, low, high],
        ];
        let dispatch = packet(0x15, &[self.groups, 1, 1, 0x45 | u32::from(self.lanes == 32) << 15]);
        registers.into_iter().flat_map(|body| packet(0x76, body)).chain(dispatch).collect()
    }

    fn run(&self, renderer: impl FnOnce(&'static AddressSpace) -> Box<dyn Renderer>) -> Ran {
        let map = |address| Step::Map(Region { address: GuestAddr(address), size: 4 * DWORDS as u64 });
        let write = |address, bytes: &[u8]| Step::Write { address: GuestAddr(address), data: bytes.to_vec() };
        let mut steps = vec![map(COMMANDS), map(DATA), write(DATA, self.memory.as_bytes())];
        for (code, shader) in (CODE..).step_by(0x1000).zip(&self.shaders) {
            let commands = self.commands(code);
            let submit =
                Step::Submit { queue: QueueId::Graphics, address: GuestAddr(COMMANDS), dwords: commands.len() as u32 };
            steps.extend([write(code, &self.assemble(shader)), write(COMMANDS, commands.as_bytes()), submit]);
        }
        static ADDRESS_SPACE: Mutex<()> = Mutex::new(());
        let _only_runner = ADDRESS_SPACE.lock().unwrap_or_else(PoisonError::into_inner);
        let space = AddressSpace::get().unwrap();
        let mut runner = Runner::new(space, renderer(space)).unwrap();
        let (errors, mut memory) = (runner.run(&steps).unwrap().errors, vec![0; DWORDS]);
        space.read(GuestAddr(DATA), memory.as_mut_bytes()).unwrap();
        (memory, errors.iter().map(ToString::to_string).collect())
    }

    pub fn interpret(&self) -> Ran {
        self.run(|space| Box::new(Interpreter::new(space)))
    }

    pub fn simulate(&self, options: Options) -> Ran {
        self.run(|space| Box::new(Simulator::new(space, options).unwrap()))
    }

    /// The flat translation must compute what the interpreter does.
    pub fn trace(&self) -> Vec<Trace> {
        let mut traces = None;
        let ran = self.run(|space| {
            let (simulator, receiver) = Simulator::tracing(space, Options::default()).unwrap();
            traces = Some(receiver);
            Box::new(simulator)
        });
        assert!(ran.1.is_empty() && ran == self.interpret(), "{:?}", ran.1);
        traces.unwrap().try_iter().collect()
    }
}

/// The two dwords of the address of a byte of the memory.
pub fn address(offset: u64) -> [u32; 2] {
    [(DATA + offset) as u32, (DATA >> 32) as u32]
}

/// The T# of a tiled 16×16 image of `rgba8_unorm`, which takes 4 KiB.
pub fn image(offset: u64) -> [u32; 8] {
    [((DATA + offset) >> 8) as u32, 56 << 20 | 3 << 30, 3 | 15 << 14, 9 << 28 | 5 << 20 | 0xfac, 0, 0, 0, 0]
}
