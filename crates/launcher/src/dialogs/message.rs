//! Something to read, and something to agree to.

use std::path::PathBuf;

use egui::Ui;

use super::Reply;
use crate::app::{App, View};
use crate::kit::theme::*;
use crate::kit::{Kit, Look, shown_path};

pub struct Message {
    title: String,
    text: String,
    detail: String,
    /// A folder that it offers to open.
    folder: Option<PathBuf>,
}

impl Message {
    pub fn new(title: String, text: String) -> Self {
        Self { title, text, detail: String::new(), folder: None }
    }

    pub fn about_file(title: String, text: String, path: PathBuf) -> Self {
        Self { title, text, detail: shown_path(&path), folder: path.parent().map(Into::into) }
    }

    /// Adds a line in small print.
    pub fn detail(self, detail: String) -> Self {
        Self { detail, ..self }
    }

    pub(super) fn body(&self, ui: &mut Ui, kit: &Kit) {
        kit.paragraph(ui, &self.title, HEADING, TEXT);
        kit.paragraph(ui, &self.text, BODY, TEXT);
        kit.paragraph(ui, &self.detail, SMALL, FAINT);
    }
}

impl View for Message {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        self.body(ui, kit);
        let buttons = [("open-folder", Look::Plain), ("close", Look::Main)];
        match (kit.choices(ui, &buttons[usize::from(self.folder.is_none())..]), &self.folder) {
            (Some("open-folder"), Some(folder)) => app.reveal(folder),
            (Some(_), _) => app.back(),
            (None, _) => {}
        }
    }
}

/// The focus starts on Cancel.
pub struct Confirm {
    message: Message,
    /// The text of the button that agrees.
    verb: &'static str,
    reply: Reply<()>,
}

impl Confirm {
    pub fn new(title: String, text: String, verb: &'static str, then: impl FnOnce(&mut App) + 'static) -> Self {
        Self { message: Message::new(title, text), verb, reply: Reply::to(|app, ()| then(app)) }
    }
}

impl View for Confirm {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        self.message.body(ui, kit);
        match kit.choices(ui, &[("cancel", Look::Plain), (self.verb, Look::Plain)]) {
            Some("cancel") => app.back(),
            Some(_) => self.reply.send(app, ()),
            None => {}
        }
    }
}
