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
    /// The bytes of LDS that each group keeps in device memory, or 0. It does so if the host's shared memory is too
    /// small, or for 64-bit atomics.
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
    /// Set for a pixel shader that interpolates by itself.
    pub corners: Option<Corners>,
}

/// The inputs that a stage before a pixel shader must add, so that the shader can interpolate by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Corners {
    /// One bit for each location whose value is wanted at all three corners.
    pub spread: u32,
    /// One bit for each location that is free to carry those.
    pub spare: u32,
}

impl Corners {
    pub(crate) fn fit(self) -> bool {
        2 + 3 * self.spread.count_ones() <= self.spare.count_ones()
    }

    fn spare(self, number: u32) -> u8 {
        (0..32).filter(|location| self.spare >> location & 1 != 0).nth(number as usize).unwrap_or(31)
    }

    /// The location whose x and y are the weights of the second and third corners, with or without perspective.
    pub fn barycentrics(self, linear: bool) -> u8 {
        self.spare(linear.into())
    }

    /// The locations of the three corners' values of a location, if it is spread.
    pub fn of(self, location: u32) -> Option<[u8; 3]> {
        let rank = (self.spread & ((1 << location) - 1)).count_ones();
        (self.spread >> location & 1 != 0).then(|| [2, 3, 4].map(|first| self.spare(first + 3 * rank)))
    }
}
