//! Five typical kernels, translated from gfx1013, beside the same algorithms in GLSL. Their results must agree.
//!
//! Those with a barrier also run with that narrowed to workgroup memory, which shows what ordering buffers costs.
//!
//! If `SETEBOS_KERNELS` names a folder, what the compilers make is kept there and taken from there. The benchmark can
//! then be copied, with the folder, to a machine that has a GPU and no compilers.

mod device;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/translation/tools.rs"]
mod tools;

use std::ops::Range;
use std::process::Command;

use device::Device;
use setebos_abi::GuestAddr;
use setebos_shader::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const MIB: u64 = 1 << 20;
/// The bytes of the input, the output, the constants and the table.
const PARTS: [Range<u64>; 4] = [MIB..129 * MIB, 129 * MIB..257 * MIB, 0x1000..0x1100, 0x4000..0x8000];

/// How a kernel's results may differ between two compilers.
#[derive(Clone, Copy, PartialEq)]
enum Results {
    Exact,
    /// Where rounding tips a comparison or a conversion, in one dword of a thousand.
    MostlyExact,
    Floats,
}

struct Kernel {
    name: &'static str,
    guest: &'static str,
    host: &'static str,
    /// For a picture of 3840 by 2160 pixels, or two million vertices.
    groups: u32,
    dwords_per_group: usize,
    results: Results,
}

macro_rules! kernel {
    ($name:literal, $groups:expr, $dwords_per_group:expr, $results:ident) => {
        Kernel {
            name: $name,
            guest: concat!(include_str!("guest/frame.h"), include_str!(concat!("guest/", $name, ".c"))),
            host: concat!(include_str!("host/frame.glsl"), include_str!(concat!("host/", $name, ".comp"))),
            groups: $groups,
            dwords_per_group: $dwords_per_group,
            results: Results::$results,
        }
    };
}

const KERNELS: [Kernel; 5] = [
    kernel!("blur", 32400, 256, MostlyExact),
    kernel!("reduction", 32400, 1, Floats),
    kernel!("prefix_sum", 8100, 1024, Exact),
    kernel!("skinning", 8192, 2048, Floats),
    kernel!("light_culling", 32400, 32, MostlyExact),
];

const ENTRY: &str = "define amdgpu_cs void @main(<4 x i32> inreg %a, <4 x i32> inreg %b, <4 x i32> inreg %c,
    <4 x i32> inreg %d, i32 inreg %group, i32 %thread) \"denormal-fp-math-f32\"=\"preserve-sign\" {
  call void @run(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, <4 x i32> %d, i32 %group, i32 %thread)
  ret void
}";

/// Guest addresses are offsets in the device's buffer, which starts here.
struct Flat(u64);

impl Memory for Flat {
    fn read(&mut self, _: GuestAddr, _: &mut [u32]) -> bool {
        false
    }
}

impl Binder for Flat {
    fn buffer(&mut self, request: BufferRequest) -> (DeviceAddress, u64) {
        (DeviceAddress(self.0 + request.address.0), request.size)
    }

    fn image(&mut self, _: &[u32; 8], _: ImageUse) -> ImageBinding {
        unreachable!("no kernel has an image")
    }

    fn sampler(&mut self, _: &[u32; 4], _: bool) -> u32 {
        unreachable!("no kernel has a sampler")
    }
}

fn compiled(name: &str, compile: impl FnOnce() -> Result<Vec<u32>>) -> Result<Vec<u32>> {
    let Some(folder) = std::env::var_os("SETEBOS_KERNELS") else { return compile() };
    let path = std::path::Path::new(&folder).join(name);
    if !path.exists() {
        std::fs::write(&path, tools::bytes(&compile()?))?;
    }
    Ok(tools::words(&std::fs::read(path)?))
}

/// Translates a kernel, and leaves its table at the start of the buffer.
fn translate(device: &mut Device, kernel: &Kernel, wave: WaveSize) -> Result<Module> {
    // GLSL's atomics are plain, so these are too.
    let options =
        ["-ffp-contract=fast", "-fgpu-flush-denormals-to-zero", "-mllvm", "-amdgpu-atomic-optimizer-strategy=None"];
    let code = compiled(&format!("{}.wave{}.bin", kernel.name, tools::lanes(wave)), || {
        Ok(tools::assemble(&tools::compile(kernel.guest, ENTRY, wave, &options).join("\n"), wave))
    })?;
    // Denormals are flushed, as in a title. There are 16 dwords of user data, the group's id and 4.5 KiB of LDS.
    let (rsrc1, rsrc2) = (0x2c_001f, 16 << 1 | 1 << 7 | 9 << 15);
    let stage = Stage::Compute(ComputeStage { wave, rsrc1, rsrc2, threads: [256, 1, 1], ..ComputeStage::default() });
    let (program, mut bound) = (Program::from_words(&code, &stage)?, Evaluation::default());
    let user_data = PARTS.map(|part| [part.start as u32, 0, (part.end - part.start) as u32, 0x3101_4fac]);
    program.plan().evaluate(user_data.as_flattened(), GuestAddr(0), &mut Flat(device.address), &mut bound);
    device.mapped[..bound.table().len()].copy_from_slice(bound.table());
    device.pushed = bound.pushed_buffers();
    device.copy(0..PARTS[2].start, true)?;
    Ok(program.translate(bound.key(), &device.features)?)
}

