//! Writes the sections of a module, and shares its types and constants.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, GLOp, Op, StorageClass};

pub(super) type Id = u32;

/// The SPIR-V type of a value. The IR has only bits, so values are cast where they are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    I32,
    U64,
    F16,
    F32,
    F64,
}

const ENTRY: Id = 1;
const GLSL: Id = 2;

#[derive(Default)]
pub(super) struct Writer {
    last_id: Id,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    modes: Vec<u32>,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    interface: Vec<Id>,
    locals: Vec<u32>,
    /// The first block's code, which may grow while the rest is written.
    pub prologue: Vec<u32>,
    pub code: Vec<u32>,
    /// If that code is not the entry point: the id of its function, and the blocks of the entry point.
    pub caller: Option<(Id, Vec<u32>)>,
    /// The block being written.
    pub label: Id,
    scalars: [Id; 9],
    shared: FxHashMap<SmallVec<[u32; 4]>, Id>,
}

fn put(section: &mut Vec<u32>, op: Op, head: &[u32], rest: &[u32]) {
    section.push(((1 + head.len() + rest.len()) as u32) << 16 | op as u32);
    section.extend_from_slice(head);
    section.extend_from_slice(rest);
}

fn text(string: &str) -> Vec<u32> {
    let byte = |index| string.as_bytes().get(index).copied().unwrap_or(0);
    (0..=string.len() / 4).map(|word| u32::from_le_bytes([0, 1, 2, 3].map(|n| byte(4 * word + n)))).collect()
}

impl Writer {
    pub(super) fn new() -> Self {
        let mut writer = Self { last_id: GLSL, ..Self::default() };
        use Capability::*;
        for capability in [Shader, Int64, VulkanMemoryModel, PhysicalStorageBufferAddresses] {
            writer.require(capability);
        }
        writer
    }

    pub(super) fn id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn ids(&self) -> usize {
        self.last_id as usize
    }

    pub(super) fn require(&mut self, capability: Capability) {
        if !self.requires(capability) {
            self.capabilities.push(capability);
        }
    }

    pub(super) fn requires(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub(super) fn extension(&mut self, name: &'static str) {
        self.extensions.push(name);
    }

    pub(super) fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        put(&mut self.modes, Op::ExecutionMode, &[ENTRY, mode as u32], operands);
    }

