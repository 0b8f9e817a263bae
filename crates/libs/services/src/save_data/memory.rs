//! Save memory: a block of bytes that the system writes out by itself. Each block is a slot with one file.

use std::collections::BTreeMap;
use std::sync::Once;
use std::time::Duration;
use std::{fs, thread};

use parking_lot::Mutex;
use setebos_abi::{Ptr, SceResult, export};
use setebos_saves::{Description, Slot};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::types::*;
use super::{Finished, LIBRARY, announce};
use crate::user_service::UserId;

const FILE: &str = "memory.dat";
const MAX_SIZE: u64 = 64 << 20;
const MAX_BLOCKS_PER_USER: u32 = 4;
const MAX_PIECES: u32 = 64;
/// How long a change may wait to be written.
const AUTOSAVE: Duration = Duration::from_secs(2);

type Key = (UserId, u32);

static BLOCKS: Mutex<BTreeMap<Key, Block>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
struct Block {
    slot: Slot,
    bytes: Vec<u8>,
    icon: Vec<u8>,
    description: Description,
    is_changed: bool,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Setup {
    options: u32,
    user: UserId,
    size: u64,
    icon_size: u64,
    param: Ptr<Param>,
    icon: Ptr<Icon>,
    number: u32,
    reserved: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Piece {
    buffer: Ptr<u8>,
    size: u64,
    offset: u64,
    reserved: [u8; 40],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Transfer {
    user: UserId,
    padding: u32,
    pieces: Ptr<Piece>,
    param: Ptr<Param>,
    icon: Ptr<Icon>,
    /// For a read, the block's number. For a write, the count of pieces and then the block's number.
    numbers: [u32; 2],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Synchronise {
    user: UserId,
    number: u32,
}

impl Block {
    fn load(slot: Slot) -> SceResult<Self> {
        let mut block =
            Self { slot, bytes: Vec::new(), icon: Vec::new(), description: Description::default(), is_changed: false };
        if let Some(version) = block.slot.current().map_err(failure)? {
            let path = version.files().join(FILE);
            block.bytes = fs::read(&path).map_err(io_failure(&path))?;
            block.icon = fs::read(version.icon()).unwrap_or_default();
            block.description = version.description;
        }
        Ok(block)
    }

    fn store(&self) -> SceResult {
        let mut transaction = self.slot.lease().and_then(|lease| lease.begin()).map_err(failure)?;
        Param::of(&self.description).apply(&mut transaction.description);
        for (path, bytes) in [(transaction.files().join(FILE), &self.bytes), (transaction.icon(), &self.icon)] {
            if !bytes.is_empty() {
                fs::write(&path, bytes).map_err(io_failure(&path))?;
            }
        }
        transaction.finish().map_err(failure)
    }

    fn describe(&mut self, param: Ptr<Param>, icon: Ptr<Icon>) -> SceResult {
        if let Some(icon) = read_optional(icon)? {
            self.icon = icon.bytes()?;
        }
        read_optional(param).map(|param| param.iter().for_each(|param| param.apply(&mut self.description)))
    }

    fn part(&mut self, offset: u64, size: u64) -> SceResult<&mut [u8]> {
        self.bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..size as usize)).ok_or(PARAMETER)
    }

    fn get(&mut self, piece: Piece) -> SceResult {
        piece.buffer.write_slice(self.part(piece.offset, piece.size)?).map_err(|_| PARAMETER)
    }

    /// Writes every piece or none.
    fn set(&mut self, pieces: &[Piece]) -> SceResult {
        let source = |piece: &Piece| piece.buffer.bytes(piece.size).map_err(|_| PARAMETER);
        pieces.iter().try_for_each(|piece| self.part(piece.offset, piece.size).and(source(piece)).map(drop))?;
        self.is_changed = true;
        for piece in pieces {
            self.part(piece.offset, piece.size)?.copy_from_slice(source(piece)?);
        }
        Ok(())
    }
}

fn with<T>(key: Key, work: impl FnOnce(&mut Block) -> SceResult<T>) -> SceResult<T> {
    super::user_number(key.0)?;
    work(BLOCKS.lock().get_mut(&key).ok_or(MEMORY_NOT_READY)?)
}

/// Writes out the save memory that has changed. The title goes on meanwhile.
pub fn flush() -> SceResult {
    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = WRITING.lock();
    let take = |(key, block): (&Key, &mut Block)| std::mem::take(&mut block.is_changed).then(|| (*key, block.clone()));
    let changed: Vec<_> = BLOCKS.lock().iter_mut().filter_map(take).collect();
    let mut outcome = Ok(());
    for (key, block) in changed {
        if let Err(error) = block.store() {
            outcome = with(key, |block| block.set(&[])).and(Err(error));
        }
    }
    outcome
}

/// Returns the size that the block had.
fn set_up(setup: Setup) -> SceResult<u64> {
    static AUTOSAVER: Once = Once::new();
    if !(1..=MAX_SIZE).contains(&setup.size) || setup.number >= MAX_BLOCKS_PER_USER {
        return Err(PARAMETER);
    }
    flush()?;
    let suffix = if setup.number == 0 { String::new() } else { setup.number.to_string() };
    let mut block = Block::load(super::slot(setup.user, Ptr::NULL, format!("sce_sdmemory{suffix}").as_bytes())?)?;
    let existed = block.bytes.len();
    if existed == 0 {
        block.describe(setup.param, setup.icon)?;
    }
    // Asking for less never cuts a save short.
    block.bytes.resize(existed.max(setup.size as usize), 0);
    BLOCKS.lock().insert((setup.user, setup.number), block);
    AUTOSAVER.call_once(|| {
        thread::spawn(|| {
            loop {
                thread::sleep(AUTOSAVE);
                _ = flush();
            }
        });
    });
    Ok(existed as u64)
}

#[export]
fn sceSaveDataSetupSaveDataMemory2(setup: Ptr<Setup>, existed: Ptr<u64>) -> SceResult {
    write_optional(existed, set_up(read(setup)?)?)
}

#[export]
fn sceSaveDataSetupSaveDataMemory(user: UserId, size: u64, param: Ptr<Param>) -> SceResult {
    set_up(Setup { user, size, param, ..Setup::new_zeroed() }).map(drop)
}

#[export]
fn sceSaveDataGetSaveDataMemory2(transfer: Ptr<Transfer>) -> SceResult {
    let Transfer { user, pieces, param, icon, numbers: [number, _], .. } = read(transfer)?;
    with((user, number), |block| {
        read_optional(pieces)?.map_or(Ok(()), |piece| block.get(piece))?;
        write_optional(param, Param::of(&block.description))?;
        if icon.is_null() { Ok(()) } else { Icon::fill(icon, &block.icon) }
    })
}

#[export]
fn sceSaveDataGetSaveDataMemory(user: UserId, buffer: Ptr<u8>, size: u64, offset: u64) -> SceResult {
    with((user, 0), |block| block.get(Piece { buffer, size, offset, ..Piece::new_zeroed() }))
}

#[export]
fn sceSaveDataSetSaveDataMemory2(transfer: Ptr<Transfer>) -> SceResult {
    let Transfer { user, pieces, param, icon, numbers: [count, number], .. } = read(transfer)?;
    let pieces = match count {
        _ if pieces.is_null() => Vec::new(),
        ..=MAX_PIECES => pieces.iter(count.max(1).into()).map_err(|_| PARAMETER)?.collect(),
        _ => return Err(PARAMETER),
    };
    with((user, number), |block| block.set(&pieces).and_then(|()| block.describe(param, icon)))
}

#[export]
fn sceSaveDataSetSaveDataMemory(user: UserId, buffer: Ptr<u8>, size: u64, offset: u64) -> SceResult {
    with((user, 0), |block| block.set(&[Piece { buffer, size, offset, ..Piece::new_zeroed() }]))
}

/// The outcome arrives as an event.
#[export]
fn sceSaveDataSyncSaveDataMemory(request: Ptr<Synchronise>) -> SceResult {
    let request = read(request)?;
    let id = with((request.user, request.number), |block| Ok(block.slot.id.clone()))?;
    announce(Finished::MemorySync, &id, flush());
    Ok(())
}
