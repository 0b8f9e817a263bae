//! One physical pad.

use std::time::{Duration, Instant};

use sdl3::event::Event;
use sdl3::gamepad::{Axis, Button, GamepadType};
use sdl3::joystick::{ConnectionState, JoystickId};
use sdl3::sensor::SensorType;
use setebos_libs_services::pad::{Feedback, Motion, Touch, TriggerEffect};

use crate::controls::{Control, Reading};

const GRAVITY: f32 = 9.806_65;
/// SDL stops the motors after a time, so they are started again well before it.
const RUMBLE_TIME: Duration = Duration::from_secs(2);

/// In SDL's order. The paddles of a DualSense Edge are its back buttons and its Fn buttons.
pub(crate) const BUTTONS: [(Button, Control); 21] = [
    (Button::South, Control::Cross),
    (Button::East, Control::Circle),
    (Button::West, Control::Square),
    (Button::North, Control::Triangle),
    (Button::Back, Control::Create),
    (Button::Guide, Control::Ps),
    (Button::Start, Control::Options),
    (Button::LeftStick, Control::L3),
    (Button::RightStick, Control::R3),
    (Button::LeftShoulder, Control::L1),
    (Button::RightShoulder, Control::R1),
    (Button::DPadUp, Control::Up),
    (Button::DPadDown, Control::Down),
    (Button::DPadLeft, Control::Left),
    (Button::DPadRight, Control::Right),
    (Button::Misc1, Control::Mute),
    (Button::RightPaddle1, Control::Paddle1),
    (Button::LeftPaddle1, Control::Paddle2),
    (Button::RightPaddle2, Control::Paddle3),
    (Button::LeftPaddle2, Control::Paddle4),
    (Button::Touchpad, Control::TouchPad),
];

/// A pad of the host's.
pub struct Gamepad {
    pub(crate) id: JoystickId,
    /// What is pressed.
    pub reading: Reading,
    device: sdl3::gamepad::Gamepad,
    rumbling: Option<([u8; 2], Instant)>,
    uses_speaker: bool,
}

impl Gamepad {
    pub(crate) fn open(subsystem: &sdl3::GamepadSubsystem, id: JoystickId, player: usize) -> Result<Self, sdl3::Error> {
        let device = subsystem.open(id)?;
        // Many pads lack these.
        _ = device.set_player_index(player as u16);
        for sensor in [SensorType::Accelerometer, SensorType::Gyroscope] {
            _ = device.sensor_set_enabled(sensor, true);
        }
        tracing::info!("player {} has the pad {:?}", player + 1, device.name().unwrap_or_default());
        let mut reading = Reading::default();
        BUTTONS.into_iter().for_each(|(button, part)| reading.press(part, device.button(button).into()));
        Ok(Self { id, reading, device, rumbling: None, uses_speaker: false })
    }

    /// Its maker's name for it.
    pub fn name(&self) -> String {
        self.device.name().unwrap_or_default()
    }

    /// Whether it has no cable, if that is known.
    pub fn is_wireless(&self) -> Option<bool> {
        match self.device.connection_state() {
            Ok(ConnectionState::Wired) => Some(false),
            Ok(ConnectionState::Wireless) => Some(true),
            _ => None,
        }
    }

    /// Its battery's charge in percent, if it tells.
    pub fn battery(&self) -> Option<u8> {
        self.device.power_info().percentage.try_into().ok()
    }

