//! The attachments of draws.

use ash::vk;
use setebos_gpu::registers::{CB_SHADER_MASK, Registers, SPI_SHADER_COL_FORMAT};
use setebos_gpu::state::{self, DepthFormat};
use setebos_gpu::{Error, field};
use setebos_shader::{ColorTarget, NumberType};

use super::State;
use crate::recorder::Attachments;
use crate::resources::Resources;
use crate::resources::images::{Attachment, HostFormat};
use crate::{Result, Scale};

/// With no attachments, the sides of a pass are rounded up to this, so that it outlasts small changes of scissor.
const BARE_AREA_STEP: u32 = 256;
const ALPHA: u8 = 3;

pub(super) struct BoundColor {
    pub attachment: Attachment,
    pub number: NumberType,
    /// For each channel of the attachment, the exported channel that it takes.
    pub swizzle: [u8; 4],
    /// How many components are stored.
    pub components: u32,
    /// The attachment's channels that are written.
    pub write_mask: u8,
    pub can_blend: bool,
}

impl BoundColor {
    fn new(resources: &mut Resources, target: &state::ColorTarget, scale: Scale) -> Result<Self> {
        let (attachment, HostFormat { channels, number, .. }) = resources.color_attachment(target, scale)?;
        let (components, mut swizzle, mut write_mask) = (target.format.components.count(), [ALPHA; 4], 0);
        for (&channel, &exported) in channels.iter().zip(&target.channels).take(components as usize) {
            swizzle[usize::from(channel)] = exported;
            write_mask |= (target.write_mask >> exported & 1) << channel;
        }
        let features = resources.recorder.device.format_features(attachment.format);
        let can_blend = features.contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND);
        Ok(Self { attachment, number, swizzle, components, write_mask, can_blend })
    }
}

/// The images behind the targets of the last draw.
#[derive(Default)]
pub(super) struct BoundTargets {
    pub colors: [Option<BoundColor>; 8],
    pub depth: Option<Attachment>,
    pub depth_format: Option<DepthFormat>,
    pub attachments: Attachments,
    pub samples: u32,
    /// The version of the resources at which the images were up to date.
    fresh_at: Option<(u64, u64)>,
    /// The version at which they owned their memory, and whether depth and stencil did too.
    claimed_at: Option<((u64, u64), [bool; 2])>,
    /// Whether they have been found for the targets as they are now.
    current: bool,
}

impl BoundTargets {
    pub fn forget(&mut self) {
        (self.fresh_at, self.claimed_at, self.current) = (None, None, false);
    }

