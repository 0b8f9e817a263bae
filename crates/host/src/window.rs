//! The window.

use std::sync::Arc;

use parking_lot::Mutex;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle};
use sdl3::video::FullscreenType;

use crate::{Error, Setup};

/// What a Vulkan surface is made from. The handles are valid while the [`Host`](crate::Host) lives.
#[derive(Debug, Clone)]
pub struct Surface {
    /// The connection to the desktop.
    pub display: RawDisplayHandle,
    /// The window on it.
    pub window: RawWindowHandle,
    size: Arc<Mutex<(u32, u32)>>,
}

// SAFETY: the handles are only names here. Vulkan's window systems take them from any thread, and SDL sets Xlib up
// for threads before it connects.
unsafe impl Send for Surface {}
// SAFETY: as above.
unsafe impl Sync for Surface {}

impl Surface {
    /// The window's width and height in pixels, now.
    pub fn size(&self) -> (u32, u32) {
        *self.size.lock()
    }
}

pub struct Window {
    window: sdl3::video::Window,
    surface: Surface,
}

/// Connects to the desktop.
pub fn desktop(sdl: &sdl3::Sdl) -> Result<sdl3::VideoSubsystem, Error> {
    let video = sdl.video().map_err(|error| Error::NoDisplay(error.to_string()))?;
    // With no desktop, SDL falls back to drivers that show nothing.
    if matches!(video.current_video_driver(), "offscreen" | "dummy" | "evdev") {
        return Err(Error::NoDisplay("no desktop answers".into()));
    }
    Ok(video)
}

impl Window {
    pub fn open(sdl: &sdl3::Sdl, title: &str, setup: &Setup) -> Result<Self, Error> {
        let video = desktop(sdl)?;
        let refused = |error: &dyn ToString| Error::NoWindow(error.to_string());
        let title = title.replace(char::is_control, " ");
        let mut builder = video.window(&title, setup.size[0], setup.size[1]);
        if setup.full_screen {
            builder.fullscreen();
        }
        let window = builder.position_centered().resizable().high_pixel_density().build().map_err(|it| refused(&it))?;
        let surface = Surface {
            display: window.display_handle().map_err(|error| refused(&error))?.as_raw(),
            window: window.window_handle().map_err(|error| refused(&error))?.as_raw(),
            size: Arc::new(Mutex::new(window.size_in_pixels())),
        };
        Ok(Self { window, surface })
    }

    pub fn inner(&self) -> &sdl3::video::Window {
        &self.window
    }

    pub fn surface(&self) -> Surface {
        self.surface.clone()
    }

    pub fn measure(&self) {
        *self.surface.size.lock() = self.window.size_in_pixels();
    }

    pub fn toggle_full_screen(&mut self) {
        if let Err(error) = self.window.set_fullscreen(self.window.fullscreen_state() == FullscreenType::Off) {
            tracing::warn!("the window cannot change to or from full screen: {error}");
        }
    }
}
