//! Dates, times, sizes and paths, as a player reads them.

use std::path::Path;

use chrono::{DateTime, Local};

use super::Kit;

/// Without the prefix that Windows gives a canonical path.
pub fn shown_path(path: &Path) -> String {
    path.display().to_string().replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "")
}

impl Kit {
    /// From seconds since 1970.
    pub fn day(&self, seconds: i64) -> String {
        let day = local(seconds).date_naive();
        match (Local::now().date_naive() - day).num_days() {
            0 => self.say("today"),
            1 => self.say("yesterday"),
            _ => day.format(&self.say("date-format")).to_string(),
        }
    }

    pub fn moment(&self, seconds: i64) -> String {
        format!("{}, {}", self.day(seconds), local(seconds).format("%H:%M"))
    }

    pub fn duration(&self, seconds: u64) -> String {
        match (seconds / 3600, (seconds % 3600 / 60).max((seconds < 60).into())) {
            (0, minutes) => self.words.with("minutes", [("minutes", minutes.into())]),
            (hours, minutes) => self.words.with("hours", [("hours", hours.into()), ("minutes", minutes.into())]),
        }
    }

    pub fn size(&self, bytes: u64) -> String {
        let (id, unit) = if bytes < 10 << 20 { ("kibibytes", 1 << 10) } else { ("mebibytes", 1 << 20) };
        self.words.with(id, [("size", bytes.div_ceil(unit).into())])
    }
}

/// A time that no calendar has counts as the start of 1970.
fn local(seconds: i64) -> DateTime<Local> {
    DateTime::from_timestamp(seconds.clamp(0, 1 << 37), 0).unwrap_or_default().into()
}
