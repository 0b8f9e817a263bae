//! Constructors that set registers.

use setebos_abi::{Ptr, export};
use setebos_gpu::pm4::{Header, Opcode};
use setebos_gpu::registers::VGT_INDEX_TYPE;

use super::buffer::{ANNOTATION, Buffer, Packet, Queue, append, bits, constructors, header, high, join, low};
use super::{LIBRARY, Pair};

/// The most registers that one packet sets.
const MAX_RANGE: u32 = Header::MAX_DWORDS - 2;

/// `pair` has the value above the offset.
fn direct(opcode: Opcode, pair: u64) -> [u32; 3] {
    [header(opcode, 3), low(pair) & 0xffff, high(pair)]
}

fn indirect(opcode: Opcode, table: u64, count: u32) -> [u32; 5] {
    [header(opcode, 5), low(table) & !3, high(table), 1 << 31, count & 0x3fff]
}

fn index_type(size: u32, cache_policy: u32, flags: u32) -> [u32; 3] {
    let value = 0x400 | bits(size, 2, 0) | bits(cache_policy, 2, 6) | flags;
    [header(Opcode::SET_UCONFIG_REG_INDEX, 3), 2 << 28 | Pair::of(VGT_INDEX_TYPE, 0).offset, value]
}

constructors! {
    fn sceAgcDcbSetCfRegisterDirect(pair: u64) -> [u32; 3], sceAgcDcbSetCfRegisterDirectGetSize {
        direct(Opcode::SET_CONFIG_REG, pair)
    }
    fn sceAgcDcbSetCxRegisterDirect(pair: u64) -> [u32; 3], sceAgcDcbSetCxRegisterDirectGetSize {
        direct(Opcode::SET_CONTEXT_REG, pair)
    }
    fn sceAgcDcbSetShRegisterDirect(pair: u64) -> [u32; 3], sceAgcDcbSetShRegisterDirectGetSize {
        direct(Opcode::SET_SH_REG, pair)
    }
    fn sceAgcDcbSetUcRegisterDirect(pair: u64) -> [u32; 3], sceAgcDcbSetUcRegisterDirectGetSize {
        direct(Opcode::SET_UCONFIG_REG, pair)
    }

    /// The GPU reads the table when it reaches the packet.
    fn sceAgcDcbSetCxRegistersIndirect(table: u64, count: u32) -> [u32; 5], sceAgcDcbSetCxRegistersIndirectGetSize {
        indirect(Opcode::LOAD_CONTEXT_REG_INDEX, table, count)
    }
    fn sceAgcDcbSetShRegistersIndirect(table: u64, count: u32) -> [u32; 5], sceAgcDcbSetShRegistersIndirectGetSize {
        indirect(Opcode::LOAD_SH_REG_INDEX, table, count)
    }
    fn sceAgcDcbSetUcRegistersIndirect(table: u64, count: u32) -> [u32; 5], sceAgcDcbSetUcRegistersIndirectGetSize {
        indirect(Opcode::LOAD_UCONFIG_REG_INDEX, table, count)
    }

    fn sceAgcDcbSetIndexSize(size: u32, cache_policy: u32) -> [u32; 3], sceAgcDcbSetIndexSizeGetSize {
        index_type(size, cache_policy, 0)
    }
    fn sceAgcDcbSetIndexBuffer(address: u64) -> [u32; 3], sceAgcDcbSetIndexBufferGetSize {
        [header(Opcode::INDEX_BASE, 3), low(address), high(address)]
    }
    fn sceAgcDcbSetIndexCount(count: u32) -> [u32; 2], sceAgcDcbSetIndexCountGetSize {
        [header(Opcode::INDEX_BUFFER_SIZE, 2), count]
    }
    fn sceAgcDcbSetNumInstances(count: u32) -> [u32; 2], sceAgcDcbSetNumInstancesGetSize {
        [header(Opcode::NUM_INSTANCES, 2), count]
    }
    fn sceAgcDcbSetBaseIndirectArgs(compute: u32, address: u64) -> [u32; 4], sceAgcDcbSetBaseIndirectArgsGetSize {
        [header(Opcode::SET_BASE, 4) | bits(compute, 1, 1), 1, low(address) & !7, high(address)]
    }

    /// On a console, too, this only annotates the stream.
    fn sceAgcDcbResetQueue(parts: u32) -> [u32; 8], sceAgcDcbResetQueueGetSize {
        let begin = [Header::FILLER.0, Queue::Graphics.annotation(4), ANNOTATION, 0xce20_0000 | parts & 0xfff, 0];
        join(&[&begin, &Queue::Graphics.annotate(0xcea0_0000)])
    }
    fn sceAgcAcbResetQueue(parts: u32) -> [u32; 7], sceAgcAcbResetQueueGetSize {
        let begin = [Queue::Compute.annotation(4), ANNOTATION, 0xce00_0000 | parts & 0xfff, 0];
        join(&[&begin, &Queue::Compute.annotate(0xce80_0000)])
    }
}

