//! AGC, VideoOut and the built-in title, with Vulkan's validation layer on.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::harness::{Build, Finished, build, finish, recipe, setebos};

fn run_with(title: &Path, environment: (&str, &str), options: &[&str]) -> Finished {
    let (home, mut command) = (tempfile::tempdir().unwrap(), setebos());
    command.env(environment.0, environment.1).arg("run").arg(title).arg("--headless").arg("--home").arg(home.path());
    finish(command.arg("--frame-hashes").arg(title.join("hashes")).args(options))
}

/// The hash of each flip of a run that ends well, and says nothing.
fn flips(title: &Path, options: &[&str]) -> Vec<String> {
    assert_eq!(run_with(title, ("SETEBOS_VULKAN_VALIDATE", "1"), options).exits(0).stderr, "");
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
    let frames: u16 = std::env::var("SETEBOS_ENGINE_FRAMES").map_or(300, |text| text.parse().unwrap());
    let title = build("graphics/engine", &recipe("graphics/engine").screen().unwrap());
    let expected = (0..frames).map(|frame| hash([64, 64], |_, _| [0, (frame >> 8) as u8, frame as u8, 255]));
    assert_eq!(flips(&title, &["--unthrottled", "--", &frames.to_string()]), expected.collect::<Vec<_>>());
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
