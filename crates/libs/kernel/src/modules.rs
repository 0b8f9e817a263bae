//! Modules that a title loads itself, and what unwinders ask about any module.

use std::sync::Arc;

use setebos_abi::{Errno, GuestAddr, KernelResult, Nid, Out, Ptr, Str, assert_size, export};
use setebos_kernel::Process;
use setebos_kernel::files::MAX_PATH;
use setebos_kernel::linker::{Cause, LoadedModule, ModuleHandle};
use setebos_memory::Protection;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use crate::LIBRARY;

#[export]
fn sceKernelLoadStartModule(
    process: &Process,
    path: Str,
    size: u64,
    arguments: GuestAddr,
    flags: u32,
    _options: GuestAddr,
    result: Out<i32>,
) -> KernelResult<ModuleHandle> {
    if flags != 0 {
        return Err(Errno::EINVAL);
    }
    let path = process.files().absolute(path.prefix(MAX_PATH as u64 + 1)?)?;
    let module = process.linker().load_library(&path).map_err(|error| {
        // Titles probe for optional modules, so a missing file is no news.
        if !matches!(error.cause, Cause::Unreadable(Errno::ENOENT)) {
            process.warn(&format!("unusable {path}"), &error);
        }
        Errno::from(&error)
    })?;
    result.write_optional(process.linker().open(&module, (size, arguments)).unwrap_or(0))?;
    Ok(module.handle)
}

#[export]
fn sceKernelStopUnloadModule(
    process: &Process,
    handle: ModuleHandle,
    size: u64,
    arguments: GuestAddr,
    flags: u32,
    _options: GuestAddr,
    result: Out<i32>,
) -> KernelResult {
    if flags == 0 {
        result.write_optional(process.linker().close(handle, (size, arguments))?)
    } else {
        Err(Errno::EINVAL)
    }
}

/// Looks only in the one module, so that two plug-ins can export the same name.
#[export]
fn sceKernelDlsym(process: &Process, handle: ModuleHandle, name: Str, out: Out<GuestAddr>) -> KernelResult {
    out.write(module(process, handle)?.export(Nid::of(name.bytes()?)).ok_or(Errno::ESRCH)?)
}

#[export]
fn sceKernelGetModuleList(process: &Process, list: Ptr<ModuleHandle>, room: u64, count: Out<u64>) -> KernelResult {
    let handles: Vec<_> = process.linker().modules().iter().map(|module| module.handle).collect();
    if handles.len() as u64 > room {
        return Err(Errno::ENOMEM);
    }
    list.write_slice(&handles)?;
    count.write(handles.len() as u64)
}

fn module(process: &Process, handle: ModuleHandle) -> KernelResult<Arc<LoadedModule>> {
    process.linker().module(handle).ok_or(Errno::ESRCH)
}

fn module_at(process: &Process, address: GuestAddr) -> KernelResult<Arc<LoadedModule>> {
    process.linker().module_at(address).ok_or(Errno::ESRCH)
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    size: u64,
    name: [u8; 256],
}

