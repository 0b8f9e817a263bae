//! What the host device can do.

/// The optional abilities of a device.
///
/// Every module may also use these, which the renderer must enable: `shaderInt64`, `shaderInt16`, `shaderInt8`,
/// `shaderFloat16`, `storageBuffer8BitAccess`, `storageBuffer16BitAccess`, `bufferDeviceAddress`,
/// `scalarBlockLayout`, `vulkanMemoryModel` with device scope, `runtimeDescriptorArray` with dynamic and non-uniform
/// indexing of sampled and storage images, `shaderDemoteToHelperInvocation`, `shaderDrawParameters`,
/// `shaderOutputLayer`, `shaderOutputViewportIndex`, `shaderClipDistance`, `shaderCullDistance`, `geometryShader`,
/// `sampleRateShading`, `imageCubeArray`, `shaderImageGatherExtended`, storage images read and written without format,
/// `fragmentStoresAndAtomics`, `vertexPipelineStoresAndAtomics`, `subgroupSizeControl` and `computeFullSubgroups`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    /// The smallest subgroup that a compute pipeline can require.
    pub min_subgroup_size: u32,
    /// The largest subgroup that a compute pipeline can require.
    pub max_subgroup_size: u32,
    /// `maxComputeSharedMemorySize`.
    pub shared_memory_bytes: u32,
    /// `shaderFloat64`.
    pub float64: bool,
    /// `shaderBufferInt64Atomics`.
    pub int64_atomics: bool,
    /// `shaderImageInt64Atomics`. Without it, such an atomic takes a lock.
    pub int64_image_atomics: bool,
    /// Whether `Fma` rounds once and `Exp2`, `Log2`, `Sin` and `Cos` are as exact as a GPU's. False for a device of
    /// type CPU, which then gets them in software.
    pub native_math: bool,
    /// Whether a control barrier can have subgroup scope. False for a device of type CPU: lavapipe counts it as one of
    /// the workgroup's, and its subgroups run in lockstep without.
    pub subgroup_barriers: bool,
    /// `shaderResourceMinLod`.
    pub min_lod: bool,
    /// `VK_EXT_shader_stencil_export`.
    pub stencil_export: bool,
    /// The float controls for 16, 32 and 64 bits.
    pub float_controls: [FloatControls; 3],
    /// Whether [`PushedBuffers`](crate::layout::PushedBuffers) are pushed, which saves a load before each first access.
    pub pushed_buffers: bool,
    /// The internal resolution, in percent. Unless it is 100, modules heed [`SCALED`](crate::layout::SCALED) and
    /// [`pixel_size`](crate::layout::PushConstants::pixel_size).
    pub resolution: u32,
    /// A diagnostic switch: with it off, every compute shader takes the general path.
    pub fast_path: bool,
}

/// `VkPhysicalDeviceFloatControlsProperties`, for one width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatControls {
    /// `shaderDenormPreserve`. Leave it false unless `denormBehaviorIndependence` lets 32 bits differ.
    pub preserve_denormals: bool,
    /// `shaderDenormFlushToZero`, with the same condition.
    pub flush_denormals: bool,
    /// `shaderSignedZeroInfNanPreserve`.
    pub preserve_specials: bool,
    /// `shaderRoundingModeRTE`.
    pub round_to_even: bool,
}

impl Default for Features {
    /// A typical desktop GPU with subgroups of 32.
    fn default() -> Self {
        let controls = FloatControls { preserve_specials: true, round_to_even: true, ..FloatControls::default() };
        Self {
            min_subgroup_size: 32,
            max_subgroup_size: 32,
            shared_memory_bytes: 48 << 10,
            float64: true,
            int64_atomics: true,
            int64_image_atomics: false,
            native_math: true,
            subgroup_barriers: true,
            min_lod: true,
            stencil_export: false,
            float_controls: [controls; 3],
            pushed_buffers: false,
            resolution: 100,
            fast_path: true,
        }
    }
}
