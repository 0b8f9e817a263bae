//! LLVM's assembler and SPIR-V's validator.

use std::io::Write;
use std::process::{Command, Stdio};

use setebos_shader::{Module, WaveSize};

/// Runs a program on some input, and gives its output or its complaint.
pub fn pipe(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    std::io::Seek::rewind(&mut file).unwrap();
    let output = command.stdin(Stdio::from(file)).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    if output.status.success() { Ok(output.stdout) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn lanes(wave: WaveSize) -> u32 {
    if wave == WaveSize::Wave64 { 64 } else { 32 }
}

/// Assembles text in which `;` may part instructions, and `EXEC`, `VCC` and `_bW` are as wide as the wave.
pub fn assemble(text: &str, wave: WaveSize) -> Vec<u32> {
    let (suffix, width) = if wave == WaveSize::Wave64 { ("", "_b64") } else { ("_lo", "_b32") };
    let text = text.replace(';', "\n").replace("_bW", width);
    let text = text.replace("EXEC", &format!("exec{suffix}")).replace("VCC", &format!("vcc{suffix}"));
    let mut assembler = Command::new("llvm-mc-19");
    assembler.args([
        "-triple=amdgcn",
        "-mcpu=gfx1013",
        "-filetype=obj",
        &format!("-mattr=+wavefrontsize{}", lanes(wave)),
    ]);
    let object = pipe(&mut assembler, text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    // The code is the third section of the ELF file, after the null one and the strings.
    let object = words(&object);
    let section = &object[object[10] as usize / 4 + 2 * 16..];
    object[section[6] as usize / 4..][..section[8] as usize / 4].to_vec()
}

pub fn validate(module: &Module) -> Result<(), String> {
    pipe(Command::new("spirv-val").args(["--target-env", "vulkan1.3", "-"]), &bytes(&module.words)).map(drop)
}

/// The opcode and operands of each instruction.
pub fn instructions(module: &Module) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = &module.words[5..];
    std::iter::from_fn(move || {
        let words = rest.split_off(..(rest.first()? >> 16) as usize)?;
        Some((words[0] & 0xffff, &words[1..]))
    })
}

/// Compiles C for gfx1013, and gives its instructions and labels. `entry` is the LLVM IR of `main`, into which all the
/// rest must be inlined.
pub fn compile(source: &str, entry: &str, wave: WaveSize, options: &[&str]) -> Vec<String> {
    let clang = |arguments: &[&str], input: &str| {
        let width = if wave == WaveSize::Wave64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
        let mut clang = Command::new("clang-19");
        clang.args(["--target=amdgcn--", "-mcpu=gfx1013", "-nogpulib", "-O2", "-w", "-S", "-o-", width]);
        let output = pipe(clang.args(options).args(arguments), input.as_bytes());
        String::from_utf8(output.unwrap_or_else(|error| panic!("{error}\n{source}"))).unwrap()
    };
    let functions = clang(&["-emit-llvm", "-xc", "-"], source).replace("define dso_local", "define internal");
    let text = clang(&["-xir", "-"], &(functions + entry));
    let lines = text.lines().map(|line| line.split(';').next().unwrap().trim().to_owned());
    lines
        .filter(|line| line.starts_with(".LBB") || !line.is_empty() && !line.starts_with('.') && line != "main:")
        .collect()
}

/// How many random cases a test makes. `SETEBOS_RANDOM_FACTOR` asks for that many times more.
pub fn random_cases(usual: usize) -> usize {
    usual * std::env::var("SETEBOS_RANDOM_FACTOR").map_or(1, |factor| factor.parse().unwrap())
}
