//! Graphs of modules, and the commands that look into them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;
use setebos_guest::Provider;

use crate::harness::{Build, build, command, folder, recipe, run, source, title};

static GRAPH: LazyLock<PathBuf> = LazyLock::new(|| {
    let prx = |name, file: &str| Build::prx(name).source(source(&format!("kernel/modules/{file}.c")));
    let ping = Provider::new("ping", ["ping", "ping_data", "ping_local"]);
    let pong = Provider::new("pong", ["pong", "pong_pointer"]);
    build("graph", &prx("ping", "ping").provider(pong.clone()));
    build("graph", &prx("pong", "pong").provider(ping.clone()));
    build("graph", &prx("one", "plugin").define("NUMBER=1"));
    build("graph", &prx("two", "plugin").define("NUMBER=2"));
    build("graph", &recipe("kernel/modules/title").provider(ping).provider(pong))
});

fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap_or("")).collect()
}

#[test]
fn cycles_link_and_plugins_start_only_when_they_are_loaded() {
    for options in [&[][..], &["--preload", "sce_module/two.prx"]] {
        let finished = run(&*GRAPH, options).exits(0);
        assert_eq!((&*finished.stdout, &*finished.stderr), ("pong\nping\nmain\nplugin 1: ab\nplugin 2: cd\n", ""));
    }
    run(&*GRAPH, &["--preload", "absent.prx"]).exits(2).says("absent.prx cannot be read");
    run(GRAPH.join("sce_module/one.prx"), &[]).exits(2).says("is a PRX library");
}

#[test]
fn graph_lists_providers_first() {
    let graph = command(&[&"module", &"graph", &*GRAPH, &"--json"]).exits(0).json();
    assert_eq!(column(&graph, "name"), ["pong.prx", "ping.prx", "eboot.bin"]);
    assert_eq!((&graph[0]["needs"][0], &graph[1]["needs"][0]), (&"ping.prx".into(), &"pong.prx".into()));
    assert_eq!((&graph[2]["start"], &graph[2]["imports_missing"]), (&"0x400000".into(), &1.into()));
}

#[test]
fn info_says_who_provides_each_import() {
    let [pong, ping] = ["pong", "ping"].map(|name| GRAPH.join(format!("sce_module/{name}.prx")));
    let providers =
        |info: Value| column(&info["imports"], "provider").into_iter().map(String::from).collect::<BTreeSet<_>>();
    let alone = providers(command(&[&"module", &"info", &pong, &"--json"]).exits(0).json());
    let together = providers(command(&[&"module", &"info", &pong, &ping, &"--json"]).exits(0).json());
    assert_eq!(alone, ["", "setebos"].map(String::from).into());
    assert_eq!(together, [ping.to_str().unwrap(), "setebos"].map(String::from).into());
}

#[test]
fn pack_makes_a_title_of_an_elf() {
    let (elf, packed) = (title("kernel/hello").join(".build/test/test.elf"), folder("packed"));
    run(&elf, &[]).exits(2).says("`setebos module pack` converts one");
    command(&[&"module", &"pack", &elf, &"-o", &packed, &"--self"]).exits(0);
    assert_eq!(run(packed, &[]).exits(0).stdout, "hello\n");
}

#[test]
fn no_two_exports_share_a_nid() {
    let exports = command(&[&"module", &"exports", &"--json"]).exits(0).json();
    let mut seen = BTreeSet::new();
    let repeated =
        column(&exports, "nid").into_iter().zip(column(&exports, "name")).filter(|(nid, _)| !seen.insert(*nid));
    assert_eq!(repeated.collect::<Vec<_>>(), []);
    assert!(seen.contains("gQX+4GDQjpM") && seen.contains("L-Q3LEjIbgA"));
}
