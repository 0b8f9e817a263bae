//! Types, and how they lie in registers and in memory.

use std::rc::Rc;

use rspirv::spirv::{Decoration, Dim, Op, StorageClass};

use super::Compiler;
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{Scalar, ScalarKind};
use crate::{Fault, limits};

pub(super) type Ty = Rc<Type>;

#[derive(Debug)]
pub(super) struct Type {
    pub id: Id,
    pub kind: Kind,
    /// How many registers a value takes.
    pub scalars: u64,
    /// Its size in memory. Where no decoration says otherwise, scalars are aligned and packed.
    pub bytes: u64,
    align: u64,
    depth: u64,
    /// Its members and elements at every depth, of which some may be empty.
    parts: u64,
}

#[derive(Debug)]
pub(super) enum Kind {
    /// Void, a function, a graph or a ray query.
    Empty,
    Scalar(Scalar),
    /// A vector, a matrix or an array, which is empty if its length is only known at run time.
    List {
        element: Ty,
        count: u64,
        stride: u64,
        form: Form,
    },
    Struct(Vec<Member>),
    /// A physical pointer is an address. Any other is a handle, or a range of registers, and an offset.
    Pointer {
        class: StorageClass,
        pointee: Option<Id>,
    },
    Image(ImageType),
    /// The handles of the image and of the sampler.
    SampledImage(ImageType),
    Tensor {
        element: Scalar,
        shape: Option<Vec<u64>>,
    },
    /// A sampler or an acceleration structure.
    Handle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Vector,
    Matrix,
    Array,
    /// A cooperative matrix, by rows. Each invocation holds all of it.
    Cooperative {
        columns: u64,
    },
}

#[derive(Debug)]
pub(super) struct Member {
    pub ty: Ty,
    pub first_scalar: u64,
    pub offset: u64,
    pub hints: Hints,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub is_storage: bool,
}

/// What decorations say about the memory behind a pointer or an image, beyond its type.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Hints {
    pub matrix_stride: Option<u64>,
    pub row_major: bool,
    pub coherent: bool,
    /// Whether the pointer leads to an array of descriptors.
    pub descriptors: bool,
}

/// A part of a composite.
pub(super) struct Part {
    pub ty: Ty,
    /// For a member, its offset. For an element, the stride.
    pub scalars: u64,
    pub bytes: u64,
    pub hints: Hints,
}

impl Type {
    /// The type of a scalar, or of the scalars in a vector, a matrix or an array.
    pub fn scalar(&self) -> Result<Scalar> {
        match &self.kind {
            Kind::Scalar(scalar) => Ok(*scalar),
            Kind::List { element, .. } => element.scalar(),
            Kind::Pointer { .. } => Ok(Scalar::ADDRESS),
            _ => Err(Fault::malformed("a scalar or a vector is needed")),
        }
    }

    pub fn bits(&self) -> Result<u8> {
        Ok(self.scalar()?.bits)
    }

    /// The columns and rows of a matrix.
    pub fn matrix(&self) -> Result<(usize, usize)> {
        match &self.kind {
            Kind::List { element, count, form: Form::Matrix, .. } => Ok((*count as usize, element.scalars as usize)),
            _ => Err(Fault::malformed("a matrix is needed")),
        }
    }

    /// Any element of a list.
    pub fn element(&self, hints: Hints) -> Option<Part> {
        let Kind::List { element, stride, form, .. } = &self.kind else { return None };
        let bytes = match (form, hints.matrix_stride, hints.row_major) {
            (Form::Matrix, Some(_), true) => element.bytes / element.scalars,
            (Form::Matrix, Some(stride), false) | (Form::Vector, Some(stride), true) => stride,
            _ => *stride,
        };
        Some(Part { ty: element.clone(), scalars: element.scalars, bytes, hints })
    }

    /// One member or element, with its offset.
    pub fn part(&self, index: u64, hints: Hints) -> Result<Part> {
        let part = match &self.kind {
            Kind::Struct(members) => members.get(index as usize).map(|member| Part {
                ty: member.ty.clone(),
                scalars: member.first_scalar,
                bytes: member.offset,
                hints: Hints { coherent: hints.coherent || member.hints.coherent, ..member.hints },
            }),
            Kind::List { count, .. } if index < *count => self.element(hints).map(|element| Part {
                scalars: element.scalars.saturating_mul(index),
                bytes: element.bytes.saturating_mul(index),
                ..element
            }),
            _ => None,
        };
        part.ok_or_else(|| Fault::malformed(format!("the type has no part {index}")))
    }

