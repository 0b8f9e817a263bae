//! `libSceNgs2`, a synthesiser: systems, their racks of voices, and the memory that a title lends them.

mod control;
mod geometry;
mod render;
mod sampler;
mod voice;
mod waveform;

use std::collections::BTreeMap;

use parking_lot::Mutex;
use setebos_abi::{Ambient, GuestFn, Plain, Ptr, SceError, SceResult, assert_size, export, word};
use setebos_kernel::{Monitor, Process, Thread, Wait, call_guest, lend_to_guest};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use self::voice::{Role, Voice};

const LIBRARY: &str = "libSceNgs2";

const INVALID_GRAIN: SceError = SceError(0x804a_0051);
const INVALID_CHANNELS: SceError = SceError(0x804a_0052);
const INVALID_OUT_ADDRESS: SceError = SceError(0x804a_0053);
const INVALID_OPTION: SceError = SceError(0x804a_0080);
const INVALID_MAX_VOICES: SceError = SceError(0x804a_0103);
const INVALID_RATE: SceError = SceError(0x804a_0201);
const INVALID_BUFFER: SceError = SceError(0x804a_0206);
const INVALID_ALLOCATOR: SceError = SceError(0x804a_020a);
const INVALID_SYSTEM: SceError = SceError(0x804a_0230);
const INVALID_RACK_ID: SceError = SceError(0x804a_0260);
const INVALID_RACK: SceError = SceError(0x804a_0261);
const INVALID_VOICE: SceError = SceError(0x804a_0300);
const INVALID_VOICE_INDEX: SceError = SceError(0x804a_0302);
const INVALID_OPERATION: SceError = SceError(0x804a_030f);

const MAX_CHANNELS: usize = 8;
const MAX_VOICES: u32 = 4096;
const GRAINS: std::ops::RangeInclusive<u32> = 1..=8192;
/// What each object asks for. We use none of it.
const WORK_SIZE: u64 = 0x1000;

