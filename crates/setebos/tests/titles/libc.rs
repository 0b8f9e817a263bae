//! The C library, against the host's own where C says what both must do.

use std::process::Command;

use crate::harness::{Build, build, finish, folder, recipe, run, source};

/// Whether two lines are equal, or start with a tilde and end in `long double`s that the host's rounding may part.
fn agree(ours: &str, native: &str) -> bool {
    /// The call, and its result's place among all numbers.
    fn rank(line: &str) -> Option<(&str, &str, i128)> {
        let (call, result) = line.strip_prefix('~')?.rsplit_once(' ')?;
        let (power, significand) = result[1..].split_once(':')?;
        let fraction = significand.parse::<i128>().ok()? & ((1 << 63) - 1);
        Some((call, &result[..1], power.parse::<i128>().ok()? << 63 | fraction))
    }
    ours == native
        || rank(ours).zip(rank(native)).is_some_and(|(a, b)| (a.0, a.1) == (b.0, b.1) && (a.2 - b.2).abs() <= 5)
}

/// Runs a program as a title and natively. Without `-fno-builtin`, the compiler would answer many of the calls.
fn matches_native(name: &str) {
    let recipe = recipe(name).flag("-fno-builtin");
    let scratch = tempfile::tempdir().unwrap();
    let twin = recipe.build_native(folder(name)).unwrap();
    let native = finish(Command::new(twin).arg(scratch.path()).env("TZ", "UTC")).exits(0).stdout;
    let title = build(name, &recipe);
    let ours = run(&title, &["--", "/temp0"]).exits(0).stdout;
    // Tracing anything turns the shortcuts off.
    assert!(run(&title, &["--trace=nothing", "--", "/temp0"]).exits(0).stdout == ours);

    let differences: Vec<_> = ours.lines().zip(native.lines()).filter(|(ours, native)| !agree(ours, native)).collect();
    let shown: String =
        differences.iter().take(8).map(|(ours, native)| format!("\nours   {ours}\nnative {native}")).collect();
    assert!(differences.is_empty(), "{} lines differ:{shown}", differences.len());
    assert!(ours.lines().count() == native.lines().count() && ours.lines().count() > 1000);
}

#[test]
fn printf_matches_native() {
    matches_native("libc/printf");
}

#[test]
fn numbers_match_native() {
    matches_native("libc/numbers");
}

#[test]
fn long_doubles_match_native() {
    matches_native("libc/extended");
}

#[test]
fn strings_match_native() {
    matches_native("libc/strings");
}

#[test]
fn files_match_native() {
    matches_native("libc/files");
}

#[test]
fn dates_and_maths_match_native() {
    matches_native("libc/dates");
}

#[test]
fn heaps_wide_strings_and_jumps_work_and_misuse_is_reported() {
    let title = build("libc/console", &recipe("libc/console").flag("-fno-builtin"));
    assert_eq!(run(&title, &[]).exits(0).stdout, "ok\n");
    run(&title, &["--", "double-free"]).exits(70).says("was already free");
    run(&title, &["--", "anything else"]).exits(70).says("argc == 1");
}

#[test]
fn a_title_can_replace_the_allocator() {
    let title = build("libc/replaced", &recipe("libc/replaced").flag("-fno-builtin"));
    assert_eq!(run(title, &[]).exits(0).stdout, "finished\n");
}

#[test]
fn cxx_objects_live_and_die_in_order() {
    let title =
        build("libc/statics", &Build::title("statics").source(source("libc/statics.cpp")).flag("-fno-exceptions"));
    let events = run(title, &[]).exits(0).stdout.replace('\n', " ");
    assert_eq!(events, "+first +second +once +thread -thread +main +array -array -main -once -second -first ");
}
