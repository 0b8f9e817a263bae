//! Constructors of draws and dispatches.

use setebos_gpu::pm4::Opcode;
use setebos_gpu::{field, flag};

use super::LIBRARY;
use super::buffer::{Queue, bits, constructors, header, high, join, low};

/// The shader register that an indirect draw names for an offset that its shader does not take.
const NOWHERE: u32 = 0x280;
/// The bits of a draw's initiator that say that vertices are counted, not indexed.
const AUTO_INDEX: u32 = 2;

/// What a shader's header says about how it is drawn.
#[derive(Clone, Copy)]
struct Modifier(u64);

impl Modifier {
    fn initiator(self) -> u32 {
        let is_default = flag(high(self.0), 0);
        if is_default { 0 } else { bits(low(self.0) >> 8, 1, 5) }
    }

    /// The shader register that receives the base vertex (0), the first index (1), the first instance (2) or the
    /// draw's number (3).
    fn location(self, which: u32) -> Option<u32> {
        let user_data = if let 3 | 5 = low(self.0) >> 29 { 0x10c } else { 0x8c };
        flag(low(self.0), which).then(|| user_data + field(low(self.0), 9 + 5 * which, 5))
    }

    fn offsets(self, indexed: bool) -> [u32; 2] {
        let [vertex, instance] = [0, 2].map(|which| self.location(which).unwrap_or(NOWHERE));
        self.location(1)
            .filter(|_| indexed)
            .map_or([vertex, instance], |index| [vertex | index << 16, instance | 1 << 27])
    }

    fn indirect(self, opcode: Opcode, offset: u32, indexed: bool) -> [u32; 5] {
        let [vertex, instance] = self.offsets(indexed);
        [header(opcode, 5), offset, vertex, instance, self.initiator() | if indexed { 0 } else { AUTO_INDEX }]
    }

    /// `counts` holds whether the count is in memory, the greatest count, and the stride.
    fn multi(self, indexed: bool, offset: u32, [counted, count, stride]: [u32; 3], count_address: u64) -> [u32; 16] {
        let (opcode, tag) =
            if indexed { (Opcode::DRAW_INDEX_INDIRECT_MULTI, 5) } else { (Opcode::DRAW_INDIRECT_MULTI, 8) };
        let [_, _, vertex, instance, initiator] = self.indirect(opcode, offset, indexed);
        let control =
            self.location(3).map_or(NOWHERE, |at| at | 1 << 31) | bits(low(self.0) >> 4, 1, 27) | bits(counted, 1, 30);
        let (count_low, count_high) = (low(count_address) & !3, high(count_address));
        let draw =
            [header(opcode, 10), offset, vertex, instance, control, count, count_low, count_high, stride, initiator];
        join(&[&Queue::Graphics.annotate(0xc600_0000 | tag), &draw, &Queue::Graphics.annotate(0xc600_0000)])
    }
}

const fn dispatch_initiator(modifier: u32) -> u32 {
    0x41 | modifier & 0xa038
}

constructors! {
    fn sceAgcDcbDrawIndexAuto(count: u32, modifier: u64) -> [u32; 3], sceAgcDcbDrawIndexAutoGetSize {
        [header(Opcode::DRAW_INDEX_AUTO, 3), count, Modifier(modifier).initiator() | AUTO_INDEX]
    }
    fn sceAgcDcbDrawIndex(count: u32, indices: u64, modifier: u64) -> [u32; 6], sceAgcDcbDrawIndexGetSize {
        let initiator = Modifier(modifier).initiator();
        [header(Opcode::DRAW_INDEX_2, 6), count.max(1), low(indices), high(indices), count, initiator]
    }
    fn sceAgcDcbDrawIndexOffset(first: u32, count: u32, modifier: u64) -> [u32; 5], sceAgcDcbDrawIndexOffsetGetSize {
        [header(Opcode::DRAW_INDEX_OFFSET_2, 5), count.max(1), first, count, Modifier(modifier).initiator()]
    }
    #[export(partial = "shaders see the instance's number instead of its object id")]
    fn sceAgcDcbDrawIndexMultiInstanced(count: u32, indices: u64, ids: u64, instances: u32, modifier: u64)
        -> [u32; 9], sceAgcDcbDrawIndexMultiInstancedGetSize
    {
        let start = [header(Opcode::DRAW_INDEX_MULTI_INST, 9), count, low(indices), high(indices)];
        join(&[&start, &[instances.max(1), low(ids), high(ids), instances, Modifier(modifier).initiator() | 0x80]])
    }

    fn sceAgcDcbDrawIndirect(offset: u32, modifier: u64) -> [u32; 5], sceAgcDcbDrawIndirectGetSize {
        Modifier(modifier).indirect(Opcode::DRAW_INDIRECT, offset, false)
    }
    fn sceAgcDcbDrawIndexIndirect(offset: u32, modifier: u64) -> [u32; 5], sceAgcDcbDrawIndexIndirectGetSize {
        Modifier(modifier).indirect(Opcode::DRAW_INDEX_INDIRECT, offset, true)
    }
    fn sceAgcDcbDrawIndirectMulti(offset: u32, counted: u32, count: u32, count_at: u64, stride: u32, modifier: u64)
        -> [u32; 16], sceAgcDcbDrawIndirectMultiGetSize
    {
        Modifier(modifier).multi(false, offset, [counted, count, stride], count_at)
    }
    fn sceAgcDcbDrawIndexIndirectMulti(offset: u32, counted: u32, count: u32, count_at: u64, stride: u32, modifier: u64)
        -> [u32; 16], sceAgcDcbDrawIndexIndirectMultiGetSize
    {
        Modifier(modifier).multi(true, offset, [counted, count, stride], count_at)
    }

    fn sceAgcCbDispatch(x: u32, y: u32, z: u32, modifier: u32) -> [u32; 5], sceAgcCbDispatchGetSize {
        [header(Opcode::DISPATCH_DIRECT, 5), x, y, z, dispatch_initiator(modifier)]
    }
    fn sceAgcDcbDispatchIndirect(offset: u32, modifier: u32) -> [u32; 3], sceAgcDcbDispatchIndirectGetSize {
        [header(Opcode::DISPATCH_INDIRECT, 3), offset, dispatch_initiator(modifier)]
    }
    fn sceAgcAcbDispatchIndirect(address: u64, modifier: u32) -> [u32; 4], sceAgcAcbDispatchIndirectGetSize {
        [header(Opcode::DISPATCH_INDIRECT, 4), low(address), high(address), dispatch_initiator(modifier)]
    }
}
