//! Where the levels, layers and elements of a surface lie.

use crate::{Equation, TileMode};

/// An image in memory. Sizes count elements: texels, or the blocks of a compressed format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Surface {
    /// The order of the elements.
    pub mode: TileMode,
    /// Whether `depth` counts slices, which shrink with each level, rather than layers.
    pub volume: bool,
    /// 1, 2, 4, 8 or 16.
    pub element_bytes: u32,
    /// The width of level 0, at most 16,384.
    pub width: u32,
    /// The height of level 0, at most 16,384.
    pub height: u32,
    /// The number of layers or slices, at most 8,192.
    pub depth: u32,
    /// The number of mip levels, at most 16.
    pub levels: u32,
    /// 1, 2, 4 or 8.
    pub samples: u32,
    /// The distance between the rows of a linear surface with one level, or 0 for the least that is aligned.
    pub pitch: u32,
    /// The pipe and bank XOR, from [`TileMode::split_address`].
    pub xor: u32,
}

impl Surface {
    /// A single image with one level and one sample.
    pub const fn flat(mode: TileMode, element_bytes: u32, width: u32, height: u32) -> Self {
        Self { mode, volume: false, element_bytes, width, height, depth: 1, levels: 1, samples: 1, pitch: 0, xor: 0 }
    }

    /// The width and height that a level has room for. They round up, while a texture's own sizes round down.
    pub(crate) fn room(&self, level: u32) -> [u32; 2] {
        [self.width, self.height].map(|size| size.div_ceil(1 << level))
    }
}

/// A surface that the GPU cannot have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    /// A size or count is out of range.
    #[error("a surface's {0} cannot be {1}")]
    OutOfRange(&'static str, u32),
    /// The mode has no layout for this kind of surface.
    #[error("tile mode {} has no layout for a {} of {}-byte elements with {} samples",
        .0.mode as u8, if .0.volume { "volume" } else { "2D image" }, .0.element_bytes, .0.samples)]
    Unsupported(Surface),
}

/// The position of one element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Element {
    /// The column, within its level.
    pub x: u32,
    /// The row.
    pub y: u32,
    /// The layer or slice.
    pub z: u32,
    /// The mip level.
    pub level: u32,
    /// The sample.
    pub sample: u32,
}

/// Where one mip level lies within each slab.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Level {
    /// The offset of its first block.
    pub offset: u64,
    /// The bytes of its blocks. The levels of the mip tail all share one block.
    pub bytes: u64,
    /// The bytes from one row of blocks to the next.
    pub row_bytes: u32,
    /// Where it starts within the block of the mip tail; otherwise zero.
    pub origin: [u32; 2],
}

/// The arrangement of a [`Surface`].
///
/// A surface is a stack of *slabs*, each one block deep and holding all the levels, smallest first. A level is rows of
/// blocks, and an [`Equation`] orders each block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    surface: Surface,
    equation: Equation,
    block_shape: [u32; 3],
    levels: [Level; 16],
    first_tail_level: u32,
    slab_bytes: u64,
}

impl Layout {
    /// Works out the arrangement.
    pub fn new(surface: Surface) -> Result<Self, LayoutError> {
        check_ranges(&surface)?;
        let Surface { mode, element_bytes, samples, .. } = surface;
        let thick = surface.volume && mode.has_thick_volumes();
        let element_bits = element_bytes.ilog2();
        let equation = match mode {
            TileMode::Linear => (samples == 1).then(|| Equation::linear(element_bits)),
            TileMode::Standard256 | TileMode::DisplayXor4K if thick => None,
            _ => {
                let shape = if thick { "thick" } else { "thin" };
                Equation::named(&format!("{} {shape} {element_bytes} {samples}", mode.order()), mode.block_bits())
            }
        };
        let mut layout = Self {
            surface,
            equation: equation.ok_or(LayoutError::Unsupported(surface))?,
            block_shape: match mode {
                TileMode::Linear => [8 - element_bits, 0, 0],
                _ => block_shape(mode.block_bits(), element_bits, samples, thick),
            },
            levels: [Level::default(); 16],
            first_tail_level: surface.levels,
            slab_bytes: 0,
        };
        layout.place_tail(thick);
        layout.place_levels();
        Ok(layout)
    }

    /// Packs the smallest levels into the first block.
    fn place_tail(&mut self, thick: bool) {
        let Surface { mode, levels, element_bytes, .. } = self.surface;
        let bits = mode.block_bits();
        if levels == 1 || bits == 8 {
            return;
        }
        let slots = match (bits, thick) {
            (12, true) => 5,
            (12, false) => 8,
            (_, true) => 10,
            (_, false) => 12,
        };
        // A level joins the tail once it fits in half a block. Depth surfaces all use the limit of 4-byte elements,
        // so that depth, stencil and HTILE agree on it.
        let [mut wide, mut high, _] = self.block_shape;
        if mode == TileMode::Depth && element_bytes < 4 {
            [wide, high, _] = block_shape(bits, 2, 1, false);
        }
        let limit = if thick && bits == 12 { [1 << wide, 1 << (high - 1)] } else { [1 << (wide - 1), 1 << high] };
        let fits = |&level: &u32| {
            let [width, height] = self.surface.room(level);
            width <= limit[0] && height <= limit[1]
        };
        let Some(first) = (levels.saturating_sub(slots)..levels).find(fits) else { return };

        // Slots are counted in 256-byte cells, numbered in Morton order with y first.
        const CELLS: [u32; 12] = [0, 1, 2, 3, 4, 5, 6, 8, 16, 32, 64, 128];
        let [cell_wide, cell_high, _] = block_shape(8, element_bytes.ilog2(), 1, thick);
        let every_other_bit = |cell: u32| (0..4).fold(0, |packed, bit| packed | (cell >> (2 * bit) & 1) << bit);
        for (level, &cell) in (first..levels).zip(CELLS[..slots as usize].iter().rev()) {
            let origin = [every_other_bit(cell >> 1) << cell_wide, every_other_bit(cell) << cell_high];
            self.levels[level as usize] = Level { offset: 0, bytes: 1 << bits, row_bytes: 1 << bits, origin };
        }
        self.first_tail_level = first;
        self.slab_bytes = 1 << bits;
    }

