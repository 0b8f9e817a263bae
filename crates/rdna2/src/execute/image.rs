//! MIMG instructions.

use super::memory::Data;
use super::{Context, ray};
use crate::instruction::{ImageFields, Operand};
use crate::micro::{AccessKind, ImageAccess, ImageKind, Lod, Op, Type, Val, image_arg as arg};
use crate::opcode::{ImageForm, ImageOpcode, takes_two_operands};

type Arguments<'m> = [Val<'m>; arg::COUNT];

/// Reads address registers in order.
pub(super) struct Addresses<'a, 'm> {
    context: Context<'m>,
    fields: &'a ImageFields,
    /// Counts halves of registers.
    position: usize,
    /// Whether inactive lanes matter, as they do to derivatives.
    whole: bool,
}

impl<'m> Addresses<'_, 'm> {
    fn register(&self) -> Val<'m> {
        let operand = Operand::vector(self.fields.addresses[(self.position / 2).min(12)].into());
        if self.whole { self.context.whole_dword(operand, 0) } else { self.context.dword(operand, 0) }
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(2);
    }

    pub(super) fn dword(&mut self) -> Val<'m> {
        self.align();
        let value = self.register();
        self.position += 2;
        value
    }

    /// The next number, widened if it has 16 bits.
    pub(super) fn number(&mut self, half: bool, float: bool) -> Val<'m> {
        if !half {
            return self.dword();
        }
        let bits = self.register().bits(16 * (self.position as u32 % 2), 16);
        self.position += 1;
        if float { bits.f32_from_f16() } else { bits }
    }
}

pub(super) fn execute(context: Context<'_>, opcode: &ImageOpcode, fields: &ImageFields) {
    let whole = opcode.form.uses_sampler() && matches!(opcode.lod, Lod::Implicit | Lod::Bias);
    let mut addresses = Addresses { context, fields, position: 0, whole };
    if let ImageForm::Intersect(pointer) = opcode.form {
        let result = ray::intersect(context, fields, &mut addresses, pointer == 2);
        (0..).zip(result).for_each(|(index, value)| context.set_dword(fields.data, index, value));
        return;
    }
    let mut args = arguments(context, opcode, fields, &mut addresses);
    let spare_bits = if opcode.packed { view_as_bits(&mut args[arg::IMAGE..]) } else { context.word(0) };
    let operands = match opcode.form {
        ImageForm::Atomic(atomic) => 1 + u32::from(takes_two_operands(AccessKind::Atomic(atomic))),
        _ => 4,
    };
    let wide = fields.dmask.count_ones() > operands;
    let perform = |kind, args: &Arguments<'_>| {
        let ImageOpcode { lod, compare, offset, clamp, .. } = *opcode;
        let (offset, coherent) = (
            offset || opcode.form == ImageForm::GatherRow,
            fields.glc || fields.dlc || matches!(kind, ImageKind::Atomic(_)),
        );
        let (dimension, unnormalized, d16) = (fields.dim, fields.unorm, fields.d16);
        let access = ImageAccess { kind, dimension, lod, compare, offset, clamp, unnormalized, d16, wide, coherent };
        let result = context.apply(Op::Image(access), Type::Dwords, &args.map(|value| value.id));
        [0, 1, 2, 3].map(|index| result.dword(index))
    };
    let channel = fields.dmask.trailing_zeros() as u8 & 3;
    let enabled = (0..4).filter(|component| fields.dmask >> component & 1 != 0);
    let result = match opcode.form {
        ImageForm::Store => {
            for (index, component) in (0..).zip(enabled) {
                args[arg::DATA + component] = match fields.d16 {
                    true => context.dword(fields.data, index / 2).bits(16 * (index % 2), 16),
                    false => context.dword(fields.data, index) << spare_bits >> spare_bits,
                };
            }
            perform(ImageKind::Store, &args);
            return;
        }
        ImageForm::Atomic(atomic) => {
            let dwords = 1 + u32::from(wide);
            for index in 0..2 * dwords {
                args[arg::DATA + index as usize] = context.dword(fields.data, index % (operands * dwords));
            }
            let old = perform(ImageKind::Atomic(atomic), &args);
            if fields.glc {
                (0..dwords).zip(old).for_each(|(index, dword)| context.set_dword(fields.data, index, dword));
            }
            return;
        }
        ImageForm::Load if opcode.signed => {
            perform(ImageKind::Load, &args).map(|it| (it << spare_bits).sar(spare_bits))
        }
        ImageForm::Load => perform(ImageKind::Load, &args),
        ImageForm::Sample => perform(ImageKind::Sample, &args),
        ImageForm::QueryLod => perform(ImageKind::QueryLod, &args),
        ImageForm::Gather => perform(ImageKind::Gather(channel), &args),
        ImageForm::GatherRow => {
            // A gather's last two texels are its upper row, right then left.
            let [left, right] = [0x3f, 1].map(|offset| {
                args[arg::OFFSET] = context.word(offset);
                perform(ImageKind::Gather(channel), &args)
            });
            [left[3], left[2], right[3], right[2]]
        }
        ImageForm::LoadSamples => {
            let sample = arg::COORDINATES + ImageOpcode::coordinates(fields.dim).0 as usize - 1;
            let first = args[sample] & !3;
            [0, 1, 2, 3].map(|index| {
                args[sample] = first + index;
                perform(ImageKind::Load, &args)[usize::from(channel)]
            })
        }
        ImageForm::Size | ImageForm::Intersect(_) => size(&args[arg::IMAGE..], args[arg::LOD]),
    };
    let count = opcode.components(fields.dmask);
    let mut packed = result;
    if count < 4 {
        packed.iter_mut().zip(enabled).for_each(|(slot, component)| *slot = result[component]);
    }
    write_result(context, fields, &packed[..count as usize]);
}

