//! A setting's number.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

/// A whole number from `MIN` to `MAX`. Reading any other from a file is an error that states the limits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bounded<const MIN: i32, const MAX: i32>(pub i32);

impl<const MIN: i32, const MAX: i32> Bounded<MIN, MAX> {
    /// A percentage, as a fraction.
    pub fn fraction(self) -> f32 {
        self.0 as f32 / 100.0
    }
}

impl<const MIN: i32, const MAX: i32> fmt::Debug for Bounded<MIN, MAX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<const MIN: i32, const MAX: i32> Visitor<'_> for Bounded<MIN, MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a whole number from {MIN} to {MAX}")
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Self, E> {
        let fitting = i32::try_from(number).ok().filter(|number| (MIN..=MAX).contains(number));
        fitting.map(Self).ok_or_else(|| E::custom(format!("it must be from {MIN} to {MAX}")))
    }

    /// People write `"75"` and `"75%"`.
    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        let number = text.trim().trim_end_matches('%').trim_end().parse();
        self.visit_i64(number.map_err(|_| E::invalid_value(Unexpected::Str(text), &self))?)
    }
}

impl<'de, const MIN: i32, const MAX: i32> Deserialize<'de> for Bounded<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(MIN))
    }
}
