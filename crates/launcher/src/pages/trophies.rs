//! The games that have trophies, and one game's.

use egui::{Align, Color32, Rect, Ui};
use setebos_libs_services::trophies::{Cabinet, Exhibit, Grade, SLOT};
use setebos_libs_services::{Language, MAX_USERS};
use setebos_saves::{SlotId, Store};

use super::saves::thumbnail;
use crate::app::{App, View};
use crate::dialogs::Message;
use crate::kit::theme::*;
use crate::kit::{Kit, Look, Slice, icons};
use crate::library::{Game, Inspection};
use crate::pictures::Picture;
use crate::work::Task;

const ROW_HEIGHT: f32 = 72.0;
/// In the order of [`Grade`].
const GRADES: [(&str, Color32); 4] = [
    ("grade-platinum", Color32::from_rgb(0xa9, 0xc8, 0xf5)),
    ("grade-gold", Color32::from_rgb(0xf0, 0xc0, 0x4a)),
    ("grade-silver", Color32::from_rgb(0xc8, 0xcc, 0xd4)),
    ("grade-bronze", Color32::from_rgb(0xcf, 0x8a, 0x5a)),
];

/// A user's trophies of one game. Users count from 1.
fn read(store: &Store, game: &Game, user: u8, language: Language) -> (Cabinet, Vec<Exhibit>) {
    let cabinet = Inspection::of(&game.path).cabinet();
    let exhibits =
        cabinet.exhibits(&store.slot(SlotId { title: game.facts.key.clone(), user, name: SLOT.into() }), language);
    (cabinet, exhibits)
}

fn grade(grade: Option<Grade>) -> Option<(&'static str, Color32)> {
    grade.map(|grade| GRADES[grade as usize])
}

/// How many of each grade have been earned, and a bar for them all.
fn tally(ui: &Ui, kit: &Kit, room: &mut Rect, exhibits: &[Exhibit]) {
    let earned = || exhibits.iter().filter(|it| it.unlocked_at.is_some());
    let (count, mut total) = (earned().count(), room.cut_right(150.0).band(34.0));
    kit.aligned(ui, total.cut_top(24.0), &format!("{count} / {}", exhibits.len()), BODY, TEXT, Align::Max);
    kit.bar(ui, total.band(6.0), count as f32 / exhibits.len().max(1) as f32, ACCENT);
    room.cut_right(16.0);
    for (id, colour) in GRADES.into_iter().rev() {
        let mut cell = room.cut_right(58.0);
        icons::trophy(ui.painter(), cell.cut_left(28.0).cut_left(20.0).center(), 10.0, colour);
        let count = earned().filter(|it| grade(it.grade).is_some_and(|grade| grade.0 == id)).count();
        kit.text(ui, cell, &count.to_string(), BODY, TEXT);
    }
}

type Collection = Vec<(Game, Vec<Exhibit>)>;

/// Those that have been played, or whose progress has been imported.
#[derive(Default)]
pub struct TrophyGames(Option<Task<Collection>>);

impl View for TrophyGames {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        kit.heading(ui, &kit.say("tab-trophies"), &[]);
        let start = || {
            let (store, mut games, language) = (app.home.saves(), app.library.games.clone(), app.naming);
            Task::start(move || {
                games.retain(|game| {
                    game.last_played.is_some() || store.slots_of(&game.facts.key, 1).is_ok_and(|it| !it.is_empty())
                });
                games.sort_by_key(|game| std::cmp::Reverse(game.last_played));
                let all = games.into_iter().map(|game| (read(&store, &game, 1, language).1, game));
                all.filter(|(exhibits, _)| !exhibits.is_empty()).map(|(exhibits, game)| (game, exhibits)).collect()
            })
        };
        match self.0.get_or_insert_with(start).get() {
            None => {}
            Some(games) if games.is_empty() => kit.emptiness(ui, "trophies-empty", "trophies-help"),
            Some(games) => kit.list(ui, games.len(), ROW_HEIGHT, 6.0, |ui, index, rect| {
                let (game, exhibits) = &games[index];
                let (hit, mut room) = kit.item(ui, rect, &format!("trophies/{index}"));
                let name = thumbnail(ui, kit, app, &mut room, &game.facts.key);
                tally(ui, kit, &mut room, exhibits);
                kit.text(ui, room, &name, STRONG, TEXT);
                if hit.chosen {
                    app.go(Trophies::new(game.clone()));
                }
            }),
        }
    }
}

