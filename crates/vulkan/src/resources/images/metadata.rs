//! Fast clears.
//!
//! The guest clears a target by filling its metadata, with DMA or a shader. Our images are never compressed, so when
//! metadata has been written, we look at it before its image is next used. If it says "cleared", the image is cleared,
//! and the metadata is set to "not compressed", as drawing would leave it. A level of a layer is judged by its first
//! entry.

use setebos_abi::GuestAddr;
use setebos_gpu::descriptor::ImageDescriptor;
use setebos_gpu::state::{ColorTarget, DepthTarget};
use setebos_tiling::{Components, Format, MetadataKind, MetadataLayout, NumberType};
use zerocopy::IntoBytes;

use super::clears::Clear;
use super::format::Storage;
use super::{ImageId, MAIN, Part, Resources, STENCIL, Selection, Span};
use crate::Result;
use crate::helpers::Kernel;
use crate::helpers::metadata::{Parameters, Pattern, ROW, Verdict};
use crate::recorder::Slice;

/// Metadata starts at a multiple of this. The bits below hold a pipe XOR.
const ALIGNMENT: u64 = 4096;
const DCC: MetadataKind = MetadataKind::Dcc { pipe_aligned: true };
/// The DCC code for the colour in the target's registers.
const DCC_CLEAR_REGISTER: u8 = 0x20;
/// HTILE entries that say "expanded, with any depth", without stencil and with it.
const HTILE_EXPANDED: [u32; 2] = [0xffff_fff0 | HTILE_DEPTH_STATE, 0xffff_f3f0 | HTILE_DEPTH_STATE];
/// The bits of an HTILE entry that are zero if its depth is cleared.
const HTILE_DEPTH_STATE: u32 = 0xf;
/// The same for its stencil.
const HTILE_STENCIL_STATE: u32 = 0x300;

/// The DCC codes in which colour and alpha are each 0 or 1.
const DCC_CONSTANTS: [u8; 4] = [0, 0x40, 0x80, 0xc0];

/// An entry that asks for a clear.
#[derive(Clone, Copy)]
struct Rule {
    pattern: Pattern,
    clear: Clear,
}

impl Rule {
    /// The entry matches if its bits under `mask` are `value`, and then becomes `expanded`.
    fn new(mask: u32, value: u32, expanded: u32, clear: Clear) -> Self {
        Self { pattern: Pattern { mask, value, keep: 0, set: expanded }, clear }
    }

    fn dcc(code: u8, color: u128) -> Self {
        Self::new(0xff, code.into(), u32::MAX, Clear::Color(color))
    }
}

/// The colour of a DCC code in which colour and alpha are each 0 or 1.
fn constant_color(code: u8, format: Format, alpha_last: bool) -> u128 {
    use Components::*;
    let (color, alpha) = (code & 0x80 != 0, code & 0x40 != 0);
    let count = format.components.count() as usize;
    let widths: &[u32] = match format.components {
        P5_6_5 => &[5, 6, 5],
        P1_5_5_5 => &[5, 5, 5, 1],
        P5_5_5_1 => &[1, 5, 5, 5],
        P10_11_11 => &[11, 11, 10],
        P11_11_10 => &[10, 11, 11],
        P2_10_10_10 => &[10, 10, 10, 2],
        P10_10_10_2 => &[2, 10, 10, 10],
        even => &[even.bytes() * 8 / even.count(); 4][..count],
    };
    let one = |width: u32| match (format.number, width) {
        (NumberType::Float, 32) => 0x3f80_0000,
        // Every smaller float has five bits of exponent.
        (NumberType::Float, 16) => 0x3c00,
        (NumberType::Float, _) => 15 << width.saturating_sub(5),
        (NumberType::Snorm | NumberType::Sint | NumberType::Sscaled, _) => (1 << (width - 1)) - 1,
        _ => (1_u128 << width) - 1,
    };
    let alpha_at = (count != 3).then_some(if alpha_last { count - 1 } else { 0 });
    let is_one = |index: usize| if Some(index) == alpha_at { alpha } else { color };
    let components = widths.iter().enumerate().rev();
    components.fold(0, |bits, (index, &width)| bits << width | if is_one(index) { one(width) } else { 0 })
}

impl Resources {
    pub(super) fn apply_color_clears(
        &mut self,
        id: ImageId,
        selection: &Selection,
        target: &ColorTarget,
    ) -> Result<()> {
        let [low, high] = target.clear_words.map(u128::from);
        // A 16-byte pixel has one value for its three colours, and one for its alpha.
        let registers = if target.format.components.bytes() == 16 {
            low | low << 32 | low << 64 | high << 96
        } else {
            low | high << 32
        };
        let alpha_last = target.channels[0] != 3 || target.format.components.count() == 1;
        // With DCC, a CMASK only describes the FMASK.
        match (target.dcc, target.cmask) {
            (Some(dcc), _) => self.examine(id, selection, DCC, dcc, || {
                let constants =
                    DCC_CONSTANTS.map(|code| Rule::dcc(code, constant_color(code, target.format, alpha_last)));
                constants.into_iter().chain([Rule::dcc(DCC_CLEAR_REGISTER, registers)]).collect()
            }),
            (None, Some(cmask)) => self.examine(id, selection, MetadataKind::Cmask, cmask, || {
                vec![Rule::new(0xc, 0, u32::MAX, Clear::Color(registers))]
            }),
            (None, None) => Ok(()),
        }
    }

