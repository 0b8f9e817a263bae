//! The renderer's own shaders. They are generated when first needed, so no compiler is.

pub(crate) mod assembly;
mod builder;
pub(crate) mod censor;
pub(crate) mod depth_copy;
pub(crate) mod fixup;
pub(crate) mod grid;
pub(crate) mod launch;
pub(crate) mod metadata;
pub(crate) mod patches;
pub(crate) mod picture;
pub(crate) mod samples;
pub(crate) mod streamed;
pub(crate) mod tiler;

use std::collections::hash_map::Entry;

use ash::vk;
use rustc_hash::FxHashMap;
use setebos_gpu::Encoding;
use setebos_shader::Role;
use setebos_shader::layout::PushConstants;
use zerocopy::{Immutable, IntoBytes};

use crate::Result;
use crate::compiler::{Bindable, Pipeline};
use crate::device::Owned;
use crate::recorder::{Groups, Recorder};

/// The width and height of every helper's groups.
const GROUP: [u32; 2] = [16, 4];

/// A compute shader of our own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    Tiler(tiler::Variant),
    Samples(samples::Variant),
    Picture(Encoding),
    JudgeMetadata,
    ExpandMetadata,
    Assembly(assembly::Step),
    Launch(Role),
    Grid,
    Censor,
    Streamed,
    DepthCopy(depth_copy::Variant),
}

#[derive(Default)]
pub(crate) struct Helpers {
    kernels: FxHashMap<Kernel, Pipeline>,
    depth_writers: FxHashMap<samples::DepthWriter, Owned<vk::Pipeline>>,
}

impl Helpers {
    /// Runs a kernel that numbers its invocations down each column, over at least `count` of them.
    pub fn run_row(
        &mut self,
        recorder: &mut Recorder,
        kernel: Kernel,
        parameters: &(impl IntoBytes + Immutable),
        count: u32,
    ) -> Result<()> {
        self.run(recorder, kernel, parameters, [count.div_ceil(GROUP[1]), GROUP[1], 1])
    }

    /// Runs a kernel over at least `size` invocations.
    pub fn run(
        &mut self,
        recorder: &mut Recorder,
        kernel: Kernel,
        parameters: &(impl IntoBytes + Immutable),
        size: [u32; 3],
    ) -> Result<()> {
        let pipeline = match self.kernels.entry(kernel) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let words = match kernel {
                    Kernel::Tiler(variant) => tiler::shader(variant),
                    Kernel::Samples(variant) => samples::shader(variant),
                    Kernel::Picture(encoding) => picture::shader(encoding),
                    Kernel::JudgeMetadata => metadata::judge(),
                    Kernel::ExpandMetadata => metadata::expand(),
                    Kernel::Assembly(step) => assembly::shader(step),
                    Kernel::Launch(role) => launch::shader(role),
                    Kernel::Grid => grid::shader(),
                    Kernel::Censor => censor::shader(),
                    Kernel::Streamed => streamed::shader(),
                    Kernel::DepthCopy(variant) => depth_copy::shader(variant),
                };
                entry.insert(recorder.compiler.helper_pipeline(&mut recorder.stats.effort, words)?)
            }
        };
        let constants = PushConstants { table: recorder.stage(parameters.as_bytes())?.address.0, ..Default::default() };
        let count = [size[0].div_ceil(GROUP[0]), size[1].div_ceil(GROUP[1]), size[2]];
        recorder.dispatch(Bindable::Ready(***pipeline), &constants, Groups::Counted { first: [0; 3], count });
        Ok(())
    }
}
