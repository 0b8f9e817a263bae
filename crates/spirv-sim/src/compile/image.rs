//! Instructions on images.

use rspirv::spirv::{Dim, ImageOperands, Op};

use super::types::{ImageType, Kind};
use super::{Compiler, Regs, Value};
use crate::Fault;
use crate::alu::Alu;
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{self, ImageKind, ImageOp, Reg, Scalar, ScalarKind};
use crate::race::{Class, Order};

/// The instruction that a sparse one is, but for its residency code.
fn dense(op: Op) -> Option<Op> {
    let samples = Op::ImageSparseSampleImplicitLod as u32..=Op::ImageSparseDrefGather as u32;
    match op {
        Op::ImageSparseRead => Some(Op::ImageRead),
        _ if samples.contains(&(op as u32)) => {
            Op::from_u32(op as u32 - samples.start() + Op::ImageSampleImplicitLod as u32)
        }
        _ => None,
    }
}

fn padded<const N: usize>(regs: &[Reg]) -> [Reg; N] {
    std::array::from_fn(|index| regs.get(index).copied().unwrap_or(Reg::ZERO))
}

/// An access that is being put together.
struct Draft {
    op: ImageOp,
    ty: ImageType,
    order: Order,
    /// An offset for each texel of a gather.
    offsets: Regs,
    has_level: bool,
}

impl Draft {
    fn new(image: &Value, ty: &Kind, kind: ImageKind) -> Result<Self> {
        let (Kind::Image(ty) | Kind::SampledImage(ty)) = *ty else {
            return Err(Fault::malformed("an image is needed"));
        };
        let [image, sampler] = padded(&image.regs);
        let axes = match ty.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        };
        let op = ImageOp {
            kind,
            image,
            sampler,
            axes,
            cube: ty.dim == Dim::DimCube,
            arrayed: ty.arrayed,
            ..ImageOp::default()
        };
        Ok(Self { op, ty, order: Order::PRIVATE, offsets: Regs::new(), has_level: false })
    }
}

