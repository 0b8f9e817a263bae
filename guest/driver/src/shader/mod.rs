//! Compiles shaders written against `<setebos/shader.h>`, and gives them an AGC header.

mod header;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::{Build, root, tool};

/// Which entry point of a source to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderStage {
    /// `vertex_main`, as a pass-through NGG shader of 64 lanes.
    Vertex,
    /// `pixel_main`, with 32 lanes.
    Pixel,
    /// `compute_main`, in groups of 8 by 8 that are one wave.
    Compute,
}

impl ShaderStage {
    /// What its entry point, and the symbol that embeds it, are named after.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::Pixel => "pixel",
            Self::Compute => "compute",
        }
    }

    fn is_wave64(self) -> bool {
        self != Self::Pixel
    }
}

/// Compiles a shader to its header, padded to a multiple of 256 bytes, followed by its code.
///
/// The header's own size is the dword at 0x40. A title copies the whole to GPU memory that is aligned to 256 bytes,
/// and calls `sceAgcCreateShader(&shader, copy, copy + header_size)`.
pub fn compile_shader(stage: ShaderStage, source: impl AsRef<Path>) -> Result<Vec<u8>> {
    let source = source.as_ref();
    let work = tempfile::tempdir()?;
    let [bitcode, object, text, config] =
        ["bc", "o", "text", "config"].map(|kind| work.path().join("shader").with_extension(kind));
    let clang = || {
        let mut clang = tool::clang()?;
        clang.args(["--target=amdgcn--", "-mcpu=gfx1013", "-nogpulib", "-O2", "-Wall", "-c"]);
        clang.arg(if stage.is_wave64() { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" });
        anyhow::Ok(clang)
    };
    let flags = ["-emit-llvm", "-ffreestanding", "-ffp-contract=fast", "-I"];
    tool::run(clang()?.args(flags).arg(root().join("include")).arg("-o").arg(&bitcode).arg(source))?;

    // Linking into the start-up code keeps only the entry point that it calls, and inlines that.
    let start = root().join("crt").join(stage.name()).with_extension("ll");
    let link = ["-Wno-override-module", "-Xclang", "-mlink-builtin-bitcode", "-Xclang"];
    tool::run(clang()?.args(link).arg(&bitcode).arg("-o").arg(&object).arg(start))?;
    let relocations = tool::run(tool::llvm("llvm-readelf", "SETEBOS_READELF", "llvm-19")?.arg("-r").arg(&object))?;
    ensure!(
        !String::from_utf8_lossy(&relocations).contains("R_AMDGPU"),
        "{} lacks {}_main, or uses a function or table that cannot be inlined",
        source.display(),
        stage.name()
    );

    let mut objcopy = tool::llvm("llvm-objcopy", "SETEBOS_OBJCOPY", "llvm-19")?;
    for (section, path) in [(".text", &text), (".AMDGPU.config", &config)] {
        objcopy.arg(format!("--dump-section={section}={}", path.display()));
    }
    tool::run(objcopy.arg(&object))?;
    header::wrap(stage, &words(&text)?, &words(&config)?).with_context(|| format!("in {}", source.display()))
}

fn words(path: &Path) -> Result<Vec<u32>> {
    Ok(fs::read(path)?.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
}

impl Build {
    /// [Compiles](compile_shader) a shader, and [embeds](Self::embed) it.
    pub fn shader(self, symbol: &str, stage: ShaderStage, source: impl AsRef<Path>) -> Result<Self> {
        Ok(self.embed(symbol, compile_shader(stage, source)?))
    }
}
