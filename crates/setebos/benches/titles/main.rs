//! Benchmarks of whole titles, each beside a baseline from the same run.
//!
//! `cargo bench -p setebos --bench titles [-- NAME...]` runs those whose names contain one of the names. `soak`, which
//! takes half an hour, runs only if it is named.

#[path = "../../tests/titles/desktop.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod desktop;
#[path = "../../tests/titles/engine.rs"]
mod engine;
mod graphics;
#[path = "../../tests/titles/harness.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod harness;
#[path = "../../tests/titles/inputs.rs"]
mod inputs;
mod kernel;
mod launcher;
mod limits;
mod lua;
mod measure;
mod media;
mod ports;
mod services;
mod soak;
#[path = "../../tests/titles/wine.rs"]
mod wine;

#[rustfmt::skip]
const BENCHMARKS: &[(&str, fn())] = &[
    ("agc", graphics::agc),
    ("calls", kernel::calls),
    ("engine", kernel::engine),
    ("loading", kernel::loading),
    ("demo", kernel::demo),
    ("footprint", kernel::footprint),
    ("lua", lua::workloads),
    ("sqlite", ports::sqlite),
    ("collector", ports::collector),
    ("services", services::decoders_and_search),
    ("media", media::voices_and_pictures),
    ("underruns", media::underruns),
    ("limits", limits::refusals_and_growth),
    ("launcher", launcher::library),
    ("press", launcher::press),
    ("soak", soak::engine),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, benchmark) in BENCHMARKS {
        let is_wanted = match *name {
            "soak" => wanted.iter().any(|it| it == name),
            _ => wanted.is_empty() || wanted.iter().any(|part| name.contains(part)),
        };
        if is_wanted {
            benchmark();
        }
    }
}
