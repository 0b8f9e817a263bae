//! Functions that examine or change a packet after it is built.

use setebos_abi::{GuestAddr, Out, SceResult, export};
use setebos_gpu::pm4::{Header, Opcode};

use super::buffer::{ANNOTATION, Packet, bits, high, low};
use super::sync::{WAIT_ANNOTATION, release_caches, release_event};
use super::transfers::write_destination;
use super::{INVALID_PACKET, LIBRARY};

const ALL: u32 = u32::MAX;

/// A dword's index, the bits of it to replace, and their new values.
type Change = (u32, u32, u32);

fn header_of(packet: Packet) -> SceResult<(Header, u32)> {
    let header = Header(packet.read().map_err(|_| INVALID_PACKET)?);
    Ok((header, header.dwords().map_err(|_| INVALID_PACKET)?))
}

/// Changes a packet, if it has this opcode and all these dwords.
fn patch(packet: Packet, opcode: Opcode, changes: &[Change]) -> SceResult {
    let (header, dwords) = header_of(packet)?;
    if header.opcode() != opcode || changes.iter().any(|&(index, ..)| index >= dwords) {
        return Err(INVALID_PACKET);
    }
    let apply =
        |&(index, mask, value): &Change| packet.at(index.into()).update(|word| *word = *word & !mask | value & mask);
    changes.iter().try_for_each(apply).map_err(|_| INVALID_PACKET)
}

/// The change of a 64-bit field, of which the bits of `mask` are replaced in the low dword.
fn wide(index: u32, mask: u32, value: u64) -> [Change; 2] {
    [(index, mask, low(value)), (index + 1, ALL, high(value))]
}

macro_rules! table_patchers {
    ($($opcode:ident: $set_address:ident, $set_count:ident, $add:ident;)*) => {$(
        #[export]
        fn $set_address(packet: Packet, table: u64) -> SceResult {
            patch(packet, Opcode::$opcode, &wide(1, !3, table))
        }

        #[export]
        fn $set_count(packet: Packet, count: u32) -> SceResult {
            patch(packet, Opcode::$opcode, &[(4, 0x3fff, count)])
        }

        #[export]
        fn $add(packet: Packet, more: u32) -> SceResult {
            $set_count(packet, packet.at(4).read().map_err(|_| INVALID_PACKET)?.wrapping_add(more))
        }
    )*};
}

table_patchers! {
    LOAD_CONTEXT_REG_INDEX: sceAgcSetCxRegIndirectPatchSetAddress, sceAgcSetCxRegIndirectPatchSetNumRegisters,
        sceAgcSetCxRegIndirectPatchAddRegisters;
    LOAD_SH_REG_INDEX: sceAgcSetShRegIndirectPatchSetAddress, sceAgcSetShRegIndirectPatchSetNumRegisters,
        sceAgcSetShRegIndirectPatchAddRegisters;
    LOAD_UCONFIG_REG_INDEX: sceAgcSetUcRegIndirectPatchSetAddress, sceAgcSetUcRegIndirectPatchSetNumRegisters,
        sceAgcSetUcRegIndirectPatchAddRegisters;
}

#[export]
fn sceAgcWriteDataPatchSetAddressOrOffset(packet: Packet, address: u64) -> SceResult {
    patch(packet, Opcode::WRITE_DATA, &wide(2, ALL, address))
}

#[export]
fn sceAgcWriteDataPatchSetCachePolicy(packet: Packet, cache_policy: u32) -> SceResult {
    patch(packet, Opcode::WRITE_DATA, &[(1, 3 << 25, cache_policy << 25)])
}

#[export]
fn sceAgcWriteDataPatchSetDst(packet: Packet, to: u32) -> SceResult {
    patch(packet, Opcode::WRITE_DATA, &[(1, write_destination(ALL), write_destination(to))])
}

