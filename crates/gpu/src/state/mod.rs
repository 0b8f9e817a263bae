//! What the registers mean. Each part is read anew only when its [`Dirty`](crate::registers::Dirty) mark is set.

mod blend;
mod depth_stencil;
mod grid;
mod raster;
mod stages;
mod targets;
mod viewport;

pub use blend::{Blend, BlendFactor, BlendFormula, BlendOperation, Blending};
pub use depth_stencil::{DepthStencil, StencilFace, StencilOperation};
pub use grid::{Grid, Tally};
pub use raster::{DepthBias, Fill, Raster, Topology};
pub use stages::{Stages, compute_stage, group_stage, pixel_stage, tessellator, user_data, vertex_stage};
pub use targets::{ColorMode, ColorTarget, DepthCopy, DepthFormat, DepthTarget, Plane, Targets};
pub use viewport::{Rectangle, Viewport};
