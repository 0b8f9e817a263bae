//! What lies around the contexts: users, the speakers, and the mastering stage, which leaves sound as it is.

use setebos_abi::{Ptr, SceError, SceResult, export};
use setebos_media::{pan, usual_angles};

use super::port::bearing;
use super::{Handle, INVALID_PARAMETER, LIBRARY, Objects, write};

const INVALID_MASTERING_STATE: SceError = SceError(0x8026_8204);
const MAX_SPEAKERS: u32 = 64;

#[export]
fn sceAudioOut2UserCreate(all: &Objects, _user: i32, out: Ptr<Handle>) -> SceResult {
    write(out, Handle(all.others.insert(()).into()))
}

#[export(also = "sceAudioOut2SpeakerArrayDestroy")]
fn sceAudioOut2UserDestroy(all: &Objects, handle: Handle) -> SceResult {
    all.others.remove(handle.number()).map(drop).ok_or(INVALID_PARAMETER)
}

/// A television, with a bit for each of its two speakers, and their angles.
#[export]
fn sceAudioOut2GetSpeakerInfo(out: Ptr<[i32; 20]>) -> SceResult {
    write(out, [0; 20]).and(write(out.cast(), [0, 0b11, 0, 0, i32::from(-30_i16 as u16), 30]))
}

#[export(partial = "loudness is not measured")]
fn sceAudioOut2GetSystemState(out: Ptr<[u64; 8]>) -> SceResult {
    write(out, [0; 8])
}

#[export]
fn sceAudioOut2GetSpeakerArrayMemorySize() -> u64 {
    0x400
}

#[export(partial = "the speakers are taken to stand in the usual places for their number")]
fn sceAudioOut2SpeakerArrayCreate(all: &Objects, out: Ptr<Handle>) -> SceResult {
    sceAudioOut2UserCreate(all, 0, out)
}

fn write_gains(
    all: &Objects,
    array: Handle,
    out: Ptr<f32>,
    count: u32,
    gains: impl Fn(&[Option<f32>]) -> Vec<f32>,
) -> SceResult {
    all.others.get(array.number()).filter(|_| count <= MAX_SPEAKERS).ok_or(INVALID_PARAMETER)?;
    out.write_slice(&gains(&usual_angles(count as usize))).map_err(|_| INVALID_PARAMETER)
}

/// A position is passed by value, so its x and y share a register. The spread is an angle, up to a whole turn.
#[export]
fn sceAudioOut2GetSpeakerArrayCoefficients(
    all: &Objects,
    array: Handle,
    xy: f64,
    z: f32,
    spread: f32,
    out: Ptr<f32>,
    count: u32,
) -> SceResult {
    let [x, y] = [xy.to_bits(), xy.to_bits() >> 32].map(|half| f32::from_bits(half as u32));
    let (angle, focus) = bearing([x, y, z]);
    write_gains(all, array, out, count, |speakers| pan(speakers, angle, focus * (1.0 - spread / std::f32::consts::TAU)))
}

/// Decodes the first order, in the plane. Channels from 64 are in ACN's order, and those below in Furse and Malham's.
#[export]
fn sceAudioOut2GetSpeakerArrayAmbisonicsCoefficients(
    all: &Objects,
    array: Handle,
    channel: u32,
    out: Ptr<f32>,
    count: u32,
) -> SceResult {
    let weight = |angle: f32| match channel {
        0 | 64 => 1.0,
        1 | 67 => angle.cos(),
        2 | 65 => -angle.sin(),
        _ => 0.0,
    };
    write_gains(all, array, out, count, |speakers| {
        let share = (speakers.iter().flatten().count() as f32).sqrt().recip();
        speakers.iter().map(|angle| angle.map_or(0.0, weight) * share).collect()
    })
}

#[export(also = "sceAudioOut2MasteringTerm")]
fn sceAudioOut2MasteringInit() {}

#[export(partial = "no compression or equalisation is applied")]
fn sceAudioOut2MasteringSetParam() {}

/// The title says which form it wants. Each has a compressor's meters and a limiter's, with their kinds and sizes.
#[export(partial = "the meters read zero")]
fn sceAudioOut2MasteringGetState(out: Ptr<u32>) -> SceResult {
    let form = out.read().ok().filter(|form| matches!(form, 1 | 2)).ok_or(INVALID_MASTERING_STATE)?;
    let part = |kind: u32, words: u32| [kind, 4 * words].into_iter().chain((2..words).map(|_| 0));
    let parts = part(0x0100_0001 | form << 16, 4 + 16 * (form + 2)).chain(part(0x0101_0003, 28));
    out.write_slice(&Vec::from_iter([form, 0, 0, 0].into_iter().chain(parts))).map_err(|_| INVALID_PARAMETER)
}