    pub fn viewports_changed(&mut self) {
        if self.all().next().is_none() {
            self.forget();
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Attachment> {
        self.colors.iter().flatten().map(|color| &color.attachment).chain(&self.depth)
    }

    /// Finds the images and brings them up to date. Returns whether they differ from before.
    #[inline]
    pub fn refresh(&mut self, resources: &mut Resources, state: &State) -> Result<bool> {
        if self.fresh_at == Some(resources.version()) { Ok(false) } else { self.bind(resources, state) }
    }

    fn bind(&mut self, resources: &mut Resources, state: &State) -> Result<bool> {
        let (before, was_current) = (self.attachments, std::mem::take(&mut self.current));
        let scale = resources.scale_of(&state.targets);
        for (bound, target) in self.colors.iter_mut().zip(&state.targets.colors) {
            *bound = target.as_ref().map(|target| BoundColor::new(resources, target, scale)).transpose()?;
        }
        let depth = state.targets.depth.as_ref();
        self.depth = depth.map(|target| resources.depth_attachment(target, scale)).transpose()?;
        self.depth_format = depth.and_then(|target| target.depth).map(|(_, format)| format);

        let bare = |axis: usize| {
            let end = state.viewports.iter().map(|viewport| viewport.scissor.end[axis]).max().unwrap_or(0);
            (end.clamp(1, 16384) as u32).next_multiple_of(BARE_AREA_STEP)
        };
        let sizes = self.all().map(|attachment| attachment.size);
        let [width, height, layers] =
            sizes.reduce(|a, b| [0, 1, 2].map(|axis| a[axis].min(b[axis]))).unwrap_or_else(|| [bare(0), bare(1), 1]);
        let plane = |index: usize| {
            self.depth.as_ref().filter(|it| it.planes[index].is_some()).map(|it| it.view).unwrap_or_default()
        };
        // They leave no gaps, which lavapipe does not keep.
        let mut views = self.colors.iter().flatten().map(|color| color.attachment.view);
        self.attachments = Attachments {
            colors: std::array::from_fn(|_| views.next().unwrap_or_default()),
            color_count: self.colors.iter().flatten().count(),
            depth: plane(0),
            stencil: plane(1),
            resolve: None,
            area: vk::Extent2D { width, height }.into(),
            layers,
            scale,
        };
        let first = self.all().next().map(|attachment| attachment.samples);
        self.samples = first.unwrap_or_else(|| resources.recorder.device.nearest_samples(state.targets.samples));
        if self.all().any(|attachment| attachment.samples != self.samples) {
            return Err(Error::Unsupported("targets with different numbers of samples"));
        }
        (self.fresh_at, self.current) = (Some(resources.version()), true);
        Ok(!was_current || self.attachments != before)
    }

    /// Records that the draw writes its targets.
    #[inline]
    pub fn claim(&mut self, resources: &mut Resources, state: &State) -> Result<()> {
        let writes = [state.depth_stencil.depth_write, state.depth_stencil.writes_stencil()];
        if self.claimed_at == Some((resources.version(), writes)) {
            return Ok(());
        }
        let still_fresh = self.fresh_at == Some(resources.version());
        let colors = self.colors.iter().flatten().map(|color| (&color.attachment, 0));
        for (attachment, plane) in colors
            .chain(self.depth.iter().flat_map(|it| (0..2).filter(|&plane| writes[plane]).map(move |plane| (it, plane))))
        {
            attachment.planes[plane]
                .iter()
                .try_for_each(|selection| resources.claim_image(attachment.image, selection))?;
        }
        self.claimed_at = Some((resources.version(), writes));
        self.fresh_at = still_fresh.then(|| resources.version());
        Ok(())
    }

    /// Where each colour export goes. The hardware pairs the exports that have a format with the slots that the
    /// shader is said to write, in order.
    pub fn exports(&self, registers: &Registers, alpha_to_coverage: bool) -> [Option<ColorTarget>; 8] {
        let used = |word: u32| (0..8).filter(move |&index| field(word, 4 * index as u32, 4) != 0);
        let mut exports = [None; 8];
        for (export, slot) in used(registers[SPI_SHADER_COL_FORMAT]).zip(used(registers[CB_SHADER_MASK])) {
            let color: &Option<BoundColor> = &self.colors[slot];
            let location = self.colors[..slot].iter().flatten().count() as u8;
            exports[export] = color.as_ref().map(|it| ColorTarget { location, number: it.number, swizzle: it.swizzle });
        }
        if alpha_to_coverage && self.attachments.color_count == 0 {
            exports[0] = Some(ColorTarget { location: 0, number: NumberType::Float, swizzle: [0, 1, 2, 3] });
        }
        exports
    }
}

/// Averages the samples of target 0 into target 1, within the scissor.
pub(super) fn resolve(resources: &mut Resources, state: &State) -> Result<()> {
    let [Some(from), Some(to), ..] = &state.targets.colors else {
        return Err(Error::Malformed("a resolve needs two targets"));
    };
    // The hardware takes both to have the first one's format.
    let to = state::ColorTarget { format: from.format, channels: from.channels, ..to.clone() };
    if to.plane.surface.element_bytes != from.plane.surface.element_bytes || to.plane.surface.samples > 1 {
        return Err(Error::Malformed("the targets of a resolve do not match"));
    }
    let ((from, host), (to, _)) =
        (resources.color_attachment(from, Scale::NATIVE)?, resources.color_attachment(&to, Scale::NATIVE)?);
    if from.samples == 1 {
        return Err(Error::Malformed("the source of a resolve has one sample"));
    }
    let [width, height, layers] = [0, 1, 2].map(|axis| from.size[axis].min(to.size[axis]));
    let area = super::dynamic::scissor(state.viewports[0].scissor, Scale::NATIVE, vk::Extent2D { width, height });
    if area.extent.width == 0 || area.extent.height == 0 {
        return Ok(());
    }
    to.planes.iter().flatten().try_for_each(|selection| resources.claim_image(to.image, selection))?;
    let mode = if host.number == NumberType::Float {
        vk::ResolveModeFlags::AVERAGE
    } else {
        vk::ResolveModeFlags::SAMPLE_ZERO
    };
    let mut pass =
        Attachments { color_count: 1, resolve: Some((to.view, mode)), area, layers, ..Attachments::default() };
    pass.colors[0] = from.view;
    resources.recorder.pass(&pass);
    resources.recorder.end_pass();
    Ok(())
}
