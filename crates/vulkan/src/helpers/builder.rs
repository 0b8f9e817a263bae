//! A thin layer over `rspirv` in which small shaders read as Rust expressions.

use std::cell::RefCell;
use std::ops;

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{
    self, BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, GlslStd450Op, Op, StorageClass, Word,
};
use setebos_shader::layout::{SAMPLED_IMAGES, STORAGE_IMAGES};

/// The type of a scalar, or of a vector's components.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    Uint(u32),
    Float,
}

/// A scalar type and a number of components.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Type(pub Scalar, pub u32);

impl Type {
    pub const U32: Self = Self(Scalar::Uint(32), 1);
    pub const U64: Self = Self(Scalar::Uint(64), 1);
    pub const F32: Self = Self(Scalar::Float, 1);
    pub const VEC4: Self = Self(Scalar::Float, 4);

    /// The unsigned type that is as wide as a field.
    pub fn of_field<S, F>(_: fn(&S) -> &F) -> Self {
        Self(Scalar::Uint(8 * size_of::<F>() as u32), 1)
    }

    /// An unsigned type of 1, 2, 4, 8 or 16 bytes.
    pub fn of_bytes(bytes: u32) -> Self {
        Self(Scalar::Uint(bytes.min(4) * 8), bytes.div_ceil(4))
    }
}

/// A module with one function, which is being written.
pub(super) struct Shader {
    builder: RefCell<Builder>,
    interface: RefCell<Vec<Word>>,
    model: ExecutionModel,
    main: Word,
    glsl: Word,
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    shader: &'a Shader,
    id: Word,
    pub ty: Type,
}

/// An input, output or local: a value of type `ty`, or arrays of them.
#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    shader: &'a Shader,
    id: Word,
    class: StorageClass,
    ty: Type,
}

/// What an input or output is connected to.
#[derive(Clone, Copy)]
pub(super) enum Port {
    BuiltIn(BuiltIn),
    Location(u32),
}

/// An image of the heap.
#[derive(Clone, Copy)]
pub(super) struct HeapImage {
    pub scalar: Scalar,
    pub multisampled: bool,
    pub storage: bool,
}

