//! Starts, stops and steers a player.

use setebos_abi::{Ptr, SceResult, export};
use setebos_media::Pace;
use setebos_media::movie::Projector;

use super::{Event, FAILED, Handle, INVALID_PARAMETER, LIBRARY, NOT_SUPPORTED, State};
use crate::mixer;

impl State {
    /// If the title has enabled no track, the first of each side plays.
    pub fn start(&mut self, time: f64) -> SceResult {
        self.file.as_ref().ok_or(FAILED)?;
        if self.enabled == [None; 2] {
            self.enabled = [0, 1].map(|side| (0..self.tracks.len()).find(|&track| self.side_of(track) == Some(side)));
        }
        self.is_paused = false;
        self.jump(time);
        self.events.push_back(Event::PLAYING);
        Ok(())
    }

    fn jump(&mut self, time: f64) {
        let time = if self.duration() > 0.0 { time.min(self.duration()) } else { time };
        (self.run, self.origin, self.laps, self.exhausted) = (self.run + 1, time, 0, [false; 2]);
        self.projector = Some(Projector::new(time, self.enabled.map(|track| track.is_some())));
        self.steer();
    }

    fn steer(&mut self) {
        if let Some(projector) = &mut self.projector {
            projector.tick();
            projector.speed = if self.is_paused { 0.0 } else { self.speed };
            projector.is_unsynchronised = self.is_unsynchronised;
            projector.is_unthrottled = mixer().pace() == Pace::Unthrottled;
        }
    }

    /// Moves the clock on, and notices a loop or the end.
    pub fn tick(&mut self) {
        let duration = self.duration();
        let Some(projector) = &mut self.projector else { return };
        projector.tick();
        let goes_on = self.loops && duration > 0.0;
        if goes_on && projector.time() >= f64::from(self.laps + 1) * duration {
            self.laps += 1;
            self.events.push_back(Event::LOOPED);
        }
        if !goes_on && projector.is_over() {
            self.projector = None;
            self.events.push_back(Event::STOPPED);
        }
    }

    fn pause(&mut self, is_paused: bool) -> SceResult {
        self.projector.as_ref().ok_or(FAILED)?;
        self.is_paused = is_paused;
        self.events.push_back(if is_paused { Event::PAUSED } else { Event::PLAYING });
        self.steer();
        Ok(())
    }

    /// If it is playing, it goes on from the same moment.
    fn choose(&mut self, track: u32, is_enabled: bool) -> SceResult {
        let (track, duration) = (track as usize, self.duration());
        let chosen = &mut self.enabled[self.side_of(track).ok_or(FAILED)?];
        let before = std::mem::replace(chosen, if is_enabled { Some(track) } else { chosen.filter(|&it| it != track) });
        if let (true, Some(projector)) = (before != *chosen, &self.projector) {
            self.jump(projector.time() - f64::from(self.laps) * duration);
        }
        Ok(())
    }
}

fn steer(handle: Handle, change: impl FnOnce(&mut State)) -> SceResult {
    handle.with(|state| {
        change(state);
        state.steer();
        Ok(())
    })
}

#[export]
fn sceAvPlayerEnableStream(handle: Handle, track: u32) -> SceResult {
    handle.with(|state| state.choose(track, true))
}

#[export]
fn sceAvPlayerDisableStream(handle: Handle, track: u32) -> SceResult {
    handle.with(|state| state.choose(track, false))
}

#[export]
fn sceAvPlayerChangeStream(handle: Handle, _old: u32, new: u32) -> SceResult {
    sceAvPlayerEnableStream(handle, new)
}

#[export]
fn sceAvPlayerStart(handle: Handle) -> SceResult {
    handle.with(|state| state.start(0.0))
}

/// The details are their size, and where to start in milliseconds.
#[export]
fn sceAvPlayerStartEx(handle: Handle, details: Ptr<[u64; 2]>) -> SceResult {
    let [_, time] = details.read_optional().map_err(|_| INVALID_PARAMETER)?.unwrap_or_default();
    handle.with(|state| state.start(time as f64 / 1e3))
}

#[export]
fn sceAvPlayerStop(handle: Handle) -> SceResult {
    steer(handle, |state| state.events.extend(state.projector.take().map(|_| Event::STOPPED)))
}

#[export]
fn sceAvPlayerPause(handle: Handle) -> SceResult {
    handle.with(|state| state.pause(true))
}

#[export]
fn sceAvPlayerResume(handle: Handle) -> SceResult {
    handle.with(|state| state.pause(false))
}

#[export]
fn sceAvPlayerJumpToTime(handle: Handle, milliseconds: u64) -> SceResult {
    handle.with(|state| {
        state.file.as_ref().filter(|_| state.run > 0).ok_or(FAILED)?;
        state.jump(milliseconds as f64 / 1e3);
        state.events.push_back(Event::JUMPED);
        Ok(())
    })
}

#[export]
fn sceAvPlayerSetLooping(handle: Handle, loops: bool) -> SceResult {
    steer(handle, |state| state.loops = loops)
}

#[export]
fn sceAvPlayerSetAvSyncMode(handle: Handle, mode: u32) -> SceResult {
    if mode > 1 { Err(NOT_SUPPORTED) } else { steer(handle, |state| state.is_unsynchronised = mode == 1) }
}

#[export(partial = "it does not play backwards")]
fn sceAvPlayerSetTrickSpeed(handle: Handle, percent: i32) -> SceResult {
    match percent {
        100 | 400.. => steer(handle, |state| state.speed = f64::from(percent.min(3200)) / 100.0),
        _ => Err(NOT_SUPPORTED),
    }
}

#[export]
fn sceAvPlayerIsActive(handle: Handle) -> bool {
    handle.with(|state| Ok(state.projector.as_mut().map(Projector::look).is_some())).unwrap_or(false)
}

/// In milliseconds. Like the frames' times, it counts on through a loop.
#[export]
fn sceAvPlayerCurrentTime(handle: Handle) -> u64 {
    handle.with(|state| Ok(state.projector.as_ref().map_or(0.0, Projector::time) * 1e3)).unwrap_or(0.0) as u64
}
