//! The Vulkan renderer, its caches, and presentation.
//!
//! From the bottom up:
//!
//! - `device` opens Vulkan and wraps its objects.
//! - `recorder` batches commands, and runs tasks when a batch is finished.
//! - `helpers` generates the few shaders of our own.
//! - `resources` holds the copies of guest memory, as buffers and images, and knows which copy is the newest.
//! - `programs` translates the guest's shaders; `dispatch` and `draw` run them.
//! - `present` takes the pictures of flips and shows them.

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
mod stats;

pub use device::SetupError;
pub use options::{Options, Scaling, Window, WindowSize};
pub use renderer::VulkanRenderer;

type Result<T, E = setebos_gpu::Error> = std::result::Result<T, E>;
