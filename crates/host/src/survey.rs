//! What the host has, for `doctor`.

use std::sync::Arc;

use crate::speakers::Speakers;
use crate::{Error, start, window};

/// The host's desktop, sound device and pads.
pub struct Survey {
    /// SDL's name for the window system.
    pub display: Result<String, Error>,
    /// The name of the device that would play.
    pub sound: Result<String, Error>,
    /// The names of the pads.
    pub pads: Vec<String>,
    /// The memory that is fitted.
    pub memory_gib: u32,
}

impl Survey {
    /// Opens each for a moment. Call it on the main thread.
    pub fn take() -> Result<Self, Error> {
        let sdl = start()?;
        let speakers = Speakers::open(&sdl, Arc::default(), 0.0).map_err(|error| Error::NoSound(error.to_string()));
        let names = |all: sdl3::GamepadSubsystem| {
            all.gamepads().into_iter().flatten().flat_map(|id| all.name_for_id(id)).collect()
        };
        Ok(Self {
            display: window::desktop(&sdl).map(|video| video.current_video_driver().into()),
            sound: speakers.map(|speakers| speakers.name()),
            pads: sdl.gamepad().map(names).unwrap_or_default(),
            memory_gib: (sdl3::cpuinfo::system_ram().unsigned_abs() + 512) >> 10,
        })
    }
}
