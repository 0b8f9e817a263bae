//! Loads, stores and atomics.

use super::{Invocation, Machine};
use crate::alu::ones;
use crate::device::Location;
use crate::error::Result;
use crate::program::{Access, AccessKind, Query, Reg, Resource};
use crate::provenance::{Tag, Use, propagate};
use crate::race::{Class, Event};
use crate::{Binding, BindingPoint, BufferId, Fault, Place};

/// The offset of a texel that is outside its image. An access to it does nothing.
pub(super) const NO_TEXEL: u64 = u64::MAX;

/// What a handle leads to.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    pub start: Location,
    pub size: u64,
    pub binding: Option<&'a Binding>,
}

impl<'a> Machine<'a> {
    fn resource(&self, handle: u64) -> Option<&'a Resource> {
        self.program.resources.get((handle / Resource::STRIDE) as usize)
    }

    fn binding_point(&self, handle: u64) -> Option<BindingPoint> {
        let &Resource::Binding { set, binding } = self.resource(handle)? else { return None };
        Some(BindingPoint { set, binding, element: handle as u32 })
    }

    pub(super) fn describe(&self, handle: u64) -> String {
        match self.resource(handle) {
            Some(Resource::PushConstants) => "the push constants".into(),
            Some(Resource::ShaderRecord) => "the shader record".into(),
            Some(Resource::Shared { name, .. }) => name.clone(),
            _ => self.binding_point(handle).map_or("an invalid pointer".into(), |point| point.to_string()),
        }
    }

    #[inline]
    pub fn window(&mut self, handle: u64) -> Result<Window<'a>> {
        if let Some(&window) = self.windows.get(&handle) {
            return Ok(window);
        }
        let window = self.open_window(handle)?;
        Ok(*self.windows.entry(handle).or_insert(window))
    }

    #[cold]
    fn open_window(&mut self, handle: u64) -> Result<Window<'a>> {
        let binding = self.binding_point(handle).and_then(|point| self.dispatch.bindings.get(&point));
        let (start, size) = match (self.resource(handle), binding) {
            (_, Some(Binding::Buffer { start, size, .. })) => (Some(*start), *size),
            (_, Some(Binding::Tensor { start, .. })) => (Some(*start), None),
            (_, Some(Binding::Image(image, _))) => (Some(image.check().map(|()| image.start)?), None),
            (_, Some(Binding::Sampler(_))) => (Some(BufferId::SHARED.at(0)), Some(0)),
            (Some(Resource::PushConstants), _) => (self.dispatch.push_constants, None),
            (Some(Resource::ShaderRecord), _) => (self.dispatch.shader_record, None),
            (Some(Resource::Shared { bytes, .. }), _) => {
                (Some(BufferId::SHARED.at(bytes.start)), Some(bytes.end - bytes.start))
            }
            _ => (None, None),
        };
        let start = start.map_or_else(|| self.missing(self.describe(handle)), Ok)?;
        let size = size.unwrap_or(self.device.room(start));
        Ok(Window { start: self.device.locate(start, size)?, size, binding })
    }

    /// What stands in for an input that was not given, if anything may.
    pub fn missing(&mut self, name: String) -> Result<Place> {
        if self.dispatch.assume_unknown { Ok(self.device.stand_in(name)?.at(0)) } else { Err(Fault::Missing(name)) }
    }

    /// Passes over a stray access, if the dispatch allows it or only an unknown input led to it.
    pub(super) fn tolerate(&mut self, fault: Fault, uncertain: bool) -> Result<()> {
        let is_stray = matches!(fault, Fault::WildPointer { .. } | Fault::OutOfBounds { .. });
        if uncertain && (is_stray || matches!(fault, Fault::Missing(_))) {
            self.warn("an access that depends on an unknown input leads nowhere");
        } else if is_stray && self.dispatch.robust {
            self.warn("an access is out of bounds");
        } else {
            return Err(fault);
        }
        Ok(())
    }

    pub(super) fn use_pointer(
        &mut self,
        it: &Invocation,
        reg: Reg,
        range: (u64, u8),
        at: Option<Location>,
        writes: bool,
    ) {
        if self.dispatch.provenance {
            let ((address, bytes), tag, target) = (range, it.tag(reg), at.map(|at| at.place().buffer));
            self.uses.pointer(
                tag,
                Use { pc: it.at(), address, bytes, target, writes, uncertain: it.assumes || tag.unknown },
            );
        }
    }

    #[inline]
    pub(super) fn use_descriptor(&mut self, it: &Invocation, handle: Reg) {
        let tag = it.tag(handle);
        if tag.has_terms()
            && let Some(point) = self.binding_point(it[handle])
        {
            self.uses.descriptor(point, tag, it.at(), it.assumes || tag.unknown);
        }
    }

    #[inline]
    pub(super) fn within(&mut self, handle: u64, offset: u64, bytes: u8) -> Result<Location> {
        let Window { start, size, .. } = self.window(handle)?;
        if offset < size && size - offset >= bytes.into() {
            return Ok(start.plus(offset));
        }
        Err(Fault::OutOfBounds { what: self.describe(handle), offset: offset as i64, size })
    }

    #[inline]
    pub(super) fn access<const TRACK: bool>(&mut self, access: &Access, it: &mut Invocation) -> Result<()> {
        let (address, bytes) = (it[access.address].wrapping_add(access.offset), access.bytes);
        let at = match access.handle {
            Some(handle) => {
                self.use_descriptor(it, handle);
                self.within(it[handle], address, bytes)
            }
            None => self.device.physical(address, bytes),
        };
        let outcome = at.and_then(|at| self.transfer::<TRACK>(access, at, it).map(|()| at));
        let unknown = TRACK && (it.tag(access.address).unknown || it.tag(access.handle.unwrap_or(Reg::ZERO)).unknown);
        if TRACK && access.handle.is_none() {
            let at = outcome.as_ref().ok().copied();
            self.use_pointer(it, access.address, (address, bytes), at, access.kind != AccessKind::Load);
        }
        if let Err(mut fault) = outcome {
            if let Fault::WildPointer { .. } = fault {
                fault = Fault::WildPointer { address, bytes };
            }
            if address != NO_TEXEL || access.order.is_none_or(|order| order.class != Class::Image) {
                self.tolerate(fault, unknown || it.assumes)?;
            }
            if access.kind != AccessKind::Store {
                it.set(access.result, 0, if unknown || it.assumes { Tag::UNKNOWN } else { Tag::NONE });
            }
        } else if unknown && access.kind != AccessKind::Store {
            it.tags[access.result.index()].unknown = true;
        }
        Ok(())
    }

    #[inline]
    fn transfer<const TRACK: bool>(&mut self, access: &Access, at: Location, it: &mut Invocation) -> Result<()> {
        let Access { kind, bytes, result, operand, mut semantics, .. } = *access;
        let reads = kind != AccessKind::Store;
        if reads {
            it.regs[result.index()] = self.device.load(at, bytes, self.host)?;
            if TRACK {
                it.tags[result.index()] = self.device.tag(at, bytes, self.host)?;
            }
        }
        let written = match kind {
            AccessKind::Load => None,
            // A helper's stores reach no memory.
            _ if it[Reg::HELPER] != 0 => None,
            AccessKind::CompareExchange { expected, unequal } if it[result] != it[expected] => {
                semantics = unequal;
                None
            }
            AccessKind::Update(alu) => {
                let (values, mut tag) = ([it[result], it[operand], 0], Tag::NONE);
                propagate(alu, 8 * bytes, values, [it.tag(result), it.tag(operand), &Tag::NONE], &mut tag);
                Some((alu.evaluate(8 * bytes, values), tag))
            }
            _ => Some((it[operand], *it.tag(operand))),
        };
        if let Some((value, tag)) = &written {
            self.store(at, bytes, *value, tag)?;
        }
        if let Some(order) = access.order.filter(|_| reads || written.is_some()) {
            let event = Event { pc: it.at(), at, bytes, reads, writes: written.is_some(), order, semantics };
            self.observe(it, event);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn observe(&mut self, it: &mut Invocation, event: Event) {
        if let Some(detector) = self.detector.as_mut().filter(|_| !self.explorer.is_exploring()) {
            detector.access(&mut it.clock, event, &self.program.sites);
        }
    }

    pub fn load(&mut self, at: Location, bytes: u8) -> Result<(u64, Tag)> {
        let tag = if self.dispatch.provenance { self.device.tag(at, bytes, self.host)? } else { Tag::NONE };
        Ok((self.device.load(at, bytes, self.host)?, tag))
    }

    #[inline]
    pub fn store(&mut self, at: Location, bytes: u8, value: u64, tag: &Tag) -> Result<()> {
        if self.dispatch.provenance {
            if self.explorer.is_exploring() {
                let (old, tag) = self.load(at, bytes)?;
                self.explorer.journal.push((at, bytes, old, tag));
            }
            self.device.set_tag(at, bytes, tag, self.host)?;
        }
        self.device.store(at, bytes, value, self.host)
    }

    pub(super) fn query(&mut self, to: Reg, handle: Reg, query: Query, it: &mut Invocation) -> Result<()> {
        self.use_descriptor(it, handle);
        let window = self.window(it[handle])?;
        let answer = match (query, window.binding) {
            (_, None) => None,
            (Query::ArrayLength { start, stride }, Some(Binding::Buffer { array_length, .. })) => {
                Some(array_length.map_or(window.size.saturating_sub(start.into()) / u64::from(stride), u64::from))
            }
            (Query::TensorSize(axis), Some(Binding::Tensor { shape, .. })) if it[axis] < shape.len() as u64 => {
                Some(shape[it[axis] as usize])
            }
            _ => return Err(self.wrong_kind(it[handle])),
        };
        it.set(to, answer.unwrap_or(0).min(ones(32)), if answer.is_some() { Tag::NONE } else { Tag::UNKNOWN });
        Ok(())
    }

    pub(super) fn wrong_kind(&self, handle: u64) -> Fault {
        Fault::Input(format!("{} is not of the kind that the shader uses", self.describe(handle)))
    }
}
