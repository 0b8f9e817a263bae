//! `libScePlayGo`: a title is installed in chunks. Here every chunk that it has is installed, and no other exists.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Plain, Ptr, SceError, SceResult, export, word};
use setebos_kernel::{Process, library_state};

const LIBRARY: &str = "libScePlayGo";

const NOT_INITIALIZED: SceError = SceError(0x80b2_0005);
const ALREADY_INITIALIZED: SceError = SceError(0x80b2_0006);
const BAD_HANDLE: SceError = SceError(0x80b2_0009);
const BAD_POINTER: SceError = SceError(0x80b2_000a);
const BAD_SIZE: SceError = SceError(0x80b2_000b);
const BAD_CHUNK_ID: SceError = SceError(0x80b2_000c);
const BAD_SPEED: SceError = SceError(0x80b2_000d);
const BAD_LOCUS: SceError = SceError(0x80b2_0010);
const BAD_OPTIONAL_TYPE: SceError = SceError(0x80b2_0024);

const LOCAL_FAST: u8 = 3;
const FULL_SPEED: u32 = 2;
const MAX_CHUNKS: u16 = 1000;

word! {
    struct Handle(i32);
    struct Chunk(u16);
}

const HANDLE: Handle = Handle(1);

struct PlayGo {
    chunks: BTreeSet<Chunk>,
    /// None until the library is initialised.
    choices: Mutex<Option<Choices>>,
}

struct Choices {
    speed: u32,
    languages: u64,
}

library_state!(PlayGo, |process| PlayGo { chunks: chunks(process), choices: Mutex::default() });

/// From the table in `sce_sys`, else from the list that it was made from. There is always a chunk 0.
fn chunks(process: &Process) -> BTreeSet<Chunk> {
    let read = |path: &str| {
        let mut bytes = Vec::new();
        let path = process.files().host_path(path.as_bytes()).ok().filter(|path| path.is_file())?;
        File::open(path).ok()?.take(16 << 20).read_to_end(&mut bytes).ok().map(|_| bytes)
    };
    let counted = || match read("/app0/sce_sys/playgo-chunk.dat")?[..] {
        [b'p', b'l', b'g', _, _, _, _, _, _, _, low, high, ..] => Some((0..u16::from_le_bytes([low, high])).collect()),
        _ => None,
    };
    let listed = || {
        let text = read("/app0/playgo-chunkdefs.xml").or_else(|| read("/app0/sce_sys/playgo-chunkdefs.xml"))?;
        let id = |tag: &str| tag.split('>').next()?.split("id=").nth(1)?.split(['"', '\'']).nth(1)?.parse().ok();
        Some(String::from_utf8_lossy(&text).split("<chunk ").skip(1).filter_map(id).collect())
    };
    let ids: Vec<u16> = counted().or_else(listed).unwrap_or_default();
    ids.into_iter().chain([0]).filter(|&id| id < MAX_CHUNKS).map(Chunk).collect()
}

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    crate::write(out, value, BAD_POINTER)
}

fn entries<T: Plain>(first: Ptr<T>, count: u32) -> SceResult<impl Iterator<Item = T>> {
    let entries = first.iter(count.into()).map_err(|_| BAD_POINTER)?;
    if count == 0 { Err(BAD_SIZE) } else { Ok(entries) }
}

fn check_locus(locus: u8) -> SceResult {
    if matches!(locus, 0 | 2 | LOCAL_FAST) { Ok(()) } else { Err(BAD_LOCUS) }
}

impl PlayGo {
    fn with<T>(&self, handle: Handle, work: impl FnOnce(&mut Choices) -> T) -> SceResult<T> {
        let mut choices = self.choices.lock();
        let choices = choices.as_mut().ok_or(NOT_INITIALIZED)?;
        if handle == HANDLE { Ok(work(choices)) } else { Err(BAD_HANDLE) }
    }

    fn check_chunk(&self, chunk: Chunk) -> SceResult {
        if self.chunks.contains(&chunk) { Ok(()) } else { Err(BAD_CHUNK_ID) }
    }

    fn check(&self, handle: Handle, chunks: Ptr<Chunk>, count: u32) -> SceResult {
        self.with(handle, |_| ())?;
        entries(chunks, count)?.try_for_each(|chunk| self.check_chunk(chunk))
    }
}

#[export]
fn scePlayGoInitialize(state: &PlayGo, work_memory: GuestAddr) -> SceResult {
    match &mut *state.choices.lock() {
        _ if work_memory.is_null() => Err(BAD_POINTER),
        Some(_) => Err(ALREADY_INITIALIZED),
        choices => {
            *choices = Some(Choices { speed: FULL_SPEED, languages: u64::MAX });
            Ok(())
        }
    }
}

