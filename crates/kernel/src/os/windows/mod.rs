//! Windows.

mod files;
mod threads;
mod time;

pub use files::*;
pub use threads::*;
pub use time::*;
