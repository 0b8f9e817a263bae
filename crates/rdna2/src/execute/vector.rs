//! Vector ALU instructions: their source and result modifiers, and their forms.

use super::{Context, Operands, Rounding, Unsupported, lanes};
use crate::instruction::{Extension, Operand, VectorFields};
use crate::micro::{Attribute, AttributeStep, Op, Register, Type, Val};
use crate::opcode::{Compute, Kind, Relative, Signature, VectorForm};

const DX10_CLAMP: u32 = 8;
const IEEE: u32 = 9;

struct Vector<'a, 'm> {
    context: Context<'m>,
    fields: &'a VectorFields,
    signature: Signature,
    compute: Compute,
    round: Rounding<'m>,
}

pub(super) fn execute(
    context: Context<'_>,
    form: VectorForm,
    signature: Signature,
    compute: Compute,
    fields: &VectorFields,
) -> Result<(), Unsupported> {
    let vector = Vector { context, fields, signature, compute, round: Rounding::of(context, signature.result) };
    match form {
        VectorForm::Nop => {}
        VectorForm::Packed | VectorForm::PackedAccumulate => vector.packed(form == VectorForm::PackedAccumulate),
        VectorForm::Mixed(half) => vector.mixed(half),
        VectorForm::QuadSad => vector.quad_sad(),
        VectorForm::Interpolate(step) => vector.interpolate(step),
        VectorForm::ReadFirstLane | VectorForm::ReadLane | VectorForm::WriteLane | VectorForm::Permute { .. } => {
            lanes::execute(context, form, fields);
        }
        VectorForm::Relative(relative) => vector.relative(relative),
        VectorForm::Swap(relative) => {
            let (from, to) = relative.map_or((context.word(0), context.word(0)), |by| context.relative_offsets(by));
            let source = Operand(fields.src[0].0 | 256);
            let (first, second) = (context.read_relative(source, from, 0), context.read_relative(fields.dst, to, 0));
            context.write_relative(fields.dst, to, 0, first);
            context.write_relative(source, from, 0, second);
        }
        _ if fields.extension != Extension::None && vector.is_wide() => {
            return Err(Unsupported("SDWA or DPP on 64-bit operands"));
        }
        _ => vector.plain(form),
    }
    Ok(())
}

fn has(bits: u8, index: usize) -> bool {
    bits >> index & 1 != 0
}

/// The first bit and the length of an SDWA selection.
fn selection(select: u8) -> (u32, u32) {
    match u32::from(select) {
        byte @ 0..4 => (8 * byte, 8),
        word @ 4..6 => (16 * (word - 4), 16),
        _ => (0, 32),
    }
}

