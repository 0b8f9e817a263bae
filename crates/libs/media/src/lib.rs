//! The system libraries for sound, pictures and movies.
//!
//! Sound plays through the `Arc<Mixer>` that the process is given with [`Process::provide`]. Without one, sound is paced
//! by the clock and goes nowhere.

mod ajm;
mod audio_in;
mod audio_out;
mod audio_out2;
mod audiodec;
mod av_player;
mod ngs2;
mod pictures;
mod port;
mod videodec2;
mod zlib;

use std::sync::{Arc, LazyLock};

use setebos_abi::Ambient;
use setebos_kernel::Process;
use setebos_media::compressed::{Codec, Stream};
use setebos_media::{Mixer, ffmpeg};

/// Counts a fault of some media, by its cause.
fn warn(what: &str, error: ffmpeg::Error) {
    match error {
        ffmpeg::Error::Absent => Process::get().warn("no FFmpeg", error),
        _ => Process::get().warn(&format!("{what} cannot be decoded"), error),
    }
}

fn open_stream(codec: Codec) -> Option<Stream> {
    let stream = Stream::new(codec).inspect_err(|&error| warn("sound", error)).ok()?;
    if stream.is_silent() {
        warn("sound", ffmpeg::Error::Absent);
    }
    Some(stream)
}

fn mixer() -> &'static Mixer {
    static MIXER: LazyLock<Arc<Mixer>> = LazyLock::new(|| Process::get().provided().cloned().unwrap_or_default());
    &MIXER
}
