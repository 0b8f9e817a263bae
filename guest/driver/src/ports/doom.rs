//! Doom: the engine from the crate `doomgeneric`, unchanged, with our port in `guest/ports/doom`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::{fetch, sources};
use crate::{Build, root};

/// The size of a frame.
pub const RESOLUTION: (usize, usize) = (320, 200);

const OTHER_PORTS: [&str; 4] = ["doomgeneric_", "i_allegro", "i_sdl", "icon.c"];
const FREEDOOM: &str = "/usr/share/games/doom/freedoom1.wad";

/// The game's data: `$DOOMWAD`, else Debian's Freedoom.
pub fn wad() -> Result<PathBuf> {
    let path = PathBuf::from(env::var_os("DOOMWAD").unwrap_or(FREEDOOM.into()));
    fs::canonicalize(&path).with_context(|| {
        format!("cannot find {}: install the package freedoom, or set DOOMWAD to freedoom1.wad", path.display())
    })
}

fn engine(platform: &[&str], wrapped: &[&str]) -> Result<Build> {
    let (engine, port) =
        (fetch::rust_crate("doomgeneric", "0.3.0")?.join("doomgeneric/doomgeneric"), root().join("ports/doom"));
    let build = Build::title("Doom")
        .sources(sources(&engine, &OTHER_PORTS)?)
        .sources(["game.c"].iter().chain(platform).map(|name| port.join(name)))
        .include(engine)
        .include(port)
        .define(&format!("DOOMGENERIC_RESX={}", RESOLUTION.0))
        .define(&format!("DOOMGENERIC_RESY={}", RESOLUTION.1))
        .flag("-std=gnu11")
        .flag("-w");
    Ok(["Z_Malloc"].iter().chain(wrapped).fold(build, |build, name| build.link_flag(format!("--wrap={name}"))))
}

/// Builds the title, with its data, into a folder.
pub fn title(folder: &Path) -> Result<PathBuf> {
    let wad = wad()?;
    let build =
        engine(&["console.c", "controls.c", "sound.c"], &["G_BuildTiccmd", "I_Quit", "M_SetConfigDir", "rename"])?;
    let eboot = build.define("FEATURE_SOUND").screen()?.build(folder)?;
    fs::copy(&wad, folder.join(wad.file_name().unwrap_or_default())).context("cannot copy the game's data")?;
    Ok(eboot)
}

/// Builds the native twin, which plays timedemos and writes their frames to the file named after `-frames`.
pub fn native(folder: &Path) -> Result<PathBuf> {
    engine(&["native.c"], &[])?.build_native(folder)
}