#[export]
fn sceAgcDmaDataPatchSetSrcAddressOrOffsetOrImmediate(packet: Packet, source: u64) -> SceResult {
    patch(packet, Opcode::DMA_DATA, &wide(2, ALL, source))
}

#[export]
fn sceAgcDmaDataPatchSetDstAddressOrOffset(packet: Packet, address: u64) -> SceResult {
    patch(packet, Opcode::DMA_DATA, &wide(4, ALL, address))
}

#[export]
fn sceAgcJumpPatchSetTarget(packet: Packet, address: u64, dwords: u32) -> SceResult {
    patch(packet, Opcode::INDIRECT_BUFFER, &[(1, ALL, low(address)), (2, 0xffff, high(address)), (3, 0xf_ffff, dwords)])
}

#[export(nid = "bxca0BK4FNg")]
fn sceAgcAsyncJumpPatchSetTarget(packet: Packet, address: u64, dwords: u32) -> SceResult {
    sceAgcJumpPatchSetTarget(packet, address, dwords)
}

#[export(nid = "Ikfdt-rIqCE")]
fn sceAgcJumpPatchSetTargetAndPolicy(packet: Packet, cache_policy: u32, address: u64, dwords: u32) -> SceResult {
    patch(packet, Opcode::INDIRECT_BUFFER, &[(3, 3 << 28, cache_policy << 28)])?;
    sceAgcJumpPatchSetTarget(packet, address & !3, dwords)
}

#[export]
fn sceAgcBranchPatchSetCompareAddress(packet: Packet, address: u64) -> SceResult {
    // The last dword tells a branch from a jump.
    patch(packet, Opcode::INDIRECT_BUFFER, &[(2, !7, low(address)), (3, ALL, high(address)), (13, 0, 0)])
}

#[export]
fn sceAgcAcquireMemSetEngine(packet: Packet, engine: u32) -> SceResult {
    patch(packet, Opcode::ACQUIRE_MEM, &[(1, 1 << 31, engine << 31)])
}

/// Turns a packet into a NOP of its size.
#[export]
fn sceAgcSetNop(packet: Packet) -> SceResult {
    let (header, dwords) = header_of(packet)?;
    patch(packet, header.opcode(), &[(0, ALL, Header::new(Opcode::NOP, dwords).0)])
}

#[export(also = "sceAgcAsyncRewindPatchSetRewindState")]
fn sceAgcRewindPatchSetRewindState(packet: Packet, valid: u32) -> SceResult {
    patch(packet, Opcode::REWIND, &[(1, 1 << 31, valid << 31)])
}

#[export(also = "sceAgcAsyncCondExecPatchSetCommandAddress")]
fn sceAgcCondExecPatchSetCommandAddress(packet: Packet, address: GuestAddr) -> SceResult {
    if address.is_null() || !address.is_aligned(4) {
        return Err(INVALID_PACKET);
    }
    patch(packet, Opcode::COND_EXEC, &wide(1, !3, address.0))
}

/// Makes the packet skip everything up to `end`.
#[export(also = "sceAgcAsyncCondExecPatchSetEnd")]
fn sceAgcCondExecPatchSetEnd(packet: Packet, end: GuestAddr) -> SceResult {
    match (end - packet.at(5).addr()) / 4 {
        dwords @ ..0x4000 => patch(packet, Opcode::COND_EXEC, &[(4, 0x3fff, dwords as u32)]),
        _ => Err(INVALID_PACKET),
    }
}

#[export]
fn sceAgcQueueEndOfPipeActionPatchAddress(packet: Packet, address: u64) -> SceResult {
    patch(packet, Opcode::RELEASE_MEM, &wide(3, !3, address))
}

/// No recording shows its arguments, which follow KytyPS5.
#[export]
fn sceAgcQueueEndOfPipeActionPatchData(packet: Packet, _context: u32, _selection: u32, data: u64) -> SceResult {
    patch(packet, Opcode::RELEASE_MEM, &wide(5, ALL, data))
}

