//! The parts of a pad, and the hotkeys.

use setebos_libs_services::pad::Buttons;

/// Each row is a control, its name in the settings, what works it by default, and its button if it is one.
macro_rules! controls {
    ($($control:ident $name:literal $defaults:tt $($button:ident)?,)*) => {
        /// A part of the console's pad, a part that only the host's pads have, or a hotkey: in that order.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs, reason = "the names say it")]
        pub enum Control {
            $($control,)*
        }

        const TABLE: &[(Control, &str, &[&str], Buttons)] =
            &[$((Control::$control, $name, &$defaults, Buttons::empty()$(.union(Buttons::$button))?),)*];
    };
}

controls! {
    Cross "cross" ["Return", "Space", "pad:cross"] CROSS,
    Circle "circle" ["Backspace", "C", "pad:circle"] CIRCLE,
    Square "square" ["F", "pad:square"] SQUARE,
    Triangle "triangle" ["R", "pad:triangle"] TRIANGLE,
    Up "up" ["Up", "pad:up"] UP,
    Down "down" ["Down", "pad:down"] DOWN,
    Left "left" ["Left", "pad:left"] LEFT,
    Right "right" ["Right", "pad:right"] RIGHT,
    L1 "l1" ["Q", "pad:l1"] L1,
    R1 "r1" ["E", "pad:r1"] R1,
    L2 "l2" ["Left Shift", "mouse:right", "pad:l2"] L2,
    R2 "r2" ["Left Ctrl", "mouse:left", "pad:r2"] R2,
    L3 "l3" ["Z", "pad:l3"] L3,
    R3 "r3" ["X", "pad:r3"] R3,
    Options "options" ["Escape", "pad:options"] OPTIONS,
    // The console keeps Create for itself, and other pads need some way to press the touch pad.
    Create "create" ["F1"] CREATE,
    TouchPad "touch_pad" ["Tab", "pad:touch_pad", "pad:create"] TOUCH_PAD,
    LeftStickUp "left_stick_up" ["W", "pad:left_stick_up"],
    LeftStickDown "left_stick_down" ["S", "pad:left_stick_down"],
    LeftStickLeft "left_stick_left" ["A", "pad:left_stick_left"],
    LeftStickRight "left_stick_right" ["D", "pad:left_stick_right"],
    RightStickUp "right_stick_up" ["I", "pad:right_stick_up"],
    RightStickDown "right_stick_down" ["K", "pad:right_stick_down"],
    RightStickLeft "right_stick_left" ["J", "pad:right_stick_left"],
    RightStickRight "right_stick_right" ["L", "pad:right_stick_right"],
    Ps "ps" [],
    Mute "mute" [],
    Paddle1 "paddle1" [],
    Paddle2 "paddle2" [],
    Paddle3 "paddle3" [],
    Paddle4 "paddle4" [],
    Pause "pause" ["F8", "Pause", "pad:ps"],
    Capture "capture" ["F9"],
    FrameCounter "frame_counter" ["F10"],
    FullScreen "full_screen" ["F11"],
    Screenshot "screenshot" ["F12"],
}

impl Control {
    pub(super) const COUNT: usize = TABLE.len();

    /// For each stick and axis, the controls that push it to its least and to its most.
    pub const STICKS: [[[Self; 2]; 2]; 2] = [
        [[Self::LeftStickLeft, Self::LeftStickRight], [Self::LeftStickUp, Self::LeftStickDown]],
        [[Self::RightStickLeft, Self::RightStickRight], [Self::RightStickUp, Self::RightStickDown]],
    ];

    fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    /// The parts of the console's pad.
    pub fn of_console() -> impl Iterator<Item = Self> {
        Self::all().filter(|&control| control < Self::Ps)
    }

    /// The parts that a pad of the host's may have.
    pub fn of_host() -> impl Iterator<Item = Self> {
        Self::all().filter(|&control| control < Self::Pause)
    }

    /// What Setebos itself does during a game.
    pub fn hotkeys() -> impl Iterator<Item = Self> {
        Self::all().filter(|&control| control >= Self::Pause)
    }

    /// Such as `left_stick_up`.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// The reverse of [`Self::name`], in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|control| control.name().eq_ignore_ascii_case(name))
    }

    /// Its bit, if it is one of the console's buttons.
    pub fn button(self) -> Buttons {
        TABLE[self as usize].3
    }

    pub(super) fn defaults(self) -> &'static [&'static str] {
        TABLE[self as usize].2
    }
}