    pub(crate) fn handle(&mut self, event: &Event) {
        let state = &mut self.reading;
        match *event {
            Event::GamepadButtonDown { which, button, .. } | Event::GamepadButtonUp { which, button, .. }
                if which == self.id =>
            {
                if let Some(&(_, part)) = BUTTONS.iter().find(|row| row.0 == button) {
                    state.press(part, matches!(event, Event::GamepadButtonDown { .. }).into());
                }
            }
            Event::GamepadAxisMotion { which, axis, value, .. } if which == self.id => move_axis(state, axis, value),
            Event::GamepadTouchpadDown { which, finger: finger @ 0..2, x, y, .. }
            | Event::GamepadTouchpadMotion { which, finger: finger @ 0..2, x, y, .. }
                if which == self.id =>
            {
                let [width, height] = Touch::RESOLUTION.map(|size| f32::from(size - 1));
                state.touches[finger as usize] = Some(Touch { x: (x * width) as u16, y: (y * height) as u16 });
            }
            Event::GamepadTouchpadUp { which, finger: finger @ 0..2, .. } if which == self.id => {
                state.touches[finger as usize] = None;
            }
            Event::GamepadSensorUpdated { which, sensor, data, .. } if which == self.id => {
                let motion = state.motion.get_or_insert(Motion::STILL);
                match sensor {
                    SensorType::Accelerometer => motion.acceleration = data.map(|part| part / GRAVITY),
                    SensorType::Gyroscope => motion.angular_velocity = data,
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// A pad that lacks the motors, the light or the triggers refuses, and that is no fault.
    pub fn show(&mut self, feedback: Feedback) {
        match feedback {
            Feedback::Rumble(motors) => {
                let [large, small] = motors.map(|speed| u16::from(speed) * 0x101);
                _ = self.device.set_rumble(large, small, RUMBLE_TIME.as_millis() as u32);
                self.rumbling = (motors != [0; 2]).then(|| (motors, Instant::now()));
            }
            Feedback::LightBar([red, green, blue]) => _ = self.device.set_led(red, green, blue),
            Feedback::LeftTrigger(effect) => self.set_trigger(0x08, 21, effect),
            Feedback::RightTrigger(effect) => self.set_trigger(0x04, 10, effect),
        }
    }

    /// Stops the motors and frees the triggers, which would otherwise stay as they are.
    pub fn rest(&mut self) {
        let off = TriggerEffect::Off;
        [Feedback::Rumble([0; 2]), Feedback::LeftTrigger(off), Feedback::RightTrigger(off)]
            .into_iter()
            .for_each(|it| self.show(it));
    }

    pub(crate) fn keep_rumbling(&mut self) {
        if let Some((motors, _)) = self.rumbling.filter(|(_, since)| since.elapsed() > RUMBLE_TIME / 2) {
            self.show(Feedback::Rumble(motors));
        }
    }

    /// A DualSense sends its sound to its headphones, until a report gives the speaker a volume and the path.
    pub(crate) fn use_speaker(&mut self, wanted: bool) {
        let is_new = !std::mem::replace(&mut self.uses_speaker, wanted);
        if wanted && is_new && self.device.r#type() == GamepadType::PS5 {
            let mut report = [0; 47];
            // The flags that enable the other two, the speaker's volume, and the path.
            (report[0], report[5], report[7]) = (0xa0, 0x64, 0x30);
            _ = self.device.send_effect(&report);
        }
    }

    /// Sends a DualSense's output report, in which a flag enables the eleven bytes at an offset.
    fn set_trigger(&mut self, flag: u8, offset: usize, effect: TriggerEffect) {
        if self.device.r#type() == GamepadType::PS5 {
            let mut report = [0; 47];
            report[0] = flag;
            report[offset..][..11].copy_from_slice(&trigger_bytes(effect));
            _ = self.device.send_effect(&report);
        }
    }
}

fn move_axis(reading: &mut Reading, axis: Axis, value: i16) {
    let position = f32::from(value) / f32::from(i16::MAX);
    match axis {
        Axis::TriggerLeft => reading.press(Control::L2, position),
        Axis::TriggerRight => reading.press(Control::R2, position),
        _ => reading.push_axis(Control::STICKS.as_flattened()[axis as usize], position),
    }
}

/// A mode, a bit for each active zone, three bits of strength for each zone, and later a frequency.
fn trigger_bytes(effect: TriggerEffect) -> [u8; 11] {
    let pack = |strengths: [u8; 10]| {
        let active = strengths.into_iter().zip(0..).filter(|&(strength, _)| strength > 0);
        active.map(|(strength, zone)| (1 << zone) | u64::from(strength - 1) << (16 + 3 * zone)).sum::<u64>()
    };
    let (mode, zones, frequency) = match effect {
        TriggerEffect::Resistance(strengths) => (0x21, pack(strengths), 0),
        TriggerEffect::Vibration { amplitudes, frequency: frequency @ 1.. } => (0x26, pack(amplitudes), frequency),
        TriggerEffect::Weapon { start, end, strength: strength @ 1.. } => {
            (0x25, 1 << start | 1 << end | u64::from(strength - 1) << 16, 0)
        }
        _ => (0, 0, 0),
    };
    let [a, b, c, d, e, f, ..] = zones.to_le_bytes();
    [if zones == 0 { 0x05 } else { mode }, a, b, c, d, e, f, 0, 0, frequency, 0]
}
