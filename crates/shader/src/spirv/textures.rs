//! Accesses to the images and samplers of the descriptor heap.

use setebos_rdna2::micro::{Atomic, Lod, image_arg as arg};
use smallvec::SmallVec;
use spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, MemorySemantics, Op as Spv, Scope, StorageClass};

use super::ordering::Sharing;
use super::{Emitted, Emitter, Id, Scalar, plain};
use crate::ir::{Texture, TextureKind, Type, Value};
use crate::layout::{SAMPLED_IMAGES, SAMPLERS, STORAGE_IMAGES};
use crate::{Dimension, NumberType};

pub(super) fn scalar_of(number: NumberType) -> Scalar {
    match number {
        NumberType::Float => Scalar::F32,
        NumberType::Uint => Scalar::U32,
        NumberType::Sint => Scalar::I32,
    }
}

/// One access, for one slot.
struct Site<'a, 'e> {
    emitter: &'a mut Emitter<'e>,
    texture: Texture,
    args: &'a [Value],
    slot: u32,
    sharing: Sharing,
    /// The optional operands so far. They must be added in the order of their bits.
    mask: ImageOperands,
    optional: SmallVec<[Id; 4]>,
}

impl Emitter<'_> {
    pub(super) fn texture(&mut self, texture: Texture, value: Value, slot: u32) -> Option<Emitted> {
        let (args, sharing) =
            (self.function.args(value), self.ordering.sharing(self.function, value, texture.coherent));
        let emit = |emitter: &mut Self| {
            Site { emitter, texture, args, slot, sharing, mask: ImageOperands::NONE, optional: SmallVec::new() }.emit()
        };
        // Reads run in every lane: derivatives need that, and an idle lane's coordinates can do no harm.
        match texture.kind {
            TextureKind::Store | TextureKind::Atomic(_) | TextureKind::WideAtomic(_) => {
                self.predicated(args[arg::ACTIVE], slot, emit)
            }
            _ => emit(self),
        }
    }
}

impl Site<'_, '_> {
    fn image_type(&mut self) -> Id {
        let Texture { dimension, storage, kind, .. } = self.texture;
        let writer = &mut self.emitter.writer;
        let dim = match (dimension, dimension.axes()) {
            (Dimension::Cube, _) => Dim::DimCube,
            (_, 1) => Dim::Dim1D,
            (_, 2) => Dim::Dim2D,
            _ => Dim::Dim3D,
        };
        let wide = matches!(kind, TextureKind::WideAtomic(_));
        let (texel, format) = match kind {
            TextureKind::Atomic(_) => (Scalar::U32, ImageFormat::R32ui),
            _ if wide && self.emitter.target.features.int64_image_atomics => (Scalar::U64, ImageFormat::R64ui),
            _ if wide => (Scalar::U32, ImageFormat::Rg32ui),
            _ => (scalar_of(self.texture.number), ImageFormat::Unknown),
        };
        if texel == Scalar::U64 && !writer.requires(Capability::Int64ImageEXT) {
            writer.extension("SPV_EXT_shader_image_int64");
        }
        let needs = [
            (dim == Dim::Dim1D, if storage { Capability::Image1D } else { Capability::Sampled1D }),
            (dim == Dim::DimCube, Capability::SampledCubeArray),
            (storage && dimension.is_multisampled(), Capability::StorageImageMultisample),
            (storage && dimension == Dimension::D2MultisampleArray, Capability::ImageMSArray),
            (storage && kind == TextureKind::Load, Capability::StorageImageReadWithoutFormat),
            (kind == TextureKind::Store, Capability::StorageImageWriteWithoutFormat),
            (texel == Scalar::U64, Capability::Int64ImageEXT),
            (format == ImageFormat::Rg32ui, Capability::StorageImageExtendedFormats),
            (matches!(kind, TextureKind::Size | TextureKind::Levels | TextureKind::QueryLod), Capability::ImageQuery),
        ];
        needs.into_iter().filter(|(needed, _)| *needed).for_each(|(_, capability)| writer.require(capability));
        let texel = writer.scalar(texel);
        let shape = [dimension.is_array(), dimension.is_multisampled()].map(u32::from);
        writer.ty(Spv::TypeImage, &[texel, dim as u32, 0, shape[0], shape[1], 1 + u32::from(storage), format as u32])
    }

