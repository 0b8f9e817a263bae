//! Input recorded by frame.
//!
//! A file holds one JSON object per line. The first names the format, and each other is a state that a pad took once
//! so many frames had been shown. Fields that are left out have their values at rest.
//!
//! ```text
//! {"format":"setebos-input","version":1}
//! {"frame":60,"pad":{"buttons":"CROSS | UP"}}
//! {"frame":62,"player":0,"pad":{"left_stick":[255,128]}}
//! ```

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Feedback, PadState, Pads};
use crate::MAX_USERS;

const FORMAT: &str = "setebos-input";
const VERSION: u32 = 1;
const MAX_LINE: u64 = 4096;

/// Tells how many frames the title has flipped.
pub type FrameCounter = Box<dyn Fn() -> u64 + Send + Sync>;

/// Why a recording cannot be played. Each message completes the sentence "`input.jsonl` ...".
#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    /// The file cannot be read.
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    /// The first line is wrong.
    #[error(r#"is not a recording of input: its first line must be {{"format":"{FORMAT}","version":{VERSION}}}"#)]
    NotRecording,
    /// It is from another release.
    #[error("has version {0} of the format, and this release reads version {VERSION}")]
    Version(u32),
    /// A line is wrong.
    #[error("has a mistake in line {0}: {1}")]
    Line(usize, String),
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    frame: u64,
    #[serde(default)]
    player: usize,
    pad: PadState,
}

/// Pads that follow a recording.
pub struct Playback {
    frames: FrameCounter,
    changes: Mutex<[VecDeque<Change>; MAX_USERS]>,
}

impl Playback {
    /// Reads and checks the whole file.
    pub fn open(path: &Path, frames: FrameCounter) -> Result<Self, RecordingError> {
        let mut file = BufReader::new(File::open(path)?);
        let mut next_line = || {
            let mut line = Vec::new();
            (&mut file).take(MAX_LINE + 1).read_until(b'\n', &mut line).map(|length| (length > 0).then_some(line))
        };
        let first = next_line()?.unwrap_or_default();
        match serde_json::from_slice(first.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&first)) {
            Ok(Header { format, version: VERSION }) if format == FORMAT => {}
            Ok(Header { format, version }) if format == FORMAT => return Err(RecordingError::Version(version)),
            _ => return Err(RecordingError::NotRecording),
        }
        let mut changes: [VecDeque<Change>; MAX_USERS] = Default::default();
        for number in 2.. {
            let Some(line) = next_line()? else { break };
            if line.len() as u64 > MAX_LINE {
                return Err(RecordingError::Line(number, format!("it has more than {MAX_LINE} bytes")));
            } else if line.trim_ascii().is_empty() {
                continue;
            }
            let mistake = |why: &dyn ToString| RecordingError::Line(number, why.to_string().replace(" line 1", ""));
            let change: Change = serde_json::from_slice(line.trim_ascii()).map_err(|error| mistake(&error))?;
            let earlier = changes.get_mut(change.player).ok_or_else(|| mistake(&"players go from 0 to 3"))?;
            if earlier.back().is_some_and(|last| last.frame > change.frame) {
                return Err(mistake(&"its frame is before that of an earlier line"));
            }
            earlier.push_back(change);
        }
        Ok(Self { frames, changes: Mutex::new(changes) })
    }
}

impl Pads for Playback {
    fn changes(&self, player: usize) -> Vec<PadState> {
        let (frame, changes) = ((self.frames)(), &mut self.changes.lock()[player]);
        let due = changes.partition_point(|change| change.frame <= frame);
        changes.drain(..due).map(|change| change.pad).collect()
    }
}

/// Other pads, recorded as the title sees them. Each line is written at once, so a crash loses none.
pub struct Recorder {
    pads: Arc<dyn Pads>,
    frames: FrameCounter,
    file: Mutex<Option<File>>,
}

impl Recorder {
    /// Creates or replaces the file.
    pub fn create(path: &Path, pads: Arc<dyn Pads>, frames: FrameCounter) -> io::Result<Self> {
        let mut file = File::create(path)?;
        write_line(&mut file, &Header { format: FORMAT.into(), version: VERSION })?;
        Ok(Self { pads, frames, file: Mutex::new(Some(file)) })
    }
}

fn write_line(file: &mut File, value: &impl Serialize) -> io::Result<()> {
    file.write_all((serde_json::to_string(value)? + "\n").as_bytes())
}

impl Pads for Recorder {
    fn changes(&self, player: usize) -> Vec<PadState> {
        let (changes, frame) = (self.pads.changes(player), (self.frames)());
        let mut file = self.file.lock();
        if let Some(open) = &mut *file
            && let Err(error) = changes.iter().try_for_each(|&pad| write_line(open, &Change { frame, player, pad }))
        {
            tracing::warn!("the recording of input stops at frame {frame}: {error}");
            *file = None;
        }
        changes
    }

    fn send(&self, player: usize, feedback: Feedback) {
        self.pads.send(player, feedback);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    use super::*;
    use crate::pad::Buttons;

    const HEADER: &str = "{\"format\":\"setebos-input\",\"version\":1}\r\n";

    fn play(text: &str, frames: FrameCounter) -> Result<Playback, RecordingError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Playback::open(file.path(), frames)
    }

    #[test]
    fn a_recording_of_a_playback_plays_the_same() {
        static FRAME: AtomicU64 = AtomicU64::new(0);
        let counter = || Box::new(|| FRAME.load(Relaxed));
        let watch = |pads: &dyn Pads| {
            [0, 1, 2].map(|frame| {
                FRAME.store(frame, Relaxed);
                pads.changes(0).iter().map(|pad| pad.buttons).collect::<Vec<_>>()
            })
        };
        let text = format!(
            "\u{feff}{HEADER}{}\n\n{}",
            r#"{"frame":1,"pad":{"buttons":"CROSS | UP"}}"#, r#"{"frame":1,"pad":{}}"#
        );
        let expected = [vec![], vec![Buttons::CROSS | Buttons::UP, Buttons::empty()], vec![]];
        let copy = tempfile::NamedTempFile::new().unwrap();
        let recorder = Recorder::create(copy.path(), Arc::new(play(&text, counter()).unwrap()), counter()).unwrap();
        assert_eq!(watch(&recorder), expected);
        assert_eq!(watch(&Playback::open(copy.path(), counter()).unwrap()), expected);
    }

    #[test]
    fn mistakes_are_named() {
        let refusal = |text: &str| play(text, Box::new(|| 0)).err().unwrap().to_string();
        assert!(refusal("").contains("not a recording"));
        assert!(refusal(&HEADER.replace('1', "7")).contains("version 7"));
        for (line, cause) in
            [(r#""pad":{"buttons":"A"}"#, "`A`"), (r#""player":4,"pad":{}"#, "0 to 3"), (r#""pod":{}"#, "`pod`")]
        {
            let message = refusal(&format!("{HEADER}{{\"frame\":0,{line}}}"));
            assert!(message.contains("line 2") && message.contains(cause), "{message}");
        }
    }
}
