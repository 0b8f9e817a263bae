//! The system libraries for sound and pictures.
//!
//! Sound plays through the `Arc<Mixer>` that the process is given with [`Process::provide`]. Without one, sound is paced
//! by the clock and goes nowhere.

mod audio_out;
mod pictures;
mod port;
mod zlib;

use std::sync::{Arc, LazyLock};

use setebos_abi::Ambient;
use setebos_kernel::Process;
use setebos_media::Mixer;

fn mixer() -> &'static Mixer {
    static MIXER: LazyLock<Arc<Mixer>> = LazyLock::new(|| Process::get().provided().cloned().unwrap_or_default());
    &MIXER
}