#[export]
fn sceAgcQueueEndOfPipeActionPatchGcrCntl(packet: Packet, caches: u32) -> SceResult {
    patch(packet, Opcode::RELEASE_MEM, &[(1, release_caches(ALL), release_caches(caches))])
}

#[export]
fn sceAgcQueueEndOfPipeActionPatchType(packet: Packet, event: u8) -> SceResult {
    patch(packet, Opcode::RELEASE_MEM, &[(1, 0xfff, release_event(event))])
}

/// The wait that follows the annotation at `packet`, and its opcode.
fn wait_of(packet: Packet) -> SceResult<(Packet, Opcode)> {
    let [_, register, annotation] = packet.cast::<[u32; 3]>().read().map_err(|_| INVALID_PACKET)?;
    match (register, (annotation ^ WAIT_ANNOTATION) >> 16) {
        (ANNOTATION, 1) => Ok((packet.at(4), Opcode::WAIT_REG_MEM)),
        (ANNOTATION, 2) => Ok((packet.at(4), Opcode::WAIT_REG_MEM64)),
        _ => Err(INVALID_PACKET),
    }
}

#[export]
fn sceAgcWaitRegMemPatchAddress(packet: Packet, address: u64) -> SceResult {
    let (wait, opcode) = wait_of(packet)?;
    let aligned = if opcode == Opcode::WAIT_REG_MEM { !3 } else { !7 };
    patch(wait, opcode, &[(2, aligned, low(address)), (3, bits(ALL, 18, 0), high(address))])?;
    patch(packet, Opcode::SET_UCONFIG_REG, &[(2, 0xffff, high(address)), (3, ALL, low(address))])
}

#[export]
fn sceAgcWaitRegMemPatchReference(packet: Packet, reference: u64) -> SceResult {
    let (wait, opcode) = wait_of(packet)?;
    patch(wait, opcode, &wide(4, ALL, reference)[..if opcode == Opcode::WAIT_REG_MEM { 1 } else { 2 }])
}

#[export]
fn sceAgcWaitRegMemPatchCompareFunction(packet: Packet, comparison: u32) -> SceResult {
    let (wait, opcode) = wait_of(packet)?;
    patch(wait, opcode, &[(1, 7, comparison)])
}

#[export]
fn sceAgcSetPacketPredication(packet: Packet, predicated: u32) -> SceResult {
    patch(packet, header_of(packet)?.0.opcode(), &[(0, 1, predicated)])
}

#[export]
fn sceAgcSetRangePredication(mut packet: Packet, end: GuestAddr, predicated: u32) -> SceResult {
    while packet.addr() < end {
        sceAgcSetPacketPredication(packet, predicated)?;
        packet = packet.at(header_of(packet)?.1.into());
    }
    Ok(())
}

/// In dwords.
#[export]
fn sceAgcGetPacketSize(packet: Packet) -> SceResult<u32> {
    Ok(header_of(packet)?.1)
}

/// The address and size of the data in a NOP or, with `registers`, in a packet that sets a range of them.
fn payload(packet: Packet, registers: u32) -> SceResult<[u64; 2]> {
    let (skipped, dwords) = (if registers == 0 { 1 } else { 2 }, header_of(packet)?.1);
    Ok(if dwords == 1 { [0, 0] } else { [packet.at(skipped).addr().0, (u64::from(dwords) - skipped) * 4] })
}

#[export(nid = "V++UgBtQhn0")]
fn sceAgcGetDataPacketPayloadAddress(address: Out<u64>, packet: Packet, registers: u32) -> SceResult {
    Ok(address.write(payload(packet, registers)?[0])?)
}

#[export]
fn sceAgcGetDataPacketPayloadRange(range: Out<[u64; 2]>, packet: Packet, registers: u32) -> SceResult {
    Ok(range.write(payload(packet, registers)?)?)
}