/// The module with barriers that order only workgroup memory, and private buffer accesses, if it has a wider one.
fn with_narrow_barriers(module: &Module) -> Option<Module> {
    use spirv::{MemoryAccess, Op};
    let (mut words, mut narrowed) = (module.words[..5].to_vec(), false);
    for (op, operands) in tools::instructions(module) {
        let mut operands = operands.to_vec();
        let flags = [Op::Store, Op::Load].iter().position(|&access| access as u32 == op).map(|loads| 2 + loads);
        if op == Op::Constant as u32 && operands[2..] == [0x948] {
            (operands[2], narrowed) = (0x108, true);
        } else if let Some(at) =
            flags.filter(|&at| operands.get(at).is_some_and(|flags| flags & MemoryAccess::ALIGNED.bits() != 0))
        {
            operands[at] = MemoryAccess::ALIGNED.bits();
            operands.truncate(at + 2);
        }
        words.push((operands.len() as u32 + 1) << 16 | op);
        words.extend(operands);
    }
    narrowed.then(|| Module { words, ..module.clone() })
}

/// Gives a module's time and what it writes.
fn run(device: &mut Device, kernel: &Kernel, module: &Module) -> Result<(f64, Vec<u32>)> {
    let groups = if device.is_cpu { kernel.groups / 256 } else { kernel.groups };
    let (first, count) = (PARTS[1].start as usize / 4, groups as usize * kernel.dwords_per_group);
    let output = PARTS[1].start..PARTS[1].start + 4 * count as u64;
    device.mapped[first..][..count].fill(u32::MAX);
    device.copy(output.clone(), true)?;
    // SAFETY: the compilers give valid modules, and each kernel stays within its parts of the buffer.
    let time = unsafe { device.time(&module.words, module.subgroup_size, groups) }?;
    device.copy(output, false)?;
    Ok((time, device.mapped[first..][..count].to_vec()))
}

/// Whether two runs agree, or else how many dwords differ and the first of those.
fn compare(results: Results, found: &[u32], expected: &[u32]) -> Option<String> {
    let close = |a: u32, b: u32| (f32::from_bits(a) / f32::from_bits(b) - 1.0).abs() < 1e-4;
    let differs =
        |&at: &usize| found[at] != expected[at] && !(results == Results::Floats && close(found[at], expected[at]));
    let wrong: Vec<_> = (0..found.len()).filter(differs).collect();
    let allowed = if results == Results::MostlyExact { found.len() / 1000 } else { 0 };
    let &at = wrong.first().filter(|_| wrong.len() > allowed)?;
    Some(format!("{} dwords differ, and dword {at} is {:#x}, not {:#x}", wrong.len(), found[at], expected[at]))
}

fn main() -> Result<()> {
    let mut device = Device::open(PARTS[1].end, &PARTS)?;
    let mut rng = fastrand::Rng::with_seed(1);
    device.mapped[..PARTS[0].end as usize / 4].fill_with(|| rng.f32().to_bits());
    device.copy(0..PARTS[0].end, true)?;
    println!("{}\nkernel          GLSL us  wave  path     translated us  ratio  wide / narrow barrier", device.name);
    let mut failures = Vec::new();
    for kernel in &KERNELS {
        let glslang = ["--quiet", "--target-env", "vulkan1.3", "--stdin", "-S", "comp", "-o", "/dev/stdout"];
        let words = compiled(&format!("{}.spv", kernel.name), || {
            Ok(tools::words(&tools::pipe(Command::new("glslangValidator").args(glslang), kernel.host.as_bytes())?))
        })?;
        let (baseline, expected) = run(&mut device, kernel, &Module { words, ..Module::default() })?;
        for wave in [WaveSize::Wave32, WaveSize::Wave64] {
            let module = translate(&mut device, kernel, wave)?;
            let (time, found) = run(&mut device, kernel, &module)?;
            failures.extend(
                compare(kernel.results, &found, &expected).map(|how| format!("{} in {wave:?}: {how}", kernel.name)),
            );
            let narrow = with_narrow_barriers(&module).map(|narrow| run(&mut device, kernel, &narrow)).transpose()?;
            let barrier = narrow.map_or("-".into(), |(narrow, _)| format!("{:.3}", time / narrow));
            let (lanes, path) = (tools::lanes(wave), if module.path == WavePath::Fast { "fast" } else { "general" });
            println!(
                "{:14} {baseline:8.1} {lanes:5}  {path:7} {time:14.1} {:6.2}  {barrier}",
                kernel.name,
                time / baseline
            );
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("; ").into()) }
}
