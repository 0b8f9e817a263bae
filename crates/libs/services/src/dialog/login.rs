//! `libSceLoginDialog`, which asks which user is playing.

use setebos_abi::{Ptr, SceError, SceResult, export};
use setebos_overlay::{Answer, Prompt};

use super::notices::codes;
use super::{Session, life_cycle};
use crate::user_service::UserId;
use crate::{MAX_USERS, services, write};

const LIBRARY: &str = "libSceLoginDialog";

const INVALID_PARAMETER: SceError = SceError(0x8134_0003);

static SESSION: Session<()> = Session::new(codes(0x8134_0000));

life_cycle!(SESSION "libSceLoginDialog": sceLoginDialogInitialize sceLoginDialogTerminate sceLoginDialogGetStatus
    sceLoginDialogUpdateStatus sceLoginDialogClose);

/// Its size, a mode, two lists of users to leave out, and the user to select.
type Request = [i32; 16];

#[export]
fn sceLoginDialogParamInitialize(out: Ptr<Request>) {
    _ = out.write([64, 0, -1, -1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0]);
}

#[export]
fn sceLoginDialogOpen(request: Ptr<Request>) -> SceResult {
    SESSION.open(|| {
        let selected = request.cast::<UserId>().at(10).read().map_err(|_| INVALID_PARAMETER)?;
        let choices = services().settings.users.iter().take(MAX_USERS).cloned().collect();
        Ok((Prompt { choices, focus: selected.player().unwrap_or(0), ..Prompt::new("Who is playing?", &[]) }, ()))
    })
}

/// Whether it was cancelled, and the user.
#[export]
fn sceLoginDialogGetResult(out: Ptr<[u32; 4]>) -> SceResult {
    let player = if let (Some(Answer::Choice(player)), ()) = SESSION.result()? { Some(player) } else { None };
    write(out, [player.is_none().into(), 0, 0, 0], INVALID_PARAMETER)?;
    write(out.cast().at(1), UserId::of(player.unwrap_or(MAX_USERS)), INVALID_PARAMETER)
}
