//! Constructors that move data.
//!
//! The graphics queue has two engines, so its selectors of a source or destination carry the engine in bit 0.

use setebos_abi::{Ptr, export};
use setebos_gpu::pm4::{Header, Opcode};

use super::LIBRARY;
use super::buffer::{Buffer, Packet, append, bits, constructors, header, high, low};

/// One end of a transfer: its selector, its cache policy, and its address, offset or value.
type End = (u32, u32, u64);

fn copy((to, to_policy, to_address): End, (from, from_policy, from_address): End, flags: u32) -> [u32; 6] {
    let control = bits(from, 4, 0) | bits(to, 4, 8) | bits(from_policy, 2, 13) | bits(to_policy, 2, 25) | flags;
    [header(Opcode::COPY_DATA, 6), control, low(from_address), high(from_address), low(to_address), high(to_address)]
}

/// Bits 2 and 3 of a selector say that the address is a register's, and that it does not advance.
fn dma((to, to_policy, to_address): End, (from, from_policy, from_address): End, flags: u32, command: u32) -> [u32; 7] {
    let control = bits(from_policy, 2, 13) | bits(to, 2, 20) | bits(to_policy, 2, 25) | bits(from, 2, 29) | flags;
    let spaces = bits(from >> 2, 1, 26) | bits(to >> 2, 1, 27) | bits(from >> 3, 1, 28) | bits(to >> 3, 1, 29);
    let (from_low, from_high) = (low(from_address), high(from_address));
    [header(Opcode::DMA_DATA, 7), control, from_low, from_high, low(to_address), high(to_address), command | spaces]
}

constructors! {
    fn sceAgcDcbCopyData(
        to: u32, to_policy: u32, to_address: u64, from: u32, from_policy: u32, from_address: u64, wide: u32, confirm: u32,
    ) -> [u32; 6], sceAgcDcbCopyDataGetSize {
        let flags = bits(wide, 1, 16) | bits(confirm, 1, 20) | bits(from, 1, 30);
        copy((to >> 1, to_policy, to_address), (from >> 1, from_policy, from_address), flags)
    }
    fn sceAgcAcbCopyData(
        to: u32, to_policy: u32, to_address: u64, from: u32, from_policy: u32, from_address: u64, wide: u32, confirm: u32,
    ) -> [u32; 6], sceAgcAcbCopyDataGetSize {
        copy((to, to_policy, to_address), (from, from_policy, from_address), bits(wide, 1, 16) | bits(confirm, 1, 20))
    }
    fn sceAgcDcbDmaData(
        engine: u32, to: u32, to_policy: u32, to_address: u64, from: u32, from_policy: u32, from_address: u64,
        bytes: u32, wait: u32, no_confirm: u32, block: u32,
    ) -> [u32; 7], sceAgcDcbDmaDataGetSize {
        let command = bits(bytes, 26, 0) | bits(wait, 1, 30) | bits(no_confirm, 1, 31);
        let flags = bits(engine, 1, 0) | bits(block, 1, 31);
        dma((to, to_policy, to_address), (from, from_policy, from_address), flags, command)
    }
    fn sceAgcAcbDmaData(
        to: u32, to_policy: u32, to_address: u64, from: u32, from_policy: u32, from_address: u64,
        bytes: u32, wait: u32, no_confirm: u32,
    ) -> [u32; 7], sceAgcAcbDmaDataGetSize {
        let command = bits(bytes, 26, 0) | bits(wait, 1, 30) | bits(no_confirm, 1, 31);
        dma((to, to_policy, to_address), (from, from_policy, from_address), 0, command)
    }
    #[export(partial = "the report reads as zero")]
    fn sceAgcDcbGetLodStats(
        cache_policy: u32, address: u64, bytes: u32, resets: u32, force_reset: u32, report: u32, interval: u32,
    ) -> [u32; 5], sceAgcDcbGetLodStatsGetSize {
        let flags = bits(force_reset, 1, 18) | bits(report, 1, 19) | bits(cache_policy, 2, 28);
        let control = bits(interval, 8, 2) | bits(resets, 8, 10) | flags;
        [header(Opcode::GET_LOD_STATS, 5), bytes, low(address) & !63, high(address), control]
    }
}

/// The bits of a write's control that say where it goes, from a selector of the graphics queue.
pub(super) fn write_destination(to: u32) -> u32 {
    bits(to >> 1, 4, 8) | bits(to, 1, 30)
}

fn write(
    buffer: Buffer,
    (to, cache_policy, address): End,
    data: Ptr<u32>,
    dwords: u32,
    [stay, confirm]: [u32; 2],
) -> Packet {
    if dwords > Header::MAX_DWORDS - 4 || data.host(dwords.into()).is_err() {
        return Packet::NULL;
    }
    // A register has nothing to confirm, and its number has no alignment.
    let (confirm, address_low) = if to >> 1 == 0 { (0, low(address)) } else { (confirm, low(address) & !3) };
    let control = write_destination(to) | bits(stay, 1, 16) | bits(confirm, 1, 20) | bits(cache_policy, 2, 25);
    let packet =
        append(buffer, dwords + 4, &[&[header(Opcode::WRITE_DATA, dwords + 4), control, address_low, high(address)]]);
    if !packet.is_null() {
        // Both ranges have been checked.
        _ = packet.at(4).cast::<u8>().copy_from(data.cast(), u64::from(dwords) * 4);
    }
    packet
}

#[export]
fn sceAgcDcbWriteData(
    buffer: Buffer,
    to: u8,
    cache_policy: u32,
    address: u64,
    data: Ptr<u32>,
    dwords: u32,
    stay: u32,
    confirm: u32,
) -> Packet {
    write(buffer, (to.into(), cache_policy, address), data, dwords, [stay, confirm])
}

#[export]
fn sceAgcAcbWriteData(
    buffer: Buffer,
    to: u8,
    cache_policy: u32,
    address: u64,
    data: Ptr<u32>,
    dwords: u32,
    stay: u32,
    confirm: u32,
) -> Packet {
    write(buffer, (u32::from(to) << 1, cache_policy, address), data, dwords, [stay, confirm])
}

#[export(also = "sceAgcAcbWriteDataGetSize")]
fn sceAgcDcbWriteDataGetSize(dwords: u32) -> u32 {
    dwords.wrapping_add(4).wrapping_mul(4)
}
