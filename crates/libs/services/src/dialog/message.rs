//! `libSceMsgDialog`: a title's own message, with buttons or a progress bar.

use setebos_abi::{Ptr, SceResult, Str, export};
use setebos_overlay::Prompt;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{ARG_NULL, COMMON, PARAM_INVALID, Session, life_cycle, message, outcome, read};

const LIBRARY: &str = "libSceMsgDialog";

const USER_MESSAGE: u32 = 1;
const PROGRESS_BAR: u32 = 2;
const SYSTEM_MESSAGE: u32 = 3;

/// It remembers the mode.
pub static SESSION: Session<(u32, Prompt)> = Session::new(COMMON);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request {
    base: [u8; 48],
    size: u64,
    mode: u32,
    padding: u32,
    message: Ptr<Message>,
    bar: Ptr<Bar>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Message {
    buttons: u32,
    padding: u32,
    text: Str,
    labels: Ptr<[Str; 2]>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Bar {
    can_cancel: u32,
    padding: u32,
    text: Str,
}

impl Message {
    fn prompt(self) -> SceResult<Prompt> {
        let text = message(self.text)?;
        let (choices, focus): (&[&str], _) = match self.buttons {
            0 => (&["OK"], 0),
            1 => (&["Yes", "No"], 0),
            2 | 5 => (&[], 0),
            3 => (&["OK", "Cancel"], 0),
            6 => (&["Cancel"], 0),
            7 => (&["Yes", "No"], 1),
            8 => (&["OK", "Cancel"], 1),
            9 => {
                // The space keeps a title's own "Cancel" apart from ours, which is not reported as a button.
                let choices =
                    read(self.labels)?.into_iter().map(|label| Ok(message(label)? + " ")).collect::<SceResult<_>>()?;
                return Ok(Prompt { text, choices, ..Prompt::default() });
            }
            _ => return Err(PARAM_INVALID),
        };
        Ok(Prompt { focus, ..Prompt::new(text, choices) })
    }
}

impl Bar {
    pub fn prompt(self) -> SceResult<Prompt> {
        Ok(Prompt {
            progress: Some(0),
            ..Prompt::new(message(self.text)?, if self.can_cancel == 1 { &["Cancel"] } else { &[] })
        })
    }
}

life_cycle!(SESSION "libSceMsgDialog": sceMsgDialogInitialize sceMsgDialogTerminate sceMsgDialogGetStatus
    sceMsgDialogUpdateStatus sceMsgDialogClose);

#[export]
fn sceMsgDialogOpen(request: Ptr<Request>) -> SceResult {
    SESSION.open(|| {
        let request = read(request)?;
        let prompt = match request.mode {
            USER_MESSAGE => read(request.message)?.prompt()?,
            PROGRESS_BAR => read(request.bar)?.prompt()?,
            // All of these say that the store, chat or the camera cannot be used.
            SYSTEM_MESSAGE => Prompt::new("This feature is not available.", &["OK"]),
            _ => return Err(PARAM_INVALID),
        };
        Ok((prompt.clone(), (request.mode, prompt)))
    })
}

#[export]
fn sceMsgDialogGetResult(out: Ptr<[u32; 3]>) -> SceResult {
    let (answer, (mode, prompt)) = SESSION.result()?;
    let [cancelled, button] = outcome(&answer, &prompt);
    crate::write(out, [mode, cancelled, button], ARG_NULL)
}

#[export]
fn sceMsgDialogProgressBarInc(_bar: u32, more: u32) -> SceResult {
    SESSION.change_bar(|percent, _| *percent = percent.saturating_add(more))
}

#[export]
fn sceMsgDialogProgressBarSetValue(_bar: u32, value: u32) -> SceResult {
    SESSION.change_bar(|percent, _| *percent = value)
}

#[export]
fn sceMsgDialogProgressBarSetMsg(_bar: u32, text: Str) -> SceResult {
    let new = message(text)?;
    SESSION.change_bar(|_, text| *text = new)
}
