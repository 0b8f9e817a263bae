//! Hides the internal resolution: the guest's code counts in its own pixels, and the host's images in theirs.

use std::mem::offset_of;

use setebos_rdna2::micro::Val;

use super::{Target, push_constant};
use crate::Stage;
use crate::ir::{Builder, Input};
use crate::layout::PushConstants;

impl Target<'_> {
    /// The host's pixels for each of the guest's, unless that is one.
    pub(super) fn scale(&self) -> Option<f64> {
        (self.features.resolution != 100).then(|| f64::from(self.features.resolution) / 100.0)
    }
}

/// Where a pixel is, in the guest's pixels.
pub(super) fn position<'m>(builder: &'m Builder, target: &Target<'_>, axis: u8) -> Val<'m> {
    let host = builder.input(Input::FragCoord(axis));
    target.scale().map_or(host, |_| host.fmul(push_constant(builder, offset_of!(PushConstants, pixel_size))))
}

/// The texel of a scaled image that stands for one of the guest's. A pixel takes the part of that texel which it covers
/// of its own, so that a pass which reads what lies beneath it keeps all the detail.
pub(super) fn texel<'m>(builder: &'m Builder, target: &Target<'_>, axis: u8, guest: Val<'m>, scale: f64) -> Val<'m> {
    let within = match target.stage {
        Stage::Pixel(_) => {
            let position = position(builder, target, axis);
            position.fsub(position.floor())
        }
        _ => guest.like(0.5),
    };
    guest.f32_from_u32().fadd(within).fmul(scale).u32_from_float()
}
