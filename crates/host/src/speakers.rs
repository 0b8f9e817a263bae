//! The default sound device.

use std::sync::Arc;

use sdl3::audio::{AudioCallback, AudioFormat, AudioSpec, AudioStream, AudioStreamWithCallback};
use setebos_media::{Frame, Mixer, SAMPLE_RATE};

/// Plays until it is dropped.
pub struct Speakers {
    _stream: AudioStreamWithCallback<Feed>,
}

struct Feed {
    mixer: Arc<Mixer>,
    frames: Vec<Frame>,
}

impl AudioCallback<f32> for Feed {
    fn callback(&mut self, stream: &mut AudioStream, samples: i32) {
        self.frames.resize(usize::try_from(samples).unwrap_or(0).div_ceil(2), [0.0; 2]);
        self.mixer.pull(&mut self.frames);
        // This fails only when memory has run out, and then the block is a gap.
        _ = stream.put_data_f32(self.frames.as_flattened());
    }
}

impl Speakers {
    pub fn open(sdl: &sdl3::Sdl, mixer: Arc<Mixer>) -> Result<Self, sdl3::Error> {
        sdl3::hint::set("SDL_AUDIO_DEVICE_SAMPLE_FRAMES", "256");
        let spec =
            AudioSpec { freq: Some(SAMPLE_RATE as i32), channels: Some(2), format: Some(AudioFormat::f32_sys()) };
        let stream = sdl.audio()?.open_playback_stream(&spec, Feed { mixer, frames: Vec::new() })?;
        stream.resume()?;
        Ok(Self { _stream: stream })
    }
}
