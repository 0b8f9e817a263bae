//! Runs a title with no window, and prints the size and the mean colour of its first frames.

use std::ops::ControlFlow;
use std::path::PathBuf;

use setebos_emulator::{Ending, Frame, FrameReader, Home, Options, Title, exit, run};

fn describe(Frame { number, size: [width, height], pixels, .. }: Frame<'_>) -> ControlFlow<()> {
    let sum = |channel: usize| pixels.iter().skip(channel).step_by(4).map(|&it| u64::from(it)).sum::<u64>();
    let mean = [0, 1, 2].map(|channel| sum(channel) / u64::from(width * height).max(1));
    println!("{number}: {width} by {height}, {mean:?}");
    if number < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let title = Title::locate(&paths.next().ok_or("name a title, and then perhaps a folder for its files")?, None)?;
    let options = Options {
        home: paths.next().map(|folder| Home::at(&folder)).unwrap_or_default(),
        headless: true,
        frame_reader: Some(FrameReader::new(describe)),
        ..Options::default()
    };
    let ending = run(&title, &options).inspect_err(|error| eprintln!("{error}"));
    exit(if matches!(ending, Ok(Ending::Exited(0))) { 0 } else { 1 })
}
