//! Tiling and detiling on the CPU.

use crate::Layout;

/// The bytes that one vector move carries.
const VECTOR: usize = 16;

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
        self.for_each_run(level, sample, |from, to, bytes| {
            packed[to..][..bytes].copy_from_slice(&tiled[from..][..bytes])
        });
    }

    /// The reverse of [`detile`](Self::detile). Padding is left as it is.
    pub fn tile(&self, level: u32, sample: u32, packed: &[u8], tiled: &mut [u8]) {
        self.for_each_run(level, sample, |to, from, bytes| {
            tiled[to..][..bytes].copy_from_slice(&packed[from..][..bytes])
        });
    }

    /// Calls `copy(tiled offset, packed offset, bytes)` for runs that cover the level. The size is a constant in the
    /// inner loop, so that each copy compiles to one move.
    #[inline(always)]
    fn for_each_run(&self, level: u32, sample: u32, copy: impl FnMut(usize, usize, usize)) {
        let element_bits = self.surface().element_bytes.ilog2();
        let start = self.levels()[level as usize].origin[0];
        let run_bits = self.equation().run_bits(element_bits).min(start.trailing_zeros());
        match 1 << (run_bits + element_bits) {
            1 => self.walk::<1>(level, sample, copy),
            2 => self.walk::<2>(level, sample, copy),
            4 => self.walk::<4>(level, sample, copy),
            8 => self.walk::<8>(level, sample, copy),
            256 => self.walk::<256>(level, sample, copy),
            _ => self.walk::<VECTOR>(level, sample, copy),
        }
    }

    #[inline(always)]
    fn walk<const RUN: usize>(&self, level: u32, sample: u32, mut copy: impl FnMut(usize, usize, usize)) {
        let (surface, equation) = (self.surface(), self.equation());
        let place = &self.levels()[level as usize];
        let [width, height, depth] = self.extent(level);
        let row_bytes = (width * surface.element_bytes) as usize;
        let column = |x: u32| (x >> self.block_shape()[0]) << surface.mode.block_bits() | equation.term(0, x);
        let columns: Vec<u32> =
            (0..width).step_by(RUN / surface.element_bytes as usize).map(|x| column(x + place.origin[0])).collect();
        let (whole, partial) = columns.split_at(row_bytes / RUN);

        for z in 0..depth {
            let slice_term = equation.term(2, z) ^ equation.term(3, sample) ^ surface.xor;
            let row = |y: u32| {
                let tiled_y = y + place.origin[1];
                let packed = (z as usize * height as usize + y as usize) * row_bytes;
                (self.row_offset(place, tiled_y, z) as usize, equation.term(1, tiled_y) ^ slice_term, packed)
            };
            // Four rows share each cache line of the tiled side, so they go together. At the bottom edge the last row
            // is simply copied again.
            for top in (0..height).step_by(4) {
                let rows = [0, 1, 2, 3].map(|down| row((top + down).min(height - 1)));
                for (index, &column) in whole.iter().enumerate() {
                    for (tiled, term, packed) in rows {
                        copy(tiled + (column ^ term) as usize, packed + index * RUN, RUN);
                    }
                }
                for &column in partial {
                    for (tiled, term, packed) in rows {
                        copy(tiled + (column ^ term) as usize, packed + whole.len() * RUN, row_bytes % RUN);
                    }
                }
            }
        }
    }
}
