//! The parts of a synthesiser.

mod envelope;
mod filter;

pub use envelope::{Envelope, Point};
pub use filter::{Biquad, Response};
