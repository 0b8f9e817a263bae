//! Builds C sources and shaders into a title or a PRX, with clang and lld.
//!
//! ```no_run
//! # fn main() -> anyhow::Result<()> {
//! let eboot = setebos_guest::Build::title("hello").source("hello.c").define("LOUD=1").build("target/hello")?;
//! # Ok(()) }
//! ```

mod build;
mod compile;
mod demo;
pub mod ports;
pub mod scenes;
mod shader;
pub mod tool;

use std::path::{Path, PathBuf};

pub use build::Build;
pub use setebos_elf::pack::Provider;
pub use setebos_elf::{Container, Layout, SelfMagic};
pub use shader::{ShaderStage, compile_shader};

/// The `guest` folder of the checkout, which holds the headers, the start-up code and the test programs.
pub fn root() -> PathBuf {
    let driver = Path::new(env!("CARGO_MANIFEST_DIR"));
    driver.parent().unwrap_or(driver).to_owned()
}
