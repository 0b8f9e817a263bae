//! Maps the guest's address spaces to device addresses and arrays of dwords.
//!
//! Afterwards only a load from a group's LDS is predicated: elsewhere an idle lane reads a harmless place. An access to
//! LDS or scratch moves one dword, or in a group's LDS four aligned ones, by the index of the first.

use std::mem::offset_of;

use setebos_rdna2::execute::access as perform;
use setebos_rdna2::micro::{Access, AccessKind, Alu, Atomic, Space, Val};

use super::pages::{Marks, Pages};
use super::vertex::far_corner;
use super::{Target, push_constant};
use crate::Stage;
use crate::ir::{Builder, Input, Op, Type};
use crate::layout::{Globals, PushConstants};

type Data<'m> = [Val<'m>; 4];

struct Lowering<'a, 'm> {
    builder: &'m Builder,
    target: &'a Target<'a>,
    access: Access,
    active: Val<'m>,
    data: Data<'m>,
}

pub(super) fn access<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    marks: &Marks,
    access: Access,
    args: &[Val<'m>],
) -> Data<'m> {
    let data = [2, 3, 4, 5].map(|index| args.get(index).copied().unwrap_or(builder.word(0)));
    let once = access.scalar && access.kind != AccessKind::Load;
    let active = if once { args[0] & args[0].lane_id().eq(0) } else { args[0] };
    let lowering =
        Lowering { builder, target, access: Access { scalar: access.scalar && !once, ..access }, active, data };
    let is_atomic = matches!(access.kind, AccessKind::Atomic(_));
    let alignment = u64::from(access.bytes.min(if is_atomic { 8 } else { 4 }));
    let is_aligned = access.scalar && access.space == Space::Host
        || u64::from(builder.function().alignment(args[1].id)) >= alignment;
    let address = if is_aligned { args[1] } else { args[1] & !(alignment - 1) };
    let result = match access.space {
        Space::Host => lowering.host(address, target.table_address(builder) & !15),
        Space::Global if target.is_flat => {
            lowering.by_dword(|part, n| part.host(address + 4 * n, target.global(builder, offset_of!(Globals, zeros))))
        }
        Space::Global => lowering.paged(&Pages::new(builder, target, args[1], alignment), marks),
        Space::Scratch => lowering.array(address, target.stage.scratch_bytes()),
        Space::Gds => {
            target.module.borrow_mut().uses_gds = true;
            lowering.window(address, target.global(builder, offset_of!(Globals, gds)), 1 << 16)
        }
        Space::Lds if target.module.borrow().lds_bytes_per_group == 0 => {
            lowering.array(address, target.stage.lds_bytes())
        }
        Space::Lds => {
            let group = if target.stage.takes_turns() {
                builder.input(Input::HostGroup).widen()
            } else {
                let [id, count] =
                    [Input::GroupId, Input::GroupCount].map(|input| [0, 1, 2].map(|axis| builder.input(input(axis))));
                ((id[2] * count[1] + id[1]) * count[0] + id[0]).widen()
            };
            let base = push_constant(builder, offset_of!(PushConstants, lds)) + group * target.stage.lds_bytes();
            lowering.window(address, base, target.stage.lds_bytes())
        }
    };
    let read_first = |value: Val<'m>| {
        builder.op(Op::Wave(setebos_rdna2::micro::Wave::ReadLane), Type::B32, &[value, builder.word(0)])
    };
    if once { result.map(read_first) } else { result }
}