    /// The offset and type of each scalar, and whether it is coherent.
    pub fn flatten(&self, offset: u64, hints: Hints, scalars: &mut Vec<(u64, Scalar, bool)>) -> Result<()> {
        let parts = match &self.kind {
            _ if self.scalars == 0 => 0,
            Kind::Struct(members) => members.len() as u64,
            Kind::List { count, .. } => *count,
            Kind::Scalar(scalar) => {
                scalars.push((offset, *scalar, hints.coherent));
                0
            }
            _ => {
                let words = (0..self.scalars).map(|word| offset.wrapping_add(8 * word));
                scalars.extend(words.map(|offset| (offset, Scalar::ADDRESS, hints.coherent)));
                0
            }
        };
        (0..parts).try_for_each(|index| {
            let part = self.part(index, hints)?;
            part.ty.flatten(offset.wrapping_add(part.bytes), part.hints, scalars)
        })
    }
}

impl Compiler<'_> {
    pub(super) fn ty(&self, id: Id) -> Result<Ty> {
        self.types.get(&id).cloned().ok_or_else(|| self.module.not_a(id, "a type"))
    }

    /// As [`Type::flatten`], within the limits.
    pub(super) fn flatten(&mut self, ty: &Type, hints: Hints) -> Result<Vec<(u64, Scalar, bool)>> {
        let mut scalars = Vec::with_capacity(self.size_of(ty)?);
        self.code.charge(ty.parts)?;
        ty.flatten(0, hints, &mut scalars).map(|()| scalars)
    }

    /// The registers of a value, which are charged for.
    pub(super) fn size_of(&mut self, ty: &Type) -> Result<usize> {
        Fault::check_limit(ty.scalars, limits::SCALARS, "scalars in a value")?;
        self.code.charge(ty.scalars).map(|()| ty.scalars as usize)
    }

    pub(super) fn declare_type(&mut self, it: Instruction<'_>) -> Result<()> {
        let scalar = |kind, widths: &[u32]| match it.word(0)? {
            bits if widths.contains(&bits) => Ok(Kind::Scalar(Scalar { kind, bits: bits as u8 })),
            bits => Err(Fault::Unsupported(format!("numbers of {bits} bits"))),
        };
        let kind = match it.op {
            Op::TypeForwardPointer => {
                let pointer = self.module.definition(it.id(0)?)?;
                if pointer.op == Op::TypeForwardPointer || !pointer.op.is_type() {
                    return Err(self.module.not_a(pointer.result, "a pointer type"));
                }
                return self.declare_type(pointer);
            }
            Op::TypeVoid | Op::TypeFunction | Op::TypeGraphARM | Op::TypeRayQueryKHR => Kind::Empty,
            Op::TypeBool => Kind::Scalar(Scalar { kind: ScalarKind::Bool, bits: 1 }),
            Op::TypeInt if it.word(1)? == 0 => scalar(ScalarKind::Unsigned, &[8, 16, 32, 64])?,
            Op::TypeInt => scalar(ScalarKind::Signed, &[8, 16, 32, 64])?,
            Op::TypeFloat if it.operands.len() > 1 => return Err(Fault::Unsupported("this encoding of floats".into())),
            Op::TypeFloat => scalar(ScalarKind::Float, &[16, 32, 64])?,
            Op::TypeVector => self.list(it, it.word(1)?.into(), Form::Vector)?,
            Op::TypeMatrix => self.list(it, it.word(1)?.into(), Form::Matrix)?,
            Op::TypeArray => self.list(it, self.constant(it.id(1)?)?, Form::Array)?,
            Op::TypeRuntimeArray => self.list(it, 0, Form::Array)?,
            Op::TypeCooperativeMatrixKHR => {
                let (rows, columns) = (self.constant(it.id(2)?)?, self.constant(it.id(3)?)?);
                self.list(it, rows.saturating_mul(columns), Form::Cooperative { columns })?
            }
            Op::TypeStruct => self.structure(it)?,
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                Kind::Pointer { class: it.choice(0, StorageClass::from_u32)?, pointee: it.id(1).ok() }
            }
            Op::TypeImage => Kind::Image(ImageType {
                dim: it.choice(1, Dim::from_u32)?,
                arrayed: it.word(3)? != 0,
                is_storage: it.word(5)? == 2,
            }),
            Op::TypeSampledImage => match self.ty(it.id(0)?)?.kind {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => return Err(self.module.not_a(it.id(0)?, "an image type")),
            },
            Op::TypeSampler | Op::TypeAccelerationStructureKHR => Kind::Handle,
            Op::TypeTensorARM => Kind::Tensor {
                element: self.ty(it.id(0)?)?.scalar()?,
                shape: it.id(2).ok().map(|shape| self.constants(shape)).transpose()?,
            },
            _ => return Err(Fault::Unsupported("this type".into())),
        };
        if let Kind::Tensor { shape: Some(shape), .. } = &kind {
            self.code.charge(shape.len() as u64)?;
        }
        let ty = measure(it.result, kind);
        Fault::check_limit(ty.depth, limits::NESTING, "nested types")?;
        self.types.insert(it.result, Rc::new(ty));
        Ok(())
    }

    fn list(&self, it: Instruction<'_>, count: u64, form: Form) -> Result<Kind> {
        let element = self.ty(it.id(0)?)?;
        let fits = match (form, &element.kind) {
            (Form::Vector, Kind::Scalar(_)) => (2..=16).contains(&count),
            (Form::Matrix, Kind::List { form: Form::Vector, .. }) => (2..=4).contains(&count),
            (Form::Cooperative { .. }, Kind::Scalar(_)) => count > 0,
            _ => form == Form::Array,
        };
        if !fits {
            return Err(Fault::malformed("the elements or their number do not fit the type"));
        }
        let stride = self.decorations.word(it.result, None, Decoration::ArrayStride).map_or(element.bytes, u64::from);
        Ok(Kind::List { element, count, stride, form })
    }

    fn structure(&self, it: Instruction<'_>) -> Result<Kind> {
        let (mut members, mut first_scalar, mut end) = (Vec::new(), 0_u64, 0_u64);
        for (index, &id) in (0..).zip(it.operands) {
            let ty = self.ty(Id(id))?;
            let word = |decoration| self.decorations.word(it.result, Some(index), decoration).map(u64::from);
            let offset = word(Decoration::Offset).unwrap_or(end.min(limits::BUFFER_BYTES).next_multiple_of(ty.align));
            let hints = Hints {
                matrix_stride: word(Decoration::MatrixStride),
                row_major: word(Decoration::RowMajor).is_some(),
                coherent: word(Decoration::Coherent).or(word(Decoration::Volatile)).is_some(),
                descriptors: false,
            };
            let next = (first_scalar.saturating_add(ty.scalars), offset.saturating_add(ty.bytes));
            members.push(Member { ty, first_scalar, offset, hints });
            (first_scalar, end) = next;
        }
        Ok(Kind::Struct(members))
    }
}

