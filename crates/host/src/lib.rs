//! The window, pads and speakers, through SDL3.
//!
//! [`Host`] stays on the main thread, as every system's windows must. Other threads get a [`Surface`] to draw on, the
//! [`Pads`] to read and a [`Remote`] with which to end the event loop.

mod bounded;
pub mod controls;
mod dialog;
mod gamepad;
mod hotkeys;
mod input;
mod mailbox;
mod popup;
mod seats;
mod speakers;
mod survey;
mod usb;
mod virtual_pads;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sdl3::event::{Event, WindowEvent};
use setebos_libs_services::pad::Pads;
use setebos_libs_services::peripherals::Peripherals;
use setebos_media::{Mixer, PadSound};
use setebos_overlay::{Desk, Meter, Notices, Ticket};
use setebos_words::Words;

pub use crate::bounded::Bounded;
use crate::controls::{Control, Profile};
pub use crate::gamepad::Gamepad;
pub use crate::hotkeys::Game;
use crate::input::Input;
use crate::popup::Popup;
pub use crate::seats::Seats;
use crate::speakers::{PadDevice, Speakers};
pub use crate::survey::Survey;
use crate::window::Window;
pub use crate::window::{Surface, desktop};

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
    /// The player closed the window, quit from the menu, or interrupted the process.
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

/// How a player wants to play.
pub struct Setup {
    /// The window's width and height.
    pub size: [u32; 2],
    /// Whether it starts in full screen.
    pub full_screen: bool,
    /// The controls.
    pub profile: Profile,
    /// The language of the pause menu.
    pub words: Arc<Words>,
}

/// Starts SDL. Call it on the main thread.
pub fn start() -> Result<sdl3::Sdl, Error> {
    sdl3::hint::set("SDL_APP_NAME", "Setebos");
    sdl3::init().map_err(|error| Error::NoDisplay(error.to_string()))
}

/// The window and the devices. Keep it for as long as anything draws on its surface.
pub struct Host {
    speakers: Option<Speakers>,
    pad_sound: Arc<PadSound>,
    pad_device: Option<PadDevice>,
    input: Input,
    desk: Arc<Desk>,
    meter: Arc<Meter>,
    notices: Arc<Notices>,
    words: Arc<Words>,
    /// The pause menu, while the game is paused.
    menu: Option<Ticket>,
    holds_mouse: bool,
    /// For the meter, the dialog and the notice. Windows stacks them in the order in which they were made.
    popups: [Popup; 3],
    window: Window,
    events: sdl3::EventPump,
    remote: Remote,
    sdl: sdl3::Sdl,
}

impl Host {
    /// Opens the window, and finds the pads.
    pub fn open(title: &str, setup: Setup) -> Result<Self, Error> {
        // A game on one screen is still played while another screen has the keyboard.
        sdl3::hint::set("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1");
        let sdl = start()?;
        let window = Window::open(&sdl, title, &setup)?;
        let events = sdl.event_pump().map_err(|error| Error::NoWindow(error.to_string()))?;
        let desk = Arc::new(Desk::attended());
        Ok(Self {
            speakers: None,
            pad_sound: Arc::default(),
            pad_device: None,
            input: Input::new(&sdl, desk.clone(), setup.profile),
            desk,
            meter: Arc::default(),
            notices: Arc::default(),
            words: setup.words,
            menu: None,
            holds_mouse: false,
            popups: [[0.0, 0.0], [0.5, 0.5], [0.5, 0.95]].map(|place| Popup::at(place, window.inner())),
            window,
            events,
            remote: Remote::default(),
            sdl,
        })
    }

