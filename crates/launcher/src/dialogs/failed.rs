//! Why a game has stopped, with its log and a report.

use egui::Ui;
use setebos_emulator::stored;

use super::Message;
use crate::app::{App, View};
use crate::kit::{Kit, Look};
use crate::pages::Log;
use crate::session::Failure;

pub struct Failed(Message);

impl Failed {
    pub fn new(app: &App, name: String, failure: &Failure) -> Self {
        let title = app.words.with("failure-title", [("name", name.into())]);
        Self(Message::new(title, app.words.get(failure.reason)).detail(failure.detail.clone()))
    }
}

impl View for Failed {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        self.0.body(ui, kit);
        let chosen = kit.choices(ui, &[("show-log", Look::Plain), ("save-report", Look::Plain), ("close", Look::Main)]);
        chosen.iter().for_each(|_| app.back());
        match chosen {
            Some("show-log") => app.go(Log::new(app.game_log())),
            Some("save-report") => write_report(app),
            _ => {}
        }
    }
}

/// Runs `setebos report` on the last game's log, and says where the file is.
pub fn write_report(app: &mut App) {
    let folder = app.home.data.join("reports");
    let (path, mut command) = (stored::dated(&folder, "setebos-report", "txt"), app.config.command("report"));
    command.arg(&path).arg("--log").arg(app.game_log());
    let write = move || match std::fs::create_dir_all(folder).and_then(|()| command.output()) {
        Ok(run) if run.status.success() => Ok(path),
        Ok(run) => Err(format!("{}\n{}", run.status, String::from_utf8_lossy(&run.stderr))),
        Err(error) => Err(error.to_string()),
    };
    app.spawn(write, |app, written| {
        if let Some(path) = app.check(written) {
            app.open(Message::about_file(app.words.get("report-done"), app.words.get("report-help"), path));
        }
    });
}