/// Turns an operand's bits into what a meaning works on.
fn widen(bits: Val<'_>, kind: Kind, abs: bool, neg: bool) -> Val<'_> {
    let value = match kind {
        Kind::U16 => return bits & 0xffff,
        Kind::I16 => return bits.signed_bits(0, 16),
        Kind::RawF16 => return bits & if abs { 0x7fff } else { 0xffff } ^ if neg { 0x8000 } else { 0 },
        Kind::F16 => bits.f32_from_f16(),
        Kind::F32 | Kind::F64 => bits,
        _ => return bits,
    };
    let value = if abs { value.fabs() } else { value };
    if neg { value.fneg() } else { value }
}

impl<'m> Vector<'_, 'm> {
    fn is_wide(&self) -> bool {
        self.signature.sources.into_iter().chain([self.signature.result]).flatten().any(|kind| kind.dwords() > 1)
    }

    fn source(&self, index: usize, kind: Kind, shuffled: Option<Val<'m>>) -> Val<'m> {
        let fields = self.fields;
        let mut bits = shuffled.unwrap_or_else(|| self.context.source(fields.src[index], kind));
        if let Extension::Sdwa { src_sel, sext, .. } = fields.extension {
            let (first, count) = selection(src_sel[index & 1]);
            let signed = has(sext, index) && !kind.is_float();
            bits = if signed { bits.signed_bits(first, count) } else { bits.bits(first, count) };
        } else if kind.is_16_bit() && has(fields.op_sel, index) {
            bits = bits >> 16;
        }
        widen(bits, kind, has(fields.abs, index), has(fields.neg, index))
    }

    /// Applies the output modifiers, and gives the result's bits. Those of a 16-bit result are in the low half.
    fn narrow(&self, mut value: Val<'m>, kind: Kind) -> Val<'m> {
        let fields = self.fields;
        if kind.is_float() && (fields.omod != 0 || fields.clamp) {
            let mode = self.context.read(Register::MODE);
            if fields.omod != 0 {
                // The hardware ignores it in IEEE mode, and where results may be denormal.
                let ignored = mode.bit(IEEE) | mode.bit(if kind == Kind::F32 { 5 } else { 7 });
                value = ignored.select(value, value.fmul([1.0, 2.0, 4.0, 0.5][usize::from(fields.omod)]));
            }
            if fields.clamp {
                value = (!mode.bit(DX10_CLAMP) & value.is_nan()).select(value, value.fclamp(0.0, 1.0));
            }
        }
        match kind {
            Kind::F16 => self.round.narrowed(value),
            Kind::U16 if fields.clamp => value.sclamp(0, 0xffff),
            Kind::I16 if fields.clamp => value.sclamp(-0x8000, 0x7fff),
            _ => value,
        }
    }

    /// Puts a result in its part of the destination. A 16-bit result keeps the other half.
    fn place(&self, bits: Val<'m>, kind: Kind) -> Val<'m> {
        self.place_in(bits, kind, || self.context.dword(self.fields.dst, 0))
    }

    fn place_in(&self, bits: Val<'m>, kind: Kind, old: impl Fn() -> Val<'m>) -> Val<'m> {
        match self.fields.extension {
            Extension::Sdwa { dst_sel, dst_unused, .. } => {
                let (first, count) = selection(dst_sel);
                let bits = if kind.is_16_bit() { bits & 0xffff } else { bits };
                match dst_unused {
                    0 => bits.bits(0, count) << first,
                    1 => bits.signed_bits(0, count) << first,
                    _ => old().with_bits(first, count, bits),
                }
            }
            _ if kind.is_16_bit() => old().with_bits(if has(self.fields.op_sel, 3) { 16 } else { 0 }, 16, bits),
            _ => bits,
        }
    }

    fn plain(&self, form: VectorForm) {
        let Self { context, fields, signature, .. } = *self;
        let (shuffled, enabled) =
            lanes::data_parallel(context, fields, || context.whole_dword(fields.src[0], 0)).unzip();
        let first = self.source(0, signature.sources[0].unwrap_or(Kind::B32), shuffled);
        let mut sources = [first; 3];
        for (index, kind) in signature.each_source().skip(1) {
            sources[index] = self.source(index, kind, None);
        }
        if form.reads_mask() {
            sources[2] = context.operand_lane_bit(fields.src[2]);
        } else if let (VectorForm::Accumulate, Some(kind)) = (form, signature.result) {
            sources[2] = widen(context.dword(fields.dst, 0), kind, false, false);
        }
        let operands = Operands { round: self.round, ..Operands::new(context, sources, fields.clamp) };
        let result = (self.compute)(&operands);
        let only_enabled = |bit: Val<'m>| enabled.map_or(bit, |enabled| bit & enabled);
        let Some(kind) = signature.result else {
            let exec = form == VectorForm::Compare { exec: true };
            let destination = if exec { Operand(Register::EXEC_LO.0) } else { fields.mask_dst };
            return context.set_mask(destination, only_enabled(result));
        };
        let mut bits = self.place(self.narrow(result, kind), kind);
        if let Some(enabled) = enabled {
            bits = enabled.select(bits, context.dword(fields.dst, 0));
        }
        context.set(fields.dst, bits);
        if let Some(bit) = operands.mask.get() {
            context.set_mask(fields.mask_dst, only_enabled(bit));
        }
    }

    fn relative(&self, relative: Relative) {
        let Self { context, fields, .. } = *self;
        let (from, to) = context.relative_offsets(relative);
        let old = || context.read_relative(fields.dst, to, 0);
        let moved = |bits| self.place_in(self.source(0, Kind::B32, Some(bits)), Kind::B32, old);
        let bits =
            match lanes::data_parallel(context, fields, || context.all_lanes().read_relative(fields.src[0], from, 0)) {
                Some((shuffled, enabled)) => enabled.select(moved(shuffled), old()),
                None => moved(context.read_relative(fields.src[0], from, 0)),
            };
        context.write_relative(fields.dst, to, 0, bits);
    }

    fn packed(&self, accumulate: bool) {
        let Self { context, fields, signature, .. } = *self;
        let result = signature.result.unwrap_or(Kind::U16);
        let [low, high] =
            [(0, fields.op_sel, fields.neg), (16, fields.op_sel_hi, fields.abs)].map(|(at, upper, neg)| {
                let mut sources = [context.word(0); 3];
                for (index, kind) in signature.each_source() {
                    let bits = context.source(fields.src[index], kind) >> if has(upper, index) { 16 } else { 0 };
                    sources[index] = widen(bits, kind, false, has(neg, index));
                }
                if accumulate {
                    sources[2] = (context.dword(fields.dst, 0) >> at).f32_from_f16();
                }
                self.narrow(
                    (self.compute)(&Operands { round: self.round, ..Operands::new(context, sources, fields.clamp) }),
                    result,
                )
            });
        context.set(fields.dst, low.pack16(high));
    }

    fn mixed(&self, half: Option<bool>) {
        let Self { context, fields, .. } = *self;
        let sources =
            [0, 1, 2].map(|i| self.source(i, if has(fields.op_sel_hi, i) { Kind::F16 } else { Kind::F32 }, None));
        let round = Rounding::of(context, Some(Kind::F32));
        let result = (self.compute)(&Operands { round, ..Operands::new(context, sources, false) });
        let bits = match half {
            None => self.narrow(result, Kind::F32),
            Some(high) => {
                context.dword(fields.dst, 0).with_bits(16 * u32::from(high), 16, self.narrow(result, Kind::F16))
            }
        };
        context.set(fields.dst, bits);
    }

    fn quad_sad(&self) {
        let Self { context, fields, signature, .. } = *self;
        let packed = signature.result != Some(Kind::B128);
        let (bytes, reference) = (context.value(fields.src[0], 2), context.value(fields.src[1], 1));
        let sums = [0, 1, 2, 3].map(|n| {
            let source = |dword| context.dword(fields.src[2], dword);
            let start = if packed { source(n / 2).bits(16 * (n % 2), 16) } else { source(n) };
            let sum =
                (self.compute)(&Operands::new(context, [(bytes >> (8 * n)).low(), reference, start], fields.clamp));
            if packed && fields.clamp { sum.umin(0xffff) } else { sum }
        });
        if packed {
            context.set(fields.dst, sums[0].pack16(sums[1]).pack(sums[2].pack16(sums[3])));
        } else {
            (0..).zip(sums).for_each(|(dword, sum)| context.set_dword(fields.dst, dword, sum));
        }
    }

    fn interpolate(&self, step: u8) {
        let Self { context, fields, signature, .. } = *self;
        let (bits, kind) = (fields.src[0].0, signature.result.unwrap_or(Kind::F32));
        let is_half = kind == Kind::F16 || signature.sources[2].is_some() || bits >> 8 != 0;
        let read = |step, args: &[_]| {
            let (index, channel) = (bits as u8 & 63, bits as u8 >> 6);
            let attribute = Attribute { index, channel, step, half: is_half.then_some(bits >> 8 != 0) };
            context.apply(Op::Attribute(attribute), Type::B32, args)
        };
        let value = match step {
            0 => read(AttributeStep::First, &[self.source(1, Kind::F32, None).id]),
            1 => {
                let first = if is_half { self.source(2, Kind::F32, None) } else { context.dword(fields.dst, 0) };
                read(AttributeStep::Second, &[self.source(1, Kind::F32, None).id, first.id])
            }
            _ => read(AttributeStep::Parameter(fields.src[1].0 as u8 & 3), &[]),
        };
        context.set(fields.dst, self.place(self.narrow(value, kind), kind));
    }
}
