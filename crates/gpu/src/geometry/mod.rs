//! The fixed functions before the rasteriser: primitive assembly, the launch of groups, and the tessellator.
//!
//! A renderer needs these where its own device has no stage that matches the guest's.

mod assembly;
mod launch;
mod pattern;
mod tessellator;

pub use assembly::Primitives;
pub use launch::{Groups, HullLauncher, Primitive, PrimitiveLauncher};
pub use pattern::{Assembly, Corner, Outline, Pattern};
pub use tessellator::{tessellate, tessellated};