impl Header {
    fn of<T>(module: &LoadedModule) -> Self {
        let (mut name, length) = ([0; 256], module.name.len().min(255));
        name[..length].copy_from_slice(&module.name.as_bytes()[..length]);
        Self { size: size_of::<T>() as u64, name }
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct SegmentInfo {
    address: GuestAddr,
    size: u32,
    protection: u32,
}

/// Up to four segments that the title can touch, and how many.
fn segments(module: &LoadedModule) -> ([SegmentInfo; 4], u32) {
    let (mut all, mut count) = ([SegmentInfo::new_zeroed(); 4], 0);
    for (info, segment) in all.iter_mut().zip(module.segments.iter().filter(|it| it.protection != Protection::empty()))
    {
        let size = (segment.range.end - segment.range.start) as u32;
        (*info, count) =
            (SegmentInfo { address: segment.range.start, size, protection: segment.protection.bits() }, count + 1);
    }
    (all, count)
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct ModuleInfo {
    header: Header,
    segments: [SegmentInfo; 4],
    segment_count: u32,
    fingerprint: [u8; 20],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct ExtendedInfo {
    header: Header,
    handle: ModuleHandle,
    tls_id: u32,
    tls_template: GuestAddr,
    tls_template_size: u32,
    tls_size: u32,
    tls_offset: u32,
    tls_align: u32,
    init: GuestAddr,
    fini: GuestAddr,
    reserved: [u64; 2],
    unwind_index: GuestAddr,
    unwind_frames: GuestAddr,
    unwind_index_size: u32,
    unwind_frames_size: u32,
    segments: [SegmentInfo; 4],
    segment_count: u32,
    references: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct UnwindInfo {
    header: Header,
    index: GuestAddr,
    frames: GuestAddr,
    frames_size: u64,
    code: GuestAddr,
    code_size: u64,
}

assert_size!(ModuleInfo, 352);
assert_size!(ExtendedInfo, 424);
assert_size!(UnwindInfo, 304);

/// The title says first how much room it has.
fn check_room<T>(out: Ptr<T>) -> KernelResult {
    if out.cast::<u64>().read()? < size_of::<T>() as u64 { Err(Errno::EINVAL) } else { Ok(()) }
}

#[export]
fn sceKernelGetModuleInfo(process: &Process, handle: ModuleHandle, out: Ptr<ModuleInfo>) -> KernelResult {
    check_room(out)?;
    let module = module(process, handle)?;
    let (segments, segment_count) = segments(&module);
    Ok(out.write(ModuleInfo {
        header: Header::of::<ModuleInfo>(&module),
        segments,
        segment_count,
        fingerprint: [0; 20],
    })?)
}

#[export]
fn sceKernelGetModuleInfoFromAddr(
    process: &Process,
    address: GuestAddr,
    _flags: i32,
    out: Out<ExtendedInfo>,
) -> KernelResult {
    let module = module_at(process, address)?;
    let ((segments, segment_count), (tls_id, template, tls_size)) =
        (segments(&module), module.thread_locals().unwrap_or_default());
    let (index, frames) = module.unwind.clone().map(|tables| (tables.index, tables.frames)).unwrap_or_default();
    out.write(ExtendedInfo {
        header: Header::of::<ExtendedInfo>(&module),
        handle: module.handle,
        tls_id: tls_id as u32,
        tls_template: template.start,
        tls_template_size: (template.end - template.start) as u32,
        tls_size: tls_size as u32,
        init: module.init.unwrap_or_default().0,
        fini: module.fini.unwrap_or_default().0,
        unwind_index: index.start,
        unwind_frames: frames.start,
        unwind_index_size: (index.end - index.start) as u32,
        unwind_frames_size: (frames.end - frames.start) as u32,
        segments,
        segment_count,
        references: 1,
        ..ExtendedInfo::new_zeroed()
    })
}

#[export(also = "sceSysmoduleGetModuleInfoForUnwind")]
fn sceKernelGetModuleInfoForUnwind(
    process: &Process,
    address: GuestAddr,
    flags: u32,
    out: Ptr<UnwindInfo>,
) -> KernelResult {
    check_room(out)?;
    if flags > 2 {
        return Err(Errno::EINVAL);
    }
    let module = module_at(process, address)?;
    let (index, frames) = module.unwind.clone().map(|tables| (tables.index, tables.frames)).unwrap_or_default();
    let code = module
        .segments
        .iter()
        .find(|it| it.protection.contains(Protection::EXECUTE))
        .map_or(&module.range, |it| &it.range);
    Ok(out.write(UnwindInfo {
        header: Header::of::<UnwindInfo>(&module),
        index: index.start,
        frames: frames.start,
        frames_size: frames.end - frames.start,
        code: code.start,
        code_size: code.end - code.start,
    })?)
}

/// Whether an address is in the code of the module that `info` describes. The C library asks so as to run only that
/// module's exit handlers.
#[export]
fn __elf_phdr_match_addr(process: &Process, info: Ptr<ExtendedInfo>, address: GuestAddr) -> bool {
    info.read().is_ok_and(|info| module(process, info.handle).is_ok_and(|module| module.is_code(address)))
}

/// Keeps the module that holds an address loaded until a thread's destructor has run.
#[export]
fn _sceKernelRtldThreadAtexitIncrement(process: &Process, address: GuestAddr) {
    process.linker().module_at(address).inspect(|module| module.pin(1));
}

#[export]
fn _sceKernelRtldThreadAtexitDecrement(process: &Process, address: GuestAddr) {
    process.linker().module_at(address).inspect(|module| module.pin(-1));
}
