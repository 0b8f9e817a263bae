//! The system's dialogs, and `libSceCommonDialog`. All but text entry have the same life, which is a [`Session`]'s.

mod keyboard;
mod login;
mod message;
mod notices;
mod save;
mod text_entry;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use setebos_abi::{Plain, Ptr, SceError, SceResult, Str, export};
use setebos_overlay::{Answer, Prompt, Ticket};

use crate::services;

const LIBRARY: &str = "libSceCommonDialog";

const ALREADY_SYSTEM_INITIALIZED: SceError = SceError(0x80b8_0002);
const NOT_FINISHED: SceError = SceError(0x80b8_0005);
const PARAM_INVALID: SceError = SceError(0x80b8_000a);
const NOT_RUNNING: SceError = SceError(0x80b8_000b);
const ARG_NULL: SceError = SceError(0x80b8_000d);
const NOT_SUPPORTED: SceError = SceError(0x80b8_000f);

const MAX_MESSAGE: u64 = 8192;

/// A library's codes for calls that come at the wrong time.
struct Codes {
    not_initialized: SceError,
    already_initialized: SceError,
    invalid_state: SceError,
    not_running: SceError,
    not_finished: SceError,
}

const COMMON: Codes = Codes {
    not_initialized: SceError(0x80b8_0003),
    already_initialized: SceError(0x80b8_0004),
    invalid_state: SceError(0x80b8_0006),
    not_running: NOT_RUNNING,
    not_finished: NOT_FINISHED,
};

/// `T` is what the library must remember of the request to make its result.
enum Status<T> {
    Absent,
    Initialized,
    Running(Ticket, T),
    /// With no answer, the title closed it.
    Finished(Option<Answer>, T),
}

struct Session<T> {
    codes: Codes,
    status: Mutex<Status<T>>,
}

impl<T: Clone> Session<T> {
    const fn new(codes: Codes) -> Self {
        Self { codes, status: Mutex::new(Status::Absent) }
    }

    /// Works on the status, once it has caught up with the player.
    fn with<R>(&self, work: impl FnOnce(&mut Status<T>) -> SceResult<R>) -> SceResult<R> {
        let mut status = self.status.lock();
        if let Status::Running(ticket, request) = &*status
            && let Some(answer) = ticket.answer()
        {
            *status = Status::Finished(Some(answer), request.clone());
        }
        if matches!(*status, Status::Absent) { Err(self.codes.not_initialized) } else { work(&mut status) }
    }

    fn initialize(&self) -> SceResult {
        match &mut *self.status.lock() {
            status @ Status::Absent => *status = Status::Initialized,
            _ => return Err(self.codes.already_initialized),
        }
        Ok(())
    }

    fn terminate(&self) -> SceResult {
        self.with(|status| Ok(std::mem::replace(status, Status::Absent))).map(drop)
    }

    fn status(&self) -> i32 {
        let number = |status: &mut Status<T>| match status {
            Status::Absent => Ok(0),
            Status::Initialized => Ok(1),
            Status::Running(..) => Ok(2),
            Status::Finished(..) => Ok(3),
        };
        self.with(number).unwrap_or(0)
    }

    fn open(&self, request: impl FnOnce() -> SceResult<(Prompt, T)>) -> SceResult {
        self.with(|status| {
            if matches!(status, Status::Running(..)) {
                return Err(self.codes.invalid_state);
            }
            request().map(|(prompt, request)| *status = Status::Running(services().dialogs.open(prompt), request))
        })
    }

    fn close(&self) -> SceResult {
        self.with(|status| {
            let Status::Running(_, request) = status else { return Err(self.codes.not_running) };
            *status = Status::Finished(None, request.clone());
            Ok(())
        })
    }

    fn result(&self) -> SceResult<(Option<Answer>, T)> {
        self.with(|status| match status {
            Status::Finished(answer, request) => Ok((answer.clone(), request.clone())),
            _ => Err(self.codes.not_finished),
        })
    }

    /// Changes a dialog that has a progress bar.
    fn change_bar(&self, change: impl FnOnce(&mut u32, &mut String)) -> SceResult {
        self.with(|status| {
            let Status::Running(ticket, _) = status else { return Err(NOT_RUNNING) };
            ticket.update(|Prompt { progress, text, .. }| {
                progress.as_mut().map(|percent| change(percent, text)).ok_or(NOT_SUPPORTED)
            })
        })
    }
}

/// Declares the functions that every dialog has.
macro_rules! life_cycle {
    ($session:ident $library:literal: $initialize:ident $terminate:ident $get_status:ident $update_status:ident $close:ident) => {
        #[export(library = $library)]
        fn $initialize() -> SceResult {
            $session.initialize()
        }

        #[export(library = $library)]
        fn $terminate() -> SceResult {
            $session.terminate()
        }

        #[export(library = $library)]
        fn $get_status() -> i32 {
            $session.status()
        }

        #[export(library = $library)]
        fn $update_status() -> i32 {
            $session.status()
        }

        #[export(library = $library)]
        fn $close() -> SceResult {
            $session.close()
        }
    };
}
use life_cycle;

fn read<T: Plain>(pointer: Ptr<T>) -> SceResult<T> {
    pointer.read().map_err(|_| if pointer.is_null() { ARG_NULL } else { PARAM_INVALID })
}

fn message(text: Str) -> SceResult<String> {
    text.name(MAX_MESSAGE).map_err(|_| PARAM_INVALID)
}

/// Whether the player cancelled, and which button they pressed, from 1.
fn outcome(answer: &Option<Answer>, prompt: &Prompt) -> [u32; 2] {
    match answer {
        Some(Answer::Choice(index)) if prompt.choices[*index] != "Cancel" => [0, *index as u32 + 1],
        Some(_) => [1, 0],
        None => [0, 0],
    }
}

#[export]
fn sceCommonDialogInitialize() -> SceResult {
    static INITIALIZED: AtomicBool = AtomicBool::new(false);
    if INITIALIZED.swap(true, Relaxed) { Err(ALREADY_SYSTEM_INITIALIZED) } else { Ok(()) }
}

#[export]
fn sceCommonDialogIsUsed() -> bool {
    [message::SESSION.status(), save::SESSION.status(), notices::BROWSER.status()] != [0; 3]
}
