//! The forms of vector opcodes, and the rows that move data rather than compute.

use super::{BY_FORM, Compute, Family, Meaning, Rows, Signature};

/// How a vector opcode uses its [`Compute`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorForm {
    /// It gives the destination.
    Plain,
    /// The same, with the old destination as `c`.
    Accumulate,
    /// The same, with a literal as this source.
    Literal(u8),
    /// The same, with a lane mask as `c`: VCC, or the third source of the long encoding.
    MaskIn,
    /// It also sets a bit of a lane mask.
    MaskOut,
    /// Both of those.
    MaskInOut,
    /// It gives the lane's bit of a mask.
    Compare {
        /// Whether that mask is EXEC.
        exec: bool,
    },
    /// It runs on each half of its operands.
    Packed,
    /// The same, with the old destination as `c`.
    PackedAccumulate,
    /// Each source is a single or a half. A result of 16 bits goes to the half named.
    Mixed(Option<bool>),
    /// Four sums of differences, at successive bytes of `a`.
    QuadSad,
    /// `v_readfirstlane_b32`.
    ReadFirstLane,
    /// `v_readlane_b32`.
    ReadLane,
    /// `v_writelane_b32`.
    WriteLane,
    /// `v_permlane16_b32`, or across rows `v_permlanex16_b32`.
    Permute {
        /// Whether it reads the other row of the pair.
        across: bool,
    },
    /// A move offset by M0.
    Relative(Relative),
    /// An exchange, perhaps offset by M0.
    Swap(Option<Relative>),
    /// A step of interpolation: 0 is `p1`, 1 `p2` and 2 `mov`.
    Interpolate(u8),
    /// Nothing.
    Nop,
}

/// Which operands M0 offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relative {
    /// The source.
    Source,
    /// The destination.
    Destination,
    /// Both.
    Both,
    /// The source by its low half, and the destination by its high half.
    Split,
}

impl VectorForm {
    /// Whether an opcode of VOP1, VOP2, VOPC or VINTRP is also in VOP3.
    pub fn has_long_encoding(self) -> bool {
        !matches!(self, Self::Literal(_) | Self::PackedAccumulate | Self::ReadFirstLane | Self::Swap(_))
    }

    /// Whether it writes a lane mask beside its destination.
    pub fn writes_mask(self) -> bool {
        matches!(self, Self::MaskOut | Self::MaskInOut)
    }

    /// Whether it reads a lane mask beside its sources.
    pub fn reads_mask(self) -> bool {
        matches!(self, Self::MaskIn | Self::MaskInOut)
    }
}

impl Rows {
    pub(super) fn form(&mut self, number: u16, name: &str, form: VectorForm, signature: &str, compute: Compute) {
        self.add(number, format!("v_{name}"), Meaning::Vector(form, Signature::parse(signature), compute));
    }

    pub(super) fn op(&mut self, number: u16, name: &str, signature: &str, compute: Compute) {
        self.form(number, name, VectorForm::Plain, signature, compute);
    }
}

pub(super) fn rows(r: &mut Rows) {
    use self::Relative as By;
    use VectorForm::*;
    r.family = Family::Vop2;
    r.form(1, "cndmask_b32", MaskIn, "i=ff", |x| x.c.select(x.b, x.a));

    r.family = Family::Vop1;
    r.form(0, "nop", Nop, "=", BY_FORM);
    r.op(1, "mov_b32", "i=i", |x| x.a);
    r.form(2, "readfirstlane_b32", ReadFirstLane, "i=i", BY_FORM);
    r.form(27, "pipeflush", Nop, "=", BY_FORM);
    r.form(65, "clrexcp", Nop, "=", BY_FORM);
    r.form(66, "movreld_b32", Relative(By::Destination), "i=i", BY_FORM);
    r.form(67, "movrels_b32", Relative(By::Source), "i=i", BY_FORM);
    r.form(68, "movrelsd_b32", Relative(By::Both), "i=i", BY_FORM);
    r.form(72, "movrelsd_2_b32", Relative(By::Split), "i=i", BY_FORM);
    r.form(101, "swap_b32", Swap(None), "i=i", BY_FORM);
    r.form(104, "swaprel_b32", Swap(Some(By::Split)), "i=i", BY_FORM);

    r.family = Family::Vop3;
    r.form(834, "interp_p1ll_f16", Interpolate(0), "f=if", BY_FORM);
    r.form(835, "interp_p1lv_f16", Interpolate(0), "f=ifh", BY_FORM);
    r.form(858, "interp_p2_f16", Interpolate(1), "h=iff", BY_FORM);
    r.form(864, "readlane_b32", ReadLane, "i=ii", BY_FORM);
    r.form(865, "writelane_b32", WriteLane, "i=ii", BY_FORM);
    r.form(887, "permlane16_b32", Permute { across: false }, "i=iii", BY_FORM);
    r.form(888, "permlanex16_b32", Permute { across: true }, "i=iii", BY_FORM);

    r.family = Family::Vintrp;
    r.form(0, "interp_p1_f32", Interpolate(0), "f=if", BY_FORM);
    r.form(1, "interp_p2_f32", Interpolate(1), "f=if", BY_FORM);
    r.form(2, "interp_mov_f32", Interpolate(2), "f=ii", BY_FORM);
}
