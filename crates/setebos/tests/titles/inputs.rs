//! Files of any size or depth for the commands that read them, and a way to run those with little memory.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::process::Command;

use setebos_abi::GuestAddr;
use setebos_gpu::QueueId;
use setebos_gpu::job::{Job, Region, Step};
use setebos_gpu::pm4::{Header, Opcode};
use setebos_saves::{SlotId, Store};
use zerocopy::IntoBytes;
use zip::CompressionMethod::Stored;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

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
const IMPORT: &str = "saves import --home home";
const PLAY: &str = "demo --headless --frames 1 --home home --input";
const WITH_HOME: &str = "demo --headless --frames 1 --home";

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
    limited("nested calls", TRANSLATE, recursion, (1, "32")),
    limited("nested branches", TRANSLATE, branches, (501, "500")),
    growing("disassembly", "shader disasm", instructions, 20_000),
    limited("a job's file", INTERPRET, zeros, ((4 << 30) + 1, "4096 MiB")),
    limited("a job's nesting", INTERPRET, brackets, (1 << 20, "not a job")),
    limited("nested command buffers", INTERPRET, calls, (18, "nesting")),
    limited("a cycle of command buffers", INTERPRET, cycle, (1, "cycle")),
    limited("a submit", INTERPRET, long_submit, ((1 << 26) + 1, "2²⁶")),
    limited("groups", INTERPRET, groups, (1 << 14, "groups")),
    growing("packets", INTERPRET, packets, 20_000),
    growing("listed packets", "gpu dump", packets, 20_000),
    growing("maps", INTERPRET, maps, 2_000),
    limited("a SPIR-V file", SIMULATE, zeros, (3 << 30, "MiB")),
    limited("nested types", SIMULATE, nested_types, (66, "64")),
    limited("scalars in a value", SIMULATE, scalars, ((1 << 20) + 1, "1048576")),
    limited("invocations in a group", SIMULATE, invocations, (4097, "4096")),
    limited("nested SPIR-V calls", SIMULATE, nested_calls, (66, "64")),
    limited("inlined SPIR-V calls", SIMULATE, branching_calls, (30, "16777216")),
    growing("SPIR-V instructions", SIMULATE, sums, 20_000),
    Input { usual: Some(100), ..limited("files in a save archive", IMPORT, archive, (200_001, "200000 files")) },
    limited("a large file that is no save archive", IMPORT, zeros, (64 << 30, "not a ZIP file")),
    limited("the size of a save archive", IMPORT, inflated_archive, (5, "16 GiB")),
    limited("a line of recorded input", PLAY, long_line, (3 << 30, "4096")),
    growing("recorded input", PLAY, recording, 20_000),
    Input { usual: Some(2_000), ..limited("settings", WITH_HOME, settings, (100_000, "settings.toml")) },
    limited("a title's param.json", "check", param, (3 << 30, "param.json")),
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

/// `s_call_b64 s[0:1]`, of itself.
fn recursion(path: &Path, _: usize) {
    code(path, &[0xbb00_ffff]);
}

/// Each branch skips to its own instruction, past all those within it.
fn branches(path: &Path, depth: usize) {
    let open = |left: usize| [0x8005_8105, 0xbf0d_0504, 0xbf84_0000 | (4 * left as u32 + 1)];
    code(path, &(0..depth).rev().flat_map(open).chain(vec![MULTIPLY; depth + 1]).collect::<Vec<_>>());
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

fn cycle(path: &Path, _: usize) {
    submit(path, &[Header::new(Opcode::INDIRECT_BUFFER, 4).0, 0, (START.0 >> 32) as u32, 1 << 20 | 4], 4);
}

fn long_submit(path: &Path, dwords: usize) {
    submit(path, &[0], dwords);
}

fn groups(path: &Path, side: usize) {
    submit(path, &[Header::new(Opcode::DISPATCH_DIRECT, 5).0, side as u32, side as u32, 1, 1], 5);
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

/// Each function calls the one before it so many times.
fn call_tree(path: &Path, depth: usize, calls: usize) {
    let function = |number: usize| {
        let call = |call| format!("%r{number}_{call} = OpFunctionCall %void %f{}\n", number - 1);
        let calls: String = (0..calls).filter(|_| number > 0).map(call).collect();
        format!("%f{number} = OpFunction %void None %function %l{number} = OpLabel {calls} OpReturn OpFunctionEnd\n")
    };
    assembly(path, 1, &(0..=depth).map(function).collect::<String>(), &format!("%r = OpFunctionCall %void %f{depth}"));
}

fn nested_calls(path: &Path, depth: usize) {
    call_tree(path, depth, 1);
}

fn branching_calls(path: &Path, depth: usize) {
    call_tree(path, depth, 2);
}

/// One save, with so many empty files.
fn archive(path: &Path, files: usize) {
    let (home, id) = (path.with_file_name("first"), SlotId { title: "PPSA00001".into(), user: 1, name: "slot".into() });
    let (store, one) = (Store::new(home), path.with_file_name("one.zip"));
    let slot = store.slot(id);
    slot.lease().and_then(|it| it.begin()).and_then(|it| it.finish()).unwrap();
    store.export(&[slot], &one).unwrap();
    let mut archive = ZipWriter::new(BufWriter::new(File::create(path).unwrap()));
    let one = ZipArchive::new(File::open(one).unwrap()).unwrap();
    let folder = one.file_names().find_map(|name| name.strip_suffix("/slot.json")).unwrap().to_owned();
    archive.merge_archive(one).unwrap();
    let options = SimpleFileOptions::default().compression_method(Stored);
    (0..files).for_each(|number| archive.start_file(format!("{folder}/files/{number}"), options).unwrap());
    archive.finish().unwrap();
}

/// Its directory says that each of its last files has nearly 4 GiB.
fn inflated_archive(path: &Path, files: usize) {
    archive(path, files);
    let mut bytes = fs::read(path).unwrap();
    let entries: Vec<_> =
        (0..bytes.len()).rev().filter(|&at| bytes[at..].starts_with(b"PK\x01\x02")).take(files).collect();
    entries.into_iter().for_each(|at| bytes[at + 27] = 0xf0);
    fs::write(path, bytes).unwrap();
}

fn recording(path: &Path, lines: usize) {
    let changes = chain(lines, |frame, _| format!("{{\"frame\":{frame},\"pad\":{{\"buttons\":\"UP\"}}}}\n"));
    fs::write(path, format!("{{\"format\":\"setebos-input\",\"version\":1}}\n{changes}")).unwrap();
}

fn long_line(path: &Path, size: usize) {
    recording(path, 0);
    File::options().write(true).open(path).unwrap().set_len(size as u64).unwrap();
}

fn settings(home: &Path, games: usize) {
    fs::create_dir(home).unwrap();
    fs::write(home.join("settings.toml"), chain(games, |game, _| format!("[games.PPSA{game:05}]\n"))).unwrap();
}

fn param(title: &Path, size: usize) {
    fs::create_dir_all(title.join("sce_sys")).unwrap();
    zeros(&title.join("eboot.bin"), 64);
    zeros(&title.join("sce_sys/param.json"), size);
}
