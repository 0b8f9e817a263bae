//! Ports: beds of channels, and objects that have a place.

use setebos_abi::{Ambient, GuestAddr, Ptr, SceResult, export};
use setebos_kernel::Process;
use setebos_media::{Frame, SAMPLE_RATE, Voice, pan, usual_angles};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{Handle, INVALID_PARAMETER, LIBRARY, Objects, PORT_FULL, write};
use crate::port::{Format, Kind};

const MAX_PORTS: usize = 4096;
const MAX_ATTRIBUTES: u32 = 256;
const KINDS: [Kind; 7] =
    [Kind::Main, Kind::Music, Kind::Voice, Kind::PadSpeaker, Kind::Personal, Kind::Auxiliary, Kind::Vibration];

const SAMPLES: u32 = 0;
const GAIN: u32 = 1;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request {
    kind: u8,
    is_object: u8,
    padding: u16,
    /// The low bit is clear for floats.
    encoding: u8,
    channels: u8,
    more_padding: u16,
    rate: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Attribute {
    id: u32,
    padding: u32,
    value: GuestAddr,
    size: u64,
}

pub struct Port {
    kind: Kind,
    format: Format,
    /// A bed's stay until they are replaced, and an object's are played once.
    samples: Ptr<u8>,
    gains: Vec<f32>,
    /// An object's gain in each speaker.
    place: Option<Frame>,
    on_pad: Voice,
}

/// The angle of a position, whose x is to the right and z ahead, and how sharply it lies there: not at all overhead.
pub fn bearing([x, y, z]: [f32; 3]) -> (f32, f32) {
    (x.atan2(z), x.hypot(z) / x.hypot(z).hypot(y).max(f32::MIN_POSITIVE))
}

impl Port {
    pub fn add_to(&mut self, grain: &mut [Frame]) {
        let samples = if self.place.is_some() { std::mem::take(&mut self.samples) } else { self.samples };
        match (samples.is_null(), self.format.fold(samples, grain.len() as u32, &self.gains)) {
            (true, _) => {}
            (_, Err(error)) => Process::get().warn("a sound port's samples are missing", error),
            (_, Ok(frames)) if self.kind.route(&mut self.on_pad, &frames) => {
                let place = self.place.unwrap_or([1.0; 2]);
                for (sum, frame) in grain.iter_mut().zip(frames) {
                    *sum = [0, 1].map(|side| sum[side] + frame[side] * place[side]);
                }
            }
            _ => {}
        }
    }

    /// Only the number for samples has been seen in titles. A position is known by its size.
    fn set(&mut self, Attribute { id, value, size, .. }: Attribute) -> Result<(), setebos_abi::BadAddress> {
        match (id, size) {
            (SAMPLES, 8..) => self.samples = Ptr::new(value).read()?,
            (GAIN, _) if size == 4 * self.gains.len() as u64 => Ptr::new(value).read_into(&mut self.gains)?,
            (_, 12) if self.place.is_some() => {
                let (angle, focus) = bearing(Ptr::new(value).read()?);
                self.place = pan(&usual_angles(2), angle, focus).try_into().ok();
            }
            _ => {
                Process::get().warn("a sound port's attribute is ignored", format_args!("number {id}, of {size} bytes"))
            }
        }
        Ok(())
    }
}

fn with<R>(all: &Objects, port: Handle, work: impl FnOnce(&mut Port) -> SceResult<R>) -> SceResult<R> {
    let context = *all.ports.get(port.number()).ok_or(INVALID_PARAMETER)?;
    all.with(context, |context| work(context.ports.get_mut(&port).ok_or(INVALID_PARAMETER)?))
}

#[export]
fn sceAudioOut2PortCreate(all: &Objects, context: Handle, request: Ptr<Request>, out: Ptr<Handle>) -> SceResult {
    write(out, Handle(u64::MAX))?;
    let Ok(Request { kind: kind @ 0..7, is_object, encoding, channels: channels @ 1..=16, rate: SAMPLE_RATE, .. }) =
        request.read()
    else {
        return Err(INVALID_PARAMETER);
    };
    let port = Port {
        kind: KINDS[usize::from(kind)],
        format: Format::new(channels.into(), encoding & 1 == 0),
        samples: Ptr::NULL,
        gains: vec![1.0; channels.into()],
        place: (is_object == 1).then_some([std::f32::consts::FRAC_1_SQRT_2; 2]),
        on_pad: Voice::default(),
    };
    all.with(context, |it| {
        let handle = (it.ports.len() < MAX_PORTS).then(|| Handle(all.ports.insert(context).into())).ok_or(PORT_FULL)?;
        it.ports.insert(handle, port);
        write(out, handle)
    })
}

#[export]
fn sceAudioOut2PortDestroy(all: &Objects, port: Handle) -> SceResult {
    let context = *all.ports.remove(port.number()).ok_or(INVALID_PARAMETER)?;
    all.with(context, |context| context.ports.remove(&port).map(drop).ok_or(INVALID_PARAMETER))
}

#[export]
fn sceAudioOut2PortSetAttributes(all: &Objects, port: Handle, attributes: Ptr<Attribute>, count: u32) -> SceResult {
    with(all, port, |port| {
        let mut set = |index: u32| port.set(attributes.at(index.into()).read()?);
        (count <= MAX_ATTRIBUTES && (0..count).all(|index| set(index).is_ok())).then_some(()).ok_or(INVALID_PARAMETER)
    })
}

#[export]
fn sceAudioOut2PortGetState(all: &Objects, port: Handle, out: Ptr<[u16; 32]>) -> SceResult {
    let (devices, channels, volume) = with(all, port, |port| Ok(port.kind.state(2)))?;
    write(out, [0; 32]).and(write(out.cast(), [devices, channels.into(), volume as u16]))
}
