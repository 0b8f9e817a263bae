//! Copies compute jobs, with each kernel mutated in ways that keep its meaning.
//!
//! `mutate FOLDER JOB...` writes `A/B.json` as `FOLDER/A/B.json`. A job's command buffers must each set the program's
//! address and resources, and then dispatch once. The mutated kernels go to memory of their own.

#[path = "../tests/translation/mutator.rs"]
mod mutator;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/translation/tools.rs"]
mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use setebos_abi::GuestAddr;
use setebos_gpu::job::{Job, MAP_ALIGNMENT, Region, Step};
use setebos_rdna2::{Control, Fields, decode};
use setebos_shader::WaveSize;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const NEW_CODE: GuestAddr = GuestAddr(0x20_0080_0000);
const SET_SH_REG: u32 = 0x76;
const DISPATCH_DIRECT: u32 = 0x15;
const COMPUTE_PGM_LO: u32 = 0x20c;
const COMPUTE_PGM_RSRC1: u32 = 0x212;

/// The bytes from an address to the end of the write that holds it.
fn written(steps: &mut [Step], at: GuestAddr) -> Result<&mut [u8]> {
    let found = steps.iter_mut().rev().find_map(|step| match step {
        Step::Write { address, data } if *address <= at && at < *address + data.len() as u64 => {
            Some(&mut data[(at - *address) as usize..])
        }
        _ => None,
    });
    found.ok_or_else(|| format!("nothing is written at {at}").into())
}

/// What control reaches, but for the functions that it calls through registers. Those stay where they are.
fn assembly(steps: &mut [Step], entry: GuestAddr, wave: WaveSize) -> Result<Vec<String>> {
    let (mut texts, mut labels, mut pending) = (BTreeMap::new(), BTreeSet::from([entry.0]), vec![entry.0]);
    while let Some(address) = pending.pop() {
        if texts.contains_key(&address) {
            continue;
        }
        let bytes = written(steps, GuestAddr(address))?;
        let instruction = decode(&tools::words(&bytes[..bytes.len().min(20)]), wave == WaveSize::Wave64)?;
        let (mut text, next) = (instruction.to_string(), address + instruction.bytes());
        let control = instruction.control();
        if let Control::Jump(distance) | Control::Branch(distance) | Control::Call(distance) = control {
            let target = next.wrapping_add_signed(distance.into());
            text = format!("{} at{target:x}", text.rsplit_once(' ').ok_or("a branch has no operand")?.0);
            labels.insert(target);
            pending.push(target);
        } else if let ("s_getpc_b64", Fields::Scalar(fields)) = (instruction.opcode.name.as_str(), instruction.fields) {
            let halves = [(fields.dst.0, next as u32), (fields.dst.0 + 1, (next >> 32) as u32)];
            let name = |number: u16| {
                if number < 106 { format!("s{number}") } else { ["vcc_lo", "vcc_hi"][usize::from(number & 1)].into() }
            };
            text = halves.map(|(number, half)| format!("s_mov_b32 {}, {half:#x}", name(number))).join(" ; ");
        }
        let goes_on = !matches!(control, Control::End | Control::Jump(_) | Control::Indirect { call: false, .. });
        pending.extend(goes_on.then_some(next));
        texts.insert(address, text);
    }
    let line = |(address, text)| labels.contains(&address).then(|| format!("at{address:x}:")).into_iter().chain([text]);
    Ok([format!("s_branch at{:x}", entry.0)].into_iter().chain(texts.into_iter().flat_map(line)).collect())
}

fn mutate(job: &mut Job, rng: &mut Rng) -> Result<()> {
    let (mut code, mut moved) = (Vec::new(), BTreeMap::new());
    for index in 0..job.steps.len() {
        let Step::Submit { address, dwords, .. } = job.steps[index] else { continue };
        let earlier = &mut job.steps[..index];
        let mut commands = tools::words(written(earlier, address)?);
        let next =
            |&at: &usize| Some(at + 2 + (commands[at] >> 16 & 0x3fff) as usize).filter(|&it| it < dwords as usize);
        let packets: Vec<_> = std::iter::successors(Some(0), next).collect();
        let find = |opcode, register: Option<u32>| {
            let fits =
                |&&at: &&usize| commands[at] >> 8 & 0xff == opcode && register.is_none_or(|it| commands[at + 1] == it);
            packets.iter().find(fits).map(|at| at + 2).ok_or("a command buffer is not one plain dispatch")
        };
        let (program, rsrc1) = (find(SET_SH_REG, Some(COMPUTE_PGM_LO))?, find(SET_SH_REG, Some(COMPUTE_PGM_RSRC1))?);
        let wave32 = commands[find(DISPATCH_DIRECT, None)? + 2] >> 15 & 1 != 0;
        let (wave, granule) = if wave32 { (WaveSize::Wave32, 8) } else { (WaveSize::Wave64, 4) };
        let entry = GuestAddr(u64::from(commands[program]) << 8 | u64::from(commands[program + 1]) << 40);
        if let std::collections::btree_map::Entry::Vacant(place) = moved.entry((entry, wave32)) {
            place.insert(NEW_CODE + 4 * code.len() as u64);
            code.extend(tools::assemble(
                &mutator::mutate(&assembly(earlier, entry, wave)?, wave, rng).join("\n"),
                wave,
            ));
            code.resize(code.len().next_multiple_of(64), 0);
        }
        let new = moved[&(entry, wave32)].0;
        (commands[program], commands[program + 1]) = ((new >> 8) as u32, (new >> 40) as u32);
        let blocks = (commands[rsrc1] & 63) + mutator::VECTOR_SHIFT.next_multiple_of(16) / granule;
        commands[rsrc1] = commands[rsrc1] & !63 | blocks.min(256 / granule - 1);
        written(earlier, address)?[..4 * commands.len()].copy_from_slice(&tools::bytes(&commands));
    }
    let map = Step::Map(Region { address: NEW_CODE, size: (4 * code.len() as u64).next_multiple_of(MAP_ALIGNMENT) });
    job.steps.splice(..0, [map, Step::Write { address: NEW_CODE, data: tools::bytes(&code) }]);
    Ok(())
}

fn main() -> Result<()> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let folder = paths.next().ok_or("usage: mutate FOLDER JOB...")?;
    for path in paths {
        let run = || -> Result<()> {
            let mut job = Job::parse(&std::fs::read(&path)?)?;
            let seed = job.name.bytes().fold(0, |seed: u64, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
            mutate(&mut job, &mut Rng::with_seed(seed))?;
            let folder = folder.join(path.parent().and_then(Path::file_name).unwrap_or_default());
            std::fs::create_dir_all(&folder)?;
            Ok(std::fs::write(folder.join(path.file_name().unwrap_or_default()), job.to_json()?)?)
        };
        run().map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(())
}
