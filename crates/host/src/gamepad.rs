//! One physical pad.

use std::time::{Duration, Instant};

use sdl3::event::Event;
use sdl3::gamepad::{Axis, Button, GamepadType};
use sdl3::joystick::JoystickId;
use sdl3::sensor::SensorType;
use setebos_libs_services::pad::{Buttons, Feedback, Motion, PadState, Touch, TriggerEffect};

const GRAVITY: f32 = 9.806_65;
/// How far a trigger must be pulled to count as a button.
const TRIGGER_THRESHOLD: u8 = 8;
/// SDL stops the motors after a time, so they are started again well before it.
const RUMBLE_TIME: Duration = Duration::from_secs(2);

pub struct Gamepad {
    pub id: JoystickId,
    pub state: PadState,
    device: sdl3::gamepad::Gamepad,
    rumbling: Option<([u8; 2], Instant)>,
    uses_speaker: bool,
}

impl Gamepad {
    pub fn open(subsystem: &sdl3::GamepadSubsystem, id: JoystickId, player: usize) -> Result<Self, sdl3::Error> {
        let device = subsystem.open(id)?;
        // Many pads lack these.
        _ = device.set_player_index(player as u16);
        for sensor in [SensorType::Accelerometer, SensorType::Gyroscope] {
            _ = device.sensor_set_enabled(sensor, true);
        }
        tracing::info!("player {} has the pad {:?}", player + 1, device.name().unwrap_or_default());
        Ok(Self { id, state: PadState::default(), device, rumbling: None, uses_speaker: false })
    }

    pub fn handle(&mut self, event: &Event) {
        let state = &mut self.state;
        match *event {
            Event::GamepadButtonDown { which, button, .. } if which == self.id => state.buttons.insert(bit(button)),
            Event::GamepadButtonUp { which, button, .. } if which == self.id => state.buttons.remove(bit(button)),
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

    pub fn keep_rumbling(&mut self) {
        if let Some((motors, _)) = self.rumbling.filter(|(_, since)| since.elapsed() > RUMBLE_TIME / 2) {
            self.show(Feedback::Rumble(motors));
        }
    }

    /// A DualSense sends its sound to its headphones, until a report gives the speaker a volume and the path.
    pub fn use_speaker(&mut self, wanted: bool) {
        let is_new = !std::mem::replace(&mut self.uses_speaker, wanted);
        if wanted && is_new && self.device.r#type() == GamepadType::PS5 {
            let mut report = [0; 47];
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

fn bit(button: Button) -> Buttons {
    match button {
        Button::South => Buttons::CROSS,
        Button::East => Buttons::CIRCLE,
        Button::West => Buttons::SQUARE,
        Button::North => Buttons::TRIANGLE,
        Button::Start => Buttons::OPTIONS,
        Button::LeftStick => Buttons::L3,
        Button::RightStick => Buttons::R3,
        Button::LeftShoulder => Buttons::L1,
        Button::RightShoulder => Buttons::R1,
        Button::DPadUp => Buttons::UP,
        Button::DPadDown => Buttons::DOWN,
        Button::DPadLeft => Buttons::LEFT,
        Button::DPadRight => Buttons::RIGHT,
        // The console keeps Create for itself, and other pads need some way to press the touch pad.
        Button::Touchpad | Button::Back => Buttons::TOUCH_PAD,
        _ => Buttons::empty(),
    }
}

fn move_axis(state: &mut PadState, axis: Axis, value: i16) {
    let (stick, trigger) = (((value >> 8) + 128) as u8, (value.max(0) >> 7) as u8);
    match axis {
        Axis::LeftX => state.left_stick[0] = stick,
        Axis::LeftY => state.left_stick[1] = stick,
        Axis::RightX => state.right_stick[0] = stick,
        Axis::RightY => state.right_stick[1] = stick,
        Axis::TriggerLeft => state.triggers[0] = trigger,
        Axis::TriggerRight => state.triggers[1] = trigger,
    }
    state.buttons.set(Buttons::L2, state.triggers[0] >= TRIGGER_THRESHOLD);
    state.buttons.set(Buttons::R2, state.triggers[1] >= TRIGGER_THRESHOLD);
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
