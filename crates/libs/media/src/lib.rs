//! The system libraries for sound. They reach the speakers through a [`Mixer`].

mod audio_out;
mod port;

use std::sync::{Arc, OnceLock};

use setebos_media::Mixer;

static MIXER: OnceLock<Arc<Mixer>> = OnceLock::new();

/// Chooses the mixer, before the title starts. Without one, sound is paced by the clock and goes nowhere.
pub fn install(mixer: Arc<Mixer>) {
    _ = MIXER.set(mixer);
}

fn mixer() -> &'static Mixer {
    MIXER.get_or_init(Arc::default)
}

fn process_microseconds() -> u64 {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed().as_micros() as u64
}