    pub(super) fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        put(&mut self.decorations, Op::Decorate, &[id, decoration as u32], operands);
    }

    /// Declares a type or constant once. `at` is where its id goes among the operands.
    fn declare(&mut self, op: Op, at: usize, operands: &[u32]) -> Id {
        let mut key = SmallVec::from_slice(operands);
        key.push(op as u32);
        if let Some(&id) = self.shared.get(&key) {
            return id;
        }
        let id = self.id();
        let mut words = SmallVec::<[u32; 8]>::from_slice(operands);
        words.insert(at, id);
        put(&mut self.globals, op, &words, &[]);
        self.shared.insert(key, id);
        id
    }

    pub(super) fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.declare(op, 0, operands)
    }

    pub(super) fn scalar(&mut self, scalar: Scalar) -> Id {
        if self.scalars[scalar as usize] == 0 {
            let (op, operands, capability): (_, &[u32], _) = match scalar {
                Scalar::Bool => (Op::TypeBool, &[], Capability::Shader),
                Scalar::U8 => (Op::TypeInt, &[8, 0], Capability::Int8),
                Scalar::U16 => (Op::TypeInt, &[16, 0], Capability::Int16),
                Scalar::U32 => (Op::TypeInt, &[32, 0], Capability::Shader),
                Scalar::I32 => (Op::TypeInt, &[32, 1], Capability::Shader),
                Scalar::U64 => (Op::TypeInt, &[64, 0], Capability::Int64),
                Scalar::F16 => (Op::TypeFloat, &[16], Capability::Float16),
                Scalar::F32 => (Op::TypeFloat, &[32], Capability::Shader),
                Scalar::F64 => (Op::TypeFloat, &[64], Capability::Float64),
            };
            self.require(capability);
            self.scalars[scalar as usize] = self.ty(op, operands);
        }
        self.scalars[scalar as usize]
    }

    /// A vector, or for one component the scalar.
    pub(super) fn vector(&mut self, scalar: Scalar, count: usize) -> Id {
        let scalar = self.scalar(scalar);
        if count == 1 { scalar } else { self.ty(Op::TypeVector, &[scalar, count as u32]) }
    }

    pub(super) fn array(&mut self, scalar: Scalar, length: u32) -> Id {
        let operands = [self.scalar(scalar), self.word(length)];
        self.ty(Op::TypeArray, &operands)
    }

    pub(super) fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.ty(Op::TypePointer, &[class as u32, pointee])
    }

    /// A read-only block, whose members are at the offsets given.
    pub(super) fn block(&mut self, members: &[Id], offsets: &[u32]) -> Id {
        let newest = self.last_id;
        let id = self.ty(Op::TypeStruct, members);
        if id > newest {
            self.decorate(id, Decoration::Block, &[]);
            for (member, &offset) in (0..).zip(offsets) {
                put(&mut self.decorations, Op::MemberDecorate, &[id, member, Decoration::Offset as u32], &[offset]);
                put(&mut self.decorations, Op::MemberDecorate, &[id, member, Decoration::NonWritable as u32], &[]);
            }
        }
        id
    }

    pub(super) fn constant(&mut self, scalar: Scalar, bits: u64) -> Id {
        let ty = self.scalar(scalar);
        match scalar {
            Scalar::Bool => self.declare(if bits != 0 { Op::ConstantTrue } else { Op::ConstantFalse }, 1, &[ty]),
            Scalar::U64 | Scalar::F64 => self.declare(Op::Constant, 1, &[ty, bits as u32, (bits >> 32) as u32]),
            _ => self.declare(Op::Constant, 1, &[ty, bits as u32]),
        }
    }

    pub(super) fn word(&mut self, bits: u32) -> Id {
        self.constant(Scalar::U32, bits.into())
    }

    pub(super) fn constant_vector(&mut self, ty: Id, components: &[Id]) -> Id {
        self.declare(Op::ConstantComposite, 1, &[&[ty], components].concat())
    }

    pub(super) fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let (pointer, id) = (self.pointer(class, ty), self.id());
        let local = class == StorageClass::Function;
        put(if local { &mut self.locals } else { &mut self.globals }, Op::Variable, &[pointer, id, class as u32], &[]);
        self.interface.extend((!local).then_some(id));
        id
    }

    /// An instruction with no result.
    pub(super) fn statement(&mut self, op: Op, operands: &[u32]) {
        put(&mut self.code, op, operands, &[]);
    }

    pub(super) fn op(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        put(&mut self.code, op, &[ty, id], operands);
        id
    }

    /// An instruction whose result is a scalar.
    pub(super) fn make(&mut self, op: Op, scalar: Scalar, operands: &[u32]) -> Id {
        let ty = self.scalar(scalar);
        self.op(op, ty, operands)
    }

    pub(super) fn extended(&mut self, op: GLOp, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        put(&mut self.code, Op::ExtInst, &[ty, id, GLSL, op as u32], operands);
        id
    }

    /// A pointer to one scalar of a variable.
    pub(super) fn element(&mut self, class: StorageClass, scalar: Scalar, variable: Id, index: Id) -> Id {
        let scalar = self.scalar(scalar);
        let pointer = self.pointer(class, scalar);
        self.op(Op::AccessChain, pointer, &[variable, index])
    }

    pub(super) fn begin(&mut self, label: Id) {
        self.label = label;
        self.statement(Op::Label, &[label]);
    }

    /// Starts a block that runs only if the condition holds, and gives the label at which it rejoins.
    pub(super) fn begin_if(&mut self, condition: Id) -> Id {
        let (then, merge) = (self.id(), self.id());
        self.statement(Op::SelectionMerge, &[merge, 0]);
        self.statement(Op::BranchConditional, &[condition, then, merge]);
        self.begin(then);
        merge
    }

    /// Goes on in another block.
    pub(super) fn flow_to(&mut self, label: Id) {
        self.statement(Op::Branch, &[label]);
        self.begin(label);
    }

    /// Puts the sections together. The code must start with the block `first`.
    pub(super) fn finish(mut self, model: ExecutionModel, first: Id) -> Vec<u32> {
        let void = self.ty(Op::TypeVoid, &[]);
        let (signature, start) = (self.ty(Op::TypeFunction, &[void]), self.id());
        let mut words = vec![spirv::MAGIC_NUMBER, 0x1_0600, 0, self.last_id + 1, 0];
        words.reserve(self.code.len() + self.globals.len() + self.decorations.len() + 512);
        self.capabilities.iter().for_each(|&capability| put(&mut words, Op::Capability, &[capability as u32], &[]));
        self.extensions.iter().for_each(|name| put(&mut words, Op::Extension, &text(name), &[]));
        put(&mut words, Op::ExtInstImport, &[GLSL], &text("GLSL.std.450"));
        let memory = [spirv::AddressingModel::PhysicalStorageBuffer64 as u32, spirv::MemoryModel::Vulkan as u32];
        put(&mut words, Op::MemoryModel, &memory, &[]);
        put(&mut words, Op::EntryPoint, &[model as u32, ENTRY], &[text("main"), self.interface].concat());
        [self.modes, self.decorations, self.globals].into_iter().for_each(|section| words.extend(section));
        if let Some((_, blocks)) = &self.caller {
            put(&mut words, Op::Function, &[void, ENTRY, 0, signature], &[]);
            words.extend(blocks);
            put(&mut words, Op::FunctionEnd, &[], &[]);
        }
        put(&mut words, Op::Function, &[void, self.caller.map_or(ENTRY, |(id, _)| id), 0, signature], &[]);
        put(&mut words, Op::Label, &[start], &[]);
        [self.locals, self.prologue].into_iter().for_each(|section| words.extend(section));
        put(&mut words, Op::Branch, &[first], &[]);
        words.extend(self.code);
        put(&mut words, Op::FunctionEnd, &[], &[]);
        words
    }
}