impl<'m> Lowering<'_, 'm> {
    fn dwords(&self) -> u32 {
        if matches!(self.access.kind, AccessKind::Atomic(_)) { 1 } else { u32::from(self.access.bytes).div_ceil(4) }
    }

    /// Makes an access for each dword, given its number.
    fn by_dword(&self, mut each: impl FnMut(&Self, u32) -> Data<'m>) -> Data<'m> {
        if self.dwords() == 1 {
            return each(self, 0);
        }
        [0, 1, 2, 3].map(|n| {
            let part = Self { access: Access { bytes: 4, ..self.access }, data: [self.data[n as usize]; 4], ..*self };
            if n < self.dwords() { each(&part, n)[0] } else { self.builder.word(0) }
        })
    }

    /// An idle lane loads from `idle` instead, which should hold zeros.
    fn host(&self, address: Val<'m>, idle: Val<'m>) -> Data<'m> {
        let access = Access { space: Space::Host, ..self.access };
        match access.kind {
            AccessKind::Load => perform(access, self.builder.always(), self.active.select(address, idle), self.data),
            _ => perform(access, self.active, address, self.data),
        }
    }

    /// Whether an address in LDS or scratch is below its size.
    fn is_inside(&self, address: Val<'m>, size: u32) -> Val<'m> {
        let range = self.builder.function().range(address.id, self.target.group_lanes());
        if *range.end() < size { self.builder.always() } else { address.ult(size) }
    }

    /// The index of an address's dword. A constant part stays apart, for the driver to make an offset of.
    fn index(&self, address: Val<'m>, inside: Val<'m>) -> Val<'m> {
        let function = self.builder.function();
        let parts = match function.parts(address.id) {
            (Op::Alu(Alu::Add), &[rest, constant]) if inside.known() == Some(1) => {
                function.known(constant).filter(|bits| bits % 4 == 0).map(|bits| (Val { id: rest, ..address }, bits))
            }
            _ => None,
        };
        drop(function);
        parts.map_or_else(|| address >> 2, |(rest, constant)| (rest >> 2) + constant / 4)
    }

    /// A space of some size that lies in device memory.
    fn window(&self, address: Val<'m>, base: Val<'m>, size: u32) -> Data<'m> {
        self.by_dword(|part, n| {
            let address = address + 4 * n;
            let active = part.active & self.is_inside(address, size);
            Self { active, ..*part }.host(base + address.widen(), base).map(|dword| active.select(dword, 0))
        })
    }

    fn paged(&self, pages: &Pages<'m>, marks: &Marks) -> Data<'m> {
        let stores = self.access.kind != AccessKind::Load;
        let mut module = self.target.module.borrow_mut();
        *(if stores { &mut module.writes_pages } else { &mut module.reads_pages }) = true;
        drop(module);
        pages.touch(self.active, 4 * (self.dwords() - 1), stores.then_some(marks));
        let zeros = self.target.global(self.builder, offset_of!(Globals, zeros));
        self.by_dword(|part, n| {
            let (host, resident) = pages.locate(4 * n);
            Self { active: part.active & resident, ..*part }.host(host, zeros)
        })
    }

    /// LDS or scratch, as an array of dwords.
    fn array(&self, address: Val<'m>, size: u32) -> Data<'m> {
        let Access { kind, space, bytes, .. } = self.access;
        if let (AccessKind::Atomic(atomic), 8) = (kind, bytes) {
            // Only a lane's private copy gets here.
            let [low, high, ..] =
                Self { access: Access { kind: AccessKind::Load, ..self.access }, ..*self }.array(address, size);
            let new = atomic.update(low.pack(high), self.data[0], self.data[1]);
            let store = Access { kind: AccessKind::Store, ..self.access };
            Self { access: store, data: [new.low(), new.high(), low, low], ..*self }.array(address, size);
            return [low, high, low, low];
        }
        let private = space == Space::Scratch || !matches!(self.target.stage, Stage::Compute(_));
        // An idle lane's load from a group's LDS would race with the stores of lanes that are not idle.
        let loading = if private { self.builder.always() } else { self.active };
        if !private && bytes == 16 && self.builder.function().alignment(address.id) == 16 {
            let inside = self.is_inside(address, size);
            let active = if kind == AccessKind::Load { loading } else { self.active & inside };
            let loaded = perform(self.access, active, inside.select(self.index(address, inside), 0), self.data);
            return loaded.map(|dword| inside.select(dword, 0));
        }
        self.by_dword(|part, n| {
            let address = address + 4 * n;
            let inside = self.is_inside(address, size);
            let (active, index) = (part.active & inside, self.index(address, inside));
            let shift = if bytes < 4 { (address & 3) << 3 } else { address.word(0) };
            let dword =
                |kind, active, index, data| perform(Access { kind, bytes: 4, ..part.access }, active, index, data);
            let load = || dword(AccessKind::Load, loading, inside.select(index, 0), part.data)[0];
            let mask = self.builder.word(u32::MAX >> (32 - 8 * u32::from(part.access.bytes)));
            let field = || (part.data[0] & mask) << shift;
            let result = match kind {
                AccessKind::Load => load() >> shift & mask,
                AccessKind::Atomic(atomic) if private => {
                    let old = load();
                    dword(AccessKind::Store, active, index, [atomic.update(old, part.data[0], part.data[1]); 4]);
                    old
                }
                AccessKind::Store if bytes < 4 && private => {
                    dword(kind, active, index, [load() & !(mask << shift) | field(); 4])[0]
                }
                AccessKind::Store if bytes < 4 => {
                    dword(AccessKind::Atomic(Atomic::And), active, index, [!(mask << shift); 4]);
                    dword(AccessKind::Atomic(Atomic::Or), active, index, [field(); 4])[0]
                }
                _ => dword(kind, active, index, part.data)[0],
            };
            let is_corner = space == Space::Lds && bytes >= 4 && matches!(self.target.stage, Stage::Vertex(_));
            [inside.select(result, if is_corner { far_corner(address) } else { address.word(0) }); 4]
        })
    }
}
