//! DS instructions.

use super::memory::{Data, access, gather, scatter};
use super::{Context, lanes};
use crate::instruction::{DataShareFields, Operand};
use crate::micro::{Access, AccessKind, Atomic, Op, Register, Space, Type, Val, Wave};
use crate::opcode::{DataShare, Transfer, takes_two_operands};

struct Share<'a, 'm> {
    context: Context<'m>,
    fields: &'a DataShareFields,
}

pub(super) fn execute(context: Context<'_>, meaning: DataShare, fields: &DataShareFields) {
    let share = Share { context, fields };
    let (active, offset) = (context.exec(), u32::from(fields.offset));
    let address = context.dword(fields.address, 0);
    match meaning {
        DataShare::Single { transfer, returns } => share.single(&transfer, returns, address + offset),
        DataShare::Pair(transfer, stride) => share.pair(&transfer, address, stride),
        DataShare::FromMemory(transfer) => share.update_from_memory(&transfer, address),
        DataShare::ByLane(kind) => {
            let transfer = Transfer { kind: Some(kind), size: 4, formatted: false, signed: false, half: None };
            let base = if fields.gds { context.word(0) } else { context.read(Register::M0) & 0xffff };
            share.single(&transfer, kind == AccessKind::Load, base + offset + (base.lane_id() << 2));
        }
        DataShare::Counter(atomic) => {
            let exec = [Register::EXEC_LO, Register::EXEC_HI].into_iter().take(context.lanes() as usize / 32);
            let halves = exec.map(|half| context.read(half).pop_count());
            let count = halves.fold(context.word(0), |sum, half| sum + half);
            let base = if fields.gds { context.word(0) } else { context.read(Register::M0) & 0xffff };
            share.once(atomic, base + offset, count);
        }
        DataShare::OrderedCount => {
            let atomic = if offset >> 12 & 3 == 1 { Atomic::Swap } else { Atomic::Add };
            share.once(atomic, context.word(offset & 0xfc), address.first_lane(active));
        }
        DataShare::ConditionalExchange => {
            let old = [0, 1].map(|index| {
                let (data, at) = (context.dword(fields.data[0], index), ((address + offset) & 0xfff8) + 4 * index);
                let keep = data.bit(31).select(-1, 0);
                let operands = [keep, data & keep & 0x7fff_ffff, keep, keep];
                share.access(AccessKind::Atomic(Atomic::MaskOr), 4, active, at, operands)[0]
            });
            context.set(fields.dst, old[0].pack(old[1]));
        }
        DataShare::Swizzle => {
            let (span, from) = lanes::swizzle(address.lane_id(), fields.offset);
            context.set(fields.dst, lanes::shuffle_active(context, address, span, from));
        }
        // Even in wave64, these two work within each half.
        DataShare::Gather => {
            let data = context.dword(fields.data[0], 0);
            context.set(fields.dst, lanes::shuffle_active(context, data, 32, (address + offset) >> 2));
        }
        DataShare::Scatter => context.set(fields.dst, share.scatter_lanes((address + offset).bits(2, 5))),
        DataShare::WaveSync(_) | DataShare::Nop => {}
    }
}

