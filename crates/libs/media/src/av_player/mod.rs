//! `libSceAvPlayer`: plays a movie into a title's memory. Each player has a thread, which decodes and sends events.

mod control;
mod frames;
mod source;
mod worker;

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use setebos_abi::{Ambient, GuestFn, Ptr, SceError, SceResult, Str, export, word};
use setebos_kernel::files::MAX_PATH;
use setebos_kernel::thread::Attributes;
use setebos_kernel::{Handles, Monitor, Process, Thread, library_state};
use setebos_media::ffmpeg::{self, Container, Source, Track, TrackKind};
use setebos_media::movie::Projector;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use self::frames::{Allocator, Ring};
use self::source::{File, FileCallbacks};
use crate::warn;

const LIBRARY: &str = "libSceAvPlayer";

const INVALID_PARAMETER: SceError = SceError(0x806a_0001);
const FAILED: SceError = SceError(0x806a_0002);
const NO_MEMORY: SceError = SceError(0x806a_0003);
const NOT_SUPPORTED: SceError = SceError(0x806a_0004);

const SOUND_BUFFERS: usize = 8;

word! {
    /// To the title it is an opaque pointer.
    struct Handle(u64);
}

/// Its number, and a warning's code.
#[derive(Clone, Copy)]
struct Event(u32, u32);

impl Event {
    const STOPPED: Self = Self(1, 0);
    const READY: Self = Self(2, 0);
    const PLAYING: Self = Self(3, 0);
    const PAUSED: Self = Self(4, 0);
    const LOOPED: Self = Self(0x20, 0x806a_00a1);
    const JUMPED: Self = Self(0x20, 0x806a_00a3);
}

/// What both forms of the settings start with.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Callbacks {
    memory: Allocator,
    files: FileCallbacks,
    listener: u64,
    /// `void callback(listener, event, source, details)`.
    on_event: GuestFn,
}

#[derive(Default)]
struct State {
    file: Option<Arc<File>>,
    tracks: Vec<Track>,
    /// The tracks of the picture and of the sound.
    enabled: [Option<usize>; 2],
    /// While it is playing or paused.
    projector: Option<Projector>,
    /// Changes whenever decoding must start again, at `origin`.
    run: u64,
    origin: f64,
    /// How many times it has gone back to its start in this run.
    laps: u32,
    /// The sides that have reached the end of the file.
    exhausted: [bool; 2],
    loops: bool,
    is_paused: bool,
    speed: f64,
    is_unsynchronised: bool,
    /// Whether sizes are exact, as with the second software decoder, or whole macroblocks.
    has_exact_sizes: bool,
    events: VecDeque<Event>,
    is_closed: bool,
}

struct Player {
    callbacks: Callbacks,
    starts_itself: bool,
    state: Monitor<State>,
    rings: [Mutex<Ring>; 2],
    worker: Arc<Thread>,
}

#[derive(Default)]
struct Players(Handles<Player>);

library_state!(Players);

impl Handle {
    fn player(self) -> SceResult<Arc<Player>> {
        u32::try_from(self.0).ok().and_then(|handle| Players::get().0.get(handle)).ok_or(INVALID_PARAMETER)
    }

    fn with<R>(self, work: impl FnOnce(&mut State) -> SceResult<R>) -> SceResult<R> {
        self.player()?.state.update(work)
    }
}

impl State {
    /// In seconds.
    fn duration(&self) -> f64 {
        self.enabled.iter().flatten().map(|&index| self.tracks[index].duration).fold(0.0, f64::max)
    }

    fn side_of(&self, track: usize) -> Option<usize> {
        match self.tracks.get(track)?.kind {
            TrackKind::Video { .. } => Some(0),
            TrackKind::Audio { .. } => Some(1),
            TrackKind::Other => None,
        }
    }
}

fn create(callbacks: Callbacks, pictures: i32, starts_itself: u8) -> SceResult<Handle> {
    callbacks.memory.is_whole().then_some(()).ok_or(INVALID_PARAMETER)?;
    let prepared = Process::get().threads().prepare(Attributes::default(), "AvPlayer", None).map_err(|_| NO_MEMORY)?;
    let player = Arc::new(Player {
        callbacks,
        starts_itself: starts_itself != 0,
        state: Monitor::new(State { speed: 1.0, ..State::default() }),
        rings: [pictures.clamp(2, 16) as usize, SOUND_BUFFERS].map(|count| Ring::new(count).into()),
        worker: prepared.thread().clone(),
    });
    let own = player.clone();
    prepared.start(move || worker::run(&own)).map_err(|_| NO_MEMORY)?;
    Ok(Handle(Players::get().0.insert(player).into()))
}

