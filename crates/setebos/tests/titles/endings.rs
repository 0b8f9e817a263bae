//! Runs that are ended from outside. They lose no save, and leave no process.

use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};

use setebos_saves::Store;

use crate::desktop::{Desktop, Launcher, Running, appears, eventually};
use crate::harness::{build, finish, recipe, setebos, wine};

/// How many living processes a group has.
fn members(group: u32) -> usize {
    let states = fs::read_dir("/proc").unwrap().flatten().flat_map(|it| fs::read_to_string(it.path().join("stat")));
    let is_member = |stat: &String| {
        let fields: Vec<_> = stat.rsplit(')').next().unwrap().split_whitespace().collect();
        fields[0] != "Z" && fields[2] == group.to_string()
    };
    states.filter(is_member).count()
}

fn signal(name: &str, id: u32) {
    finish(Command::new("bash").args(["-c", &format!("kill -{name} {id}")])).exits(0);
}

/// Whether the title's last change to save memory, which it does not ask to have written, has been.
fn has_save_memory(home: &Path) -> bool {
    let slots = Store::new(home.join("saves")).slots().unwrap();
    let files =
        slots.iter().flat_map(|slot| slot.current()).flatten().flat_map(|it| fs::read_dir(it.files())).flatten();
    files.flatten().flat_map(|it| fs::read(it.path())).any(|bytes| bytes.windows(7).any(|it| it == b"at exit"))
}

/// Has a title save, ends it, and has it check what is left.
fn end_after_saving(title: &Path, mut command: Command, options: &[&str], end: impl Fn(u32, &Path)) -> ExitStatus {
    let home = tempfile::tempdir().unwrap();
    let (output, stats) = (home.path().join("output"), home.path().join("stats.json"));
    command.arg("run").arg(title).arg("--home").arg(home.path()).arg("--stats").arg(&stats).args(options);
    command.args(["--", "write", "and-wait"]).stdout(File::create(&output).unwrap()).process_group(0);
    // A run keeps ignoring hang-ups if it is started so, as these tests may have been.
    // SAFETY: `signal` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        });
    }
    let mut running = Running(command.spawn().unwrap());
    appears(&output, "ok");
    end(running.0.id(), home.path());
    let status = eventually("the end", || running.0.try_wait().unwrap());
    assert_eq!(members(running.0.id()), 0);
    assert_eq!(fs::read_to_string(stats).unwrap().contains("version"), status.success());
    finish(setebos().arg("run").arg(title).arg("--home").arg(home.path()).args(["--headless", "--", "read"])).exits(0);
    status
}

#[test]
fn signals_and_closing_the_window_lose_no_save() {
    let (title, desktop) = (build("endings", &recipe("services/saves")), Desktop::managed());
    for name in ["TERM", "HUP"].into_iter().filter(|_| wine().is_none()) {
        assert!(end_after_saving(&title, setebos(), &["--headless"], |id, _| signal(name, id)).success(), "{name}");
    }
    assert!(end_after_saving(&title, desktop.setebos(), &[], |id, _| signal("INT", id)).success());
    let close = |_, _: &Path| {
        desktop.focus(".*test.*|endings");
        desktop.run("xdotool", &["key", "alt+F4"]);
    };
    assert!(end_after_saving(&title, desktop.setebos(), &[], close).success());
}

#[test]
fn ctrl_c_and_a_kill_lose_no_save() {
    let title = build("interrupted", &recipe("services/saves"));
    assert!(end_after_saving(&title, setebos(), &["--headless"], |id, _| signal("INT", id)).success());
    let kill = |id, home: &Path| {
        eventually("save memory to be written", || has_save_memory(home).then_some(()));
        signal("KILL", id);
    };
    assert_eq!(end_after_saving(&title, setebos(), &["--headless"], kill).signal(), Some(9));
}

#[test]
fn a_game_does_not_outlive_a_launcher_that_is_killed() {
    let (desktop, account) = (Desktop::managed(), tempfile::tempdir().unwrap());
    let mut launcher = Launcher::start(&desktop, Launcher::command(&desktop, account.path()).process_group(0));
    launcher.shows("the demo draws").click("play-demo");
    let (game, group) = (desktop.pads(), launcher.process.0.id());
    // Wine gives the game a group of its own.
    assert!(members(group) >= 2 || wine().is_some());
    signal("KILL", group);
    game.await_end();
    eventually("the game to end", || (members(group) == 0).then_some(()));
}
