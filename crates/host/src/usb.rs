//! Reports the keyboard and the mouse to a title that sees them as themselves.

use std::collections::HashSet;
use std::sync::Arc;

use sdl3::event::Event;
use sdl3::keyboard::{Mod, Scancode};
use sdl3::sys::keyboard::SDL_GetKeyFromScancode;
use sdl3::sys::keycode::SDL_Keymod;
use sdl3::sys::scancode::SDL_Scancode;
use setebos_libs_services::peripherals::{KeyReport, MouseReport, Peripherals, Stroke};

use crate::controls::{Mouse, Source};

/// In the order of their bits in a USB report.
const MODIFIERS: [Mod; 8] = [
    Mod::LCTRLMOD,
    Mod::LSHIFTMOD,
    Mod::LALTMOD,
    Mod::LGUIMOD,
    Mod::RCTRLMOD,
    Mod::RSHIFTMOD,
    Mod::RALTMOD,
    Mod::RGUIMOD,
];
const LOCKS: [Mod; 3] = [Mod::NUMMOD, Mod::CAPSMOD, Mod::SCROLLMOD];

#[derive(Default)]
pub struct Usb {
    pub devices: Arc<Peripherals>,
    /// The keys that the title has seen go down.
    keys: HashSet<Scancode>,
    buttons: u32,
    /// Parts of a pixel that have not been reported yet.
    remainder: [f32; 2],
}

impl Usb {
    pub fn handle(&mut self, event: &Event) {
        let mut report = MouseReport::default();
        match (event, Source::of(event)) {
            (&Event::KeyDown { scancode: Some(key), keymod, .. }, _) => {
                let stroke = if self.keys.insert(key) { Stroke::Down } else { Stroke::Repeat };
                return self.report_key(stroke, key, keymod);
            }
            (&Event::KeyUp { scancode: Some(key), keymod, .. }, _) if self.keys.remove(&key) => {
                return self.report_key(Stroke::Up, key, keymod);
            }
            (&Event::MouseMotion { xrel, yrel, .. }, _) => {
                let moved = [self.remainder[0] + xrel, self.remainder[1] + yrel];
                (report.motion, self.remainder) = (moved.map(|it| it as i32), moved.map(f32::fract));
            }
            (&Event::MouseWheel { integer_x, integer_y, .. }, _) => report.wheel = [integer_y, integer_x],
            (_, Some((Source::Mouse(button), is_down))) => self.press(button, is_down),
            _ => return,
        }
        self.devices.report_mouse(MouseReport { buttons: self.buttons, ..report });
    }

    fn press(&mut self, button: Mouse, is_down: bool) {
        self.buttons = self.buttons & !(1 << button as u32) | u32::from(is_down) << button as u32;
    }

    /// SDL numbers keys as USB does, and those past the modifiers are not a keyboard's.
    fn report_key(&self, stroke: Stroke, key: Scancode, held: Mod) {
        let bits = |all: &[Mod]| all.iter().rev().fold(0, |bits, &one| bits << 1 | u8::from(held.contains(one)));
        // SAFETY: this only looks the key up, on the main thread. The bindings' own call knows no capital letters.
        let typed = unsafe { SDL_GetKeyFromScancode(SDL_Scancode(key as i32), SDL_Keymod(held.bits()), false) };
        let character = char::from_u32(typed.0).filter(|&character| character != '\0');
        if key as u16 <= Scancode::RGui as u16 {
            let (modifiers, locks) = (bits(&MODIFIERS), bits(&LOCKS));
            self.devices.report_key(KeyReport { stroke, usage: key as u16, character, modifiers, locks });
        }
    }
}
