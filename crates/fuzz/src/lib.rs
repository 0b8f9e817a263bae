//! Feeds any bytes to each parser, and uses what it accepts as the emulator would. A target may refuse its input, but it
//! may not panic, hang or run out of memory.
//!
//! `scripts/fuzz` runs the targets under libFuzzer, and the tests run them on seeded mutations.

mod executables;
mod formats;
mod media;
mod packets;
mod saves;
mod shaders;

/// Takes bytes, and says whether its parser accepted them.
pub type Target = fn(&[u8]) -> bool;

/// Every target, by name.
pub const TARGETS: [(&str, Target); 8] = [
    ("elf", executables::executable),
    ("pm4", packets::stream),
    ("job", packets::job),
    ("shader", shaders::guest),
    ("spirv", shaders::spirv),
    ("media", media::headers),
    ("saves", saves::archive),
    ("printf", formats::format),
];

/// The target of a name.
pub fn find(name: &str) -> Option<Target> {
    TARGETS.iter().find(|target| target.0 == name).map(|target| target.1)
}

fn dwords(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
