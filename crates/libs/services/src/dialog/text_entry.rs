//! `libSceImeDialog`: a field of text, with a keyboard on the screen.

use parking_lot::{Mutex, MutexGuard};
use setebos_abi::{GuestAddr, GuestFn, Ptr, SceError, SceResult, assert_size, export};
use setebos_kernel::{call_guest, lend_to_guest};
use setebos_overlay::{Answer, Entry, Prompt, Ticket};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{services, write};

const LIBRARY: &str = "libSceImeDialog";

pub const BUSY: SceError = SceError(0x80bc_0001);
const INVALID_MAX_TEXT_LENGTH: SceError = SceError(0x80bc_0016);
const INVALID_TEXT_BUFFER: SceError = SceError(0x80bc_0017);
pub const INVALID_ADDRESS: SceError = SceError(0x80bc_0031);
const NOT_RUNNING: SceError = SceError(0x80bc_0105);
const NOT_FINISHED: SceError = SceError(0x80bc_0106);
const NOT_IN_USE: SceError = SceError(0x80bc_0107);

const NUMBER: u32 = 4;
const PASSWORD: u32 = 4;
const MAX_LENGTH: u32 = 2048;
pub const PANEL: [u32; 2] = [setebos_overlay::WIDTH, 460];

#[derive(Clone, Copy)]
enum Ending {
    Accepted,
    Cancelled,
    Aborted,
}

enum State {
    Running(Ticket, Field),
    Finished(Ending),
}

static STATE: Mutex<Option<State>> = Mutex::new(None);

/// What both forms of text entry are told about the text.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Field {
    user: i32,
    kind: u32,
    languages: u64,
    enter_label: u32,
    method: u32,
    /// `int filter(out, length, text, length)`, which may change what was typed.
    filter: GuestFn,
    options: u32,
    pub capacity: u32,
    pub buffer: Ptr<u16>,
    placement: [u32; 4],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request {
    field: Field,
    placeholder: Ptr<u16>,
    title: Ptr<u16>,
    reserved: [u8; 16],
}

assert_size!(Request, 96);

pub fn text(start: Ptr<u16>, limit: u32) -> SceResult<String> {
    if start.is_null() {
        return Ok(String::new());
    }
    let units = start.iter(limit.into()).map_err(|_| INVALID_ADDRESS)?;
    Ok(String::from_utf16_lossy(&units.take_while(|&unit| unit != 0).collect::<Vec<_>>()))
}

impl Field {
    pub fn entry(&self) -> SceResult<Entry> {
        if !(1..=MAX_LENGTH).contains(&self.capacity) {
            return Err(INVALID_MAX_TEXT_LENGTH);
        }
        self.buffer.host(u64::from(self.capacity) + 1).map_err(|_| INVALID_TEXT_BUFFER)?;
        Ok(Entry {
            text: text(self.buffer, self.capacity)?,
            placeholder: String::new(),
            capacity: self.capacity as usize,
            is_secret: self.options & PASSWORD != 0,
            is_numeric: self.kind == NUMBER,
        })
    }

    pub fn store(&self, text: &str) -> SceResult {
        let units: Vec<_> = text.encode_utf16().take(self.capacity as usize).chain([0]).collect();
        self.buffer.write_slice(&units).map_err(|_| INVALID_TEXT_BUFFER)
    }

    /// Replaces the stored text by what the title's filter makes of it.
    fn apply_filter(&self, typed: &str) -> SceResult {
        if self.filter.is_null() {
            return Ok(());
        }
        let filtered = lend_to_guest([0_u16; MAX_LENGTH as usize + 1], |out| {
            lend_to_guest(self.capacity, |length| {
                let given = [self.buffer.addr().0, typed.encode_utf16().count() as u64];
                let status = call_guest(self.filter, &[out.addr().0, length.addr().0, given[0], given[1]]) as i32;
                text(out.cast(), length.read().ok().filter(|_| status == 0)?.min(self.capacity)).ok()
            })
        });
        filtered.map_or(Ok(()), |text| self.store(&text))
    }
}

/// Works on the state, once it has caught up with the player.
fn with<T>(work: impl FnOnce(&mut State) -> SceResult<T>) -> SceResult<T> {
    let mut state = STATE.lock();
    if let Some(State::Running(ticket, field)) = &*state
        && let Some(answer) = ticket.answer()
    {
        let (field, typed) = (*field, if let Answer::Text(text) = answer { Some(text) } else { None });
        *state = Some(State::Finished(if typed.is_some() { Ending::Accepted } else { Ending::Cancelled }));
        if let Some(text) = typed {
            // Another thread must find the text once it sees the end. The filter is guest code, and needs the lock free.
            field.store(&text)?;
            MutexGuard::unlocked(&mut state, || field.apply_filter(&text))?;
        }
    }
    work(state.as_mut().ok_or(NOT_IN_USE)?)
}

#[export]
fn sceImeDialogInit(request: Ptr<Request>, _appearance: GuestAddr) -> SceResult {
    let (request, mut state) = (request.read().map_err(|_| INVALID_ADDRESS)?, STATE.lock());
    if state.is_some() {
        return Err(BUSY);
    }
    let entry = Entry { placeholder: text(request.placeholder, 64)?, ..request.field.entry()? };
    let prompt = Prompt { text: text(request.title, 128)?, entry: Some(entry), ..Prompt::default() };
    *state = Some(State::Running(services().dialogs.open(prompt), request.field));
    Ok(())
}

/// None, running or finished.
#[export]
fn sceImeDialogGetStatus() -> i32 {
    with(|state| Ok(if matches!(state, State::Running(..)) { 1 } else { 2 })).unwrap_or(0)
}

#[export]
fn sceImeDialogGetResult(out: Ptr<u32>) -> SceResult {
    with(|state| match state {
        State::Finished(ending) => write(out, *ending as u32, INVALID_ADDRESS),
        State::Running(..) => Err(NOT_FINISHED),
    })
}

#[export]
fn sceImeDialogAbort() -> SceResult {
    with(|state| {
        let State::Running(..) = state else { return Err(NOT_RUNNING) };
        *state = State::Finished(Ending::Aborted);
        Ok(())
    })
}

#[export]
fn sceImeDialogTerm() -> SceResult {
    with(|state| if matches!(state, State::Running(..)) { Err(NOT_FINISHED) } else { Ok(()) })?;
    sceImeDialogForceClose()
}

#[export]
fn sceImeDialogForceClose() -> SceResult {
    STATE.lock().take().map(drop).ok_or(NOT_IN_USE)
}

#[export]
fn sceImeDialogGetPanelSize(request: Ptr<Request>, width: Ptr<u32>, height: Ptr<u32>) -> SceResult {
    request.host(1).map_err(|_| INVALID_ADDRESS)?;
    write(width, PANEL[0], INVALID_ADDRESS).and(write(height, PANEL[1], INVALID_ADDRESS))
}

#[export]
fn sceImeDialogGetPanelSizeExtended(
    request: Ptr<Request>,
    _appearance: GuestAddr,
    width: Ptr<u32>,
    height: Ptr<u32>,
) -> SceResult {
    sceImeDialogGetPanelSize(request, width, height)
}

/// The kind, the position, the two alignments and the size: it is a dialog, centred on a screen of 1920 by 1080.
#[export]
fn sceImeDialogGetPanelPositionAndForm(out: Ptr<[u32; 7]>) -> SceResult {
    with(|_| write(out, [2, 960_f32.to_bits(), 540_f32.to_bits(), 1, 1, PANEL[0], PANEL[1]], INVALID_ADDRESS))
}
