//! Stops at a draw, and saves its targets.

use std::sync::mpsc::Sender;

use setebos_tiling::{Components, Format, Layout, NumberType};

use super::Engine;
use crate::Error;
use crate::registers::Registers;
use crate::state::{DepthFormat, Plane, Targets};

/// The largest target that is saved.
const MAX_BYTES: u64 = 2 << 30;

pub(crate) enum Breakpoint {
    Unset,
    /// This many draws come before the last.
    After(u64, Sender<Result<Vec<SavedTarget>, Error>>),
    Reached,
}

/// The first sample of the first layer that a draw reaches in one of its targets.
#[derive(Clone, Debug)]
pub struct SavedTarget {
    /// `color0` to `color7`, `depth` or `stencil`.
    pub name: String,
    /// The width and height.
    pub size: [u32; 2],
    /// The format of the pixels.
    pub format: Format,
    /// For each stored component, the channel that it holds.
    pub channels: [u8; 4],
    /// Packed rows.
    pub pixels: Vec<u8>,
}

impl Engine {
    /// Counts a draw that has just been made, and stops if it is the one.
    #[inline]
    pub(super) fn pass_draw(&mut self, registers: &Registers) {
        match &mut self.breakpoint {
            Breakpoint::After(0, sender) => {
                drop(sender.clone().send(self.save_targets(registers)));
                self.breakpoint = Breakpoint::Reached;
            }
            Breakpoint::After(earlier, _) => *earlier -= 1,
            _ => {}
        }
    }

    #[cold]
    fn save_targets(&mut self, registers: &Registers) -> Result<Vec<SavedTarget>, Error> {
        let (targets, mut saved) = (Targets::read(registers)?, Vec::new());
        let mut save = |name: String, plane: Plane, format: Format, channels: [u8; 4], [level, layer]: [u32; 2]| {
            let layout = Layout::new(plane.surface)?;
            Error::check_limit("the size of a target", layout.total_bytes(), MAX_BYTES)?;
            let (mut tiled, mut packed) = (vec![0; layout.total_bytes() as usize], vec![0; layout.packed_bytes(level)]);
            self.renderer.read(plane.address, &mut tiled)?;
            layout.detile(level, 0, &tiled, &mut packed);
            let [width, height, layers] = layout.extent(level);
            let pixels = packed.chunks(packed.len() / layers as usize).nth(layer as usize).unwrap_or_default().to_vec();
            saved.push(SavedTarget { name, size: [width, height], format, channels, pixels });
            Ok::<_, Error>(())
        };
        for (slot, color) in targets.colors.iter().enumerate().filter_map(|(slot, it)| Some((slot, it.as_ref()?))) {
            save(format!("color{slot}"), color.plane, color.format, color.channels, [color.level, color.layers.start])?;
        }
        if let Some(target) = targets.depth {
            let depth = target.depth.map(|(plane, format)| match format {
                DepthFormat::Unorm16 => ("depth", plane, Components::X16, NumberType::Unorm),
                DepthFormat::Unorm24 => ("depth", plane, Components::P8_24, NumberType::Unorm),
                DepthFormat::Float32 => ("depth", plane, Components::X32, NumberType::Float),
            });
            let stencil = target.stencil.map(|plane| ("stencil", plane, Components::X8, NumberType::Uint));
            for (name, plane, components, number) in depth.into_iter().chain(stencil) {
                save(
                    name.to_owned(),
                    plane,
                    Format::new(components, number),
                    [0; 4],
                    [target.level, target.layers.start],
                )?;
            }
        }
        Ok(saved)
    }
}
