//! Sums every voice on one timeline, and paces those who feed it.
//!
//! A voice adds its frames where its last ones ended, and waits while it is too far ahead of what has been played. A
//! device plays the timeline by calling [`Mixer::pull`]. While none does, the waiting voices play it by the clock, so
//! a missing or unplugged device stops nobody.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::{Frame, Recording, SAMPLE_RATE};

/// How far ahead a voice may be, in frames: at first, how much more after each underrun, and at most.
const FIRST_LEAD: u64 = 512;
const LEAD_STEP: u64 = 256;
const MAX_LEAD: u64 = 8192;
/// A voice that is later than this has paused, which is no underrun.
const PAUSE: u64 = SAMPLE_RATE as u64 / 10;
/// A device that has not pulled for this long is gone.
const DEVICE_TIMEOUT: Duration = Duration::from_millis(250);

/// Whether voices wait for their sound to be played.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Pace {
    /// They do.
    #[default]
    RealTime,
    /// They do not: sound counts as played as soon as a voice would wait for it.
    Unthrottled,
}

/// One stream's place on the timeline.
#[derive(Debug, Clone, Copy, Default)]
pub struct Voice {
    end: Option<u64>,
}

/// The sum of all sound.
pub struct Mixer {
    pace: Pace,
    timeline: Mutex<Timeline>,
    pulled: Condvar,
}

struct Timeline {
    /// How many frames have been played.
    played: u64,
    /// The frames from there on.
    pending: VecDeque<Frame>,
    lead: u64,
    underruns: u64,
    /// A moment and the value of `played` then, from which the clock counts.
    origin: (Instant, u64),
    last_pull: Option<Instant>,
    recording: Option<Recording>,
}

impl Timeline {
    fn play(&mut self) -> Frame {
        let frame = self.pending.pop_front().unwrap_or_default().map(|sample| sample.clamp(-1.0, 1.0));
        self.played += 1;
        if let Some(recording) = &mut self.recording {
            recording.write(frame);
        }
        frame
    }

    fn play_to(&mut self, position: u64) {
        while self.played < position && (self.recording.is_some() || !self.pending.is_empty()) {
            self.play();
        }
        self.played = self.played.max(position);
    }

    fn has_device(&self) -> bool {
        self.last_pull.is_some_and(|last| last.elapsed() < DEVICE_TIMEOUT)
    }

    fn follow_clock(&mut self) {
        if !self.has_device() {
            let (moment, played) = self.origin;
            self.play_to(played + (moment.elapsed().as_secs_f64() * f64::from(SAMPLE_RATE)) as u64);
        }
    }
}

impl Default for Mixer {
    fn default() -> Self {
        Self::new(Pace::default(), None)
    }
}

impl Mixer {
    /// A silent mixer, which writes all that it plays to `recording`.
    pub fn new(pace: Pace, recording: Option<Recording>) -> Self {
        let timeline = Timeline {
            played: 0,
            pending: VecDeque::new(),
            lead: FIRST_LEAD,
            underruns: 0,
            origin: (Instant::now(), 0),
            last_pull: None,
            recording,
        };
        Self { pace, timeline: Mutex::new(timeline), pulled: Condvar::new() }
    }

    /// Waits until the voice may add more.
    pub fn wait_for_room(&self, voice: Voice) {
        self.wait(|timeline| voice.end.unwrap_or(0).saturating_sub(timeline.lead));
    }

    /// Whether voices wait.
    pub fn pace(&self) -> Pace {
        self.pace
    }

    /// How many frames must be played before the voice may add more.
    pub fn backlog(&self, voice: Voice) -> u64 {
        if self.pace == Pace::Unthrottled {
            self.wait_for_room(voice);
        }
        let mut timeline = self.timeline.lock();
        if self.pace == Pace::RealTime {
            timeline.follow_clock();
        }
        voice.end.unwrap_or(0).saturating_sub(timeline.played + timeline.lead)
    }

    /// Adds frames for a voice that is paced elsewhere, if a device is playing. Those that would pile up are left out.
    pub fn offer(&self, voice: &mut Voice, frames: &[Frame]) -> bool {
        let has_device = self.timeline.lock().has_device();
        if has_device && self.backlog(*voice) < MAX_LEAD {
            self.add(voice, frames);
        }
        has_device
    }

    /// Waits until all of the voice has been played.
    pub fn drain(&self, voice: Voice) {
        self.wait(|_| voice.end.unwrap_or(0));
    }

