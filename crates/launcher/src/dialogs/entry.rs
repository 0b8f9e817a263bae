//! A line of text, with keys on the screen for a pad.

use egui::Ui;

use super::Reply;
use crate::app::{App, View};
use crate::kit::theme::*;
use crate::kit::{Device, Intent, Kit, Look, Slice};

const COLUMNS: usize = 11;
const ALPHABETS: [&str; 3] = [
    "1234567890-qwertyuiop'asdfghjkl:/zxcvbnm,._&",
    "1234567890-йцукенгшщзхфывапролджэячсмитьбюёъ",
    "àâäáãåæçéèêëíîïñóôöõøœßúùûüÿ!?()+#@%*=;\\~[]€",
];

pub struct Entry {
    title: String,
    text: String,
    limit: usize,
    alphabet: usize,
    is_shifted: bool,
    reply: Reply<String>,
}

impl Entry {
    /// Takes up to `limit` characters.
    pub fn new(title: String, text: String, limit: usize, then: impl FnOnce(&mut App, String) + 'static) -> Self {
        Self { title, text, limit, alphabet: 0, is_shifted: false, reply: Reply::to(then) }
    }

    fn keyboard(&mut self, ui: &mut Ui, kit: &Kit) {
        let keys = Vec::from_iter(ALPHABETS[self.alphabet].chars());
        for (row, keys) in keys.chunks(COLUMNS).enumerate() {
            let mut room = kit.row(ui, BUTTON_HEIGHT);
            let pitch = (room.width() + GAP) / COLUMNS as f32;
            for (column, key) in keys.iter().enumerate() {
                let typed =
                    if self.is_shifted && *key != 'ß' { key.to_uppercase().collect() } else { key.to_string() };
                let rect = room.cut_left(pitch).cut_left(pitch - GAP);
                if kit.button_at(ui, rect, &format!("key/{row}/{column}"), &typed, Look::Plain).chosen {
                    self.text += &typed;
                }
                if (row, column) == (1, 0) {
                    kit.prefer_last();
                }
            }
        }
        let commands = ["key-shift", "key-alphabet", "key-space", "key-delete"].map(|id| (id, Look::Plain));
        let room = kit.row(ui, BUTTON_HEIGHT);
        let shortcut = kit.wants(Intent::Clear, "key-delete").then_some("key-delete");
        match kit
            .buttons_left(ui, room, &commands)
            .or(shortcut)
            .or(kit.wants(Intent::Search, "key-space").then_some("key-space"))
        {
            Some("key-shift") => self.is_shifted ^= true,
            Some("key-alphabet") => self.alphabet = (self.alphabet + 1) % ALPHABETS.len(),
            Some("key-space") => self.text.push(' '),
            Some(_) => _ = self.text.pop(),
            None => {}
        }
        self.text = self.text.chars().take(self.limit).collect();
    }
}

impl View for Entry {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        kit.paragraph(ui, &self.title, HEADING, TEXT);
        let rect = kit.row(ui, BUTTON_HEIGHT);
        let is_entered = kit.field(ui, rect, "text", &mut self.text, "", self.limit).chosen;
        if kit.device == Device::Pad {
            self.keyboard(ui, kit);
        } else {
            kit.prefer_last();
        }
        match kit.choices(ui, &[("cancel", Look::Plain), ("done", Look::Main)]) {
            Some("cancel") => app.back(),
            None if !is_entered && !kit.wants(Intent::Accept, "done") => {}
            _ => self.reply.send(app, self.text.trim().into()),
        }
    }
}
