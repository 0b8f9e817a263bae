//! Maps the guest's address spaces to device addresses and arrays of dwords.
//!
//! Afterwards a load is never predicated: an idle lane reads a harmless place. An access to LDS or scratch moves one
//! dword, by its index.

use std::mem::offset_of;

use setebos_rdna2::execute::access as perform;
use setebos_rdna2::micro::{Access, AccessKind, Atomic, Space, Val};

use super::vertex::far_corner;
use super::{Target, push_constant};
use crate::Stage;
use crate::ir::{Builder, Input, Op, Type};
use crate::layout::{Globals, LEAF_PAGES, PAGE_SHIFT, PageTableLeaf, PushConstants, ROOT_LEAVES};

type Data<'m> = [Val<'m>; 4];

struct Lowering<'a, 'm> {
    builder: &'m Builder,
    target: &'a Target<'a>,
    access: Access,
    active: Val<'m>,
    data: Data<'m>,
}

pub(super) fn access<'m>(builder: &'m Builder, target: &Target<'_>, access: Access, args: &[Val<'m>]) -> Data<'m> {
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
        Space::Global => lowering.paged(address),
        Space::Scratch => lowering.array(address, target.stage.scratch_bytes()),
        Space::Gds => {
            target.module.borrow_mut().uses_gds = true;
            lowering.window(address, target.global(builder, offset_of!(Globals, gds)), 1 << 16)
        }
        Space::Lds if target.module.borrow().lds_bytes_per_group == 0 => {
            lowering.array(address, target.stage.lds_bytes())
        }
        Space::Lds => {
            let [id, count] =
                [Input::GroupId, Input::GroupCount].map(|input| [0, 1, 2].map(|axis| builder.input(input(axis))));
            let group = ((id[2] * count[1] + id[1]) * count[0] + id[0]).widen();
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

    fn host(&self, address: Val<'m>, harmless: Val<'m>) -> Data<'m> {
        let access = Access { space: Space::Host, ..self.access };
        if access.kind != AccessKind::Load {
            return perform(access, self.active, address, self.data);
        }
        let loaded = perform(access, self.builder.always(), self.active.select(address, harmless), self.data);
        loaded.map(|dword| self.active.select(dword, 0))
    }

    /// A space of some size that lies in device memory.
    fn window(&self, address: Val<'m>, base: Val<'m>, size: u32) -> Data<'m> {
        self.by_dword(|part, n| {
            let address = address + 4 * n;
            Self { active: part.active & address.ult(size), ..*part }.host(base + address.widen(), base)
        })
    }

    /// Gives the device address of a guest address, and whether its page is resident.
    fn translate(&self, address: Val<'m>) -> (Val<'m>, Val<'m>) {
        let (builder, page) = (self.builder, (address >> PAGE_SHIFT).low());
        let fetch = |table: Val<'m>, index: Val<'m>| builder.op(Op::Fetch, Type::B64, &[table + (index << 3).widen()]);
        let root = self.target.global(builder, offset_of!(Globals, root));
        let leaf = fetch(root, page.bits(LEAF_PAGES.ilog2(), ROOT_LEAVES.ilog2()));
        let page = page.bits(0, LEAF_PAGES.ilog2());
        let start = fetch(leaf, page);
        builder.op(Op::PageMiss, Type::Void, &[self.active & start.eq(0), address]);
        if self.access.kind != AccessKind::Load {
            let word = leaf + offset_of!(PageTableLeaf, dirty) as u64 + (page >> 5 << 2).widen();
            let bit = builder.word(1) << page;
            // A stale answer only repeats the atomic.
            let clean = (builder.op(Op::Fetch, Type::B32, &[word]) & bit).eq(0);
            let mark = Access {
                kind: AccessKind::Atomic(Atomic::Or),
                space: Space::Host,
                bytes: 4,
                coherent: false,
                scalar: false,
            };
            perform(mark, self.active & start.ne(0) & clean, word, [bit; 4]);
        }
        (start + address.low().bits(0, PAGE_SHIFT).widen(), start.ne(0))
    }

    /// Several dwords lie on two pages at most: the first's and the last's.
    fn paged(&self, address: Val<'m>) -> Data<'m> {
        let mut module = self.target.module.borrow_mut();
        *(if self.access.kind == AccessKind::Load { &mut module.reads_pages } else { &mut module.writes_pages }) = true;
        drop(module);
        let last = self.dwords() - 1;
        let first = self.translate(address);
        let second = if last == 0 { first } else { self.translate(address + 4 * last) };
        let zeros = self.target.global(self.builder, offset_of!(Globals, zeros));
        self.by_dword(|part, n| {
            let (host, resident) = match n {
                0 => first,
                _ if n == last => second,
                _ => {
                    let stays = address.low().bits(0, PAGE_SHIFT).ult((1 << PAGE_SHIFT) - 4 * n);
                    (stays.select(first.0 + 4 * n, second.0 - 4 * (last - n)), stays.select(first.1, second.1))
                }
            };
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
        self.by_dword(|part, n| {
            let address = address + 4 * n;
            let (active, index, shift) = (part.active & address.ult(size), address >> 2, (address & 3) << 3);
            let dword =
                |kind, active, index, data| perform(Access { kind, bytes: 4, ..part.access }, active, index, data);
            let load =
                || dword(AccessKind::Load, self.builder.always(), address.ult(size).select(index, 0), part.data)[0];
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
            [address.ult(size).select(result, if is_corner { far_corner(address) } else { address.word(0) }); 4]
        })
    }
}
