//! The process, and what a title's own C library needs beneath it.

use parking_lot::Mutex;
use setebos_abi::{Errno, GuestAddr, GuestFn, KernelResult, Out, Ptr, SceError, Str, export};
use setebos_kernel::{Process, call_guest, library_state};

use crate::LIBRARY;

pub const PROCESS_ID: i32 = 88;

/// What the title's C library has told us, and the tables that we have lent it.
struct Runtime {
    thread_destructors: Mutex<GuestFn>,
    /// Sanitizer hooks. Each table starts with its size, and is otherwise empty: no sanitizer is loaded.
    malloc_hooks: GuestAddr,
    new_hooks: GuestAddr,
    /// A mask of the heaps in use, and their table.
    heaps: GuestAddr,
}

library_state!(Runtime, |process| {
    process.threads().at_exit(|| {
        let destructors = *Runtime::get().thread_destructors.lock();
        if !destructors.is_null() {
            call_guest(destructors, &[]);
        }
    });
    let table = |size: u64| {
        let table = process.heap().allocate(size).and_then(|table| Ok(Ptr::new(table).write(size).map(|()| table)?));
        table.unwrap_or_else(|errno| process.abort(errno))
    };
    let heaps = process.heap().allocate(8 + 64 * 8).unwrap_or_else(|errno| process.abort(errno));
    Runtime { thread_destructors: Mutex::default(), malloc_hooks: table(0x70), new_hooks: table(0x68), heaps }
});

#[export]
fn _exit(process: &Process, status: i32) -> ! {
    process.exit(status)
}

#[export]
fn getpid() -> i32 {
    PROCESS_ID
}

#[export(also = "geteuid", also = "getgid", also = "getegid")]
fn getuid() -> u32 {
    1
}

#[export]
fn getargc(process: &Process) -> usize {
    process.config().arguments.len()
}

#[export]
fn getargv(process: &Process) -> Ptr<Str> {
    process.argv()
}

#[export(object)]
fn __progname(process: &Process) -> KernelResult<GuestAddr> {
    let path = process.config().arguments.first().map_or(&[][..], Vec::as_slice);
    let name = process.heap().copy_text(path.rsplit(|&byte| byte == b'/').next().unwrap_or(path))?;
    Ok(process.heap().copy(name)?.addr())
}

/// A title's environment is empty.
#[export(object)]
fn environ(process: &Process) -> KernelResult<GuestAddr> {
    Ok(process.heap().copy(process.heap().allocate(8)?)?.addr())
}

#[export(object)]
fn __stack_chk_guard(process: &Process) -> KernelResult<GuestAddr> {
    Ok(process.heap().copy([process.threads().canary(); 2])?.addr())
}

#[export]
fn __stack_chk_fail(process: &Process) -> ! {
    process.abort("a function's stack frame has been overwritten")
}

/// How a title's C library aborts.
#[export(also = "sceKernelDebugRaiseExceptionOnReleaseMode")]
fn sceKernelDebugRaiseException(process: &Process, code: u32) -> ! {
    process.abort(format_args!("it raised the debug exception {code:#x}"))
}

/// Turns an error number into the kernel's code.
#[export]
fn sceKernelError(errno: i32) -> u32 {
    if errno == 0 { 0 } else { SceError::from(Errno(errno)).0 }
}

#[export]
fn sceKernelGetProcParam(process: &Process) -> GuestAddr {
    process.linker().executable().and_then(|module| Some(module.parameters.as_ref()?.start)).unwrap_or_default()
}

#[export]
fn sceKernelGetCompiledSdkVersion(process: &Process, out: Out<u32>) -> KernelResult {
    let in_executable = process.memory().peek_value(sceKernelGetProcParam(process) + 0x10).ok();
    out.write(in_executable.or(process.config().param.sdk_version.map(|version| (version >> 32) as u32)).unwrap_or(0))
}

/// A PlayStation 5 says yes, even to its own titles.
#[export]
fn sceKernelIsNeoMode() -> bool {
    true
}

/// This is not a PlayStation 5 Pro, and no sanitizer is loaded.
#[export(also = "sceKernelIsAddressSanitizerEnabled")]
fn sceKernelIsTrinityMode() -> bool {
    false
}

#[export]
fn sceKernelGetSanitizerMallocReplaceExternal(runtime: &Runtime) -> GuestAddr {
    runtime.malloc_hooks
}

#[export]
fn sceKernelGetSanitizerNewReplaceExternal(runtime: &Runtime) -> GuestAddr {
    runtime.new_hooks
}

/// Tells the C library where to register its heaps. The size comes first, and the two pointers at 0x10.
#[export(library = "libSceLibcInternalExt")]
fn sceLibcHeapGetTraceInfo(runtime: &Runtime, info: Ptr<u64>) -> KernelResult {
    if info.read()? < 32 {
        return Err(Errno::EINVAL);
    }
    Ok(info.at(1).write_slice(&[0, runtime.heaps.0, (runtime.heaps + 8).0])?)
}

/// The C library offers its allocator for thread-local blocks, and counts of the destructors that a module still has
/// to run. The blocks come from the system's own memory, and `_sceKernelRtldThreadAtexitIncrement` gives the counts.
#[export(also = "_sceKernelSetThreadAtexitCount", also = "_sceKernelSetThreadAtexitReport")]
fn _sceKernelRtldSetApplicationHeapAPI(_functions: GuestAddr) {}

/// Names the function that runs a thread's C++ destructors when it ends.
#[export]
fn _sceKernelSetThreadDtors(runtime: &Runtime, function: GuestFn) {
    *runtime.thread_destructors.lock() = function;
}

/// These register and drop a module's fork handlers. There is no `fork`, so none would ever run.
#[export(also = "pthread_atfork")]
fn __pthread_cxa_finalize(_module: GuestAddr) {}

/// A random UUID.
#[export]
fn sceKernelUuidCreate(out: Out<[u8; 16]>) -> KernelResult {
    let mut uuid = [0; 16];
    getrandom::fill(&mut uuid).map_err(|_| Errno::EIO)?;
    // The version is in the high bits of a little-endian field.
    (uuid[7], uuid[8]) = (uuid[7] & 0x0f | 0x40, uuid[8] & 0x3f | 0x80);
    out.write(uuid).map_err(|_| Errno::EINVAL)
}

/// A development kit's switches. A retail console has none.
#[export(offline)]
fn sceKernelGetGPI() -> u64 {
    0
}

/// A development kit's lights.
#[export(offline)]
fn sceKernelSetGPO(_lights: u64) {}

/// Writes to the debug log.
#[export]
fn sceKernelDebugOutText(process: &Process, _channel: i32, text: Str) -> KernelResult {
    process
        .files()
        .open_file(b"/dev/console", setebos_kernel::files::OpenFlags::WRITE_ONLY)?
        .write(text.bytes()?, None)
        .map(drop)
}
