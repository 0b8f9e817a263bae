//! Emits a lowered function as SPIR-V.
//!
//! On the general path an invocation carries several lanes, its *slots*: lane `slot × subgroup size + invocation`.
//! A varying value is then emitted once for each slot, and a uniform one once.

mod arithmetic;
mod hoisting;
mod interface;
mod lanes;
mod memory;
mod ordering;
mod slot_loops;
mod structure;
mod textures;
mod turns;
mod writer;

use rustc_hash::FxHashMap;
use spirv::{Capability, ExecutionMode, ExecutionModel, Op as Spv, StorageClass};

use crate::ir::{BlockId, Function, Op, PerValue, Type, Value};
use crate::limits::{self, MAX_NODES};
use crate::lower::Target;
use crate::{Error, Stage};
use structure::Structure;
use writer::{Id, Scalar, Writer};

/// Universal limits of SPIR-V.
const MAX_IDS: usize = 0x3f_ffff;
const MAX_VARIABLES: usize = 0x7_ffff;

/// An emitted value.
#[derive(Clone, Copy)]
struct Emitted {
    id: Id,
    scalar: Scalar,
    components: u8,
    /// Whether `id` is a variable that holds it, because it is used after the loop that makes it.
    stored: bool,
}

impl Emitted {
    fn new(id: Id, scalar: Scalar) -> Self {
        Self { id, scalar, components: 1, stored: false }
    }
}

struct Emitter<'a> {
    function: &'a Function,
    target: &'a Target<'a>,
    writer: Writer,
    live: PerValue<bool>,
    /// The values that are used outside the loop that makes them.
    escapes: PerValue<bool>,
    /// Where each value's slots start in `emitted`.
    first_slot: PerValue<Option<u32>>,
    emitted: Vec<Emitted>,
    phis: FxHashMap<(Value, u32), Id>,
    /// How often each value is used, if slots are to be looped over.
    uses: Option<std::rc::Rc<PerValue<u32>>>,
    locals: usize,
    slots: u32,
    /// Set on the general path of a compute shader.
    subgroup: Option<u32>,
    interface: interface::Variables,
    memory: memory::State,
    ordering: ordering::Ordering,
    heaps: FxHashMap<Id, Id>,
    /// The variables that say whose turn it is, along each axis.
    turn: Option<[Id; 3]>,
}

pub(crate) fn emit(function: &Function, target: &Target<'_>) -> Result<Vec<u32>, Error> {
    let subgroup = target.module.borrow().subgroup_size;
    let slots = subgroup.map_or(1, |size| (function.lanes() / size).max(1));
    limits::check(function.values().count() * slots as usize, MAX_NODES, "IR nodes")?;
    let (live, structure) = (function.live(), Structure::new(function));
    let loops = slots > 1 && !target.features.native_math;
    let mut emitter = Emitter {
        uses: loops.then(|| slot_loops::count_uses(function, &live).into()),
        function,
        target,
        writer: Writer::new(),
        escapes: structure.escapes(function, &live),
        memory: memory::State::new(function, &live),
        ordering: ordering::Ordering::new(function, &live, target.drains_barriers.get()),
        live,
        first_slot: function.table(None),
        emitted: Vec::new(),
        phis: FxHashMap::default(),
        locals: 0,
        slots,
        subgroup,
        interface: interface::Variables::default(),
        heaps: FxHashMap::default(),
        turn: None,
    };
    let first = emitter.writer.id();
    emitter.writer.begin(first);
    emitter.begin_interface();
    emitter.hoist_above_barriers();
    structure.emit(&mut emitter)?;
    if target.stage.takes_turns() {
        emitter.take_turns();
    }
    let model = emitter.declare_modes();

    let (writer, features) = (emitter.writer, target.features);
    limits::check(writer.ids(), MAX_IDS, "SPIR-V values")?;
    limits::check(emitter.locals, MAX_VARIABLES, "SPIR-V variables")?;
    if writer.requires(Capability::Float64) && !features.float64 {
        return Err(Error::Unsupported("shaderFloat64"));
    }
    if writer.requires(Capability::Int64Atomics) && !features.int64_atomics {
        return Err(Error::Unsupported("shaderBufferInt64Atomics"));
    }
    Ok(writer.finish(model, first))
}

/// The type in which bits are kept when nothing suggests another.
fn plain(ty: Type) -> Scalar {
    match ty {
        Type::Bool => Scalar::Bool,
        Type::B64 => Scalar::U64,
        _ => Scalar::U32,
    }
}

