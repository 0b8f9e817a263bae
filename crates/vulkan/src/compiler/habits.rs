//! Guesses the state in which a new shader will be used, from how the title has used shaders like it.

use ash::vk::GraphicsPipelineLibraryFlagsEXT as Subset;
use rustc_hash::FxHashMap;
use setebos_gpu::field;
use setebos_gpu::state::Fill;
use setebos_shader::{ColorTarget, Key, NumberType, PixelStage, Stage};

use super::pipelines::Ingredients;
use super::shaders::{Code, Origin};
use super::{Compiler, Coverage, Effort, Fixed, Front, Graphics};
use crate::helpers::fixup::Fixup;

#[derive(Default)]
pub(super) struct Habits {
    /// For a shader's likely key, the last one that such a shader really had.
    keys: FxHashMap<Key, Key>,
    /// For the formats of a pixel shader's exports, the last state that they were drawn in.
    pixels: FxHashMap<u32, (PixelStage, Coverage)>,
    /// The last state of plain triangles.
    front: Option<Front>,
    /// Whether something was learnt of which nothing was known, so that earlier guesses are worth making again.
    pub has_news: bool,
}

impl Habits {
    pub fn learn_key(&mut self, likely: Key, real: &Key) {
        let differs = likely != *real;
        self.has_news |= self.keys.insert(likely, real.clone()).is_none() && differs;
    }

    pub fn learn_graphics(&mut self, graphics: &Graphics) {
        let Fixed { front, coverage, .. } = graphics.fixed;
        if (front.fixup, front.primitives, front.discard) == (Fixup::default(), Fill::Solid, false) {
            self.has_news |= self.front.replace(front).is_none();
        }
        if let Some(Origin::Guest(Stage::Pixel(stage), _)) = graphics.pixel.as_ref().map(|it| &*it.origin) {
            self.has_news |= self.pixels.insert(stage.col_format, (stage.clone(), coverage)).is_none();
        }
    }

    /// Fills in what a header cannot say of a stage, and gives the fixed state to go with it.
    fn complete(&self, stage: &mut Stage) -> Fixed {
        let mut fixed = Fixed { front: self.front.unwrap_or_default(), ..Fixed::default() };
        let Stage::Pixel(stage) = stage else { return fixed };
        if let Some((last, coverage)) = self.pixels.get(&stage.col_format) {
            (stage.targets, stage.dual_source, stage.sample_bits) = (last.targets, last.dual_source, last.sample_bits);
            fixed.coverage = *coverage;
        } else {
            let exports = (0..8).map(|export| (export, field(stage.col_format, 4 * export, 4))).filter(|it| it.1 != 0);
            for (location, (export, format)) in (0..).zip(exports) {
                let number = match format {
                    7 => NumberType::Uint,
                    8 => NumberType::Sint,
                    _ => NumberType::Float,
                };
                stage.targets[export as usize] = Some(ColorTarget { location, number, swizzle: [0, 1, 2, 3] });
            }
        }
        fixed
    }
}

impl Compiler {
    /// Translates and compiles a shader for its likeliest use. What fails here is reported if a draw ever needs it.
    pub(super) fn anticipate(&self, stage: &Stage, code: &Code) -> Option<()> {
        let (mut stage, effort) = (stage.clone(), &mut Effort::default());
        let fixed = self.habits.lock().complete(&mut stage);
        let shader = self.restore(&Origin::Guest(stage.clone(), code.clone())).filter(|it| !it.needs_group)?;
        let likely = shader.program.likely_key();
        let key = self.habits.lock().keys.get(&likely).cloned().unwrap_or(likely);
        let variant = self.variant(effort, &shader, &key).ok()?;
        let (from, only) = (Ingredients { fixed, ..Ingredients::default() }, Some(&*variant));
        let made = match stage {
            Stage::Compute(_) => self.compute(effort, variant.digest, &variant.module),
            _ if !self.device.capabilities.links_pipelines => return None,
            Stage::Vertex(_) => {
                self.part(effort, &Ingredients { vertex: only, ..from }, Some(Subset::PRE_RASTERIZATION_SHADERS))
            }
            Stage::Pixel(_) => self.part(effort, &Ingredients { pixel: only, ..from }, Some(Subset::FRAGMENT_SHADER)),
        };
        made.ok().map(drop)
    }
}
