//! Inputs that each target accepts, to start from. They are made here, from our own sources.

use std::fs;
use std::process::Command;

use setebos_abi::GuestAddr;
use setebos_gpu::QueueId;
use setebos_gpu::job::{ElementType, Expect, Job, Region, Step};
use setebos_gpu::pm4::{Header, Opcode};
use setebos_gpu::registers::*;
use setebos_guest::{Build, Container, Layout, SelfMagic, ShaderStage, compile_shader, root};
use setebos_saves::{SlotId, Store};
use zerocopy::IntoBytes;

type Seeds = Vec<Vec<u8>>;

pub fn of(target: &str) -> Seeds {
    match target {
        "elf" => executables(),
        "pm4" => vec![packets()],
        "job" => vec![job()],
        "shader" => shaders(),
        "spirv" => modules(),
        "media" => sounds(),
        "saves" => vec![archive()],
        "printf" => {
            [&b"%-08.3d %s %#llx %5c%n\0 12 word ff a"[..], b"%2$*1$.12e %a %Lg %ls %[^a-z]\0-1.5e3 0x1.8p4 nan(7) x"]
                .map(Vec::from)
                .into()
        }
        _ => panic!("{target} has no seeds"),
    }
}

/// What a tool writes to the path that is added to its arguments.
fn output_of(tool: &mut Command) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let output = tool.arg(folder.path().join("out")).output().unwrap_or_else(|error| panic!("{tool:?}: {error}"));
    assert!(output.status.success(), "{output:?}");
    fs::read(folder.path().join("out")).unwrap()
}

fn executables() -> Seeds {
    let (folder, source) = (tempfile::tempdir().unwrap(), root().join("tests/format/library.c"));
    let forms = [(Layout::Mapped, Container::Elf), (Layout::DynlibData, Container::SelfFile(SelfMagic::Prospero))];
    let packed = forms.map(|(layout, container)| {
        fs::read(Build::prx("libSeed").source(&source).layout(layout).container(container).build(&folder).unwrap())
            .unwrap()
    });
    let plain = output_of(
        Command::new("clang-19")
            .args(["-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", "-I"])
            .arg(root().join("include"))
            .arg(source)
            .arg("-o"),
    );
    packed.into_iter().chain([plain, setebos_elf::pack::homebrew_param("seed").to_json().into()]).collect()
}

fn packets() -> Vec<u8> {
    let packet = |opcode, body: &[u32]| [&[Header::new(opcode, body.len() as u32 + 1).0], body].concat();
    let state = [
        (CB_COLOR_CONTROL, 0xcc_0010),
        (CB_TARGET_MASK, 0xf),
        (CB_SHADER_MASK, 0xf),
        (CB_COLOR_INFO.at(0), 10 << 2),
        (CB_COLOR_ATTRIB2.at(0), 63 << 14 | 63),
        (CB_COLOR_ATTRIB3.at(0), 27 << 14 | 1 << 24),
        (DB_DEPTH_CONTROL, 0x77),
        (DB_Z_INFO, 3 | 24 << 4),
        (DB_DEPTH_SIZE_XY, 63 << 16 | 63),
        (VGT_SHADER_STAGES_EN, 1 << 13 | 1 << 5 | 1 << 2),
        (VGT_GS_ONCHIP_CNTL, 30 | 10 << 11),
        (VGT_LS_HS_CONFIG, 3 | 1 << 8 | 1 << 14),
        (VGT_TF_PARAM, 2 | 2 << 2 | 2 << 5),
    ];
    let others = [
        packet(Opcode::SET_UCONFIG_REG, &[VGT_PRIMITIVE_TYPE.0 & 0x3ff, 4]),
        packet(
            Opcode::SET_SH_REG,
            &[0xc, 0x100, 56 << 20 | 3 << 30, 15 | 63 << 14, 9 << 28 | 9 << 20 | 0xfac, 0, 0, 0, 0],
        ),
        packet(Opcode::LOAD_SH_REG_INDEX, &[0, 0x20, 1 << 31, 2]),
        packet(Opcode::DRAW_INDEX_AUTO, &[3, 2]),
        packet(Opcode::DISPATCH_DIRECT, &[1, 2, 3, 1]),
        packet(Opcode::ATOMIC_MEM, &[0xf, 0, 0x20, 1, 0, 0, 0, 0]),
        packet(Opcode::INDIRECT_BUFFER, &[0, 0x20, 3]),
    ];
    let state = state.map(|(register, value)| packet(Opcode::SET_CONTEXT_REG, &[register.0 & 0x3ff, value]));
    [state.concat(), others.concat()].concat().as_bytes().into()
}

