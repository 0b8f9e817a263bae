//! Layouts against measurements of a console, and the copies against the layouts.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use setebos_tiling::{Components, Element, Format, Layout, LayoutError, NumberType, Surface, TileMode};

// The figures in the next two tests were measured by the authors of PS5_Vulkan.
#[test]
fn tiled_levels_lie_where_the_console_puts_them() {
    let layout = Layout::new(Surface { levels: 5, ..Surface::flat(TileMode::RenderTarget, 4, 256, 256) }).unwrap();
    assert_eq!(layout.total_bytes(), 0x60000);
    for (level, offset) in (0..).zip([0x2f0fc, 0x13cfc, 0xb4fc, 0x58fc, 0x8fc]) {
        let middle = (128 >> level) - 1;
        assert_eq!(layout.offset(Element { x: middle, y: middle, level, ..Element::default() }), Some(offset));
    }
}

#[test]
fn linear_levels_lie_where_the_console_puts_them() {
    let layout = Layout::new(Surface { levels: 8, ..Surface::flat(TileMode::Linear, 4, 224, 195) }).unwrap();
    assert_eq!(layout.total_bytes(), 275_456);
    let starts: Vec<u64> = layout.levels().iter().map(|level| level.offset).collect();
    assert_eq!(starts, [0x12800, 0x6400, 0x3300, 0x1a00, 0xd00, 0x600, 0x200, 0]);
}

#[test]
fn impossible_surfaces_are_refused() {
    let surface = Surface::flat(TileMode::Standard4K, 4, 8, 8);
    assert_eq!(Layout::new(Surface { width: 0, ..surface }), Err(LayoutError::OutOfRange("width", 0)));
    assert!(matches!(Layout::new(Surface { samples: 4, ..surface }), Err(LayoutError::Unsupported(_))));
}

#[test]
fn both_spellings_name_the_same_format() {
    let rgba8 = Some(Format::new(Components::X8x4, NumberType::Unorm));
    assert_eq!((Format::from_descriptor(56), Format::from_target(10, 0)), (rgba8, rgba8));
    assert_eq!(Format::from_descriptor(77), Format::from_target(14, 7));
    assert_eq!([0, 78, 131, 183].map(Format::from_descriptor), [None; 4]);
}

fn layouts() -> impl Strategy<Value = Layout> {
    let sizes = (1..150_u32, 1..150_u32, 1..6_u32);
    (0..TileMode::ALL.len(), any::<bool>(), 0..5_u32, sizes, 1..9_u32, 0..8_u32, any::<u8>()).prop_filter_map(
        "the GPU has no such surface",
        |(mode, volume, element_bits, (width, height, depth), levels, sample_bits, xor)| {
            let mode = TileMode::ALL[mode];
            let multisampled = matches!(mode, TileMode::Depth | TileMode::RenderTarget) && sample_bits < 4;
            let (levels, samples) = if multisampled { (1, 1 << sample_bits) } else { (levels, 1) };
            let xor = mode.split_address(u64::from(xor) << 8).1;
            let flat = Surface::flat(mode, 1 << element_bits, width, height);
            Layout::new(Surface { volume, depth, levels, samples, xor, ..flat }).ok()
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn copies_move_each_element_to_its_offset(layout in layouts()) {
        let surface = *layout.surface();
        let size = surface.element_bytes as usize;
        let mut tiled = vec![0; layout.total_bytes() as usize];
        let parts = || (0..surface.levels).flat_map(|level| (0..surface.samples).map(move |sample| (level, sample)));
        let content = |level: u32, sample: u32| -> Vec<u8> {
            (0..layout.packed_bytes(level) as u32).map(|index| (index % 251 + level * 7 + sample * 3) as u8).collect()
        };
        for (level, sample) in parts() {
            layout.tile(level, sample, &content(level, sample), &mut tiled);
        }
        for (level, sample) in parts() {
            let mut packed = vec![0; layout.packed_bytes(level)];
            layout.detile(level, sample, &tiled, &mut packed);
            prop_assert!(packed == content(level, sample), "level {level} was overwritten");
            let [width, height, _] = layout.extent(level);
            for (index, bytes) in (0..).zip(packed.chunks(size)).step_by(7) {
                let element = Element { x: index % width, y: index / width % height, z: index / width / height, level, sample };
                prop_assert_eq!(bytes, &tiled[layout.offset(element).unwrap() as usize..][..size]);
            }
        }
    }
}

#[test]
fn a_large_surface_is_detiled_as_it_was_tiled() {
    for mode in [TileMode::RenderTarget, TileMode::Depth] {
        let layout = Layout::new(Surface::flat(mode, 4, 2051, 1027)).unwrap();
        let pixels: Vec<u8> = (0_u32..2051 * 1027).flat_map(u32::to_le_bytes).collect();
        let (mut tiled, mut packed) = (vec![0; layout.total_bytes() as usize], vec![0; pixels.len()]);
        layout.tile(0, 0, &pixels, &mut tiled);
        layout.detile(0, 0, &tiled, &mut packed);
        assert!(packed == pixels, "{mode:?}");
    }
}
