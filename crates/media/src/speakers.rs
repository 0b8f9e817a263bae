//! Folds other speaker layouts down to stereo.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use crate::Frame;

/// Folds one sample of each channel: mono, stereo, or left, right, centre, bass and then pairs of surrounds.
///
/// The gains are those of ITU-R BS.775, which leaves the bass channel out.
#[inline]
pub fn fold_down(channels: &[f32]) -> Frame {
    match *channels {
        [] => [0.0; 2],
        [mono] => [mono; 2],
        [left, right, centre, _, ref surrounds @ ..] => {
            let side = |first| (centre + surrounds.iter().skip(first).step_by(2).sum::<f32>()) * HALF_POWER;
            [left + side(0), right + side(1)]
        }
        [left, right, ..] => [left, right],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surrounds_stay_on_their_side() {
        assert_eq!(fold_down(&[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0]), [HALF_POWER, 0.0]);
        assert_eq!(fold_down(&[0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]), [0.5, HALF_POWER]);
        assert_eq!(fold_down(&[0.25]), [0.25; 2]);
    }
}