    fn mark(&mut self, id: Id) -> Id {
        if self.texture.dynamic {
            let writer = &mut self.emitter.writer;
            writer.require(Capability::ShaderNonUniform);
            writer.require(match self.texture.storage {
                true => Capability::StorageImageArrayNonUniformIndexing,
                false => Capability::SampledImageArrayNonUniformIndexing,
            });
            writer.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }

    /// A pointer to an entry of the heap. Each type has a variable of its own over the same binding.
    fn entry(&mut self, ty: Id, binding: u32, index: usize) -> Id {
        let index = self.scalar(index, Scalar::U32);
        let Emitter { writer, heaps, .. } = self.emitter;
        let heap = *heaps.entry(ty).or_insert_with(|| {
            writer.require(Capability::RuntimeDescriptorArray);
            let array = writer.ty(Spv::TypeRuntimeArray, &[ty]);
            let heap = writer.variable(StorageClass::UniformConstant, array);
            writer.decorate(heap, Decoration::DescriptorSet, &[0]);
            writer.decorate(heap, Decoration::Binding, &[binding]);
            heap
        });
        let pointer = writer.pointer(StorageClass::UniformConstant, ty);
        let entry = writer.op(Spv::AccessChain, pointer, &[heap, index]);
        self.mark(entry)
    }

    fn load(&mut self, ty: Id, pointer: Id) -> Id {
        let loaded = self.emitter.writer.op(Spv::Load, ty, &[pointer]);
        self.mark(loaded)
    }

    fn scalar(&mut self, index: usize, scalar: Scalar) -> Id {
        self.emitter.get(self.args[index], self.slot, scalar)
    }

    fn vector(&mut self, first: usize, count: usize, scalar: Scalar) -> Id {
        let parts: SmallVec<[Id; 4]> = (first..first + count).map(|index| self.scalar(index, scalar)).collect();
        let writer = &mut self.emitter.writer;
        let ty = writer.vector(scalar, count);
        match count {
            1 => parts[0],
            _ if self.is_constant(first, count) => self.emitter.writer.constant_vector(ty, &parts),
            _ => self.emitter.writer.op(Spv::CompositeConstruct, ty, &parts),
        }
    }

    fn is_constant(&self, first: usize, count: usize) -> bool {
        self.args[first..][..count].iter().all(|&arg| self.emitter.function.known(arg).is_some())
    }

    fn add(&mut self, operand: ImageOperands, ids: &[Id]) {
        self.mask |= operand;
        self.optional.extend_from_slice(ids);
    }

    fn operands(&self, required: &[Id]) -> Vec<Id> {
        let mask = [self.mask.bits()];
        [required, if self.mask.is_empty() { &[] } else { &mask }, &self.optional].concat()
    }

    fn finish(&mut self, op: Spv, required: &[Id], scalar: Scalar, components: usize) -> Option<Emitted> {
        let (operands, ty) = (self.operands(required), self.emitter.writer.vector(scalar, components));
        Some(Emitted {
            components: components as u8,
            ..Emitted::new(self.emitter.writer.op(op, ty, &operands), scalar)
        })
    }

    fn emit(mut self) -> Option<Emitted> {
        let Texture { kind, dimension, storage, number, .. } = self.texture;
        let (ty, texel) = (self.image_type(), scalar_of(number));
        let pointer = self.entry(ty, if storage { STORAGE_IMAGES } else { SAMPLED_IMAGES }, arg::IMAGE);
        let count = dimension.axes() + usize::from(dimension.is_array());
        if let TextureKind::Atomic(atomic) | TextureKind::WideAtomic(atomic) = kind {
            return Some(self.atomic(atomic, ty, pointer, count));
        }
        let image = self.load(ty, pointer);
        if kind == TextureKind::Levels {
            return self.finish(Spv::ImageQueryLevels, &[image], Scalar::U32, 1);
        }
        if kind == TextureKind::Size {
            let level = self.scalar(arg::LOD, Scalar::I32);
            return self.finish(Spv::ImageQuerySizeLod, &[image, level], Scalar::U32, count);
        }
        if !matches!(kind, TextureKind::Load | TextureKind::Store) {
            return self.sample(ty, image, count);
        }
        let coordinates = self.vector(arg::COORDINATES, count, Scalar::I32);
        if dimension.is_multisampled() {
            let mut sample = self.scalar(arg::COORDINATES + 3, Scalar::U32);
            if !storage {
                // A host with fewer samples than the guest repeats them.
                self.emitter.writer.require(Capability::ImageQuery);
                let count = self.emitter.writer.make(Spv::ImageQuerySamples, Scalar::U32, &[image]);
                let last = self.emitter.with_word(Spv::ISub, count, 1);
                sample = self.emitter.writer.make(Spv::BitwiseAnd, Scalar::U32, &[sample, last]);
            }
            self.add(ImageOperands::SAMPLE, &[sample]);
        } else if !storage {
            let level = self.scalar(arg::LOD, Scalar::I32);
            self.add(ImageOperands::LOD, &[level]);
        }
        if storage && self.sharing != Sharing::Private {
            self.add(ImageOperands::NON_PRIVATE_TEXEL, &[]);
        }
        if let (true, Sharing::Within(scope)) = (storage, self.sharing) {
            let scope = self.emitter.writer.word(scope as u32);
            let order = if kind == TextureKind::Load {
                ImageOperands::MAKE_TEXEL_VISIBLE
            } else {
                ImageOperands::MAKE_TEXEL_AVAILABLE
            };
            self.add(order, &[scope]);
        }
        if kind == TextureKind::Load {
            return self.finish(
                if storage { Spv::ImageRead } else { Spv::ImageFetch },
                &[image, coordinates],
                texel,
                4,
            );
        }
        let data = self.vector(arg::DATA, 4, texel);
        let operands = self.operands(&[image, coordinates, data]);
        self.emitter.writer.statement(Spv::ImageWrite, &operands);
        None
    }

    fn atomic(mut self, atomic: Atomic, image_type: Id, entry: Id, count: usize) -> Emitted {
        let coordinates = self.vector(arg::COORDINATES, count, Scalar::I32);
        let sample = self.texture.dimension.is_multisampled().then(|| self.scalar(arg::COORDINATES + 3, Scalar::U32));
        let (ty, dwords) =
            if self.texture.kind == TextureKind::Atomic(atomic) { (Type::B32, 1) } else { (Type::B64, 2) };
        let operands = [0, dwords].map(|first| {
            let operand = self.vector(arg::DATA + first, dwords, Scalar::U32);
            if dwords == 1 { operand } else { self.emitter.writer.make(Spv::Bitcast, Scalar::U64, &[operand]) }
        });
        let old = if dwords == 2 && !self.emitter.target.features.int64_image_atomics {
            let image = self.load(image_type, entry);
            self.update_under_lock(atomic, [image, coordinates], sample, operands)
        } else {
            let writer = &mut self.emitter.writer;
            let (texel, sample) = (writer.scalar(plain(ty)), sample.unwrap_or_else(|| writer.word(0)));
            let pointer_type = writer.pointer(StorageClass::Image, texel);
            let pointer = writer.op(Spv::ImageTexelPointer, pointer_type, &[entry, coordinates, sample]);
            let pointer = self.mark(pointer);
            self.emitter.atomic(atomic, ty, pointer, Scope::QueueFamily, operands).id
        };
        let result = self.emitter.writer.vector(Scalar::U32, dwords);
        let id = if dwords == 1 { old } else { self.emitter.writer.op(Spv::Bitcast, result, &[old]) };
        Emitted { components: dwords as u8, ..Emitted::new(id, Scalar::U32) }
    }

    /// The lock is released in the turn that takes it, so invocations in lockstep never wait for each other's.
    fn update_under_lock(&mut self, atomic: Atomic, place: [Id; 2], sample: Option<Id>, [a, b]: [Id; 2]) -> Id {
        let lock = self.scalar(arg::SAMPLER, Scalar::U64);
        let emitter = &mut *self.emitter;
        let [word, pair, quad] = [1, 2, 4].map(|count| emitter.writer.vector(Scalar::U32, count));
        let (lock, result) = (emitter.device_pointer(lock, word, false), emitter.local(Scalar::U64, 1));
        let orders = [MemorySemantics::ACQUIRE, MemorySemantics::RELEASE];
        let [acquire, release] =
            orders.map(|order| emitter.writer.word((order | MemorySemantics::IMAGE_MEMORY).bits()));
        let [scope, zero, one] = [Scope::QueueFamily as u32, 0, 1].map(|bits| emitter.writer.word(bits));
        let access = |required: &[Id], order: ImageOperands| {
            let mut mask = order | ImageOperands::NON_PRIVATE_TEXEL;
            mask.set(ImageOperands::SAMPLE, sample.is_some());
            [&place, required, &[mask.bits()], sample.as_slice(), &[scope]].concat()
        };

        let writer = &mut emitter.writer;
        let [top, body, latch, merge] = [(); 4].map(|()| writer.id());
        writer.flow_to(top);
        writer.statement(Spv::LoopMerge, &[merge, latch, 0]);
        writer.flow_to(body);
        let held = writer.op(Spv::AtomicExchange, word, &[lock, scope, acquire, one]);
        let taken = writer.make(Spv::IEqual, Scalar::Bool, &[held, zero]);
        let rejoin = writer.begin_if(taken);
        let texel = writer.op(Spv::ImageRead, quad, &access(&[], ImageOperands::MAKE_TEXEL_VISIBLE));
        let halves = writer.op(Spv::VectorShuffle, pair, &[texel, texel, 0, 1]);
        let old = writer.make(Spv::Bitcast, Scalar::U64, &[halves]);
        let new = emitter.update(atomic, Type::B64, [old, a, b]);
        let writer = &mut emitter.writer;
        let halves = writer.op(Spv::Bitcast, pair, &[new]);
        let texel = writer.op(Spv::VectorShuffle, quad, &[halves, halves, 0, 1, 0, 1]);
        writer.statement(Spv::ImageWrite, &access(&[texel], ImageOperands::MAKE_TEXEL_AVAILABLE));
        writer.statement(Spv::Store, &[result, old]);
        writer.statement(Spv::AtomicStore, &[lock, scope, release, zero]);
        writer.flow_to(rejoin);
        writer.flow_to(latch);
        writer.statement(Spv::BranchConditional, &[taken, merge, top]);
        writer.begin(merge);
        writer.make(Spv::Load, Scalar::U64, &[result])
    }

    fn sample(mut self, image_type: Id, image: Id, count: usize) -> Option<Emitted> {
        let Texture { kind, dimension, lod, compare, .. } = self.texture;
        let (axes, texel) = (dimension.axes(), scalar_of(self.texture.number));
        let sampler_type = self.emitter.writer.ty(Spv::TypeSampler, &[]);
        let sampler = self.entry(sampler_type, SAMPLERS, arg::SAMPLER);
        let sampler = self.load(sampler_type, sampler);
        let combined_type = self.emitter.writer.ty(Spv::TypeSampledImage, &[image_type]);
        let combined = self.emitter.writer.op(Spv::SampledImage, combined_type, &[image, sampler]);
        let coordinates =
            self.vector(arg::COORDINATES, if kind == TextureKind::QueryLod { axes } else { count }, Scalar::F32);
        let mut required = vec![self.mark(combined), coordinates];
        required.extend(compare.then(|| self.scalar(arg::COMPARE, Scalar::F32)));

        match lod {
            _ if kind != TextureKind::Sample => {}
            Lod::Implicit => {}
            Lod::Gradients => {
                let gradients = [0, 3].map(|first| self.vector(arg::GRADIENTS + first, axes, Scalar::F32));
                self.add(ImageOperands::GRAD, &gradients);
            }
            _ => {
                let level = self.scalar(arg::LOD, Scalar::F32);
                self.add(if lod == Lod::Bias { ImageOperands::BIAS } else { ImageOperands::LOD }, &[level]);
            }
        }
        if self.texture.offset {
            let (offset, constant) = (self.vector(arg::IMAGE + 1, axes, Scalar::I32), kind == TextureKind::Sample);
            if !constant {
                self.emitter.writer.require(Capability::ImageGatherExtended);
            }
            self.add(if constant { ImageOperands::CONST_OFFSET } else { ImageOperands::OFFSET }, &[offset]);
        }
        if self.texture.clamp {
            self.emitter.writer.require(Capability::MinLod);
            let least = self.scalar(arg::CLAMP, Scalar::F32);
            self.add(ImageOperands::MIN_LOD, &[least]);
        }
        match (kind, compare, matches!(lod, Lod::Implicit | Lod::Bias)) {
            (TextureKind::QueryLod, ..) => self.finish(Spv::ImageQueryLod, &required, Scalar::F32, 2),
            (TextureKind::Gather(_), true, _) => self.finish(Spv::ImageDrefGather, &required, texel, 4),
            (TextureKind::Gather(component), false, _) => {
                required.push(self.emitter.writer.word(component.into()));
                self.finish(Spv::ImageGather, &required, texel, 4)
            }
            (_, true, true) => self.finish(Spv::ImageSampleDrefImplicitLod, &required, texel, 1),
            (_, true, false) => self.finish(Spv::ImageSampleDrefExplicitLod, &required, texel, 1),
            (_, false, true) => self.finish(Spv::ImageSampleImplicitLod, &required, texel, 4),
            (_, false, false) => self.finish(Spv::ImageSampleExplicitLod, &required, texel, 4),
        }
    }
}
