//! Turns a sound's place into levels and a pitch. Distance, cones and the Doppler shift follow OpenAL's formulas.

use std::f32::consts::TAU;

use setebos_abi::{Ptr, SceError, SceResult, assert_size, export};
use setebos_media::{pan, usual_angles};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::{INVALID_OUT_ADDRESS, LIBRARY, MAX_CHANNELS, write};

const INVALID_SPEAKERS: SceError = SceError(0x804a_0911);
const INVALID_MATRIX_FORMAT: SceError = SceError(0x804a_0912);
const INVALID_PANNING: SceError = SceError(0x804a_0914);
const INVALID_LISTENER: SceError = SceError(0x804a_0921);
const INVALID_SOURCE: SceError = SceError(0x804a_0922);

const BASS: usize = 3;

type Vector = [f32; 3];

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Speakers {
    /// In radians, leaving out the bass.
    angles: [f32; 8],
    /// A whole turn, in the title's unit.
    turn: f32,
    count: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Listener {
    position: Vector,
    front: Vector,
    up: Vector,
    velocity: Vector,
    speed_of_sound: f32,
    reserved: [u32; 2],
}

/// A listener, made ready.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Ears {
    /// The directions of right, up and ahead, and the position.
    axes: [Vector; 4],
    padding: [f32; 4],
    velocity: Vector,
    speed_of_sound: f32,
    reserved: [u32; 4],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Source {
    position: Vector,
    velocity: Vector,
    direction: Vector,
    /// The level and the angle in degrees of the inner cone, and of the outer.
    cones: [[f32; 2]; 2],
    /// Inverse, linear or exponential, and then the same with the distance clamped.
    model: u32,
    farthest: f32,
    rolloff: f32,
    nearest: f32,
    doppler: f32,
    levels: [f32; 2],
    loudest: f32,
    quietest: f32,
    radius: f32,
    speakers: u32,
    channels: u32,
    reserved: [u32; 2],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Heard {
    pitch: f32,
    levels: [f32; 64],
    position: Vector,
    volume: f32,
    reserved: [u32; 8],
}

assert_size!(Ears, 96);
assert_size!(Source, 108);

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn unit(a: Vector) -> Vector {
    a.map(|part| part / dot(a, a).sqrt().max(f32::MIN_POSITIVE))
}

/// One row of a matrix. `levels` are those of the placed speakers, and of the bass.
fn row(mut speakers: Vec<Option<f32>>, channels: u32, angle: f32, focus: f32, levels: [f32; 2]) -> SceResult<Vec<f32>> {
    let channels = Some(channels as usize).filter(|it| (1..=MAX_CHANNELS).contains(it)).ok_or(INVALID_MATRIX_FORMAT)?;
    speakers.resize(channels, None);
    let gains = pan(&speakers, angle, focus).into_iter().enumerate();
    Ok(gains.map(|(index, gain)| if channels >= 6 && index == BASS { levels[1] } else { gain * levels[0] }).collect())
}

#[export]
fn sceNgs2PanInit(out: Ptr<Speakers>, given: Ptr<f32>, turn: f32, count: u32) -> SceResult {
    let mut speakers = Speakers { turn, count, ..Speakers::new_zeroed() };
    let angles =
        speakers.angles.get_mut(..count as usize).filter(|_| turn.is_normal() && count > 0).ok_or(INVALID_SPEAKERS)?;
    if given.is_null() {
        let usual = usual_angles(count as usize + usize::from(matches!(count, 5 | 7)));
        angles.iter_mut().zip(usual.into_iter().flatten()).for_each(|(angle, usual)| *angle = usual);
    } else {
        given.read_into(angles).map_err(|_| INVALID_SPEAKERS)?;
        angles.iter_mut().for_each(|angle| *angle *= TAU / turn);
    }
    write(out, speakers)
}

/// Each channel of a sound has an angle, a distance from the middle of up to 1, and its two levels.
#[export]
fn sceNgs2PanGetVolumeMatrix(
    speakers: Ptr<Speakers>,
    places: Ptr<[f32; 4]>,
    count: u32,
    channels: u32,
    out: Ptr<f32>,
) -> SceResult {
    let speakers = speakers.read().map_err(|_| INVALID_SPEAKERS)?;
    let mut angles = Vec::from_iter(speakers.angles.into_iter().take(speakers.count as usize).map(Some));
    if channels >= 6 && angles.len() > BASS {
        angles.insert(BASS, None);
    }
    let places = places.iter(count.into()).ok().filter(|_| count as usize <= MAX_CHANNELS).ok_or(INVALID_PANNING)?;
    let rows = places.map(|[angle, distance, levels @ ..]| {
        let behind = if distance < 0.0 { 0.5 } else { 0.0 };
        row(angles.clone(), channels, (angle / speakers.turn + behind) * TAU, distance.abs(), levels)
    });
    out.write_slice(&rows.collect::<SceResult<Vec<_>>>()?.concat()).map_err(|_| INVALID_OUT_ADDRESS)
}

#[export]
fn sceNgs2GeomResetListenerParam(out: Ptr<Listener>) -> SceResult {
    write(
        out,
        Listener { front: [0.0, 0.0, 1.0], up: [0.0, 1.0, 0.0], speed_of_sound: 343.0, ..Listener::new_zeroed() },
    )
}

#[export]
fn sceNgs2GeomResetSourceParam(out: Ptr<Source>) -> SceResult {
    let (direction, cones, levels) = ([0.0, 0.0, 1.0], [[1.0, 360.0]; 2], [1.0; 2]);
    let shape = Source { direction, cones, levels, speakers: 2, channels: 2, ..Source::new_zeroed() };
    write(out, Source { farthest: 1e6, rolloff: 1.0, nearest: 1.0, doppler: 1.0, loudest: 1.0, ..shape })
}

/// The flags' low bit is set for right-handed coordinates.
#[export]
fn sceNgs2GeomCalcListener(listener: Ptr<Listener>, out: Ptr<Ears>, flags: u32) -> SceResult {
    let Listener { position, front, up, velocity, speed_of_sound, .. } =
        listener.read().map_err(|_| INVALID_LISTENER)?;
    let hand = if flags & 1 == 0 { 1.0 } else { -1.0 };
    let right = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| hand * (up[a] * front[b] - up[b] * front[a]));
    write(
        out,
        Ears { axes: [unit(right), unit(up), unit(front), position], velocity, speed_of_sound, ..Ears::new_zeroed() },
    )
}

impl Source {
    fn volume(&self, distance: f32, to_listener: Vector) -> f32 {
        let distance = if self.model >= 3 { distance.min(self.farthest).max(self.nearest) } else { distance };
        let by_distance = match self.model % 3 {
            0 => self.nearest / (self.nearest + self.rolloff * (distance - self.nearest)).max(0.0),
            1 => 1.0 - self.rolloff * (distance.min(self.farthest) - self.nearest) / (self.farthest - self.nearest),
            _ => (distance / self.nearest).powf(-self.rolloff),
        };
        let (cone, [inner, outer]) =
            (2.0 * dot(unit(self.direction), to_listener).clamp(-1.0, 1.0).acos().to_degrees(), self.cones);
        let share = if cone <= inner[1] { 0.0 } else { ((cone - inner[1]) / (outer[1] - inner[1]).max(0.0)).min(1.0) };
        (by_distance * (inner[0] + share * (outer[0] - inner[0]))).min(self.loudest).max(self.quietest)
    }
}

#[export]
fn sceNgs2GeomApply(ears: Ptr<Ears>, source: Ptr<Source>, out: Ptr<Heard>) -> SceResult {
    let (ears, source) = (ears.read().map_err(|_| INVALID_LISTENER)?, source.read().map_err(|_| INVALID_SOURCE)?);
    let offset = [0, 1, 2].map(|axis| source.position[axis] - ears.axes[3][axis]);
    let (distance, to_listener) = (dot(offset, offset).sqrt(), unit(offset).map(|part| -part));
    let (position @ [x, _, z], volume) =
        ([0, 1, 2].map(|axis| dot(offset, ears.axes[axis])), source.volume(distance, to_listener));
    let [heard, sent] =
        [ears.velocity, source.velocity].map(|it| ears.speed_of_sound - source.doppler * dot(it, to_listener));
    let pitch = Some(heard / sent).filter(|pitch| pitch.is_finite()).map_or(1.0, |pitch| pitch.clamp(0.0, 4.0));
    let (speakers, focus) = (
        usual_angles(source.channels.min(8) as usize),
        x.hypot(z) / distance.max(source.radius).max(f32::MIN_POSITIVE),
    );
    let levels = row(speakers, source.channels, x.atan2(z), focus, source.levels.map(|level| level * volume))?;
    let levels = std::array::from_fn(|index| levels.get(index).copied().unwrap_or(0.0));
    write(out, Heard { pitch, levels, position, volume, reserved: [0; 8] })
}
