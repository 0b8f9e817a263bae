//! Control flow, waits and bad streams.

use setebos_abi::GuestAddr;
use setebos_gpu::QueueId::{Compute, Graphics};
use setebos_gpu::pm4::{Header, Opcode};
use setebos_gpu::registers::{DB_DEPTH_CLEAR, Register};
use zerocopy::IntoBytes;

use crate::machine::{COMMANDS, DATA, Machine, Stream, halves};

const ELSEWHERE: GuestAddr = GuestAddr(COMMANDS.0 + (8 << 20));

#[test]
fn a_wait_parks_only_its_own_queue_and_resumes_in_place() {
    let (mut machine, mut graphics, mut compute) = (Machine::new(), Stream::default(), Stream::default());
    graphics.release(DATA, 1).wait(DATA + 4, 2).copy(DATA + 12, DATA + 8, 4).release(DATA, 3);
    compute.wait(DATA, 1).write(DATA + 8, &[77]).release(DATA + 4, 2).wait(DATA, 3).copy(DATA + 16, DATA + 12, 4);
    assert_eq!(machine.try_run(&[(Graphics, &graphics), (Compute(0x20), &compute)]), []);
    assert_eq!(machine.dwords(DATA), [3, 2, 77, 77, 77]);
    assert_eq!(machine.count("stalls"), 0);
}

#[test]
fn calls_return_and_chains_do_not() {
    let (mut machine, mut inner) = (Machine::new(), Stream::default());
    let add_one = [&[0x0f][..], &halves(DATA), &[1, 0, 0, 0, 0]];
    machine.write(ELSEWHERE, inner.packet(Opcode::ATOMIC_MEM, &add_one).0.as_bytes());
    let dwords = inner.0.len();
    machine.run(
        Stream::default()
            .call(ELSEWHERE, dwords, false)
            .write(DATA + 4, &[5])
            .call(ELSEWHERE, dwords, true)
            .write(DATA + 8, &[6]),
    );
    assert_eq!(machine.dwords(DATA), [2, 5, 0]);
}

#[test]
fn conditions_and_predication_skip_packets() {
    let (mut machine, mut stream) = (Machine::new(), Stream::default());
    let (zero, one) = (DATA + 0x100, DATA + 0x110);
    stream.write(one, &[1]);
    for (index, flag) in [(0, zero), (1, one)] {
        stream.packet(Opcode::COND_EXEC, &[&halves(flag), &[0, 5]]).write(DATA + 4 * index, &[1]);
        stream.packet(Opcode::SET_PREDICATION, &[&[3 << 16 | 1 << 8], &halves(flag)]);
        let header = stream.0.len();
        stream.write(DATA + 8 + 4 * index, &[1]).0[header] |= 1;
    }
    machine.run(&stream);
    assert_eq!(machine.dwords(DATA), [0, 1, 0, 1]);
}

#[test]
fn tables_are_read_when_reached_and_registers_outlast_the_submit() {
    let mut machine = Machine::new();
    let pair = [DB_DEPTH_CLEAR.0 - Register::CONTEXT.0, 0x1234];
    machine.run(
        Stream::default().write(DATA, &pair).packet(Opcode::LOAD_CONTEXT_REG_INDEX, &[&halves(DATA), &[1 << 31, 1]]),
    );
    machine.run(Stream::default().packet(Opcode::COPY_DATA, &[&[5 << 8, DB_DEPTH_CLEAR.0, 0], &halves(DATA + 8)]));
    assert_eq!(machine.dwords(DATA + 8), [0x1234]);
}

#[test]
fn data_passes_through_the_global_data_share() {
    let (mut machine, mut stream) = (Machine::new(), Stream::default());
    stream.write(DATA, &[1, 2, 3]).packet(Opcode::DMA_DATA, &[&[1 << 20], &halves(DATA), &[64, 0, 12]]);
    machine.run(stream.packet(Opcode::DMA_DATA, &[&[1 << 29, 68, 0], &halves(DATA + 16), &[8]]));
    assert_eq!(machine.dwords(DATA + 16), [2, 3]);
}

