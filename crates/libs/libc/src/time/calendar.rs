//! The proleptic Gregorian calendar, over the whole range of `struct tm`.

use setebos_abi::assert_size;
use zerocopy::{FromBytes, Immutable, IntoBytes};

const DAY: i64 = 86_400;

/// The fields of `struct tm` that C requires. The console's headers have no others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Tm {
    pub second: i32,
    pub minute: i32,
    pub hour: i32,
    pub day: i32,
    pub month: i32,
    pub years_since_1900: i32,
    pub weekday: i32,
    pub day_of_year: i32,
    pub is_summer: i32,
}

assert_size!(Tm, 36);

pub fn is_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

/// Days from the start of 1970 to the start of a month, counted from 0.
fn days_before(year: i64, month: usize) -> i64 {
    const STARTS: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let leap_days = |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    (year - 1970) * 365 + leap_days(year - 1) - leap_days(1969) + STARTS[month] + i64::from(month > 1 && is_leap(year))
}

impl Tm {
    /// The date at a number of seconds since 1970, unless its year does not fit.
    pub fn at(seconds: i64) -> Option<Self> {
        let (days, second) = (seconds.div_euclid(DAY), seconds.rem_euclid(DAY) as i32);
        let guess = 1970 + (days * 400).div_euclid(146_097);
        let year = (guess - 1..=guess + 1).rfind(|&year| days_before(year, 0) <= days)?;
        let month = (0..12).rfind(|&month| days_before(year, month) <= days)?;
        Some(Self {
            second: second % 60,
            minute: second / 60 % 60,
            hour: second / 3600,
            day: (days - days_before(year, month)) as i32 + 1,
            month: month as i32,
            years_since_1900: (year - 1900).try_into().ok()?,
            weekday: (days + 4).rem_euclid(7) as i32,
            day_of_year: (days - days_before(year, 0)) as i32,
            is_summer: 0,
        })
    }

    pub fn year(&self) -> i64 {
        i64::from(self.years_since_1900) + 1900
    }

    /// Seconds since 1970. The fields may be out of their ranges.
    pub fn seconds(&self) -> i64 {
        let days = days_before(self.year() + i64::from(self.month.div_euclid(12)), self.month.rem_euclid(12) as usize);
        let hours = (days + i64::from(self.day) - 1) * 24 + i64::from(self.hour);
        (hours * 60 + i64::from(self.minute)) * 60 + i64::from(self.second)
    }
}
