//! The end of the last game's log.

use std::path::PathBuf;

use egui::Ui;
use setebos_emulator::report;

use crate::app::{App, View};
use crate::dialogs::{Message, write_report};
use crate::kit::theme::*;
use crate::kit::{Kit, Look};

/// A longer line is cut.
const MAX_LINE: usize = 1000;

pub struct Log {
    lines: Vec<String>,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        let text = report::tail(&path).unwrap_or_else(|error| format!("{}: {error}", path.display()));
        Self {
            lines: text
                .lines()
                .map(|line| line.replace(char::is_control, " ").chars().take(MAX_LINE).collect())
                .collect(),
        }
    }
}

impl View for Log {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        match kit.heading(ui, &kit.say("log-title"), &[("open-folder", Look::Plain), ("save-report", Look::Main)]) {
            Some("open-folder") => app.reveal(&app.home.logs.clone()),
            Some(_) => write_report(app),
            None => {}
        }
        kit.list(ui, self.lines.len(), 24.0, 0.0, |ui, index, rect| {
            let hit = kit.target(ui, rect, &format!("line/{index}"));
            if hit.has_focus {
                kit.panel(ui, rect);
            }
            kit.text(ui, rect.shrink2(egui::vec2(8.0, 0.0)), &self.lines[index], SMALL, TEXT);
            if hit.chosen {
                app.open(Message::new(kit.say("log-title"), self.lines[index].clone()));
            }
        });
    }
}
