//! Gives pads to players, in the order in which they are connected.

use sdl3::event::Event;
use setebos_libs_services::MAX_USERS;

use crate::gamepad::Gamepad;
use crate::virtual_pads;

/// Each player's pad. One that finds no free seat takes the next to be given up.
pub struct Seats {
    /// By player.
    pub pads: [Option<Gamepad>; MAX_USERS],
    subsystem: Option<sdl3::GamepadSubsystem>,
}

impl Seats {
    /// The pads that are already connected arrive as events, like later ones.
    pub fn new(sdl: &sdl3::Sdl) -> Self {
        // Sony's pads report motion and take effects over Bluetooth only in this mode.
        sdl3::hint::set("SDL_JOYSTICK_ENHANCED_REPORTS", "1");
        let subsystem = sdl.gamepad().inspect_err(|error| tracing::warn!("only the keyboard will work: {error}")).ok();
        subsystem.iter().for_each(virtual_pads::connect);
        Self { pads: Default::default(), subsystem }
    }

    /// Takes in an event, if it is a pad's.
    pub fn handle(&mut self, event: &Event) {
        match *event {
            Event::GamepadAdded { .. } => self.fill(),
            Event::GamepadRemoved { which, .. } => {
                self.pads.iter_mut().for_each(|seat| drop(seat.take_if(|pad| pad.id == which)));
                self.fill();
            }
            _ => self.pads.iter_mut().flatten().for_each(|pad| pad.handle(event)),
        }
    }

    /// Opens as many pads as there are free seats.
    pub fn fill(&mut self) {
        let Some(subsystem) = &self.subsystem else { return };
        for id in subsystem.gamepads().unwrap_or_default() {
            let is_new = self.pads.iter().flatten().all(|pad| pad.id != id);
            if let Some(player) = self.pads.iter().position(Option::is_none).filter(|_| is_new) {
                let opened = Gamepad::open(subsystem, id, player);
                self.pads[player] = opened.inspect_err(|error| tracing::warn!("a pad cannot be opened: {error}")).ok();
            }
        }
    }

    /// Asks the pads for their news, which arrives as events. SDL does so by itself unless it is told not to.
    pub fn poll(&self) {
        self.subsystem.iter().for_each(sdl3::GamepadSubsystem::update);
    }
}