#[test]
fn bad_streams_name_their_packet_and_the_gpu_goes_on() {
    let mut machine = Machine::new();
    let stream = |build: &dyn Fn(&mut Stream) -> &mut Stream| build(&mut Stream(vec![Header::FILLER.0])).clone();
    let cases = [
        (stream(&|it| it.packet(Opcode(0xee), &[&[0]])), "opcode 0xee: opcode 0xee is reserved"),
        (stream(&|it| it.packet(Opcode::DMA_DATA, &[&[0]])), "DMA_DATA: the packet is too short"),
        (Stream(vec![Header::FILLER.0, Header::new(Opcode::NOP, 9).0]), "NOP: the packet runs past the end"),
        (
            stream(&|it| it.write(GuestAddr(0x30_0000_0000), &[1])),
            "WRITE_DATA: 4 bytes at 0x3000000000 are not all mapped",
        ),
        (stream(&|it| it.fill(DATA, 0, (1 << 26) - 4)), "DMA_DATA: 67108860 bytes at"),
        (stream(&|it| it.call(COMMANDS, 5, false)), "INDIRECT_BUFFER: the nesting of command buffers is 17"),
        (stream(&|it| it.call(COMMANDS, 5, true)), "INDIRECT_BUFFER: the command buffers form a cycle"),
        (stream(&|it| it.wait(DATA + 64, 9)), "WAIT_REG_MEM: the wait on 0x2100000040 can never end"),
        (
            stream(&|it| it.packet(Opcode::DISPATCH_DIRECT, &[&[1 << 20, 1 << 20, 1, 1]])),
            "DISPATCH_DIRECT: the number of groups",
        ),
    ];
    for (number, (stream, text)) in (1..).zip(cases) {
        let errors = machine.try_run(&[(Graphics, &stream), (Graphics, Stream::default().write(DATA, &[number]))]);
        let expected = format!("graphics queue, dword 1 of the buffer at {COMMANDS}, {text}");
        assert!(errors.len() == 1 && errors[0].to_string().starts_with(&expected), "{errors:?} should be {expected}");
        assert_eq!(machine.dwords(DATA), [number]);
    }
}

#[test]
fn branches_and_wide_waits_compare_all_64_bits_and_timestamps_rise() {
    let (mut machine, mut stream) = (Machine::new(), Stream::default());
    let arms = [1, 2].map(|value| machine.place(Stream::default().write(DATA + 16, &[value]).0.as_bytes()));
    let (equal, ones) = (3 << 8 | 2, [u32::MAX; 2]);
    let timestamp =
        |stream: &mut Stream, to| _ = stream.packet(Opcode::RELEASE_MEM, &[&[0x528, 3 << 29], &halves(to), &[0; 3]]);
    timestamp(stream.write(DATA, &[7, 1]), DATA + 32);
    stream.packet(Opcode::WAIT_REG_MEM64, &[&[0x16], &halves(DATA), &[9, 0], &ones, &[4]]);
    for (high, to) in [(1, DATA + 8), (2, DATA + 12)] {
        let arms = arms.map(|arm| [halves(arm)[0], halves(arm)[1], 5]);
        stream.packet(Opcode::INDIRECT_BUFFER, &[&[equal], &halves(DATA), &ones, &[7, high], arms.as_flattened()]);
        stream.copy(to, DATA + 16, 4);
    }
    timestamp(&mut stream, DATA + 40);
    machine.run(&stream);
    assert_eq!(machine.dwords(DATA + 8), [1, 2]);
    let [first_low, first_high, low, high] = machine.dwords(DATA + 32);
    assert!((0, 0) < (first_high, first_low) && (first_high, first_low) < (high, low));
}

#[test]
fn only_dispatches_that_share_bytes_are_parted_by_a_barrier() {
    let mut machine = Machine::new();
    let add = machine.shader(&["buffer_load_dword v1, v0, s[0:3], 0 idxen; v_add_nc_u32 v1, 1, v1
        buffer_store_dword v1, v0, s[4:7], 0 idxen"]);
    let slot = |number: u64| crate::scene::buffer(DATA + number * 4096, 4, 1024);
    let mut barriers = |pairs: &[[u64; 2]]| {
        let (mut stream, before) = (machine.scene(), machine.count("barriers"));
        pairs.iter().for_each(|&[from, to]| _ = stream.dispatch(add, [64, 1], &[&slot(from), &slot(to)]));
        machine.run(&stream);
        machine.count("barriers") - before
    };
    let side_by_side = [[0, 1], [0, 2], [0, 3], [0, 4]];
    barriers(&side_by_side);
    let (one, four) = (barriers(&[[0, 1]]), barriers(&side_by_side));
    assert_eq!([four, barriers(&[[0, 1], [1, 2], [0, 3], [2, 4], [1, 2]])], [one, one + 3]);
    assert_eq!([2, 3, 4].map(|number| machine.dwords(DATA + number * 4096)), [[2], [1], [3]]);
}
