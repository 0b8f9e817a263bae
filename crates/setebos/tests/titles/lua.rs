//! Lua, which we did not write, judged by tests that we did not write.

use setebos_guest::ports::lua;

use crate::harness::{build, run};

#[test]
fn lua_passes_its_own_suite() {
    let title = build("lua", &lua::interpreter().unwrap());
    let suite = lua::test_suite().unwrap();
    let finished = run(title, &["--app0", suite.to_str().unwrap(), "--", "-e", "_U=true", "all.lua"]).exits(0);
    assert!(finished.stdout.contains("final OK !!!"), "{}", finished.stdout);
}
