//! The benchmark's scenes at small sizes: their pictures, the caches, and the internal resolution.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use setebos_guest::scenes::{self, mismatch, title_id};
use tempfile::TempDir;

use crate::harness::{build, finish, folder, in_parallel, setebos};

const SMALL: &str = "width=320 height=260 warm=4 frames=4 draws=60 textures=12 shaders=2";
const STREAMING: &str = "texture_rate=64 shader_rate=20";

static TITLE: LazyLock<PathBuf> = LazyLock::new(|| build("scenes", &scenes::title().unwrap()));
static TWIN: LazyLock<PathBuf> = LazyLock::new(|| scenes::twin(&folder("scenes-twin")).unwrap());

struct Outcome {
    picture: Vec<u8>,
    output: String,
    counters: Value,
}

impl Outcome {
    fn printed(&self, name: &str) -> f64 {
        self.output.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
    }

    fn count(&self, name: &str) -> u64 {
        self.counters[name].as_u64().unwrap()
    }

    #[track_caller]
    fn matches(&self, other: &Self, most: f64) {
        let colours: std::collections::BTreeSet<_> = self.picture.chunks(4).collect();
        let share = mismatch(&self.picture, &other.picture);
        assert!(colours.len() > 1000 && share <= most, "{} colours, and {share} of the pixels differ", colours.len());
    }
}

fn twin(settings: &str) -> Outcome {
    let picture = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(&*TWIN);
    let output = finish(command.arg(picture.path()).args(SMALL.split(' ')).args(settings.split_whitespace()));
    Outcome { output: output.exits(0).stdout, picture: fs::read(picture).unwrap(), counters: Value::Null }
}

/// `options` are `run`'s, and variables of the environment.
fn ours_in(home: &TempDir, options: &str, settings: &str) -> Outcome {
    let (mut command, stats) = (setebos(), tempfile::NamedTempFile::new().unwrap());
    command.current_dir(home).env("SETEBOS_VULKAN_VALIDATE", "1").arg("run").arg(&*TITLE);
    command.args(["--headless", "--unthrottled", "--home", ".", "--stats"]).arg(stats.path());
    for option in options.split_whitespace() {
        match option.split_once('=') {
            Some((name, value)) => command.env(name, value),
            None => command.arg(option),
        };
    }
    let name = stats.path().file_name().unwrap().to_str().unwrap().replace('.', "").to_lowercase();
    command.arg("--").arg(format!("/download0/{name}")).args(SMALL.split(' ')).args(settings.split_whitespace());
    let finished = finish(&mut command).exits(0);
    assert_eq!(finished.stderr, "");
    let picture = fs::read(home.path().join("download0").join(title_id()).join(name)).unwrap();
    let counters = serde_json::from_slice::<Value>(&fs::read(stats).unwrap()).unwrap()["gpu"].take();
    Outcome { picture, output: finished.stdout, counters }
}

fn ours(options: &str, settings: &str) -> Outcome {
    ours_in(&tempfile::tempdir().unwrap(), options, settings)
}

#[test]
fn each_scene_draws_its_twins_picture() {
    ours("", "sprites=250").matches(&twin("sprites=250"), 0.002);
    let streamed = twin(STREAMING);
    ours("", STREAMING).matches(&streamed, 0.002);
    let whole = ours("SETEBOS_VULKAN_WITHOUT=pipeline_library", STREAMING);
    whole.matches(&streamed, 0.002);
    assert_eq!(whole.count("links"), 0);
    let squeezed = ours("SETEBOS_VULKAN_BUDGET_MIB=24", &format!("{STREAMING} assets=64"));
    squeezed.matches(&streamed, 0.002);
    assert!(squeezed.count("evictions") > 20);
}

#[test]
fn a_steady_frame_that_reads_results_neither_waits_nor_uploads_nor_compiles() {
    let (home, settings) = (tempfile::tempdir().unwrap(), "reads_back=1 warm=8 frames=12");
    let (ours, twin) = (ours_in(&home, "--profile trace.json", settings), twin(settings));
    ours.matches(&twin, 0.002);
    assert!((ours.printed("brightness") / twin.printed("brightness") - 1.0).abs() < 0.002);
    let events: Vec<Value> = serde_json::from_slice(&fs::read(home.path().join("trace.json")).unwrap()).unwrap();
    for (track, each) in [("stalls", 0), ("bytes_uploaded", 0), ("pipelines", 0), ("submits", 1), ("draws", 60)] {
        let points = events.iter().filter(|event| event["name"] == track).map(|event| &event["args"]["value"]);
        assert_eq!(points.skip(8).take(12).collect::<Vec<_>>(), [each; 12], "{track}");
    }
    assert!(events.iter().any(|event| event["name"] == "compile" && event["ph"] == "E"));
}

#[test]
fn a_second_run_compiles_nothing_on_the_frames_path_and_a_damaged_cache_is_made_again() {
    let home = tempfile::tempdir().unwrap();
    let (run, file) = (|| ours_in(&home, "", STREAMING), home.path().join("cache/pipelines").join(title_id()));
    let effort = |outcome: &Outcome| ["translations", "compiles", "links"].map(|name| outcome.count(name));
    // Two copies share the cache at first.
    let first = in_parallel(2, vec![(); 2], |_, ()| run()).remove(0);
    let second = run();
    second.matches(&first, 0.0);
    assert_eq!(effort(&second), [0; 3]);
    let mut bytes = fs::read(&file).unwrap();
    bytes[100] ^= 1;
    fs::write(&file, bytes).unwrap();
    let third = run();
    third.matches(&first, 0.0);
    assert!(!effort(&third).contains(&0));
    assert_eq!(effort(&run()), [0; 3]);
}

#[test]
fn other_resolutions_draw_the_same_picture_at_their_own_size() {
    for settings in ["width=640 height=520 sprites=20", "width=640 height=520 draws=20"] {
        let native = twin(settings);
        for percent in [50, 135, 200] {
            let home = tempfile::tempdir().unwrap();
            let options = format!("--resolution {percent} --dump-frames frames");
            // Edges move by a fraction of a pixel.
            ours_in(&home, &options, &format!("{settings} warm=4 frames=4")).matches(&native, 0.06);
            let dump = fs::File::open(home.path().join("frames/000000.png")).unwrap();
            let size = png::Decoder::new(std::io::BufReader::new(dump)).read_info().unwrap().info().size();
            assert_eq!(size, (640 * percent / 100, 520 * percent / 100));
        }
    }
    finish(setebos().args(["demo", "--resolution", "49"])).exits(2).says("from 50 to 200");
}
