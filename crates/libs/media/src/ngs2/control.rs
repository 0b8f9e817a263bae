//! The lists of settings with which a title controls a voice.
//!
//! The numbers of the settings that all voices have, and of a sampler's first two, have been seen in titles. The others
//! are taken to follow the order of their structures. A setting whose size does not fit is refused, with a warning.

use setebos_abi::{Ambient, BadAddress, GuestAddr, GuestFn, Plain, Ptr, SceError, SceResult, export};
use setebos_kernel::Process;
use setebos_media::synthesis::{Biquad, Point, Response};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::sampler::{Queued, Sampler};
use super::voice::{Port, Role, Voice};
use super::waveform::{Block, Format};
use super::{Handle, INVALID_CHANNELS, INVALID_SYSTEM, INVALID_VOICE, LIBRARY, MAX_CHANNELS, STATE};

const NOT_SET_UP: SceError = SceError(0x804a_0301);
const INVALID_INDEX: SceError = SceError(0x804a_0304);
const INVALID_ID: SceError = SceError(0x804a_0308);
const INVALID_ADDRESS: SceError = SceError(0x804a_0309);
const INVALID_SIZE: SceError = SceError(0x804a_030a);
const CIRCULAR: SceError = SceError(0x804a_030b);

/// The most settings in a list, and the most blocks, points, ports, matrices or filters of a voice.
const LIMIT: u32 = 1024;
const RESPONSES: [Response; 5] =
    [Response::LowPass, Response::HighPass, Response::BandPass, Response::Notch, Response::Peak];

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    size: u16,
    /// How far away the next is, or 0.
    next: i16,
    number: u16,
    /// The kind of rack that it is for, or 0 for any.
    rack: u16,
}

/// Two numbers and an address, which many settings are.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Reference {
    numbers: [u32; 2],
    address: GuestAddr,
}

struct Setting {
    header: Header,
    body: GuestAddr,
}

fn bounded(number: u32) -> SceResult<u32> {
    Some(number).filter(|&number| number <= LIMIT).ok_or(INVALID_INDEX)
}

fn list<T: Plain>(start: GuestAddr, count: u32) -> SceResult<Vec<T>> {
    (0..bounded(count)?)
        .map(|index| Ptr::new(start).at(index.into()).read())
        .collect::<Result<_, BadAddress>>()
        .map_err(|_| INVALID_ADDRESS)
}

impl Setting {
    fn read<T: Plain>(&self) -> SceResult<T> {
        let fits = (size_of::<T>()..size_of::<T>() + 12).contains(&usize::from(self.header.size).wrapping_sub(8));
        if fits { Ptr::new(self.body).read().map_err(|_| INVALID_ADDRESS) } else { Err(INVALID_SIZE) }
    }

    fn apply(&self, voice: &mut Voice, rate: u32) -> SceResult {
        let role = match (self.header.rack, Role::of(self.header.rack.into())) {
            (0, _) => return self.apply_common(voice),
            // Those of custom modules, which are left out.
            (0x4000, _) => return Ok(()),
            (_, role) => role.filter(|&role| role == voice.role).ok_or(INVALID_ID)?,
        };
        match (role, self.header.number) {
            (Role::Sampler, 0) => {
                let format: Format = self.read()?;
                *voice = Voice {
                    channels: format.channels as usize,
                    sampler: Some(Sampler::new(format)?),
                    ..voice.cleared()
                };
            }
            (_, 0) => {
                let channels = Some(self.read::<[u32; 2]>()?[0] as usize).filter(|it| (1..=MAX_CHANNELS).contains(it));
                *voice = Voice { channels: channels.ok_or(INVALID_CHANNELS)?, ..voice.cleared() };
            }
            (Role::Sampler, 1..=5) => return self.apply_to_sampler(voice.sampler.as_mut().ok_or(NOT_SET_UP)?),
            _ if !matches!(self.header.rack, 0x1000 | 0x2000 | 0x3000) => self.ignore(),
            (Role::Sampler, 6) | (Role::Submixer, 1) => self.set_envelope(voice, rate)?,
            (Role::Sampler, 10) | (Role::Submixer, 6) => self.set_filter(voice, rate)?,
            (Role::Sampler, 11) | (Role::Submixer, 7) => drop(voice.filters.split_off(&self.read()?)),
            // The peak is always metered.
            (Role::Sampler, 9) | (Role::Submixer, 5) | (Role::Mastering, 6) => {}
            (Role::Mastering, 3) => {
                let [is_on, limit]: [u32; 2] = self.read()?;
                voice.limiter = Some([f32::from_bits(limit), 1.0]).filter(|it| is_on != 0 && it[0] > 0.0);
            }
            (Role::Mastering, 4) => voice.gains = Some(self.read()?),
            (Role::Mastering, 5) => voice.output = self.read::<u32>()? as usize,
            _ => self.ignore(),
        }
        Ok(())
    }

    fn ignore(&self) {
        let Header { rack, number, .. } = self.header;
        Process::get().warn("a sound effect is left out", format_args!("setting {number} of a rack of kind {rack:#x}"));
    }