impl Emitter<'_> {
    fn slots_of(&self, value: Value) -> u32 {
        if self.function[value].varying { self.slots } else { 1 }
    }

    fn local(&mut self, scalar: Scalar, components: usize) -> Id {
        self.locals += 1;
        let ty = self.writer.vector(scalar, components);
        self.writer.variable(StorageClass::Function, ty)
    }

    /// Writes code at the start of the function, from where it reaches everything.
    fn in_prologue<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let code = std::mem::take(&mut self.writer.code);
        let result = write(self);
        let added = std::mem::replace(&mut self.writer.code, code);
        self.writer.prologue.extend(added);
        result
    }

    /// A value in the type that it was made in.
    fn natural(&mut self, value: Value, slot: u32) -> Emitted {
        let node = self.function[value];
        match (node.op, self.first_slot[value]) {
            (_, Some(first)) => {
                let found = self.emitted[(first + slot.min(self.slots_of(value) - 1)) as usize];
                if !found.stored {
                    return found;
                }
                let ty = self.writer.vector(found.scalar, found.components.into());
                Emitted { id: self.writer.op(Spv::Load, ty, &[found.id]), stored: false, ..found }
            }
            (Op::Input(_), None) => {
                self.in_prologue(|emitter| emitter.define(value));
                self.natural(value, slot)
            }
            _ => Emitted::new(
                self.writer.constant(plain(node.ty), self.function.known(value).unwrap_or(0)),
                plain(node.ty),
            ),
        }
    }

    fn cast(&mut self, value: Emitted, scalar: Scalar) -> Id {
        if value.scalar == scalar { value.id } else { self.writer.make(Spv::Bitcast, scalar, &[value.id]) }
    }

    fn get(&mut self, value: Value, slot: u32, scalar: Scalar) -> Id {
        if let Some(bits) = self.function.known(value) {
            return self.writer.constant(scalar, bits);
        }
        let natural = self.natural(value, slot);
        self.cast(natural, scalar)
    }

    fn phi_variable(&mut self, phi: Value, slot: u32) -> Id {
        if let Some(&variable) = self.phis.get(&(phi, slot)) {
            return variable;
        }
        let variable = self.local(plain(self.function[phi].ty), 1);
        self.phis.insert((phi, slot), variable);
        variable
    }

    fn block(&mut self, block: BlockId) {
        if let Some(uses) = self.uses.clone() {
            return self.block_in_loops(block, &uses);
        }
        for value in self.function.blocks[block].values() {
            if self.live[value] && !self.function[value].op.floats() && self.first_slot[value].is_none() {
                self.define(value);
            }
        }
    }

    /// Gives the phis of a block their values for one edge.
    fn edge(&mut self, from: BlockId, to: BlockId, phis: &[Value]) {
        let Some(index) = self.function.blocks[to].predecessors.iter().position(|&block| block == from) else { return };
        for &phi in phis {
            let arg = self.function.args(phi)[index];
            for slot in 0..if self.function[arg].op == Op::Undef { 0 } else { self.slots_of(phi) } {
                let operands = [self.phi_variable(phi, slot), self.get(arg, slot, plain(self.function[phi].ty))];
                self.writer.statement(Spv::Store, &operands);
            }
        }
    }

    fn define(&mut self, value: Value) {
        let mut results = smallvec::SmallVec::<[Emitted; 8]>::new();
        for slot in 0..self.slots_of(value) {
            let Some(mut result) = self.compute(value, slot) else { continue };
            if self.escapes[value] {
                let variable = self.local(result.scalar, result.components.into());
                self.writer.statement(Spv::Store, &[variable, result.id]);
                (result.id, result.stored) = (variable, true);
            }
            results.push(result);
        }
        self.first_slot[value] = (!results.is_empty()).then_some(self.emitted.len() as u32);
        self.emitted.extend(results);
    }

    fn compute(&mut self, value: Value, slot: u32) -> Option<Emitted> {
        let ((op, args), ty) = (self.function.parts(value), self.function[value].ty);
        Some(match op {
            Op::Phi => {
                let variable = self.phi_variable(value, slot);
                Emitted::new(self.writer.make(Spv::Load, plain(ty), &[variable]), plain(ty))
            }
            Op::Alu(alu) => self.alu(alu, args, slot),
            Op::Extract(index) => match self.natural(args[0], slot) {
                whole if index >= whole.components => Emitted::new(self.writer.word(0), Scalar::U32),
                whole if whole.components == 1 => whole,
                whole => Emitted::new(
                    self.writer.make(Spv::CompositeExtract, whole.scalar, &[whole.id, index.into()]),
                    whole.scalar,
                ),
            },
            Op::Input(input) => self.input(input, slot),
            Op::Wave(wave) => self.wave(wave, args, slot),
            Op::Present(half) => self.present(half),
            Op::Vote => self.vote(args[0]),
            Op::Derivative { y } => {
                self.writer.require(Capability::DerivativeControl);
                let operand = self.get(args[0], slot, Scalar::F32);
                Emitted::new(
                    self.writer.make(if y { Spv::DPdyFine } else { Spv::DPdxFine }, Scalar::F32, &[operand]),
                    Scalar::F32,
                )
            }
            Op::Texture(texture) => return self.texture(texture, value, slot),
            Op::Output(output, component) => return self.output(output, component, args),
            Op::Demote => {
                self.writer.require(Capability::DemoteToHelperInvocation);
                return self.predicated(args[0], slot, |emitter| {
                    emitter.writer.statement(Spv::DemoteToHelperInvocation, &[]);
                    None
                });
            }
            Op::Memory(access) => return self.memory_access(access, value, slot),
            _ => return self.memory_operation(op, ty, args, slot),
        })
    }

    /// Emits code for the lanes where `active` holds. The others get zero.
    fn predicated(
        &mut self,
        active: Value,
        slot: u32,
        body: impl FnOnce(&mut Self) -> Option<Emitted>,
    ) -> Option<Emitted> {
        let real = self.is_real_lane();
        self.conditional(active, real, slot, body)
    }

    /// Emits code for the invocations where `active` and `real` hold. The others get zero.
    fn conditional(
        &mut self,
        active: Value,
        real: Option<Id>,
        slot: u32,
        body: impl FnOnce(&mut Self) -> Option<Emitted>,
    ) -> Option<Emitted> {
        if self.function.known(active) == Some(1) && real.is_none() {
            return body(self);
        }
        let active = self.get(active, slot, Scalar::Bool);
        let condition = real.map_or(active, |real| self.writer.make(Spv::LogicalAnd, Scalar::Bool, &[active, real]));
        let skipped = self.writer.label;
        let merge = self.writer.begin_if(condition);
        let (result, last) = (body(self), self.writer.label);
        self.writer.flow_to(merge);
        result.map(|result| {
            let (ty, mut zero) =
                (self.writer.vector(result.scalar, result.components.into()), self.writer.constant(result.scalar, 0));
            if result.components > 1 {
                zero = self.writer.constant_vector(ty, &[zero; 4][..result.components.into()]);
            }
            Emitted { id: self.writer.op(Spv::Phi, ty, &[result.id, last, zero, skipped]), ..result }
        })
    }

    fn workgroup_size(&self) -> u32 {
        let Stage::Compute(compute) = self.target.stage else { return 1 };
        self.subgroup
            .map_or(compute.thread_count(), |size| compute.thread_count().div_ceil(self.function.lanes()) * size)
    }

    fn declare_modes(&mut self) -> ExecutionModel {
        let size = self.workgroup_size();
        let (stage, writer) = (self.target.stage, &mut self.writer);
        let mode = setebos_rdna2::initial_mode(stage.rsrc1());
        let used = [writer.requires(Capability::Float16), true, writer.requires(Capability::Float64)];
        // Halves are computed in single precision, and their denormals kept in any mode.
        let widths = [(16, true), (32, mode >> 4 & 3 != 0), (64, mode >> 6 & 3 != 0)];
        for (((width, denormals), controls), used) in
            widths.into_iter().zip(self.target.features.float_controls).zip(used)
        {
            let choices = [
                (denormals && controls.preserve_denormals, Capability::DenormPreserve, ExecutionMode::DenormPreserve),
                (
                    !denormals && width == 32 && controls.flush_denormals,
                    Capability::DenormFlushToZero,
                    ExecutionMode::DenormFlushToZero,
                ),
                (
                    controls.preserve_specials,
                    Capability::SignedZeroInfNanPreserve,
                    ExecutionMode::SignedZeroInfNanPreserve,
                ),
                (controls.round_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
            ];
            for (_, capability, mode) in choices.into_iter().filter(|(chosen, ..)| *chosen && used) {
                writer.require(capability);
                writer.mode(mode, &[width]);
            }
        }
        match stage {
            Stage::Compute(_) => {
                writer.mode(ExecutionMode::LocalSize, &[size, 1, 1]);
                ExecutionModel::GLCompute
            }
            Stage::Vertex(vertex) if vertex.tessellator.is_some() => ExecutionModel::TessellationEvaluation,
            Stage::Vertex(_) => ExecutionModel::Vertex,
            Stage::Pixel(pixel) => {
                const DEPTH_BEFORE_SHADER: u32 = 1 << 12;
                writer.mode(ExecutionMode::OriginUpperLeft, &[]);
                if pixel.db_shader_control & DEPTH_BEFORE_SHADER != 0 {
                    writer.mode(ExecutionMode::EarlyFragmentTests, &[]);
                }
                ExecutionModel::Fragment
            }
        }
    }
}
