//! The benchmark's scenes: as a title, and as a plain Vulkan program that draws the same pictures.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::ShaderStage::{self, Compute, Pixel, Vertex};
use crate::{Build, compile_shader, root, tool};

const NAME: &str = "scenes";
const SHADERS: [(&str, &[ShaderStage]); 5] = [
    ("sprite", &[Vertex, Pixel]),
    ("surface", &[Vertex, Pixel]),
    ("post", &[Vertex, Pixel]),
    ("light", &[Compute]),
    ("measure", &[Compute]),
];

fn recipe(name: &str, own: &[&str], compile: impl Fn(ShaderStage, &Path) -> Result<Vec<u8>>) -> Result<Build> {
    let folder = root().join("benches/scenes");
    let sources = ["main.c", "assets.c", "sprites.c", "world.c"].iter().chain(own).map(|source| folder.join(source));
    let mut build = Build::title(name).sources(sources).include(&folder).flag("-ffp-contract=off");
    for (shader, stages) in SHADERS {
        let source = folder.join("shaders").join(shader).with_extension("c");
        for &stage in stages {
            build = build.embed(&format!("{shader}_{}", stage.name()), compile(stage, &source)?);
        }
    }
    Ok(build)
}

/// The same source reads as GLSL once it has been through the preprocessor.
fn compile_glsl(stage: ShaderStage, source: &Path) -> Result<Vec<u8>> {
    let (work, macro_name) = (tempfile::tempdir()?, format!("-D{}", stage.name().to_uppercase()));
    let text = tool::run(tool::clang()?.args(["-E", "-P", "-DGLSL", &macro_name]).arg(source))?;
    let glsl = work.path().join(match stage {
        Vertex => "shader.vert",
        Pixel => "shader.frag",
        Compute => "shader.comp",
    });
    let module = glsl.with_extension("spv");
    fs::write(&glsl, [b"#version 460\n#extension GL_EXT_buffer_reference : require\n".as_slice(), &text].concat())?;
    tool::run(Command::new("glslangValidator").args(["--target-env", "vulkan1.3", "-o"]).arg(&module).arg(&glsl))?;
    Ok(fs::read(module)?)
}

/// The id under which the emulator keeps the title's files.
pub fn title_id() -> String {
    setebos_elf::pack::homebrew_param(NAME).title_id.unwrap_or_default()
}

/// The title.
pub fn title() -> Result<Build> {
    recipe(NAME, &["agc.c"], |stage, source| compile_shader(stage, source))
}

/// Builds the twin into a folder, and returns its path.
pub fn twin(folder: &Path) -> Result<PathBuf> {
    let build = recipe("twin", &["twin/device.c", "twin/programs.c", "twin/frames.c"], compile_glsl)?;
    build.link_flag("-lvulkan").build_native(folder)
}

/// The share of two pictures' pixels in which a colour differs by more than rounding and filtering explain.
pub fn mismatch(ours: &[u8], theirs: &[u8]) -> f64 {
    const TOLERANCE: u8 = 8;
    let differs = |(a, b): &(&[u8], &[u8])| a[..3].iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > TOLERANCE);
    let count = ours.chunks_exact(4).zip(theirs.chunks_exact(4)).filter(differs).count();
    if ours.len() == theirs.len() { count as f64 / (ours.len() / 4) as f64 } else { 1.0 }
}