#[export]
fn scePlayGoTerminate(state: &PlayGo) -> SceResult {
    state.choices.lock().take().map(drop).ok_or(NOT_INITIALIZED)
}

#[export]
fn scePlayGoOpen(state: &PlayGo, out: Ptr<Handle>, _options: GuestAddr) -> SceResult {
    write(out, state.with(HANDLE, |_| HANDLE)?)
}

#[export]
fn scePlayGoClose(state: &PlayGo, handle: Handle) -> SceResult {
    state.with(handle, |_| ())
}

/// With no array, it counts them.
#[export(also = "scePlayGoGetInstallChunkId")]
fn scePlayGoGetChunkId(state: &PlayGo, handle: Handle, out: Ptr<Chunk>, room: u32, count: Ptr<u32>) -> SceResult {
    let mut chunks: Vec<_> = state.with(handle, |_| state.chunks.iter().copied().collect())?;
    if !out.is_null() {
        chunks.truncate(room as usize);
        out.write_slice(&chunks).map_err(|_| BAD_POINTER)?;
    }
    write(count, chunks.len() as u32)
}

#[export]
fn scePlayGoGetLocus(state: &PlayGo, handle: Handle, chunks: Ptr<Chunk>, count: u32, out: Ptr<u8>) -> SceResult {
    state.check(handle, chunks, count)?;
    (0..count.into()).try_for_each(|index| write(out.at(index), LOCAL_FAST))
}

/// What is installed and the total. Both count chunks, since their sizes are not known.
#[export]
fn scePlayGoGetProgress(
    state: &PlayGo,
    handle: Handle,
    chunks: Ptr<Chunk>,
    count: u32,
    out: Ptr<[u64; 2]>,
) -> SceResult {
    state.check(handle, chunks, count).and_then(|()| write(out, [count.into(); 2]))
}

#[export]
fn scePlayGoGetEta(state: &PlayGo, handle: Handle, chunks: Ptr<Chunk>, count: u32, out: Ptr<i64>) -> SceResult {
    state.check(handle, chunks, count).and_then(|()| write(out, 0))
}

#[export]
fn scePlayGoPrefetch(state: &PlayGo, handle: Handle, chunks: Ptr<Chunk>, count: u32, locus: u8) -> SceResult {
    state.check(handle, chunks, count).and(check_locus(locus))
}

#[export]
fn scePlayGoGetToDoList(state: &PlayGo, handle: Handle, _out: GuestAddr, _room: u32, count: Ptr<u32>) -> SceResult {
    write(count, state.with(handle, |_| 0)?)
}

/// Each entry is a chunk and a locus. All that it can ask for is done already.
#[export]
fn scePlayGoSetToDoList(state: &PlayGo, handle: Handle, list: Ptr<[u16; 2]>, count: u32) -> SceResult {
    state.with(handle, |_| ())?;
    entries(list, count)?.try_for_each(|[chunk, locus]| state.check_chunk(Chunk(chunk)).and(check_locus(locus as u8)))
}

#[export]
fn scePlayGoGetInstallSpeed(state: &PlayGo, handle: Handle, out: Ptr<u32>) -> SceResult {
    write(out, state.with(handle, |choices| choices.speed)?)
}

#[export]
fn scePlayGoSetInstallSpeed(state: &PlayGo, handle: Handle, speed: u32) -> SceResult {
    if speed > FULL_SPEED { Err(BAD_SPEED) } else { state.with(handle, |choices| choices.speed = speed) }
}

#[export]
fn scePlayGoGetLanguageMask(state: &PlayGo, handle: Handle, out: Ptr<u64>) -> SceResult {
    write(out, state.with(handle, |choices| choices.languages)?)
}

#[export]
fn scePlayGoSetLanguageMask(state: &PlayGo, handle: Handle, languages: u64) -> SceResult {
    state.with(handle, |choices| choices.languages = languages)
}

/// Every language (kind 0) and every scenario (kind 1) is there.
#[export(also = "scePlayGoGetSupportedOptionalChunk")]
fn scePlayGoGetOptionalChunk(state: &PlayGo, handle: Handle, kind: u32, out: Ptr<u64>) -> SceResult {
    write(out, *state.with(handle, |_| [u64::MAX, 0x1f].get(kind as usize))?.ok_or(BAD_OPTIONAL_TYPE)?)
}

#[export]
fn scePlayGoPrefetchOptionalChunk(state: &PlayGo, handle: Handle, kind: u32, _wanted: GuestAddr) -> SceResult {
    state.with(handle, |_| ()).and(if kind < 2 { Ok(()) } else { Err(BAD_OPTIONAL_TYPE) })
}
