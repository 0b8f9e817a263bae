//! The time to the first use of a tiled texture of 64 MiB, beside a plain copy of the same bytes.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use setebos_abi::GuestAddr;
use setebos_gpu::QueueId;
use setebos_gpu::job::{Region, Runner, Step};
use setebos_gpu::pm4::{Header, Opcode};
use setebos_gpu::registers::*;
use setebos_memory::AddressSpace;
use setebos_vulkan::{Options, VulkanRenderer};
use zerocopy::IntoBytes;

const COMMANDS: GuestAddr = GuestAddr(0x20_0000_0000);
const CODE: GuestAddr = GuestAddr(COMMANDS.0 + 0x1000);
const RESULT: GuestAddr = GuestAddr(COMMANDS.0 + 0x1_0000);
/// `image_load v2, v[0:1], s[0:7] dmask:1 dim:2D unorm`, `buffer_store_dword v2, off, s[8:11], 0` and `s_endpgm`.
const SHADER: [u32; 5] = [0xf000_1108, 0x200, 0xe070_0000, 0x8002_0200, 0xbf81_0000];

/// Fills a new square texture, and times a dispatch that reads one texel of it, until the GPU has finished.
fn first_use(runner: &mut Runner, number: u8, side: u32) -> Result<Duration, Box<dyn Error>> {
    let (address, size, last) = (GuestAddr(0x21_0000_0000 + (u64::from(number) << 27)), 4 * side * side, side - 1);
    let texture = [(address.0 >> 8) as u32, 20 << 20 | last << 30, last >> 2 | last << 14, 9 << 28 | 9 << 20 | 0xfac];
    let user_data = [texture, [0; 4], [RESULT.0 as u32, (RESULT.0 >> 32) as u32, 4, 0x3101_4fac]].concat();
    let mut words = Vec::new();
    let state = [
        (COMPUTE_PGM_LO, &[(CODE.0 >> 8) as u32][..]),
        (COMPUTE_PGM_RSRC1, &[0, 12 << 1 | 1 << 11]),
        (COMPUTE_USER_DATA.at(0), &user_data),
    ];
    for (register, values) in state {
        words.extend([Header::new(Opcode::SET_SH_REG, values.len() as u32 + 2).0, register.0 - Register::SHADER.0]);
        words.extend(values);
    }
    words.extend([Header::new(Opcode::DISPATCH_DIRECT, 5).0, 1, 1, 1, 1]);
    runner.run(&[
        Step::Map(Region { address, size: size.into() }),
        Step::Write { address, data: vec![number; size as usize] },
        Step::Write { address: COMMANDS, data: words.as_bytes().to_vec() },
    ])?;
    let start = Instant::now();
    let outcome =
        runner.run(&[Step::Submit { queue: QueueId::Graphics, address: COMMANDS, dwords: words.len() as u32 }])?;
    let (time, mut texel) = (start.elapsed(), [0; 4]);
    AddressSpace::get()?.read(RESULT, &mut texel)?;
    assert!(outcome.passed() && texel == [number; 4], "{outcome:?} {texel:?}");
    Ok(time)
}

fn main() -> Result<(), Box<dyn Error>> {
    let space = AddressSpace::get()?;
    let renderer = VulkanRenderer::new(space, &Options::from_environment())?;
    println!("{}", renderer.device_name());
    let mut runner = Runner::new(space, Box::new(renderer))?;
    let code = Step::Write { address: CODE, data: SHADER.as_bytes().to_vec() };
    runner.run(&[Step::Map(Region { address: COMMANDS, size: 0x2_0000 }), code])?;
    // A small texture first, so that no shader is compiled later.
    first_use(&mut runner, 0, 256)?;
    let mut times = (1..=9).map(|number| first_use(&mut runner, number, 4096)).collect::<Result<Vec<_>, _>>()?;
    println!("each texture: {times:.1?}");
    times.sort();

    let (from, mut to) = (vec![1_u8; 64 << 20], vec![2_u8; 64 << 20]);
    let start = Instant::now();
    black_box(&mut to).copy_from_slice(&from);
    let (median, copy) = (times[times.len() / 2], start.elapsed());
    println!("median {median:.1?}, {:.2} times a memcpy of {copy:.1?}", median.div_duration_f64(copy));
    Ok(())
}
