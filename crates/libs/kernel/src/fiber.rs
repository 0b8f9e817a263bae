//! libSceFiber. A switch only edits the caller's frame, so no host stack belongs to a fiber, and it can move between
//! threads freely. What it needs in order to resume is kept on its own stack.

use std::mem::offset_of;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use setebos_abi::{
    Ambient, BadAddress, Export, Frame, GuestAddr, GuestFn, Out, Ptr, SavedRegisters, SceError, SceResult, Str,
    assert_size, export,
};
use setebos_cpu::FloatControl;
use setebos_kernel::{Process, Thread};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

const LIBRARY: &str = "libSceFiber";

const NULL: SceError = SceError(0x8059_0001);
const ALIGNMENT: SceError = SceError(0x8059_0002);
const RANGE: SceError = SceError(0x8059_0003);
const INVALID: SceError = SceError(0x8059_0004);
const PERMISSION: SceError = SceError(0x8059_0005);
const STATE: SceError = SceError(0x8059_0006);

const MAGIC: u32 = 0xdef1_649c;
const OPTIONS_MAGIC: u32 = 0xbb40_e64d;
/// The lowest word of a context, which an overflow overwrites.
const SENTINEL: u64 = 0x7149_f2ca_7149_f2ca;
/// What a context is filled with while its use is being measured.
const UNUSED: u64 = 0xdead_beef_dead_beef;
const SMALLEST_CONTEXT: u64 = 512;

const RUNNING: u32 = 1;
const IDLE: u32 = 2;
const FINALISED: u32 = 3;

/// The part of a `SceFiber` that we use. Sources put its size at 128 or 256 bytes.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Fiber {
    magic: u32,
    state: u32,
    entry: GuestFn,
    argument: u64,
    context: GuestAddr,
    context_size: u64,
    name: [u8; 32],
    /// Null if it starts from its entry next time.
    suspended: Ptr<Suspension>,
    measured: u64,
}

/// A call that will return when something switches back to it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Suspension {
    registers: SavedRegisters,
    floats: FloatControl,
    /// Where it wants the argument that it is resumed with.
    received: Ptr<u64>,
    /// In a thread's suspension, the fiber that the thread is running.
    current: Ptr<Fiber>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Info {
    size: u64,
    entry: GuestFn,
    argument: u64,
    context: GuestAddr,
    context_size: u64,
    name: [u8; 32],
    margin: i64,
    padding: [u8; 48],
}

assert_size!(Info, 128);

static MEASURING: AtomicU32 = AtomicU32::new(0);
static RETURNED: Export =
    Export::internal("(fiber returned)", |_| Process::get().abort("a fiber's entry function returned"));

fn field<T, F>(base: Ptr<T>, offset: usize) -> Ptr<F> {
    Ptr::new(base.addr() + offset as u64)
}

#[inline]
fn state<'a>(fiber: Ptr<Fiber>) -> SceResult<&'a AtomicU32> {
    match fiber.cast::<[u32; 2]>().atomics() {
        _ if fiber.is_null() => Err(NULL),
        _ if !fiber.addr().is_aligned(8) => Err(ALIGNMENT),
        Ok([magic, state]) if magic.load(Relaxed) == MAGIC => Ok(state),
        _ => Err(INVALID),
    }
}

#[inline]
fn claim(fiber: Ptr<Fiber>, next: u32) -> SceResult {
    state(fiber)?.compare_exchange(IDLE, next, Acquire, Relaxed).map(drop).map_err(|_| STATE)
}

/// The calling thread's suspension, while it is running a fiber.
#[inline]
fn home(thread: &Thread) -> Option<Ptr<Suspension>> {
    Some(Ptr::new(GuestAddr(thread.fiber.load(Relaxed)))).filter(|home| !home.is_null())
}

#[inline]
fn current(home: Ptr<Suspension>) -> Ptr<Ptr<Fiber>> {
    field(home, offset_of!(Suspension, current))
}

#[inline]
fn suspend(frame: &Frame, received: Ptr<u64>) -> Result<Ptr<Suspension>, BadAddress> {
    let place = Ptr::new((frame.rsp - size_of::<Suspension>() as u64).align_down(16));
    place.write(Suspension { registers: frame.save()?, floats: FloatControl::get(), received, current: Ptr::NULL })?;
    Ok(place)
}

#[inline]
fn resume(frame: &mut Frame, suspension: Ptr<Suspension>, argument: u64) -> SceResult {
    let Suspension { registers, floats, received, .. } = suspension.read()?;
    frame.restore(&registers)?;
    floats.set();
    Ok(Out(received).write_optional(argument)?)
}