impl Shader {
    pub fn new(model: ExecutionModel) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 6);
        builder.memory_model(spirv::AddressingModel::PhysicalStorageBuffer64, spirv::MemoryModel::GLSL450);
        let (glsl, void) = (builder.ext_inst_import("GLSL.std.450"), builder.type_void());
        let signature = builder.type_function(void, []);
        let main =
            builder.begin_function(void, None, spirv::FunctionControl::NONE, signature).expect("no function is open");
        builder.begin_block(None).expect("a function is open");
        let shader = Self { builder: builder.into(), interface: RefCell::default(), model, main, glsl };
        use Capability::*;
        shader.require(&[Shader, Int8, Int16, Int64, StorageBuffer8BitAccess, StorageBuffer16BitAccess]);
        shader.require(&[PhysicalStorageBufferAddresses, RuntimeDescriptorArray]);
        shader
    }

    /// A compute shader with groups of `width` by `height`, and the invocation's x, y and z.
    pub fn grid(&self, [width, height]: [u32; 2]) -> [Value<'_>; 3] {
        self.mode(ExecutionMode::LocalSize, &[width, height, 1]);
        let id = self.input(Port::BuiltIn(BuiltIn::GlobalInvocationId), Type(Scalar::Uint(32), 3), &[]).load(&[]);
        [0, 1, 2].map(|axis| id.component(axis))
    }

    pub fn finish(self) -> Vec<u32> {
        self.statement(Op::Return, Vec::new());
        let mut builder = self.builder.into_inner();
        builder.end_function().expect("a function is open");
        builder.entry_point(self.model, self.main, "main", self.interface.into_inner());
        builder.module().assemble()
    }

    pub fn require(&self, capabilities: &[Capability]) {
        capabilities.iter().for_each(|&capability| self.builder.borrow_mut().capability(capability));
    }

    pub fn extension(&self, name: &str) {
        self.builder.borrow_mut().extension(name);
    }

    pub fn mode(&self, mode: ExecutionMode, operands: &[u32]) {
        self.builder.borrow_mut().execution_mode(self.main, mode, operands);
    }

    fn type_id(&self, Type(scalar, count): Type) -> Word {
        let mut builder = self.builder.borrow_mut();
        let scalar = match scalar {
            Scalar::Bool => builder.type_bool(),
            Scalar::Uint(width) => builder.type_int(width, 0),
            Scalar::Float => builder.type_float(32, None),
        };
        if count == 1 { scalar } else { builder.type_vector(scalar, count) }
    }

    fn pointer_type(&self, class: StorageClass, pointee: Word) -> Word {
        self.builder.borrow_mut().type_pointer(None, class, pointee)
    }

    fn emit(&self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut builder = self.builder.borrow_mut();
        let id = ty.map(|_| builder.id());
        builder.insert_into_block(InsertPoint::End, Instruction::new(op, ty, id, operands)).expect("a block is open");
        id.unwrap_or_default()
    }

    pub fn statement(&self, op: Op, operands: Vec<Operand>) {
        self.emit(op, None, operands);
    }

    fn value(&self, op: Op, ty: Type, operands: Vec<Operand>) -> Value<'_> {
        Value { shader: self, id: self.emit(op, Some(self.type_id(ty)), operands), ty }
    }

    pub fn op(&self, op: Op, ty: Type, operands: &[Value<'_>]) -> Value<'_> {
        self.value(op, ty, operands.iter().map(Value::operand).collect())
    }

    pub fn math(&self, function: GlslStd450Op, operands: &[Value<'_>]) -> Value<'_> {
        let head = [Operand::IdRef(self.glsl), Operand::LiteralExtInstInteger(function as u32)];
        self.value(Op::ExtInst, operands[0].ty, head.into_iter().chain(operands.iter().map(Value::operand)).collect())
    }

    fn constant(&self, ty: Type, bits: u32) -> Value<'_> {
        let type_id = self.type_id(ty);
        Value { shader: self, id: self.builder.borrow_mut().constant_bit32(type_id, bits), ty }
    }

    pub fn uint(&self, value: u32) -> Value<'_> {
        self.constant(Type::U32, value)
    }

    pub fn float(&self, value: f32) -> Value<'_> {
        self.constant(Type::F32, value.to_bits())
    }

    pub fn vector<'a>(&'a self, components: &[Value<'a>]) -> Value<'a> {
        match *components {
            [only] => only,
            _ => self.op(Op::CompositeConstruct, Type(components[0].ty.0, components.len() as u32), components),
        }
    }

    /// Writes `body` so that it runs only if `condition` holds.
    pub fn when(&self, condition: Value<'_>, body: impl FnOnce()) {
        let [inside, after] = self.labels();
        let control = Operand::SelectionControl(spirv::SelectionControl::NONE);
        self.statement(Op::SelectionMerge, vec![Operand::IdRef(after), control]);
        self.statement(Op::BranchConditional, [condition.id, inside, after].map(Operand::IdRef).into());
        self.open(inside);
        body();
        self.continue_at(after);
    }

    /// Writes `body` so that it runs for each number below `count`.
    pub fn repeat<'a>(&'a self, count: Value<'a>, body: impl FnOnce(Value<'a>)) {
        let ([header, test, inside, again, after], counter) = (self.labels(), self.local(self.uint(0)));
        self.continue_at(header);
        let control = Operand::LoopControl(spirv::LoopControl::NONE);
        self.statement(Op::LoopMerge, vec![Operand::IdRef(after), Operand::IdRef(again), control]);
        self.continue_at(test);
        let number = counter.get();
        self.statement(Op::BranchConditional, [number.below(count).id, inside, after].map(Operand::IdRef).into());
        self.open(inside);
        body(number);
        self.continue_at(again);
        counter.set(number + self.uint(1));
        self.statement(Op::Branch, vec![Operand::IdRef(header)]);
        self.open(after);
    }

    fn labels<const N: usize>(&self) -> [Word; N] {
        [(); N].map(|()| self.builder.borrow_mut().id())
    }

    fn open(&self, label: Word) {
        let mut builder = self.builder.borrow_mut();
        builder.select_block(None).and_then(|()| builder.begin_block(Some(label))).expect("a function is open");
    }

    fn continue_at(&self, label: Word) {
        self.statement(Op::Branch, vec![Operand::IdRef(label)]);
        self.open(label);
    }

    /// A variable of the invocation's own.
    pub fn local(&self, value: Value<'_>) -> Variable<'_> {
        let (class, ty) = (StorageClass::Private, value.ty);
        let variable = Variable { shader: self, id: self.global(class, self.type_id(ty)), class, ty };
        variable.set(value);
        variable
    }

    fn global(&self, class: StorageClass, pointee: Word) -> Word {
        let (pointer, mut builder) = (self.pointer_type(class, pointee), self.builder.borrow_mut());
        let id = builder.id();
        let variable = Instruction::new(Op::Variable, Some(pointer), Some(id), vec![Operand::StorageClass(class)]);
        builder.insert_types_global_values(InsertPoint::End, variable);
        self.interface.borrow_mut().push(id);
        id
    }

    fn decorate(&self, id: Word, decoration: Decoration, operand: Option<Operand>) {
        self.builder.borrow_mut().decorate(id, decoration, operand);
    }

    fn variable(&self, class: StorageClass, port: Port, ty: Type, lengths: &[u32]) -> Variable<'_> {
        let pointee = lengths.iter().rev().fold(self.type_id(ty), |element, &length| {
            let length = self.uint(length).id;
            self.builder.borrow_mut().type_array(element, length)
        });
        let id = self.global(class, pointee);
        match port {
            Port::BuiltIn(built_in) => self.decorate(id, Decoration::BuiltIn, Some(Operand::BuiltIn(built_in))),
            Port::Location(location) => self.decorate(id, Decoration::Location, Some(Operand::LiteralBit32(location))),
        }
        if self.model == ExecutionModel::Fragment && class == StorageClass::Input && ty.0 != Scalar::Float {
            self.decorate(id, Decoration::Flat, None);
        }
        Variable { shader: self, id, class, ty }
    }

    /// An input. `lengths` are those of the arrays around it, outermost first.
    pub fn input(&self, port: Port, ty: Type, lengths: &[u32]) -> Variable<'_> {
        self.variable(StorageClass::Input, port, ty, lengths)
    }

    pub fn output(&self, port: Port, ty: Type, lengths: &[u32]) -> Variable<'_> {
        self.variable(StorageClass::Output, port, ty, lengths)
    }

    /// The address at `offset` in the push constants. Call it once.
    pub fn pushed_address(&self, offset: usize) -> Value<'_> {
        let member = self.type_id(Type::U64);
        let block = self.builder.borrow_mut().type_struct([member]);
        self.decorate(block, Decoration::Block, None);
        self.builder.borrow_mut().member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(offset as u32)]);
        let class = StorageClass::PushConstant;
        Variable { shader: self, id: self.global(class, block), class, ty: Type::U64 }.load(&[self.uint(0)])
    }

    fn heap_image(&self, image: HeapImage, index: Value<'_>) -> Operand {
        let (scalar, sampled) = (self.type_id(Type(image.scalar, 1)), 1 + u32::from(image.storage));
        let (ty, array) = {
            let (mut builder, format) = (self.builder.borrow_mut(), spirv::ImageFormat::Unknown);
            let ty = builder.type_image(scalar, Dim::Dim2D, 0, 0, image.multisampled.into(), sampled, format, None);
            (ty, builder.type_runtime_array(ty))
        };
        let heap = self.global(StorageClass::UniformConstant, array);
        let binding = if image.storage { STORAGE_IMAGES } else { SAMPLED_IMAGES };
        self.decorate(heap, Decoration::DescriptorSet, Some(Operand::LiteralBit32(0)));
        self.decorate(heap, Decoration::Binding, Some(Operand::LiteralBit32(binding)));
        let pointer = self.pointer_type(StorageClass::UniformConstant, ty);
        let pointer = self.emit(Op::AccessChain, Some(pointer), vec![Operand::IdRef(heap), index.operand()]);
        Operand::IdRef(self.emit(Op::Load, Some(ty), vec![Operand::IdRef(pointer)]))
    }

    fn sample_operands(sample: Option<Value<'_>>) -> impl Iterator<Item = Operand> {
        sample.into_iter().flat_map(|it| [Operand::ImageOperands(spirv::ImageOperands::SAMPLE), it.operand()])
    }

    /// Reads a texel of a 2D view among the heap's sampled images.
    pub fn fetch(&self, scalar: Scalar, index: Value<'_>, position: Value<'_>, sample: Option<Value<'_>>) -> Value<'_> {
        let image = self.heap_image(HeapImage { scalar, multisampled: sample.is_some(), storage: false }, index);
        let operands = [image, position.operand()].into_iter().chain(Self::sample_operands(sample));
        self.value(Op::ImageFetch, Type(scalar, 4), operands.collect())
    }

    /// Writes a texel of a 2D view among the heap's storage images.
    pub fn write_texel(&self, index: Value<'_>, position: Value<'_>, sample: Option<Value<'_>>, texel: Value<'_>) {
        self.require(&[Capability::StorageImageWriteWithoutFormat]);
        let image =
            self.heap_image(HeapImage { scalar: texel.ty.0, multisampled: sample.is_some(), storage: true }, index);
        let operands = [image, position.operand(), texel.operand()].into_iter().chain(Self::sample_operands(sample));
        self.statement(Op::ImageWrite, operands.collect());
    }
}

