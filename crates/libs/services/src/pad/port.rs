//! An open pad: turns the host's changes into the console's samples.

use std::collections::VecDeque;

use setebos_abi::assert_size;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::{Motion, PadState, TriggerEffect};

/// How many unread samples a port keeps.
pub const HISTORY: usize = 64;
const IDENTITY: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
/// Slower turning than this, in radians per second, is taken for noise when a title asks.
const DEADBAND: f32 = 0.02;
/// How quickly gravity pulls the orientation level, per second.
const TILT_GAIN: f32 = 1.0;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct TouchPoint {
    position: [u16; 2],
    id: u8,
    reserved: [u8; 3],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Sample {
    buttons: u32,
    sticks: [[u8; 2]; 2],
    triggers: [u8; 2],
    padding: u16,
    orientation: [f32; 4],
    acceleration: [f32; 3],
    angular_velocity: [f32; 3],
    touch_count: u8,
    touch_reserved: [u8; 7],
    touches: [TouchPoint; 2],
    pub connected: u32,
    microseconds: u64,
    extension: [u8; 16],
    connections: u8,
    device_data: [u8; 15],
}

assert_size!(Sample, 120);

pub struct Port {
    /// None for a kind of device that is never attached.
    pub player: Option<usize>,
    pub has_handle: bool,
    pub is_open: bool,
    pub state: PadState,
    pub connections: u8,
    pub senses_motion: bool,
    pub corrects_tilt: bool,
    pub has_deadband: bool,
    pub effects: [TriggerEffect; 2],
    orientation: [f32; 4],
    /// Each new touch gets the next id, from 1 to 127.
    touch_ids: [u8; 2],
    last_touch_id: u8,
    microseconds: u64,
    unread: VecDeque<Sample>,
}

impl Port {
    pub fn new(player: Option<usize>) -> Self {
        let state = PadState::initial(player.unwrap_or(usize::MAX));
        Self {
            player,
            has_handle: false,
            is_open: false,
            state,
            connections: state.connected.into(),
            senses_motion: true,
            corrects_tilt: false,
            has_deadband: false,
            effects: Default::default(),
            orientation: IDENTITY,
            touch_ids: [0; 2],
            last_touch_id: 0,
            microseconds: 0,
            unread: VecDeque::new(),
        }
    }

    pub fn reset_orientation(&mut self) {
        self.orientation = IDENTITY;
    }

    /// Takes in changes, spreading them evenly over the time since the last update.
    pub fn update(&mut self, changes: &[PadState], now: u64) {
        let step = (now.saturating_sub(self.microseconds) / changes.len().max(1) as u64).max(1);
        for &state in changes {
            self.connections = self.connections.wrapping_add(u8::from(state.connected && !self.state.connected));
            for finger in
                (0..2).filter(|&finger| state.touches[finger].is_some() && self.state.touches[finger].is_none())
            {
                self.last_touch_id = self.last_touch_id % 127 + 1;
                self.touch_ids[finger] = self.last_touch_id;
            }
            (self.state, self.microseconds) = (state, self.microseconds + step);
            self.turn((step as f32 / 1e6).min(0.1));
            if self.unread.len() == HISTORY {
                self.unread.pop_front();
            }
            self.unread.push_back(self.sample());
        }
        self.microseconds = now.max(self.microseconds + u64::from(changes.is_empty()));
    }

    /// The latest `count` unread samples. A real pad reports all the time, so there is always at least one.
    pub fn take(&mut self, count: usize) -> Vec<Sample> {
        let skipped = self.unread.len().saturating_sub(count);
        if self.unread.is_empty() { vec![self.sample()] } else { self.unread.drain(..).skip(skipped).collect() }
    }

    fn motion(&self) -> Motion {
        let mut motion = self.state.motion.filter(|_| self.senses_motion).unwrap_or(Motion::STILL);
        if self.has_deadband {
            motion.angular_velocity =
                motion.angular_velocity.map(|rate| if rate.abs() < DEADBAND { 0.0 } else { rate });
        }
        motion
    }

    /// Integrates the gyroscope.
    fn turn(&mut self, seconds: f32) {
        let Motion { acceleration: [ax, ay, az], angular_velocity: mut rate } = self.motion();
        let [x, y, z, w] = self.orientation;
        if self.corrects_tilt {
            let [ux, uy, uz] = [2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)];
            let error = [ay * uz - az * uy, az * ux - ax * uz, ax * uy - ay * ux];
            rate = [0, 1, 2].map(|axis| rate[axis] + TILT_GAIN * error[axis]);
        }
        let [a, b, c] = rate.map(|rate| rate * seconds / 2.0);
        let turned = [
            x + w * a + y * c - z * b,
            y + w * b + z * a - x * c,
            z + w * c + x * b - y * a,
            w - x * a - y * b - z * c,
        ];
        let length = turned.iter().map(|part| part * part).sum::<f32>().sqrt();
        self.orientation = if length.is_normal() { turned.map(|part| part / length) } else { IDENTITY };
    }

    pub fn sample(&self) -> Sample {
        let (state, motion) = (&self.state, self.motion());
        let mut sample = Sample {
            buttons: state.buttons.bits(),
            sticks: [state.left_stick, state.right_stick],
            triggers: state.triggers,
            orientation: self.orientation,
            acceleration: motion.acceleration,
            angular_velocity: motion.angular_velocity,
            connected: state.connected.into(),
            microseconds: self.microseconds,
            connections: self.connections,
            ..Sample::new_zeroed()
        };
        for (touch, id) in state.touches.iter().zip(self.touch_ids).filter_map(|(touch, id)| Some(((*touch)?, id))) {
            sample.touches[usize::from(sample.touch_count)] =
                TouchPoint { position: [touch.x, touch.y], id, reserved: [0; 3] };
            sample.touch_count += 1;
        }
        sample
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

    use super::*;

    fn after(seconds: u64, motion: Motion, corrects_tilt: bool) -> [f32; 4] {
        let mut port = Port { corrects_tilt, ..Port::new(Some(0)) };
        port.update(&[PadState { motion: Some(motion), ..PadState::default() }; 250], seconds * 1_000_000);
        port.sample().orientation
    }

    fn assert_near(found: [f32; 4], wanted: [f32; 4]) {
        assert!(found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 0.01), "{found:?}");
    }

    #[test]
    fn a_quarter_turn_shows_in_the_orientation() {
        let turning = Motion { angular_velocity: [0.0, FRAC_PI_2, 0.0], ..Motion::STILL };
        assert_near(after(1, turning, false), [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]);
    }

    #[test]
    fn gravity_corrects_the_tilt() {
        let right_side_up = Motion { acceleration: [1.0, 0.0, 0.0], ..Motion::STILL };
        assert_near(after(10, right_side_up, true), [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]);
    }
}
