//! The limits of size, nesting and time.

use serde::Deserialize;

/// The largest module, as a binary or as assembly.
pub const MODULE_BYTES: u64 = 64 << 20;
/// How deeply types may nest, and calls.
pub const NESTING: u64 = 64;
/// The most scalars in one value, or in a variable that no other invocation sees.
pub const SCALARS: u64 = 1 << 20;
/// The most instructions, scalars and operations that compiling may handle, counting each call's copy of a function.
pub const PROGRAM_SIZE: u64 = 1 << 24;
/// The most invocations in a workgroup.
pub const WORKGROUP_SIZE: u64 = 1 << 12;
/// The largest buffer.
pub const BUFFER_BYTES: u64 = 1 << 44;
/// The most buffers in a device.
pub const BUFFERS: u64 = 1 << 16;
/// The most races that a report lists, and the most lines of `debugPrintfEXT`.
pub const LISTED: usize = 1024;

/// The limits of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The most scalar operations, over all invocations. To pass it is an error.
    pub steps: u64,
    /// The most bytes of pages, registers and records. To pass it is an error.
    pub memory: u64,
    /// The most other paths that are followed where a branch depends on an unknown input.
    pub paths: u64,
    /// How many of those may start at one branch.
    pub paths_per_branch: u64,
    /// The most steps on one such path.
    pub path_steps: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 1_000_000_000, memory: 2 << 30, paths: 1024, paths_per_branch: 16, path_steps: 100_000 }
    }
}