    pub(super) fn apply_depth_clears(
        &mut self,
        id: ImageId,
        planes: &[Option<Selection>; 2],
        target: &DepthTarget,
    ) -> Result<()> {
        let (Some(htile), Some(selection)) = (target.htile, planes.iter().flatten().next()) else { return Ok(()) };
        let has_stencil = target.htile_has_stencil && planes[STENCIL].is_some();
        self.examine(id, selection, MetadataKind::Htile, htile, || {
            let rule = |state, clear| Rule::new(state, 0, HTILE_EXPANDED[usize::from(has_stencil)], clear);
            let depth = planes[MAIN].is_some().then(|| rule(HTILE_DEPTH_STATE, Clear::Depth(target.clear_depth)));
            depth
                .into_iter()
                .chain(has_stencil.then(|| rule(HTILE_STENCIL_STATE, Clear::Stencil(target.clear_stencil))))
                .collect()
        })
    }

    /// The texture unit has no registers of clear values, so it knows only zeros and ones.
    pub(super) fn apply_texture_clears(
        &mut self,
        id: ImageId,
        selection: &Selection,
        metadata: GuestAddr,
        descriptor: ImageDescriptor,
    ) -> Result<()> {
        let (image, format) = (&self.images.all[&id], descriptor.format()?);
        if image.surface().mode != setebos_tiling::TileMode::Depth {
            let rule = |code| Rule::dcc(code, constant_color(code, format, descriptor.alpha_is_last()));
            return self.examine(id, selection, DCC, metadata, || DCC_CONSTANTS.map(rule).into());
        }
        if !matches!(image.description.storage, Storage::Depth(_)) || selection.plane != MAIN {
            return Ok(());
        }
        // A cleared stencil is left for the next draw, which knows its value.
        let rule = |depth: u32| Rule {
            pattern: Pattern {
                mask: 1 << 31 | HTILE_DEPTH_STATE,
                value: depth << 31,
                keep: u32::MAX,
                set: HTILE_DEPTH_STATE,
            },
            clear: Clear::Depth(depth as f32),
        };
        self.examine(id, selection, MetadataKind::Htile, metadata, || [0, 1].map(rule).into())
    }

    /// Applies `rules` to each part of a selection whose metadata has been written since it was last looked at.
    fn examine(
        &mut self,
        id: ImageId,
        selection: &Selection,
        kind: MetadataKind,
        address: GuestAddr,
        rules: impl Fn() -> Vec<Rule>,
    ) -> Result<()> {
        let image = &self.images.all[&id];
        if matches!(image.description.storage, Storage::Compressed(_)) {
            return Ok(());
        }
        let layout = MetadataLayout::new(kind, &image.plane(selection.plane).layout);
        let parts: smallvec::SmallVec<[Part; 1]> = image.parts(selection).collect();
        for part in parts {
            let Some(range) = layout.range(part.levels.start, part.slabs.start) else { continue };
            let (start, size) = (address.align_down(ALIGNMENT) + range.start, range.end - range.start);
            let Some(first) = self.translator.start(start, 4) else { continue };
            self.take_cpu_writes(&first);
            if self.images.examined.covers(&first) {
                continue;
            }
            let (rules, pieces) = (rules(), self.translator.mapped(start, size, true));
            // A rule that keeps some of an entry may leave another to apply, and only the CPU can remember that.
            let final_rules = rules.iter().all(|rule| rule.pattern.keep == 0);
            let unknown = self.owners.overlaps(&first) && !self.fills.covers(&first);
            let finished = match pieces.as_slice() {
                [whole] if unknown && final_rules && self.recorder.device.conditions.is_some() => {
                    self.judge_on_gpu(id, &part, &whole.span, &rules).map(|()| true)?
                }
                _ => {
                    let mut entry = 0_u32;
                    self.read_span(&first, entry.as_mut_bytes())?;
                    let matched: Vec<_> =
                        rules.iter().filter(|it| entry & it.pattern.mask == it.pattern.value).collect();
                    matched.iter().try_for_each(|rule| self.clear_part(id, &part, rule.clear, None))?;
                    if let Some(Rule { pattern, .. }) = matched.first() {
                        entry = entry & pattern.keep | pattern.set;
                        pieces.iter().try_for_each(|piece| self.fill_span(&piece.span, entry))?;
                    }
                    final_rules || matched.is_empty() || entry & HTILE_STENCIL_STATE != 0
                }
            };
            if finished {
                self.images.examined.insert(first, ());
            }
        }
        Ok(())
    }

    /// Applies rules to metadata that a shader wrote, without waiting to read it.
    fn judge_on_gpu(&mut self, id: ImageId, part: &Part, metadata: &Span, rules: &[Rule]) -> Result<()> {
        let entries = self.writable(metadata, false)?.address.0;
        let verdict = self.recorder.stage(Verdict::default().as_bytes())?;
        let count = ((metadata.end - metadata.start) / 4) as u32;
        let mut parameters =
            Parameters { entries, verdict: 0, count, rules: rules.len() as u32, patterns: Default::default() };
        parameters.patterns.iter_mut().zip(rules).for_each(|(pattern, rule)| *pattern = rule.pattern);
        // Clearing may start another batch, which staged memory would not outlive.
        let kept = Slice::of(&self.images.verdict);
        self.recorder.copy(kept, verdict, size_of::<Verdict>() as u64);
        parameters.verdict = kept.address.0;
        self.helpers.run(&mut self.recorder, Kernel::JudgeMetadata, &parameters, [parameters.rules, 1, 1])?;
        self.helpers.run(&mut self.recorder, Kernel::ExpandMetadata, &parameters, [ROW, count.div_ceil(ROW), 1])?;
        (0..).zip(rules).try_for_each(|(number, rule)| self.clear_part(id, part, rule.clear, Some(kept.at(4 * number))))
    }
}
