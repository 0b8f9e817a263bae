//! The profiles of controls, and their bindings.

use egui::{Align, Ui};
use sdl3::keyboard::Keycode;
use sdl3::sys::keycode::SDL_KMOD_NONE;
use setebos_emulator::settings::{DEFAULT_PROFILE, Value};
use setebos_host::controls::{Bindings, Control, Profile, Source};

use super::form::Form;
use super::pad_test::PadTest;
use crate::app::{App, View, keys};
use crate::dialogs::{Capture, Confirm, Entry};
use crate::kit::theme::*;
use crate::kit::{Intent, Kit, Look, Slice};

const MAX_NAME: usize = 40;
const COLUMN: f32 = 300.0;

/// It edits the profile that is chosen for all games.
pub struct Controls;

pub fn profile_name(kit: &Kit, name: &str) -> String {
    if name == DEFAULT_PROFILE { kit.say("profile-default") } else { name.into() }
}

fn control_name(kit: &Kit, control: Control) -> String {
    kit.say(&format!("control-{}", control.name()))
}

fn source_name(kit: &Kit, source: Source) -> String {
    match source {
        // A letter is named as the player's own keyboard has it.
        Source::Key(key) => {
            let own = Keycode::from_scancode(key, SDL_KMOD_NONE, true).map(Keycode::name);
            own.filter(|name| name.chars().count() == 1).unwrap_or(key.name().replace("Return", "Enter"))
        }
        Source::Mouse(part) => kit.say(&format!("mouse-{}", part.name())),
        Source::Pad(part) => control_name(kit, part),
    }
}

/// Writes the controls that a change affects.
fn rebind(app: &mut App, tables: &[String], change: impl FnOnce(&mut Bindings)) {
    let before = app.settings.profile().bindings;
    let mut after = before.clone();
    change(&mut after);
    let changes = Bindings::controls().filter(|&control| before.of(control) != after.of(control)).map(|control| {
        let sources = Value::from_iter(after.of(control).iter().map(Source::to_string));
        (keys(tables, &format!("bindings.{}", control.name())), Some(sources))
    });
    app.change(&Vec::from_iter(changes));
}

fn bindings(form: &mut Form, title: &str, bindings: &Bindings, controls: impl Iterator<Item = Control>) {
    let Form { ui, kit, app, tables, .. } = form;
    let mut heading = kit.row(ui, 38.0).cut_bottom(26.0);
    heading.cut_right(16.0);
    for id in ["column-pad", "column-keys"] {
        kit.aligned(ui, heading.cut_right(COLUMN), &kit.say(id), SMALL, FAINT, Align::Center);
        heading.cut_right(GAP);
    }
    kit.text(ui, heading, &kit.say(title), STRONG, LIGHT);
    for control in controls {
        let rect = kit.row(ui, 48.0);
        let mut room = kit.panel(ui, rect);
        kit.text(ui, room.cut_left(room.width() - 2.0 * COLUMN - GAP), &control_name(kit, control), BODY, TEXT);
        for (on_pad, kind) in [(false, "keys"), (true, "pad")] {
            let own = bindings.of(control).iter().filter(|source| source.is_pad() == on_pad);
            let text = Vec::from_iter(own.map(|&source| source_name(kit, source))).join(", ");
            let (key, rect) = (format!("{kind}/{}", control.name()), room.cut_left(COLUMN).band(36.0));
            let hit = kit.button_at(ui, rect, &key, if text.is_empty() { "—" } else { &text }, Look::Plain);
            room.cut_left(GAP);
            if hit.response.secondary_clicked() || hit.has_focus && kit.wants(Intent::Clear, "hint-unbind") {
                rebind(app, tables, |bindings| _ = bindings.clear(control, on_pad));
            } else if hit.chosen {
                let tables = tables.clone();
                let bind = move |app: &mut App, source| rebind(app, &tables, |bindings| bindings.bind(control, source));
                app.open(Capture::new(control_name(kit, control), on_pad, bind));
            }
        }
    }
}

fn options(form: &mut Form, profile: &Profile) {
    let kit = form.kit;
    form.word("devices", profile.devices as usize, &["both", "pad", "keyboard", "usb"]);
    form.section("column-pad");
    form.percent("left_dead_zone", profile.left_dead_zone.0, 0..=50, 2);
    form.percent("right_dead_zone", profile.right_dead_zone.0, 0..=50, 2);
    form.percent("trigger_dead_zone", profile.trigger_dead_zone.0, 0..=50, 2);
    form.percent("rumble", profile.rumble.0, 0..=100, 10);
    form.section("column-keys");
    let player = |number: &i64| kit.words.with("player", [("number", number.into())]);
    form.choice("keyboard_player", i64::from(profile.keyboard_player.0), 1..=4, player);
    form.word("mouse", profile.mouse as usize, &["off", "left_stick", "right_stick"]);
    form.percent("mouse_sensitivity", profile.mouse_sensitivity.0, 10..=400, 10);
}

fn choose_profile(app: &mut App, name: &str) {
    app.change(&[(keys(&[], "controls.profile"), Some(name.into()))]);
}

fn heading(ui: &mut Ui, kit: &Kit, app: &mut App, name: &str, tables: &[String]) {
    let removal = if name == DEFAULT_PROFILE { "profile-reset" } else { "profile-delete" };
    let buttons = [("pad-test", Look::Plain), ("profile-new", Look::Plain), (removal, Look::Plain)];
    let (name, tables) = (name.to_owned(), tables.to_vec());
    match kit.heading(ui, &kit.say("tab-controls"), &buttons) {
        Some("pad-test") => app.go(PadTest),
        Some("profile-new") => {
            app.open(Entry::new(kit.say("profile-name"), String::new(), MAX_NAME, move |app, new| {
                if !new.is_empty() {
                    let copied = app.file.copy_profile(&name, &new);
                    app.check(copied).into_iter().for_each(|()| choose_profile(app, &new));
                }
            }))
        }
        Some(_) => app.open(Confirm::new(profile_name(kit, &name), kit.say("profile-delete-help"), removal, |app| {
            let users = app.file.games().map(|game| keys(&["games".into(), game.into()], "controls.profile"));
            let games =
                Vec::from_iter(users.filter(|keys| app.file.settings(Some(&keys[1])).controls.profile == tables[1]));
            let changes =
                games.into_iter().filter(|keys| app.file.has(keys)).chain([tables, keys(&[], "controls.profile")]);
            app.change(&Vec::from_iter(changes.map(|keys| (keys, None))));
        })),
        None => {}
    }
}

impl View for Controls {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        let (names, profile) = (app.settings.profile_names(), app.settings.profile());
        let name = names.iter().find(|&name| *name == app.settings.controls.profile).unwrap_or(&names[0]).clone();
        let tables = vec!["profiles".into(), name.clone()];
        heading(ui, kit, app, &name, &tables);
        kit.scroll(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 6.0;
            let mut form = Form { ui, kit, app, tables: Vec::new(), overrides: false };
            form.choice("controls.profile", name, names, |name| profile_name(kit, name));
            form.tables = tables;
            options(&mut form, &profile);
            bindings(&mut form, "section-bindings", &profile.bindings, Control::of_console());
            bindings(&mut form, "section-hotkeys", &profile.bindings, Control::hotkeys());
        });
    }
}
