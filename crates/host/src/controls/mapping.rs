//! Turns what is held into the state of the console's pad.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use sdl3::event::Event;
use setebos_libs_services::pad::{Motion, PadState, Touch};

use super::{Control, Devices, Mouse, MouseUse, Profile, Source};

/// How far a trigger must be pulled to count as a button.
const TRIGGER_THRESHOLD: f32 = 8.0 / 255.0;
/// The mouse's speed is its movement over this time. A notch of its wheel is a press that lasts as long.
const MOUSE_MEMORY: Duration = Duration::from_millis(50);
/// The movement in that time which pushes a stick all the way, in pixels.
const MOUSE_TRAVEL: f32 = 60.0;
/// The slowest movement pushes a stick this far, to get past a title's dead zone.
const MOUSE_START: f32 = 0.2;

/// A pad of the host's, as it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reading {
    pressures: [f32; Control::COUNT],
    /// Up to two fingers.
    pub touches: [Option<Touch>; 2],
    /// The sensors, if it has any.
    pub motion: Option<Motion>,
}

impl Default for Reading {
    fn default() -> Self {
        Self { pressures: [0.0; Control::COUNT], touches: [None; 2], motion: None }
    }
}

impl Reading {
    /// How far a part is pressed, from 0 to 1.
    pub fn pressure(&self, part: Control) -> f32 {
        self.pressures[part as usize]
    }

    pub(crate) fn press(&mut self, part: Control, pressure: f32) {
        self.pressures[part as usize] = pressure.clamp(0.0, 1.0);
    }

    /// The parts that are more than half pressed.
    pub fn held(&self) -> impl Iterator<Item = Control> {
        Control::of_host().filter(|&part| self.pressure(part) > 0.5)
    }

    /// Right and down, from -1 to 1.
    pub fn stick(&self, side: usize) -> [f32; 2] {
        Control::STICKS[side].map(|[least, most]| self.pressure(most) - self.pressure(least))
    }

    pub(crate) fn push_axis(&mut self, [least, most]: [Control; 2], position: f32) {
        self.press(least, -position);
        self.press(most, position);
    }

    fn push_stick(&mut self, side: usize, position: [f32; 2]) {
        (0..2).for_each(|axis| self.push_axis(Control::STICKS[side][axis], position[axis]));
    }

    /// What is left of the travel is stretched, so that small movements and the ends can still be reached.
    fn beyond_dead_zones(mut self, profile: &Profile) -> Self {
        let beyond = |travel: f32, dead: f32| ((travel - dead) / (1.0 - dead)).max(0.0);
        for (side, dead) in [profile.left_dead_zone, profile.right_dead_zone].into_iter().enumerate() {
            self.push_stick(side, with_length(self.stick(side), |length| beyond(length, dead.fraction())));
        }
        for trigger in [Control::L2, Control::R2] {
            self.press(trigger, beyond(self.pressure(trigger), profile.trigger_dead_zone.fraction()));
        }
        self
    }
}

fn with_length([x, y]: [f32; 2], change: impl Fn(f32) -> f32) -> [f32; 2] {
    let length = x.hypot(y);
    if length > 0.0 { [x, y].map(|part| part * (change(length) / length)) } else { [0.0; 2] }
}

/// The keyboard and the mouse, as they are.
#[derive(Debug, Default)]
pub struct Desktop {
    down: HashSet<Source>,
    moves: VecDeque<(Instant, [f32; 2])>,
    notch: Option<(Instant, Source)>,
}

impl Desktop {
    /// Takes in an event, if it is one of theirs.
    pub fn handle(&mut self, event: &Event) {
        match (Source::of(event), event) {
            (Some((wheel @ Source::Mouse(Mouse::WheelUp | Mouse::WheelDown), _)), _) => {
                self.notch = Some((Instant::now(), wheel));
            }
            (Some((source, true)), _) => _ = self.down.insert(source),
            (Some((source, false)), _) => _ = self.down.remove(&source),
            (None, &Event::MouseMotion { xrel, yrel, .. }) => {
                self.moves.retain(|(when, _)| when.elapsed() < MOUSE_MEMORY);
                self.moves.push_back((Instant::now(), [xrel, yrel]));
            }
            _ => {}
        }
    }

    pub(crate) fn holds(&self, source: Source) -> bool {
        self.down.contains(&source)
            || self.notch.is_some_and(|(when, it)| it == source && when.elapsed() < MOUSE_MEMORY)
    }

    fn push(&self, sensitivity: f32) -> [f32; 2] {
        let recent = self.moves.iter().filter(|(when, _)| when.elapsed() < MOUSE_MEMORY);
        let moved = recent.fold([0.0; 2], |[x, y], (_, [right, down])| [x + right, y + down]);
        with_length(moved, |length| (MOUSE_START + length * sensitivity / MOUSE_TRAVEL).min(1.0))
    }
}

