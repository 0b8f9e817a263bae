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
