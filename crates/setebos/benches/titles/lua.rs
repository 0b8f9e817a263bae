//! Lua as a title, beside a native build of the same sources by the same compiler. Whole processes are timed.

use std::path::Path;

use setebos_guest::ports::lua;
use setebos_guest::root;

use crate::harness::{build, finish, run, wine};
use crate::measure::{report, twin};
use crate::ports::race;

pub fn workloads() {
    let interpreter = lua::interpreter().unwrap();
    let (title, native) = (build("lua", &interpreter), twin("lua", &interpreter));
    let compare = |name: &str, scripts: &Path, arguments: &[&str]| {
        let options = [&["--app0", scripts.to_str().unwrap(), "--"], arguments].concat();
        let (least, printed) =
            race([&|| run(&title, &options), &|| finish(native().current_dir(scripts).args(arguments))]);
        report(&format!("Lua: {name}"), "ms", least[0], "native", least[1]);
        (least, printed)
    };

    let scripts = root().join("ports/lua");
    let listed = finish(native().arg(scripts.join("bench.lua"))).exits(0).stdout;
    compare("starting and ending", &scripts, &["-e", "x=0"]);
    let mut total = [0.0; 2];
    // The native build fails the suite with Wine's C library.
    if wine().is_none() {
        (total, _) = compare("its own test suite", &lua::test_suite().unwrap(), &["-e", "_U=true", "all.lua"]);
    }
    for name in listed.lines().collect::<std::collections::BTreeSet<_>>() {
        let (least, [ours, theirs]) = compare(name, &scripts, &["bench.lua", name]);
        assert_eq!(ours, theirs.replace("\r\n", "\n"));
        total = [total[0] + least[0], total[1] + least[1]];
    }
    report("Lua: all of these", "ms", total[0], "native", total[1]);
}
