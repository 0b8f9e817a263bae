//! Constructors that steer the command processor, pad the stream or annotate it.

use setebos_abi::{Ptr, export};
use setebos_gpu::pm4::{Header, Opcode};

use super::LIBRARY;
use super::buffer::{Buffer, Packet, Queue, append, bits, constructors, header, high, join, low};
use crate::driver::WorkloadStreams;

const SET_MARKER: u32 = 0xc000_0000;
const PUSH_MARKER: u32 = 0xc100_0000;
const POP_MARKER: u32 = 0xc200_0000;
const MAX_WORKLOAD: u32 = 63;

fn target(address: u64, dwords: u32, cache_policy: u32) -> [u32; 3] {
    [low(address) & !3, high(address), bits(dwords, 20, 0) | bits(cache_policy, 2, 28)]
}

constructors! {
    /// With `chain`, it does not come back.
    fn sceAgcDcbJump(chain: u32, cache_policy: u32, address: u64, dwords: u32) -> [u32; 4], sceAgcDcbJumpGetSize {
        let [low, high, control] = target(address, dwords, cache_policy);
        [header(Opcode::INDIRECT_BUFFER, 4), low, high, 0x0f20_0000 | control | bits(chain, 1, 20)]
    }
    fn sceAgcAcbJump(address: u64, dwords: u32) -> [u32; 4], sceAgcAcbJumpGetSize {
        let [low, high, control] = target(address, dwords, 0);
        [header(Opcode::INDIRECT_BUFFER, 4), low, high, 0x0f90_0000 | control]
    }
    fn sceAgcCbBranch(
        mode: u32, comparison: u32, address: u64, mask: u64, reference: u64,
        then_policy: u32, then: u64, then_dwords: u32, else_policy: u32, otherwise: u64, else_dwords: u32,
    ) -> [u32; 14], sceAgcCbBranchGetSize {
        join(&[
            &[header(Opcode::INDIRECT_BUFFER, 14), bits(mode, 2, 0) | bits(comparison, 3, 8)],
            &[low(address) & !7, high(address), low(mask), high(mask), low(reference), high(reference)],
            &target(then, then_dwords, then_policy),
            &target(otherwise, else_dwords, else_policy),
        ])
    }
    fn sceAgcDcbCondExec | "sceAgcAcbCondExec" (address: u64, dwords: u32)
        -> [u32; 5], sceAgcDcbCondExecGetSize | "sceAgcAcbCondExecGetSize"
    {
        [header(Opcode::COND_EXEC, 5), low(address) & !3, high(address), 0, bits(dwords, 14, 0)]
    }
    fn sceAgcDcbSetPredication(run_if_visible: u32, operation: u32, no_wait: u32, address: u64)
        -> [u32; 4], sceAgcDcbSetPredicationGetSize
    {
        let control = bits(run_if_visible, 1, 8) | bits(no_wait, 1, 12) | bits(operation, 3, 16);
        [header(Opcode::SET_PREDICATION, 4), control, low(address) & !15, high(address)]
    }
    fn sceAgcDcbRewind | "sceAgcAcbRewind" (valid: u32) -> [u32; 2], sceAgcDcbRewindGetSize | "sceAgcAcbRewindGetSize" {
        [header(Opcode::REWIND, 2), bits(valid, 1, 31)]
    }
    fn sceAgcDcbStallCommandBufferParser() -> [u32; 2], sceAgcDcbStallCommandBufferParserGetSize {
        [header(Opcode::PFP_SYNC_ME, 2), 0]
    }

    /// It only warms a cache of page tables, which the host does not have.
    fn sceAgcDcbPrimeUtcl2 | "sceAgcAcbPrimeUtcl2" () -> [u32; 5], sceAgcDcbPrimeUtcl2GetSize | "sceAgcAcbPrimeUtcl2GetSize" {
        [header(Opcode::NOP, 5), 0, 0, 0, 0]
    }

    /// A marker's text is for a debugger, and is left out. So it never takes more room than a console's does.
    fn sceAgcDcbSetMarker | "sceAgcDcbSetMarkerSpan" () -> [u32; 3], sceAgcDcbSetMarkerGetSize {
        Queue::Graphics.annotate(SET_MARKER)
    }
    fn sceAgcAcbSetMarker | "sceAgcAcbSetMarkerSpan" () -> [u32; 3], sceAgcAcbSetMarkerGetSize {
        Queue::Compute.annotate(SET_MARKER)
    }
    fn sceAgcDcbPushMarker | "sceAgcDcbPushMarkerSpan" () -> [u32; 3], sceAgcDcbPushMarkerGetSize {
        Queue::Graphics.annotate(PUSH_MARKER)
    }
    fn sceAgcAcbPushMarker | "sceAgcAcbPushMarkerSpan" () -> [u32; 3], sceAgcAcbPushMarkerGetSize {
        Queue::Compute.annotate(PUSH_MARKER)
    }
    fn sceAgcDcbPopMarker() -> [u32; 3], sceAgcDcbPopMarkerGetSize { Queue::Graphics.annotate(POP_MARKER) }
    fn sceAgcAcbPopMarker() -> [u32; 3], sceAgcAcbPopMarkerGetSize { Queue::Compute.annotate(POP_MARKER) }
}

/// The body is left as it is, for the title's own data.
#[export]
fn sceAgcCbNop(buffer: Buffer, dwords: u32) -> Packet {
    if (1..Header::MAX_DWORDS).contains(&dwords) {
        append(buffer, dwords, &[&[header(Opcode::NOP, dwords)]])
    } else {
        Packet::NULL
    }
}

#[export]
fn sceAgcCbNopGetSize(dwords: u32) -> u32 {
    dwords.wrapping_mul(4)
}

#[export(offline, also = "sceAgcAcbSetWorkloadsActive")]
fn sceAgcDcbSetWorkloadsActive(
    streams: &WorkloadStreams,
    buffer: Buffer,
    stream: u32,
    workloads: Ptr<u32>,
    count: u32,
) -> Packet {
    let valid = (1..=MAX_WORKLOAD).contains(&count)
        && workloads.iter(count.into()).is_ok_and(|mut ids| ids.all(|id| id <= MAX_WORKLOAD));
    if valid && streams.has(stream) { sceAgcCbNop(buffer, 18) } else { Packet::NULL }
}

#[export(offline, also = "sceAgcAcbSetWorkloadComplete")]
fn sceAgcDcbSetWorkloadComplete(streams: &WorkloadStreams, buffer: Buffer, stream: u32, workload: u32) -> Packet {
    if workload <= MAX_WORKLOAD && streams.has(stream) { sceAgcCbNop(buffer, 12) } else { Packet::NULL }
}

#[export(offline, also = "sceAgcAcbSetWorkloadStreamInactive")]
fn sceAgcDcbSetWorkloadStreamInactive(streams: &WorkloadStreams, buffer: Buffer, stream: u32) -> Packet {
    if streams.has(stream) { sceAgcCbNop(buffer, 3) } else { Packet::NULL }
}