impl<'a> Variable<'a> {
    fn pointer(self, indices: &[Value<'_>]) -> Operand {
        let ty = self.shader.pointer_type(self.class, self.shader.type_id(self.ty));
        let operands = [Operand::IdRef(self.id)].into_iter().chain(indices.iter().map(Value::operand));
        Operand::IdRef(if indices.is_empty() {
            self.id
        } else {
            self.shader.emit(Op::AccessChain, Some(ty), operands.collect())
        })
    }

    /// Makes it belong to the patch rather than to a vertex.
    pub fn per_patch(self) -> Self {
        self.shader.decorate(self.id, Decoration::Patch, None);
        self
    }

    pub fn get(self) -> Value<'a> {
        self.load(&[])
    }

    pub fn set(self, value: Value<'_>) {
        self.store(&[], value);
    }

    pub fn load(self, indices: &[Value<'_>]) -> Value<'a> {
        self.shader.value(Op::Load, self.ty, vec![self.pointer(indices)])
    }

    pub fn store(self, indices: &[Value<'_>], value: Value<'_>) {
        self.shader.statement(Op::Store, vec![self.pointer(indices), value.operand()]);
    }
}

impl<'a> Value<'a> {
    fn operand(&self) -> Operand {
        Operand::IdRef(self.id)
    }

    pub fn component(self, index: u32) -> Self {
        let operands = vec![self.operand(), Operand::LiteralBit32(index)];
        if self.ty.1 == 1 { self } else { self.shader.value(Op::CompositeExtract, Type(self.ty.0, 1), operands) }
    }

    /// The same number in another scalar type.
    pub fn to(self, scalar: Scalar) -> Self {
        let op = match (self.ty.0, scalar) {
            (from, to) if from == to => return self,
            (Scalar::Float, _) => Op::ConvertFToU,
            (_, Scalar::Float) => Op::ConvertUToF,
            _ => Op::UConvert,
        };
        self.shader.op(op, Type(scalar, self.ty.1), &[self])
    }

    /// The same bits in another scalar type.
    pub fn bits_as(self, scalar: Scalar) -> Self {
        if self.ty.0 == scalar { self } else { self.shader.op(Op::Bitcast, Type(scalar, self.ty.1), &[self]) }
    }

    pub fn wide(self) -> Self {
        self.to(Scalar::Uint(64))
    }

    pub fn below(self, other: Self) -> Self {
        let op = if self.ty.0 == Scalar::Float { Op::FOrdLessThan } else { Op::ULessThan };
        self.shader.op(op, Type(Scalar::Bool, self.ty.1), &[self, other])
    }

    pub fn min(self, other: Self) -> Self {
        self.below(other).select(self, other)
    }

    pub fn max(self, other: Self) -> Self {
        self.below(other).select(other, self)
    }

    /// The difference of integers, or zero if `other` is greater.
    pub fn less(self, other: Self) -> Self {
        self - self.min(other)
    }

    /// The quotient of integers, rounded up.
    pub fn div_ceil(self, other: Self) -> Self {
        let (whole, one) = (self / other, self.shader.uint(1).to(self.ty.0));
        whole + (self % other).min(one)
    }

    /// Whether an integer of 32 bits is not zero.
    pub fn is_set(self) -> Self {
        self.shader.uint(0).below(self)
    }

    /// Whether the bits are the same.
    pub fn same(self, other: Self) -> Self {
        let operands = [self, other].map(|value| value.bits_as(Scalar::Uint(32)));
        self.shader.op(Op::IEqual, Type(Scalar::Bool, self.ty.1), &operands)
    }

    pub fn select(self, then: Self, otherwise: Self) -> Self {
        self.shader.op(Op::Select, then.ty, &[self, then, otherwise])
    }

    fn access(self, ty: Type) -> [Operand; 3] {
        let pointer = self.shader.pointer_type(StorageClass::PhysicalStorageBuffer, self.shader.type_id(ty));
        let pointer = self.shader.emit(Op::ConvertUToPtr, Some(pointer), vec![self.operand()]);
        let alignment = if let Scalar::Uint(width) = ty.0 { width / 8 * ty.1 } else { 4 };
        [Operand::IdRef(pointer), Operand::MemoryAccess(spirv::MemoryAccess::ALIGNED), Operand::LiteralBit32(alignment)]
    }

    /// Reads at this address.
    pub fn read(self, ty: Type) -> Self {
        self.shader.value(Op::Load, ty, self.access(ty).into())
    }

    /// Reads the field that lies `offset` bytes past this address.
    pub fn field(self, offset: usize, ty: Type) -> Self {
        self.at(offset).read(ty)
    }

    /// The address `offset` bytes past this one.
    pub fn at(self, offset: usize) -> Self {
        self + self.shader.uint(offset as u32).wide()
    }

    /// The address of an element of the array of `T` at this one.
    pub fn element<T>(self, index: Self) -> Self {
        self + index.wide() * self.shader.uint(size_of::<T>() as u32).wide()
    }

    /// Reads dwords from this address on.
    pub fn words<const N: usize>(self) -> [Self; N] {
        std::array::from_fn(|index| self.field(4 * index, Type::U32))
    }

    /// Writes dwords from this address on.
    pub fn write_words(self, words: &[Self]) {
        words.iter().enumerate().for_each(|(index, &word)| self.at(4 * index).write(word));
    }

    /// Writes at this address.
    pub fn write(self, value: Self) {
        let [pointer, aligned, alignment] = self.access(value.ty);
        self.shader.statement(Op::Store, vec![pointer, value.operand(), aligned, alignment]);
    }
}

impl ops::Not for Value<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.shader.op(Op::LogicalNot, self.ty, &[self])
    }
}

/// `member!(address, Structure.field)` reads a `u32` or `u64` of the structure at an address.
macro_rules! member {
    ($address:expr, $structure:ident.$field:ident) => {
        $address.field(std::mem::offset_of!($structure, $field), Type::of_field(|it: &$structure| &it.$field))
    };
}
pub(super) use member;

macro_rules! operators {
    ($($operator:ident $method:ident: $integer:ident $(, $scalar:ident $other:ident)?;)*) => {$(
        impl ops::$operator for Value<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                let op = $(if self.ty.0 == Scalar::$scalar { Op::$other } else)? { Op::$integer };
                self.shader.op(op, self.ty, &[self, other])
            }
        }
    )*};
}

operators! {
    Add add: IAdd, Float FAdd;
    Sub sub: ISub, Float FSub;
    Mul mul: IMul, Float FMul;
    Div div: UDiv, Float FDiv;
    Rem rem: UMod;
    BitAnd bitand: BitwiseAnd, Bool LogicalAnd;
    BitOr bitor: BitwiseOr, Bool LogicalOr;
    BitXor bitxor: BitwiseXor;
    Shl shl: ShiftLeftLogical;
    Shr shr: ShiftRightLogical;
}
