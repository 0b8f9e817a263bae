//! What `doctor` finds. At the first start, this is the welcome.

use egui::{Rect, Ui};
use setebos_emulator::findings::{Finding, Verdict};

use super::Log;
use super::library::add_games;
use crate::app::{App, View};
use crate::dialogs::Message;
use crate::kit::theme::*;
use crate::kit::{Kit, Look, Slice, icons};
use crate::session::ask;
use crate::work::Task;

pub struct System {
    is_welcome: bool,
}

impl System {
    pub fn new(is_welcome: bool) -> Self {
        Self { is_welcome }
    }

    fn heading(&self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        let (mut room, demo) = (kit.row(ui, 140.0), app.library.demo().clone());
        kit.cover(ui, room.cut_left(140.0), app, &demo);
        room.cut_left(28.0);
        let name = format!("Setebos {}", env!("CARGO_PKG_VERSION"));
        kit.text(ui, room.cut_top(40.0), &if self.is_welcome { kit.say("welcome") } else { name }, TITLE, TEXT);
        let buttons: &[_] = match self.is_welcome {
            true => &["play-demo", "add-games", "to-library"],
            false => &["play-demo", "check-again", "data-folder", "show-log", "quit"],
        };
        let look = |id| if id == "play-demo" { Look::Main } else { Look::Plain };
        let is_offered = |id: &&&str| **id != "show-log" || app.game_log().exists();
        let buttons = Vec::from_iter(buttons.iter().filter(is_offered).map(|&id| (id, look(id))));
        match kit.buttons_left(ui, room.cut_bottom(BUTTON_HEIGHT), &buttons) {
            Some("play-demo") => app.play(demo),
            Some("add-games") => add_games(app),
            Some("to-library") => app.back(),
            Some("check-again") => app.doctor = None,
            Some("data-folder") => app.reveal(&app.home.data.clone()),
            Some("show-log") => app.go(Log::new(app.game_log())),
            Some(_) => app.wants_to_quit = true,
            None => {}
        }
        kit.paragraph(&mut kit.within(ui, room), &kit.say("welcome-help"), BODY, FAINT);
    }
}

/// A row with a verdict. Choosing it shows all of its text.
pub fn finding(ui: &Ui, kit: &Kit, app: &mut App, rect: Rect, key: &str, verdict: Verdict, lines: [String; 2]) {
    let (hit, mut room) = kit.item(ui, rect, key);
    icons::verdict(ui.painter(), room.cut_left(38.0).cut_left(22.0).center(), verdict);
    kit.two_lines(ui, room, lines.each_ref().map(String::as_str));
    if hit.chosen {
        let [title, text] = lines;
        app.open(Message::new(title, text));
    }
}

impl View for System {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        self.heading(ui, kit, app);
        let command = app.config.command("doctor");
        let mut findings: Vec<Finding> = match app.doctor.get_or_insert_with(|| Task::start(|| ask(command))).get() {
            None => return kit.section(ui, "doctor-working"),
            Some(Ok(findings)) => findings.clone(),
            Some(Err(failure)) => {
                vec![Finding { topic: "graphics".into(), verdict: Verdict::Failed, detail: failure.detail.clone() }]
            }
        };
        findings.sort_by_key(|it| std::cmp::Reverse(it.verdict));
        let worst = findings.first().map_or(Verdict::Good, |it| it.verdict);
        kit.section(ui, ["doctor-good", "doctor-warning", "doctor-failed"][worst as usize]);
        kit.list(ui, findings.len().div_ceil(2), 62.0, GAP, |ui, row, mut room| {
            let width = (room.width() - GAP) / 2.0;
            for Finding { topic, verdict, detail } in findings.iter().skip(2 * row).take(2) {
                let worry =
                    kit.words.optional(&format!("doctor-{topic}-{}", ["good", "warning", "failed"][*verdict as usize]));
                let title = if worry.is_empty() { kit.say(&format!("doctor-{topic}")) } else { worry };
                finding(
                    ui,
                    kit,
                    app,
                    room.cut_left(width),
                    &format!("finding/{topic}"),
                    *verdict,
                    [title, detail.clone()],
                );
                room.cut_left(GAP);
            }
        });
    }
}
