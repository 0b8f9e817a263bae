//! Sends the player's input where it belongs: to a hotkey, a dialog or the title.

use std::sync::Arc;

use sdl3::event::Event;
use sdl3::joystick::JoystickId;
use setebos_libs_services::MAX_USERS;
use setebos_libs_services::pad::{Buttons, Feedback, PadState, Pads};
use setebos_libs_services::peripherals::Peripherals;
use setebos_overlay::Desk;

use crate::controls::{Control, Desktop, Devices, Profile, Source};
use crate::dialog;
use crate::mailbox::Mailboxes;
use crate::seats::Seats;
use crate::usb::Usb;

/// These pause the game when they are held together, for pads whose PS button the host's system takes.
const PAUSE_CHORD: [Control; 2] = [Control::Options, Control::Create];

#[derive(Default)]
struct Player {
    reported: PadState,
    held: Vec<Control>,
    /// Buttons that answered a dialog, and have not been let go since.
    withheld: Buttons,
    /// The pad that shows all the title's feedback.
    informed: Option<JoystickId>,
}

pub struct Input {
    pub profile: Profile,
    /// Those that have been pressed, until they are taken.
    pub hotkeys: Vec<Control>,
    seats: Seats,
    desktop: Desktop,
    usb: Option<Usb>,
    players: [Player; MAX_USERS],
    desk: Arc<Desk>,
    mailboxes: Arc<Mailboxes>,
}

impl Input {
    pub fn new(sdl: &sdl3::Sdl, desk: Arc<Desk>, profile: Profile) -> Self {
        Self {
            hotkeys: Vec::new(),
            seats: Seats::new(sdl),
            desktop: Desktop::default(),
            usb: (profile.devices == Devices::Usb).then(Usb::default),
            players: std::array::from_fn(|player| Player { reported: PadState::initial(player), ..Player::default() }),
            profile,
            desk,
            mailboxes: Arc::default(),
        }
    }

    pub fn pads(&self) -> Arc<dyn Pads> {
        self.mailboxes.clone()
    }

    pub fn peripherals(&self) -> Option<Arc<Peripherals>> {
        self.usb.as_ref().map(|usb| usb.devices.clone())
    }

    pub fn handle(&mut self, event: &Event) {
        let hotkey = |source| self.profile.bindings.hotkey(source).filter(|_| !self.desk.wants_text());
        match (event, Source::of(event)) {
            (_, Some((source, true))) if hotkey(source).is_some() => self.hotkeys.extend(hotkey(source)),
            (&Event::KeyDown { scancode: Some(key), .. }, _) if hotkey(Source::Key(key)).is_some() => {}
            (Event::KeyDown { .. } | Event::TextInput { .. }, _) if self.desk.is_busy() => {
                dialog::type_into(&self.desk, event)
            }
            // A key that answered a dialog may still be down.
            (&Event::KeyDown { scancode: Some(key), repeat: true, .. }, _) if !self.desktop.holds(Source::Key(key)) => {
            }
            _ => {
                self.seats.handle(event);
                self.desktop.handle(event);
                self.usb.iter_mut().for_each(|usb| usb.handle(event));
            }
        }
        self.report();
    }

    /// Sends each player's state to the dialog that is showing, or else to the title.
    pub fn report(&mut self) {
        (0..MAX_USERS).for_each(|player| self.report_player(player));
    }

    fn report_player(&mut self, number: usize) {
        let (player, pad) = (&mut self.players[number], self.seats.pads[number].as_ref().map(|pad| &pad.reading));
        let before = std::mem::replace(&mut player.held, pad.iter().flat_map(|pad| pad.held()).collect());
        let pressed = || player.held.iter().copied().filter(|part| !before.contains(part));
        let [had_chord, has_chord] = [&before, &player.held].map(|held| PAUSE_CHORD.iter().all(|it| held.contains(it)));
        self.hotkeys.extend((has_chord && !had_chord).then_some(Control::Pause));
        self.hotkeys.extend(pressed().filter_map(|part| self.profile.bindings.hotkey(Source::Pad(part))));

        let mut state = self.profile.map(number, pad, &self.desktop);
        if self.desk.is_busy() {
            pressed().for_each(|part| dialog::press(&self.desk, part));
            player.withheld = state.buttons;
            state = PadState { connected: state.connected, buttons: Buttons::INTERCEPTED, ..PadState::default() };
        } else {
            player.withheld &= state.buttons;
            state.buttons -= player.withheld;
        }
        if std::mem::replace(&mut player.reported, state) != state {
            self.mailboxes.post(number, state);
        }
    }

    /// Says whether a pad's sound device is playing.
    pub fn use_speakers(&mut self, is_playing: bool) {
        self.seats.pads.iter_mut().flatten().for_each(|pad| pad.use_speaker(is_playing));
    }

    /// A pad that has just been connected, or has rested, gets all that still holds.
    pub fn deliver_feedback(&mut self) {
        for (number, (pad, player)) in self.seats.pads.iter_mut().zip(&mut self.players).enumerate() {
            let Some(pad) = pad.as_mut().filter(|_| self.profile.devices != Devices::Keyboard) else { continue };
            for feedback in self.mailboxes.feedback(number, player.informed.replace(pad.id) != Some(pad.id)) {
                pad.show(match feedback {
                    Feedback::Rumble(motors) => {
                        Feedback::Rumble(motors.map(|speed| (f32::from(speed) * self.profile.rumble.fraction()) as u8))
                    }
                    other => other,
                });
            }
            pad.keep_rumbling();
        }
    }

    /// Lets go of the pads.
    pub fn close(&mut self) {
        self.seats.pads = Default::default();
    }

    /// Stills the pads until feedback is next delivered.
    pub fn rest(&mut self) {
        self.seats.pads.iter_mut().flatten().for_each(|pad| pad.rest());
        self.players.iter_mut().for_each(|player| player.informed = None);
    }
}

#[cfg(test)]
mod tests;
