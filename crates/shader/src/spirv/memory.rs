//! Loads, stores, atomics and barriers, in Vulkan's memory model.

use std::mem::offset_of;

use setebos_rdna2::micro::{Access, AccessKind, Alu, Atomic, Space};
use smallvec::SmallVec;
use spirv::{Capability, MemoryAccess, MemorySemantics, Op as Spv, Scope, StorageClass};

use super::arithmetic::float;
use super::ordering::Sharing;
use super::{Emitted, Emitter, Id, Scalar, plain};
use crate::Stage;
use crate::ir::{Builder, Function, Input, Op, PerValue, Type, Value};
use crate::layout::{Globals, MISSES, PushConstants};

/// What the whole function does with memory, and the variables for that.
#[derive(Default)]
pub(super) struct State {
    misses_pages: bool,
    /// Whether it moves four dwords of LDS at once, which makes LDS an array of vectors.
    lds_vectors: bool,
    arrays: [Option<Id>; 2],
    missed_page: Option<Id>,
    clock: Option<Id>,
    ended: Option<Id>,
}

impl State {
    pub(super) fn new(function: &Function, live: &PerValue<bool>) -> Self {
        let mut state = Self::default();
        for op in function.values().filter(|&value| live[value]).map(|value| function[value].op) {
            state.lds_vectors |= matches!(op, Op::Memory(Access { space: Space::Lds, bytes: 16, .. }));
            state.misses_pages |= op == Op::PageMiss;
        }
        state
    }
}

