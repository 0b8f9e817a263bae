//! Prints rows of figures for people.

use serde_json::Value;

/// Each column's heading, its figure, and how many decimals it gets.
const COLUMNS: [(&str, &str, usize); 17] = [
    ("frame ms", "frame_ms", 2),
    ("  twin", "twin_frame_ms", 2),
    ("   p99", "p99_frame_ms", 1),
    ("longest", "longest_frame_ms", 1),
    ("GPU ms", "gpu_ms", 2),
    ("  twin", "twin_gpu_ms", 2),
    ("µs/draw", "command_us_per_draw", 2),
    ("   all", "process_us_per_draw", 2),
    ("submits", "submits_per_frame", 1),
    ("KiB up", "uploaded_kib_per_frame", 0),
    ("waits", "stalls", 0),
    ("compiled", "compiled_on_path", 0),
    ("GPU MiB", "device_mib", 0),
    (" twin", "twin_device_mib", 0),
    ("host MiB", "host_mib", 0),
    ("growth", "host_growth_mib", 1),
    ("mismatch", "mismatch", 4),
];

pub fn print_header() {
    eprintln!("{:<20} {}", "", COLUMNS.map(|(heading, ..)| heading).join(" "));
}

pub fn print(row: &Value) {
    let cells = COLUMNS.map(|(heading, name, decimals)| {
        let (width, text) = (heading.chars().count(), row[name].as_f64().map(|value| format!("{value:.decimals$}")));
        format!("{:>width$}", text.unwrap_or_default())
    });
    eprintln!("{:<20} {}", row["name"].as_str().unwrap_or_default(), cells.join(" "));
}
