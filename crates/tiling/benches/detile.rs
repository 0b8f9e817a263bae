//! The rate of the CPU detiler, as a share of the rate of a plain copy of the same bytes.

use std::hint::black_box;
use std::time::{Duration, Instant};

use setebos_tiling::{Layout, Surface, TileMode};

fn fastest(mut work: impl FnMut()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..15).map(time).min().unwrap_or_default()
}

fn main() {
    for (mode, element_bytes) in
        [(TileMode::RenderTarget, 4), (TileMode::Standard64K, 4), (TileMode::Standard4K, 16), (TileMode::Depth, 4)]
    {
        let layout =
            Layout::new(Surface::flat(mode, element_bytes, 16384 / element_bytes, 4096)).expect("a valid surface");
        let tiled = vec![1; layout.total_bytes() as usize];
        let mut packed = vec![2; tiled.len()];
        let copy = fastest(|| black_box(&mut packed).copy_from_slice(&tiled));
        let detile = fastest(|| layout.detile(0, 0, &tiled, black_box(&mut packed)));
        println!(
            "{mode:?}, {element_bytes}-byte elements: 64 MiB in {detile:.1?}, {:.2} of memcpy",
            copy.div_duration_f64(detile)
        );
    }
}