impl Profile {
    /// The console's pad for a player, from 0, who may have a pad of the host's.
    pub fn map(&self, player: usize, pad: Option<&Reading>, desktop: &Desktop) -> PadState {
        let pad = pad.filter(|_| self.devices != Devices::Keyboard).map(|pad| pad.beyond_dead_zones(self));
        let desktop = Some(desktop).filter(|_| self.maps_keyboard() && self.keyboard_player.0 == player as i32 + 1);
        let pressure = |&source: &Source| match source {
            Source::Pad(part) => pad.as_ref().map_or(0.0, |pad| pad.pressure(part)),
            _ => f32::from(desktop.is_some_and(|desktop| desktop.holds(source))),
        };
        let mut mapped = pad.unwrap_or_default();
        for control in Control::of_console() {
            mapped.press(control, self.bindings.of(control).iter().map(pressure).fold(0.0, f32::max));
        }
        if let Some(desktop) = desktop.filter(|_| self.mouse != MouseUse::Off) {
            let (side, push) =
                (usize::from(self.mouse == MouseUse::RightStick), desktop.push(self.mouse_sensitivity.fraction()));
            mapped.push_stick(side, [0, 1].map(|axis| mapped.stick(side)[axis] + push[axis]));
        }
        // Titles ask where the touch pad was pressed.
        if mapped.pressure(Control::TouchPad) > 0.5 && mapped.touches == [None; 2] {
            mapped.touches[0] = Some(Touch { x: Touch::RESOLUTION[0] / 2, y: Touch::RESOLUTION[1] / 2 });
        }
        let triggers = [Control::L2, Control::R2];
        let pulled = triggers.into_iter().filter(|&trigger| mapped.pressure(trigger) >= TRIGGER_THRESHOLD);
        let stick = |side| mapped.stick(side).map(|position| (128.0 + position * 128.0).round() as u8);
        PadState {
            // A title whose first player has no pad only asks for one.
            connected: player == 0 || pad.is_some() || desktop.is_some(),
            buttons: mapped.held().chain(pulled).map(Control::button).collect(),
            left_stick: stick(0),
            right_stick: stick(1),
            triggers: triggers.map(|trigger| (mapped.pressure(trigger) * 255.0).round() as u8),
            touches: mapped.touches,
            motion: mapped.motion,
        }
    }
}

#[cfg(test)]
mod tests {
    use setebos_libs_services::pad::Buttons;

    use super::*;
    use crate::Bounded;

    fn pad(parts: &[(Control, f32)]) -> Reading {
        let mut pad = Reading::default();
        parts.iter().for_each(|&(part, pressure)| pad.press(part, pressure));
        pad
    }

    fn keys(names: &[&str]) -> Desktop {
        Desktop { down: names.iter().map(|name| name.parse().unwrap()).collect(), ..Desktop::default() }
    }

    #[test]
    fn keys_add_to_the_pad_unless_the_profile_keeps_one_out() {
        let (pad, keys) = (pad(&[(Control::L1, 1.0), (Control::LeftStickLeft, 0.5)]), keys(&["S", "Left Ctrl"]));
        let seen = |devices| {
            let state = Profile { devices, ..Profile::default() }.map(0, Some(&pad), &keys);
            (state.buttons, state.left_stick, state.triggers)
        };
        assert_eq!(seen(Devices::Both), (Buttons::L1 | Buttons::R2, [64, 255], [0, 255]));
        assert_eq!(seen(Devices::Keyboard), (Buttons::R2, [128, 255], [0, 255]));
        assert_eq!([seen(Devices::Pad), seen(Devices::Usb)], [(Buttons::L1, [64, 128], [0, 0]); 2]);
    }

    #[test]
    fn the_keyboard_can_be_another_player() {
        let profile = Profile { keyboard_player: Bounded(2), ..Profile::default() };
        let seen =
            [0, 1, 2].map(|player| profile.map(player, None, &keys(&["F"]))).map(|it| (it.connected, it.buttons));
        assert_eq!(seen, [(true, Buttons::empty()), (true, Buttons::SQUARE), (false, Buttons::empty())]);
    }

    #[test]
    fn a_dead_zone_hides_drift_and_keeps_the_ends() {
        let profile = Profile { left_dead_zone: Bounded(20), trigger_dead_zone: Bounded(20), ..Profile::default() };
        let seen = [0.15, 0.4, 1.0].map(|travel| {
            let state =
                profile.map(0, Some(&pad(&[(Control::LeftStickUp, travel), (Control::L2, travel)])), &keys(&[]));
            (state.left_stick[1], state.triggers[0])
        });
        assert_eq!(seen, [(128, 0), (96, 64), (0, 255)]);
    }

    #[test]
    fn the_mouse_pushes_a_stick_only_while_it_moves() {
        let stick = |when| {
            let desktop = Desktop { moves: [(when, [18.0, 0.0])].into(), ..Desktop::default() };
            Profile::default().map(0, None, &desktop).right_stick
        };
        // A moment in the future stays recent, however slowly the test runs.
        assert_eq!(stick(Instant::now() + Duration::from_secs(3600)), [192, 128]);
        assert_eq!(stick(Instant::now() - MOUSE_MEMORY), [128, 128]);
    }
}
