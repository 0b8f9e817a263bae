//! What a person can press.

use std::fmt;
use std::str::FromStr;

use sdl3::event::Event;
use sdl3::keyboard::Scancode;
use sdl3::mouse::MouseButton;

use super::Control;

/// A part of a mouse. The buttons are in the order of their bits in a USB report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Mouse {
    Left,
    Right,
    Middle,
    Back,
    Forward,
    WheelUp,
    WheelDown,
}

const MOUSE: [(Mouse, &str); 7] = [
    (Mouse::Left, "left"),
    (Mouse::Right, "right"),
    (Mouse::Middle, "middle"),
    (Mouse::Back, "back"),
    (Mouse::Forward, "forward"),
    (Mouse::WheelUp, "wheel_up"),
    (Mouse::WheelDown, "wheel_down"),
];

impl Mouse {
    /// Such as `wheel_up`.
    pub fn name(self) -> &'static str {
        MOUSE[self as usize].1
    }
}

/// Something to press, written as `Left Shift`, `mouse:left` or `pad:cross`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// A key by its position, so that the layout does not matter.
    Key(Scancode),
    /// A part of the mouse.
    Mouse(Mouse),
    /// A part of the player's own pad.
    Pad(Control),
}

impl Source {
    /// Whether it is on a pad.
    pub fn is_pad(self) -> bool {
        matches!(self, Self::Pad(_))
    }

    /// The key or the part of the mouse that an event moves, and whether it goes down. A wheel never comes up.
    pub fn of(event: &Event) -> Option<(Self, bool)> {
        let mouse = |button| match button {
            MouseButton::Left => Some(Self::Mouse(Mouse::Left)),
            MouseButton::Right => Some(Self::Mouse(Mouse::Right)),
            MouseButton::Middle => Some(Self::Mouse(Mouse::Middle)),
            MouseButton::X1 => Some(Self::Mouse(Mouse::Back)),
            MouseButton::X2 => Some(Self::Mouse(Mouse::Forward)),
            MouseButton::Unknown => None,
        };
        Some(match *event {
            Event::KeyDown { scancode: Some(key), repeat: false, .. } if !key.name().is_empty() => {
                (Self::Key(key), true)
            }
            Event::KeyUp { scancode: Some(key), .. } => (Self::Key(key), false),
            Event::MouseButtonDown { mouse_btn, .. } => (mouse(mouse_btn)?, true),
            Event::MouseButtonUp { mouse_btn, .. } => (mouse(mouse_btn)?, false),
            Event::MouseWheel { integer_y: 1.., .. } => (Self::Mouse(Mouse::WheelUp), true),
            Event::MouseWheel { integer_y: ..=-1, .. } => (Self::Mouse(Mouse::WheelDown), true),
            _ => return None,
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => f.write_str(key.name()),
            Self::Mouse(part) => write!(f, "mouse:{}", part.name()),
            Self::Pad(part) => write!(f, "pad:{}", part.name()),
        }
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = match text.trim().to_ascii_lowercase().split_once(':') {
            Some(("mouse", name)) => MOUSE.iter().find(|row| row.1 == name).map(|row| Self::Mouse(row.0)),
            Some(("pad", name)) => Control::of_host().find(|part| part.name() == name).map(Self::Pad),
            _ if text.trim().eq_ignore_ascii_case("enter") => Some(Self::Key(Scancode::Return)),
            _ => Scancode::from_name(text.trim()).map(Self::Key),
        };
        found.ok_or_else(|| {
            format!(r#"there is no {text:?}; names are like "Left Shift", "mouse:left" and "pad:cross""#)
        })
    }
}
