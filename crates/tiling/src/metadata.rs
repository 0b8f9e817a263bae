//! The layouts of the compression metadata that accompanies colour and depth targets.

use std::ops::Range;

use crate::{Equation, Layout, Surface};

/// A kind of metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MetadataKind {
    /// Four bytes for each 8×8 pixels of depth and stencil.
    Htile,
    /// Half a byte for each 8×8 pixels of colour.
    Cmask,
    /// A byte for each 256 bytes of colour.
    Dcc {
        /// Whether each entry lies in the same pipe as its pixels. Only the display reads the other kind.
        pipe_aligned: bool,
    },
}

/// The arrangement of one surface's metadata: layer by layer, with the smallest level first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataLayout {
    kind: MetadataKind,
    surface: Surface,
    block_size: [u32; 2],
    block_bytes: u64,
    levels: [Range<u64>; 16],
}

impl MetadataLayout {
    /// Works out the arrangement of the metadata of `layout`.
    pub fn new(kind: MetadataKind, layout: &Layout) -> Self {
        let surface = layout.surface();
        let (block_size, block_bytes) = match kind {
            MetadataKind::Htile => ([1024, 512], 0x8000_u64),
            MetadataKind::Cmask => ([1024, 512], 0x1000),
            MetadataKind::Dcc { .. } => {
                // At most two samples of a pixel are compressed.
                let bits = 20 - (surface.element_bytes * surface.samples.min(2)).ilog2();

                ([1 << bits.div_ceil(2), 1 << (bits / 2)], 0x1000)
            }
        };
        let mut levels = std::array::from_fn(|_| 0..block_bytes);
        let mut end = if layout.first_tail_level() < surface.levels { block_bytes } else { 0 };
        for level in (0..layout.first_tail_level()).rev() {
            let [width, height] = surface.room(level);
            let bytes = u64::from(width.div_ceil(block_size[0]) * height.div_ceil(block_size[1])) * block_bytes;
            levels[level as usize] = end..end + bytes;
            end += bytes;
        }
        Self { kind, surface: *surface, block_size, block_bytes, levels }
    }

    /// The pixels that one block of metadata covers.
    pub fn block_size(&self) -> [u32; 2] {
        self.block_size
    }

    /// The size of one layer's metadata.
    pub fn layer_bytes(&self) -> u64 {
        self.levels[0].end
    }

    /// The size of all the metadata.
    pub fn total_bytes(&self) -> u64 {
        self.layer_bytes() * u64::from(self.surface.depth)
    }

    /// The bytes that describe one level of one layer. The levels of the mip tail share theirs.
    pub fn range(&self, level: u32, layer: u32) -> Option<Range<u64>> {
        let (within, start) = (self.levels.get(level as usize)?, u64::from(layer) * self.layer_bytes());
        (level < self.surface.levels && layer < self.surface.depth).then(|| start + within.start..start + within.end)
    }

    /// The byte and bit at which a pixel's entry starts. This is known for one level and, with DCC, one sample.
    pub fn entry(&self, x: u32, y: u32, layer: u32) -> Option<(u64, u32)> {
        let Surface { levels, samples, element_bytes, width, .. } = self.surface;
        let name = match self.kind {
            MetadataKind::Htile if samples == 8 => "htile 8".to_owned(),
            MetadataKind::Htile => "htile".to_owned(),
            MetadataKind::Cmask => "cmask".to_owned(),
            MetadataKind::Dcc { .. } if samples > 1 => return None,
            MetadataKind::Dcc { pipe_aligned } => {
                format!("dcc {element_bytes} {}aligned", if pipe_aligned { "" } else { "un" })
            }
        };
        let equation = Equation::named(&name, self.block_bytes.ilog2() + 1).filter(|_| levels == 1)?;
        let half_bytes = equation.offset([x, y, layer, 0]);
        let block = y / self.block_size[1] * width.div_ceil(self.block_size[0]) + x / self.block_size[0];
        let offset = self.range(0, layer)?.start + u64::from(block) * self.block_bytes;
        Some((offset + u64::from(half_bytes / 2), half_bytes % 2 * 4))
    }
}
