//! One game: what it is, what can be done with it, and what `check` finds in it.

use egui::{Rect, Ui};
use setebos_emulator::findings::{Lack, Linkage, Verdict};

use super::trophies::Trophies;
use super::{Saves, Settings};
use crate::app::{App, Step, View};
use crate::dialogs::{Confirm, Message};
use crate::kit::theme::*;
use crate::kit::{Kit, Look, Slice, shown_path};
use crate::library::{Game, Trouble};
use crate::session::{Failure, ask};
use crate::work::Task;

const COVER: f32 = 220.0;

pub struct GamePage {
    game: Game,
    /// The demo has none.
    check: Option<Task<Result<Linkage, Failure>>>,
}

impl GamePage {
    pub fn new(app: &App, game: Game) -> Self {
        let mut command = app.config.command("check");
        command.arg(&game.path);
        Self { check: (!game.is_demo()).then(|| Task::start(|| ask(command))), game }
    }

    fn facts(&self, ui: &Ui, kit: &Kit, app: &App, room: &mut Rect) {
        let game = &self.game;
        kit.text(ui, room.cut_top(42.0), &app.name_of(game), TITLE, TEXT);
        let place = if game.is_demo() { kit.say("demo-help") } else { shown_path(&game.path) };
        kit.text(ui, room.cut_top(24.0), &place, SMALL, FAINT);
        room.cut_top(18.0);
        let facts = [
            ("game-id", Some(game.facts.key.clone())),
            ("game-version", game.facts.version.clone()),
            ("sort-last_played", game.last_played.map(|when| kit.moment(when))),
            ("sort-time_played", game.last_played.map(|_| kit.duration(game.seconds_played))),
        ];
        let mut row = room.cut_top(48.0);
        let width = (row.width() / facts.len() as f32).min(200.0);
        for (label, value) in facts {
            let mut cell = row.cut_left(width).cut_left(width - GAP);
            kit.text(ui, cell.cut_top(22.0), &kit.say(label), SMALL, FAINT);
            kit.text(ui, cell, value.as_deref().unwrap_or("—"), BODY, TEXT);
        }
    }

    fn actions(&mut self, ui: &Ui, kit: &Kit, app: &mut App, room: Rect) {
        let ids = ["game-settings", "game-saves", "game-trophies", "screenshots", "remove"];
        let buttons = Vec::from_iter([("play", Look::Main)].into_iter().chain(ids.map(|id| (id, Look::Plain))));
        let game = self.game.clone();
        match kit.buttons_left(ui, room, &buttons) {
            Some("play") if !game.is_demo() && !game.path.exists() => {
                app.open(
                    Message::new(kit.say("trouble-absent"), kit.say("trouble-absent-help"))
                        .detail(shown_path(&game.path)),
                );
            }
            Some("play") => app.play(game),
            Some("game-settings") => app.go(Settings::new(Some(game))),
            Some("game-saves") => app.go(Saves::new(Some(game.facts.key))),
            Some("game-trophies") => app.go(Trophies::new(game)),
            Some("screenshots") => app.reveal(&app.home.screenshots()),
            Some(_) => {
                let title = kit.words.with("remove-title", [("name", app.name_of(&game).into())]);
                app.open(Confirm::new(title, kit.say("remove-help"), "remove", move |app| {
                    let removed = app.library.edit(|games| games.retain(|other| other.path != game.path));
                    app.check(removed);
                    app.steps.push(Step::Library);
                }));
            }
            None => {}
        }
    }
}

type Remark = (Verdict, [String; 2]);

fn remark_on(kit: &Kit, lack: &Lack) -> Remark {
    let name = format!("{} · {}", lack.name.as_ref().unwrap_or(&lack.nid), lack.library.as_deref().unwrap_or("?"));
    match &lack.lacks {
        Some(lacks) => (Verdict::Warning, [name, kit.words.with("check-partial", [("lacks", lacks.into())])]),
        None => (Verdict::Failed, [name, kit.words.with("check-wanted", [("module", (&lack.module).into())])]),
    }
}

fn summary(kit: &Kit, linkage: &Linkage) -> Remark {
    let counts = [("modules", linkage.modules), ("imports", linkage.imports), ("partial", linkage.partial.len())];
    let counts = kit.words.with("check-counts", counts.map(|(name, count)| (name, count.into())));
    match linkage.missing.len() {
        0 => (Verdict::Good, [kit.say("check-good"), counts]),
        count => (Verdict::Warning, [kit.words.with("check-missing", [("count", count.into())]), counts]),
    }
}

impl View for GamePage {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        app.library.game(&self.game.path).into_iter().for_each(|game| self.game.clone_from(game));
        let mut room = kit.row(ui, COVER);
        let cover_damage = kit.cover(ui, room.cut_left(COVER), app, &self.game);
        room.cut_left(28.0);
        self.facts(ui, kit, app, &mut room);
        self.actions(ui, kit, app, room.cut_bottom(BUTTON_HEIGHT));

        let Some(check) = &mut self.check else { return };
        let trouble = app.inspections.get(&self.game.path).and_then(|found| found.trouble.clone());
        let mut remarks =
            Vec::from_iter(cover_damage.map(|cause| (Verdict::Warning, [kit.say("trouble-cover"), cause])));
        match (&trouble, check.get()) {
            (Some(Trouble::Absent), _) => {
                remarks.push((Verdict::Warning, ["trouble-absent", "trouble-absent-help"].map(|id| kit.say(id))))
            }
            (_, Some(Ok(linkage))) => remarks.push(summary(kit, linkage)),
            (_, Some(Err(failure))) => {
                remarks.push((Verdict::Failed, [kit.say(failure.reason), failure.detail.clone()]))
            }
            (_, None) => {}
        }
        if let Some(Trouble::Param(cause)) = trouble {
            remarks.push((Verdict::Warning, [kit.say("trouble-param-help"), cause]));
        }
        kit.section(ui, if check.get().is_some() { "check-title" } else { "working" });
        let lacks =
            Vec::from_iter(check.get().into_iter().flatten().flat_map(|it| it.missing.iter().chain(&it.partial)));
        kit.list(ui, remarks.len() + lacks.len(), 58.0, 6.0, |ui, index, rect| {
            let (verdict, lines) =
                remarks.get(index).cloned().unwrap_or_else(|| remark_on(kit, lacks[index - remarks.len()]));
            super::system::finding(ui, kit, app, rect, &format!("remark/{index}"), verdict, lines);
        });
    }
}