impl Compiler<'_> {
    pub(super) fn image(&mut self, it: Instruction<'_>) -> Result<bool> {
        let samples = Op::ImageSampleImplicitLod as u32..=Op::ImageSampleProjDrefExplicitLod as u32;
        let op = dense(it.op).unwrap_or(it.op);
        let kind = match op {
            Op::SampledImage | Op::Image => {
                let mut regs = Regs::from_slice(&self.operand(it, 0)?.first::<1>()?);
                regs.extend((op == Op::SampledImage).then(|| self.scalar_operand(it, 1)).transpose()?);
                return self.define(it, regs);
            }
            Op::ImageSparseTexelsResident => return self.each(it, |code, [_]| code.constant(1)),
            Op::ImageTexelPointer => return self.texel_pointer(it),
            Op::ImageFetch | Op::ImageRead => ImageKind::Read,
            Op::ImageWrite => ImageKind::Write,
            Op::ImageGather => ImageKind::Gather(self.scalar_operand(it, 2)?),
            Op::ImageDrefGather => ImageKind::Gather(Reg::ZERO),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => ImageKind::Size,
            Op::ImageQueryLevels => ImageKind::Levels,
            Op::ImageQuerySamples => ImageKind::Samples,
            Op::ImageQueryLod => ImageKind::Lod,
            _ if samples.contains(&(op as u32)) => ImageKind::Sample,
            _ => return Ok(false),
        };
        // The eight that sample differ in three bits: an explicit level, a reference and a projection.
        let variant = if kind == ImageKind::Sample { op as u32 - samples.start() } else { 0 };
        let image = self.operand(it, 0)?;
        let mut draft = Draft::new(&image, &image.ty.kind, kind)?;
        if op == Op::ImageQuerySizeLod {
            draft.op.level = self.scalar_operand(it, 1)?;
        } else if !matches!(kind, ImageKind::Size | ImageKind::Levels | ImageKind::Samples) {
            let compares = variant & 2 != 0 || op == Op::ImageDrefGather;
            draft.op.coordinates = padded(&self.widened(it.id(1)?)?);
            draft.op.reference = compares.then(|| self.widened(it.id(2)?).map(|it| padded::<1>(&it)[0])).transpose()?;
            let has_third = compares || matches!(kind, ImageKind::Write | ImageKind::Gather(_));
            self.image_operands(&mut draft, it.rest(2 + usize::from(has_third)))?;
        }
        if variant & 4 != 0 {
            let divisor = draft.op.coordinates[draft.op.axes];
            for reg in draft.op.coordinates[..draft.op.axes].iter_mut().chain(&mut draft.op.reference) {
                *reg = self.code.alu(Alu::FDiv, 32, [*reg, divisor]);
            }
        }
        if matches!(kind, ImageKind::Sample | ImageKind::Lod) && !draft.has_level {
            let coordinates = &draft.op.coordinates[..draft.op.axes];
            let slopes =
                |axis| -> Regs { coordinates.iter().map(|&it| self.code.derivative(32, it, axis, false)).collect() };
            draft.op.gradients = Some([0, 1].map(slopes).map(|slopes| padded(&slopes)));
        }
        if draft.ty.is_storage && draft.ty.dim != Dim::DimSubpassData {
            draft.op.order = Some(self.ordered(draft.order, Class::Image, image.hints.coherent));
        }
        if kind == ImageKind::Write {
            draft.op.data = padded(&self.widened(it.id(2)?)?);
            self.code.push(program::Op::Image(Box::new(draft.op)));
            return Ok(true);
        }
        self.image_result(it, draft)
    }

    fn image_result(&mut self, it: Instruction<'_>, mut draft: Draft) -> Result<bool> {
        let mut texel = self.run_image(&draft.op);
        // With an offset for each texel, each is the last of a gather of its own.
        for (component, offset) in texel.iter_mut().zip(draft.offsets.chunks(2)) {
            draft.op.offset = padded(offset);
            *component = self.run_image(&draft.op)[3];
        }
        let (mut ty, mut regs) = (self.ty(it.ty)?, Regs::new());
        if dense(it.op).is_some() {
            ty = ty.part(1, Default::default())?.ty;
            regs.push(Reg::ZERO);
        }
        let Scalar { kind, bits } = ty.scalar()?;
        regs.extend(texel.into_iter().take(ty.scalars.min(4) as usize).map(|component| match kind {
            ScalarKind::Float => self.code.convert(component, 32, bits, 0),
            _ => self.code.resize(component, 64, bits, false),
        }));
        self.define(it, regs)
    }

    fn run_image(&mut self, op: &ImageOp) -> [Reg; 4] {
        let data = padded(&self.code.registers(4));
        self.code.push(program::Op::Image(Box::new(ImageOp { data, ..op.clone() })));
        data
    }

    /// An operand's scalars, with floats as 32 bits and integers as 64.
    fn widened(&mut self, id: Id) -> Result<Regs> {
        let value = self.value(id)?;
        let Scalar { kind, bits } = value.ty.scalar()?;
        let widen = |&reg: &Reg| match kind {
            ScalarKind::Float => self.code.convert(reg, bits, 32, 0),
            _ => self.code.resize(reg, bits, 64, kind == ScalarKind::Signed),
        };
        Ok(value.regs.iter().take(8).map(widen).collect())
    }

    fn image_operands(&mut self, draft: &mut Draft, mut words: &[u32]) -> Result<()> {
        let mask = ImageOperands::from_bits_retain(words.split_off_first().map_or(0, |&mask| mask));
        let mut next =
            || words.split_off_first().map(|&id| Id(id)).ok_or_else(|| Fault::malformed("an operand is missing"));
        for flag in mask.iter() {
            match flag {
                ImageOperands::BIAS | ImageOperands::LOD => [draft.op.level] = padded(&self.widened(next()?)?),
                ImageOperands::GRAD => {
                    draft.op.gradients = Some([padded(&self.widened(next()?)?), padded(&self.widened(next()?)?)]);
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    draft.op.offset = padded(&self.widened(next()?)?)
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => draft.offsets = self.widened(next()?)?,
                ImageOperands::SAMPLE => [draft.op.sample] = padded(&self.widened(next()?)?),
                ImageOperands::MIN_LOD => draft.op.least_level = self.widened(next()?)?.first().copied(),
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    draft.order.scope = self.scope(next()?)?;
                }
                ImageOperands::NON_PRIVATE_TEXEL => draft.order.private = false,
                _ => {}
            }
        }
        draft.has_level = mask.intersects(ImageOperands::LOD | ImageOperands::GRAD);
        Ok(())
    }

    fn texel_pointer(&mut self, it: Instruction<'_>) -> Result<bool> {
        let pointer = self.operand(it, 0)?;
        let mut op = Draft::new(&pointer, &self.pointee(&pointer)?.kind, ImageKind::Locate)?.op;
        (op.coordinates, op.sample) = (padded(&self.widened(it.id(1)?)?), self.scalar_operand(it, 2)?);
        let [offset, ..] = self.run_image(&op);
        self.define(it, [op.image, offset])
    }
}
