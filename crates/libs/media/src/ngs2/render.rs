//! Makes a grain: runs each voice after those that feed it, and fills the title's buffers.

use std::collections::BTreeSet;

use setebos_abi::{GuestFn, Ptr, SceResult, export};
use setebos_kernel::{Thread, call_guest, lend_to_guest};
use setebos_media::compressed::WaveCoding;
use setebos_media::fold_down;
use wide::f32x8;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::sampler::{Milestone, Queued};
use super::voice::{Port, Role, Voice};
use super::waveform::{INVALID_TYPE, coding};
use super::*;

const MAX_BUFFERS: u32 = 64;
const BLOCK_ENDED: u32 = 1;
const BLOCK_REPEATED: u32 = 2;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Buffer {
    start: Ptr<u8>,
    size: u64,
    kind: u32,
    channels: u32,
}

/// A title's function, and what to tell it.
type Notice = (GuestFn, [u64; 8]);

/// What one channel adds to another when the title gives no matrix. More than stereo is folded down to stereo.
fn usual_level(from: usize, to: usize, [sources, targets]: [usize; 2]) -> f32 {
    match (sources, targets) {
        (1, 2..) if to < 2 => std::f32::consts::FRAC_1_SQRT_2,
        (3.., 2) => fold_down(&std::array::from_fn::<_, MAX_CHANNELS, _>(|it| f32::from(it == from))[..sources])[to],
        (_, 1) => 1.0 / sources as f32,
        _ => (from == to).into(),
    }
}

/// Adds one interleaved signal to another.
fn mix(
    source: &[f32],
    target: &mut [f32],
    channels @ [sources, targets]: [usize; 2],
    volume: f32,
    matrix: Option<&[f32]>,
) {
    for from in 0..sources {
        let row = matrix.map(|levels| &levels[from * (levels.len() / sources)..][..levels.len() / sources]);
        let level = |to| row.map_or_else(|| usual_level(from, to, channels), |row| row.get(to).copied().unwrap_or(0.0));
        let levels: [f32; MAX_CHANNELS] = std::array::from_fn(|to| if to < targets { volume * level(to) } else { 0.0 });
        let samples = source.chunks_exact(sources).map(|frame| frame[from]);
        match targets {
            2 => (target.as_chunks_mut().0.iter_mut().zip(samples)).for_each(|([left, right], sample)| {
                (*left, *right) = (*left + sample * levels[0], *right + sample * levels[1])
            }),
            MAX_CHANNELS => (target.as_chunks_mut().0.iter_mut().zip(samples)).for_each(|(frame, sample)| {
                *frame = (f32x8::from_array(*frame) + f32x8::from_array(levels) * sample).to_array()
            }),
            _ => (target.chunks_exact_mut(targets).zip(samples)).for_each(|(frame, sample)| {
                frame.iter_mut().zip(levels).for_each(|(sum, level)| *sum += sample * level)
            }),
        }
    }
}

impl State {
    /// The system's sounding voices, each after those that feed it. Those in a ring come last, in any order.
    fn order(&self, system: Handle) -> Vec<Handle> {
        let racks = self.racks.iter().filter(|(_, rack)| rack.system == system);
        let voices =
            racks.flat_map(|(rack, it)| (rack.0 + 1..).map(Handle).zip(&it.voices)).filter(|it| it.1.is_sounding());
        let (samplers, mut waiting): (Vec<_>, Vec<_>) = voices.partition(|it| it.1.role == Role::Sampler);
        let mut order = Vec::from_iter(samplers.into_iter().map(|it| it.0));
        while !waiting.is_empty() {
            let fed = BTreeSet::from_iter(waiting.iter().flat_map(|it| it.1.ports.values()).map(|port| port.to));
            let is_ring = waiting.iter().all(|it| fed.contains(&it.0));
            order.extend(waiting.extract_if(.., |it| is_ring || !fed.contains(&it.0)).map(|it| it.0));
        }
        order
    }

    fn pass_on(&mut self, source: &Voice, Port { to, volume, matrix }: Port) {
        if let Some(target) = self.voice(to).ok().filter(|it| it.role != Role::Sampler && it.is_sounding()) {
            let matrix = matrix.and_then(|index| source.matrices.get(&index)).map(Vec::as_slice);
            mix(&source.signal, &mut target.signal, [source.channels, target.channels], volume, matrix);
        }
    }

    fn render(&mut self, system: Handle, buffers: &[Buffer]) -> SceResult<Vec<Notice>> {
        let &System { grain, rate, .. } = self.systems.get(&system).ok_or(INVALID_SYSTEM)?;
        let mut outputs = Vec::from_iter(buffers.iter().map(|it| vec![0.0; (grain * it.channels) as usize]));
        let (order, mut notices, mut milestones) = (self.order(system), Vec::new(), Vec::new());
        for &handle in &order {
            let voice = self.voice(handle)?;
            voice.signal.clear();
            voice.signal.resize(grain as usize * voice.channels, 0.0);
        }
        for handle in order {
            let mut voice = std::mem::take(self.voice(handle)?);
            voice.process(rate, &mut milestones);
            voice.ports.values().for_each(|&port| self.pass_on(&voice, port));
            if let (Role::Mastering, Some(output)) = (voice.role, outputs.get_mut(voice.output)) {
                mix(&voice.signal, output, [voice.channels, buffers[voice.output].channels as usize], 1.0, None);
            }
            let (callback, argument, wanted) = voice.callback;
            notices.extend(milestones.drain(..).filter_map(
                |Milestone { queued: Queued { block, start, laps }, is_end }| {
                    let event = if is_end { BLOCK_ENDED } else { BLOCK_REPEATED };
                    let details =
                        [argument, handle.0, event.into(), block.label, start.addr().0, block.size, laps.into(), 0];
                    (wanted & event != 0 && !callback.is_null()).then_some((callback, details))
                },
            ));
            *self.voice(handle)? = voice;
        }
        for (buffer, samples) in buffers.iter().zip(outputs) {
            let Some(WaveCoding::Pcm(encoding)) = coding(buffer.kind) else { return Err(INVALID_TYPE) };
            encoding.write(samples, buffer.start.bytes_mut(buffer.size).map_err(|_| INVALID_BUFFER)?);
        }
        Ok(notices)
    }
}

/// The voices' callbacks run when the grain is done.
#[export]
fn sceNgs2SystemRender(thread: &Thread, system: Handle, buffers: Ptr<Buffer>, count: u32) -> SceResult {
    let buffers =
        Vec::from_iter(buffers.iter(count.into()).ok().filter(|_| count <= MAX_BUFFERS).ok_or(INVALID_BUFFER)?);
    buffers.iter().all(|it| (1..=MAX_CHANNELS as u32).contains(&it.channels)).then_some(()).ok_or(INVALID_CHANNELS)?;
    sceNgs2RackLock(thread)?;
    let notices = STATE.lock().render(system, &buffers);
    sceNgs2RackUnlock()?;
    for (callback, details) in notices? {
        lend_to_guest(details, |details| call_guest(callback, &[details.addr().0]));
    }
    Ok(())
}