#[export(nid = "-KRzWekV120")]
fn sceAgcDcbSetIndexSizeAndPacking(buffer: Buffer, size: u32, cache_policy: u32, no_instance_packing: u32) -> Packet {
    append(buffer, 3, &[&index_type(size, cache_policy, bits(no_instance_packing, 1, 14))])
}

/// With no values, the title writes them into the packet itself.
fn range(buffer: Buffer, opcode: Opcode, offset: u32, values: Ptr<u32>, count: u32) -> Packet {
    if count > MAX_RANGE || !values.is_null() && values.host(count.into()).is_err() {
        return Packet::NULL;
    }
    let packet = append(buffer, count + 2, &[&[header(opcode, count + 2), offset & 0xffff]]);
    if !packet.is_null() && !values.is_null() {
        // Both ranges have been checked.
        _ = packet.at(2).cast::<u8>().copy_from(values.cast(), u64::from(count) * 4);
    }
    packet
}

#[export]
fn sceAgcCbSetShRegisterRangeDirect(buffer: Buffer, offset: u32, values: Ptr<u32>, count: u32) -> Packet {
    range(buffer, Opcode::SET_SH_REG, offset, values, count)
}

#[export]
fn sceAgcCbSetUcRegisterRangeDirect(buffer: Buffer, offset: u32, values: Ptr<u32>, count: u32) -> Packet {
    range(buffer, Opcode::SET_UCONFIG_REG, offset, values, count)
}

#[export]
fn sceAgcDcbSetCfRegisterRangeDirect(buffer: Buffer, offset: u32, values: Ptr<u32>, count: u32) -> Packet {
    range(buffer, Opcode::SET_CONFIG_REG, offset, values, count)
}

#[export(also = "sceAgcCbSetUcRegisterRangeDirectGetSize", also = "sceAgcDcbSetCfRegisterRangeDirectGetSize")]
fn sceAgcCbSetShRegisterRangeDirectGetSize(count: u32) -> u32 {
    count.wrapping_add(2).wrapping_mul(4)
}

/// One packet for each run of consecutive registers.
fn pairs(buffer: Buffer, opcode: Opcode, pairs: Ptr<Pair>, count: u32) -> Packet {
    let Some(pairs) = pairs.iter(count.into()).ok().filter(|_| (1..=MAX_RANGE).contains(&count)) else {
        return Packet::NULL;
    };
    let mut words = Vec::with_capacity(3 * count as usize);
    for run in pairs.collect::<Vec<_>>().chunk_by(|before, after| before.offset.wrapping_add(1) == after.offset) {
        words.extend([header(opcode, run.len() as u32 + 2), run[0].offset & 0xffff]);
        words.extend(run.iter().map(|pair| pair.value));
    }
    append(buffer, words.len() as u32, &[&words])
}

#[export]
fn sceAgcCbSetShRegistersDirect(buffer: Buffer, registers: Ptr<Pair>, count: u32) -> Packet {
    pairs(buffer, Opcode::SET_SH_REG, registers, count)
}

#[export]
fn sceAgcCbSetUcRegistersDirect(buffer: Buffer, registers: Ptr<Pair>, count: u32) -> Packet {
    pairs(buffer, Opcode::SET_UCONFIG_REG, registers, count)
}

/// The dwords that it takes to clear, to push, to pop, and to push and clear.
const CONTEXT_STATE_DWORDS: [u32; 4] = [5, 27, 27, 32];

#[export(nid = "qj7QZpgr9Uw")]
fn sceAgcDcbContextStateOp(buffer: Buffer, operation: u32) -> Packet {
    let Some(&dwords) = CONTEXT_STATE_DWORDS.get(operation as usize) else { return Packet::NULL };
    append(buffer, dwords, &[&[header(Opcode::CLEAR_STATE, 2), operation, header(Opcode::NOP, dwords - 2)]])
}

#[export]
fn sceAgcDcbContextStateOpGetSize(operation: u32) -> u32 {
    CONTEXT_STATE_DWORDS.get(operation as usize).map_or(0, |dwords| dwords * 4)
}
