//! Where dialogs wait to be answered.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::dialog::Dialog;
use crate::fonts::Fonts;
use crate::{Answer, Input, Picture, Prompt, paint};

/// The open dialogs, of which the newest is shown. On the default desk nobody sits, and dialogs answer themselves.
#[derive(Default)]
pub struct Desk {
    is_attended: bool,
    open: Mutex<Vec<Weak<Mutex<Dialog>>>>,
    painted: Mutex<Option<(Dialog, Arc<Picture>)>>,
    fonts: Mutex<Fonts>,
}

/// An open dialog. Dropping it closes the dialog.
pub struct Ticket(Arc<Mutex<Dialog>>);

impl Ticket {
    /// The answer, once there is one.
    pub fn answer(&self) -> Option<Answer> {
        self.0.lock().answer.clone()
    }

    /// Changes what the dialog shows.
    pub fn update<T>(&self, change: impl FnOnce(&mut Prompt) -> T) -> T {
        change(&mut self.0.lock().prompt)
    }
}

impl Desk {
    /// A desk whose dialogs wait for [`Self::handle`].
    pub fn attended() -> Self {
        Self { is_attended: true, ..Self::default() }
    }

    /// Opens a dialog.
    pub fn open(&self, prompt: Prompt) -> Ticket {
        let mut dialog = Dialog::new(prompt);
        if !self.is_attended {
            // The only choice that a progress bar or a wait has is to cancel it.
            let is_question = dialog.prompt.progress.is_none() && dialog.prompt.choices != ["Cancel"];
            dialog.answer = dialog.default_answer().filter(|_| is_question);
            tracing::info!("nobody sees the dialog {:?}", dialog.prompt.text);
        }
        let dialog = Arc::new(Mutex::new(dialog));
        let mut open = self.open.lock();
        open.retain(|dialog| dialog.strong_count() > 0);
        open.push(Arc::downgrade(&dialog));
        Ticket(dialog)
    }

    fn top(&self) -> Option<Arc<Mutex<Dialog>>> {
        self.open.lock().iter().rev().filter_map(Weak::upgrade).find(|dialog| dialog.lock().answer.is_none())
    }

    /// Whether a dialog is showing.
    pub fn is_busy(&self) -> bool {
        self.top().is_some()
    }

    /// Whether the dialog that is showing takes text.
    pub fn wants_text(&self) -> bool {
        self.top().is_some_and(|dialog| dialog.lock().prompt.entry.is_some())
    }

    /// Gives input to the dialog that is showing.
    pub fn handle(&self, input: Input) {
        if let Some(dialog) = self.top() {
            dialog.lock().handle(input);
        }
    }

    /// The dialog that is showing. It is the same `Arc` until something changes.
    pub fn picture(&self) -> Option<Arc<Picture>> {
        let (dialog, mut painted) = (self.top()?.lock().clone(), self.painted.lock());
        painted.take_if(|(old, _)| *old != dialog);
        let paint = || Arc::new(paint::dialog(&dialog, &mut self.fonts.lock()));
        Some(painted.get_or_insert_with(|| (dialog.clone(), paint())).1.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Entry;

    #[test]
    fn the_newest_dialog_is_shown_until_it_is_answered_or_dropped() {
        let desk = Desk::attended();
        let question = desk.open(Prompt::new("Save?", &["Yes", "No"]));
        let first = desk.picture().unwrap();
        assert!(Arc::ptr_eq(&first, &desk.picture().unwrap()));
        desk.handle(Input::Move(1, 0));
        assert_ne!(desk.picture().unwrap().pixels, first.pixels);

        let entry = desk.open(Prompt { entry: Some(Entry::default()), ..Prompt::new("word ".repeat(9000), &[]) });
        assert!(desk.wants_text() && desk.picture().unwrap().height <= 720);
        drop(entry);
        desk.handle(Input::Choose);
        assert_eq!((question.answer(), desk.is_busy()), (Some(Answer::Choice(1)), false));
    }
}
