//! Saves, grouped by title.

use std::path::PathBuf;

use egui::{Align, Color32, Rect, Ui};
use setebos_emulator::stored;
use setebos_libs_services::trophies;
use setebos_saves::{Kept, Slot, Store, Version};

use crate::app::{App, View};
use crate::dialogs::{Browser, Confirm, Message, Picker, Purpose};
use crate::kit::theme::*;
use crate::kit::{Kit, Look, Slice};
use crate::pictures::Picture;
use crate::work::Task;

struct Save {
    slot: Slot,
    /// Or why it cannot be read.
    current: Result<Version, String>,
    history: Vec<(Kept, Version)>,
}

enum Row {
    /// By its id, with all its slots.
    Title(String, Vec<Slot>),
    Save(Box<Save>),
}

/// Or why the folder cannot be read.
type Rows = Result<Vec<Row>, String>;

pub struct Saves {
    /// The one title to show.
    only: Option<String>,
    rows: Option<Rows>,
    /// The latest reading, and which revision of the saves it is of.
    reading: Option<(u64, Task<Rows>)>,
}

/// The title that was saved last comes first.
fn read(store: &Store, only: Option<&str>) -> setebos_saves::Result<Vec<Row>> {
    let save = |slot: &Slot| {
        let current = slot.current().map_err(|error| error.to_string()).transpose()?;
        Some(Save { slot: slot.clone(), current, history: slot.history().unwrap_or_default() })
    };
    let slots = store.slots()?;
    let titles =
        slots.chunk_by(|a, b| a.id.title == b.id.title).filter(|slots| only.is_none_or(|id| id == slots[0].id.title));
    let mut groups =
        Vec::from_iter(titles.map(|slots| Vec::from_iter(slots.iter().filter_map(save))).filter(|it| !it.is_empty()));
    groups.sort_by_key(|saves| {
        std::cmp::Reverse(saves.iter().flat_map(|it| &it.current).map(|it| it.description.modified).max())
    });
    let rows = groups.into_iter().flat_map(|saves| {
        let title = Row::Title(saves[0].slot.id.title.clone(), saves.iter().map(|save| save.slot.clone()).collect());
        std::iter::once(title).chain(saves.into_iter().map(|save| Row::Save(save.into())))
    });
    Ok(rows.collect())
}

fn import(app: &mut App) {
    let purpose = Purpose { title: "import-title", verb: "import-folder", extensions: &["zip"] };
    app.open(Browser::new(app, purpose, |app, path| {
        let store = app.home.saves();
        app.spawn(
            move || store.import(&path),
            |app, imported| {
                app.saves_revision += 1;
                if let Some(slots) = app.check(imported) {
                    app.say(app.words.with("import-done", [("count", slots.len().into())]));
                }
            },
        );
    }));
}

fn export(app: &mut App, name: String, slots: Vec<Slot>) {
    let purpose = Purpose { title: "export-title", verb: "export-here", extensions: &[] };
    app.open(Browser::new(app, purpose, move |app, folder: PathBuf| {
        let (store, path) = (app.home.saves(), stored::dated(&folder, &name, "zip"));
        app.spawn(
            move || store.export(&slots, &path).map(|_| path),
            |app, written| {
                if let Some(path) = app.check(written) {
                    app.open(Message::about_file(app.words.get("export-done"), String::new(), path));
                }
            },
        );
    }));
}

fn restore(kit: &Kit, app: &mut App, save: &Save) {
    let lines = |(kept, Version { description, .. }): &(Kept, Version)| {
        let why = kit.say(["kept-previous", "kept-replaced", "kept-unfinished"][*kept as usize]);
        [format!("{} · {}", kit.moment(description.modified), kit.size(description.bytes)), why]
    };
    let (slot, history, options) =
        (save.slot.clone(), save.history.clone(), Vec::from_iter(save.history.iter().map(lines)));
    app.open(Picker::new(kit.say("restore-title"), options.clone(), None, move |app, index| {
        let (version, [title, _]) = (history[index].1.clone(), options[index].clone());
        app.open(Confirm::new(title, app.words.get("restore-help"), "restore", |app| {
            app.spawn(
                move || slot.restore(&version),
                |app, restored| {
                    app.saves_revision += 1;
                    app.check(restored).into_iter().for_each(|()| app.say(app.words.get("restore-done")));
                },
            );
        }));
    }));
}

/// Draws the cover of the game with an id at the left of some room, and returns its name.
pub fn thumbnail(ui: &Ui, kit: &Kit, app: &mut App, room: &mut Rect, key: &str) -> String {
    let (cover, game) = (room.cut_left(66.0).cut_left(52.0).band(52.0), app.library.game_with_key(key).cloned());
    match &game {
        Some(game) => _ = kit.cover(ui, cover, app, game),
        None => kit.initials(ui, cover, key),
    }
    game.map_or(key.into(), |game| app.name_of(&game))
}

