//! The layouts of the compression metadata that accompanies colour and depth targets.

use std::ops::Range;

use crate::{Equation, Layout};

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
    equation: Option<Equation>,
    block_size: [u32; 2],
    block_bytes: u64,
    blocks_in_row: u32,
    levels: Vec<Range<u64>>,
    layers: u32,
}

impl MetadataLayout {
    /// Works out the arrangement of the metadata of `layout`.
    pub fn new(kind: MetadataKind, layout: &Layout) -> Self {
        let surface = layout.surface();
        let (name, block_size, block_bytes) = match kind {
            MetadataKind::Htile if surface.samples == 8 => ("htile 8".to_owned(), [1024, 512], 0x8000_u64),
            MetadataKind::Htile => ("htile".to_owned(), [1024, 512], 0x8000),
            MetadataKind::Cmask => ("cmask".to_owned(), [1024, 512], 0x1000),
            MetadataKind::Dcc { pipe_aligned } => {
                // At most two samples of a pixel are compressed.
                let bits = 20 - (surface.element_bytes * surface.samples.min(2)).ilog2();
                let name = format!("dcc {} {}aligned", surface.element_bytes, if pipe_aligned { "" } else { "un" });
                (name, [1 << bits.div_ceil(2), 1 << (bits / 2)], 0x1000)
            }
        };
        let mut levels = vec![0..block_bytes; surface.levels as usize];
        let mut end = if layout.first_tail_level() < surface.levels { block_bytes } else { 0 };
        for level in (0..layout.first_tail_level()).rev() {
            let [width, height] = surface.room(level);
            let bytes = u64::from(width.div_ceil(block_size[0]) * height.div_ceil(block_size[1])) * block_bytes;
            levels[level as usize] = end..end + bytes;
            end += bytes;
        }
        let known = surface.levels == 1 && (surface.samples == 1 || !matches!(kind, MetadataKind::Dcc { .. }));
        Self {
            equation: Equation::named(&name, block_bytes.ilog2() + 1).filter(|_| known),
            block_size,
            block_bytes,
            blocks_in_row: surface.width.div_ceil(block_size[0]),
            levels,
            layers: surface.depth,
        }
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
        self.layer_bytes() * u64::from(self.layers)
    }

    /// The bytes that describe one level of one layer. The levels of the mip tail share theirs.
    pub fn range(&self, level: u32, layer: u32) -> Option<Range<u64>> {
        let (within, start) = (self.levels.get(level as usize)?, u64::from(layer) * self.layer_bytes());
        (layer < self.layers).then(|| start + within.start..start + within.end)
    }

    /// The byte and bit at which a pixel's entry starts. This is known for one level and, with DCC, one sample.
    pub fn entry(&self, x: u32, y: u32, layer: u32) -> Option<(u64, u32)> {
        let half_bytes = self.equation?.offset([x, y, layer, 0]);
        let block = y / self.block_size[1] * self.blocks_in_row + x / self.block_size[0];
        let offset = self.range(0, layer)?.start + u64::from(block) * self.block_bytes;
        Some((offset + u64::from(half_bytes / 2), half_bytes % 2 * 4))
    }
}