    /// Plays the mix on the default device, following it when it changes, at a volume from 0 to 1. After a failure
    /// the title can run on.
    pub fn play(&mut self, mixer: Arc<Mixer>, volume: f32) -> Result<(), Error> {
        self.speakers =
            Some(Speakers::open(&self.sdl, mixer, volume).map_err(|error| Error::NoSound(error.to_string()))?);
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

    /// The keyboard and the mouse, if the profile has the title see them as themselves.
    pub fn peripherals(&self) -> Option<Arc<Peripherals>> {
        self.input.peripherals()
    }

    /// Where to tell the player of something that needs no answer.
    pub fn notices(&self) -> Arc<Notices> {
        self.notices.clone()
    }

    /// The frame counter, which a hotkey switches.
    pub fn meter(&self) -> Arc<Meter> {
        self.meter.clone()
    }

    /// A way to end [`Self::run`].
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Handles events until the window is closed or the remote stops it.
    pub fn run(&mut self, game: &dyn Game) -> Ending {
        let ending = loop {
            match self.next_event() {
                Some(Event::Quit { .. }) => break Ending::Closed,
                Some(event) => self.handle(&event),
                None => self.input.report(),
            }
            if let Some(ending) = self.obey(game).or(self.remote.0.load(Ordering::Acquire).then_some(Ending::Stopped)) {
                break ending;
            }
            if self.menu.is_none() {
                self.input.deliver_feedback();
            }
            if self.desk.is_busy() {
                self.hold_mouse(false);
            }
            self.input.use_speakers(self.pad_device.is_some());
        };
        self.input.rest();
        // Closing a pad waits until it has had its last report.
        self.input.close();
        ending
    }

    /// Pop-ups are drawn only when no event waits, so that slow drawing cannot starve the input.
    fn next_event(&mut self) -> Option<Event> {
        self.events.poll_event().or_else(|| {
            self.update_popups();
            self.events.wait_event_timeout(TICK)
        })
    }

    fn handle(&mut self, event: &Event) {
        let is_pointing = self.input.profile.wants_mouse() && !self.holds_mouse;
        match event {
            Event::Window { win_event: WindowEvent::PixelSizeChanged(..) | WindowEvent::Exposed, .. } => {
                self.window.measure();
                self.popups.iter_mut().for_each(Popup::invalidate);
            }
            Event::Window { win_event: WindowEvent::FocusLost, .. } => self.hold_mouse(false),
            Event::AudioDeviceAdded { .. } | Event::AudioDeviceRemoved { .. } if self.speakers.is_some() => {
                self.pad_device = PadDevice::find(&self.sdl, self.pad_sound.clone());
            }
            Event::MouseButtonDown { .. } if is_pointing => self.hold_mouse(!self.desk.is_busy()),
            Event::MouseMotion { .. } | Event::MouseWheel { .. } if is_pointing => {}
            _ => self.input.handle(event),
        }
    }

    /// Takes the pointer away from the desktop, or gives it back.
    fn hold_mouse(&mut self, wanted: bool) {
        if std::mem::replace(&mut self.holds_mouse, wanted) != wanted {
            self.sdl.mouse().set_relative_mouse_mode(self.window.inner(), wanted);
            let key = self.input.profile.bindings.of(Control::Pause).iter().find(|source| !source.is_pad());
            if let Some(key) = key.filter(|_| wanted) {
                self.notices.post(&self.words.with("notice-mouse", [("key", key.to_string().into())]));
            }
        }
    }

    fn update_popups(&mut self) {
        let ([meter, dialog, notice], parent) = (&mut self.popups, self.window.inner());
        if let Err(error) = dialog.update(self.desk.picture(), parent, &self.events) {
            tracing::warn!("a dialog cannot be shown, so answer it blind with Enter or Escape: {error}");
        }
        if let Err(error) = meter.update(self.meter.picture(), parent, &self.events) {
            tracing::warn!("the frame counter cannot be shown: {error}");
            self.meter.toggle();
        }
        if let Err(error) = notice.update(self.notices.picture(), parent, &self.events) {
            tracing::warn!("a notice cannot be shown: {error}");
        }
        // With no window manager, keys go to whichever window the pointer is over.
        let windows = self.popups.iter().filter_map(Popup::window).chain([parent]);
        windows.for_each(|window| dialog::offer_text(&self.desk, window));
    }
}
