//! Plays a movie: [`Reel`]s decode its tracks, and a [`Projector`] lets their frames out on time.

mod projector;
mod reel;

pub use projector::{Projector, Side};
pub use reel::{Reel, Timed};
