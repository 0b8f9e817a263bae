//! The owner map against a plain array of bytes.

use setebos_abi::{GuestAddr, PAGE_SIZE};
use setebos_gpu::QueueId;
use setebos_gpu::job::{Region, Step};
use setebos_gpu::registers::*;
use setebos_memory::{MemoryType, Place, Request};
use setebos_tiling::{Element, Layout, Surface, TileMode};
use setebos_vulkan::Options;
use zerocopy::IntoBytes;

use crate::machine::{COMMANDS, DATA, Machine, Random, Stream, opaque};
use crate::scene::{SHADE, buffer, texture};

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

/// Where the model has each texel of a rectangle.
fn texels(start: u64, layout: &Layout, [left, top, right, bottom]: [u32; 4]) -> impl Iterator<Item = usize> {
    let places =
        (top..bottom).flat_map(move |y| (left..right).map(move |x| Element { x, y, z: 0, level: 0, sample: 0 }));
    places.map(move |element| (start + layout.offset(element).unwrap()) as usize)
}

/// Mixes the CPU's reads and writes with the stream's writes, copies and fills, with shaders' stores, and with
/// overlapping images that are cleared, drawn to, sampled, stored to in another format, and used for depth.
fn agrees_with_a_model(options: Options, seed: u64) {
    let (mut machine, mut random) = (Machine::with(options), Random(seed));
    map_views(&machine);
    let (mut model, mut stream) = (machine.read(VIEWS[0], SIZE as usize), machine.scene());
    let [shade, sample, store_texels, add_dwords] = [
    SHADE,
    "v_and_b32 v3, 0xffff, v2; v_lshrrev_b32 v4, 16, v2
    image_load v[4:7], v[3:4], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm; exp mrt0 v4, v5, v6, v7 done vm",
    "v_add_nc_u32 v0, s8, v0; v_add_nc_u32 v1, s9, v1; v_mov_b32 v2, s10
    image_store v2, v[0:1], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D unorm",
    "buffer_load_dword v2, v0, s[0:3], 0 idxen; v_add_nc_u32 v2, s4, v2; buffer_store_dword v2, v0, s[0:3], 0 idxen",
].map(|text| machine.shader(&[text]));
    let depths = Layout::new(Surface::flat(TileMode::Depth, 2, 200, 100)).unwrap();
    let images = [
        (0, TileMode::RenderTarget, 130),
        (1, TileMode::Standard4K, 100),
        (1, TileMode::Linear, 90),
        (2, TileMode::RenderTarget, 140),
        (4, TileMode::Standard64K, 128),
    ]
    .map(|(block, mode, side)| (block << 16, Layout::new(Surface::flat(mode, 4, side, side)).unwrap()));
    for step in 0..600 {
        let size = 1 + [random.within(0..16), random.within(0..3000), random.within(0..70_000)][step % 3];
        let [at, other] = [(); 2].map(|()| random.within(0..SIZE - size - 4));
        let (view, (start, layout)) = (VIEWS[random.within(0..2) as usize], &images[random.within(0..5) as usize]);
        let (range, value, action) =
            (at as usize..(at + size) as usize, random.within(0..1 << 32) as u32, random.within(0..13));
        let [left, top, width, height] = [0..58, 0..58, 1..32, 1..32].map(|range| random.within(range) as u32);
        let area = [left, top, left + width, top + height];
        if (5..8).contains(&action) {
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
            8 => {
                stream.target(0, view + *start, layout.surface(), 0, 0).program(SPI_SHADER_PGM_LO_PS, shade);
                machine.rectangle(&mut stream, area, 0.0, value);
                texels(*start, layout, area).for_each(|at| model[at..][..4].copy_from_slice(value.as_bytes()));
            }
            9 => {
                let (from, source) = &images[random.within(0..4) as usize];
                if from + source.total_bytes() > *start && start + layout.total_bytes() > *from {
                    continue;
                }
                stream.target(0, view + *start, layout.surface(), 0, 0).program(SPI_SHADER_PGM_LO_PS, sample);
                stream.set_all(SPI_SHADER_USER_DATA_PS.at(0), &texture(VIEWS[step % 2] + *from, source.surface(), 56));
                machine.rectangle(&mut stream, area, 0.0, 0);
                texels(*from, source, area)
                    .zip(texels(*start, layout, area))
                    .for_each(|(from, to)| model.copy_within(from..from + 4, to));
            }
            10 => {
                stream.dispatch(
                    store_texels,
                    [8, 4],
                    &[&texture(view + *start, layout.surface(), 20), &[left, top, value]],
                );
                texels(*start, layout, [left, top, left + 8, top + 4])
                    .for_each(|at| model[at..][..4].copy_from_slice(value.as_bytes()));
            }
            11 => {
                let count = size.div_ceil(4).min(1024) as usize;
                stream.dispatch(add_dwords, [1024, 1], &[&buffer(view + (at & !3), 4, count as u32), &[value]]);
                for dword in &mut model[range.start & !3..].as_chunks_mut().0[..count] {
                    *dword = u32::from_le_bytes(*dword).wrapping_add(value).to_le_bytes();
                }
            }
            12 => {
                stream.depth_target(view + *start, depths.surface()).set(DB_DEPTH_CONTROL, 0x76).set(CB_TARGET_MASK, 0);
                machine.rectangle(&mut stream, area, f32::from(value as u16) / 65535.0, 0);
                stream.set(DB_DEPTH_CONTROL, 0).set(CB_TARGET_MASK, 0xf);
                texels(*start, &depths, area).for_each(|at| model[at..][..2].copy_from_slice(&value.as_bytes()[..2]));
            }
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

#[test]
fn memory_may_go_while_the_gpu_still_works_on_it() {
    let (mut machine, surface) = (Machine::new(), Surface::flat(TileMode::Linear, 4, 256, 256));
    map_views(&machine);
    let (mut stream, label) = (machine.scene(), DATA + 8192);
    machine.rectangle(stream.target(0, VIEWS[0], &surface, 0, 0), [0, 0, 256, 256], 0.0, 0x0403_0201);
    machine.write(COMMANDS, stream.wait(label, 1).copy(DATA, VIEWS[1] + 1000, 8).0.as_bytes());
    machine.runner.gpu().submit(QueueId::Graphics, COMMANDS, stream.0.len() as u32);
    while machine.count("draws") == 0 {
        std::thread::yield_now();
    }
    machine.space.unmap(VIEWS[0], SIZE).unwrap();
    machine.write(label, &[1]);
    machine.run(&Stream::default());
    assert_eq!(machine.dwords(DATA), [0x0403_0201; 2]);
    machine.space.unmap(VIEWS[1], SIZE).unwrap();
}
