//! What a physical device must have, and what it may have.

use std::ffi::CStr;

use ash::{ext, vk};
use setebos_shader::{Features, FloatControls};

use crate::Options;

/// Declares the optional extensions: a field, the module with its name, its features and those that we need.
macro_rules! extensions {
    ($($field:ident: $structure:ident { $($feature:ident),* },)*) => {
        /// The optional extensions in use. Each has a fallback, or a warning where it is missed.
        #[derive(Clone, Copy, Debug, Default)]
        pub(crate) struct Extensions {
            $(pub $field: bool,)*
            pub shader_stencil_export: bool,
            pub depth_range_unrestricted: bool,
        }

        #[derive(Default)]
        pub(super) struct ExtensionFeatures {
            $($field: vk::$structure<'static>,)*
        }

        impl Extensions {
            /// Finds the extensions, and the names and features that enable them.
            fn query(
                instance: &ash::Instance,
                physical: vk::PhysicalDevice,
                offers: impl Fn(&CStr) -> bool,
            ) -> (Self, Vec<&'static CStr>, ExtensionFeatures) {
                let (mut found, mut names, mut features) = (Self::default(), Vec::new(), ExtensionFeatures::default());
                $(if offers(ext::$field::NAME) {
                    let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut features.$field);
                    // SAFETY: the device offers the extension that this structure belongs to.
                    unsafe { instance.get_physical_device_features2(physical, &mut all) };
                    found.$field = $(features.$field.$feature == vk::TRUE)&&*;
                    names.extend(found.$field.then_some(ext::$field::NAME));
                    features.$field = vk::$structure::default()$(.$feature(true))*;
                })*
                for (flag, name) in [
                    (&mut found.shader_stencil_export, ext::shader_stencil_export::NAME),
                    (&mut found.depth_range_unrestricted, ext::depth_range_unrestricted::NAME),
                ] {
                    *flag = offers(name);
                    names.extend(flag.then_some(name));
                }
                (found, names, features)
            }

            pub(super) fn enable<'a>(
                &self,
                features: &'a mut ExtensionFeatures,
                mut info: vk::DeviceCreateInfo<'a>,
            ) -> vk::DeviceCreateInfo<'a> {
                $(if self.$field {
                    info = info.push_next(&mut features.$field);
                })*
                info
            }
        }
    };
}

extensions! {
    _4444_formats: PhysicalDevice4444FormatsFeaturesEXT { format_a4r4g4b4 },
    conditional_rendering: PhysicalDeviceConditionalRenderingFeaturesEXT { conditional_rendering },
    custom_border_color: PhysicalDeviceCustomBorderColorFeaturesEXT { custom_border_colors, custom_border_color_without_format },
    depth_clip_control: PhysicalDeviceDepthClipControlFeaturesEXT { depth_clip_control },
    depth_clip_enable: PhysicalDeviceDepthClipEnableFeaturesEXT { depth_clip_enable },
    graphics_pipeline_library: PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT { graphics_pipeline_library },
    index_type_uint8: PhysicalDeviceIndexTypeUint8FeaturesEXT { index_type_uint8 },
    line_rasterization: PhysicalDeviceLineRasterizationFeaturesEXT { bresenham_lines, stippled_bresenham_lines },
    non_seamless_cube_map: PhysicalDeviceNonSeamlessCubeMapFeaturesEXT { non_seamless_cube_map },
    primitive_topology_list_restart: PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT {
        primitive_topology_list_restart
    },
    provoking_vertex: PhysicalDeviceProvokingVertexFeaturesEXT { provoking_vertex_last },
    robustness2: PhysicalDeviceRobustness2FeaturesEXT { robust_image_access2 },
    shader_image_atomic_int64: PhysicalDeviceShaderImageAtomicInt64FeaturesEXT { shader_image_int64_atomics },
}

/// The core features to enable.
#[derive(Clone, Copy, Default)]
pub(crate) struct CoreFeatures {
    pub v10: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
}