pub struct Trophies {
    game: Game,
    /// From 0.
    user: usize,
    exhibits: Option<Task<(Cabinet, Vec<Exhibit>)>>,
}

impl Trophies {
    pub fn new(game: Game) -> Self {
        Self { game, user: 0, exhibits: None }
    }
}

fn trophy_row(ui: &Ui, kit: &Kit, app: &mut App, rect: Rect, cabinet: &Cabinet, trophy: &Exhibit) {
    let (hit, mut room) = kit.item(ui, rect, &format!("trophy/{}", trophy.id));
    let (is_earned, icon) = (trophy.unlocked_at.is_some(), room.cut_left(68.0).cut_left(52.0).band(52.0));
    let (is_secret, grade) = (trophy.is_hidden && !is_earned, grade(trophy.grade));
    let colour = grade.map_or(FAINT, |it| it.1).gamma_multiply(if is_earned { 1.0 } else { 0.35 });
    let tint = if is_earned { Color32::WHITE } else { Color32::from_gray(80) };
    if is_secret
        || kit.picture(ui, icon, Picture::Trophy(cabinet.clone(), trophy.id), tint).is_none_or(|it| it.is_err())
    {
        ui.painter().rect_filled(icon, ROUND, RAISED);
        icons::trophy(ui.painter(), icon.center(), 16.0, colour);
    }
    let mut status = room.cut_right(190.0).band(43.0);
    let progress = trophy.progress.filter(|_| !is_secret).map(|[done, goal]| format!("{done} / {goal}"));
    let when = trophy.unlocked_at.map(|when| kit.moment(when)).or(progress).unwrap_or_else(|| kit.say("trophy-locked"));
    kit.aligned(ui, status.cut_top(23.0), &when, BODY, if is_earned { TEXT } else { FAINT }, Align::Max);
    grade.into_iter().for_each(|(id, colour)| kit.aligned(ui, status, &kit.say(id), SMALL, colour, Align::Max));
    let [mut name, description] = [&trophy.name, &trophy.description].map(|text| text.replace(char::is_control, " "));
    if name.is_empty() {
        name = kit.words.with("trophy-unnamed", [("number", trophy.id.into())]);
    }
    match is_secret {
        true => kit.two_lines(ui, room, [&kit.say("trophy-hidden"), &kit.say("trophy-hidden-help")]),
        false => kit.two_lines(ui, room, [&name, &description]),
    }
    if hit.chosen {
        app.open(Message::new(name, description));
    }
}

impl View for Trophies {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        let (mut room, users) = (kit.row(ui, 46.0), app.file.settings(Some(&self.game.facts.key)).console.users);
        if let Some(name) = users.get(self.user).filter(|_| users.len() > 1) {
            if kit.button_at(ui, room.cut_right(160.0).band(BUTTON_HEIGHT), "user", name, Look::Plain).chosen {
                (self.user, self.exhibits) = ((self.user + 1) % users.len().min(MAX_USERS), None);
            }
            room.cut_right(24.0);
        }
        let exhibits = self.exhibits.get_or_insert_with(|| {
            let (store, game, user, language) = (app.home.saves(), self.game.clone(), self.user as u8 + 1, app.naming);
            Task::start(move || read(&store, &game, user, language))
        });
        let Some((cabinet, exhibits)) = exhibits.get() else { return };
        if !exhibits.is_empty() {
            tally(ui, kit, &mut room, exhibits);
        }
        kit.text(ui, room, &app.name_of(&self.game), TITLE, TEXT);
        if exhibits.is_empty() {
            return kit.emptiness(ui, "trophies-empty", "trophies-none");
        }
        kit.list(ui, exhibits.len(), ROW_HEIGHT, 6.0, |ui, index, rect| {
            trophy_row(ui, kit, app, rect, cabinet, &exhibits[index])
        });
    }
}
