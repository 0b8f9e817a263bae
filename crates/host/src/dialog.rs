//! Gives the system's dialogs the player's input.

use sdl3::event::Event;
use sdl3::keyboard::Scancode;
use sdl3::video::Window;
use setebos_overlay::{Desk, Input};

use crate::controls::Control;

/// Passes on a part of a pad that has just been pressed. A profile does not change these.
pub fn press(desk: &Desk, part: Control) {
    desk.handle(match part {
        Control::Up | Control::LeftStickUp => Input::Move(0, -1),
        Control::Down | Control::LeftStickDown => Input::Move(0, 1),
        Control::Left | Control::LeftStickLeft => Input::Move(-1, 0),
        Control::Right | Control::LeftStickRight => Input::Move(1, 0),
        Control::Cross => Input::Choose,
        Control::Circle => Input::Cancel,
        Control::Square => Input::Delete,
        Control::Triangle => Input::Type(' '),
        Control::R2 | Control::Options => Input::Done,
        _ => return,
    });
}

/// Passes on what a keyboard does.
pub fn type_into(desk: &Desk, event: &Event) {
    match *event {
        Event::TextInput { ref text, .. } => text.chars().for_each(|character| desk.handle(Input::Type(character))),
        Event::KeyDown { scancode: Some(key), repeat, .. } => desk.handle(match key {
            Scancode::Up => Input::Move(0, -1),
            Scancode::Down => Input::Move(0, 1),
            Scancode::Left => Input::Move(-1, 0),
            Scancode::Right => Input::Move(1, 0),
            Scancode::Backspace => Input::Delete,
            // A key that is still held from the game must not answer.
            _ if repeat => return,
            Scancode::Return | Scancode::KpEnter if desk.wants_text() => Input::Done,
            Scancode::Return | Scancode::KpEnter => Input::Choose,
            Scancode::Escape => Input::Cancel,
            _ => return,
        }),
        _ => {}
    }
}

/// Has a window report typed text while a dialog wants it.
pub fn offer_text(desk: &Desk, window: &Window) {
    let text_input = window.subsystem().text_input();
    match (desk.wants_text(), text_input.is_active(window)) {
        (true, false) => text_input.start(window),
        (false, true) => text_input.stop(window),
        _ => {}
    }
}