/// Makes this call return into a fiber that has been claimed. One with no context runs on the thread's stack.
#[inline]
fn enter(frame: &mut Frame, home: Ptr<Suspension>, fiber: Ptr<Fiber>, argument: u64) -> SceResult {
    current(home).write(fiber)?;
    let suspended: Ptr<Suspension> = field(fiber, offset_of!(Fiber, suspended)).read()?;
    if !suspended.is_null() {
        return resume(frame, suspended, argument);
    }
    let Fiber { entry, argument: first, context, context_size, .. } = fiber.read()?;
    let rsp = if context.is_null() { home.addr() } else { context + context_size } - 8;
    Ptr::new(rsp).write(Process::get().linker().system().address(&RETURNED)?)?;
    frame.integers[..2].copy_from_slice(&[first, argument]);
    Ok(frame.restore(&SavedRegisters { rip: entry.0, rsp, preserved: [0; 6] })?)
}

/// Suspends the running fiber. From then on another thread may take it, and nothing of ours touches its stack.
#[inline]
fn leave(frame: &Frame, home: Ptr<Suspension>, received: Ptr<u64>) -> SceResult {
    let fiber = current(home).read()?;
    let context: GuestAddr = field(fiber, offset_of!(Fiber, context)).read()?;
    if !context.is_null() {
        field(fiber, offset_of!(Fiber, suspended)).write(suspend(frame, received)?)?;
        if Ptr::new(context).read() != Ok(SENTINEL) {
            let name = Str(field(fiber, offset_of!(Fiber, name))).name(31)?;
            Process::get().abort(format_args!("the fiber {name:?} has overflowed its context"));
        }
    }
    state(fiber)?.store(IDLE, Release);
    Ok(())
}

/// Checks a context and prepares it. Returns whether its use will be measured.
fn prepare_context(context: GuestAddr, size: u64) -> SceResult<bool> {
    match size {
        _ if !context.is_aligned(16) => return Err(ALIGNMENT),
        1..SMALLEST_CONTEXT => return Err(RANGE),
        0 if context.is_null() => return Ok(false),
        _ if size == 0 || !size.is_multiple_of(16) || !context.spans_guest_space(size) => return Err(INVALID),
        _ => Ptr::new(context).write(SENTINEL)?,
    }
    let measured = MEASURING.load(Relaxed) != 0;
    if measured {
        (1..size / 8).try_for_each(|index| Ptr::new(context).at(index).write(UNUSED))?;
    }
    Ok(measured)
}

#[export(also = "_sceFiberInitializeWithInternalOptionImpl")]
fn _sceFiberInitializeImpl(
    fiber: Ptr<Fiber>,
    name: Str,
    entry: GuestFn,
    argument: u64,
    context: GuestAddr,
    context_size: u64,
    options: Ptr<u32>,
) -> SceResult {
    if fiber.is_null() || name.is_null() || entry.is_null() {
        return Err(NULL);
    }
    if !fiber.addr().is_aligned(8) || !options.addr().is_aligned(8) {
        return Err(ALIGNMENT);
    }
    if options.read_optional()?.is_some_and(|magic| magic != OPTIONS_MAGIC) {
        return Err(INVALID);
    }
    let measured = prepare_context(context, context_size)?.into();
    fiber.write(Fiber {
        magic: MAGIC,
        state: IDLE,
        entry,
        argument,
        context,
        context_size,
        measured,
        ..Fiber::new_zeroed()
    })?;
    sceFiberRename(fiber, name)
}

#[export]
fn sceFiberOptParamInitialize(options: Ptr<u32>) -> SceResult {
    match options.addr() {
        GuestAddr::NULL => Err(NULL),
        address if !address.is_aligned(8) => Err(ALIGNMENT),
        _ => Ok(options.write(OPTIONS_MAGIC)?),
    }
}

#[export]
fn sceFiberFinalize(fiber: Ptr<Fiber>) -> SceResult {
    claim(fiber, FINALISED)
}

/// Runs a fiber until it, or another that it has switched to, returns to the thread.
#[export]
fn sceFiberRun(thread: &Thread, frame: &mut Frame, fiber: Ptr<Fiber>, argument: u64, received: Ptr<u64>) -> SceResult {
    state(fiber)?;
    if home(thread).is_some() {
        return Err(PERMISSION);
    }
    claim(fiber, RUNNING)?;
    let home = suspend(frame, received)?;
    thread.fiber.store(home.addr().0, Relaxed);
    enter(frame, home, fiber, argument)
}