impl<'m> Share<'_, 'm> {
    /// M0 gives the part of GDS in use: its start in the high half.
    fn access(&self, kind: AccessKind, bytes: u8, active: Val<'m>, address: Val<'m>, data: Data<'m>) -> Data<'m> {
        let (space, address) = match self.fields.gds {
            true => (Space::Gds, address + (self.context.read(Register::M0) >> 16)),
            false => (Space::Lds, address),
        };
        access(Access { kind, space, bytes, coherent: self.fields.gds, scalar: false }, active, address, data)
    }

    fn single(&self, transfer: &Transfer, returns: bool, address: Val<'m>) {
        let (context, fields) = (self.context, self.fields);
        let Some(kind) = transfer.kind else { return };
        let mut data = gather(context, transfer, fields.data[0]);
        if takes_two_operands(kind) {
            data[1] = context.value(fields.data[1], transfer.dwords());
            // Unlike the other families, DS puts the value to compare with first.
            if matches!(kind, AccessKind::Atomic(Atomic::CompareSwap | Atomic::FloatCompareSwap)) {
                data.swap(0, 1);
            }
        }
        let result = self.access(kind, transfer.size, context.exec(), address, data);
        if returns {
            scatter(context, transfer, fields.dst, result);
        }
    }

    fn pair(&self, transfer: &Transfer, address: Val<'m>, stride: u8) {
        let (context, fields) = (self.context, self.fields);
        let Some(kind) = transfer.kind else { return };
        let [first, second] = fields.offset.to_le_bytes().map(u32::from);
        if transfer.size == 8 && stride == 1 && second == first + 1 && !matches!(kind, AccessKind::Atomic(_)) {
            // Compilers move a vector this way, and a host is much faster at moving it whole.
            let [[x, y, ..], [z, w, ..]] = fields.data.map(|data| gather(context, transfer, data));
            let result = self.access(kind, 16, context.exec(), address + 8 * first, [x, y, z, w]);
            if kind == AccessKind::Load {
                scatter(context, &Transfer { size: 16, ..*transfer }, fields.dst, result);
            }
            return;
        }
        let results = [0, 1].map(|index| {
            let offset = u32::from(fields.offset.to_le_bytes()[index]) * u32::from(transfer.size) * u32::from(stride);
            let data = gather(context, transfer, fields.data[index]);
            self.access(kind, transfer.size, context.exec(), address + offset, data)
        });
        for (index, result) in (0..).zip(results).filter(|_| kind != AccessKind::Store) {
            let first = Operand::vector((u32::from(fields.dst.0) + index * transfer.dwords()) & 255);
            scatter(context, transfer, first, result);
        }
    }

    /// The other address is a signed distance in dwords, from the offset or else from the address's high bits.
    fn update_from_memory(&self, transfer: &Transfer, address: Val<'m>) {
        let Some(kind) = transfer.kind else { return };
        let (active, offset) = (self.context.exec(), self.context.word(self.fields.offset.into()));
        let distance = offset.bit(15).select(address.sar(17), offset.signed_bits(0, 15));
        let address = address & 0x1_ffff;
        let [low, high, ..] =
            self.access(AccessKind::Load, transfer.size, active, address + (distance << 2), [address; 4]);
        let operand = if transfer.size == 8 { low.pack(high) } else { low };
        self.access(kind, transfer.size, active, address, [operand; 4]);
    }

    /// One atomic for the wave, whose result every active lane gets.
    fn once(&self, atomic: Atomic, address: Val<'m>, operand: Val<'m>) {
        let (active, lane) = (self.context.exec(), operand.lane_id());
        let first = active & lane.eq(lane.first_lane(active));
        let [old, ..] = self.access(AccessKind::Atomic(atomic), 4, first, address, [operand; 4]);
        self.context.set(self.fields.dst, old.first_lane(active));
    }

    /// Each lane looks for the highest lane that sends to it.
    fn scatter_lanes(&self, target: Val<'m>) -> Val<'m> {
        let context = self.context;
        let (data, lane) = (context.dword(self.fields.data[0], 0), target.lane_id());
        let senders = |bit: Val<'m>| {
            let half = |half| context.apply(Op::Wave(Wave::Ballot(half)), Type::B32, &[bit.id]);
            if context.wave64 { lane.bit(5).select(half(1), half(0)) } else { half(0) }
        };
        let matching = (0..5).fold(senders(context.exec()), |matching, bit| {
            let set = senders(context.exec() & target.bit(bit));
            matching & lane.bit(bit).select(set, !set)
        });
        matching.eq(0).select(0, data.shuffle(32, matching.highest_bit()))
    }
}
