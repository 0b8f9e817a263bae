//! glslang, SPIRV-Tools, and ways to run what they make.

use std::process::Command;

use serde_json::{Value, json};
use setebos_spirv_sim::script::{Script, Session};
use setebos_spirv_sim::{Device, Error, Module, Report, Source};

/// How a shader is compiled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Plain,
    WithDebugInfo,
    Small,
    Fast,
}

pub const LEVELS: [Level; 4] = [Level::Plain, Level::WithDebugInfo, Level::Small, Level::Fast];

/// Runs a tool that takes a file and writes another.
pub fn tool(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), input).unwrap();
    let output = Command::new(program).args(arguments).args(["in", "-o", "out"]).current_dir(&folder).output();
    let output = output.unwrap_or_else(|error| panic!("{program}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    std::fs::read(folder.path().join("out")).unwrap()
}

pub fn compile_bytes(stage: &str, source: &str, level: Level) -> Vec<u8> {
    let source = format!("#version 460\n{}{source}", include_str!("../shaders/common.glsl"));
    let option = match level {
        Level::WithDebugInfo => "-gVS",
        Level::Small => "-Os",
        _ => "-Od",
    };
    let module = tool("glslangValidator", &["--target-env", "vulkan1.2", "-S", stage, option], source.as_bytes());
    if level == Level::Fast { tool("spirv-opt", &["-O", "--scalar-block-layout"], &module) } else { module }
}

pub fn compile(stage: &str, source: &str, level: Level) -> Module {
    Module::parse(&compile_bytes(stage, source, level)).unwrap()
}

pub fn compute(source: &str) -> Module {
    compile("comp", source, Level::Plain)
}

/// Assembly around the declarations and the body of a compute shader that has one storage buffer, `%buffer`.
pub fn assembly(annotations: &str, declarations: &str, body: &str) -> String {
    format!(
        "OpCapability Shader\nOpMemoryModel PhysicalStorageBuffer64 Vulkan\nOpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1\nOpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0
        {annotations}
        %void = OpTypeVoid\n%function = OpTypeFunction %void\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0
        %float = OpTypeFloat 32\n%words = OpTypeRuntimeArray %uint\n%block = OpTypeStruct %words
        %to_block = OpTypePointer StorageBuffer %block\n%to_word = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %to_block StorageBuffer
        %zero = OpConstant %uint 0\n%one = OpConstant %uint 1\n%two = OpConstant %uint 2
        {declarations}
        %main = OpFunction %void None %function\n%start = OpLabel
        %first = OpAccessChain %to_word %buffer %zero %zero
        {body}
        OpReturn\nOpFunctionEnd"
    )
}

/// What a script gave.
pub struct Outcome {
    session: Session<'static>,
    pub reports: Vec<Report>,
}

impl Outcome {
    pub fn device(&self) -> &Device {
        self.session.device()
    }

    pub fn words(&self, buffer: &str, count: usize) -> Vec<u32> {
        let mut bytes = vec![0; 4 * count];
        self.device().read(self.session.buffer(buffer).unwrap().at(0), &mut bytes).unwrap();
        words(&bytes)
    }

    pub fn floats(&self, buffer: &str, count: usize) -> Vec<f32> {
        self.words(buffer, count).into_iter().map(f32::from_bits).collect()
    }

    /// Sources, such as `table 8..16`.
    pub fn describe(&self, sources: &[Source]) -> String {
        let describe = |it: &Source| {
            let (name, first) = (self.device().name(it.place.buffer), it.place.offset);
            format!("{name} {first}..{}", first + u64::from(it.bytes))
        };
        sources.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    /// The value and the sources of each pointer of the last dispatch, in order of value.
    pub fn pointers(&self) -> Vec<String> {
        let mut pointers = self.reports.last().unwrap().pointers.clone();
        pointers.sort_by_key(|it| it.value);
        pointers.iter().map(|it| format!("{:#x} from {}", it.value, self.describe(&it.sources))).collect()
    }
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Runs each dispatch of a script with the next module.
pub fn try_run(modules: &[&Module], mut script: Value) -> Result<Outcome, Error> {
    script["version"] = json!(1);
    let mut session = Box::leak(Box::new(Script::parse(script.to_string().as_bytes())?)).start()?;
    let reports = modules.iter().map(|&module| session.run(module.clone())).collect::<Result<_, _>>()?;
    Ok(Outcome { session, reports })
}

pub fn run(module: &Module, script: Value) -> Outcome {
    try_run(&[module], script).unwrap_or_else(|error| panic!("{error}"))
}

/// A script in which binding 0 is a buffer of zeros, `memory`.
pub fn zeros(groups: u32) -> Value {
    json!({
        "buffers": {"memory": {"size": 65536}},
        "dispatches": [{"bindings": [{"buffer": "memory"}], "groups": [groups, 1, 1]}],
    })
}
