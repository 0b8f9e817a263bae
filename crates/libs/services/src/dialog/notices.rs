//! Dialogs that only tell the player something: an error, or that there is no network to sign in to or browse.

use setebos_abi::{Ptr, SceError, SceResult, export};
use setebos_overlay::Prompt;

use super::{ARG_NULL, COMMON, Codes, Session, life_cycle};

const CANCELLED: u32 = 1;
const ERROR_CODES: u32 = 0x80ed_0000;
const SIGN_IN_CODES: u32 = 0x8135_0000;
const INVALID_PARAMETER: u32 = 3;

static ERROR: Session<()> = Session::new(codes(ERROR_CODES));
static SIGN_IN: Session<()> = Session::new(codes(SIGN_IN_CODES));
pub static BROWSER: Session<()> = Session::new(COMMON);

pub const fn codes(base: u32) -> Codes {
    let invalid_state = SceError(base + 5);
    Codes {
        not_initialized: SceError(base + 1),
        already_initialized: SceError(base + 2),
        invalid_state,
        not_running: invalid_state,
        not_finished: invalid_state,
    }
}

fn notice(text: impl Into<String>) -> (Prompt, ()) {
    (Prompt::new(text, &["OK"]), ())
}

life_cycle!(ERROR "libSceErrorDialog": sceErrorDialogInitialize sceErrorDialogTerminate sceErrorDialogGetStatus
    sceErrorDialogUpdateStatus sceErrorDialogClose);

/// The request holds its size and the code.
#[export(library = "libSceErrorDialog")]
fn sceErrorDialogOpen(request: Ptr<[u32; 2]>) -> SceResult {
    ERROR.open(|| {
        let [_, code] = request.read().map_err(|_| SceError(ERROR_CODES + INVALID_PARAMETER))?;
        Ok(notice(format!("The game reports an error.\n{code:#010x}")))
    })
}

life_cycle!(SIGN_IN "libSceSigninDialog": sceSigninDialogInitialize sceSigninDialogTerminate sceSigninDialogGetStatus
    sceSigninDialogUpdateStatus sceSigninDialogClose);

#[export(library = "libSceSigninDialog", offline)]
fn sceSigninDialogOpen(request: Ptr<u8>) -> SceResult {
    request.host(1).map_err(|_| SceError(SIGN_IN_CODES + INVALID_PARAMETER))?;
    SIGN_IN.open(|| Ok(notice("The game asks you to sign in, but Setebos does not connect to any network.")))
}

#[export(library = "libSceSigninDialog", offline)]
fn sceSigninDialogGetResult(out: Ptr<u32>) -> SceResult {
    SIGN_IN.result().and_then(|_| crate::write(out, CANCELLED, SceError(SIGN_IN_CODES + INVALID_PARAMETER)))
}

life_cycle!(BROWSER "libSceWebBrowserDialog": sceWebBrowserDialogInitialize sceWebBrowserDialogTerminate
    sceWebBrowserDialogGetStatus sceWebBrowserDialogUpdateStatus sceWebBrowserDialogClose);

#[export(library = "libSceWebBrowserDialog", offline)]
fn sceWebBrowserDialogOpen(request: Ptr<u8>) -> SceResult {
    request.host(1).map_err(|_| ARG_NULL)?;
    BROWSER.open(|| Ok(notice("The game asks to show a web page, but Setebos does not connect to any network.")))
}

#[export(library = "libSceWebBrowserDialog", offline)]
fn sceWebBrowserDialogGetResult(out: Ptr<u32>) -> SceResult {
    BROWSER.result().and_then(|_| crate::write(out, CANCELLED, ARG_NULL))
}
