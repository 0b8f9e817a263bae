//! `libSceIme`'s USB keyboards. The host's keyboards are one, which belongs to the first user who opens it.

use parking_lot::Mutex;
use setebos_abi::{Ambient, GuestFn, Ptr, SceError, SceResult, assert_size, export};
use setebos_kernel::{Process, call_guest, lend_to_guest};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{KeyReport, Stroke};
use crate::user_service::UserId;
use crate::{rtc, services, write};

const LIBRARY: &str = "libSceIme";

const BUSY: SceError = SceError(0x80bc_0001);
const NOT_OPENED: SceError = SceError(0x80bc_0002);
const INVALID_USER_ID: SceError = SceError(0x80bc_0010);
const NO_RESOURCE_ID: SceError = SceError(0x80bc_0023);
const INVALID_ADDRESS: SceError = SceError(0x80bc_0031);

/// The id of the one keyboard.
const RESOURCE: u32 = 1;
const US_LAYOUT: u32 = 4;
/// The options that ask for repeats.
const REPEATS: u32 = 3;
const MAX_OPEN: usize = 8;

const OPENED: u64 = 0x100;
const KEY_DOWN: u64 = 0x101;
const KEY_UP: u64 = 0x102;
const KEY_REPEAT: u64 = 0x103;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request {
    options: u32,
    padding: u32,
    argument: u64,
    handler: GuestFn,
    reserved: u64,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Resources {
    user: UserId,
    ids: [u32; 5],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Key {
    usage: u16,
    character: u16,
    status: u32,
    layout: u32,
    user: UserId,
    resource: u32,
    padding: u32,
    tick: i64,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Information {
    user: UserId,
    is_on_screen: u32,
    layout: u32,
    /// The delay and the interval of repeats, in milliseconds.
    repeat: [u32; 2],
    connected: u32,
    reserved: [u32; 3],
}

assert_size!(Request, 32);
assert_size!(Resources, 24);
assert_size!(Key, 32);
assert_size!(Information, 36);

struct Listener {
    user: UserId,
    request: Request,
    knows_it_is_open: bool,
}

static OPEN: Mutex<Vec<Listener>> = Mutex::new(Vec::new());

/// Its kind, and 64 bytes of details.
fn event(kind: u64, details: &[u8]) -> [u64; 9] {
    let mut event = [kind, 0, 0, 0, 0, 0, 0, 0, 0];
    event[1..].as_mut_bytes()[..details.len()].copy_from_slice(details);
    event
}

fn resources(open: &[Listener], user: UserId) -> Resources {
    let has_it = services().peripherals.is_some() && open.first().is_none_or(|first| first.user == user);
    Resources { user, ids: [if has_it { RESOURCE } else { 0 }, 0, 0, 0, 0] }
}

fn key_event(report: KeyReport, user: UserId) -> [u64; 9] {
    let character = report.character.and_then(|character| u16::try_from(character).ok());
    let valid = 1 | u32::from(character.is_some()) << 1;
    let key = Key {
        usage: report.usage,
        character: character.unwrap_or(0),
        status: valid | u32::from(report.modifiers) << 8 | u32::from(report.locks) << 16,
        layout: US_LAYOUT,
        user,
        resource: RESOURCE,
        padding: 0,
        tick: rtc::EPOCH + Process::get().clock().real_time().as_micros() as i64,
    };
    let kind = match report.stroke {
        Stroke::Down => KEY_DOWN,
        Stroke::Repeat => KEY_REPEAT,
        Stroke::Up => KEY_UP,
    };
    event(kind, key.as_bytes())
}

fn next_event() -> Option<(Request, [u64; 9])> {
    let mut open = OPEN.lock();
    if let Some(new) = open.iter_mut().find(|listener| !listener.knows_it_is_open) {
        new.knows_it_is_open = true;
        let (request, user) = (new.request, new.user);
        return Some((request, event(OPENED, resources(&open, user).as_bytes())));
    }
    let (first, mut keys) = (open.first()?, services().peripherals.as_ref()?.keys.lock());
    let is_wanted = |key: &KeyReport| key.stroke != Stroke::Repeat || first.request.options & REPEATS != 0;
    Some((first.request, key_event(std::iter::from_fn(|| keys.pop_front()).find(is_wanted)?, first.user)))
}

/// Gives the title the events since the last call: to this handler, or else to the one that it opened with.
pub fn deliver(handler: GuestFn) {
    while let Some((request, event)) = next_event() {
        let handler = if handler.is_null() { request.handler } else { handler };
        if !handler.is_null() {
            lend_to_guest(event, |event| call_guest(handler, &[request.argument, event.addr().0]));
        }
    }
}

#[export]
fn sceImeKeyboardOpen(user: UserId, request: Ptr<Request>) -> SceResult {
    let (request, mut open) = (request.read().map_err(|_| INVALID_ADDRESS)?, OPEN.lock());
    if open.iter().any(|listener| listener.user == user) {
        return Err(BUSY);
    } else if open.len() == MAX_OPEN {
        return Err(INVALID_USER_ID);
    } else if open.is_empty() {
        services().peripherals.iter().for_each(|devices| devices.keys.lock().clear());
    }
    open.push(Listener { user, request, knows_it_is_open: false });
    Ok(())
}

#[export]
fn sceImeKeyboardClose(user: UserId) -> SceResult {
    OPEN.lock().extract_if(.., |listener| listener.user == user).next().map(drop).ok_or(NOT_OPENED)
}

#[export(partial = "characters always follow the host's layout")]
fn sceImeKeyboardSetMode(user: UserId, _mode: u32) -> SceResult {
    if OPEN.lock().iter().any(|listener| listener.user == user) { Ok(()) } else { Err(NOT_OPENED) }
}

#[export]
fn sceImeKeyboardGetResourceId(user: UserId, out: Ptr<Resources>) -> SceResult {
    write(out, resources(&OPEN.lock(), user), INVALID_ADDRESS)
}

#[export]
fn sceImeKeyboardGetInfo(resource: u32, out: Ptr<Information>) -> SceResult {
    services().peripherals.as_ref().filter(|_| resource == RESOURCE).ok_or(NO_RESOURCE_ID)?;
    let user = OPEN.lock().first().ok_or(NOT_OPENED)?.user;
    let information =
        Information { user, is_on_screen: 0, layout: US_LAYOUT, repeat: [500, 33], connected: 1, reserved: [0; 3] };
    write(out, information, INVALID_ADDRESS)
}
