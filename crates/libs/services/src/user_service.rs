//! `libSceUserService`: who is logged in, and their preferences. Nobody logs in or out while a title runs.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use setebos_abi::{GuestAddr, Ptr, SceError, SceResult, assert_size, export, word};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{MAX_USERS, services, write};

const LIBRARY: &str = "libSceUserService";

const NOT_INITIALIZED: SceError = SceError(0x8096_0002);
const ALREADY_INITIALIZED: SceError = SceError(0x8096_0003);
const INVALID_ARGUMENT: SceError = SceError(0x8096_0005);
const NO_EVENT: SceError = SceError(0x8096_0007);
const NOT_LOGGED_IN: SceError = SceError(0x8096_0009);
const BUFFER_TOO_SHORT: SceError = SceError(0x8096_000a);

const MAX_NAME_LENGTH: usize = 16;
const LOGIN: i32 = 0;

static INITIALIZED: AtomicBool = AtomicBool::new(false);
/// How many users' logins the title has been told of.
static ANNOUNCED: AtomicUsize = AtomicUsize::new(0);

word! {
    /// A user of the console.
    pub struct UserId(i32);
}

impl UserId {
    pub const SYSTEM: Self = Self(0xff);
    const INVALID: Self = Self(-1);
    const FIRST: i32 = 0x1000_0000;

    pub fn of(player: usize) -> Self {
        if player < user_count() { Self(Self::FIRST + player as i32) } else { Self::INVALID }
    }

    /// The user's place, from 0, if they are logged in.
    pub fn player(self) -> Option<usize> {
        (0..user_count()).find(|&player| Self::of(player) == self)
    }

    fn checked(self) -> SceResult<usize> {
        if self == Self::INVALID { Err(INVALID_ARGUMENT) } else { self.player().ok_or(NOT_LOGGED_IN) }
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Event {
    kind: i32,
    user: UserId,
}

/// Each choice is 0, which leaves it to the title.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct GamePresets {
    size: u64,
    choices: [u32; 8],
}

assert_size!(GamePresets, 40);

fn user_count() -> usize {
    services().settings.users.len().clamp(1, MAX_USERS)
}

#[export(also = "sceUserServiceInitialize2")]
fn sceUserServiceInitialize(_thread_parameters: GuestAddr) -> SceResult {
    if INITIALIZED.swap(true, Relaxed) { Err(ALREADY_INITIALIZED) } else { Ok(()) }
}

#[export]
fn sceUserServiceTerminate() -> SceResult {
    ANNOUNCED.store(0, Relaxed);
    if INITIALIZED.swap(false, Relaxed) { Ok(()) } else { Err(NOT_INITIALIZED) }
}

#[export(also = "sceUserServiceGetForegroundUser")]
fn sceUserServiceGetInitialUser(out: Ptr<UserId>) -> SceResult {
    write(out, UserId::of(0), INVALID_ARGUMENT)
}

#[export]
fn sceUserServiceGetLoginUserIdList(out: Ptr<[UserId; MAX_USERS]>) -> SceResult {
    write(out, std::array::from_fn(UserId::of), INVALID_ARGUMENT)
}

/// Reports each user's login once.
#[export]
fn sceUserServiceGetEvent(out: Ptr<Event>) -> SceResult {
    out.host(1).map_err(|_| INVALID_ARGUMENT)?;
    let player = ANNOUNCED.fetch_update(Relaxed, Relaxed, |told| (told < user_count()).then_some(told + 1));
    write(out, Event { kind: LOGIN, user: UserId::of(player.map_err(|_| NO_EVENT)?) }, INVALID_ARGUMENT)
}

#[export]
fn sceUserServiceGetUserName(user: UserId, out: Ptr<u8>, size: u64) -> SceResult {
    let name = services().settings.users.get(user.checked()?).map_or("Player", String::as_str);
    let name = &name[..name.floor_char_boundary(MAX_NAME_LENGTH)];
    if size <= name.len() as u64 {
        return Err(BUFFER_TOO_SHORT);
    }
    out.write_text(name.as_bytes(), size).map_err(|_| INVALID_ARGUMENT)
}

#[export]
fn sceUserServiceGetUserNumber(user: UserId, out: Ptr<u32>) -> SceResult {
    write(out, user.checked()? as u32 + 1, INVALID_ARGUMENT)
}

/// Blue, red, green and pink, in the order of logging in.
#[export]
fn sceUserServiceGetUserColor(user: UserId, out: Ptr<u32>) -> SceResult {
    write(out, user.checked()? as u32, INVALID_ARGUMENT)
}

/// The title says how long its structure is.
#[export]
fn sceUserServiceGetGamePresets(user: UserId, out: Ptr<GamePresets>) -> SceResult {
    user.checked()?;
    let whole = size_of::<GamePresets>() as u64;
    let size = Some(out.cast::<u64>().read().map_err(|_| INVALID_ARGUMENT)?).filter(|size| (8..whole).contains(size));
    let presets = GamePresets { size: size.unwrap_or(whole), choices: [0; 8] };
    out.cast().write_slice(&presets.as_bytes()[..presets.size as usize]).map_err(|_| INVALID_ARGUMENT)
}

/// Preferences that have one value for every user.
macro_rules! preferences {
    ($($(#[$doc:meta])* $name:ident = $value:literal;)*) => {$(
        $(#[$doc])*
        #[export]
        fn $name(user: UserId, out: Ptr<i32>) -> SceResult {
            user.checked().and_then(|_| write(out, $value, INVALID_ARGUMENT))
        }
    )*};
}

preferences! {
    /// No parental limit applies.
    sceUserServiceGetAgeLevel = 0;
    sceUserServiceGetAccessibilityChatTranscription = 0;
    sceUserServiceGetAccessibilityPressAndHoldDelay = 0;
    /// Full strength.
    sceUserServiceGetAccessibilityTriggerEffect = 1;
    /// Full strength.
    sceUserServiceGetAccessibilityVibration = 1;
    sceUserServiceGetAccessibilityZoomEnabled = 0;
    sceUserServiceGetAccessibilityZoomFollowFocus = 0;
}