fn title_row(ui: &Ui, kit: &Kit, app: &mut App, mut room: Rect, key: &str, slots: &[Slot]) {
    let name = thumbnail(ui, kit, app, &mut room, key);
    room.cut_right(16.0);
    if kit.button_right(ui, &mut room, &format!("export/{key}")) {
        export(app, format!("saves-{}", key.replace(|it: char| !it.is_alphanumeric(), "_")), slots.to_vec());
    }
    let mut lines = room.band(48.0);
    kit.text(ui, lines.cut_top(28.0), &name, HEADING, TEXT);
    kit.text(ui, lines, key, SMALL, FAINT);
}

fn save_row(ui: &Ui, kit: &Kit, app: &mut App, mut rect: Rect, save: &Save) {
    let (id, name) = (&save.slot.id, String::from_utf8_lossy(&save.slot.id.name).replace(char::is_control, " "));
    rect.cut_left(66.0);
    let (hit, mut room) = kit.item(ui, rect, &format!("save/{}/{}/{name}", id.title, id.user));
    let icon = room.cut_left(102.0).cut_left(86.0).band(48.0);
    let icon_path = save.current.as_ref().ok().map(Version::icon);
    if icon_path
        .and_then(|path| kit.picture(ui, icon, Picture::File(path), Color32::WHITE))
        .is_none_or(|it| it.is_err())
    {
        ui.painter().rect_filled(icon, ROUND, RAISED);
        crate::kit::icons::file(ui.painter(), icon.center(), FAINT);
    }
    let action = room.cut_right(170.0);
    if !save.history.is_empty() {
        kit.aligned(ui, action, &kit.say("restore-more"), BODY, LIGHT, Align::Max);
    }
    let user = app.settings.console.users.get(usize::from(id.user).wrapping_sub(1)).cloned();
    let user = user.unwrap_or_else(|| kit.words.with("player", [("number", id.user.into())]));
    let lines = match &save.current {
        Ok(Version { description, .. }) => {
            kit.two_lines(
                ui,
                room.cut_right(220.0),
                [&kit.moment(description.modified), &format!("{user} · {}", kit.size(description.bytes))],
            );
            let own = if name == trophies::SLOT { &kit.say("tab-trophies") } else { &description.title };
            let title = if own.is_empty() { &name } else { own };
            [title, if description.subtitle.is_empty() { &name } else { &description.subtitle }]
                .map(|it| it.replace(char::is_control, " "))
        }
        Err(cause) => [kit.words.with("save-damaged", [("name", name.into())]), cause.clone()],
    };
    room.cut_right(GAP);
    kit.two_lines(ui, room, lines.each_ref().map(String::as_str));
    match (hit.chosen, save.history.is_empty()) {
        (true, true) => app.say(kit.say("restore-none")),
        (true, false) => restore(kit, app, save),
        (false, _) => {}
    }
}

impl Saves {
    pub fn new(only: Option<String>) -> Self {
        Self { only, rows: None, reading: None }
    }
}

impl View for Saves {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        self.reading.take_if(|(revision, _)| *revision != app.saves_revision);
        let (_, reading) = self.reading.get_or_insert_with(|| {
            let (store, only) = (app.home.saves(), self.only.clone());
            (app.saves_revision, Task::start(move || read(&store, only.as_deref()).map_err(|error| error.to_string())))
        });
        self.rows = reading.take().or(self.rows.take());

        let all = || {
            self.rows
                .iter()
                .flatten()
                .flatten()
                .flat_map(|row| if let Row::Title(_, slots) = row { &slots[..] } else { &[] })
        };
        let buttons = ["import", "export-all", "open-folder"].map(|id| (id, Look::Plain));
        match kit.heading(ui, &kit.say("tab-saves"), &buttons) {
            Some("import") => import(app),
            Some("export-all") if all().next().is_none() => app.say(kit.say("saves-empty")),
            Some("export-all") => export(app, "saves".into(), all().cloned().collect()),
            Some(_) => app.reveal(app.home.saves().root()),
            None => {}
        }
        match &self.rows {
            None => {}
            Some(Err(cause)) => kit.paragraph(ui, cause, BODY, BAD),
            Some(Ok(rows)) if rows.is_empty() => kit.emptiness(ui, "saves-empty", "saves-help"),
            Some(Ok(rows)) => kit.list(ui, rows.len(), 66.0, 6.0, |ui, index, rect| match &rows[index] {
                Row::Title(key, slots) => title_row(ui, kit, app, rect, key, slots),
                Row::Save(save) => save_row(ui, kit, app, rect, save),
            }),
        }
    }
}
