//! The titles and helpers of our own that need shaders.

use std::path::Path;

use anyhow::Result;

use crate::{Build, ShaderStage, root};

impl Build {
    /// Embeds both stages of a file, as `NAME_vertex` and `NAME_pixel`.
    pub fn shaders(self, name: &str, source: impl AsRef<Path>) -> Result<Self> {
        self.shader(&format!("{name}_vertex"), ShaderStage::Vertex, &source)?.shader(
            &format!("{name}_pixel"),
            ShaderStage::Pixel,
            source,
        )
    }

    /// Adds the shaders that `<screen.h>` needs.
    pub fn screen(self) -> Result<Self> {
        self.shaders("screen", root().join("lib/shaders/screen.c"))
    }

    /// The built-in title.
    pub fn demo() -> Result<Self> {
        let folder = root().join("demo");
        let build = Self::title("Setebos demo")
            .sources(["assets.c", "main.c", "matrix.c", "music.c"].map(|name| folder.join(name)));
        build.shaders("sky", folder.join("shaders/sky.c"))?.shaders("surface", folder.join("shaders/surface.c"))
    }
}
