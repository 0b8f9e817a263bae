//! The grid of games.

use std::cmp::Reverse;

use egui::{Rect, Ui, vec2};
use setebos_emulator::settings::Sort;
use setebos_libs_services::Language;

use super::game::GamePage;
use crate::app::{App, View, keys};
use crate::dialogs::{Browser, Entry, Picker, Purpose};
use crate::kit::theme::*;
use crate::kit::{Device, Intent, Kit, Look, Slice};
use crate::library::{Game, Trouble};

const NARROWEST_CARD: f32 = 172.0;
const CARD_GAP: f32 = 22.0;
/// The lines below a cover.
const CAPTION: f32 = 72.0;
const MAX_SEARCH: usize = 100;
const SORTS: [(Sort, &str); 3] =
    [(Sort::LastPlayed, "last_played"), (Sort::Name, "name"), (Sort::TimePlayed, "time_played")];

#[derive(Default)]
pub struct Library {
    /// The games that match, as indices.
    order: Vec<usize>,
    /// What `order` was made for.
    made_for: Option<(u64, String, Sort, Language)>,
}

pub fn add_games(app: &mut App) {
    let purpose = Purpose { title: "add-title", verb: "add-folder", extensions: &["bin", "elf", "self"] };
    app.open(Browser::new(app, purpose, |app, path| app.add(vec![path])));
}

/// A game's trouble in a word or two.
pub fn badge(trouble: &Trouble) -> (&'static str, egui::Color32) {
    match trouble {
        Trouble::Absent => ("trouble-absent", WARNING),
        Trouble::Refused(_) => ("trouble-refused", BAD),
        Trouble::Param(_) => ("trouble-param", WARNING),
    }
}

impl Library {
    fn arrange(&mut self, app: &App) {
        let sort = app.settings.launcher.sort;
        let wanted = Some((app.library.revision, app.search.clone(), sort, app.naming));
        if self.made_for != wanted {
            let (games, search) = (&app.library.games, app.search.to_lowercase());
            let matches =
                |game: &Game| game.facts.matches(&search) || app.name_of(game).to_lowercase().contains(&search);
            self.order = (0..games.len()).filter(|&index| matches(&games[index])).collect();
            self.order.sort_by_cached_key(|&index| {
                let rank = match sort {
                    Sort::LastPlayed => games[index].last_played.unwrap_or(0).unsigned_abs(),
                    Sort::TimePlayed => games[index].seconds_played,
                    Sort::Name => 0,
                };
                (Reverse(rank), sort_key(&app.name_of(&games[index])))
            });
            self.made_for = wanted;
        }
    }

    fn toolbar(&self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        let mut room = kit.row(ui, 46.0);
        let (field, current) = (room.cut_left(320.0).band(BUTTON_HEIGHT), app.settings.launcher.sort);
        let is_chosen = kit.field(ui, field, "search", &mut app.search, &kit.say("search"), MAX_SEARCH).chosen;
        match (kit.wants(Intent::Search, "search") || is_chosen, kit.device) {
            (true, Device::Pad) => {
                app.open(Entry::new(kit.say("search"), app.search.clone(), MAX_SEARCH, |app, text| app.search = text))
            }
            (true, _) if !is_chosen => kit.focus_on("search"),
            (true, _) => self
                .order
                .first()
                .into_iter()
                .for_each(|&first| app.go(GamePage::new(app, app.library.games[first].clone()))),
            (false, _) => {}
        }
        if !app.search.is_empty() && kit.wants(Intent::Back, "hint-show-all") {
            app.search.clear();
        }
        room.cut_left(GAP);
        let index = SORTS.iter().position(|it| it.0 == current);
        let names = SORTS.map(|(_, name)| kit.say(&format!("sort-{name}")));
        let text = kit.words.with("sort-by", [("order", names[index.unwrap_or(0)].clone().into())]);
        let rect = room.cut_left(kit.width_of(&text, BODY) + 32.0).band(BUTTON_HEIGHT);
        if kit.button_at(ui, rect, "sort", &text, Look::Plain).chosen {
            let set =
                |app: &mut App, index: usize| app.change(&[(keys(&[], "launcher.sort"), Some(SORTS[index].1.into()))]);
            app.open(Picker::new(kit.say("sort"), names.map(|name| [name, String::new()]).into(), index, set));
        }
        if kit.button_right(ui, &mut room, "add-games") {
            add_games(app);
        }
        room.cut_left(16.0);
        kit.text(ui, room, &kit.words.with("games-count", [("count", self.order.len().into())]), BODY, FAINT);
    }
}

/// A name in lower case and without accents, so that É sorts with E.
fn sort_key(name: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfkd(name.to_lowercase().as_str())
        .filter(|it| !('\u{300}'..'\u{370}').contains(it))
        .collect()
}

fn card(ui: &Ui, kit: &Kit, app: &mut App, game: &Game, rect: Rect) {
    let (hit, mut room) = (kit.target(ui, rect, &format!("game/{}", game.path.display())), rect);
    if hit.response.hovered() || hit.has_focus && kit.device != Device::Mouse {
        ui.painter().rect_filled(rect, ROUND, RAISED);
    }
    room = room.shrink(6.0);
    let cover = room.cut_top(room.width());
    let is_damaged = kit.cover(ui, cover, app, game).is_some();
    let trouble = app.inspections.get(&game.path).and_then(|found| found.trouble.as_ref()).map(badge);
    if let Some((text, colour)) = trouble.or(is_damaged.then_some(("trouble-cover", WARNING))) {
        kit.badge(ui, cover, &kit.say(text), colour);
    }
    room = room.shrink2(vec2(3.0, 0.0));
    room.cut_top(8.0);
    kit.text(ui, room.cut_top(24.0), &app.name_of(game), STRONG, TEXT);
    let played = game.last_played.map(|when| format!("{} · {}", kit.day(when), kit.duration(game.seconds_played)));
    kit.text(ui, room.cut_top(19.0), &played.unwrap_or_else(|| kit.say("never-played")), SMALL, FAINT);
    let version = game.facts.version.as_ref().map(|version| kit.words.with("version", [("version", version.into())]));
    kit.text(ui, room.cut_top(19.0), &version.unwrap_or_default(), SMALL, FAINT);
    kit.ring(ui, &hit);
    if hit.chosen {
        app.go(GamePage::new(app, game.clone()));
    }
}

impl View for Library {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        self.arrange(app);
        self.toolbar(ui, kit, app);
        self.arrange(app);
        if self.order.is_empty() {
            let [title, help] =
                if app.search.is_empty() { ["library-empty", "library-help"] } else { ["search-none", "search-help"] };
            return kit.emptiness(ui, title, help);
        }
        let width = ui.available_width();
        let columns = ((width + CARD_GAP) / (NARROWEST_CARD + CARD_GAP)).max(1.0) as usize;
        let side = (width + CARD_GAP) / columns as f32 - CARD_GAP;
        kit.scroll(ui, |ui| {
            kit.rows(ui, self.order.len().div_ceil(columns), side + CAPTION, GAP, |ui, row, mut room| {
                for &index in self.order.iter().skip(row * columns).take(columns) {
                    card(ui, kit, app, &app.library.games[index].clone(), room.cut_left(side));
                    room.cut_left(CARD_GAP);
                    if index == self.order[0] {
                        kit.prefer_last();
                    }
                }
            });
            if app.library.games.iter().all(Game::is_demo) {
                kit.paragraph(ui, &kit.say("library-help"), BODY, FAINT);
            }
        });
    }
}
