//! A movie's clock, and the frames that wait for it. Times are in seconds.
//!
//! The clock never passes what has been decoded, and while the sound is being taken it stays with that. A track that
//! nobody takes loses its frames as they fall due, so it holds nothing up.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Timed;

/// How many frames of each side are decoded ahead.
const DEPTH: [usize; 2] = [6, 32];
/// Sound that is this late is dropped, and sound that is this early is withheld.
const SOUND_WINDOW: f64 = 0.3;
/// Sound that has not been taken for this long stops leading the clock.
const SOUND_ABANDONED: Duration = Duration::from_secs(1);
/// A title that has not looked for a time in this range is busy, and the movie waits for it.
const BUSY: std::ops::Range<Duration> = Duration::from_millis(250)..Duration::from_secs(10);
/// How long the last frames wait to be taken.
const GRACE: f64 = 0.1;

/// A kind of track.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Side {
    Picture,
    Sound,
}

struct Queue {
    frames: VecDeque<Timed>,
    decoded_until: f64,
    has_ended: bool,
}

/// Lets frames out on time.
pub struct Projector {
    /// Seconds of the movie to a second. It is 0 while paused, and sound is only given at 1.
    pub speed: f64,
    /// Whether each picture is given as soon as it is asked for, whatever the time.
    pub is_unsynchronised: bool,
    /// Whether the clock jumps ahead to each sound that is taken.
    pub is_unthrottled: bool,
    clock: f64,
    last_tick: Instant,
    last_look: Option<Instant>,
    /// When a sound was last taken, and where it ends.
    last_sound: Option<(Instant, f64)>,
    queues: [Queue; 2],
}

impl Projector {
    /// One that starts at `time`, with the sides that `has` says.
    pub fn new(time: f64, has: [bool; 2]) -> Self {
        Self {
            speed: 1.0,
            is_unsynchronised: false,
            is_unthrottled: false,
            clock: time,
            last_tick: Instant::now(),
            last_look: None,
            last_sound: None,
            queues: has.map(|has| Queue { frames: VecDeque::new(), decoded_until: time, has_ended: !has }),
        }
    }

    /// The time in the movie.
    pub fn time(&self) -> f64 {
        self.clock
    }

    /// The side that most needs a frame, if either has room.
    pub fn hungriest(&self) -> Option<Side> {
        let has_room = |side: &Side| {
            let queue = &self.queues[*side as usize];
            !queue.has_ended && queue.frames.len() < DEPTH[*side as usize]
        };
        let until = |side: &Side| self.queues[*side as usize].decoded_until;
        [Side::Picture, Side::Sound].into_iter().filter(has_room).min_by(|a, b| until(a).total_cmp(&until(b)))
    }

    /// Takes a side's next frame, or its end.
    pub fn feed(&mut self, side: Side, frame: Option<Timed>) {
        let queue = &mut self.queues[side as usize];
        queue.has_ended = frame.is_none();
        queue.decoded_until = frame.as_ref().map_or(queue.decoded_until, |it| it.end.max(queue.decoded_until));
        queue.frames.extend(frame);
    }

    /// Says that a side which had ended goes on.
    pub fn revive(&mut self, side: Side) {
        self.queues[side as usize].has_ended = false;
    }

    /// Whether the last frame of both sides has had its time.
    pub fn is_over(&self) -> bool {
        let grace = |queue: &Queue| if queue.frames.is_empty() { 0.0 } else { GRACE };
        self.queues.iter().all(|queue| queue.has_ended && self.clock >= queue.decoded_until + grace(queue))
    }

    /// Moves the clock on.
    pub fn tick(&mut self) {
        let elapsed = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed().min(BUSY.start);
        let [pictures, sounds] = &mut self.queues;
        let goes_on =
            |end: f64| sounds.frames.front().map_or(!sounds.has_ended, |next| next.start < end + SOUND_WINDOW);
        let leads =
            |&(when, end): &(Instant, f64)| self.speed == 1.0 && when.elapsed() < SOUND_ABANDONED && goes_on(end);
        let heard = self.last_sound.filter(leads).map(|(_, end)| end);
        let decoded = [&*pictures, &*sounds].into_iter().filter(|it| !it.has_ended).map(|it| it.decoded_until);
        let limit = decoded.chain(heard).fold(f64::MAX, f64::min);
        if !self.last_look.is_some_and(|when| BUSY.contains(&when.elapsed())) {
            self.clock = (self.clock + elapsed.as_secs_f64() * self.speed).min(limit).max(self.clock);
        }
        while sounds.frames.pop_front_if(|it| it.end + SOUND_WINDOW < self.clock).is_some() {}
        if sounds.frames.len() == DEPTH[1] {
            sounds.frames.pop_front_if(|it| it.end <= self.clock);
        }
        while pictures.frames.get(1).is_some_and(|next| next.start <= self.clock) {
            pictures.frames.pop_front();
        }
    }

    /// Notes that the title is attending, and moves the clock on.
    pub fn look(&mut self) {
        self.tick();
        self.last_look = Some(Instant::now());
    }

    /// The newest picture that is due, once.
    pub fn picture(&mut self) -> Option<Timed> {
        self.look();
        let is_eager = self.is_unsynchronised && self.speed > 0.0;
        let picture = self.queues[0].frames.pop_front_if(|it| is_eager || it.start <= self.clock + 1e-6)?;
        self.clock = self.clock.max(picture.start);
        Some(picture)
    }

    /// The next sound, unless the pictures have fallen behind it.
    pub fn sound(&mut self) -> Option<Timed> {
        self.look();
        let [pictures, sounds] = &mut self.queues;
        let limit = if pictures.has_ended { f64::MAX } else { pictures.decoded_until }.min(self.clock + SOUND_WINDOW);
        let sound = sounds.frames.pop_front_if(|it| self.speed == 1.0 && it.start < limit)?;
        self.clock = if self.is_unthrottled { sound.start } else { self.clock.min(sound.start) }.max(0.0);
        self.last_sound = Some((Instant::now(), sound.end));
        Some(sound)
    }
}
