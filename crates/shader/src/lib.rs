//! Translates RDNA2 shaders to SPIR-V.
//!
//! A shader is used in three steps, each more frequent and cheaper than the one before it:
//!
//! 1. [`Program::new`], once for each code and [`Stage`]: decodes, optimises, and slices out the resource [`Plan`].
//! 2. [`Program::translate`], once for each [`Key`]: gives a SPIR-V [`Module`].
//! 3. [`Plan::evaluate`], for each draw: finds the resources, asks the renderer to bind them through [`Binder`], and
//!    fills the stage's table and its [`Key`]. It allocates nothing.
//!
//! Every module has the same pipeline layout, which [`layout`] describes.

mod binder;
mod error;
mod features;
mod frontend;
mod graph;
mod ir;
pub mod layout;
pub mod limits;
mod lower;
mod module;
mod passes;
mod plan;
mod program;
mod spirv;
mod stage;

pub use binder::{
    Binder, BufferRequest, DeviceAddress, Dimension, ImageBinding, ImageClass, ImageUse, Memory, NumberType, Packing,
};
pub use error::Error;
pub use features::{Features, FloatControls};
pub use module::{Corners, Interface, Module, WavePath};
pub use plan::{Evaluation, Key, Plan};
pub use program::{Program, Source};
pub use stage::{
    ColorTarget, ComputeStage, Domain, IndirectUserData, PixelStage, Role, Spacing, Stage, Tessellator, VertexStage,
    WaveSize,
};
