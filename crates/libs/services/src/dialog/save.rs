//! `libSceSaveDataDialog`: choosing a slot, and messages about saving.

use setebos_abi::{GuestAddr, Ptr, SceResult, Str, export};
use setebos_overlay::{Answer, Prompt};
use setebos_saves::Description;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::message::Bar;
use super::{ARG_NULL, COMMON, PARAM_INVALID, Session, life_cycle, message, outcome, read};
use crate::save_data::{self, DirName, Param, TitleId};
use crate::user_service::UserId;
use crate::write;

const LIBRARY: &str = "libSceSaveDataDialog";

const LIST: u32 = 1;
const USER_MESSAGE: u32 = 2;
const SYSTEM_MESSAGE: u32 = 3;
const ERROR_CODE: u32 = 4;
const PROGRESS_BAR: u32 = 5;
const MAX_SLOTS: u32 = 1024;

pub static SESSION: Session<Asked> = Session::new(COMMON);

#[derive(Clone)]
pub struct Asked {
    mode: u32,
    user_data: GuestAddr,
    prompt: Prompt,
    /// The slots that it is about. In a list, one for each choice; a new slot has no name.
    slots: Vec<(DirName, Description)>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request {
    base: [u8; 48],
    size: u32,
    mode: u32,
    /// Saving, loading or deleting, from 1.
    purpose: u32,
    padding: u32,
    animation: GuestAddr,
    items: Ptr<Items>,
    message: Ptr<Message>,
    system_message: Ptr<u32>,
    error: Ptr<u32>,
    bar: Ptr<Bar>,
    user_data: GuestAddr,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Items {
    user: UserId,
    padding: u32,
    title: Ptr<TitleId>,
    names: Ptr<DirName>,
    count: u32,
    more_padding: u32,
    /// The label of the choice that makes a new slot, if there is to be one.
    new_item: Ptr<Str>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Message {
    buttons: u32,
    kind: u32,
    text: Str,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Outcome {
    mode: u32,
    cancelled_and_button: [u32; 2],
    padding: u32,
    name: Ptr<DirName>,
    param: Ptr<Param>,
    user_data: GuestAddr,
}

impl Items {
    fn slots(self) -> SceResult<Vec<(DirName, Description)>> {
        let describe = |index: u32| {
            let name = read(self.names.at(index.into()))?;
            let current =
                save_data::slot(self.user, self.title, name.bytes()).ok().and_then(|slot| slot.current().ok()?);
            Ok((name, current.map(|version| version.description).unwrap_or_default()))
        };
        if self.count > MAX_SLOTS { Err(PARAM_INVALID) } else { (0..self.count).map(describe).collect() }
    }
}

fn label((name, description): &(DirName, Description)) -> String {
    match (description.title.as_str(), description.subtitle.as_str()) {
        ("", _) => name.string(),
        (title, "") => title.into(),
        (title, subtitle) => format!("{title}: {subtitle}"),
    }
}

fn system_message(kind: u32, [verb, doing, done]: [&str; 3]) -> SceResult<Prompt> {
    Ok(match kind {
        1 => Prompt::new("There is no saved data.", &["OK"]),
        2 => Prompt::new(format!("Do you want to {verb} this data?"), &["Yes", "No"]),
        3 => Prompt::new("Do you want to overwrite the saved data?", &["Yes", "No"]),
        4 | 8 | 14 => Prompt::new("There is not enough room to save.", &["OK"]),
        5 => Prompt::new(format!("{doing}…"), &[]),
        6 => Prompt::new("The saved data is damaged.", &["OK"]),
        7 => Prompt::new(format!("{done}."), &["OK"]),
        10 => Prompt::new("The saved data is damaged, and will be deleted.", &["OK", "Cancel"]),
        11 => Prompt::new("The saved data is damaged, and will be replaced with new data.", &["OK", "Cancel"]),
        13 => Prompt::new("The saved data is damaged, and will be restored from its backup.", &["OK", "Cancel"]),
        _ => return Err(PARAM_INVALID),
    })
}

impl Request {
    fn ask(self) -> SceResult<Asked> {
        let words = match self.purpose {
            2 => ["load", "Loading", "Loaded"],
            3 => ["delete", "Deleting", "Deleted"],
            _ => ["save", "Saving", "Saved"],
        };
        let items = self.items.read_optional().map_err(|_| PARAM_INVALID)?;
        let mut slots = items.map(Items::slots).transpose()?.unwrap_or_default();
        let prompt = match self.mode {
            LIST => {
                if let Some(items) = items.filter(|items| !items.new_item.is_null()) {
                    let title = Some(message(read(items.new_item)?)?).filter(|title| !title.is_empty());
                    let description =
                        Description { title: title.unwrap_or("New saved data".into()), ..Description::default() };
                    slots.insert(0, (DirName::new(""), description));
                }
                let text = format!("Choose the data to {}.", words[0]);
                let list = Prompt { text, choices: slots.iter().map(label).collect(), ..Prompt::default() };
                if slots.is_empty() { system_message(1, words)? } else { list }
            }
            USER_MESSAGE => {
                let Message { buttons, text, .. } = read(self.message)?;
                let choices: [&[&str]; 4] = [&["OK"], &["Yes", "No"], &[], &["OK", "Cancel"]];
                Prompt::new(message(text)?, choices.get(buttons as usize).ok_or(PARAM_INVALID)?)
            }
            SYSTEM_MESSAGE => system_message(read(self.system_message)?, words)?,
            ERROR_CODE => Prompt::new(format!("{} failed.\n{:#010x}", words[1], read(self.error)?), &["OK"]),
            PROGRESS_BAR => match read(self.bar)?.prompt()? {
                bar if bar.text.is_empty() => Prompt { text: format!("{}…", words[1]), ..bar },
                bar => bar,
            },
            _ => return Err(PARAM_INVALID),
        };
        Ok(Asked { mode: self.mode, user_data: self.user_data, prompt, slots })
    }
}

life_cycle!(SESSION "libSceSaveDataDialog": sceSaveDataDialogInitialize sceSaveDataDialogTerminate
    sceSaveDataDialogGetStatus sceSaveDataDialogUpdateStatus sceSaveDataDialogClose);

#[export]
fn sceSaveDataDialogOpen(request: Ptr<Request>) -> SceResult {
    SESSION.open(|| read(request)?.ask().map(|asked| (asked.prompt.clone(), asked)))
}

#[export]
fn sceSaveDataDialogIsReadyToDisplay() -> bool {
    true
}

#[export]
fn sceSaveDataDialogGetResult(out: Ptr<Outcome>) -> SceResult {
    let ((answer, Asked { mode, user_data, prompt, slots }), given) = (SESSION.result()?, read(out)?);
    let (slot, cancelled_and_button) = match answer {
        Some(Answer::Choice(index)) if mode == LIST => (slots.get(index), [slots.is_empty().into(), 0]),
        _ => (slots.first().filter(|_| mode != LIST), outcome(&answer, &prompt)),
    };
    let (name, description) = slot.cloned().unwrap_or((DirName::new(""), Description::default()));
    if !given.name.is_null() {
        write(given.name, name, PARAM_INVALID)?;
    }
    if !given.param.is_null() {
        write(given.param, Param::of(&description), PARAM_INVALID)?;
    }
    write(out, Outcome { mode, cancelled_and_button, user_data, ..given }, ARG_NULL)
}

#[export]
fn sceSaveDataDialogProgressBarInc(_bar: u32, more: u32) -> SceResult {
    SESSION.change_bar(|percent, _| *percent = percent.saturating_add(more))
}

#[export]
fn sceSaveDataDialogProgressBarSetValue(_bar: u32, value: u32) -> SceResult {
    SESSION.change_bar(|percent, _| *percent = value)
}