impl Emitter<'_> {
    pub(super) fn memory_access(&mut self, access: Access, value: Value, slot: u32) -> Option<Emitted> {
        let active = self.function.args(value)[0];
        match access.kind {
            AccessKind::Load => self.conditional(active, None, slot, |emitter| emitter.access(access, value, slot)),
            _ => self.predicated(active, slot, |emitter| emitter.access(access, value, slot)),
        }
    }

    pub(super) fn memory_operation(&mut self, op: Op, ty: Type, args: &[Value], slot: u32) -> Option<Emitted> {
        match op {
            Op::Fetch => {
                let (address, loaded) = (self.get(args[0], slot, Scalar::U64), self.writer.scalar(plain(ty)));
                let pointer = self.device_pointer(address, loaded, true);
                let operands = [pointer, MemoryAccess::ALIGNED.bits(), if ty == Type::B64 { 8 } else { 4 }];
                return Some(Emitted::new(self.writer.op(Spv::Load, loaded, &operands), plain(ty)));
            }
            Op::Clock => {
                // Vulkan's own clock is optional. This one ticks when it is read, so a loop that waits on it ends.
                let variable = self.zeroed(|state| &mut state.clock);
                let operands =
                    [self.writer.make(Spv::Load, Scalar::U64, &[variable]), self.writer.constant(Scalar::U64, 64)];
                let now = self.writer.make(Spv::IAdd, Scalar::U64, &operands);
                self.writer.statement(Spv::Store, &[variable, now]);
                return Some(Emitted::new(now, Scalar::U64));
            }
            Op::PageMiss => {
                let variable = self.zeroed(|state| &mut state.missed_page);
                let operands = [self.get(args[1], slot, Scalar::U64), self.writer.constant(Scalar::U64, 1)];
                let never_zero = self.writer.make(Spv::BitwiseOr, Scalar::U64, &operands);
                let operands = [
                    self.get(args[0], slot, Scalar::Bool),
                    never_zero,
                    self.writer.make(Spv::Load, Scalar::U64, &[variable]),
                ];
                let latest = self.writer.make(Spv::Select, Scalar::U64, &operands);
                self.writer.statement(Spv::Store, &[variable, latest]);
            }
            Op::Barrier => {
                let [scope, semantics] = [Scope::Workgroup as u32, self.semantics(true)].map(|it| self.writer.word(it));
                self.writer.statement(Spv::ControlBarrier, &[scope, scope, semantics]);
            }
            Op::LaneBarrier { all } => {
                let [scope, semantics] = [Scope::Subgroup as u32, self.semantics(all)].map(|it| self.writer.word(it));
                match self.target.features.subgroup_barriers {
                    true => self.writer.statement(Spv::ControlBarrier, &[scope, scope, semantics]),
                    false => self.writer.statement(Spv::MemoryBarrier, &[scope, semantics]),
                }
            }
            Op::Fence if self.ordering.fences => {
                let semantics =
                    self.semantics(true) | (MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE).bits();
                let operands = [Scope::QueueFamily as u32, semantics].map(|it| self.writer.word(it));
                self.writer.statement(Spv::MemoryBarrier, &operands);
            }
            _ => debug_assert_eq!(op, Op::Fence, "lowering replaces the rest"),
        }
        None
    }

    /// A barrier for `all` kinds of memory orders buffers and images only in a program that stores to them.
    fn semantics(&self, all: bool) -> u32 {
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE;
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, matches!(self.target.stage, Stage::Compute(_)));
        semantics.set(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY, all && self.ordering.stores);
        semantics.bits()
    }

    /// A 64-bit variable that starts as zero.
    fn zeroed(&mut self, field: fn(&mut State) -> &mut Option<Id>) -> Id {
        if let Some(variable) = *field(&mut self.memory) {
            return variable;
        }
        let (variable, zero) = (self.local(Scalar::U64, 1), self.writer.constant(Scalar::U64, 0));
        self.in_prologue(|emitter| emitter.writer.statement(Spv::Store, &[variable, zero]));
        *field(&mut self.memory).insert(variable)
    }

    /// Returns from the shader, reporting the last page that it missed.
    pub(super) fn end(&mut self) {
        if self.memory.misses_pages {
            let variable = self.zeroed(|state| &mut state.missed_page);
            let operands =
                [self.writer.make(Spv::Load, Scalar::U64, &[variable]), self.writer.constant(Scalar::U64, 0)];
            let missed = self.writer.make(Spv::INotEqual, Scalar::Bool, &operands);
            let missed = self.in_real_lanes(missed);
            let merge = self.writer.begin_if(missed);
            let globals = self.input(Input::PushConstant(offset_of!(PushConstants, globals) as u8), 0).id;
            let member = |emitter: &mut Self, offset: Id, scalar| {
                let offset = emitter.writer.make(Spv::UConvert, Scalar::U64, &[offset]);
                let (address, ty) =
                    (emitter.writer.make(Spv::IAdd, Scalar::U64, &[globals, offset]), emitter.writer.scalar(scalar));
                emitter.device_pointer(address, ty, false)
            };
            let (offset, one) = (self.writer.word(offset_of!(Globals, page_misses) as u32), self.writer.word(1));
            let counter = member(self, offset, Scalar::U32);
            let count = self.atomic(Atomic::Add, Type::B32, counter, Scope::QueueFamily, [one; 2]);
            let index = self.with_word(Spv::BitwiseAnd, count.id, MISSES as u32 - 1);
            let offset = self.with_word(Spv::IMul, index, 8);
            let offset = self.with_word(Spv::IAdd, offset, offset_of!(Globals, missed_pages) as u32);
            let report = member(self, offset, Scalar::U64);
            self.writer.statement(Spv::Store, &[report, operands[0], MemoryAccess::ALIGNED.bits(), 8]);
            self.writer.flow_to(merge);
        }
        if self.target.drains_barriers.get() {
            self.drain_barriers();
        }
        self.writer.statement(Spv::Return, &[]);
    }

    /// The number of invocations that have reached the end. The first call clears it, before anything else runs.
    fn ended_count(&mut self) -> Id {
        if let Some(variable) = self.memory.ended {
            return variable;
        }
        let ty = self.writer.scalar(Scalar::U32);
        let variable = self.writer.variable(StorageClass::Workgroup, ty);
        self.in_prologue(|emitter| {
            let [scope, zero] = [Scope::Workgroup as u32, 0].map(|word| emitter.writer.word(word));
            emitter.writer.statement(Spv::AtomicStore, &[variable, scope, zero, zero]);
            emitter.memory_operation(Op::Barrier, Type::Void, &[], 0);
        });
        *self.memory.ended.insert(variable)
    }

    /// A guest wave that has ended does not count at barriers. Here it goes on meeting them until all have ended.
    fn drain_barriers(&mut self) {
        let (count, one) = (self.ended_count(), self.writer.word(1));
        self.atomic(Atomic::Add, Type::B32, count, Scope::Workgroup, [one; 2]);
        let [top, latch, merge] = [(); 3].map(|()| self.writer.id());
        self.writer.flow_to(top);
        self.writer.statement(Spv::LoopMerge, &[merge, latch, 0]);
        self.writer.flow_to(latch);
        self.memory_operation(Op::Barrier, Type::Void, &[], 0);
        let [scope, relaxed, all] =
            [Scope::Workgroup as u32, 0, self.workgroup_size()].map(|word| self.writer.word(word));
        let ended = self.writer.make(Spv::AtomicLoad, Scalar::U32, &[count, scope, relaxed]);
        let done = self.writer.make(Spv::IEqual, Scalar::Bool, &[ended, all]);
        self.writer.statement(Spv::BranchConditional, &[done, merge, top]);
        self.writer.begin(merge);
    }

    pub(super) fn device_pointer(&mut self, address: Id, ty: Id, read_only: bool) -> Id {
        let writer = &mut self.writer;
        let pointer = writer.pointer(StorageClass::PhysicalStorageBuffer, ty);
        if !read_only {
            return writer.op(Spv::ConvertUToPtr, pointer, &[address]);
        }
        let block = writer.block(&[ty], &[0]);
        let block = writer.pointer(StorageClass::PhysicalStorageBuffer, block);
        let operands = [writer.op(Spv::ConvertUToPtr, block, &[address]), writer.word(0)];
        writer.op(Spv::AccessChain, pointer, &operands)
    }

    /// A pointer to a dword or a vector of LDS or scratch, and whether other invocations share it.
    fn array_pointer(&mut self, access: Access, ty: Id, index: Value, slot: u32) -> (Id, bool) {
        let (stage, lds) = (self.target.stage, access.space == Space::Lds);
        let shared = lds && matches!(stage, Stage::Compute(_));
        let class = if shared { StorageClass::Workgroup } else { StorageClass::Private };
        let bytes = if lds { stage.lds_bytes() } else { stage.scratch_bytes() * self.slots };
        let components = if lds && self.memory.lds_vectors { 4 } else { 1 };
        let variable = *self.memory.arrays[usize::from(lds)].get_or_insert_with(|| {
            let shape = [
                self.writer.vector(Scalar::U32, components as usize),
                self.writer.word((bytes / 4 / components).max(1)),
            ];
            let array = self.writer.ty(Spv::TypeArray, &shape);
            self.writer.variable(class, array)
        });
        let (index, mut offset) = match self.function.parts(index) {
            (Op::Alu(Alu::Add), &[rest, constant])
                if components > 1
                    && self.uses.is_none()
                    && !self.escapes[index]
                    && let Some(dwords) = self.function.known(constant).filter(|it| it % 4 == 0) =>
            {
                (rest, dwords as u32 / 4)
            }
            _ => (index, 0),
        };
        if !lds {
            offset = slot * stage.scratch_bytes() / 4;
        }
        let index = self.get(index, slot, Scalar::U32);
        let mut chain = SmallVec::<[Id; 3]>::from_slice(&[variable, index]);
        if components > 1 {
            chain[1] = self.with_word(Spv::ShiftRightLogical, index, 2);
            chain.extend((access.bytes < 16).then(|| self.with_word(Spv::BitwiseAnd, index, 3)));
        }
        if offset > 0 {
            chain[1] = self.with_word(Spv::IAdd, chain[1], offset);
        }
        let pointer = self.writer.pointer(class, ty);
        (self.writer.op(Spv::AccessChain, pointer, &chain), shared)
    }

    fn access(&mut self, access: Access, value: Value, slot: u32) -> Option<Emitted> {
        let args = self.function.args(value);
        let loads = access.kind == AccessKind::Load;
        let (scalar, components) = match (access.bytes, access.kind) {
            (1, _) => (Scalar::U8, 1),
            (2, _) => (Scalar::U16, 1),
            (8, AccessKind::Atomic(_)) => (Scalar::U64, 1),
            (bytes, _) => (Scalar::U32, bytes / 4),
        };
        let ty = self.writer.vector(scalar, components.into());
        let (mut flags, mut extra) = (MemoryAccess::NONE, SmallVec::<[u32; 2]>::new());
        let (pointer, sharing) = if access.space == Space::Host {
            if access.bytes < 4 {
                self.writer.require(
                    [Capability::StorageBuffer8BitAccess, Capability::StorageBuffer16BitAccess]
                        [usize::from(access.bytes / 2)],
                );
            }
            let constant = loads && !access.coherent && (access.scalar || !self.ordering.stores);
            let address = self.get(args[1], slot, Scalar::U64);
            flags |= MemoryAccess::ALIGNED;
            extra.push(self.function.alignment(args[1]).clamp(4, 16).min(u32::from(access.bytes).next_power_of_two()));
            let sharing = self.ordering.sharing(self.function, value, access.coherent);
            (self.device_pointer(address, ty, constant), if constant { Sharing::Private } else { sharing })
        } else {
            let (pointer, shared) = self.array_pointer(access, ty, args[1], slot);
            (pointer, if shared { Sharing::Within(Scope::Workgroup) } else { Sharing::Private })
        };
        flags.set(MemoryAccess::NON_PRIVATE_POINTER, sharing != Sharing::Private);
        if let Sharing::Within(scope) = sharing {
            flags |= if loads { MemoryAccess::MAKE_POINTER_VISIBLE } else { MemoryAccess::MAKE_POINTER_AVAILABLE };
            flags.set(MemoryAccess::VOLATILE, loads && scope == Scope::QueueFamily);
            extra.push(self.writer.word(scope as u32));
        }
        match access.kind {
            AccessKind::Load => {
                let id = self.writer.op(Spv::Load, ty, &[&[pointer, flags.bits()], &*extra].concat());
                let id = if access.bytes < 4 { self.writer.make(Spv::UConvert, Scalar::U32, &[id]) } else { id };
                Some(Emitted { components, ..Emitted::new(id, Scalar::U32) })
            }
            AccessKind::Store => {
                let data: SmallVec<[Id; 4]> = args[2..].iter().map(|&arg| self.get(arg, slot, Scalar::U32)).collect();
                let data = match access.bytes {
                    4 => data[0],
                    bytes => self.writer.op(if bytes < 4 { Spv::UConvert } else { Spv::CompositeConstruct }, ty, &data),
                };
                self.writer.statement(Spv::Store, &[&[pointer, data, flags.bits()], &*extra].concat());
                None
            }
            AccessKind::Atomic(atomic) => {
                let operands = [2, 3].map(|index| self.get(args[index], slot, scalar));
                let scope = if access.space == Space::Lds { Scope::Workgroup } else { Scope::QueueFamily };
                Some(self.atomic(atomic, self.function[args[2]].ty, pointer, scope, operands))
            }
        }
    }

    pub(super) fn atomic(&mut self, atomic: Atomic, ty: Type, pointer: Id, scope: Scope, [a, b]: [Id; 2]) -> Emitted {
        if ty == Type::B64 {
            self.writer.require(Capability::Int64Atomics);
        }
        let (scalar, scope, relaxed) = (plain(ty), self.writer.word(scope as u32), self.writer.word(0));
        let exchange = |emitter: &mut Self, new, expected| {
            emitter.writer.make(Spv::AtomicCompareExchange, scalar, &[pointer, scope, relaxed, relaxed, new, expected])
        };
        let op = match atomic {
            Atomic::Swap => Spv::AtomicExchange,
            Atomic::Add => Spv::AtomicIAdd,
            Atomic::Sub => Spv::AtomicISub,
            Atomic::SMin => Spv::AtomicSMin,
            Atomic::UMin => Spv::AtomicUMin,
            Atomic::SMax => Spv::AtomicSMax,
            Atomic::UMax => Spv::AtomicUMax,
            Atomic::And => Spv::AtomicAnd,
            Atomic::Or => Spv::AtomicOr,
            Atomic::Xor => Spv::AtomicXor,
            Atomic::CompareSwap => return Emitted::new(exchange(self, a, b), scalar),
            _ => {
                // Guess zero, then whatever each failed exchange found.
                let [top, latch, merge, found] = [(); 4].map(|()| self.writer.id());
                let (before, zero) = (self.writer.label, self.writer.constant(scalar, 0));
                self.writer.flow_to(top);
                let guess = self.writer.make(Spv::Phi, scalar, &[zero, before, found, latch]);
                self.writer.statement(Spv::LoopMerge, &[merge, latch, 0]);
                self.writer.flow_to(latch);
                let new = self.update(atomic, ty, [guess, a, b]);
                let (old, type_id) = (exchange(self, new, guess), self.writer.scalar(scalar));
                self.writer.statement(Spv::CopyObject, &[type_id, found, old]);
                let done = self.writer.make(Spv::IEqual, Scalar::Bool, &[found, guess]);
                self.writer.statement(Spv::BranchConditional, &[done, merge, top]);
                self.writer.begin(merge);
                return Emitted::new(found, scalar);
            }
        };
        Emitted::new(self.writer.make(op, scalar, &[pointer, scope, relaxed, a]), scalar)
    }

    /// Emits an atomic's own definition, by recording it over three placeholders.
    pub(super) fn update(&mut self, atomic: Atomic, ty: Type, operands: [Id; 3]) -> Id {
        let builder = Builder::new(1, false, 16);
        builder.enter(0, false);
        let [old, a, b] = [(); 3].map(|()| builder.val(builder.open_phi(ty, true)));
        let result = atomic.update(old, a, b).id;
        let recorded = builder.finish();
        let mut emitted: Vec<_> = operands.map(|id| Emitted::new(id, plain(ty))).to_vec();
        for value in recorded.values().skip(3) {
            let next = match recorded.parts(value) {
                (Op::Alu(alu), args) => {
                    let ty = recorded[args[usize::from(alu == Alu::Select)]].ty;
                    let scalar = |ty| if alu.is_float() { float(ty) } else { plain(ty) };
                    let ids: Vec<_> =
                        args.iter().map(|&arg| self.cast(emitted[arg.0 as usize], scalar(recorded[arg].ty))).collect();
                    self.arithmetic(alu, ty, scalar(ty), &ids)
                }
                _ => Emitted::new(self.writer.constant(plain(ty), recorded.known(value).unwrap_or(0)), plain(ty)),
            };
            emitted.push(next);
        }
        self.cast(emitted[result.0 as usize], plain(ty))
    }
}
