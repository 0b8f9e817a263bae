//! Translates between SDL's events and egui's, and turns keys into intents.

use egui::{Key, Modifiers, PointerButton, pos2, vec2};
use sdl3::event::{Event, WindowEvent};
use sdl3::keyboard::{Mod, Scancode};
use sdl3::mouse::MouseButton;
use sdl3::video::Window;

use crate::kit::{Direction, Intent};

/// How far one notch of a wheel scrolls, in points.
const NOTCH: f32 = 90.0;

/// Whether it is a pad's. A pad ends each of its reports with an event that the bindings have no name for.
pub fn is_of_pad(event: &Event) -> bool {
    use Event::*;
    let is_touch =
        matches!(event, GamepadTouchpadDown { .. } | GamepadTouchpadMotion { .. } | GamepadTouchpadUp { .. });
    is_touch || event.is_gamepad() || event.is_joy() || matches!(event, GamepadSensorUpdated { .. } | Unknown { .. })
}

fn modifiers(held: Mod) -> Modifiers {
    let ctrl = held.intersects(Mod::LCTRLMOD | Mod::RCTRLMOD);
    let (alt, shift) = (held.intersects(Mod::LALTMOD | Mod::RALTMOD), held.intersects(Mod::LSHIFTMOD | Mod::RSHIFTMOD));
    Modifiers { alt, ctrl, shift, mac_cmd: false, command: ctrl }
}

/// What a key asks for. While the player types, the keys that edit text ask for nothing.
pub fn intents(event: &Event, is_typing: bool) -> Vec<Intent> {
    let &Event::KeyDown { scancode: Some(key), keymod, repeat, .. } = event else { return Vec::new() };
    let Modifiers { ctrl, shift, alt, .. } = modifiers(keymod);
    vec![match key {
        _ if alt => return Vec::new(),
        Scancode::Up => Intent::Move(Direction::Up),
        Scancode::Down => Intent::Move(Direction::Down),
        Scancode::Left => Intent::Move(Direction::Left),
        Scancode::Right => Intent::Move(Direction::Right),
        Scancode::PageUp if ctrl => Intent::PreviousTab,
        Scancode::PageDown if ctrl => Intent::NextTab,
        Scancode::PageUp => return Intent::page(Direction::Up),
        Scancode::PageDown => return Intent::page(Direction::Down),
        Scancode::Tab if ctrl => [Intent::NextTab, Intent::PreviousTab][usize::from(shift)],
        Scancode::Tab => [Intent::Next, Intent::Previous][usize::from(shift)],
        _ if repeat => return Vec::new(),
        Scancode::Return | Scancode::KpEnter => [Intent::Choose, Intent::Accept][usize::from(ctrl)],
        Scancode::Escape => Intent::Back,
        Scancode::F if ctrl => Intent::Search,
        Scancode::Space if !is_typing => Intent::Choose,
        Scancode::Delete | Scancode::Backspace if !is_typing => Intent::Clear,
        _ => return Vec::new(),
    }]
}

/// egui gets the mouse, and only those keys that edit text. `scale` turns the window's units into points.
pub fn for_egui(event: &Event, scale: f32, window: &Window, is_typing: bool) -> Option<egui::Event> {
    Some(match *event {
        Event::MouseMotion { x, y, .. } => egui::Event::PointerMoved(pos2(x, y) * scale),
        Event::MouseButtonDown { mouse_btn, x, y, .. } | Event::MouseButtonUp { mouse_btn, x, y, .. } => {
            let button = match mouse_btn {
                MouseButton::Left => PointerButton::Primary,
                MouseButton::Right => PointerButton::Secondary,
                _ => return None,
            };
            let pressed = matches!(event, Event::MouseButtonDown { .. });
            egui::Event::PointerButton { pos: pos2(x, y) * scale, button, pressed, modifiers: Modifiers::NONE }
        }
        Event::MouseWheel { x, y, .. } => egui::Event::MouseWheel {
            unit: egui::MouseWheelUnit::Point,
            delta: vec2(-x, y) * NOTCH,
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Wheel,
            modifiers: Modifiers::NONE,
        },
        Event::Window { win_event: WindowEvent::MouseLeave, .. } => egui::Event::PointerGone,
        Event::TextInput { ref text, .. } => egui::Event::Text(text.clone()),
        Event::KeyDown { scancode: Some(place), keycode, keymod, repeat, .. } if is_typing => {
            let modifiers = modifiers(keymod);
            match keycode.and_then(|it| Key::from_name(&it.name())).or(Key::from_name(place.name()))? {
                Key::C if modifiers.ctrl => egui::Event::Copy,
                Key::X if modifiers.ctrl => egui::Event::Cut,
                Key::V if modifiers.ctrl => egui::Event::Paste(window.subsystem().clipboard().clipboard_text().ok()?),
                Key::ArrowUp | Key::ArrowDown | Key::Tab | Key::Enter | Key::Escape => return None,
                key => egui::Event::Key { key, physical_key: None, pressed: true, repeat, modifiers },
            }
        }
        _ => return None,
    })
}

/// Does what egui asks of the desktop.
pub fn obey(output: &egui::PlatformOutput, window: &Window, pixels_per_point: f32) {
    for command in &output.commands {
        if let egui::OutputCommand::CopyText(text) = command {
            // Without a clipboard, nothing is copied.
            _ = window.subsystem().clipboard().set_clipboard_text(text);
        }
    }
    let text_input = window.subsystem().text_input();
    match (&output.ime, text_input.is_active(window)) {
        (Some(ime), false) => {
            let area = ime.rect * (pixels_per_point / window.pixel_density());
            let area =
                sdl3::rect::Rect::new(area.min.x as i32, area.min.y as i32, area.width() as u32, area.height() as u32);
            text_input.set_rect(window, area, 0);
            text_input.start(window);
        }
        (None, true) => text_input.stop(window),
        _ => {}
    }
}