    fn place_levels(&mut self) {
        let surface = self.surface;
        for level in (0..self.first_tail_level).rev() {
            let [width, height] = surface.room(level);
            let row_bytes = if surface.mode == TileMode::Linear && surface.levels == 1 && surface.pitch >= width {
                surface.pitch * surface.element_bytes
            } else {
                width.div_ceil(1 << self.block_shape[0]) << surface.mode.block_bits()
            };
            let bytes = u64::from(row_bytes) * u64::from(height.div_ceil(1 << self.block_shape[1]));
            self.levels[level as usize] = Level { offset: self.slab_bytes, bytes, row_bytes, origin: [0; 2] };
            self.slab_bytes += bytes;
        }
    }

    /// The surface that this arranges.
    pub fn surface(&self) -> &Surface {
        &self.surface
    }

    /// The order within a block.
    pub fn equation(&self) -> &Equation {
        &self.equation
    }

    /// The base-2 logarithms of a block's width, height and depth.
    pub fn block_shape(&self) -> [u32; 3] {
        self.block_shape
    }

    /// The mip levels, largest first.
    pub fn levels(&self) -> &[Level] {
        &self.levels[..self.surface.levels as usize]
    }

    /// The first level of the mip tail, or the number of levels if there is no tail.
    pub fn first_tail_level(&self) -> u32 {
        self.first_tail_level
    }

    /// The size of one slab.
    pub fn slab_bytes(&self) -> u64 {
        self.slab_bytes
    }

    /// The size of the whole surface.
    pub fn total_bytes(&self) -> u64 {
        self.slab_bytes * u64::from(self.surface.depth.div_ceil(1 << self.block_shape[2]))
    }

    /// The width, height and depth that a level has room for.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let [width, height] = self.surface.room(level);
        [width, height, self.surface.depth.div_ceil(if self.surface.volume { 1 << level } else { 1 })]
    }

    /// The offset of an element's first byte, if the surface has that element.
    pub fn offset(&self, element: Element) -> Option<u64> {
        let Element { x, y, z, level, sample } = element;
        let place = self.levels().get(level as usize)?;
        let [width, height, depth] = self.extent(level);
        if x >= width || y >= height || z >= depth || sample >= self.surface.samples {
            return None;
        }
        let (x, y) = (x + place.origin[0], y + place.origin[1]);
        let block =
            self.row_offset(place, y, z) + (u64::from(x >> self.block_shape[0]) << self.surface.mode.block_bits());
        Some(block + u64::from(self.equation.offset([x, y, z, sample]) ^ self.surface.xor))
    }

    /// The offset of the row of blocks that holds row `y` of slice `z`.
    pub(crate) fn row_offset(&self, level: &Level, y: u32, z: u32) -> u64 {
        let [_, high, deep] = self.block_shape;
        u64::from(z >> deep) * self.slab_bytes + level.offset + u64::from(y >> high) * u64::from(level.row_bytes)
    }
}

/// Shares out the address bits of a block between its width, height and depth.
fn block_shape(block_bits: u32, element_bits: u32, samples: u32, thick: bool) -> [u32; 3] {
    if thick {
        let cell = 8 - element_bits;
        let [wide, high, deep] = [[0, 0, 0], [1, 2, 1], [3, 3, 2]][block_bits as usize / 4 - 2];
        return [(cell + 1) / 3 + wide, cell / 3 + high, cell.div_ceil(3) + deep];
    }
    let bits = block_bits - element_bits - samples.ilog2();
    let wide = if samples.ilog2().is_multiple_of(2) { bits.div_ceil(2) } else { bits / 2 };
    [wide, bits - wide, 0]
}

fn check_ranges(surface: &Surface) -> Result<(), LayoutError> {
    let within = |value: u32, most: u32| (1..=most).contains(&value);
    let Surface { element_bytes, width, height, depth, levels, samples, pitch, xor, mode, .. } = *surface;
    let checks = [
        ("element size", element_bytes, element_bytes.is_power_of_two() && element_bytes <= 16),
        ("width", width, within(width, 16384)),
        ("height", height, within(height, 16384)),
        ("depth", depth, within(depth, 8192)),
        ("number of levels", levels, within(levels, if samples > 1 { 1 } else { 16 })),
        ("number of samples", samples, samples.is_power_of_two() && samples <= 8),
        ("pitch", pitch, pitch <= 16384),
        ("pipe and bank XOR", xor, xor.is_multiple_of(256) && xor >> mode.block_bits() == 0),
    ];
    checks
        .into_iter()
        .try_for_each(|(name, value, good)| if good { Ok(()) } else { Err(LayoutError::OutOfRange(name, value)) })
}
