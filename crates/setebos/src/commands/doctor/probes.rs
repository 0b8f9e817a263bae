//! Work for the GPU, through the same path as a title's, whose results are checked.

use std::collections::HashSet;
use std::io::BufReader;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use setebos_abi::GuestAddr;
use setebos_emulator::findings::Verdict;
use setebos_gpu::QueueId;
use setebos_gpu::job::{ElementType, Expect, Region, Runner, Step};
use setebos_gpu::pm4::{Header, Opcode};
use setebos_gpu::registers::*;
use setebos_memory::AddressSpace;
use setebos_vulkan::{Options, VulkanRenderer};

const COMMANDS: GuestAddr = GuestAddr(0x20_0000_0000);
const CODE: GuestAddr = GuestAddr(0x20_0000_4000);
const RESULTS: GuestAddr = GuestAddr(0x20_0000_8000);
const LANES: u32 = 64;
/// Each lane stores its square:
/// `v_lshlrev_b32 v1, 2, v0; v_mul_u32_u24 v2, v0, v0; global_store_dword v1, v2, s[0:1]; s_endpgm`.
const SQUARES: [u32; 5] = [0x3402_0082, 0x1604_0100, 0xdc70_8000, 0x0000_0201, 0xbf81_0000];
/// A picture of the demo has more colours than this, and one that went wrong is flat.
const FEWEST_COLOURS: usize = 1000;

fn bytes(dwords: impl IntoIterator<Item = u32>) -> Vec<u8> {
    dwords.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn commands() -> Vec<u32> {
    let packet = |opcode, body: &[u32]| [&[Header::new(opcode, body.len() as u32 + 1).0], body].concat();
    let set = |first: Register, values: &[u32]| {
        packet(Opcode::SET_SH_REG, &[&[first.0 - Register::SHADER.0], values].concat())
    };
    let packets = [
        set(COMPUTE_PGM_LO, &[(CODE.0 >> 8) as u32, 0]),
        set(COMPUTE_PGM_RSRC2, &[2 << 1]),
        set(COMPUTE_NUM_THREAD.at(0), &[LANES, 1, 1]),
        set(COMPUTE_USER_DATA.at(0), &[RESULTS.0 as u32, (RESULTS.0 >> 32) as u32]),
        packet(Opcode::DISPATCH_DIRECT, &[1; 4]),
    ];
    packets.concat()
}

/// Runs a compute shader, and names the device.
pub fn compute(space: &'static AddressSpace, options: &Options) -> Result<(Verdict, String)> {
    let renderer = VulkanRenderer::new(space, options)?;
    let (name, commands) = (renderer.device_name().to_owned(), commands());
    let data = bytes((0..LANES).map(|lane| lane * lane));
    let steps = [
        Step::Map(Region { address: COMMANDS, size: 0xc000 }),
        Step::Write { address: CODE, data: bytes(SQUARES) },
        Step::Write { address: COMMANDS, data: bytes(commands.clone()) },
        Step::Submit { queue: QueueId::Graphics, address: COMMANDS, dwords: commands.len() as u32 },
        Step::Expect(Expect {
            address: RESULTS,
            element: ElementType::U32,
            data,
            tolerance: 0.0,
            ulps: 0,
            outliers: 0,
        }),
    ];
    let is_software = renderer.is_software();
    let outcome = Runner::new(space, Box::new(renderer))?.run(&steps)?;
    ensure!(outcome.passed(), "{name} computes wrong results. Update its driver");
    Ok(match is_software {
        true => (Verdict::Warning, format!("{name} draws with the processor, which is slow")),
        false => (Verdict::Good, name),
    })
}

/// Runs the demo in a process of its own, and looks at a picture.
pub fn graphics(device: Option<&str>, in_window: bool) -> Result<String> {
    let home = tempfile::tempdir()?;
    let mut demo = Command::new(std::env::current_exe()?);
    demo.args(["demo", "--resolution", "50", "--home"]).arg(home.path()).arg("--dump-frames").arg(home.path());
    demo.args(if in_window { &["--frames", "60"][..] } else { &["--frames", "1", "--headless"] });
    let run = demo.envs(device.map(|device| ("SETEBOS_VULKAN_DEVICE", device))).output()?;
    let log = String::from_utf8_lossy(&run.stderr);
    let marks = ["error: ", "ERROR ", "the title faulted: "];
    let cause = log.lines().rev().find_map(|line| marks.iter().find_map(|mark| line.strip_prefix(mark)));
    ensure!(run.status.success(), "the demo fails: {}", cause.unwrap_or(&run.status.to_string()));

    let file = std::fs::File::open(home.path().join("000000.png")).context("the demo shows no picture")?;
    let mut reader = png::Decoder::new(BufReader::new(file)).read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
    reader.next_frame(&mut pixels)?;
    let colours = HashSet::<_>::from_iter(pixels.chunks(4)).len();
    ensure!(colours > FEWEST_COLOURS, "the demo's picture has only {colours} colours. Update the graphics driver");
    Ok("the demo draws".into())
}
