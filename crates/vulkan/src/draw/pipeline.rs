//! Finds the pipeline for a draw's shaders and state.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use setebos_gpu::state::{Blend, BlendFactor, BlendFormula, Fill, Topology};
use setebos_shader::NumberType;

use super::State;
use super::targets::{BoundColor, BoundTargets};
use crate::Result;
use crate::compiler::{
    Bindable, ColorState, Compiler, Coverage, Effort, Fixed, Front, Graphics, Output, PromisedPipeline,
};
use crate::helpers::fixup::Fixup;
use crate::programs::{Programs, VariantId};
use crate::recorder::{Recorder, Target};

/// Names some fixed state.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct FixedId(usize);

/// The vertex shader, the pixel shader and the state.
pub(super) type PipelineKey = (VariantId, Option<VariantId>, FixedId);

/// What the state of a draw bakes into its pipeline.
pub(super) fn fixed(recorder: &mut Recorder, state: &State, targets: &BoundTargets) -> Fixed {
    let (raster, attachments, extensions) =
        (&state.raster, &targets.attachments, recorder.device.capabilities.extensions);
    let mut colors = (0..8).filter_map(|slot| {
        let (bound, target) = targets.colors[slot].as_ref().zip(state.targets.colors[slot].as_ref())?;
        let blend = state.blending.targets[slot].filter(|_| !target.bypass_blend && bound.number == NumberType::Float);
        if blend.is_some() && !bound.can_blend {
            recorder.stats.warn("the device cannot blend a target's format, so its colours were replaced");
        }
        let blend = blend.filter(|_| bound.can_blend).map(|blend| adapt(blend, bound, target.opaque));
        Some(ColorState { format: bound.attachment.format.as_raw(), write_mask: bound.write_mask, blend })
    });
    let colors: [ColorState; 8] = std::array::from_fn(|_| colors.next().unwrap_or_default());
    let format_if =
        |view: Target| targets.depth.as_ref().filter(|it| it.view == view).map_or(0, |it| it.format.as_raw());
    let guest_samples = state.targets.samples.max(1);
    let covers = |sample: &u32| raster.sample_mask >> (sample % guest_samples) & 1 != 0;
    let lines = raster.topology.fill().min(raster.polygon_fill) == Fill::Lines;
    let thin_lines = lines && targets.samples == 1 && !raster.alpha_to_coverage && extensions.line_rasterization;
    if lines && !thin_lines && raster.line_stipple.is_some() {
        recorder.stats.warn("a line was drawn without its stipple");
    }
    if raster.last_provokes && !extensions.provoking_vertex {
        recorder.stats.warn("the device takes flat inputs from the first vertex only");
    }
    Fixed {
        front: Front {
            fixup: Fixup {
                rectangles: raster.topology == Topology::Rectangles,
                window_space: raster.window_space.then_some(attachments.scale),
                mirror: state.viewports[0].scale[0] < 0.0,
                clip_planes: raster.clip_planes,
            },
            primitives: raster.topology.fill(),
            polygon_fill: raster.polygon_fill,
            discard: raster.discard,
            clamps_depth: !raster.depth_clip || raster.window_space,
            symmetric_depth: raster.symmetric_depth && extensions.depth_clip_control,
            last_provokes: raster.last_provokes && extensions.provoking_vertex,
            thin_lines,
            line_stipple: raster.line_stipple.filter(|_| thin_lines),
        },
        coverage: Coverage {
            samples: targets.samples,
            sample_mask: (0..targets.samples).filter(covers).fold(0, |mask, sample| mask | 1 << sample),
            shaded_samples: (raster.shaded_samples * targets.samples / guest_samples).clamp(1, targets.samples),
            alpha_to_coverage: raster.alpha_to_coverage,
        },
        output: Output {
            colors,
            depth_format: format_if(attachments.depth),
            stencil_format: format_if(attachments.stencil),
            logic: state.blending.logic.filter(|_| colors.iter().all(|color| color.blend.is_none())),
        },
    }
}

/// Rewrites a blend for an attachment whose alpha is missing, or is kept in its red.
fn adapt(mut blend: Blend, bound: &BoundColor, opaque: bool) -> Blend {
    use BlendFactor::*;
    let alpha_only = bound.components == 1 && bound.swizzle[0] == 3;
    let factor = |factor: BlendFactor| match factor {
        TargetAlpha if alpha_only => TargetColor,
        InverseTargetAlpha if alpha_only => InverseTargetColor,
        SourceAlphaSaturate if alpha_only => One,
        ConstantColor if alpha_only => ConstantAlpha,
        InverseConstantColor if alpha_only => InverseConstantAlpha,
        TargetAlpha if opaque => One,
        InverseTargetAlpha | SourceAlphaSaturate if opaque => Zero,
        other => other,
    };
    let color = if alpha_only { blend.alpha } else { blend.color };
    blend.color = BlendFormula { source: factor(color.source), target: factor(color.target), ..color };
    blend
}

struct Entry {
    current: Bindable,
    /// The optimised pipeline, until it is the current one.
    better: Option<PromisedPipeline>,
    _first: PromisedPipeline,
}

#[derive(Default)]
pub(super) struct Pipelines {
    entries: FxHashMap<PipelineKey, Entry>,
    names: FxHashMap<Fixed, FixedId>,
    states: Vec<Fixed>,
}

impl Pipelines {
    pub fn name(&mut self, fixed: Fixed) -> FixedId {
        *self.names.entry(fixed).or_insert_with(|| {
            self.states.push(fixed);
            FixedId(self.states.len() - 1)
        })
    }

    #[inline]
    pub fn find(&mut self, recorder: &mut Recorder, programs: &mut Programs, key: PipelineKey) -> Result<Bindable> {
        let Some(entry) = self.entries.get_mut(&key) else { return self.add(recorder, programs, key) };
        if let Some(Ok(better)) = entry.better.as_ref().and_then(|it| it.get()) {
            // The compiler keeps it alive.
            entry.current = Bindable::Ready(***better);
            entry.better = None;
        }
        entry.current.settle();
        Ok(entry.current.clone())
    }

    #[cold]
    fn add(&mut self, recorder: &mut Recorder, programs: &mut Programs, key: PipelineKey) -> Result<Bindable> {
        let (vertex, pixel) = (programs.variant(key.0), key.1.map(|pixel| programs.variant(pixel)));
        let fixed = self.states[key.2.0].for_outputs(pixel.as_ref().map_or(0, |it| it.module.interface.outputs));
        let graphics = Graphics { vertex, pixel, fixed };
        programs.background.note_graphics(&graphics);
        let (better, effort) = (recorder.compiler.better(&graphics), &mut recorder.stats.effort);
        let links = better.is_some();
        let first = match recorder.compiler.missing(&graphics, links) {
            0 => Arc::new(OnceLock::from(Ok(recorder.compiler.graphics_pipeline(effort, &graphics, links)?))),
            missing => {
                (effort.compiles, effort.links) = (effort.compiles + missing, effort.links + u64::from(links));
                let graphics = graphics.clone();
                let make =
                    move |compiler: &Compiler| compiler.graphics_pipeline(&mut Effort::default(), &graphics, links);
                programs.background.order(recorder, make)
            }
        };
        if links {
            programs.background.optimize(graphics, Arc::clone(&first));
        }
        recorder.stats.pipelines += 1;
        let entry = Entry { current: Bindable::Ordered(Arc::clone(&first)), better, _first: first };
        Ok(self.entries.entry(key).or_insert(entry).current.clone())
    }
}
