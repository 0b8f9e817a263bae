//! Frames that are captured, and replayed by a renderer that has seen nothing else.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use setebos_abi::GuestAddr;
use setebos_gpu::job::{Job, Region, Step};
use setebos_gpu::pm4::Opcode;
use setebos_gpu::{Error, Flip, Gpu, Listener, QueueId, StreamError};
use setebos_tiling::{Surface, TileMode};
use setebos_vulkan::{Options, VulkanRenderer};
use zerocopy::IntoBytes;

use crate::machine::{DATA, Machine, halves};
use crate::scene::{buffer, texture};

/// More memory than is all made resident.
const HEAP: Region = Region { address: GuestAddr(0x30_0000_0000), size: 512 << 20 };

struct ThirdFrame(Sender<Result<Job, Error>>);

impl Listener for ThirdFrame {
    fn frame_to_capture(&self) -> Option<u64> {
        Some(2)
    }

    fn captured(&self, job: Result<Job, Error>) {
        self.0.send(job).unwrap();
    }

    fn error(&self, error: StreamError) {
        panic!("{error}");
    }
}

#[test]
fn a_capture_has_the_data_share_and_what_pointers_and_picked_descriptors_reach() {
    let mut machine = Machine::new();
    machine.runner.run(&[Step::Map(HEAP)]).unwrap();
    let (far, texels, results) = (HEAP.address + (400 << 20), HEAP.address + (200 << 20), DATA + (1 << 20));
    machine.write(far, &77_u32.to_le_bytes());
    machine.write(texels, &55_u32.to_le_bytes());
    let descriptors = [[0; 8], texture(texels, &Surface::flat(TileMode::Linear, 4, 64, 1), 20)];
    let table = halves(machine.place(descriptors.as_bytes()));
    machine.write(DATA, [halves(far), [32, 0]].as_bytes());
    let shader = machine.shader(&["buffer_load_dwordx3 v[2:4], off, s[0:3], 0; s_waitcnt vmcnt(0)
        global_load_dword v5, v[2:3], off; v_readfirstlane_b32 s10, v4; s_load_dwordx8 s[16:23], s[8:9], s10
        s_waitcnt lgkmcnt(0); v_mov_b32 v1, 0; image_load v6, v[0:1], s[16:23] dmask:1 dim:SQ_RSRC_IMG_2D unorm
        s_mov_b32 m0, 0xffff; v_mov_b32 v2, 10; ds_add_rtn_u32 v7, v1, v2 gds; s_waitcnt vmcnt(0) lgkmcnt(0)
        buffer_store_dwordx3 v[5:7], off, s[4:7], 0"]);
    let mut frame = machine.scene();
    frame.dispatch(shader, [1, 1], &[&buffer(DATA, 0, 16), &buffer(results, 0, 12), &table]);
    frame.packet(Opcode::PFP_SYNC_ME, &[&[0]]);
    let commands = machine.place(frame.0.as_bytes());

    let (sender, captured) = mpsc::channel();
    let renderer = VulkanRenderer::new(machine.space, &Options::default()).unwrap();
    let gpu = Gpu::start(machine.space, Box::new(renderer), Arc::new(ThirdFrame(sender))).unwrap();
    for _ in 0..3 {
        gpu.submit(QueueId::Graphics, commands, frame.0.len() as u32);
        gpu.flip(Flip::default());
    }
    gpu.finish().unwrap();
    assert_eq!(machine.dwords(results), [77, 55, 20]);
    let job = Job::parse(&captured.try_recv().unwrap().unwrap().to_json().unwrap()).unwrap();
    gpu.reset().unwrap();
    drop((gpu, machine));

    let mut machine = Machine::new();
    machine.runner.reset().unwrap();
    // A capture as small as this one would all be resident, which a real one is not.
    let padding = Step::Map(Region { address: HEAP.address + HEAP.size, ..HEAP });
    assert!(machine.runner.run([&padding].into_iter().chain(&job.steps)).unwrap().passed());
    assert_eq!(machine.dwords(results), [77, 55, 20]);
}
