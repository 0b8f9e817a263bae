//! Profiles of controls: what the host's keys, mouse and pads do to the console's pads.

mod bindings;
mod control;
mod mapping;
mod source;

use serde::Deserialize;

pub use self::bindings::Bindings;
pub use self::control::Control;
pub use self::mapping::{Desktop, Reading};
pub use self::source::{Mouse, Source};
use crate::Bounded;

/// What drives the console's pads. Hotkeys work from any device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Devices {
    /// Pads, the keyboard and the mouse.
    #[default]
    Both,
    /// Pads alone.
    Pad,
    /// The keyboard and the mouse alone.
    Keyboard,
    /// Pads. The title sees the keyboard and the mouse as themselves.
    Usb,
}

/// What moving the mouse does, once a click has captured it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum MouseUse {
    Off,
    LeftStick,
    #[default]
    RightStick,
}

/// One way to play.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// What drives the pads.
    pub devices: Devices,
    /// Whose pad the keyboard and the mouse add to.
    pub keyboard_player: Bounded<1, 4>,
    /// What moving the mouse does.
    pub mouse: MouseUse,
    /// In percent.
    pub mouse_sensitivity: Bounded<10, 400>,
    /// How much of the left stick's travel does nothing, in percent.
    pub left_dead_zone: Bounded<0, 80>,
    /// Likewise.
    pub right_dead_zone: Bounded<0, 80>,
    /// Likewise.
    pub trigger_dead_zone: Bounded<0, 80>,
    /// The motors' strength, in percent.
    pub rumble: Bounded<0, 100>,
    /// What works each control.
    pub bindings: Bindings,
}

impl Default for Profile {
    /// Titles have dead zones of their own.
    fn default() -> Self {
        Self {
            devices: Devices::default(),
            keyboard_player: Bounded(1),
            mouse: MouseUse::default(),
            mouse_sensitivity: Bounded(100),
            left_dead_zone: Bounded(0),
            right_dead_zone: Bounded(0),
            trigger_dead_zone: Bounded(0),
            rumble: Bounded(100),
            bindings: Bindings::default(),
        }
    }
}

impl Profile {
    /// Whether the keyboard and the mouse drive a pad.
    pub fn maps_keyboard(&self) -> bool {
        matches!(self.devices, Devices::Both | Devices::Keyboard)
    }

    /// Whether a click in the game's window captures the mouse.
    pub(crate) fn wants_mouse(&self) -> bool {
        self.devices == Devices::Usb || self.maps_keyboard() && self.mouse != MouseUse::Off
    }
}
