//! Connects the pads, the dialogs, the saves and the speakers, or what stands for them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use setebos_host::Host;
use setebos_kernel::Process;
use setebos_libs_services::Services;
use setebos_libs_services::pad::{Idle, Pads, Playback, Recorder};
use setebos_media::{Mixer, Pace, Recording};

use crate::settings::Sound;
use crate::{Error, Options, Title};

/// The number of flips so far, by which input is recorded and played.
pub type Flips = Arc<AtomicU64>;

pub fn connect_services(
    process: &Process,
    title: &Title,
    options: &Options,
    host: Option<&Host>,
    flips: &Flips,
) -> Result<(), Error> {
    let counter = || {
        let flips = flips.clone();
        Box::new(move || flips.load(Ordering::Acquire))
    };
    let mut pads: Arc<dyn Pads> = match (&options.input, host) {
        (Some(path), _) => Arc::new(Playback::open(path, counter()).map_err(Error::at(path))?),
        (None, Some(host)) => host.pads(),
        (None, None) => Arc::new(Idle),
    };
    if let Some(path) = &options.record_input {
        pads = Arc::new(Recorder::create(path, pads, counter()).map_err(Error::at(path))?);
    }
    process.provide(Services {
        settings: process.provided().cloned().unwrap_or_default(),
        pads,
        peripherals: host.and_then(Host::peripherals),
        dialogs: host.map(Host::dialogs).unwrap_or_default(),
        title_id: title.storage_name(),
        saves: Some(options.home.saves()),
        add_ons: Some(options.home.data.join("addons").join(title.storage_name())),
    });
    Ok(())
}

pub fn connect_sound(
    process: &Process,
    options: &Options,
    sound: &Sound,
    host: Option<&mut Host>,
) -> Result<Arc<Mixer>, Error> {
    let recording = options.audio_out.as_deref().map(|path| Recording::create(path).map_err(Error::at(path)));
    let pace = if options.unthrottled { Pace::Unthrottled } else { Pace::RealTime };
    let mixer = Arc::new(Mixer::new(pace, recording.transpose()?));
    process.provide(mixer.clone());
    process.provide(host.as_ref().map(|host| host.pad_sound()).unwrap_or_default());
    if let Some(Err(error)) =
        host.filter(|_| sound.enabled).map(|host| host.play(mixer.clone(), sound.volume.fraction()))
    {
        process.warn("no sound", error);
    }
    Ok(mixer)
}
