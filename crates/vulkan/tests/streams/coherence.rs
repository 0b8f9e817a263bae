//! The owner map against a plain array of bytes.

use setebos_abi::{GuestAddr, PAGE_SIZE};
use setebos_gpu::job::{Region, Step};
use setebos_memory::{MemoryType, Place, Request};
use setebos_tiling::{Layout, Surface, TileMode};
use setebos_vulkan::Options;
use zerocopy::IntoBytes;

use crate::machine::{DATA, Machine, Random, Stream, opaque};

const SIZE: u64 = 6 << 16;
/// Two views of the same memory. The second is pieced together from two mappings.
const VIEWS: [GuestAddr; 2] = [GuestAddr(0x30_0000_0000), GuestAddr(0x31_0000_0000)];

/// Maps both views. Their memory lies across the boundary of two buffers.
fn map_views(machine: &Machine) {
    let physical = machine.space.direct().allocate(
        setebos_abi::PhysAddr(0)..setebos_abi::PhysAddr(1 << 30),
        2 << 20,
        2 << 20,
        MemoryType(0),
    );
    let start = physical.unwrap() + (1 << 20) - SIZE / 2;
    for (view, offset, size) in [(0, 0, SIZE), (1, 0, 5 * PAGE_SIZE), (1, 5 * PAGE_SIZE, SIZE - 5 * PAGE_SIZE)] {
        machine
            .space
            .map_direct(Request::new(Place::Replace(VIEWS[view] + offset), size, "view"), start + offset, None)
            .unwrap();
    }
}

/// Mixes the CPU's reads and writes with the stream's writes, copies and fills, and with overlapping images.
fn agrees_with_a_model(options: Options, seed: u64) {
    let (mut machine, mut random) = (Machine::with(options), Random(seed));
    map_views(&machine);
    let (mut model, mut stream) = (machine.read(VIEWS[0], SIZE as usize), Stream::default());
    let images = [
        (0, TileMode::RenderTarget, 130),
        (1, TileMode::Standard4K, 100),
        (1, TileMode::Linear, 90),
        (2, TileMode::RenderTarget, 140),
    ]
    .map(|(block, mode, side)| (block << 16, Layout::new(Surface::flat(mode, 4, side, side)).unwrap()));
    for step in 0..400 {
        let size = 1 + [random.within(0..16), random.within(0..3000), random.within(0..70_000)][step % 3];
        let [at, other] = [(); 2].map(|()| random.within(0..SIZE - size - 4));
        let (view, (start, layout)) = (VIEWS[random.within(0..2) as usize], &images[random.within(0..4) as usize]);
        let (range, value, action) =
            (at as usize..(at + size) as usize, random.within(0..1 << 32) as u32, random.within(0..8));
        if action >= 5 {
            machine.run(&std::mem::take(&mut stream));
        }
        match action {
            0 => {
                stream.write(view + (at & !3), &[value]);
                model[range.start & !3..][..4].copy_from_slice(value.as_bytes());
            }
            1 => {
                stream.copy(view + at, VIEWS[step % 2] + other, size);
                model.copy_within(other as usize..(other + size) as usize, range.start);
            }
            2 => {
                stream.fill(view + (at & !3), value, size.next_multiple_of(4));
                model[range.start & !3..][..size.next_multiple_of(4) as usize]
                    .chunks_mut(4)
                    .for_each(|it| it.copy_from_slice(value.as_bytes()));
            }
            3 | 4 => {
                stream.clear(view + *start, layout.surface(), DATA, value);
                layout.tile(0, 0, [value].repeat(layout.packed_bytes(0) / 4).as_bytes(), &mut model[*start as usize..]);
            }
            5 => {
                model[range.clone()].copy_from_slice(&random.bytes(range.len()));
                machine.write(view + at, &model[range]);
            }
            6 => assert!(machine.read(view + at, range.len()) == model[range], "the CPU's read, at step {step}"),
            _ => {
                let mut packed = vec![0; layout.packed_bytes(0)];
                layout.detile(0, 0, &model[*start as usize..], &mut packed);
                assert!(
                    machine.picture(view + *start, *layout.surface()) == opaque(packed),
                    "the image, at step {step}"
                );
            }
        }
    }
    // Direct memory keeps its bytes when the view that the GPU wrote through goes.
    machine.run(&stream);
    machine.space.unmap(VIEWS[0], SIZE).unwrap();
    assert!(machine.read(VIEWS[1], SIZE as usize) == model);
    machine.space.unmap(VIEWS[1], SIZE).unwrap();
}

#[test]
fn every_reader_sees_the_newest_bytes() {
    (1..=3).for_each(|seed| agrees_with_a_model(Options::default(), seed));
}

#[test]
fn eviction_loses_nothing() {
    agrees_with_a_model(
        Options { memory_budget: Some(3 << 20), without: vec!["all".to_owned()], ..Options::default() },
        4,
    );
}

#[test]
fn a_steady_frame_moves_only_what_changed() {
    let (mut machine, mut frame) = (Machine::new(), Stream::default());
    let (target, cmask) = (DATA + (4 << 20), DATA + (8 << 20));
    frame.copy(DATA + (2 << 20), DATA, 1 << 20).clear(
        target,
        &Surface::flat(TileMode::RenderTarget, 4, 256, 256),
        cmask,
        1,
    );
    let mut moved = |change: &dyn Fn(&Machine)| {
        let before = ["bytes_uploaded", "bytes_read_back", "stalls"].map(|name| (name, machine.count(name)));
        change(&machine);
        machine.run(&frame);
        before.map(|(name, count)| machine.count(name) - count)
    };
    assert_eq!(moved(&|_| {}), [1 << 20, 0, 0]);
    assert_eq!(moved(&|_| {}), [0, 0, 0]);
    assert_eq!(moved(&|machine| machine.write(DATA + 0x5555, &[1])), [PAGE_SIZE, 0, 0]);
}

#[test]
fn memory_that_is_mapped_again_starts_afresh() {
    let (mut machine, surface) = (Machine::new(), Surface::flat(TileMode::RenderTarget, 4, 64, 64));
    let region = Region { address: VIEWS[0], size: 1 << 16 };
    machine.runner.run(&[Step::Map(region)]).unwrap();
    machine.run(Stream::default().clear(region.address, &surface, DATA, u32::MAX));
    assert_eq!(machine.picture(region.address, surface), [0xff; 64 * 64 * 4]);
    machine.runner.run(&[Step::Unmap(region), Step::Map(region)]).unwrap();
    assert_eq!(machine.picture(region.address, surface), opaque(vec![0; 64 * 64 * 4]));
}
