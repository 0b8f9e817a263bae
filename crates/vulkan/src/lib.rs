//! The Vulkan renderer, its caches, and presentation.
//!
//! From the bottom up:
//!
//! - `device` opens Vulkan and wraps its objects.
//! - `recorder` batches commands, and runs tasks when a batch is finished.
//! - `helpers` generates the few shaders of our own.
//! - `resources` holds the copies of guest memory, as buffers and images, and knows which copy is the newest.
//! - `compiler` makes translations and pipelines, ahead of need where it can.
//! - `programs` finds the guest's shaders; `dispatch` and `draw` run them.
//! - `present` takes the pictures of flips and shows them.

mod compiler;
mod device;
mod dispatch;
mod draw;
mod helpers;
mod options;
mod present;
mod programs;
mod range_map;
mod recorder;
mod renderer;
mod resources;
mod scale;
mod stats;

pub use device::{SetupError, device_names};
pub use options::{Options, Progress, Scaling, Window, WindowSize};
pub use renderer::VulkanRenderer;
pub use scale::Scale;

type Result<T, E = setebos_gpu::Error> = std::result::Result<T, E>;
