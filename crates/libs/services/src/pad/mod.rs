//! Pads: what the host reports of them, recordings of that, and `libScePad`.

mod device;
mod library;
mod port;
mod recording;
mod trigger;

pub use device::{Buttons, Feedback, Idle, Motion, PadState, Pads, Touch};
pub use recording::{FrameCounter, Playback, Recorder, RecordingError};
pub use trigger::TriggerEffect;
