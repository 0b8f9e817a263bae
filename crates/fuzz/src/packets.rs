//! PM4, the registers and descriptors that it carries, and jobs.

use std::io::sink;

use setebos_gpu::descriptor::ImageDescriptor;
use setebos_gpu::geometry::{HullLauncher, PrimitiveLauncher};
use setebos_gpu::job::{Job, MemoryImage, Step};
use setebos_gpu::list_packets;
use setebos_gpu::pm4::{self, Header, Packet};
use setebos_gpu::registers::Registers;
use setebos_gpu::state::{self, Blending, DepthStencil, Grid, Raster, Targets, Viewport};
use setebos_tiling::{Layout, MetadataKind, MetadataLayout, Surface};

use crate::dwords;

/// Every address holds the start of the stream itself, so that calls and tables are followed.
pub fn stream(bytes: &[u8]) -> bool {
    let (words, mut registers) = (dwords(bytes), Registers::default());
    let read = |_, count: u32| words.get(..count.min(64) as usize).map(<[u32]>::to_vec);
    let is_sound = list_packets(&words, &read, &mut sink()).expect("a sink takes everything");
    let mut rest = &words[..];
    while let Some(packet) =
        rest.first().and_then(|&it| Header(it).dwords().ok()).and_then(|size| rest.split_off(..size as usize))
    {
        match pm4::decode(Header(packet[0]), &packet[1..]) {
            Ok(Packet::SetRegisters { first, values }) => {
                (0..).zip(values).for_each(|(index, &value)| drop(registers.set(first + index, value)));
                values.first_chunk().into_iter().for_each(|&words| describe(ImageDescriptor(words)));
            }
            Ok(Packet::Dispatch { size, initiator }) => {
                _ = state::compute_stage(
                    &registers,
                    initiator,
                    Grid::new(&registers, initiator, size).thread_limit.is_some(),
                );
            }
            Ok(Packet::Atomic(atomic)) => _ = atomic.apply(atomic.expected),
            _ => {}
        }
    }
    read_state(&registers);
    is_sound
}

fn lay_out(surface: Surface) {
    for layout in Layout::new(surface).iter() {
        assert!(layout.levels().iter().all(|level| level.offset < layout.total_bytes()));
        for kind in [MetadataKind::Htile, MetadataKind::Cmask, MetadataKind::Dcc { pipe_aligned: true }] {
            MetadataLayout::new(kind, layout).range(surface.levels - 1, 0);
        }
    }
}

fn describe(image: ImageDescriptor) {
    _ = (image.format(), image.levels(), image.layers(), image.metadata());
    image.surface().into_iter().for_each(|(_, surface)| lay_out(surface));
}

/// What a draw would read.
fn read_state(registers: &Registers) {
    for Targets { colors, depth, .. } in Targets::read(registers).into_iter() {
        let depths = depth.into_iter().flat_map(|it| it.depth.map(|(plane, _)| plane).into_iter().chain(it.stencil));
        colors.into_iter().flatten().map(|it| it.plane).chain(depths).for_each(|plane| lay_out(plane.surface));
    }
    _ = (Blending::read(registers), DepthStencil::read(registers), HullLauncher::new(registers));
    (0..Viewport::count(registers)).for_each(|index| _ = Viewport::read(registers, index));
    (1..=6).for_each(|corners| _ = PrimitiveLauncher::new(registers, corners));
    if let Ok(raster) = Raster::read(registers) {
        _ = (state::vertex_stage(registers, &raster), state::pixel_stage(registers, &raster, true));
    }
}

/// As `gpu dump` reads it, with its expectations checked against zeros.
pub fn job(bytes: &[u8]) -> bool {
    let Ok(job) = Job::parse(bytes) else { return false };
    let mut memory = MemoryImage::default();
    for step in &job.steps {
        memory.apply(step);
        match step {
            Step::Submit { address, dwords, .. } => {
                let words = memory.read(*address, *dwords).unwrap_or_default();
                list_packets(&words, &|at, count| memory.read(at, count), &mut sink())
                    .expect("a sink takes everything");
            }
            Step::Expect(expect) => _ = expect.check(&vec![0; expect.data.len()]),
            _ => {}
        }
    }
    assert!(job.last_frame().len() <= job.steps.len());
    true
}
