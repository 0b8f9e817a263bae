//! The rows of MIMG.

use super::memory::ATOMICS;
use super::{Family, Meaning, Rows};
use crate::micro::{Atomic, Lod};

/// What an MIMG opcode does, and which addresses it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageOpcode {
    /// What it does.
    pub form: ImageForm,
    /// How it chooses the level.
    pub lod: Lod,
    /// Whether it compares depth.
    pub compare: bool,
    /// Whether it takes texel offsets.
    pub offset: bool,
    /// Whether it takes a least level.
    pub clamp: bool,
    /// Whether its gradients have 16 bits.
    pub g16: bool,
    /// Whether it moves texels without converting them.
    pub packed: bool,
    /// Whether such a texel, if it is shorter than a dword, is sign-extended.
    pub signed: bool,
}

/// What an MIMG opcode does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageForm {
    /// Reads a texel.
    Load,
    /// Reads one component of four samples.
    LoadSamples,
    /// Writes a texel.
    Store,
    /// Updates a texel.
    Atomic(Atomic),
    /// Gives a level's size.
    Size,
    /// Filters.
    Sample,
    /// Reads a component of a square of texels.
    Gather,
    /// Reads a component of a row of texels.
    GatherRow,
    /// Gives the level that sampling would use.
    QueryLod,
    /// Intersects a ray with a node whose pointer has this many dwords.
    Intersect(u8),
}

impl ImageForm {
    /// Whether it takes an S#.
    pub fn uses_sampler(self) -> bool {
        matches!(self, Self::Sample | Self::Gather | Self::GatherRow | Self::QueryLod)
    }
}

impl ImageOpcode {
    const fn new(form: ImageForm, lod: Lod) -> Self {
        Self { form, lod, compare: false, offset: false, clamp: false, g16: false, packed: false, signed: false }
    }

    /// How many coordinates a `DIM` has, and how many gradients in each direction.
    pub fn coordinates(dimension: u8) -> (u32, u32) {
        [(1, 1), (2, 2), (3, 3), (3, 2), (2, 1), (3, 2), (3, 2), (4, 2)][usize::from(dimension & 7)]
    }

    /// How many address registers it reads.
    pub fn address_dwords(&self, dimension: u8, a16: bool) -> u32 {
        let (coordinates, gradients) = match self.form {
            ImageForm::Intersect(pointer) => return u32::from(pointer) + if a16 { 7 } else { 10 },
            ImageForm::Size => (0, 0),
            _ => Self::coordinates(dimension),
        };
        let extras = u32::from(self.offset) + u32::from(self.lod == Lod::Bias) + u32::from(self.compare);
        let gradients = if self.lod == Lod::Gradients { 2 * gradients.div_ceil(1 + u32::from(self.g16)) } else { 0 };
        let body = coordinates + u32::from(self.lod == Lod::Explicit || self.clamp);
        extras + gradients + body.div_ceil(1 + u32::from(a16))
    }

    /// How many components it gives or takes.
    pub fn components(&self, dmask: u8) -> u32 {
        use ImageForm::*;
        if matches!(self.form, Gather | GatherRow | LoadSamples | Intersect(_)) { 4 } else { dmask.count_ones().max(1) }
    }
}

pub(super) fn rows(r: &mut Rows) {
    use ImageForm::*;
    r.family = Family::Mimg;
    let mut add = |number, name: &str, opcode| r.add(number, format!("image_{name}"), Meaning::Image(opcode));
    let plain = ImageOpcode::new;
    let packed = |form, lod| ImageOpcode { packed: true, ..plain(form, lod) };
    add(0, "load", plain(Load, Lod::Zero));
    add(1, "load_mip", plain(Load, Lod::Explicit));
    add(2, "load_pck", packed(Load, Lod::Zero));
    add(3, "load_pck_sgn", ImageOpcode { signed: true, ..packed(Load, Lod::Zero) });
    add(4, "load_mip_pck", packed(Load, Lod::Explicit));
    add(5, "load_mip_pck_sgn", ImageOpcode { signed: true, ..packed(Load, Lod::Explicit) });
    add(8, "store", plain(Store, Lod::Zero));
    add(9, "store_mip", plain(Store, Lod::Explicit));
    add(10, "store_pck", packed(Store, Lod::Zero));
    add(11, "store_mip_pck", packed(Store, Lod::Explicit));
    add(14, "get_resinfo", plain(Size, Lod::Explicit));
    for (step, name, atomic) in ATOMICS {
        add(15 + step, &format!("atomic_{name}"), plain(Atomic(atomic), Lod::Zero));
    }
    add(96, "get_lod", plain(QueryLod, Lod::Implicit));
    add(97, "gather4h", plain(GatherRow, Lod::Zero));
    add(128, "msaa_load", plain(LoadSamples, Lod::Zero));
    add(230, "bvh_intersect_ray", plain(Intersect(1), Lod::Zero));
    add(231, "bvh64_intersect_ray", plain(Intersect(2), Lod::Zero));

    let levels = [
        ("", Lod::Implicit),
        ("_cl", Lod::Implicit),
        ("_d", Lod::Gradients),
        ("_d_cl", Lod::Gradients),
        ("_l", Lod::Explicit),
        ("_b", Lod::Bias),
        ("_b_cl", Lod::Bias),
        ("_lz", Lod::Zero),
    ];
    for (group, (c, o)) in (0..).zip([("", ""), ("_c", ""), ("", "_o"), ("_c", "_o")]) {
        for (step, (level, lod)) in (0..).zip(levels) {
            let (compare, offset, clamp) = (!c.is_empty(), !o.is_empty(), level.ends_with("_cl"));
            let sample = ImageOpcode { compare, offset, clamp, ..plain(Sample, lod) };
            let number = 32 + 8 * group + step;
            add(number, &format!("sample{c}{level}{o}"), sample);
            if lod != Lod::Gradients {
                add(number + 32, &format!("gather4{c}{level}{o}"), ImageOpcode { form: Gather, ..sample });
                continue;
            }
            // Coarse gradients are the same for a whole quad, which changes nothing for a program that passes such.
            let coarse = format!("sample{c}{}{o}", level.replace("_d", "_cd"));
            let g16 = ImageOpcode { g16: true, ..sample };
            add(number + 128, &format!("sample{c}{level}{o}_g16"), g16);
            add(102 + 2 * group + step, &coarse, sample);
            add(230 + 2 * group + step, &format!("{coarse}_g16"), g16);
        }
    }
}
