//! The settings for all games, or for one.

use egui::{Align, Ui};
use setebos_emulator::settings::{self, Value};
use setebos_libs_services::{Language, MAX_USERS};
use setebos_words::LANGUAGES;

use super::controls::profile_name;
use super::form::Form;
use crate::app::{App, View, keys};
use crate::dialogs::{Entry, Picker};
use crate::kit::theme::*;
use crate::kit::{Kit, Look};
use crate::library::Game;
use crate::work::Task;

const SIZES: [Size; 6] =
    [Size(960, 540), Size(1280, 720), Size(1600, 900), Size(1920, 1080), Size(2560, 1440), Size(3840, 2160)];
/// The longest name that a title is told.
const MAX_NAME: usize = 16;
/// The console's languages, in its order. Those that the built-in font cannot write are named in English.
const LANGUAGE_NAMES: &str = "Japanese|English (United States)|Français (France)|Español (España)|Deutsch|Italiano|\
    Nederlands|Português (Portugal)|Русский|Korean|Chinese (traditional)|Chinese (simplified)|Suomi|Svenska|Dansk|Norsk|\
    Polski|Português (Brasil)|English (United Kingdom)|Türkçe|Español (Latinoamérica)|Arabic|Français (Canada)|Čeština|\
    Magyar|Ελληνικά|Română|Thai|Tiếng Việt|Bahasa Indonesia|Українська";

#[derive(Clone, PartialEq)]
struct Size(i32, i32);

impl From<Size> for Value {
    fn from(Size(width, height): Size) -> Self {
        Self::from_iter([width, height].map(i64::from))
    }
}

pub struct Settings {
    game: Option<Game>,
    gpus: Task<Vec<String>>,
}

impl Settings {
    pub fn new(game: Option<Game>) -> Self {
        Self { game, gpus: Task::start(|| setebos_emulator::device_names().unwrap_or_default()) }
    }

    fn graphics(&mut self, form: &mut Form, now: &settings::Settings) {
        let (kit, graphics) = (form.kit, &now.graphics);
        form.section("section-graphics");
        let gpus = std::iter::once(String::new()).chain(self.gpus.get().into_iter().flatten().cloned());
        form.choice("graphics.gpu", graphics.gpu.clone(), gpus, |name| {
            if name.is_empty() { kit.say("automatic") } else { name.clone() }
        });
        form.percent("graphics.resolution", graphics.resolution.0, 50..=200, 25);
        form.word("graphics.scaling", graphics.scaling as usize, &["smooth", "sharp"]);
        form.switch("graphics.vsync", graphics.vsync);
        form.switch("graphics.frame_counter", graphics.frame_counter);
        form.section("section-window");
        form.switch("window.full_screen", now.window.full_screen);
        form.choice("window.size", Size(now.window.size[0].0, now.window.size[1].0), SIZES, |it| {
            format!("{} × {}", it.0, it.1)
        });
    }
}

fn launcher(form: &mut Form, now: &settings::Launcher) {
    let kit = form.kit;
    form.section("section-launcher");
    let name = |tag: &String| match LANGUAGES.iter().find(|it| it.tag == tag) {
        Some(language) if language.is_machine_translated => {
            format!("{} ({})", language.name, setebos_words::Words::new(tag).get("machine-translated"))
        }
        Some(language) => language.name.into(),
        None if tag.is_empty() => kit.say("automatic"),
        None => tag.clone(),
    };
    let tags = [""].into_iter().chain(LANGUAGES.iter().map(|it| it.tag));
    form.choice("launcher.language", now.language.clone(), tags.map(String::from), name);
    form.percent("launcher.zoom", now.zoom.0, 75..=300, 25);
    form.switch("launcher.full_screen", now.full_screen);
}

fn console(form: &mut Form, now: &settings::Console) {
    form.section("section-console");
    let mut names = Vec::from_iter(LANGUAGE_NAMES.split('|').zip(Language::all().map(Language::tag)));
    names.sort();
    let name = |tag: &&str| names.iter().find(|it| it.1 == *tag).map_or(*tag, |it| it.0).to_owned();
    form.choice("console.language", now.language.tag(), names.iter().map(|it| it.1), name);

    let (hit, room) = form.row("console.users", 340.0);
    form.kit.aligned(form.ui, room, &now.users.join(", "), BODY, TEXT, Align::Max);
    if hit.chosen {
        edit_users(form.app, keys(&form.tables, "console.users"), now.users.clone());
    }
}

/// Saves belong to a user's place in the list, so only the last can be taken out.
fn edit_users(app: &mut App, keys: Vec<String>, mut users: Vec<String>) {
    let (count, words) = (users.len(), app.words.clone());
    let player = |index: usize| words.with("player", [("number", (index + 1).into())]);
    let mut options = Vec::from_iter(users.iter().enumerate().map(|(index, name)| [name.clone(), player(index)]));
    let can_add = count < MAX_USERS;
    options.extend(can_add.then(|| [words.get("user-add"), player(count)]));
    options.extend((count > 1).then(|| [words.get("user-remove"), words.get("user-remove-help")]));
    app.open(Picker::new(words.get("setting-console-users"), options, None, move |app, index| {
        let store = |app: &mut App, users| app.change(&[(keys, Some(Value::from_iter::<Vec<String>>(users)))]);
        if index >= count + usize::from(can_add) {
            users.pop();
            return store(app, users);
        }
        let old = users.get(index).cloned().unwrap_or_default();
        app.open(Entry::new(app.words.get("user-name"), old, MAX_NAME, move |app, name| {
            if !name.is_empty() {
                users.splice(index..count.min(index + 1), [name]);
                store(app, users);
            }
        }));
    }));
}

impl View for Settings {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        let key = self.game.as_ref().map(|game| game.facts.key.clone());
        let (now, tables) =
            (app.file.settings(key.as_deref()), Vec::from_iter(key.into_iter().flat_map(|key| ["games".into(), key])));
        if let Some(game) = &self.game {
            let title = kit.words.with("settings-for", [("name", app.name_of(game).into())]);
            let buttons = Vec::from_iter(app.file.has(&tables).then_some(("settings-reset", Look::Plain)));
            if kit.heading(ui, &title, &buttons).is_some() {
                app.change(&[(tables.clone(), None)]);
            }
        } else {
            kit.heading(ui, &kit.say("settings-all"), &[]);
        }
        kit.scroll(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 6.0;
            let mut form = Form { ui, kit, app, overrides: self.game.is_some(), tables };
            if self.game.is_none() {
                launcher(&mut form, &now.launcher);
            }
            self.graphics(&mut form, &now);
            form.section("section-sound");
            form.switch("sound.enabled", now.sound.enabled);
            form.percent("sound.volume", now.sound.volume.0, 0..=100, 5);
            console(&mut form, &now.console);
            if self.game.is_some() {
                form.section("tab-controls");
                form.choice("controls.profile", now.controls.profile.clone(), now.profile_names(), |name| {
                    profile_name(kit, name)
                });
            }
        });
    }
}