    fn apply_common(&self, voice: &mut Voice) -> SceResult {
        fn port(voice: &mut Voice, index: u32) -> SceResult<&mut Port> {
            Ok(voice.ports.entry(bounded(index)?).or_default())
        }
        match self.header.number {
            1 => {
                let Reference { numbers: [index, count], address } = self.read()?;
                voice.matrices.insert(bounded(index)?, list(address, count)?);
            }
            number @ (2..=4) => match (number, self.read::<[u32; 2]>()?) {
                (2, [index, volume]) => port(voice, index)?.volume = f32::from_bits(volume),
                (3, [index, matrix]) => port(voice, index)?.matrix = Some(matrix),
                (_, [_, 0]) => {}
                // A port's delay.
                _ => self.ignore(),
            },
            5 => self
                .read()
                .and_then(|it: Reference| port(voice, it.numbers[0]).map(|port| port.to = Handle(it.address.0)))?,
            6 => voice.handle(self.read()?)?,
            7 => voice.callback = self.read().map(|it: [u64; 3]| (GuestFn(GuestAddr(it[0])), it[1], it[2] as u32))?,
            _ => return Err(INVALID_ID),
        }
        Ok(())
    }

    fn apply_to_sampler(&self, sampler: &mut Sampler) -> SceResult {
        match self.header.number {
            1 => {
                let [data, numbers, blocks]: [u64; 3] = self.read()?;
                let blocks: Vec<Block> = list(GuestAddr(blocks), (numbers >> 32) as u32)?;
                bounded((sampler.queue.len() + blocks.len()) as u32)?;
                let start = Ptr::<u8>::new(GuestAddr(data));
                sampler.queue.extend(blocks.into_iter().map(|block| Queued {
                    block,
                    start: start.at(block.offset),
                    laps: 0,
                }));
                sampler.is_open = numbers & 1 != 0;
            }
            // The data has moved.
            2 => {
                let [from, to]: [u64; 2] = self.read()?;
                for queued in
                    sampler.queue.iter_mut().filter(|it| it.start.addr().0.wrapping_sub(it.block.offset) == from)
                {
                    queued.start = Ptr::new(GuestAddr(to)).at(queued.block.offset);
                }
            }
            4 => self.read::<[u8; 0]>().map(|_| sampler.queue.iter_mut().for_each(|it| it.block.repeats = 0))?,
            5 => sampler.pitch = self.read::<f32>()?.max(0.0),
            _ => self.ignore(),
        }
        Ok(())
    }

    /// A point is a curve, milliseconds and a height. Every curve is drawn straight.
    fn set_envelope(&self, voice: &mut Voice, rate: u32) -> SceResult {
        let Reference { numbers: [forward, release], address } = self.read()?;
        let point = |[_, time, height]: [u32; 3]| Point {
            samples: u64::from(time) * u64::from(rate) / 1000,
            height: f32::from_bits(height),
        };
        voice.envelope.forward = list(address, bounded(forward)? + bounded(release)?)?.into_iter().map(point).collect();
        voice.envelope.release = voice.envelope.forward.split_off(forward as usize);
        Ok(())
    }

    /// After its index, place, type and channels comes either a frequency, Q and level, or five weights, which are small.
    fn set_filter(&self, voice: &mut Voice, rate: u32) -> SceResult {
        let [index, _, kind, _, values @ ..]: [u32; 9] = self.read()?;
        let values @ [hertz, q, level, ..] = values.map(f32::from_bits);
        let weights = match (kind, RESPONSES.get((kind as usize).wrapping_sub(1))) {
            (0, _) => None,
            _ if hertz.abs() < 10.0 => Some(values),
            (_, Some(&response)) => Some(Biquad::design(response, hertz / rate as f32, q, level)),
            _ => {
                self.ignore();
                None
            }
        };
        match weights {
            Some(weights) => voice.filters.entry(bounded(index)?).or_default().weights = weights,
            None => drop(voice.filters.remove(&index)),
        }
        Ok(())
    }
}

impl Voice {
    /// What is left when it is set up again: where it leads, and whom it tells.
    fn cleared(&mut self) -> Self {
        let (ports, matrices) = (std::mem::take(&mut self.ports), std::mem::take(&mut self.matrices));
        Self { ports, matrices, callback: self.callback, ..Self::new(self.role) }
    }
}

/// Other emulators read a list of commands as a list of settings, and no source says more.
#[export(also = "sceNgs2VoiceRunCommands")]
fn sceNgs2VoiceControl(process: &Process, handle: Handle, mut next: Ptr<Header>) -> SceResult {
    let mut state = STATE.lock();
    let system = state.racks.get(&Handle(handle.0 >> 32 << 32)).ok_or(INVALID_VOICE)?.system;
    let (rate, voice) = (state.systems.get(&system).ok_or(INVALID_SYSTEM)?.rate, state.voice(handle)?);
    for _ in 0..LIMIT {
        let header = next.read().map_err(|_| INVALID_ADDRESS)?;
        Setting { header, body: next.at(1).addr() }.apply(voice, rate).inspect_err(|&error| {
            if [INVALID_ID, INVALID_SIZE].contains(&error) {
                process.warn("a voice's setting is unknown", format_args!("{:02x?}", header.as_bytes()));
            }
        })?;
        if header.next == 0 {
            return Ok(());
        }
        next = Ptr::new(GuestAddr(next.addr().0.wrapping_add_signed(header.next.into())));
    }
    Err(CIRCULAR)
}