#[export]
fn sceFiberSwitch(
    thread: &Thread,
    frame: &mut Frame,
    fiber: Ptr<Fiber>,
    argument: u64,
    received: Ptr<u64>,
) -> SceResult {
    state(fiber)?;
    let home = home(thread).ok_or(PERMISSION)?;
    claim(fiber, RUNNING)?;
    leave(frame, home, received)?;
    enter(frame, home, fiber, argument)
}

#[export]
fn sceFiberReturnToThread(thread: &Thread, frame: &mut Frame, argument: u64, received: Ptr<u64>) -> SceResult {
    let home = home(thread).ok_or(PERMISSION)?;
    leave(frame, home, received)?;
    thread.fiber.store(0, Relaxed);
    resume(frame, home, argument)
}

/// Gives a context to a fiber that was made without one.
fn attach(fiber: Ptr<Fiber>, context: GuestAddr, context_size: u64) -> SceResult {
    state(fiber)?;
    if context.is_null() || !fiber.read()?.context.is_null() {
        return Err(INVALID);
    }
    let measured = prepare_context(context, context_size)?.into();
    Ok(fiber.update(|fiber| *fiber = Fiber { context, context_size, measured, ..*fiber })?)
}

#[export]
fn _sceFiberAttachContextAndRun(
    thread: &Thread,
    frame: &mut Frame,
    fiber: Ptr<Fiber>,
    context: GuestAddr,
    size: u64,
    argument: u64,
    received: Ptr<u64>,
) -> SceResult {
    if !context.is_null() {
        attach(fiber, context, size)?;
    }
    sceFiberRun(thread, frame, fiber, argument, received)
}

#[export]
fn _sceFiberAttachContextAndSwitch(
    thread: &Thread,
    frame: &mut Frame,
    fiber: Ptr<Fiber>,
    context: GuestAddr,
    size: u64,
    argument: u64,
    received: Ptr<u64>,
) -> SceResult {
    if !context.is_null() {
        attach(fiber, context, size)?;
    }
    sceFiberSwitch(thread, frame, fiber, argument, received)
}

/// On a plain thread the answer is null. Other emulators disagree about the status then; we follow KytyPS5.
#[export]
fn sceFiberGetSelf(thread: &Thread, out: Ptr<Ptr<Fiber>>) -> SceResult {
    out.write(home(thread).map_or(Ok(Ptr::NULL), |home| current(home).read())?).map_err(|_| NULL)
}

/// The frame pointer of the code that called `sceFiberRun`.
#[export]
fn _sceFiberGetThreadFramePointerAddress(thread: &Thread, out: Ptr<u64>) -> SceResult {
    out.host(1).map_err(|_| NULL)?;
    Ok(out.write(home(thread).ok_or(PERMISSION)?.read()?.registers.preserved[1])?)
}

#[export]
fn sceFiberGetInfo(fiber: Ptr<Fiber>, out: Ptr<Info>) -> SceResult {
    state(fiber)?;
    let Fiber { entry, argument, context, context_size, name, measured, .. } = fiber.read()?;
    let untouched = || Ptr::<u64>::new(context + 8).iter((context_size / 8).saturating_sub(1));
    let margin = if measured == 0 { -1 } else { 8 * untouched()?.take_while(|&word| word == UNUSED).count() as i64 };
    out.write(Info { size: 128, entry, argument, context, context_size, name, margin, padding: [0; 48] })
        .map_err(|_| NULL)
}

#[export]
fn sceFiberRename(fiber: Ptr<Fiber>, name: Str) -> SceResult {
    state(fiber)?;
    Ok(field::<_, u8>(fiber, offset_of!(Fiber, name)).write_text(name.prefix(31).map_err(|_| NULL)?, 32)?)
}

/// Fibers that are made from now on can say how much of their context they have never used.
#[export]
fn sceFiberStartContextSizeCheck(flags: u32) -> SceResult {
    if flags == 0 {
        MEASURING.compare_exchange(0, 1, Relaxed, Relaxed).map(drop).map_err(|_| STATE)
    } else {
        Err(INVALID)
    }
}

#[export]
fn sceFiberStopContextSizeCheck() -> SceResult {
    MEASURING.compare_exchange(1, 0, Relaxed, Relaxed).map(drop).map_err(|_| STATE)
}