fn job() -> Vec<u8> {
    let (address, data) = (GuestAddr(0x20_0000_0000), packets());
    let expect = Expect { address, element: ElementType::F32, data: vec![1; 8], tolerance: 0.5, ulps: 2, outliers: 1 };
    let steps = vec![
        Step::Map(Region { address, size: 4096 }),
        Step::Write { address, data: data.clone() },
        Step::Submit { queue: QueueId::Graphics, address, dwords: data.len() as u32 / 4 },
        Step::Mark { label: "frame".into() },
        Step::Expect(expect),
        Step::Unmap(Region { address, size: 4096 }),
    ];
    Job { version: 1, name: "seed".into(), steps }.to_json().unwrap()
}

fn shaders() -> Seeds {
    use ShaderStage::*;
    let sources = [
        (Compute, "light", 0_u32),
        (Compute, "measure", 8),
        (Vertex, "surface", 1),
        (Pixel, "surface", 2),
        (Pixel, "post", 10),
    ];
    let seed = |(stage, name, choice): (_, &str, u32)| {
        let file = compile_shader(stage, root().join(format!("benches/scenes/shaders/{name}.c"))).unwrap();
        let header_size = u32::from_le_bytes(*file[HEADER_SIZE_AT..].first_chunk().unwrap());
        [choice.as_bytes(), &file[header_size as usize..]].concat()
    };
    /// Where a shader's header says how long it is.
    const HEADER_SIZE_AT: usize = 0x40;
    sources.map(seed).into()
}

fn modules() -> Seeds {
    let glsl = |name: &str| {
        let read =
            |name: &str| fs::read_to_string(root().join("../crates/spirv-sim/tests/shaders").join(name)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join(name);
        fs::write(&source, format!("#version 460\n{}{}", read("common.glsl"), read(name))).unwrap();
        output_of(Command::new("glslangValidator").args(["--target-env", "vulkan1.2"]).arg(source).arg("-o"))
    };
    let assembly = r#"OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 2 1 1
        %void = OpTypeVoid %type = OpTypeFunction %void %float = OpTypeFloat 32 %half = OpConstant %float 0.5
        %main = OpFunction %void None %type %start = OpLabel %sum = OpFAdd %float %half %half OpReturn OpFunctionEnd"#;
    let input =
        r#"{"version": 1, "buffers": {"a": {"address": "0x1000", "size": 64, "data": [{"u32": [1]}, {"f16": [2]}]}}}"#;
    ["pointers.comp", "subgroups.comp"].map(glsl).into_iter().chain([assembly, input].map(Vec::from)).collect()
}

fn sounds() -> Seeds {
    let tone = |format: &str| {
        output_of(Command::new("ffmpeg").args(["-f", "lavfi", "-i", "sine=duration=0.01", "-f", format]))
    };
    ["wav", "mp3", "adts"].map(tone).into()
}

fn archive() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (store, path) = (Store::new(folder.path().join("saves")), folder.path().join("saves.zip"));
    let slot = store.slot(SlotId { title: "PPSA00001".into(), user: 1, name: "Act: 1".into() });
    let transaction = slot.lease().unwrap().begin().unwrap();
    fs::write(transaction.files().join("data"), "progress").unwrap();
    transaction.finish().unwrap();
    store.export(&[slot], &path).unwrap();
    fs::read(path).unwrap()
}