word! {
    /// A system or a rack has a number in the high half. A voice adds its index, and one, to its rack.
    struct Handle(u64);
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Loan {
    start: u64,
    size: u64,
    reserved: [u64; 5],
    argument: u64,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Allocator {
    allocate: GuestFn,
    free: GuestFn,
    argument: u64,
}

/// A loan, and the function that takes it back, if the title does not.
type Memory = (Loan, GuestFn);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Options {
    own_size: u64,
    name_and_scheduler: [u64; 12],
    flags: u32,
    longest_grain: u32,
    grain: u32,
    rate: u32,
    reserved: [u32; 6],
}

assert_size!(Options, 144);

struct System {
    grain: u32,
    rate: u32,
    memory: Memory,
}

struct Rack {
    system: Handle,
    voices: Vec<Voice>,
    memory: Memory,
}

struct State {
    issued: u64,
    systems: BTreeMap<Handle, System>,
    racks: BTreeMap<Handle, Rack>,
}

static STATE: Mutex<State> = Mutex::new(State { issued: 0, systems: BTreeMap::new(), racks: BTreeMap::new() });

impl State {
    fn issue(&mut self, out: Ptr<Handle>) -> SceResult<Handle> {
        self.issued += 1;
        write(out, Handle(self.issued << 32)).map(|()| Handle(self.issued << 32))
    }

    fn voice(&mut self, handle: Handle) -> SceResult<&mut Voice> {
        let rack = self.racks.get_mut(&Handle(handle.0 >> 32 << 32)).ok_or(INVALID_VOICE)?;
        rack.voices.get_mut((handle.0 as u32).wrapping_sub(1) as usize).ok_or(INVALID_VOICE)
    }
}

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    out.write(value).map_err(|_| INVALID_OUT_ADDRESS)
}

fn lent(loan: Ptr<Loan>) -> SceResult<Memory> {
    Ok((loan.read().map_err(|_| INVALID_BUFFER)?, GuestFn::default()))
}

fn allocated(allocator: Ptr<Allocator>) -> SceResult<Memory> {
    let allocator = allocator.read().ok().filter(|it| !it.allocate.is_null()).ok_or(INVALID_ALLOCATOR)?;
    lend_to_guest(
        Loan { size: WORK_SIZE, argument: allocator.argument, ..Loan::new_zeroed() },
        |loan| match call_guest(allocator.allocate, &[loan.addr().0]) as i32 {
            error @ ..0 => Err(SceError(error as u32)),
            _ => lent(loan).map(|(loan, _)| (loan, allocator.free)),
        },
    )
}

fn give_back((loan, free): Memory, out: Ptr<Loan>) -> SceResult {
    if !free.is_null() {
        lend_to_guest(loan, |loan| call_guest(free, &[loan.addr().0]));
    }
    if out.is_null() { Ok(()) } else { write(out, loan) }
}

fn usual_options() -> Options {
    Options { own_size: 144, longest_grain: 512, grain: 256, rate: 48_000, ..Options::new_zeroed() }
}

#[export]
fn sceNgs2SystemResetOption(out: Ptr<Options>) -> SceResult {
    write(out, usual_options())
}

#[export]
fn sceNgs2SystemQueryBufferSize(_options: u64, out: Ptr<Loan>) -> SceResult {
    write(out, Loan { size: WORK_SIZE, ..Loan::new_zeroed() })
}

fn create_system(options: Ptr<Options>, memory: impl FnOnce() -> SceResult<Memory>, out: Ptr<Handle>) -> SceResult {
    let Options { grain, rate, .. } =
        options.read_optional().map_err(|_| INVALID_OPTION)?.unwrap_or_else(usual_options);
    GRAINS.contains(&grain).then_some(()).ok_or(INVALID_GRAIN)?;
    (8000..=192_000).contains(&rate).then_some(()).ok_or(INVALID_RATE)?;
    let (system, mut state) = (System { grain, rate, memory: memory()? }, STATE.lock());
    state.issue(out).map(|handle| _ = state.systems.insert(handle, system))
}

#[export]
fn sceNgs2SystemCreate(options: Ptr<Options>, loan: Ptr<Loan>, out: Ptr<Handle>) -> SceResult {
    create_system(options, || lent(loan), out)
}

#[export]
fn sceNgs2SystemCreateWithAllocator(options: Ptr<Options>, allocator: Ptr<Allocator>, out: Ptr<Handle>) -> SceResult {
    create_system(options, || allocated(allocator), out)
}

#[export]
fn sceNgs2SystemDestroy(system: Handle, out: Ptr<Loan>) -> SceResult {
    let memory = STATE.lock().systems.remove(&system).ok_or(INVALID_SYSTEM)?.memory;
    let racks = Vec::from_iter(STATE.lock().racks.extract_if(.., |_, rack| rack.system == system));
    racks.into_iter().try_for_each(|(_, rack)| give_back(rack.memory, Ptr::NULL)).and(give_back(memory, out))
}

#[export]
fn sceNgs2SystemSetGrainSamples(system: Handle, grain: u32) -> SceResult {
    let grain = Some(grain).filter(|grain| GRAINS.contains(grain)).ok_or(INVALID_GRAIN)?;
    STATE.lock().systems.get_mut(&system).map(|system| system.grain = grain).ok_or(INVALID_SYSTEM)
}

#[export]
fn sceNgs2RackQueryBufferSize(kind: u32, _options: u64, out: Ptr<Loan>) -> SceResult {
    Role::of(kind).ok_or(INVALID_RACK_ID).and_then(|_| sceNgs2SystemQueryBufferSize(0, out))
}

/// Of the options, only the number of voices matters: all else is as large as the title needs.
fn create_rack(
    system: Handle,
    kind: u32,
    options: Ptr<[u32; 21]>,
    memory: impl FnOnce() -> SceResult<Memory>,
    out: Ptr<Handle>,
) -> SceResult {
    let role = Role::of(kind).ok_or(INVALID_RACK_ID)?;
    let count = options
        .read_optional()
        .map_err(|_| INVALID_OPTION)?
        .map_or(if role == Role::Sampler { 256 } else { 1 }, |it| it[20]);
    (1..=MAX_VOICES).contains(&count).then_some(()).ok_or(INVALID_MAX_VOICES)?;
    STATE.lock().systems.get(&system).ok_or(INVALID_SYSTEM)?;
    if !matches!(kind, 0x1000 | 0x2000 | 0x3000) {
        Process::get()
            .warn("a sound effect is left out", format_args!("racks of kind {kind:#x} pass their sound on unchanged"));
    }
    let (rack, mut state) =
        (Rack { system, voices: (0..count).map(|_| Voice::new(role)).collect(), memory: memory()? }, STATE.lock());
    state.issue(out).map(|handle| drop(state.racks.insert(handle, rack)))
}

#[export]
fn sceNgs2RackCreate(
    system: Handle,
    kind: u32,
    options: Ptr<[u32; 21]>,
    loan: Ptr<Loan>,
    out: Ptr<Handle>,
) -> SceResult {
    create_rack(system, kind, options, || lent(loan), out)
}

#[export]
fn sceNgs2RackCreateWithAllocator(
    system: Handle,
    kind: u32,
    options: Ptr<[u32; 21]>,
    allocator: Ptr<Allocator>,
    out: Ptr<Handle>,
) -> SceResult {
    create_rack(system, kind, options, || allocated(allocator), out)
}

#[export]
fn sceNgs2RackDestroy(rack: Handle, out: Ptr<Loan>) -> SceResult {
    let memory = STATE.lock().racks.remove(&rack).ok_or(INVALID_RACK)?.memory;
    give_back(memory, out)
}

#[export]
fn sceNgs2RackGetVoiceHandle(rack: Handle, index: u32, out: Ptr<Handle>) -> SceResult {
    STATE.lock().racks.get(&rack).ok_or(INVALID_RACK)?.voices.get(index as usize).ok_or(INVALID_VOICE_INDEX)?;
    write(out, Handle(rack.0 + u64::from(index) + 1))
}

/// The thread that keeps rendering out, and how many times it has asked to.
static HOLDER: Monitor<(u64, u32)> = Monitor::new((0, 0));

#[export(also = "sceNgs2SystemLock")]
fn sceNgs2RackLock(thread: &Thread) -> SceResult {
    let me = std::ptr::from_ref(thread).addr() as u64;
    let take = move |holder: &mut (u64, u32)| (holder.1 == 0 || holder.0 == me).then(|| *holder = (me, holder.1 + 1));
    Ok(HOLDER.wait(thread, &Wait::new("the synthesiser"), take)?)
}

#[export(also = "sceNgs2SystemUnlock")]
fn sceNgs2RackUnlock() -> SceResult {
    HOLDER.update(|holder| holder.1.checked_sub(1).map(|count| holder.1 = count)).ok_or(INVALID_OPERATION)
}
