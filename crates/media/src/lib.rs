//! Sound and movies, without devices or the guest: the mixer, and what feeds it.

pub mod compressed;
pub mod ffmpeg;
mod mixer;
pub mod movie;
mod pad;
mod pan;
mod pcm;
mod recording;
mod resampler;
mod speakers;
pub mod synthesis;

pub use mixer::{Mixer, Pace, Voice};
pub use pad::PadSound;
pub use pan::{pan, usual_angles};
pub use pcm::Encoding;
pub use recording::Recording;
pub use resampler::Resampler;
pub use speakers::fold_down;

/// Frames per second of the mix.
pub const SAMPLE_RATE: u32 = 48_000;

/// A left and a right sample, where 1 is full scale.
pub type Frame = [f32; 2];
