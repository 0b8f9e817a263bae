//! What passes between `libScePad` and the host's pads.

#![allow(missing_docs, reason = "buttons and coordinates explain themselves")]

use serde::{Deserialize, Serialize};

use super::TriggerEffect;

bitflags::bitflags! {
    /// A pad's buttons, with the console's bits.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(transparent)]
    pub struct Buttons: u32 {
        const CREATE = 1 << 0;
        const L3 = 1 << 1;
        const R3 = 1 << 2;
        const OPTIONS = 1 << 3;
        const UP = 1 << 4;
        const RIGHT = 1 << 5;
        const DOWN = 1 << 6;
        const LEFT = 1 << 7;
        const L2 = 1 << 8;
        const R2 = 1 << 9;
        const L1 = 1 << 10;
        const R1 = 1 << 11;
        const TRIANGLE = 1 << 12;
        const CIRCLE = 1 << 13;
        const CROSS = 1 << 14;
        const SQUARE = 1 << 15;
        const TOUCH_PAD = 1 << 20;
        /// A dialog has the pad, and the title sees it at rest.
        const INTERCEPTED = 1 << 31;
    }
}

/// A finger on the touch pad, from its top left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Touch {
    pub x: u16,
    pub y: u16,
}

impl Touch {
    /// The touch pad's width and height.
    pub const RESOLUTION: [u16; 2] = [1920, 1080];
}

/// The motion sensors. The axes point right, up, and towards the player.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// In multiples of gravity.
    pub acceleration: [f32; 3],
    /// In radians per second.
    pub angular_velocity: [f32; 3],
}

impl Motion {
    /// A pad that lies flat.
    pub const STILL: Self = Self { acceleration: [0.0, 1.0, 0.0], angular_velocity: [0.0; 3] };
}

/// Everything about a pad at one moment. The default is a connected pad that nobody touches.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PadState {
    /// Whether there is a pad.
    pub connected: bool,
    /// The buttons that are down.
    pub buttons: Buttons,
    /// Right and down from 0 to 255. The centre is 128.
    pub left_stick: [u8; 2],
    /// Likewise.
    pub right_stick: [u8; 2],
    /// How far L2 and R2 are pulled.
    pub triggers: [u8; 2],
    /// Up to two fingers.
    pub touches: [Option<Touch>; 2],
    /// The sensors, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub motion: Option<Motion>,
}

impl Default for PadState {
    fn default() -> Self {
        Self {
            connected: true,
            buttons: Buttons::empty(),
            left_stick: [128; 2],
            right_stick: [128; 2],
            triggers: [0; 2],
            touches: [None; 2],
            motion: None,
        }
    }
}

impl PadState {
    /// A player's pad before its first change. Only the first player has one.
    pub fn initial(player: usize) -> Self {
        Self { connected: player == 0, ..Self::default() }
    }
}

/// What a title asks of a pad. Each holds until the next of its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feedback {
    /// The speeds of the large and the small motor.
    Rumble([u8; 2]),
    /// Red, green and blue.
    LightBar([u8; 3]),
    /// The effect of L2.
    LeftTrigger(TriggerEffect),
    /// The effect of R2.
    RightTrigger(TriggerEffect),
}

/// A source of input. Players count from 0, and are fewer than [`MAX_USERS`](crate::MAX_USERS).
pub trait Pads: Send + Sync {
    /// The states that a player's pad has passed through since the last call, oldest first.
    fn changes(&self, player: usize) -> Vec<PadState>;

    /// Passes feedback to a player's pad, if it can show it.
    fn send(&self, _player: usize, _feedback: Feedback) {}
}

/// One pad, which nobody touches.
pub struct Idle;

impl Pads for Idle {
    fn changes(&self, _player: usize) -> Vec<PadState> {
        Vec::new()
    }
}
