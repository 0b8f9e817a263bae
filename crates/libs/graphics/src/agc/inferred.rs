//! Constructors whose packets AMD describes, and whose arguments no source does.
//!
//! Those of the other constructors come in the order of the packet's fields, and these are taken to do the same. A call
//! that does not fit is refused, since its packet would write somewhere else than the title meant.

use setebos_abi::{GuestAddr, Ptr, export};
use setebos_gpu::pm4::{Atomic, Opcode};
use setebos_kernel::Process;

use super::LIBRARY;
use super::buffer::{Buffer, Packet, append, bits, header, high, low};

/// Appends a packet if its arguments `fit`, and `words` are addresses of words.
fn checked(process: &Process, buffer: Buffer, fit: bool, words: &[u64], packet: &[u32]) -> Packet {
    let is_word =
        |&address: &u64| GuestAddr(address).is_aligned(4) && Ptr::<u32>::new(GuestAddr(address)).host(1).is_ok();
    if fit && words.iter().all(is_word) {
        append(buffer, packet.len() as u32, &[packet])
    } else {
        process.warn("an AGC constructor refused its arguments", format_args!("it would have written {packet:x?}"));
        Packet::NULL
    }
}

#[export(partial = "the order of its arguments is inferred")]
fn sceAgcDcbAtomicMem(
    process: &Process,
    buffer: Buffer,
    engine: u8,
    operation: u8,
    command: u8,
    cache_policy: u8,
    address: u64,
    operand: u64,
    expected: u64,
    poll_cycles: u32,
) -> Packet {
    let [engine, operation, command, cache_policy] = [engine, operation, command, cache_policy].map(u32::from);
    let is_known = Atomic { address: GuestAddr(address), operation, operand, expected, retry: false }.apply(0).is_ok();
    let control = bits(operation, 7, 0) | bits(command, 4, 8) | bits(cache_policy, 2, 25) | bits(engine, 1, 30);
    let packet = [
        header(Opcode::ATOMIC_MEM, 9),
        control,
        low(address),
        high(address),
        low(operand),
        high(operand),
        low(expected),
        high(expected),
        (poll_cycles >> 4).min(0x1fff),
    ];
    checked(process, buffer, is_known && (engine | command | cache_policy) < 4, &[address], &packet)
}

#[export(partial = "the order of its arguments is inferred")]
fn sceAgcAcbAtomicMem(
    process: &Process,
    buffer: Buffer,
    operation: u8,
    command: u8,
    cache_policy: u8,
    address: u64,
    operand: u64,
    expected: u64,
    poll_cycles: u32,
) -> Packet {
    sceAgcDcbAtomicMem(process, buffer, 0, operation, command, cache_policy, address, operand, expected, poll_cycles)
}

#[export(partial = "the order of its arguments is inferred")]
fn sceAgcCbCondWrite(
    process: &Process,
    buffer: Buffer,
    comparison: u8,
    space: u8,
    address: u64,
    reference: u32,
    mask: u32,
    to: u64,
    value: u32,
) -> Packet {
    let control = bits(comparison.into(), 3, 0) | 1 << 4 | 1 << 8;
    let packet = [
        header(Opcode::COND_WRITE, 9),
        control,
        low(address),
        high(address),
        reference,
        mask,
        low(to),
        high(to),
        value,
    ];
    checked(process, buffer, comparison < 7 && space == 1, &[address, to], &packet)
}

/// `operation` is 6 to signal, and 7 to wait.
#[export(also = "sceAgcAcbMemSemaphore", partial = "the order of its arguments is inferred")]
fn sceAgcDcbMemSemaphore(
    process: &Process,
    buffer: Buffer,
    address: u64,
    mailbox: u8,
    binary: u8,
    operation: u8,
) -> Packet {
    let control = bits(mailbox.into(), 1, 16) | bits(binary.into(), 1, 20) | bits(operation.into(), 3, 29);
    let packet = [header(Opcode::MEM_SEMAPHORE, 4), low(address), high(address), control];
    checked(process, buffer, (mailbox | binary) < 2 && matches!(operation, 6 | 7), &[address], &packet)
}