#[export]
fn sceAvPlayerInit(settings: Ptr<Callbacks>) -> Handle {
    let read = || Some((settings.read().ok()?, settings.at(1).cast::<[i32; 4]>().read().ok()?));
    read()
        .and_then(|(callbacks, [.., pictures, starts])| create(callbacks, pictures, starts as u8).ok())
        .unwrap_or(Handle(0))
}

/// These settings start with their size, and describe nine threads before the number of pictures.
#[export]
fn sceAvPlayerInitEx(settings: Ptr<u8>, out: Ptr<Handle>) -> SceResult {
    let read = || {
        Some((settings.at(8).cast().read().ok()?, settings.at(552).cast().read().ok()?, settings.at(116).read().ok()?))
    };
    let (callbacks, pictures, starts) = read().filter(|_| out.host(1).is_ok()).ok_or(INVALID_PARAMETER)?;
    out.write(create(callbacks, pictures, starts)?).map_err(|_| INVALID_PARAMETER)
}

/// The third word chooses the decoder of pictures.
#[export]
fn sceAvPlayerPostInit(handle: Handle, settings: Ptr<[u32; 3]>) -> SceResult {
    let [.., decoder] = settings.read().map_err(|_| INVALID_PARAMETER)?;
    handle.player().map(|player| player.state.update(|state| state.has_exact_sizes = decoder == 1))
}

/// Without FFmpeg, a movie has no tracks, and ends as soon as it is ready.
fn add_source(handle: Handle, path: &[u8]) -> SceResult {
    let player = handle.player()?;
    if path.len() > MAX_PATH {
        return Err(INVALID_PARAMETER);
    }
    player.state.read(|state| state.file.is_none()).then_some(()).ok_or(FAILED)?;
    let file = Arc::new(File::open(player.callbacks.files, path).ok_or(FAILED)?);
    let tracks = match Container::open(file.clone() as Arc<dyn Source>).inspect_err(|&error| warn("a movie", error)) {
        Ok(container) => container.tracks(),
        Err(ffmpeg::Error::Absent) => Vec::new(),
        Err(_) => return Err(FAILED),
    };
    player.state.update(|state| {
        (state.file, state.tracks) = (Some(file), tracks);
        state.events.push_back(Event::READY);
        if player.starts_itself || state.tracks.is_empty() { state.start(0.0) } else { Ok(()) }
    })
}

#[export]
fn sceAvPlayerAddSource(handle: Handle, path: Str) -> SceResult {
    add_source(handle, path.prefix(MAX_PATH as u64 + 1).map_err(|_| INVALID_PARAMETER)?)
}

#[export]
fn sceAvPlayerAddSourceEx(handle: Handle, _kind: u32, details: Ptr<Str>) -> SceResult {
    let length = details.at(1).cast::<u32>().read().map(|length| u64::from(length).min(MAX_PATH as u64 + 1));
    add_source(handle, length.and_then(|length| details.read()?.prefix(length)).map_err(|_| INVALID_PARAMETER)?)
}

#[export]
fn sceAvPlayerClose(thread: &Thread, handle: Handle) -> SceResult {
    let player = handle.player()?;
    Players::get().0.remove(handle.0 as u32);
    // The file is closed by the title's callback, so it must not be dropped under the lock.
    let file = player.state.update(|state| {
        (state.is_closed, state.projector) = (true, None);
        state.file.take()
    });
    _ = if thread.id() == player.worker.id() {
        player.worker.detach()
    } else {
        player.worker.join(thread, None).map(drop)
    };
    drop(file);
    player.free_buffers();
    Ok(())
}

/// The library has nothing to log.
#[export]
fn sceAvPlayerSetLogCallback() {}

#[export(offline)]
fn sceAvPlayerSetAvailableBandwidth(handle: Handle) -> SceResult {
    handle.player().map(drop)
}
