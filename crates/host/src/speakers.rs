//! The default sound device, and a DualSense's own.

use std::sync::Arc;

use sdl3::audio::{AudioCallback, AudioDevice, AudioFormat, AudioSpec, AudioStream, AudioStreamWithCallback};
use setebos_media::{Frame, Mixer, PadSound, SAMPLE_RATE};

/// Plays until it is dropped.
pub struct Speakers {
    stream: AudioStreamWithCallback<Feed>,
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
    pub fn open(sdl: &sdl3::Sdl, mixer: Arc<Mixer>, volume: f32) -> Result<Self, sdl3::Error> {
        sdl3::hint::set("SDL_AUDIO_DEVICE_SAMPLE_FRAMES", "256");
        let spec =
            AudioSpec { freq: Some(SAMPLE_RATE as i32), channels: Some(2), format: Some(AudioFormat::f32_sys()) };
        let stream = sdl.audio()?.open_playback_stream(&spec, Feed { mixer, frames: Vec::new() })?;
        // The ear hears the square as an even scale.
        stream.set_gain(volume * volume)?;
        stream.resume()?;
        Ok(Self { stream })
    }

    pub fn name(&self) -> String {
        self.stream.device_name().unwrap_or_default()
    }
}

/// The sound device of a DualSense, which it has over USB. It plays until it is dropped.
pub struct PadDevice {
    _stream: AudioStreamWithCallback<PadFeed>,
}

struct PadFeed(Arc<PadSound>);

impl AudioCallback<f32> for PadFeed {
    fn callback(&mut self, stream: &mut AudioStream, samples: i32) {
        let mut frames = vec![[0.0; 4]; usize::try_from(samples).unwrap_or(0).div_ceil(4)];
        self.0.pull(&mut frames);
        _ = stream.put_data_f32(frames.as_flattened());
    }
}

impl PadDevice {
    pub fn find(sdl: &sdl3::Sdl, sound: Arc<PadSound>) -> Option<Self> {
        let audio = sdl.audio().ok()?;
        let is_pad = |name: String| name.contains("DualSense") || name.contains("Wireless Controller");
        let id = audio.audio_playback_device_ids().ok()?.into_iter().find(|id| id.name().is_ok_and(is_pad))?;
        let spec =
            AudioSpec { freq: Some(SAMPLE_RATE as i32), channels: Some(4), format: Some(AudioFormat::f32_sys()) };
        let device = AudioDevice::new(id, audio);
        // A DualShock 4 has the same name, and two channels.
        device.format().ok().filter(|(own, _)| own.channels == spec.channels)?;
        let stream = device.open_playback_stream_with_callback(&spec, PadFeed(sound)).ok()?;
        stream.resume().ok().map(|()| Self { _stream: stream })
    }
}