    fn wait(&self, position: impl Fn(&Timeline) -> u64) {
        let mut timeline = self.timeline.lock();
        if self.pace == Pace::Unthrottled {
            let position = position(&timeline);
            return timeline.play_to(position);
        }
        timeline.follow_clock();
        while let missing @ 1.. = position(&timeline).saturating_sub(timeline.played) {
            let by_clock = Duration::from_secs(missing) / SAMPLE_RATE;
            let patience = if timeline.has_device() { DEVICE_TIMEOUT } else { by_clock };
            self.pulled.wait_for(&mut timeline, patience);
            timeline.follow_clock();
        }
    }

    /// Adds frames after the voice's last, or at once if those have been played. Call [`Self::wait_for_room`] first.
    pub fn add(&self, voice: &mut Voice, frames: &[Frame]) {
        let timeline = &mut *self.timeline.lock();
        if voice.end.is_some_and(|end| (1..PAUSE).contains(&timeline.played.saturating_sub(end))) {
            timeline.underruns += 1;
            timeline.lead = (timeline.lead + LEAD_STEP).min(MAX_LEAD);
        }
        let start = voice.end.unwrap_or(0).saturating_sub(timeline.played) as usize;
        timeline.pending.resize(timeline.pending.len().max(start + frames.len()), [0.0; 2]);
        for (sum, frame) in timeline.pending.range_mut(start..).zip(frames) {
            *sum = [0, 1].map(|side| sum[side] + if frame[side].is_finite() { frame[side] } else { 0.0 });
        }
        voice.end = Some(timeline.played + (start + frames.len()) as u64);
    }

    /// Plays the next frames. A device calls this whenever it needs more.
    pub fn pull(&self, frames: &mut [Frame]) {
        let mut timeline = self.timeline.lock();
        frames.fill_with(|| timeline.play());
        timeline.lead = timeline.lead.max(frames.len() as u64).min(MAX_LEAD);
        let now = Instant::now();
        (timeline.origin, timeline.last_pull) = ((now, timeline.played), Some(now));
        self.pulled.notify_all();
    }

    /// How often a voice has come too late.
    pub fn underruns(&self) -> u64 {
        self.timeline.lock().underruns
    }

    /// Plays what is pending into the recording, and completes its file.
    pub fn finish(&self) -> io::Result<()> {
        let mut timeline = self.timeline.lock();
        let end = timeline.played + timeline.pending.len() as u64;
        timeline.play_to(end);
        timeline.recording.take().map_or(Ok(()), Recording::finish)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn voices_add_up_and_clip() {
        let (mixer, mut first, mut second) = (Mixer::default(), Voice::default(), Voice::default());
        mixer.add(&mut first, &[[0.25, 0.75]]);
        mixer.add(&mut first, &[[0.5, f32::NAN]]);
        mixer.add(&mut second, &[[0.25, 0.75]]);
        let mut heard = [[9.0; 2]; 3];
        mixer.pull(&mut heard);
        assert_eq!(heard, [[0.5, 1.0], [0.5, 0.0], [0.0, 0.0]]);

        assert_eq!(mixer.underruns(), 0);
        mixer.add(&mut first, &[[0.125; 2]]);
        mixer.pull(&mut heard);
        assert_eq!((heard[0], mixer.underruns()), ([0.125; 2], 1));
    }

    #[test]
    fn the_clock_takes_over_from_a_lost_device() {
        let (mixer, mut voice) = (Mixer::default(), Voice::default());
        let start = Instant::now();
        mixer.pull(&mut [[0.0; 2]; 16]);
        mixer.add(&mut voice, &vec![[0.0; 2]; SAMPLE_RATE as usize * 3 / 10]);
        mixer.drain(voice);
        assert!(start.elapsed() >= Duration::from_millis(299));
    }

    #[test]
    fn an_unthrottled_recording_holds_every_frame() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mixer = Mixer::new(Pace::Unthrottled, Some(Recording::create(file.path()).unwrap()));
        let mut voice = Voice::default();
        for sample in -2000..2000_i16 {
            mixer.wait_for_room(voice);
            mixer.add(&mut voice, &[[f32::from(sample) / 32768.0; 2]]);
        }
        mixer.finish().unwrap();
        let samples = hound::WavReader::open(file.path()).unwrap().into_samples::<i16>().map(Result::unwrap);
        assert!(samples.eq((-2000..2000).flat_map(|sample| [sample; 2])));
    }
}
