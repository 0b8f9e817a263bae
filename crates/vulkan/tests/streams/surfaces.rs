//! The GPU's tiler against the CPU's.

use setebos_tiling::{Layout, Surface, TileMode};

use crate::machine::{DATA, Machine, Random, Stream, opaque};

fn with_xor(surface: Surface) -> Surface {
    Surface { xor: surface.mode.split_address(0x500).1, ..surface }
}

#[test]
fn every_mode_is_detiled_as_on_the_cpu() {
    let (machine, mut random) = (Machine::new(), Random(1));
    for mode in TileMode::ALL {
        let layout = Layout::new(with_xor(Surface::flat(mode, 4, 150, 133))).unwrap();
        let (tiled, mut packed) = (random.bytes(layout.total_bytes() as usize), vec![0; layout.packed_bytes(0)]);
        layout.detile(0, 0, &tiled, &mut packed);
        machine.write(DATA, &tiled);
        assert!(machine.picture(DATA + layout.surface().xor.into(), *layout.surface()) == opaque(packed), "{mode:?}");
    }
}

/// A resolve of samples that are all alike is a copy, and needs no shader.
#[test]
fn every_mode_size_and_level_is_tiled_as_on_the_cpu() {
    let (mut machine, mut random, target) = (Machine::new(), Random(2), DATA + (8 << 20));
    for (number, mode) in (0..).zip(TileMode::ALL) {
        for (element_bytes, level) in [(1 << (number % 3), 0), (4, 1 + number % 4)] {
            let to =
                Layout::new(with_xor(Surface { levels: 5, ..Surface::flat(mode, element_bytes, 144, 160) })).unwrap();
            let [width, height, _] = to.extent(level);
            let from = Layout::new(Surface {
                samples: 4,
                ..Surface::flat(TileMode::RenderTarget, element_bytes, width, height)
            })
            .unwrap();
            let (pixels, mut source) = (random.bytes(to.packed_bytes(level)), vec![0; from.total_bytes() as usize]);
            (0..4).for_each(|sample| from.tile(0, sample, &pixels, &mut source));
            let mut expected = random.bytes(to.total_bytes() as usize);
            machine.write(DATA, &source);
            machine.write(target, &expected);
            machine.run(
                Stream::default()
                    .target(0, DATA, from.surface(), 0, 0)
                    .target(1, target, to.surface(), level, 0)
                    .pass(3),
            );
            to.tile(level, 0, &pixels, &mut expected);
            assert!(machine.read(target, expected.len()) == expected, "{mode:?}, {element_bytes} bytes, level {level}");
        }
    }
}