fn measure(id: Id, kind: Kind) -> Type {
    let (scalars, bytes, align, depth) = match &kind {
        Kind::Empty => (0, 0, 1, 0),
        Kind::Scalar(scalar) => (1, scalar.bytes().into(), scalar.bytes().into(), 0),
        Kind::List { element, count, stride, .. } => {
            (element.scalars.saturating_mul(*count), stride.saturating_mul(*count), element.align, element.depth + 1)
        }
        Kind::Struct(members) => {
            let most = |of: fn(&Member) -> u64| members.iter().map(of).max().unwrap_or(0);
            let end = most(|it| it.offset.saturating_add(it.ty.bytes)).min(limits::BUFFER_BYTES);
            let (scalars, align) = (most(|it| it.first_scalar.saturating_add(it.ty.scalars)), most(|it| it.ty.align));
            (scalars, end.next_multiple_of(align.max(1)), align.max(1), most(|it| it.ty.depth) + 1)
        }
        Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => (1, 8, 8, 0),
        Kind::Pointer { .. } | Kind::SampledImage(_) => (2, 16, 8, 0),
        Kind::Image(_) | Kind::Tensor { .. } | Kind::Handle => (1, 8, 8, 0),
    };
    let parts = match &kind {
        Kind::List { element, count, .. } => element.parts.saturating_add(1).saturating_mul(*count),
        Kind::Struct(members) => members.iter().map(|it| it.ty.parts).fold(members.len() as u64, u64::saturating_add),
        _ => 0,
    };
    Type { id, kind, scalars, bytes, align, depth, parts }
}
