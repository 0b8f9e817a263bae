//! The cost of AGC, and the timing of flips.

use crate::harness::{Build, build, run};
use crate::measure::{least, report};

/// Building and submitting packets, and how punctual flips are.
pub fn agc() {
    let title = build("bench/agc", &Build::title("bench").source(setebos_guest::root().join("benches/agc.c")));
    let [times] = least(2, [&|| run(&title, &[])]);
    report("building a draw packet", "ns", times["packet"], "plain function", times["plain"]);
    report("a submit of 120,000 packets", "µs", times["large"], "one packet", times["small"]);
    report("99% of flips are within", "ms", times["flip"], "sleeping thread", times["sleep"]);
}
