//! Every export, called with wild pointers, stale handles and absurd sizes.

use std::fmt::Write;

use crate::harness::{build, command, folder, in_parallel, recipe, run};

#[test]
fn nonsense_never_crashes_the_emulator() {
    let exports = command(&[&"module", &"exports", &"--json"]).exits(0).json();
    let rows = exports.as_array().unwrap().iter().zip(1_u32..);
    let rows: Vec<_> =
        rows.map(|(row, seed)| (row["name"].as_str().unwrap(), row["nid"].as_str().unwrap(), seed)).collect();
    let (mut declarations, mut table) = (String::new(), String::new());
    for (_, nid, seed) in &rows {
        writeln!(declarations, "void f{seed}(void) __asm__(\"__nid_{nid}#libkernel\");").unwrap();
        writeln!(table, "\"{nid}\", f{seed},").unwrap();
    }
    let source = folder("sweep").join("exports.c");
    std::fs::write(&source, format!("{declarations}const void *const exports[] = {{\n{table}}};\n")).unwrap();
    let title = build("sweep", &recipe("kernel/sweep").source(source));

    // Any status will do but a signal's: the function may be `exit`, or may fault on the title's behalf.
    let crashes = in_parallel(4, rows, |_, (name, nid, seed)| {
        let finished = run(&title, &["--unthrottled", "--", nid, &seed.to_string()]);
        let crashed = finished.status.is_none()
            || ["panicked at", "wine: Unhandled"].iter().any(|it| finished.stderr.contains(it));
        crashed.then(|| {
            format!("{name} ({nid} {seed}): {}", finished.stderr.lines().take(3).collect::<Vec<_>>().join(" "))
        })
    });
    let crashes: Vec<_> = crashes.into_iter().flatten().collect();
    assert!(crashes.is_empty(), "{crashes:#?}");
}
