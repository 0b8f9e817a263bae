//! `libSceIme`'s on-screen keyboard, for a field of text that the title draws itself and is told about.

use parking_lot::Mutex;
use setebos_abi::{GuestFn, Ptr, SceError, SceResult, assert_size, export};
use setebos_kernel::{call_guest, lend_to_guest};
use setebos_overlay::{Answer, Prompt, Ticket};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::text_entry::{BUSY, Field, INVALID_ADDRESS, PANEL, text};
use crate::{services, write};

const LIBRARY: &str = "libSceIme";

const NOT_OPENED: SceError = SceError(0x80bc_0002);
const INVALID_HANDLER: SceError = SceError(0x80bc_0022);

const OPENED: u64 = 0;
const TEXT_CHANGED: u64 = 1;
const CLOSED: u64 = 4;
const ENTERED: u64 = 5;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request {
    field: Field,
    work: u64,
    argument: u64,
    handler: GuestFn,
    reserved: u64,
}

assert_size!(Request, 96);

/// Its kind, and 64 bytes of details.
type Event = [u64; 9];

struct Keyboard {
    request: Request,
    /// Until the player has answered.
    ticket: Option<Ticket>,
    /// The text as the title knows it, once it knows that the keyboard is open.
    known: Option<String>,
}

static KEYBOARD: Mutex<Option<Keyboard>> = Mutex::new(None);

fn with<T>(work: impl FnOnce(&mut Keyboard) -> SceResult<T>) -> SceResult<T> {
    work(KEYBOARD.lock().as_mut().ok_or(NOT_OPENED)?)
}

fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Keyboard {
    fn next_event(&mut self) -> SceResult<Option<Event>> {
        let Some(ticket) = &self.ticket else { return Ok(None) };
        let (answer, field) = (ticket.answer(), self.request.field);
        let now = ticket.update(|prompt| prompt.entry.as_ref().map(|entry| entry.text.clone())).unwrap_or_default();
        let length = |text: &str| text.encode_utf16().count() as u32;
        let (kind, before) = match (self.known.replace(now.clone()), answer) {
            (None, _) => return Ok(Some([OPENED, 0, pair(PANEL[0], PANEL[1]), 0, 0, 0, 0, 0, 0])),
            (Some(before), _) if before != now => (TEXT_CHANGED, before),
            (_, None) => return Ok(None),
            (_, Some(answer)) => {
                self.ticket = None;
                (if matches!(answer, Answer::Text(_)) { ENTERED } else { CLOSED }, now.clone())
            }
        };
        field.store(&now)?;
        // The text, the caret, and one area that was edited: where it starts, and how much it grew.
        let (start, growth) = (length(&before).min(length(&now)), length(&now).wrapping_sub(length(&before)));
        Ok(Some([kind, field.buffer.addr().0, pair(length(&now), 1), pair(1, start), growth.into(), 0, 0, 0, 0]))
    }
}

#[export]
fn sceImeParamInit(out: Ptr<Request>) {
    _ = out.write(Request::new_zeroed()).and(out.cast().write(-1_i32));
}

#[export]
fn sceImeOpen(request: Ptr<Request>, _appearance: u64) -> SceResult {
    let request = request.read().map_err(|_| INVALID_ADDRESS)?;
    let prompt = Prompt { entry: Some(request.field.entry()?), ..Prompt::default() };
    match &mut *KEYBOARD.lock() {
        Some(_) => return Err(BUSY),
        _ if request.handler.is_null() => return Err(INVALID_HANDLER),
        keyboard => *keyboard = Some(Keyboard { request, ticket: Some(services().dialogs.open(prompt)), known: None }),
    }
    Ok(())
}

#[export]
fn sceImeClose() -> SceResult {
    KEYBOARD.lock().take().map(drop).ok_or(NOT_OPENED)
}

/// Gives the title's handler the events since the last call.
#[export]
fn sceImeUpdate(handler: GuestFn) -> SceResult {
    crate::peripherals::keyboard::deliver(handler);
    loop {
        let next = KEYBOARD.lock().as_mut().map(|keyboard| (keyboard.next_event(), keyboard.request));
        let Some((event, request)) = next else { return Ok(()) };
        let Some(event) = event? else { return Ok(()) };
        let handler = if handler.is_null() { request.handler } else { handler };
        lend_to_guest(event, |event| call_guest(handler, &[request.argument, event.addr().0]));
    }
}

#[export]
fn sceImeSetText(start: Ptr<u16>, length: u32) -> SceResult {
    with(|Keyboard { request, ticket, known }| {
        let text = text(start, length.min(request.field.capacity))?;
        ticket
            .iter()
            .for_each(|it| it.update(|prompt| prompt.entry.iter_mut().for_each(|it| it.text.clone_from(&text))));
        known.iter_mut().for_each(|known| known.clone_from(&text));
        request.field.store(&text)
    })
}

/// The keyboard shows the text too, and is always in the middle of the window, so it need not know where the title's is.
#[export]
fn sceImeSetTextGeometry(_area: u32, _geometry: u64) -> SceResult {
    with(|_| Ok(()))
}

#[export(partial = "typing always adds to the end of the text")]
fn sceImeSetCaret(_caret: u64) -> SceResult {
    with(|_| Ok(()))
}

#[export]
fn sceImeGetPanelSize(request: Ptr<Request>, width: Ptr<u32>, height: Ptr<u32>) -> SceResult {
    request.host(1).map_err(|_| INVALID_ADDRESS)?;
    write(width, PANEL[0], INVALID_ADDRESS).and(write(height, PANEL[1], INVALID_ADDRESS))
}