impl CoreFeatures {
    /// The features that we use, or the name of one that is missing.
    fn query(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<Self, &'static str> {
        let (mut offered, mut used) = (Self::default(), Self::default());
        let all = vk::PhysicalDeviceFeatures2::default().push_next(&mut offered.v11);
        let mut all = all.push_next(&mut offered.v12).push_next(&mut offered.v13);
        // SAFETY: the device has Vulkan 1.3, and so all these structures.
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        offered.v10 = all.features;
        macro_rules! take {
            ($required:literal, $version:ident: $($feature:ident)*) => {$(
                used.$version.$feature = offered.$version.$feature;
                if $required && used.$version.$feature == vk::FALSE {
                    return Err(stringify!($feature));
                }
            )*};
        }
        take!(true, v10: robust_buffer_access full_draw_index_uint32 image_cube_array independent_blend geometry_shader
            sample_rate_shading dual_src_blend logic_op multi_draw_indirect draw_indirect_first_instance depth_clamp
            depth_bias_clamp fill_mode_non_solid multi_viewport texture_compression_bc occlusion_query_precise
            vertex_pipeline_stores_and_atomics fragment_stores_and_atomics shader_image_gather_extended
            shader_storage_image_extended_formats shader_sampled_image_array_dynamic_indexing
            shader_storage_image_array_dynamic_indexing shader_clip_distance shader_cull_distance shader_int64
            shader_int16);
        take!(false, v10: depth_bounds wide_lines large_points sampler_anisotropy shader_float64 shader_resource_min_lod
            shader_storage_image_multisample shader_tessellation_and_geometry_point_size tessellation_shader
            shader_storage_image_read_without_format shader_storage_image_write_without_format);
        take!(true, v11: storage_buffer16_bit_access shader_draw_parameters);
        take!(true, v12: sampler_mirror_clamp_to_edge draw_indirect_count storage_buffer8_bit_access shader_float16
            shader_int8 shader_sampled_image_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
            descriptor_binding_sampled_image_update_after_bind descriptor_binding_storage_image_update_after_bind
            descriptor_binding_update_unused_while_pending descriptor_binding_partially_bound runtime_descriptor_array
            scalar_block_layout host_query_reset timeline_semaphore buffer_device_address vulkan_memory_model
            vulkan_memory_model_device_scope shader_output_viewport_index shader_output_layer);
        take!(false, v12: shader_buffer_int64_atomics shader_shared_int64_atomics sampler_filter_minmax
            shader_subgroup_extended_types subgroup_broadcast_dynamic_id);
        take!(true, v13: robust_image_access shader_demote_to_helper_invocation shader_terminate_invocation
            subgroup_size_control compute_full_subgroups synchronization2 shader_zero_initialize_workgroup_memory
            dynamic_rendering maintenance4);
        Ok(used)
    }
}

/// A physical device that has all that we need.
pub(super) struct Candidate {
    pub physical: vk::PhysicalDevice,
    pub name: String,
    pub queue_family: u32,
    pub extension_names: Vec<&'static CStr>,
    pub extension_features: ExtensionFeatures,
    pub core: CoreFeatures,
    pub capabilities: Capabilities,
}

/// What a device can do.
pub(crate) struct Capabilities {
    pub kind: vk::PhysicalDeviceType,
    pub limits: vk::PhysicalDeviceLimits,
    pub features: vk::PhysicalDeviceFeatures,
    pub min_max_filter: bool,
    pub extensions: Extensions,
    pub shader: Features,
    /// Whether pipelines can be linked quickly from libraries.
    pub links_pipelines: bool,
    /// Whether every depth format that can be drawn to can also be blitted.
    pub resamples_depth: bool,
    /// What tells this device and its settings from others, and the same for its driver.
    pub identity: [String; 2],
    /// The size of the largest device-local heap.
    pub memory: u64,
}

impl Candidate {
    /// Examines a device, or says why it will not do.
    pub fn examine(instance: &ash::Instance, physical: vk::PhysicalDevice, options: &Options) -> Result<Self, String> {
        // SAFETY: these only query a device of this instance.
        let (properties, families, offered, memory) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_queue_family_properties(physical),
                instance.enumerate_device_extension_properties(physical).unwrap_or_default(),
                instance.get_physical_device_memory_properties(physical),
            )
        };
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        let lacks = |what: &str| format!("{name} lacks {what}");
        if options.device.as_ref().is_some_and(|wanted| !name.to_lowercase().contains(&wanted.to_lowercase())) {
            return Err(format!("{name} is not the device that was asked for"));
        } else if properties.api_version < vk::API_VERSION_1_3 {
            return Err(lacks("Vulkan 1.3"));
        }
        let core = CoreFeatures::query(instance, physical).map_err(lacks)?;
        let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let queue_family =
            families.iter().position(|it| it.queue_flags.contains(both)).ok_or_else(|| lacks("graphics"))?;
        let offers = |name: &CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let (extensions, mut extension_names, extension_features) =
            Extensions::query(instance, physical, |name| offers(name) && options.allows(&name.to_string_lossy()));
        let mut linking = vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT::default();
        if extensions.graphics_pipeline_library {
            extension_names.push(ash::khr::pipeline_library::NAME);
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut linking);
            // SAFETY: the device offers the extension that this structure belongs to.
            unsafe { instance.get_physical_device_properties2(physical, &mut all) };
        }
        if options.window.is_some() {
            let swapchain = ash::khr::swapchain::NAME;
            extension_names
                .push(offers(swapchain).then_some(swapchain).ok_or_else(|| lacks("a way to show pictures"))?);
        }
        let local =
            memory.memory_heaps_as_slice().iter().filter(|it| it.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let capabilities = Capabilities {
            kind: properties.device_type,
            limits: properties.limits,
            features: core.v10,
            min_max_filter: core.v12.sampler_filter_minmax == vk::TRUE,
            extensions,
            shader: shader_features(instance, physical, &core, &extensions, options),
            // Without the second, a flat input would need its mark in the stage before too.
            links_pipelines: [
                linking.graphics_pipeline_library_fast_linking,
                linking.graphics_pipeline_library_independent_interpolation_decoration,
            ] == [vk::TRUE; 2],
            resamples_depth: resamples_depth(instance, physical),
            identity: [
                format!("{} {} {extensions:?}", properties.vendor_id, properties.device_id),
                format!("{} {:?}", properties.driver_version, properties.pipeline_cache_uuid),
            ],
            memory: local.map(|heap| heap.size).max().unwrap_or(0),
        };
        Ok(Self {
            physical,
            name,
            queue_family: queue_family as u32,
            extension_names,
            extension_features,
            core,
            capabilities,
        })
    }

    /// Orders devices, the best last.
    pub fn merit(&self) -> (u32, u64) {
        let kind = match self.capabilities.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => 2,
            vk::PhysicalDeviceType::CPU => 0,
            _ => 1,
        };
        (kind, self.capabilities.memory)
    }
}

