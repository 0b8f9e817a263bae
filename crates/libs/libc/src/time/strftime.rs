//! Dates as text, in the C locale.

use std::io::Write;

use super::Zone;
use super::calendar::{Tm, is_leap};

const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

enum Field {
    /// A value, its width and what pads it.
    Number(i64, usize, u8),
    Text(String),
    /// Stands for another format.
    Format(&'static str),
}

pub fn format(out: &mut Vec<u8>, mut format: &[u8], tm: &Tm, zone: Zone) {
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' {
            out.push(byte);
            continue;
        }
        let modifiers = format.split_off(..format.iter().take_while(|byte| b"EO-_0".contains(byte)).count());
        let padding = modifiers.unwrap_or_default().iter().rfind(|byte| b"-_0".contains(byte));
        let letter = format.split_off_first().copied().unwrap_or(b'%');
        _ = match field(letter, tm, zone) {
            Some(Field::Number(value, width, usual)) => match padding.unwrap_or(&usual) {
                b'0' => write!(out, "{value:0width$}"),
                b'_' => write!(out, "{value:width$}"),
                _ => write!(out, "{value}"),
            },
            Some(Field::Text(text)) => out.write_all(text.as_bytes()),
            Some(Field::Format(inner)) => {
                self::format(out, inner.as_bytes(), tm, zone);
                Ok(())
            }
            None => out.write_all(&[letter]),
        };
    }
}

fn field(letter: u8, tm: &Tm, zone: Zone) -> Option<Field> {
    let name = |names: &[&str], index: i32, length| {
        Field::Text(names.get(index as usize).unwrap_or(&"?").chars().take(length).collect())
    };
    let two = |value| Field::Number(value, 2, b'0');
    let (hour, weekday, day_of_year) = (i64::from(tm.hour), i64::from(tm.weekday), i64::from(tm.day_of_year));
    Some(match letter {
        b'a' => name(&DAYS, tm.weekday, 3),
        b'A' => name(&DAYS, tm.weekday, usize::MAX),
        b'b' | b'h' => name(&MONTHS, tm.month, 3),
        b'B' => name(&MONTHS, tm.month, usize::MAX),
        b'c' => Field::Format("%a %b %e %T %Y"),
        b'C' => two(tm.year().div_euclid(100)),
        b'd' => two(tm.day.into()),
        b'D' | b'x' => Field::Format("%m/%d/%y"),
        b'e' => Field::Number(tm.day.into(), 2, b'_'),
        b'F' => Field::Format("%Y-%m-%d"),
        b'g' => two(iso_week(tm).0.rem_euclid(100)),
        b'G' => Field::Number(iso_week(tm).0, 4, b'0'),
        b'H' => two(hour),
        b'I' => two((hour + 11) % 12 + 1),
        b'j' => Field::Number(day_of_year + 1, 3, b'0'),
        b'k' => Field::Number(hour, 2, b'_'),
        b'l' => Field::Number((hour + 11) % 12 + 1, 2, b'_'),
        b'm' => two(i64::from(tm.month) + 1),
        b'M' => two(tm.minute.into()),
        b'n' => Field::Format("\n"),
        b'p' => Field::Format(if hour < 12 { "AM" } else { "PM" }),
        b'r' => Field::Format("%I:%M:%S %p"),
        b'R' => Field::Format("%H:%M"),
        b's' => Field::Number(tm.seconds() - zone.seconds_east, 1, b'0'),
        b'S' => two(tm.second.into()),
        b't' => Field::Format("\t"),
        b'T' | b'X' => Field::Format("%H:%M:%S"),
        b'u' => Field::Number((weekday + 6) % 7 + 1, 1, b'0'),
        b'U' => two((day_of_year + 7 - weekday) / 7),
        b'V' => two(iso_week(tm).1),
        b'w' => Field::Number(weekday, 1, b'0'),
        b'W' => two((day_of_year + 7 - (weekday + 6) % 7) / 7),
        b'y' => two(tm.year().rem_euclid(100)),
        b'Y' => Field::Number(tm.year(), 4, b'0'),
        b'z' => Field::Text(zone.digits()),
        b'Z' => Field::Text(zone.name()),
        _ => return None,
    })
}

/// ISO 8601's year and week. A week belongs to the year that its Thursday is in.
fn iso_week(tm: &Tm) -> (i64, i64) {
    let length = |year| 365 + i64::from(is_leap(year));
    let (year, thursday) = (tm.year(), i64::from(tm.day_of_year) - (i64::from(tm.weekday) + 6) % 7 + 3);
    match thursday {
        ..0 => (year - 1, (thursday + length(year - 1)) / 7 + 1),
        _ if thursday >= length(year) => (year + 1, 1),
        _ => (year, thursday / 7 + 1),
    }
}
