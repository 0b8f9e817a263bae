//! Turns what the programs left behind into a row of figures.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use setebos_guest::scenes::mismatch;

use crate::cases::Case;
use crate::programs::Run;

const MIB: f64 = (1 << 20) as f64;

fn printed<'a>(run: &'a Run, name: &'a str) -> impl Iterator<Item = &'a str> {
    run.output.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' '))
}

fn numbers(run: &Run, name: &str) -> Vec<f64> {
    printed(run, name).filter_map(|text| text.parse().ok()).collect()
}

fn percentile(values: &[f64], percent: usize) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len().checked_sub(1)? * percent / 100).copied()
}

/// The median of the last fifth, less that of the third, by when loading is over.
fn growth(values: &[f64]) -> Option<f64> {
    let fifth = |number: usize| percentile(&values[values.len() * number / 5..values.len() * (number + 1) / 5], 50);
    Some(fifth(4)? - fifth(2)?)
}

/// Each counter of a profile, by frame.
fn tracks(profile: &Path) -> Result<BTreeMap<String, Vec<f64>>> {
    let mut tracks = BTreeMap::<_, Vec<_>>::new();
    for line in fs::read_to_string(profile)?.lines().filter(|line| line.starts_with(r#"{"ph":"C""#)) {
        let event: Value = serde_json::from_str(line.trim_end_matches([',', ']']))?;
        let track = tracks.entry(event["name"].as_str().context("a counter has no name")?.to_owned());
        track.or_default().extend(event["args"]["value"].as_f64());
    }
    Ok(tracks)
}

pub fn of_scene(case: &Case, ours: &Run, twin: &Run) -> Result<Value> {
    let (tracks, times) = (tracks(&ours.profile)?, numbers(ours, "frame_ms"));
    let measured = |name: &str| &tracks[name][case.setting("warm").unwrap_or(0)..][..times.len()];
    let sum = |name: &str| measured(name).iter().sum::<f64>();
    let (frames, work) = (times.len() as f64, sum("draws") + sum("dispatches"));
    let first = |run: &Run, name: &str| numbers(run, name).first().copied();
    Ok(json!({
        "name": case.name,
        "device": printed(twin, "device").next(),
        "settings": case.settings.join(" "),
        "loading_ms": first(ours, "loading_ms"),
        "twin_loading_ms": first(twin, "loading_ms"),
        "frame_ms": percentile(&times, 50),
        "mean_frame_ms": times.iter().sum::<f64>() / frames,
        "p99_frame_ms": percentile(&times, 99),
        "longest_frame_ms": percentile(&times, 100),
        "twin_frame_ms": percentile(&numbers(twin, "frame_ms"), 50),
        "twin_longest_frame_ms": percentile(&numbers(twin, "frame_ms"), 100),
        "gpu_ms": sum("gpu_ns") / frames / 1e6,
        "twin_gpu_ms": first(twin, "gpu_ms"),
        "command_us_per_draw": sum("command_cpu_ns") / work / 1e3,
        "process_us_per_draw": sum("process_cpu_ns") / work / 1e3,
        "draws_per_frame": work / frames,
        "submits_per_frame": sum("submits") / frames,
        "uploaded_kib_per_frame": sum("bytes_uploaded") / frames / 1024.0,
        "stalls": sum("stalls"),
        "pipelines": sum("pipelines"),
        "compiled_on_path": sum("compiles") + sum("translations"),
        "evictions": sum("evictions"),
        "device_mib": percentile(measured("device_bytes"), 100).map(|bytes| bytes / MIB),
        "twin_device_mib": first(twin, "device_bytes").map(|bytes| bytes / MIB),
        "device_growth_mib": growth(measured("device_bytes")).map(|bytes| bytes / MIB),
        "host_mib": percentile(&ours.host_bytes, 100).map(|bytes| bytes / MIB),
        "host_growth_mib": growth(&ours.host_bytes).map(|bytes| bytes / MIB),
        "read_back_ratio": first(ours, "brightness").zip(first(twin, "brightness")).map(|(ours, twin)| ours / twin),
        "mismatch": mismatch(&ours.picture, &twin.picture),
        "warnings": tracks.keys().filter(|name| name.starts_with("warning")).collect::<Vec<_>>(),
    }))
}

pub fn of_job(job: &Path, stats: &Value) -> Value {
    let count = |name: &str| stats["counters"][name].as_f64().unwrap_or(0.0);
    let frames = stats["frames"].as_f64().unwrap_or(1.0);
    json!({
        "name": job.file_stem().map(|name| name.to_string_lossy()),
        "frame_ms": stats["ms_per_frame"],
        "gpu_ms": count("gpu_ns") / frames / 1e6,
        "command_us_per_draw": stats["cpu_us_per_draw"],
        "draws_per_frame": (count("draws") + count("dispatches")) / frames,
        "submits_per_frame": count("submits") / frames,
        "uploaded_kib_per_frame": count("bytes_uploaded") / frames / 1024.0,
        "stalls": count("stalls"),
        "pipelines": count("pipelines"),
    })
}
