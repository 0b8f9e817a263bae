//! Lua as a title, beside a native build of the same sources by the same compiler. Whole processes are timed.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use setebos_guest::ports::lua;
use setebos_guest::root;

use crate::harness::{Finished, build, finish, folder, run};
use crate::measure::report;

const ROUNDS: usize = 7;

pub fn workloads() {
    let interpreter = lua::interpreter().unwrap();
    let (title, native) = (build("lua", &interpreter), interpreter.build_native(folder("lua")).unwrap());
    let compare = |name: &str, scripts: &Path, arguments: &[&str]| {
        let options = [&["--app0", scripts.to_str().unwrap(), "--"], arguments].concat();
        let programs: [&dyn Fn() -> Finished; 2] =
            [&|| run(&title, &options), &|| finish(Command::new(&native).current_dir(scripts).args(arguments))];
        let (mut least, mut printed) = ([f64::MAX; 2], [String::new(), String::new()]);
        for which in (0..2).cycle().take(2 * ROUNDS) {
            let start = Instant::now();
            printed[which] = programs[which]().exits(0).stdout;
            least[which] = least[which].min(start.elapsed().as_secs_f64() * 1e3);
        }
        report(&format!("Lua: {name}"), "ms", least[0], "native", least[1]);
        (least, printed)
    };

    let scripts = root().join("ports/lua");
    let listed = finish(Command::new(&native).arg(scripts.join("bench.lua"))).exits(0).stdout;
    let (mut total, _) = compare("its own test suite", &lua::test_suite().unwrap(), &["-e", "_U=true", "all.lua"]);
    for name in listed.lines().collect::<std::collections::BTreeSet<_>>() {
        let (least, [ours, theirs]) = compare(name, &scripts, &["bench.lua", name]);
        assert_eq!(ours, theirs);
        total = [total[0] + least[0], total[1] + least[1]];
    }
    report("Lua: all of these", "ms", total[0], "native", total[1]);
}
