//! The result of a translation.

/// A SPIR-V 1.6 module whose entry point is `main`.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The module.
    pub words: Vec<u32>,
    /// How guest waves map to invocations.
    pub path: WavePath,
    /// If set, the compute pipeline must require this subgroup size, and full subgroups.
    pub subgroup_size: Option<u32>,
    /// The bytes of LDS that each group keeps in device memory because the host's shared memory is too small, or 0.
    pub lds_bytes_per_group: u32,
    /// Whether it reads [`Globals`](crate::layout::Globals) at all.
    pub uses_globals: bool,
    /// Whether it loads through the page table. What it may reach must be resident before it runs.
    pub reads_pages: bool,
    /// Whether it stores through the page table.
    pub writes_pages: bool,
    /// Whether it looks descriptors up by content.
    pub looks_up_descriptors: bool,
    /// Whether it uses the global data share.
    pub uses_gds: bool,
    /// Its inputs and outputs.
    pub interface: Interface,
    /// Names each thing that this device makes it approximate. The renderer counts and logs them.
    pub warnings: Vec<&'static str>,
}

/// How guest waves map to host invocations. Either way, one guest group is one workgroup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WavePath {
    /// One invocation is one lane, and no result depends on which lanes share a wave.
    #[default]
    Fast,
    /// A wave is a subgroup, for the reason given.
    General(&'static str),
}

/// What a graphics stage passes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// One bit for each input location, each a `vec4`.
    pub inputs: u32,
    /// One bit for each output location, each a vector of four.
    pub outputs: u32,
    /// The length of `ClipDistance`.
    pub clip_distances: u8,
    /// The length of `CullDistance`.
    pub cull_distances: u8,
    /// Whether it writes `Layer`.
    pub layer: bool,
    /// Whether it writes `ViewportIndex`.
    pub viewport: bool,
    /// For a primitive shader that runs whole, one bit for each position and parameter target that it exports.
    pub exports: u64,
    /// Set for a tessellation evaluation shader.
    pub tessellator: Option<crate::Tessellator>,
}
