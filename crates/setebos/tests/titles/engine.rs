//! The title that builds its frames as a game's engine does.

use std::path::PathBuf;

use setebos_guest::ShaderStage;

use crate::harness::{Build, build, recipe, source};

/// Its argument is how many frames it draws.
pub fn title() -> PathBuf {
    let shader = |build: Build, (symbol, stage, file): (&str, ShaderStage, &str)| {
        build.shader(symbol, stage, source("graphics/engine").join(file)).unwrap()
    };
    let shaders = [
        ("rectangle_vertex", ShaderStage::Vertex, "rectangle.c"),
        ("rectangle_pixel", ShaderStage::Pixel, "rectangle.c"),
        ("light_pixel", ShaderStage::Pixel, "light.c"),
    ];
    build("graphics/engine", &shaders.into_iter().fold(recipe("graphics/engine/main"), shader))
}
