//! Places a sound between speakers.

use std::f32::consts::{FRAC_PI_2, TAU};

/// Where the speakers of the usual layouts stand, in radians clockwise from ahead. The bass channel stands nowhere.
pub fn usual_angles(speakers: usize) -> Vec<Option<f32>> {
    let degrees: &[i16] = match speakers {
        1 => &[0],
        2 => &[-90, 90],
        4 => &[-45, 45, -135, 135],
        6 => &[-30, 30, 0, i16::MAX, -110, 110],
        _ => &[-30, 30, 0, i16::MAX, -110, 110, -150, 150],
    };
    (0..speakers)
        .map(|index| degrees.get(index).filter(|&&it| it != i16::MAX).map(|&it| f32::from(it).to_radians()))
        .collect()
}

/// The gain of each speaker, at constant power. With a `focus` of 1 only the two around `angle` sound, and with 0 all do.
pub fn pan(speakers: &[Option<f32>], angle: f32, focus: f32) -> Vec<f32> {
    let placed = || speakers.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?)));
    let nearest = |turn: f32| {
        placed().map(|(index, it)| (index, ((it - angle) * turn).rem_euclid(TAU))).min_by(|a, b| a.1.total_cmp(&b.1))
    };
    let (focus, mut powers) = (focus.clamp(0.0, 1.0), vec![0.0; speakers.len()]);
    placed().for_each(|(index, _)| powers[index] = (1.0 - focus) / placed().count() as f32);
    if let (Some((left, before)), Some((right, after))) = (nearest(-1.0), nearest(1.0)) {
        let share = (before / (before + after).max(f32::MIN_POSITIVE) * FRAC_PI_2).sin().powi(2);
        powers[left] += focus * (1.0 - share);
        powers[right] += focus * share;
    }
    powers.into_iter().map(f32::sqrt).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn power_is_constant_and_follows_the_angle() {
        let percent = |speakers, degrees: f32, focus| {
            Vec::from_iter(
                pan(&usual_angles(speakers), degrees.to_radians(), focus)
                    .iter()
                    .map(|it| (it * it * 100.0).round() as u8),
            )
        };
        assert_eq!(percent(2, 90.0, 1.0), [0, 100]);
        assert_eq!(percent(6, 180.0, 1.0), [0, 0, 0, 0, 50, 50]);
        assert_eq!(percent(6, -30.0, 0.5), [60, 10, 10, 0, 10, 10]);
        assert_eq!(percent(1, 45.0, 1.0), [100]);
    }
}
