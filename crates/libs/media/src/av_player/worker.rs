//! A player's own thread.

use std::sync::Arc;
use std::time::Duration;

use setebos_abi::Ambient;
use setebos_kernel::{Thread, Wait, call_guest, lend_to_guest};
use setebos_media::ffmpeg::Error;
use setebos_media::movie::{Reel, Side, Timed};

use super::source::File;
use super::{Event, Player, State};
use crate::warn;

/// How often the clock moves while the title is not asking.
const TICK: Duration = Duration::from_millis(10);

enum Task {
    Close,
    Announce(Event),
    Decode(Order),
}

struct Order {
    side: Side,
    file: Arc<File>,
    track: usize,
    run: u64,
    origin: f64,
    duration: f64,
    /// Whether the side must first go back to the start of the file.
    rewinds: bool,
}

/// Where one side has got to.
struct Place {
    reel: Reel,
    track: usize,
    run: u64,
    /// The time of the laps before this.
    offset: f64,
}

impl State {
    fn next_task(&mut self) -> Option<Task> {
        if self.is_closed {
            return Some(Task::Close);
        }
        if let Some(event) = self.events.pop_front() {
            return Some(Task::Announce(event));
        }
        let (duration, projector) = (self.duration(), self.projector.as_mut()?);
        for side in [Side::Picture, Side::Sound] {
            if self.exhausted[side as usize] && self.loops && duration > 0.0 {
                projector.revive(side);
            }
        }
        let side = projector.hungriest()?;
        let (file, track) = (self.file.clone()?, self.enabled[side as usize]?);
        let rewinds = std::mem::take(&mut self.exhausted[side as usize]);
        Some(Task::Decode(Order { side, file, track, run: self.run, origin: self.origin, duration, rewinds }))
    }
}

impl Order {
    /// The next frame, or `None` at the end. It fails if the track cannot be played at all.
    fn decode(&self, place: &mut Option<Place>) -> Result<Option<Timed>, Error> {
        let place = match place.take().filter(|place| place.track == self.track) {
            Some(same) => place.insert(same),
            None => place.insert(Place {
                reel: Reel::open(self.file.clone(), self.track)?,
                track: self.track,
                run: 0,
                offset: 0.0,
            }),
        };
        if place.run != self.run {
            (place.run, place.offset) = (self.run, 0.0);
            place.reel.seek(self.origin);
        } else if self.rewinds {
            place.offset += self.duration;
            place.reel.seek(0.0);
        }
        let frame = place.reel.find_map(|frame| frame.inspect_err(|&error| warn("a movie", error)).ok());
        let frame = frame.filter(|it| self.duration == 0.0 || it.start < self.duration);
        match frame {
            None if self.rewinds => Err(Error::Damaged),
            _ => Ok(frame.map(|it| Timed { start: it.start + place.offset, end: it.end + place.offset, ..it })),
        }
    }
}

pub fn run(player: &Player) -> u64 {
    let (thread, mut places) = (Thread::get(), [None, None]);
    thread.mark_background();
    loop {
        let is_playing = player.state.update(|state| {
            state.tick();
            state.projector.is_some()
        });
        let wait = Wait::new("a movie").lasting(if is_playing { TICK } else { Duration::MAX });
        match player.state.wait(thread, &wait, State::next_task) {
            Ok(Task::Close) => return 0,
            Ok(Task::Announce(Event(number, code))) if !player.callbacks.on_event.is_null() => {
                lend_to_guest(code, |details| {
                    let details = if code == 0 { 0 } else { details.addr().0 };
                    call_guest(player.callbacks.on_event, &[player.callbacks.listener, number.into(), 0, details])
                });
            }
            Ok(Task::Decode(order)) => {
                let frame = order.decode(&mut places[order.side as usize]).inspect_err(|&error| warn("a movie", error));
                player.state.update(|state| {
                    if let (true, Some(projector)) = (state.run == order.run, &mut state.projector) {
                        state.exhausted[order.side as usize] = matches!(frame, Ok(None));
                        state.loops &= frame.is_ok();
                        projector.feed(order.side, frame.ok().flatten());
                    }
                });
            }
            _ => {}
        }
    }
}
