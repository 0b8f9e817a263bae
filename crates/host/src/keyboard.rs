//! The keyboard as the first player's pad. Keys go by position, so the layout does not matter.

use std::collections::HashSet;

use sdl3::keyboard::Scancode;
use setebos_libs_services::pad::{Buttons, PadState};

const BUTTONS: [(Scancode, Buttons); 19] = [
    (Scancode::Up, Buttons::UP),
    (Scancode::Down, Buttons::DOWN),
    (Scancode::Left, Buttons::LEFT),
    (Scancode::Right, Buttons::RIGHT),
    (Scancode::Return, Buttons::CROSS),
    (Scancode::Space, Buttons::CROSS),
    (Scancode::Backspace, Buttons::CIRCLE),
    (Scancode::C, Buttons::CIRCLE),
    (Scancode::F, Buttons::SQUARE),
    (Scancode::R, Buttons::TRIANGLE),
    (Scancode::Q, Buttons::L1),
    (Scancode::E, Buttons::R1),
    (Scancode::LShift, Buttons::L2),
    (Scancode::LCtrl, Buttons::R2),
    (Scancode::Z, Buttons::L3),
    (Scancode::X, Buttons::R3),
    (Scancode::Escape, Buttons::OPTIONS),
    (Scancode::Tab, Buttons::TOUCH_PAD),
    (Scancode::F1, Buttons::CREATE),
];

/// For each axis, the keys that push it to 0 and to 255.
const LEFT_STICK: [[Scancode; 2]; 2] = [[Scancode::A, Scancode::D], [Scancode::W, Scancode::S]];
const RIGHT_STICK: [[Scancode; 2]; 2] = [[Scancode::J, Scancode::L], [Scancode::I, Scancode::K]];

/// Lays the keys that are down over a pad's state.
pub fn overlay(down: &HashSet<Scancode>, mut pad: PadState) -> PadState {
    let pressed: Buttons = BUTTONS.iter().filter(|(key, _)| down.contains(key)).map(|&(_, button)| button).collect();
    pad.connected = true;
    pad.buttons |= pressed;
    for (trigger, button) in pad.triggers.iter_mut().zip([Buttons::L2, Buttons::R2]) {
        if pressed.contains(button) {
            *trigger = u8::MAX;
        }
    }
    let axes = pad.left_stick.iter_mut().chain(&mut pad.right_stick);
    for (axis, keys) in axes.zip(LEFT_STICK.into_iter().chain(RIGHT_STICK)) {
        match keys.map(|key| down.contains(&key)) {
            [true, false] => *axis = 0,
            [false, true] => *axis = u8::MAX,
            _ => {}
        }
    }
    pad
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_add_to_the_pad() {
        let pad = PadState { buttons: Buttons::L1, left_stick: [10, 20], ..PadState::default() };
        let both = overlay(&[Scancode::A, Scancode::D, Scancode::S, Scancode::LCtrl].into(), pad);
        assert_eq!((both.buttons, both.left_stick, both.triggers), (Buttons::L1 | Buttons::R2, [10, 255], [0, 255]));
    }
}
