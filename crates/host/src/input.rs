//! Gives pads to players, and carries their input and feedback between threads.

use std::collections::{HashSet, VecDeque};
use std::mem::discriminant;
use std::sync::Arc;

use parking_lot::Mutex;
use sdl3::event::Event;
use sdl3::joystick::JoystickId;
use sdl3::keyboard::Scancode;
use setebos_libs_services::MAX_USERS;
use setebos_libs_services::pad::{Buttons, Feedback, PadState, Pads};
use setebos_overlay::Desk;

use crate::gamepad::Gamepad;
use crate::{dialog, keyboard};

/// How many changes wait for a title that is not reading.
const BACKLOG: usize = 64;

#[derive(Default)]
struct Mailbox {
    changes: VecDeque<PadState>,
    /// The latest of each kind.
    feedback: Vec<Feedback>,
}

#[derive(Default)]
struct Mailboxes([Mutex<Mailbox>; MAX_USERS]);

impl Pads for Mailboxes {
    fn changes(&self, player: usize) -> Vec<PadState> {
        self.0[player].lock().changes.drain(..).collect()
    }

    fn send(&self, player: usize, feedback: Feedback) {
        let waiting = &mut self.0[player].lock().feedback;
        waiting.retain(|older| discriminant(older) != discriminant(&feedback));
        waiting.push(feedback);
    }
}

pub struct Input {
    gamepads: [Option<Gamepad>; MAX_USERS],
    keys: HashSet<Scancode>,
    reported: [PadState; MAX_USERS],
    held: [Buttons; MAX_USERS],
    /// Buttons that answered a dialog, and have not been let go since.
    withheld: [Buttons; MAX_USERS],
    desk: Arc<Desk>,
    mailboxes: Arc<Mailboxes>,
    subsystem: Option<sdl3::GamepadSubsystem>,
}

impl Input {
    /// The pads that are already connected arrive as events, like later ones.
    pub fn new(sdl: &sdl3::Sdl, desk: Arc<Desk>) -> Self {
        let subsystem = sdl.gamepad().inspect_err(|error| tracing::warn!("only the keyboard will work: {error}")).ok();
        let (gamepads, keys, held, withheld, mailboxes) = Default::default();
        Self {
            gamepads,
            keys,
            reported: std::array::from_fn(PadState::initial),
            held,
            withheld,
            desk,
            mailboxes,
            subsystem,
        }
    }

    pub fn pads(&self) -> Arc<dyn Pads> {
        self.mailboxes.clone()
    }

    pub fn handle(&mut self, event: &Event) {
        match *event {
            Event::KeyDown { .. } | Event::TextInput { .. } if self.desk.is_busy() => {
                dialog::type_into(&self.desk, event)
            }
            Event::KeyDown { scancode: Some(key), repeat: false, .. } => _ = self.keys.insert(key),
            Event::KeyUp { scancode: Some(key), .. } => _ = self.keys.remove(&key),
            Event::GamepadAdded { which, .. } => self.connect(which),
            Event::GamepadRemoved { which, .. } => {
                self.gamepads.iter_mut().for_each(|slot| drop(slot.take_if(|gamepad| gamepad.id == which)));
            }
            _ => self.gamepads.iter_mut().flatten().for_each(|gamepad| gamepad.handle(event)),
        }
        self.report();
    }

    fn connect(&mut self, id: JoystickId) {
        let is_new = self.gamepads.iter().flatten().all(|gamepad| gamepad.id != id);
        if let (true, Some(subsystem), Some(player)) =
            (is_new, &self.subsystem, self.gamepads.iter().position(Option::is_none))
        {
            let opened = Gamepad::open(subsystem, id, player);
            self.gamepads[player] = opened.inspect_err(|error| tracing::warn!("a pad cannot be opened: {error}")).ok();
        }
    }

    /// Sends each player's state to the dialog that is showing, or else to the title.
    pub fn report(&mut self) {
        (0..MAX_USERS).for_each(|player| self.report_player(player));
    }

    fn report_player(&mut self, player: usize) {
        let mut state = self.gamepads[player].as_ref().map_or(PadState::initial(player), |gamepad| gamepad.state);
        let pressed = state.buttons - std::mem::replace(&mut self.held[player], state.buttons);
        if self.desk.is_busy() {
            dialog::press(&self.desk, pressed);
            self.withheld[player] = state.buttons;
            state = PadState { connected: state.connected, buttons: Buttons::INTERCEPTED, ..PadState::default() };
        } else {
            self.withheld[player] &= state.buttons;
            state.buttons -= self.withheld[player];
            if player == 0 {
                state = keyboard::overlay(&self.keys, state);
            }
        }
        if std::mem::replace(&mut self.reported[player], state) != state {
            let changes = &mut self.mailboxes.0[player].lock().changes;
            if changes.len() == BACKLOG {
                changes.pop_front();
            }
            changes.push_back(state);
        }
    }

    /// Says whether a pad's sound device is playing.
    pub fn use_speakers(&mut self, is_playing: bool) {
        self.gamepads.iter_mut().flatten().for_each(|gamepad| gamepad.use_speaker(is_playing));
    }

    /// Feedback for a player with no pad waits for one.
    pub fn deliver_feedback(&mut self) {
        for (gamepad, mailbox) in self.gamepads.iter_mut().zip(&self.mailboxes.0) {
            let Some(gamepad) = gamepad else { continue };
            let waiting = std::mem::take(&mut mailbox.lock().feedback);
            waiting.into_iter().for_each(|feedback| gamepad.show(feedback));
            gamepad.keep_rumbling();
        }
    }
}

#[cfg(test)]
mod tests;
