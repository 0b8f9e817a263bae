//! Effects of the adaptive triggers.

use setebos_abi::assert_size;
use zerocopy::{FromBytes, Immutable, IntoBytes};

const ZONES: usize = 10;
const STRONGEST: u8 = 8;

/// What a trigger does along its travel, which has ten zones. A strength goes from 0, for nothing, to 8.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TriggerEffect {
    /// It moves freely.
    #[default]
    Off,
    /// It pushes back, with a strength for each zone.
    Resistance([u8; ZONES]),
    /// It pushes back between two zones, then gives way.
    Weapon {
        /// The first zone.
        start: u8,
        /// The zone in which it gives way.
        end: u8,
        /// How hard it pushes.
        strength: u8,
    },
    /// It shakes.
    Vibration {
        /// A strength for each zone.
        amplitudes: [u8; ZONES],
        /// In hertz.
        frequency: u8,
    },
}

/// An effect as a title describes it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct Command {
    mode: u32,
    padding: u32,
    data: [u8; 48],
}

assert_size!(Command, 56);

impl Command {
    pub(super) fn effect(&self) -> Option<TriggerEffect> {
        use TriggerEffect::*;
        let zones = |strength: &dyn Fn(u8) -> u8| {
            Some(std::array::from_fn(|zone| strength(zone as u8))).filter(|all| all.iter().all(|&it| it <= STRONGEST))
        };
        let from = |start: u8, strength| zones(&|zone| if zone >= start { strength } else { 0 });
        let listed = |offset: usize| zones(&|zone| self.data[offset + usize::from(zone)]);
        Some(match (self.mode, self.data) {
            (0, _) => Off,
            (1, [start @ 0..=9, strength, ..]) => Resistance(from(start, strength)?),
            (2, [start @ 2..=7, end @ 3..=8, strength @ 0..=STRONGEST, ..]) if start < end => {
                Weapon { start, end, strength }
            }
            (3, [start @ 0..=9, amplitude, frequency, ..]) => {
                Vibration { amplitudes: from(start, amplitude)?, frequency }
            }
            (4, _) => Resistance(listed(0)?),
            (5, [start, end @ 1..=9, first, last, ..]) if start < end => Resistance(zones(&|zone| {
                let Some(past) = zone.min(end).checked_sub(start) else { return 0 };
                let progress = f32::from(past) / f32::from(end - start);
                (f32::from(first) * (1.0 - progress) + f32::from(last) * progress).round() as u8
            })?),
            (6, [frequency, ..]) => Vibration { amplitudes: listed(1)?, frequency },
            _ => return None,
        })
    }
}

impl TriggerEffect {
    /// The console's number for what the effect is doing when the trigger is pulled this far.
    pub(super) fn state(self, pull: u8) -> i32 {
        let zone = usize::from(pull) * ZONES / 256;
        match self {
            Self::Off => 0,
            Self::Resistance(strengths) => 1 + i32::from(pull > 0 && strengths[zone] > 0),
            Self::Weapon { start, end, .. } => 3 + i32::from(zone >= start.into()) + i32::from(zone >= end.into()),
            Self::Vibration { amplitudes, .. } => 6 + i32::from(pull > 0 && amplitudes[zone] > 0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn effect(mode: u32, given: &[u8]) -> Option<TriggerEffect> {
        Command { mode, padding: 0, data: std::array::from_fn(|index| given.get(index).copied().unwrap_or(0)) }.effect()
    }

    #[test]
    fn commands_become_zones() {
        assert_eq!(effect(1, &[7, 3]), Some(TriggerEffect::Resistance([0, 0, 0, 0, 0, 0, 0, 3, 3, 3])));
        assert_eq!(effect(5, &[2, 5, 8, 2]), Some(TriggerEffect::Resistance([0, 0, 8, 6, 4, 2, 2, 2, 2, 2])));
        assert_eq!([0, 100, 255].map(|pull| effect(2, &[2, 6, 8]).unwrap().state(pull)), [3, 4, 5]);
        assert_eq!([effect(1, &[0, 9]), effect(2, &[5, 5, 1]), effect(7, &[])], [None; 3]);
    }
}
