//! Tiling and detiling on the CPU.

use crate::Layout;
use crate::cache::{fence, prefetch, stream};

/// The bytes that one vector move carries.
const VECTOR: usize = 16;

/// The bytes of a cache line.
const LINE: usize = 64;
/// From this size on, packed rows are written past the cache.
const STREAMED_BYTES: usize = 8 << 20;

impl Layout {
    /// The size of one sample of a level as packed rows.
    pub fn packed_bytes(&self, level: u32) -> usize {
        self.extent(level).into_iter().fold(self.surface().element_bytes as usize, |bytes, size| bytes * size as usize)
    }

    /// Copies one sample of a level from the surface into packed rows of [`extent`](Self::extent).
    ///
    /// # Panics
    /// If `tiled` is shorter than [`total_bytes`](Self::total_bytes), or `packed` than
    /// [`packed_bytes`](Self::packed_bytes).
    pub fn detile(&self, level: u32, sample: u32, tiled: &[u8], packed: &mut [u8]) {
        // A large copy would only push everything else out of the cache.
        if packed.len() >= STREAMED_BYTES {
            self.for_each_run(tiled.as_ptr(), level, sample, |from, to, bytes| {
                stream(&mut packed[to..][..bytes], &tiled[from..][..bytes])
            });
            return fence();
        }
        self.for_each_run(tiled.as_ptr(), level, sample, |from, to, bytes| {
            packed[to..][..bytes].copy_from_slice(&tiled[from..][..bytes])
        });
    }

    /// The reverse of [`detile`](Self::detile). Padding is left as it is.
    pub fn tile(&self, level: u32, sample: u32, packed: &[u8], tiled: &mut [u8]) {
        self.for_each_run(tiled.as_ptr(), level, sample, |to, from, bytes| {
            tiled[to..][..bytes].copy_from_slice(&packed[from..][..bytes])
        });
    }

    /// Calls `copy(tiled offset, packed offset, bytes)` for runs that cover the level. The size is a constant in the
    /// inner loop, so that each copy compiles to one move.
    #[inline(always)]
    fn for_each_run(&self, tiled: *const u8, level: u32, sample: u32, copy: impl FnMut(usize, usize, usize)) {
        let element_bits = self.surface().element_bytes.ilog2();
        let start = self.levels()[level as usize].origin[0];
        let run_bits = self.equation().run_bits(element_bits).min(start.trailing_zeros());
        match 1 << (run_bits + element_bits) {
            1 => self.walk::<1>(tiled, level, sample, copy),
            2 => self.walk::<2>(tiled, level, sample, copy),
            4 => self.walk::<4>(tiled, level, sample, copy),
            8 => self.walk::<8>(tiled, level, sample, copy),
            256 => self.walk::<256>(tiled, level, sample, copy),
            _ => self.walk::<VECTOR>(tiled, level, sample, copy),
        }
    }

    #[inline(always)]
    fn walk<const RUN: usize>(
        &self,
        tiled: *const u8,
        level: u32,
        sample: u32,
        mut copy: impl FnMut(usize, usize, usize),
    ) {
        let (surface, equation) = (self.surface(), self.equation());
        let place = &self.levels()[level as usize];
        let [width, height, depth] = self.extent(level);
        let row_bytes = (width * surface.element_bytes) as usize;
        let column = |x: u32| (x >> self.block_shape()[0]) << surface.mode.block_bits() | equation.term(0, x);
        let columns: Vec<u32> =
            (0..width).step_by(RUN / surface.element_bytes as usize).map(|x| column(x + place.origin[0])).collect();
        let (whole, partial) = columns.split_at(row_bytes / RUN);

        let (block_bytes, band_rows) = (1_usize << surface.mode.block_bits(), 1 << self.block_shape()[1]);
        let band_runs = (((surface.element_bytes as usize) << self.block_shape()[0]).max(2048) / RUN).max(1);
        let mut rows = Vec::new();

        for z in 0..depth {
            let slice_term = equation.term(2, z) ^ equation.term(3, sample) ^ surface.xor;
            let row = |y: u32| {
                let tiled_y = y + place.origin[1];
                let packed = (z as usize * height as usize + y as usize) * row_bytes;
                (self.row_offset(place, tiled_y, z) as usize, equation.term(1, tiled_y) ^ slice_term, packed)
            };
            // A block at a time, while the next is fetched, so that both sides move in whole lines.
            for band in (0..height).step_by(band_rows as usize) {
                rows.clear();
                rows.extend((band..height.min(band + band_rows)).map(row));
                for (first, columns) in (0..).step_by(band_runs).zip(whole.chunks(band_runs)) {
                    let mut ahead = rows[0].0 + (columns[columns.len() - 1] as usize | (block_bytes - 1)) + 1;
                    for &(start, term, packed) in &rows {
                        (0..columns.len() * RUN)
                            .step_by(LINE)
                            .for_each(|offset| prefetch(tiled.wrapping_add(ahead + offset)));
                        ahead += columns.len() * RUN;
                        for (index, &column) in (first..).zip(columns) {
                            copy(start + (column ^ term) as usize, packed + index * RUN, RUN);
                        }
                    }
                }
                for &column in partial {
                    for &(start, term, packed) in &rows {
                        copy(start + (column ^ term) as usize, packed + whole.len() * RUN, row_bytes % RUN);
                    }
                }
            }
        }
    }
}
