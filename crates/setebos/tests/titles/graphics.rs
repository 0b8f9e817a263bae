//! AGC, VideoOut and the built-in title, with Vulkan's validation layer on.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::desktop::{Running, appears};
use crate::harness::{Build, Finished, build, finish, recipe, setebos};

fn run_with(title: &Path, environment: (&str, &str), options: &[&str]) -> Finished {
    let (home, mut command) = (tempfile::tempdir().unwrap(), setebos());
    command.env(environment.0, environment.1).arg("run").arg(title).arg("--headless").arg("--home").arg(home.path());
    finish(command.arg("--frame-hashes").arg(title.join("hashes")).args(options))
}

/// The hash of each flip of a run that ends well, and says nothing.
fn flips(title: &Path, options: &[&str]) -> Vec<String> {
    assert_eq!(run_with(title, ("SETEBOS_VULKAN_VALIDATE", "1"), options).exits(0).stderr, "");
    hashes(title)
}

fn hashes(title: &Path) -> Vec<String> {
    let text = fs::read_to_string(title.join("hashes")).unwrap();
    text.lines()
        .enumerate()
        .map(|(number, line)| line.strip_prefix(&format!("{number} ")).unwrap().to_owned())
        .collect()
}

fn hash([width, height]: [u8; 2], pixel: impl Fn(u8, u8) -> [u8; 4]) -> String {
    let pixels: Vec<u8> =
        (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).flat_map(|(x, y)| pixel(x, y)).collect();
    format!("{:x}", Sha256::digest(pixels))
}

#[test]
fn buffers_that_the_cpu_drew_flip() {
    let title = build("graphics/video_out", &recipe("graphics/video_out"));
    let pattern = hash([200, 130], |x, y| [x, y, x ^ y, 255]);
    let (white, blank) = (hash([200, 130], |_, _| [255; 4]), hash([0, 0], |_, _| [0; 4]));
    assert_eq!(flips(&title, &[]), [pattern.clone(), pattern.clone(), pattern, white, blank]);
}

#[test]
fn frames_built_as_an_engine_does_are_right() {
    let title = crate::engine::title();
    let picture = |frame: u16| {
        hash([64, 64], |x, y| {
            let (column, row) = (63 - u16::from(x), u16::from(y));
            let [green, blue] = if column >= frame % 61 { frame.to_be_bytes() } else { [0; 2] };
            [if row >= frame % 59 || column == 63 { 255 } else { 0 }, green, blue, 255]
        })
    };
    // The validation layer is too slow for the long run.
    for (frames, validate) in [(100, "SETEBOS_VULKAN_VALIDATE"), (10_000, "UNUSED")] {
        assert_eq!(
            run_with(&title, (validate, "1"), &["--unthrottled", "--", &frames.to_string()]).exits(0).stderr,
            ""
        );
        let hashes = hashes(&title);
        assert_eq!(
            (hashes.len(), (0..frames).find(|&it| hashes[usize::from(it)] != picture(it))),
            (frames.into(), None)
        );
    }
}

#[test]
fn a_driver_of_the_titles_own_reaches_the_same_queues() {
    let title = build("graphics/devices", &recipe("graphics/devices"));
    run_with(&title, ("SETEBOS_VULKAN_VALIDATE", "1"), &[]).exits(0).says("/dev/gc request 0xc00481c8");
}

#[test]
fn semaphores_atomics_and_conditional_writes_reach_the_queues() {
    let title = build("graphics/semaphores", &recipe("graphics/semaphores"));
    run_with(&title, ("SETEBOS_VULKAN_VALIDATE", "1"), &[]).exits(0).says("refused its arguments");
}

#[test]
fn a_wait_for_a_queue_that_cannot_go_on_is_reported_as_a_hang() {
    let (title, home) = (build("graphics/parked", &recipe("graphics/semaphores")), tempfile::tempdir().unwrap());
    let (log, mut command) = (home.path().join("errors"), setebos());
    command.arg("run").arg(title).arg("--home").arg(home.path()).args(["--headless", "--", "unsignalled"]);
    let _running = Running(command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap());
    appears(&log, "the title seems to have hung");
    appears(&log, "\"interrupts\"");
}

#[test]
fn hdr_buffers_look_right_on_an_sdr_screen() {
    // Signals for 0, 20, 100 and 10,000 nits of grey, from ITU-R BT.2100's curve, and 100 nits of BT.709's red.
    let pq = "0 0 0 365 365 365 520 520 520 1023 1023 1023 472 270 173";
    let linear = "0 0 0 0.0985 0.0985 0.0985 0.4926 0.4926 0.4926 8 8 8 0.4926 0 0";
    let (title, dumps) = (build("graphics/hdr", &recipe("graphics/hdr")), tempfile::tempdir().unwrap());
    let options = ["--dump-frames", dumps.path().to_str().unwrap(), "--"];
    flips(&title, &options.into_iter().chain(pq.split(' ')).chain(linear.split(' ')).collect::<Vec<_>>());
    for name in ["000000.png", "000001.png"] {
        let mut convert = std::process::Command::new("convert");
        let row = convert.arg(dumps.path().join(name)).args(["-crop", "5x1+0+0", "-depth", "8", "rgb:-"]).output();
        let (row, expected) = (row.unwrap().stdout, [[0; 3], [88; 3], [186; 3], [255; 3], [186, 0, 0]].concat());
        assert!(
            row.len() == 15 && row.iter().zip(expected).all(|(ours, it)| ours.abs_diff(it) <= 3),
            "{name}: {row:?}"
        );
    }
}

#[test]
fn the_demo_turns_answers_the_pad_and_makes_a_sound() {
    let title = build("graphics/demo", &Build::demo().unwrap());
    let [input, sound] = ["input", "sound.wav"].map(|name| title.join(name).to_str().unwrap().to_owned());
    let idle = flips(&title, &["--frames", "3", "--audio-out", &sound]);
    assert!(idle.len() == 3 && idle[0] != idle[1] && idle[1] != idle[2]);
    assert!(fs::read(&sound).unwrap()[100..].iter().filter(|&&byte| byte != 0).count() > 1000);
    assert_eq!(flips(&title, &["--frames", "1"]), idle[..1]);
    fs::write(&input, "{\"format\":\"setebos-input\",\"version\":1}\n{\"frame\":0,\"pad\":{\"buttons\":\"CROSS\"}}\n")
        .unwrap();
    assert_ne!(flips(&title, &["--frames", "1", "--input", &input]), idle[..1]);
}

#[test]
fn with_no_device_it_says_how_to_get_one() {
    let title = build("graphics/no_device", &recipe("graphics/video_out"));
    run_with(&title, ("SETEBOS_VULKAN_DEVICE", "no such card"), &[])
        .exits(2)
        .says("no usable Vulkan 1.3 device")
        .says("Install");
}

/// `cargo test` builds the examples, unless it is told to build only some tests.
#[test]
fn a_program_that_embeds_the_emulator_reads_frames_and_ends_the_run() {
    let example = Path::new(env!("CARGO_BIN_EXE_setebos")).with_file_name("examples").join("frames");
    let title = build("graphics/embedded", &recipe("graphics/video_out"));
    let home = tempfile::tempdir().unwrap();
    let printed = finish(std::process::Command::new(example).arg(title).arg(home.path())).exits(0).stdout;
    let blue = (0..200).flat_map(|x| (0..130).map(move |y| x ^ y)).sum::<u32>() / (200 * 130);
    assert_eq!(printed, [0, 1, 2].map(|number| format!("{number}: 200 by 130, [99, 64, {blue}]\n")).concat());
}