fn arguments<'m>(
    context: Context<'m>,
    opcode: &ImageOpcode,
    fields: &ImageFields,
    addresses: &mut Addresses<'_, 'm>,
) -> Arguments<'m> {
    let mut args = [context.word(0); arg::COUNT];
    let sampled = opcode.form.uses_sampler();
    args[arg::ACTIVE] = context.exec();
    for index in 0..if fields.r128 { 4 } else { 8 } {
        args[arg::IMAGE + index] = context.dword(fields.resource, index as u32);
    }
    for index in 0..if sampled { 4 } else { 0 } {
        args[arg::SAMPLER + index] = context.dword(fields.sampler, index as u32);
    }
    if opcode.offset {
        args[arg::OFFSET] = addresses.dword();
    }
    if opcode.lod == Lod::Bias {
        args[arg::LOD] = addresses.number(fields.a16, true);
    }
    if opcode.compare {
        args[arg::COMPARE] = addresses.dword();
    }
    let (coordinates, gradients) = ImageOpcode::coordinates(fields.dim);
    for direction in 0..if opcode.lod == Lod::Gradients { 2 } else { 0 } {
        addresses.align();
        for axis in 0..gradients as usize {
            args[arg::GRADIENTS + 3 * direction + axis] = addresses.number(opcode.g16, true);
        }
    }
    addresses.align();
    for axis in 0..if opcode.form == ImageForm::Size { 0 } else { coordinates as usize } {
        args[arg::COORDINATES + axis] = addresses.number(fields.a16, sampled);
    }
    if opcode.lod == Lod::Explicit || opcode.clamp {
        args[if opcode.clamp { arg::CLAMP } else { arg::LOD }] = addresses.number(fields.a16, sampled);
    }
    args
}

/// The first of each run of formats, and the bits of their texels or blocks.
#[rustfmt::skip]
const TEXEL_BITS: [(u32, u32); 17] = [
    (1, 8), (7, 16), (20, 32), (62, 64), (72, 96), (75, 128), (128, 8), (129, 16), (130, 32), (133, 16), (137, 8),
    (140, 32), (145, 64), (169, 64), (171, 128), (175, 64), (177, 128),
];
/// The first format whose texels are blocks of four by four.
const FIRST_COMPRESSED: u32 = 169;

/// Turns a T# into one that shows the bits of the same texels as unsigned dwords. Gives how many bits of the first
/// dword are left over.
fn view_as_bits<'m>(descriptor: &mut [Val<'m>]) -> Val<'m> {
    let old = descriptor[1].bits(20, 9);
    let bits = TEXEL_BITS.into_iter().fold(old.word(0), |found, (first, bits)| old.uge(first).select(bits, found));
    let views = [(8, 5, 0x4), (16, 11, 0x4), (32, 20, 0x4), (64, 62, 0x2c), (96, 72, 0x1ac), (128, 75, 0xfac)];
    let view = views
        .into_iter()
        .fold(old.word(0), |found, (size, format, selects)| bits.eq(size).select(format << 12 | selects, found));
    let shift = old.uge(FIRST_COMPRESSED).select(2, 0);
    let last_x = (descriptor[1] >> 30 | descriptor[2].bits(0, 12) << 2) >> shift;
    let last_y = descriptor[2].bits(14, 14) >> shift;
    descriptor[1] = descriptor[1].with_bits(20, 9, view >> 12).with_bits(30, 2, last_x);
    descriptor[2] = descriptor[2].with_bits(0, 12, last_x >> 2).with_bits(14, 14, last_y);
    descriptor[3] = descriptor[3].with_bits(0, 12, view);
    (old.word(32) - bits.umin(32)) & 31
}

/// Every texture is wholly resident, so the status that TFE and LWE ask for is zero.
fn write_result<'m>(context: Context<'m>, fields: &ImageFields, components: &[Val<'m>]) {
    let registers = components.chunks(if fields.d16 { 2 } else { 1 }).map(|chunk| match *chunk {
        [low, high] => low.pack16(high),
        _ => chunk[0],
    });
    let status = (fields.tfe || fields.lwe).then(|| context.word(0));
    (0..).zip(registers.chain(status)).for_each(|(index, value)| context.set_dword(fields.data, index, value));
}

/// The width, height, depth or layers, and levels, read from the T# itself.
fn size<'m>(descriptor: &[Val<'m>], level: Val<'m>) -> Data<'m> {
    let kind = descriptor[3] >> 28;
    let multisampled = kind.uge(14);
    let (first, last) = (descriptor[3].bits(12, 4), descriptor[3].bits(16, 4));
    let reduce = |size: Val<'m>| ((size + 1) >> multisampled.select(0, (first + level).umin(31))).umax(1);
    let width = reduce(descriptor[1] >> 30 | descriptor[2].bits(0, 12) << 2);
    let depth = descriptor[4].bits(0, 13);
    let layers = depth - descriptor[4].bits(16, 13) + 1;
    let height = kind.eq(12).select(layers, reduce(descriptor[2].bits(14, 14)));
    let layered = kind.uge(11) & kind.ne(14);
    let depth = kind.eq(10).select(reduce(depth), layered.select(layers, 1));
    [width, height, depth, multisampled.select(1, last - first + 1)].map(|value| kind.ult(8).select(0, value))
}
