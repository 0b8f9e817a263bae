//! The launcher with a large library, and the time from a pad to the title.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, UNIX_EPOCH};

use crate::desktop::{Desktop, Launcher, Running};
use crate::harness::{Build, build, folder, magick};
use crate::measure::report;

const GAMES: usize = 1000;
const PRESSES: usize = 1000;
const IDLE_TIME: Duration = Duration::from_secs(10);

fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * percent / 100]
}

/// Makes an account with a folder of games, adds them, and says how long that took.
fn account(desktop: &Desktop, count: usize) -> (tempfile::TempDir, f64) {
    let (account, cover) =
        (tempfile::tempdir_in(folder("bench-launcher")).unwrap(), folder("bench-launcher").join("cover.png"));
    magick(&folder("bench-launcher"), "-seed 1 -size 512x512 plasma: -depth 8 cover.png");
    for index in 0..count {
        let game = account.path().join(format!("Game {index}"));
        let param = format!(r#"{{"titleId": "TEST{index:05}", "contentVersion": "01.000.000"}}"#);
        fs::create_dir_all(game.join("sce_sys")).and_then(|()| fs::write(game.join("eboot.bin"), "")).unwrap();
        fs::write(game.join("sce_sys/param.json"), param)
            .and_then(|()| fs::hard_link(&cover, game.join("sce_sys/icon0.png")))
            .unwrap();
    }
    let mut launcher = Launcher::start(desktop, &mut Launcher::command(desktop, account.path()));
    launcher.shows("the demo draws").choose("add-games").offers("item/Game 0");
    let start = Instant::now();
    launcher.key("ctrl+Return").shows(&format!("{} games", count + 1));
    (account, start.elapsed().as_secs_f64() * 1e3)
}

/// Milliseconds until the first frame is on the screen: the least of some runs.
fn opening(desktop: &Desktop, account: &Path) -> f64 {
    let open = |_| {
        let start = Instant::now();
        (Launcher::start(desktop, &mut Launcher::command(desktop, account)).first_frame - start).as_secs_f64() * 1e3
    };
    (0..5).map(open).fold(f64::INFINITY, f64::min)
}

/// The milliseconds of each frame while the wheel goes down and up: ours, and the graphics driver's.
fn scrolling(launcher: &mut Launcher) -> [Vec<f64>; 2] {
    launcher.settle().log.lock().unwrap().clear();
    launcher.desktop.run("xdotool", &["mousemove", "640", "400"]);
    for button in ["5", "4"] {
        launcher.desktop.run("xdotool", &["click", "--repeat", "300", "--delay", "25", button]);
    }
    let log = launcher.settle().log.lock().unwrap();
    let frames = Vec::from_iter(log.iter().filter_map(|line| line.strip_prefix("TRACE frame ")?.split_once(' ')));
    let milliseconds = |text: &str| text.parse::<f64>().unwrap() / 1e3;
    [frames.iter().map(|it| milliseconds(it.0)).collect(), frames.iter().map(|it| milliseconds(it.1)).collect()]
}

/// The percentage of one core that all the process's threads take.
fn idling(launcher: &mut Launcher) -> f64 {
    let threads = format!("/proc/{}/task", launcher.process.0.id());
    let taken = || -> f64 {
        let counts =
            fs::read_dir(&threads).unwrap().flatten().flat_map(|it| fs::read_to_string(it.path().join("schedstat")));
        counts.map(|it| it.split(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    };
    std::thread::sleep(Duration::from_secs(3));
    let before = taken();
    std::thread::sleep(IDLE_TIME);
    (taken() - before) / IDLE_TIME.as_nanos() as f64 * 100.0
}

/// The baseline is a library that only just scrolls.
pub fn library() {
    let desktop = Desktop::start(1280, 800);
    let [(large, large_added), (small, small_added)] = [GAMES, 30].map(|count| account(&desktop, count));
    report("launcher: add 1,000 games", "ms", large_added, "30 games", small_added);
    report("launcher: open", "ms", opening(&desktop, large.path()), "30 games", opening(&desktop, small.path()));
    let [(large, idle, with_pad), (small, small_idle, _)] = [large, small].map(|account| {
        let mut launcher =
            Launcher::start(&desktop, Launcher::command(&desktop, account.path()).env("SETEBOS_LOG", "trace"));
        (scrolling(&mut launcher), idling(&mut launcher), (launcher.plug(), idling(&mut launcher)).1)
    });
    for (part, index) in [("layout", 0), ("driver", 1)] {
        for percent in [50, 99] {
            let [large, small] = [&large, &small].map(|times| percentile(&times[index], percent));
            report(&format!("launcher: {part}, {percent}% of frames"), "ms", large, "30 games", small);
        }
    }
    report("launcher: idle", "%", idle, "30 games", small_idle);
    report("launcher: idle with a pad", "%", with_pad, "no pad", idle);
}

/// From the moment at which this process asks for a virtual pad's button to move, to the title's read that shows it.
pub fn press() {
    let recipe = Build::title("press").source(setebos_guest::root().join("benches/press.c"));
    let (desktop, home, title) =
        (Desktop::start(1280, 720), tempfile::tempdir().unwrap(), build("bench-press", &recipe));
    let (mut command, out) = (desktop.setebos(), home.path().join("out"));
    command.arg("run").arg(title).arg("--home").arg(home.path()).env("SETEBOS_LOG", "error");
    let (mut game, mut pads) =
        (Running(command.stdout(fs::File::create(&out).unwrap()).spawn().unwrap()), desktop.pads());
    pads.send("0 plug dualsense");
    std::thread::sleep(Duration::from_secs(1));
    let sent = Vec::from_iter((0..PRESSES).map(|index| {
        // The presses fall anywhere in SDL's cycle.
        std::thread::sleep(Duration::from_micros(5000 + index as u64 * 613 % 1000));
        (UNIX_EPOCH.elapsed().unwrap().as_micros() as f64, pads.send(&format!("0 cross {}", 1 - index % 2))).0
    }));
    pads.send("0 options 1");
    game.0.wait().unwrap();
    let seen = Vec::from_iter(fs::read_to_string(out).unwrap().lines().map(|line| line.parse::<f64>().unwrap()));
    assert_eq!(seen.len(), PRESSES + 1, "the title missed a change");
    let delays = Vec::from_iter(seen.iter().zip(sent).map(|(seen, sent)| (seen - sent) / 1e3));
    let naps = Vec::from_iter((0..PRESSES).map(|_| {
        let start = Instant::now();
        std::thread::sleep(Duration::from_millis(1));
        start.elapsed().as_secs_f64() * 1e3
    }));
    for percent in [50, 99] {
        report(
            &format!("press: {percent}% of them"),
            "ms",
            percentile(&delays, percent),
            "a sleep of 1 ms",
            percentile(&naps, percent),
        );
    }
}
