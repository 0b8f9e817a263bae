//! Runs the target that `SETEBOS_FUZZ` names under libFuzzer.

#![no_main]

use std::sync::LazyLock;

use setebos_fuzz::{Target, find};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    std::env::var("SETEBOS_FUZZ").ok().as_deref().and_then(find).expect("SETEBOS_FUZZ names a target")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    TARGET(bytes);
});