fn resamples_depth(instance: &ash::Instance, physical: vk::PhysicalDevice) -> bool {
    use vk::{Format, FormatFeatureFlags as Feature};
    let depths = [Format::D16_UNORM, Format::X8_D24_UNORM_PACK32, Format::D32_SFLOAT];
    depths.into_iter().chain([Format::D16_UNORM_S8_UINT, Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT_S8_UINT]).all(
        |format| {
            // SAFETY: this only queries the device.
            let can =
                unsafe { instance.get_physical_device_format_properties(physical, format) }.optimal_tiling_features;
            !can.contains(Feature::DEPTH_STENCIL_ATTACHMENT) || can.contains(Feature::BLIT_SRC | Feature::BLIT_DST)
        },
    )
}

fn shader_features(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    core: &CoreFeatures,
    extensions: &Extensions,
    options: &Options,
) -> Features {
    let (mut v12, mut v13) =
        (vk::PhysicalDeviceVulkan12Properties::default(), vk::PhysicalDeviceVulkan13Properties::default());
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut v12).push_next(&mut v13);
    // SAFETY: the device has Vulkan 1.3, and so both structures.
    unsafe { instance.get_physical_device_properties2(physical, &mut all) };
    let properties = all.properties;
    let independent = v12.denorm_behavior_independence != vk::ShaderFloatControlsIndependence::NONE;
    let controls = |[preserve, flush, specials, round]: [vk::Bool32; 4]| FloatControls {
        preserve_denormals: independent && preserve == vk::TRUE,
        flush_denormals: independent && flush == vk::TRUE,
        preserve_specials: specials == vk::TRUE,
        round_to_even: round == vk::TRUE,
    };
    Features {
        min_subgroup_size: v13.min_subgroup_size,
        max_subgroup_size: v13.max_subgroup_size,
        shared_memory_bytes: properties.limits.max_compute_shared_memory_size,
        float64: core.v10.shader_float64 == vk::TRUE,
        int64_atomics: core.v12.shader_buffer_int64_atomics == vk::TRUE,
        int64_image_atomics: extensions.shader_image_atomic_int64,
        native_math: properties.device_type != vk::PhysicalDeviceType::CPU,
        subgroup_barriers: properties.device_type != vk::PhysicalDeviceType::CPU,
        min_lod: core.v10.shader_resource_min_lod == vk::TRUE,
        stencil_export: extensions.shader_stencil_export,
        float_controls: [
            [
                v12.shader_denorm_preserve_float16,
                v12.shader_denorm_flush_to_zero_float16,
                v12.shader_signed_zero_inf_nan_preserve_float16,
                v12.shader_rounding_mode_rte_float16,
            ],
            [
                v12.shader_denorm_preserve_float32,
                v12.shader_denorm_flush_to_zero_float32,
                v12.shader_signed_zero_inf_nan_preserve_float32,
                v12.shader_rounding_mode_rte_float32,
            ],
            [
                v12.shader_denorm_preserve_float64,
                v12.shader_denorm_flush_to_zero_float64,
                v12.shader_signed_zero_inf_nan_preserve_float64,
                v12.shader_rounding_mode_rte_float64,
            ],
        ]
        .map(controls),
        pushed_buffers: options.allows("pushed_buffers"),
        resolution: options.scale.percent(),
        fast_path: !options.without.iter().any(|name| name == "fast_path"),
    }
}
