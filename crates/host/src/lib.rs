//! The window, pads and speakers, through SDL3.
//!
//! [`Host`] stays on the main thread, as every system's windows must. Other threads get a [`Surface`] to draw on, the
//! [`Pads`] to read and a [`Remote`] with which to end the event loop.

mod dialog;
mod gamepad;
mod input;
mod keyboard;
mod popup;
mod speakers;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sdl3::event::{Event, WindowEvent};
use sdl3::keyboard::Scancode;
use setebos_libs_services::pad::Pads;
use setebos_media::{Mixer, PadSound};
use setebos_overlay::{Desk, Meter};

use crate::input::Input;
use crate::popup::Popup;
use crate::speakers::{PadDevice, Speakers};
pub use crate::window::Surface;
use crate::window::Window;

/// How long a pad's feedback or a request to stop may wait. Input never waits.
const TICK: Duration = Duration::from_millis(8);

/// What is missing, and how to mend it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no desktop to put a window on.
    #[error(
        "there is no display ({0}). Start Setebos from a desktop, where on Linux DISPLAY or WAYLAND_DISPLAY is set, \
         or pass --headless to run without a window"
    )]
    NoDisplay(String),
    /// The desktop refused the window.
    #[error("the window cannot be opened ({0}). Pass --headless to run without one")]
    NoWindow(String),
    /// There is nothing to play sound on.
    #[error(
        "there is no sound device ({0}), so the title will be silent. Connect one and, on Linux, check that PipeWire \
         or PulseAudio is running; or pass --audio-out to record the sound"
    )]
    NoSound(String),
}

/// Why the event loop ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The player closed the window, or interrupted the process.
    Closed,
    /// [`Remote::stop`] was called.
    Stopped,
}

/// Ends the event loop from any thread.
#[derive(Debug, Clone, Default)]
pub struct Remote(Arc<AtomicBool>);

impl Remote {
    /// Makes [`Host::run`] return.
    pub fn stop(&self) {
        self.0.store(true, Ordering::Release);
    }
}

/// The window and the devices. Keep it for as long as anything draws on its surface.
pub struct Host {
    speakers: Option<Speakers>,
    pad_sound: Arc<PadSound>,
    pad_device: Option<PadDevice>,
    input: Input,
    desk: Arc<Desk>,
    meter: Arc<Meter>,
    /// For the dialog and the meter.
    popups: [Popup; 2],
    window: Window,
    events: sdl3::EventPump,
    remote: Remote,
    sdl: sdl3::Sdl,
}

impl Host {
    /// Opens the window, and finds the pads.
    pub fn open(title: &str) -> Result<Self, Error> {
        sdl3::hint::set("SDL_APP_NAME", "Setebos");
        // Sony's pads report motion and take effects over Bluetooth only in this mode.
        sdl3::hint::set("SDL_JOYSTICK_ENHANCED_REPORTS", "1");
        let sdl = sdl3::init().map_err(|error| Error::NoDisplay(error.to_string()))?;
        let window = Window::open(&sdl, title)?;
        let events = sdl.event_pump().map_err(|error| Error::NoWindow(error.to_string()))?;
        let desk = Arc::new(Desk::attended());
        Ok(Self {
            speakers: None,
            pad_sound: Arc::default(),
            pad_device: None,
            input: Input::new(&sdl, desk.clone()),
            desk,
            meter: Arc::default(),
            popups: [Popup::default(), Popup::in_corner()],
            window,
            events,
            remote: Remote::default(),
            sdl,
        })
    }

    /// Plays the mix on the default device, following it when it changes. After a failure the title can run on.
    pub fn play(&mut self, mixer: Arc<Mixer>) -> Result<(), Error> {
        self.speakers = Some(Speakers::open(&self.sdl, mixer).map_err(|error| Error::NoSound(error.to_string()))?);
        Ok(())
    }

    /// What a DualSense plays, while one's sound device is connected.
    pub fn pad_sound(&self) -> Arc<PadSound> {
        self.pad_sound.clone()
    }

    /// The window, for Vulkan.
    pub fn surface(&self) -> Surface {
        self.window.surface()
    }

    /// The keyboard and the pads, which report while [`Self::run`] runs.
    pub fn pads(&self) -> Arc<dyn Pads> {
        self.input.pads()
    }

    /// Where dialogs wait for the player, who answers them while [`Self::run`] runs.
    pub fn dialogs(&self) -> Arc<Desk> {
        self.desk.clone()
    }

    /// The frame counter, which F10 switches.
    pub fn meter(&self) -> Arc<Meter> {
        self.meter.clone()
    }

    /// A way to end [`Self::run`].
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Handles events until the window is closed or the remote stops it.
    pub fn run(&mut self) -> Ending {
        while !self.remote.0.load(Ordering::Acquire) {
            match self.events.wait_event_timeout(TICK) {
                Some(Event::Quit { .. }) => return Ending::Closed,
                Some(Event::KeyDown { scancode: Some(Scancode::F11), repeat: false, .. }) => {
                    self.window.toggle_full_screen()
                }
                Some(Event::KeyDown { scancode: Some(Scancode::F10), repeat: false, .. }) => self.meter.toggle(),
                Some(Event::Window { win_event: WindowEvent::PixelSizeChanged(..), .. }) => {
                    self.window.measure();
                    self.popups.iter_mut().for_each(Popup::invalidate);
                }
                Some(Event::Window { win_event: WindowEvent::Exposed, .. }) => {
                    self.popups.iter_mut().for_each(Popup::invalidate)
                }
                Some(Event::AudioDeviceAdded { .. } | Event::AudioDeviceRemoved { .. }) => {
                    self.pad_device = PadDevice::find(&self.sdl, self.pad_sound.clone());
                }
                Some(event) => self.input.handle(&event),
                None => {}
            }
            self.input.report();
            self.input.deliver_feedback();
            self.input.use_speakers(self.pad_device.is_some());
            self.update_popups();
        }
        Ending::Stopped
    }

    fn update_popups(&mut self) {
        let ([dialog, meter], parent) = (&mut self.popups, self.window.inner());
        if let Err(error) = dialog.update(self.desk.picture(), parent, &self.events) {
            tracing::warn!("a dialog cannot be shown, so answer it blind with Enter or Escape: {error}");
        }
        if let Err(error) = meter.update(self.meter.picture(), parent, &self.events) {
            tracing::warn!("the frame counter cannot be shown: {error}");
            self.meter.toggle();
        }
        // With no window manager, keys go to whichever window the pointer is over.
        let windows = self.popups.iter().flat_map(|popup| &popup.window).chain([parent]);
        windows.for_each(|window| dialog::offer_text(&self.desk, window));
    }
}
