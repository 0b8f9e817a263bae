//! `libSceSaveData`: a front over [`setebos_saves`]. Every commit keeps a backup, so asking for one only queues the
//! event that says it is done.

mod memory;
mod mount;
mod parameters;
mod search;
mod types;

use std::collections::VecDeque;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Ptr, SceResult, assert_size, export};
use setebos_saves::{Slot, SlotId, Store};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

pub use self::memory::flush;
use self::types::*;
pub use self::types::{DirName, Param, TitleId};
use crate::services;
use crate::text::Text;
use crate::user_service::UserId;

const LIBRARY: &str = "libSceSaveData";
const MAX_EVENTS: usize = 20;

static EVENTS: Mutex<VecDeque<Event>> = Mutex::new(VecDeque::new());

#[derive(Clone, Copy)]
enum Finished {
    UnmountBackup = 1,
    Backup = 2,
    MemorySync = 3,
    CommitBackup = 4,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Event {
    kind: u32,
    error: u32,
    user: UserId,
    padding: u32,
    title: Text<16>,
    name: DirName,
    reserved: [u8; 40],
}

assert_size!(Event, 104);

/// How most requests name a slot. With no title, it is the caller's.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Target {
    user: UserId,
    padding: u32,
    title: Ptr<TitleId>,
    name: Ptr<DirName>,
}

impl Target {
    fn slot(self) -> SceResult<Slot> {
        slot(self.user, self.title, read(self.name)?.bytes())
    }
}

fn store() -> SceResult<&'static Store> {
    services().saves.as_ref().ok_or(INTERNAL)
}

fn own_title() -> &'static str {
    &services().title_id
}

fn title(given: Ptr<TitleId>) -> SceResult<String> {
    Ok(read_optional(given)?.map(|id| id.string()).filter(|id| !id.is_empty()).unwrap_or_else(|| own_title().into()))
}

fn user_number(user: UserId) -> SceResult<u8> {
    user.player().map(|player| player as u8 + 1).ok_or(INVALID_LOGIN_USER)
}

pub fn slot(user: UserId, title: Ptr<TitleId>, name: &[u8]) -> SceResult<Slot> {
    if name.is_empty() {
        return Err(PARAMETER);
    }
    Ok(store()?.slot(SlotId { title: self::title(title)?, user: user_number(user)?, name: name.into() }))
}

fn announce(what: Finished, id: &SlotId, result: SceResult) {
    let mut events = EVENTS.lock();
    if events.len() == MAX_EVENTS {
        events.pop_front();
    }
    events.push_back(Event {
        kind: what as u32,
        error: result.err().map_or(0, |error| error.0),
        user: UserId::of(usize::from(id.user) - 1),
        title: Text::new(&id.title),
        name: Text::from_bytes(&id.name),
        ..Event::new_zeroed()
    });
}

/// The store is ready before the title starts.
#[export(also = "sceSaveDataInitialize", also = "sceSaveDataInitialize2")]
fn sceSaveDataInitialize3(_options: GuestAddr) {}

#[export]
fn sceSaveDataTerminate() -> SceResult {
    if mount::is_any_mounted() { Err(BUSY) } else { flush() }
}

#[export]
fn sceSaveDataDelete(target: Ptr<Target>) -> SceResult {
    let slot = read(target)?.slot()?;
    if slot.id.title != own_title() {
        return Err(NO_PERMISSION);
    }
    slot.lease().and_then(|lease| lease.delete()).map_err(failure)
}

#[export]
fn sceSaveDataBackup(target: Ptr<Target>) -> SceResult {
    let slot = read(target)?.slot()?;
    slot.current().map_err(failure)?.ok_or(NOT_FOUND)?;
    announce(Finished::Backup, &slot.id, Ok(()));
    Ok(())
}

#[export]
fn sceSaveDataGetEventResult(_options: GuestAddr, out: Ptr<Event>) -> SceResult {
    out.host(1).map_err(|_| PARAMETER)?;
    let event = EVENTS.lock().pop_front();
    write(out, event.ok_or(NOT_FOUND)?)
}
