//! A setting's number.

use serde::Deserialize;

/// A whole number from `MIN` to `MAX`. Reading any other from a file is an error that states the limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "i64")]
pub struct Bounded<const MIN: i32, const MAX: i32>(pub i32);

impl<const MIN: i32, const MAX: i32> Bounded<MIN, MAX> {
    /// A percentage, as a fraction.
    pub fn fraction(self) -> f32 {
        self.0 as f32 / 100.0
    }
}

impl<const MIN: i32, const MAX: i32> TryFrom<i64> for Bounded<MIN, MAX> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        let fitting = i32::try_from(number).ok().filter(|number| (MIN..=MAX).contains(number));
        fitting.map(Self).ok_or_else(|| format!("it must be from {MIN} to {MAX}"))
    }
}
