//! Larger blocks, from an arena that grows, and huge ones, which are mapped each on its own.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use setebos_abi::{Errno, GuestAddr, PAGE_SIZE};

use super::arena::Arena;
use super::header::{GRAIN, Header, State};
use crate::error::CResult;
use crate::system;

const HUGE: u64 = 32 << 20;
/// Memory is committed only when it is touched, so this can be generous.
const GROWTH: u64 = 4 * HUGE;

pub static ARENA: Mutex<Arena> = Mutex::new(Arena::new());
/// The start and size of each huge block's mapping.
static MAPPINGS: Mutex<BTreeMap<GuestAddr, (GuestAddr, u64)>> = Mutex::new(BTreeMap::new());

#[inline(never)]
pub fn allocate(size: u64, align: u64) -> CResult<GuestAddr> {
    if size.saturating_add(align) >= HUGE {
        return map(size, align.max(GRAIN));
    }
    let mut arena = ARENA.lock();
    if let Some(block) = arena.allocate(size, align)? {
        return Ok(block);
    }
    arena.add(system::map(GROWTH)?, GROWTH)?;
    Ok(arena.allocate(size, align)?.ok_or(Errno::ENOMEM)?)
}

fn map(size: u64, align: u64) -> CResult<GuestAddr> {
    let size = Header::block_size(size).filter(|_| align < GuestAddr::LIMIT.0).ok_or(Errno::ENOMEM)?;
    let length = (size + align).next_multiple_of(PAGE_SIZE);
    let start = system::map(length)?;
    let block = (start + GRAIN).align_up(align);
    Header::of(block).write(Header::new(State::Mapped, size))?;
    MAPPINGS.lock().insert(block, (start, length));
    Ok(block)
}

/// Whether `block` was a huge one.
pub fn unmap(block: GuestAddr) -> bool {
    let mapping = MAPPINGS.lock().remove(&block);
    mapping.is_some_and(|(start, length)| system::unmap(start, length).is_ok())
}
