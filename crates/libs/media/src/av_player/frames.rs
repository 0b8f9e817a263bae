//! Describes tracks, and hands frames to the title in memory that it allocates.

use setebos_abi::{Ambient, GuestFn, Ptr, SceResult, export};
use setebos_kernel::{Process, call_guest};
use setebos_media::Encoding;
use setebos_media::ffmpeg::{Track, TrackKind};
use setebos_media::movie::{Projector, Side, Timed};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{FAILED, Handle, INVALID_PARAMETER, LIBRARY, Player};
use crate::warn;

const PITCH_STEP: u32 = 256;
/// The words of a track's details, in the first form and in the extended one.
const SHORT: usize = 4;
const LONG: usize = 20;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Allocator {
    object: u64,
    /// `allocate(object, alignment, size)` and `free(object, memory)`: for anything, and then for textures.
    functions: [[GuestFn; 2]; 2],
}

impl Allocator {
    pub fn is_whole(&self) -> bool {
        self.functions.as_flattened().iter().all(|it| !it.is_null())
    }

    fn free(&self, side: Side, buffer: Ptr<u8>) {
        if !buffer.is_null() {
            call_guest(self.functions[1 - side as usize][1], &[self.object, buffer.addr().0]);
        }
    }
}

/// Buffers and their sizes, the least recently used first. So a frame lasts until all the others have been used.
pub struct Ring(Vec<(Ptr<u8>, u64)>);

impl Ring {
    pub fn new(count: usize) -> Self {
        Self(vec![Default::default(); count])
    }
}

impl Player {
    fn buffer<'a>(&self, side: Side, size: u64) -> Option<(Ptr<u8>, &'a mut [u8])> {
        let (memory, ring) = (self.callbacks.memory, &self.rings[side as usize]);
        let (mut start, mut room) = Some(ring.lock()).filter(|ring| !ring.0.is_empty())?.0.remove(0);
        if room < size {
            memory.free(side, start);
            start = Ptr::new(setebos_abi::GuestAddr(call_guest(
                memory.functions[1 - side as usize][0],
                &[memory.object, 0x100, size],
            )));
            room = if start.is_null() { 0 } else { size };
        }
        ring.lock().0.push((start, room));
        let bytes =
            start.bytes_mut(size).inspect_err(|error| Process::get().warn("a movie's frame has no memory", error));
        Some((start, bytes.ok()?))
    }

    pub fn free_buffers(&self) {
        for side in [Side::Picture, Side::Sound] {
            let buffers = std::mem::take(&mut self.rings[side as usize].lock().0);
            buffers.into_iter().for_each(|(start, _)| self.callbacks.memory.free(side, start));
        }
    }
}

/// A picture's width, height and pitch in memory.
fn layout(size: [u32; 2], is_exact: bool) -> [u32; 3] {
    let [width, height] = size.map(|side| side.next_multiple_of(if is_exact { 2 } else { 16 }));
    [width, height, width.next_multiple_of(PITCH_STEP)]
}

/// A track's kind, and its details in the extended form, which starts as the first does.
fn describe(track: &Track, is_exact: bool) -> (u32, [u32; LONG]) {
    let (language, mut words) = (u32::from_le_bytes(track.language), [0; LONG]);
    match track.kind {
        TrackKind::Video { size, aspect, frame_rate, is_full_range, primaries, transfer } => {
            let ([width, height, pitch], rate) = (layout(size, is_exact), frame_rate.to_bits());
            words[..4].copy_from_slice(&[width, height, (aspect as f32).to_bits(), language]);
            // What to crop from the left, right, top and bottom, the pitch, and then the bits of each plane.
            words[5..11].copy_from_slice(&[
                0,
                pitch - size[0],
                0,
                height - size[1],
                pitch,
                0x0808 | u32::from(is_full_range) << 16,
            ]);
            words[12..16].copy_from_slice(&[rate as u32, (rate >> 32) as u32, primaries, transfer]);
            (1, words)
        }
        TrackKind::Audio { channels, rate } => {
            words[..4].copy_from_slice(&[channels, rate, 0, language]);
            (2, words)
        }
        TrackKind::Other => (0, words),
    }
}

fn milliseconds(seconds: f64) -> [u8; 8] {
    ((seconds * 1e3).round() as u64).to_le_bytes()
}

#[export]
fn sceAvPlayerStreamCount(handle: Handle) -> SceResult<u32> {
    handle.with(|state| Ok(state.tracks.len() as u32))
}

fn write_track(handle: Handle, track: u32, out: Ptr<u8>, words: usize) -> SceResult {
    let (track, is_exact) =
        handle.with(|it| Ok((*it.tracks.get(track as usize).ok_or(FAILED)?, it.has_exact_sizes)))?;
    let (kind, details) = describe(&track, is_exact);
    out.write_slice(&[[kind, 0].as_bytes(), details[..words].as_bytes(), &milliseconds(track.duration)].concat())
        .map_err(|_| INVALID_PARAMETER)
}

#[export]
fn sceAvPlayerGetStreamInfo(handle: Handle, track: u32, out: Ptr<u8>) -> SceResult {
    write_track(handle, track, out, SHORT)
}

/// This form starts with its size.
#[export]
fn sceAvPlayerGetStreamInfoEx(handle: Handle, track: u32, out: Ptr<u8>) -> SceResult {
    write_track(handle, track, out.at(8), LONG)
}

fn hand_over(handle: Handle, side: Side, out: Ptr<u8>, words: usize) -> Option<()> {
    let player = handle.player().ok()?;
    let (Timed { frame, start, .. }, track, is_exact) = player.state.update(|state| {
        let take = if side == Side::Picture { Projector::picture } else { Projector::sound };
        Some((take(state.projector.as_mut()?)?, state.tracks[state.enabled[side as usize]?], state.has_exact_sizes))
    })?;
    let (mut details, failed) = (describe(&track, is_exact).1, |error| warn("a movie", error));
    let data = if let TrackKind::Video { size, .. } = track.kind {
        let [_, height, pitch] = layout(size, is_exact).map(|it| it as usize);
        let (data, bytes) = player.buffer(side, (pitch * height * 3 / 2) as u64)?;
        frame.write_nv12(bytes, pitch, height).map_err(failed).ok().map(|()| data)?
    } else {
        let mut samples = Vec::new();
        details[0] = frame.interleave(&mut samples).map_err(failed).ok()? as u32;
        details[2] = 2 * samples.len() as u32;
        let (data, bytes) = player.buffer(side, details[2].into())?;
        Encoding::I16.write(samples, bytes);
        data
    };
    out.write_slice(&[[data.addr().0, 0].as_bytes(), &milliseconds(start), details[..words].as_bytes()].concat()).ok()
}

#[export]
fn sceAvPlayerGetVideoData(handle: Handle, out: Ptr<u8>) -> bool {
    hand_over(handle, Side::Picture, out, SHORT).is_some()
}

#[export]
fn sceAvPlayerGetVideoDataEx(handle: Handle, out: Ptr<u8>) -> bool {
    hand_over(handle, Side::Picture, out, LONG).is_some()
}

#[export]
fn sceAvPlayerGetAudioData(handle: Handle, out: Ptr<u8>) -> bool {
    hand_over(handle, Side::Sound, out, SHORT).is_some()
}
