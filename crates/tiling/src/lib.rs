//! Surface layouts and formats of the console's GPU.
//!
//! A [`Surface`] describes an image in memory. Its [`Layout`] says where each element lies, and copies levels to and
//! from plain rows. Nothing here touches guest memory or a graphics API.

mod cache;
mod copy;
mod equation;
mod format;
mod layout;
mod metadata;
mod mode;

pub use equation::Equation;
pub use format::{Components, Format, NumberType};
pub use layout::{Element, Layout, LayoutError, Level, Surface};
pub use metadata::{MetadataKind, MetadataLayout};
pub use mode::TileMode;
