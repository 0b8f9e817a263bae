//! `libSceAudioOut2`: contexts, which mix a grain of each of their ports at a time and queue it.

mod port;
mod system;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use setebos_abi::{Plain, Ptr, SceError, SceResult, assert_size, export, word};
use setebos_kernel::{Handles, Thread, library_state};
use setebos_media::{Frame, Voice};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use self::port::Port;
use crate::mixer;

const LIBRARY: &str = "libSceAudioOut2";

const INVALID_PARAMETER: SceError = SceError(0x8026_8001);
const ALREADY_INITIALIZED: SceError = SceError(0x8026_8004);
const NOT_READY: SceError = SceError(0x8026_8008);
const PORT_FULL: SceError = SceError(0x8026_8012);

/// What a console asks for with the default settings. We use none of it.
const WORK_SIZE: u64 = 0x4_5698;

word! {
    /// Any of the library's objects.
    struct Handle(u64);
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Settings {
    ports: u32,
    objects: [u32; 2],
    depth: u32,
    grain: u32,
    flags: u32,
    reserved: [u32; 10],
}

assert_size!(Settings, 64);

struct Context {
    settings: Settings,
    ports: BTreeMap<Handle, Port>,
    /// Grains that are mixed, and not yet pushed.
    mixed: Vec<Frame>,
    voice: Voice,
}

#[derive(Default)]
struct Objects {
    is_initialised: AtomicBool,
    contexts: Handles<Mutex<Context>>,
    /// Each port's context.
    ports: Handles<Handle>,
    /// Users and arrays of speakers.
    others: Handles<()>,
}

library_state!(Objects);

impl Handle {
    fn number(self) -> u32 {
        self.0.try_into().unwrap_or(0)
    }
}

impl Objects {
    fn with<R>(&self, context: Handle, work: impl FnOnce(&mut Context) -> SceResult<R>) -> SceResult<R> {
        work(&mut self.contexts.get(context.number()).ok_or(INVALID_PARAMETER)?.lock())
    }
}

impl Context {
    fn level(&self) -> u32 {
        let frames = self.mixed.len() as u64 + mixer().backlog(self.voice);
        frames.div_ceil(self.settings.grain.into()).min(self.settings.depth.into()) as u32
    }

    fn mix(&mut self) {
        let start = self.mixed.len();
        self.mixed.resize(start + self.settings.grain as usize, [0.0; 2]);
        self.ports.values_mut().for_each(|port| port.add_to(&mut self.mixed[start..]));
    }
}

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    out.write(value).map_err(|_| INVALID_PARAMETER)
}

fn read_settings(settings: Ptr<Settings>) -> SceResult<Settings> {
    settings
        .read()
        .ok()
        .filter(|it| (1..=8192).contains(&it.grain) && (1..=256).contains(&it.depth))
        .ok_or(INVALID_PARAMETER)
}

#[export]
fn sceAudioOut2Initialize(all: &Objects) -> SceResult {
    if all.is_initialised.swap(true, Ordering::AcqRel) { Err(ALREADY_INITIALIZED) } else { Ok(()) }
}

#[export]
fn sceAudioOut2ContextResetParam(out: Ptr<Settings>) -> SceResult {
    write(out, Settings { ports: 8, depth: 1, grain: 256, ..Settings::new_zeroed() })
}

#[export]
fn sceAudioOut2ContextQueryMemory(settings: Ptr<Settings>, out: Ptr<u64>) -> SceResult {
    read_settings(settings).and_then(|_| write(out, WORK_SIZE))
}

#[export]
fn sceAudioOut2ContextCreate(
    all: &Objects,
    settings: Ptr<Settings>,
    _work: u64,
    _size: u64,
    out: Ptr<Handle>,
) -> SceResult {
    let context = Context {
        settings: read_settings(settings)?,
        ports: BTreeMap::new(),
        mixed: Vec::new(),
        voice: Voice::default(),
    };
    write(out, Handle(all.contexts.insert(Mutex::new(context)).into()))
}

#[export]
fn sceAudioOut2ContextDestroy(all: &Objects, context: Handle) -> SceResult {
    let context = all.contexts.remove(context.number()).ok_or(INVALID_PARAMETER)?;
    context.lock().ports.keys().for_each(|port| drop(all.ports.remove(port.number())));
    Ok(())
}

#[export(partial = "the attributes are ignored")]
fn sceAudioOut2ContextSetAttributes(all: &Objects, context: Handle) -> SceResult {
    all.with(context, |_| Ok(()))
}

#[export]
fn sceAudioOut2ContextAdvance(all: &Objects, context: Handle) -> SceResult {
    all.with(context, |it| (it.level() < it.settings.depth).then(|| it.mix()).ok_or(NOT_READY))
}

/// Plays what has been advanced, or else one grain. If it blocks, there is room for another when it returns.
#[export]
fn sceAudioOut2ContextPush(all: &Objects, thread: &Thread, context: Handle, blocks: u32) -> SceResult {
    thread.mark_background();
    let voice = all.with(context, |context| {
        match context.mixed.is_empty() {
            true if blocks == 0 && context.level() == context.settings.depth => return Err(NOT_READY),
            true => context.mix(),
            false => {}
        }
        mixer().backlog(context.voice);
        mixer().add(&mut context.voice, &std::mem::take(&mut context.mixed));
        Ok(context.voice)
    })?;
    if blocks != 0 {
        mixer().wait_for_room(voice);
    }
    Ok(())
}

#[export]
fn sceAudioOut2ContextGetQueueLevel(all: &Objects, context: Handle, level: Ptr<u32>, room: Ptr<u32>) -> SceResult {
    let (used, depth) = all.with(context, |context| Ok((context.level(), context.settings.depth)))?;
    [(level, used), (room, depth - used)].into_iter().filter(|it| !it.0.is_null()).try_for_each(|it| write(it.0, it.1))
}
