//! Files of any size or depth for the commands that read them, and a way to run those with little memory.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use setebos_abi::GuestAddr;
use setebos_gpu::QueueId;
use setebos_gpu::job::{Job, Region, Step};
use setebos_gpu::pm4::{Header, Opcode};
use zerocopy::IntoBytes;

use crate::harness::{Finished, finish};

/// A command that takes a file last, and what makes that file.
pub struct Input {
    pub name: &'static str,
    command: &'static str,
    make: fn(&Path, usize),
    /// A size that is usual, if time should grow with it.
    pub usual: Option<usize>,
    /// A size past a limit, and words of the refusal.
    pub excessive: Option<(usize, &'static str)>,
}

impl Input {
    /// Makes the file, and returns what runs the command on it with 2 GiB of memory.
    pub fn prepare(&self, size: usize) -> impl Fn() -> Finished {
        let folder = tempfile::tempdir().unwrap();
        (self.make)(&folder.path().join("input"), size);
        move || {
            let mut capped = Command::new("prlimit");
            capped.args(["--data=2147483648", env!("CARGO_BIN_EXE_setebos")]).args(self.command.split(' '));
            finish(capped.arg("input").current_dir(&folder))
        }
    }
}

const TRANSLATE: &str = "shader translate --stage compute -o out";
const INTERPRET: &str = "gpu run --backend interpreter";
const SIMULATE: &str = "spirv sim";

const fn growing(name: &'static str, command: &'static str, make: fn(&Path, usize), usual: usize) -> Input {
    Input { name, command, make, usual: Some(usual), excessive: None }
}

const fn limited(
    name: &'static str,
    command: &'static str,
    make: fn(&Path, usize),
    past: (usize, &'static str),
) -> Input {
    Input { name, command, make, usual: None, excessive: Some(past) }
}

#[rustfmt::skip]
pub const INPUTS: &[Input] = &[
    limited("a module's file", "module info", zeros, ((4 << 30) + 1, "4 GiB")),
    limited("an executable's file", "check", zeros, ((4 << 30) + 1, "not an executable")),
    limited("a large file that is no module", "module info", zeros, (3 << 30, "not an executable")),
    limited("segments", "module info", segments, (257, "the limit is 256")),
    limited("a shader's file", TRANSLATE, zeros, (1 << 32, "more than")),
    Input { usual: Some(20_000), ..limited("instructions", TRANSLATE, instructions, (262_145, "262144")) },
    Input { usual: Some(1_000), ..limited("blocks", TRANSLATE, blocks, (32_769, "32768")) },
    growing("disassembly", "shader disasm", instructions, 20_000),
    limited("a job's file", INTERPRET, zeros, ((4 << 30) + 1, "4096 MiB")),
    limited("a job's nesting", INTERPRET, brackets, (1 << 20, "not a job")),
    limited("nested command buffers", INTERPRET, calls, (18, "nesting")),
    growing("packets", INTERPRET, packets, 20_000),
    growing("listed packets", "gpu dump", packets, 20_000),
    growing("maps", INTERPRET, maps, 2_000),
    limited("a SPIR-V file", SIMULATE, zeros, (3 << 30, "MiB")),
    limited("nested types", SIMULATE, nested_types, (66, "64")),
    limited("scalars in a value", SIMULATE, scalars, ((1 << 20) + 1, "1048576")),
    limited("invocations in a group", SIMULATE, invocations, (4097, "4096")),
    growing("SPIR-V instructions", SIMULATE, sums, 20_000),
];

fn zeros(path: &Path, size: usize) {
    File::create(path).unwrap().set_len(size as u64).unwrap();
}

fn brackets(path: &Path, depth: usize) {
    fs::write(path, format!(r#"{{"version": 1, "steps": {}"#, "[".repeat(depth))).unwrap();
}

fn segments(path: &Path, count: usize) {
    let mut file = vec![0; 64 + 56 * count];
    file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    for (offset, half) in [(16, 0xfe10), (18, 62), (32, 64), (54, 56), (56, count as u16)] {
        file[offset..][..2].copy_from_slice(half.as_bytes());
    }
    fs::write(path, file).unwrap();
}

/// `v_fmac_f32 v0, v0, v0`.
const MULTIPLY: u32 = 0x5600_0100;

/// Writes code that ends by storing `v0`.
fn code(path: &Path, words: &[u32]) {
    fs::write(path, [words, &[0xe070_0000, 0x8000_0000, 0xbf81_0000]].concat().as_bytes()).unwrap();
}

fn instructions(path: &Path, count: usize) {
    code(path, &vec![MULTIPLY; count]);
}

/// Each `s_bitcmp1_b32 s4, s5` and `s_cbranch_scc0` may skip an instruction.
fn blocks(path: &Path, count: usize) {
    code(path, &[0x8005_8105, 0xbf0d_0504, 0xbf84_0001, MULTIPLY].repeat(count.div_ceil(2)));
}

const START: GuestAddr = GuestAddr(0x20_0000_0000);

fn job(path: &Path, steps: Vec<Step>) {
    fs::write(path, Job { version: 1, name: String::new(), steps }.to_json().unwrap()).unwrap();
}

/// A job that writes some dwords, and submits the first of them.
fn submit(path: &Path, words: &[u32], dwords: usize) {
    let (address, data) = (START, words.as_bytes().to_vec());
    let map = Step::Map(Region { address, size: data.len().next_multiple_of(4096) as u64 });
    job(
        path,
        vec![
            map,
            Step::Write { address, data },
            Step::Submit { queue: QueueId::Graphics, address, dwords: dwords as u32 },
        ],
    );
}

fn calls(path: &Path, depth: usize) {
    let call = |next: u32| [Header::new(Opcode::INDIRECT_BUFFER, 4).0, 16 * next, (START.0 >> 32) as u32, 4];
    submit(path, &(1..=depth as u32).flat_map(call).collect::<Vec<_>>(), 4);
}

fn packets(path: &Path, count: usize) {
    submit(path, &[Header::new(Opcode::SET_SH_REG, 3).0, 0x240, 1].repeat(count), 3 * count);
}

fn maps(path: &Path, count: usize) {
    job(
        path,
        (0..count as u64).map(|number| Step::Map(Region { address: START + (number << 16), size: 4096 })).collect(),
    );
}

fn assembly(path: &Path, invocations: usize, declarations: &str, body: &str) {
    let text = format!(
        r#"OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize {invocations} 1 1
        %void = OpTypeVoid %function = OpTypeFunction %void %t0 = OpTypeInt 32 0 %v0 = OpConstant %t0 1 {declarations}
        %main = OpFunction %void None %function %start = OpLabel {body} OpReturn OpFunctionEnd"#
    );
    fs::write(path, text).unwrap();
}

fn chain(count: usize, link: fn(usize, usize) -> String) -> String {
    (0..count).map(|number| link(number + 1, number)).collect()
}

fn nested_types(path: &Path, depth: usize) {
    assembly(path, 1, &chain(depth, |new, old| format!("%t{new} = OpTypeStruct %t{old}\n")), "");
}

fn scalars(path: &Path, count: usize) {
    assembly(
        path,
        1,
        &format!("%count = OpConstant %t0 {count} %array = OpTypeArray %t0 %count"),
        "%all = OpUndef %array",
    );
}

fn invocations(path: &Path, count: usize) {
    assembly(path, count, "", "");
}

fn sums(path: &Path, count: usize) {
    assembly(path, 1, "", &chain(count, |new, old| format!("%v{new} = OpIAdd %t0 %v{old} %v0\n")));
}
