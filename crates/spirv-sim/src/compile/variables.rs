//! Gives each variable its home: registers, the workgroup's memory, or a binding.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use rustc_hash::FxHashSet;

use super::types::{Form, Hints, Kind, Member, Ty};
use super::{Compiler, Value};
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{Home, Port, Reg, Resource, Scalar};
use crate::race::{Class, Order, Scope, Semantics};
use crate::{Fault, Slot, limits, program};

/// The homes that have been given out.
#[derive(Default)]
pub(super) struct Homes {
    /// For each variable in registers, the first in the high half and their number in the low.
    pub registers: FxHashSet<u64>,
    shared_bytes: u64,
}

/// Blocks alias each other at the start of the workgroup's memory. Other variables lie beyond this many bytes.
const BLOCK_BYTES: u64 = 1 << 32;

/// Where a storage class lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Registers,
    Descriptors,
    Physical,
    /// Behind a handle. The class is `None` if nothing can write it.
    Memory(Option<Class>),
}

impl Compiler<'_> {
    pub(super) fn space(&self, class: StorageClass) -> Space {
        use StorageClass::*;
        match class {
            UniformConstant => Space::Descriptors,
            PhysicalStorageBuffer => Space::Physical,
            PushConstant | ShaderRecordBufferKHR => Space::Memory(None),
            Uniform | StorageBuffer | AtomicCounter => Space::Memory(Some(Class::Buffer)),
            Workgroup | TaskPayloadWorkgroupEXT => Space::Memory(Some(Class::Workgroup)),
            Image => Space::Memory(Some(Class::Image)),
            Output if self.entry.shares_outputs() => Space::Memory(Some(Class::Output)),
            _ => Space::Registers,
        }
    }

    pub(super) fn variable(&mut self, it: Instruction<'_>) -> Result<()> {
        let Kind::Pointer { class, pointee } = self.ty(it.ty)?.kind else {
            return Err(self.module.not_a(it.ty, "a pointer type"));
        };
        let (pointee, initializer) = match it.op {
            Op::Variable => (pointee, it.id(1).ok()),
            _ => (it.id(1).ok(), it.id(2).ok()),
        };
        let ty = self.ty(pointee.ok_or_else(|| Fault::Unsupported("a variable with no type".into()))?)?;
        let has = |decoration| self.decorations.has(it.result, decoration);
        let mut hints = Hints { coherent: has(Decoration::Coherent) || has(Decoration::Volatile), ..Hints::default() };
        let space = self.space(class);
        let base = match (space, class) {
            (Space::Registers, _) => self.register_variable(it.result, class, &ty)?,
            (Space::Memory(Some(Class::Workgroup | Class::Output)), _) => {
                self.shared_variable(it.result, class, &ty)?
            }
            (_, StorageClass::PushConstant) => self.resource(Resource::PushConstants),
            (_, StorageClass::ShaderRecordBufferKHR) => self.resource(Resource::ShaderRecord),
            _ => {
                let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
                    .map(|decoration| self.decorations.word(it.result, None, decoration).unwrap_or(0));
                hints.descriptors = matches!(ty.kind, Kind::List { form: Form::Array, .. });
                self.resource(Resource::Binding { set, binding })
            }
        };
        let base = self.code.constant(base);
        self.define_with(it, &[base, Reg::ZERO], hints)?;
        match initializer {
            // Shared memory starts as zeros, which is the only value that it may be given.
            Some(initializer) if space == Space::Registers => {
                let (pointer, value) = (self.value(it.result)?, self.value(initializer)?);
                self.store(&pointer, &value.ty, &value.regs, Order::PRIVATE)
            }
            _ => Ok(()),
        }
    }

    fn resource(&mut self, resource: Resource) -> u64 {
        self.code.program.resources.push(resource);
        (self.code.program.resources.len() as u64 - 1) * Resource::STRIDE
    }

    fn name(&self, id: Id) -> String {
        self.decorations.name(id, None).unwrap_or_else(|| self.module.spell(id))
    }

    fn register_variable(&mut self, id: Id, class: StorageClass, ty: &Ty) -> Result<u64> {
        let (first, count) = (self.code.program.registers, self.size_of(ty)? as u32);
        self.code.program.registers += count;
        match self.code.program.variables.last_mut() {
            Some(last) if last.end == first => last.end += count,
            _ => self.code.program.variables.push(first..first + count),
        }
        if !matches!(class, StorageClass::Function | StorageClass::Private) {
            let scalars = self.flatten(ty, Hints::default())?.into_iter().zip(first..);
            let scalars: Vec<_> = scalars.map(|((_, scalar, _), reg)| (Home::Register(Reg(reg)), scalar)).collect();
            self.add_ports(id, class, ty, &scalars);
        }
        let range = u64::from(first) << 32 | u64::from(count);
        self.homes.registers.insert(range);
        Ok(range)
    }

    fn shared_variable(&mut self, id: Id, class: StorageClass, ty: &Ty) -> Result<u64> {
        Fault::check_limit(ty.bytes, BLOCK_BYTES, "bytes in a shared variable")?;
        let aliases = class == StorageClass::Workgroup && self.decorations.has(ty.id, Decoration::Block);
        let start = if aliases { 0 } else { BLOCK_BYTES + self.homes.shared_bytes };
        self.homes.shared_bytes += ty.bytes.next_multiple_of(16);
        Fault::check_limit(self.homes.shared_bytes, limits::BUFFER_BYTES - BLOCK_BYTES, "shared bytes")?;
        if class != StorageClass::Workgroup {
            let scalars = self.flatten(ty, Hints::default())?.into_iter();
            let scalars: Vec<_> =
                scalars.map(|(at, scalar, _)| (Home::Shared(start.wrapping_add(at)), scalar)).collect();
            self.add_ports(id, class, ty, &scalars);
        }
        Ok(self.resource(Resource::Shared { name: self.name(id), bytes: start..start + ty.bytes }))
    }

    fn slot(&self, id: Id, member: Option<u32>) -> Option<Slot> {
        let word = |decoration| self.decorations.word(id, member, decoration);
        let location =
            word(Decoration::Location).map(|at| Slot::Location(at, word(Decoration::Component).unwrap_or(0)));
        word(Decoration::BuiltIn).and_then(BuiltIn::from_u32).map(Slot::BuiltIn).or(location)
    }

    /// A block whose members have slots of their own is a port for each, which runs over all vertices.
    fn add_ports(&mut self, id: Id, class: StorageClass, ty: &Ty, scalars: &[(Home, Scalar)]) {
        use StorageClass::*;
        let block = ty.element(Hints::default()).map_or(ty.clone(), |element| element.ty);
        let whole = |slot| vec![Port { slot, name: self.name(id), scalars: scalars.to_vec() }];
        let ports = match (class, self.slot(id, None), &block.kind) {
            (Input | Output, Some(slot), _) => whole(slot),
            (Input | Output, None, Kind::Struct(members)) if block.scalars > 0 => {
                let port = |(index, member): (u32, &Member)| {
                    let range = member.first_scalar as usize..(member.first_scalar + member.ty.scalars) as usize;
                    let vertices = scalars.chunks(block.scalars as usize);
                    Some(Port {
                        slot: self.slot(block.id, Some(index))?,
                        name: self.decorations.name(block.id, Some(index)).unwrap_or_else(|| self.name(id)),
                        scalars: vertices.flat_map(|vertex| vertex[range.clone()].iter().copied()).collect(),
                    })
                };
                (0..).zip(members).filter(|_| !scalars.is_empty()).filter_map(port).collect()
            }
            (HitAttributeKHR, ..) => whole(Slot::HitAttribute),
            (IncomingRayPayloadKHR | IncomingCallableDataKHR | TaskPayloadWorkgroupEXT, ..) => whole(Slot::Payload),
            _ => Vec::new(),
        };
        let is_task = self.entry.model == Some(ExecutionModel::TaskEXT);
        let program = &mut self.code.program;
        if class != Output && !(class == TaskPayloadWorkgroupEXT && is_task) {
            program.inputs.extend(ports.iter().cloned());
        }
        if matches!(class, Output | IncomingRayPayloadKHR | IncomingCallableDataKHR)
            || class == TaskPayloadWorkgroupEXT && is_task
        {
            program.outputs.extend(ports);
        }
    }

    pub(super) fn pointer_space(&self, pointer: &Value) -> Result<Space> {
        match pointer.ty.kind {
            Kind::Pointer { class, .. } => Ok(self.space(class)),
            _ => Err(Fault::malformed("a pointer is needed")),
        }
    }

    pub(super) fn pointee(&self, pointer: &Value) -> Result<Ty> {
        match pointer.ty.kind {
            Kind::Pointer { pointee: Some(pointee), .. } => self.ty(pointee),
            _ => Err(Fault::malformed("a pointer to a type is needed")),
        }
    }

    pub(super) fn scope(&self, id: Id) -> Result<Scope> {
        Scope::from_word(self.constant(id)? as u32).ok_or_else(|| self.module.not_a(id, "a scope"))
    }

    /// Reads a scope and the semantics, of which only the bits of `mask` count.
    pub(super) fn semantics(&self, scope: Id, semantics: Id, mask: u32) -> Result<Semantics> {
        Ok(Semantics::new(self.scope(scope)?, self.constant(semantics)? as u32 & mask))
    }

    pub(super) fn warn(&mut self, warning: &'static str) {
        self.code.push(program::Op::Warn(warning));
    }
}
