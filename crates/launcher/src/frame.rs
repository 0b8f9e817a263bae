//! Lays the window out: the tabs, any banners, the page, the hints, and a dialog over them all.

use std::time::Instant;

use egui::{Align, Id, Rect, Ui, UiBuilder, pos2, vec2};

use crate::app::{App, Step, Takes, View};
use crate::dialogs::Message;
use crate::kit::theme::*;
use crate::kit::{Intent, Kit, Look, Place, Slice};
use crate::pages;

type Opener = fn() -> Box<dyn View>;

const TABS: [(&str, Opener); 6] = [
    ("tab-library", || Box::new(pages::Library::default())),
    ("tab-saves", || Box::new(pages::Saves::new(None))),
    ("tab-trophies", || Box::new(pages::TrophyGames::default())),
    ("tab-controls", || Box::new(pages::Controls)),
    ("tab-settings", || Box::new(pages::Settings::new(None))),
    ("tab-system", || Box::new(pages::System::new(false))),
];
const MARGIN: f32 = 32.0;
/// Pages stay this narrow in a wide window.
const MAX_WIDTH: f32 = 1560.0;

struct Layer {
    view: Box<dyn View>,
    place: Place,
}

pub struct Frame {
    tab: usize,
    /// The tab's own page, and those that were reached from it.
    pages: Vec<Layer>,
    dialogs: Vec<Layer>,
    opened: u64,
}

impl Frame {
    pub fn new(app: &App) -> Self {
        let mut frame = Self { tab: 0, pages: Vec::new(), dialogs: Vec::new(), opened: 0 };
        frame.switch(0);
        if app.library.is_new {
            frame.take(Step::Page(Box::new(pages::System::new(true))));
        }
        frame
    }

    pub fn takes(&self) -> Takes {
        self.dialogs.last().or(self.pages.last()).map_or(Takes::Nothing, |layer| layer.view.takes())
    }

    /// The tab that is showing goes back to its own page, which keeps its place.
    fn switch(&mut self, tab: usize) {
        if tab == self.tab && !self.pages.is_empty() {
            return self.pages.truncate(1);
        }
        (self.tab, self.pages) = (tab, Vec::new());
        self.take(Step::Page(TABS[tab].1()));
    }

    fn take(&mut self, step: Step) {
        self.opened += 1;
        let place = Place::new(self.opened);
        match step {
            Step::Page(view) => self.pages.push(Layer { view, place }),
            Step::Dialog(view) => self.dialogs.push(Layer { view, place }),
            Step::Back if self.dialogs.pop().is_some() => {}
            Step::Back if self.pages.len() > 1 => _ = self.pages.pop(),
            Step::Back if self.tab == 0 => {}
            Step::Back | Step::Library => self.switch(0),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        let window = ui.max_rect();
        let mut room = window.shrink2(vec2(MARGIN.max((window.width() - MAX_WIDTH) / 2.0), 0.0));
        let (top, foot) = (room.cut_top(68.0), room.cut_bottom(46.0));
        for bar in [top, foot] {
            ui.painter().rect_filled(Rect::from_x_y_ranges(window.x_range(), bar.y_range()), 0.0, SUNK);
        }
        room.cut_top(20.0);

        let (mut tab, has_dialog, depth) = (None, !self.dialogs.is_empty(), self.pages.len());
        if let Some(Layer { view, place }) = self.pages.last_mut() {
            let mut ui = ui.new_child(UiBuilder::new().max_rect(room).id_salt(place.serial));
            kit.layer(place, !has_dialog, || {
                tab = tabs(&ui, kit, top, self.tab);
                kit.next_zone();
                banners(&mut ui, kit, app);
                kit.begin_content();
                view.show(&mut ui, kit, app);
                if (depth > 1 || self.tab > 0) && kit.wants(Intent::Back, "hint-back") {
                    app.back();
                }
            });
        }
        if let Some(Layer { view, place }) = self.dialogs.last_mut() {
            let frame = egui::Frame::new().fill(PANEL).corner_radius(16).inner_margin(28).stroke((1.0, HOVER));
            let modal = egui::Modal::new(Id::unique(place.serial)).frame(frame).backdrop_color(SHADE);
            modal.show(ui.ctx(), |ui| {
                ui.set_width(680.0);
                kit.layer(place, true, || {
                    kit.begin_content();
                    view.show(ui, kit, app);
                    if view.takes() == Takes::Nothing && kit.wants(Intent::Back, "hint-close") {
                        app.back();
                    }
                });
            });
        }
        // The hints are a dialog's too, so its shade does not cover them.
        let top_layer = egui::LayerId::new(egui::Order::Tooltip, Id::unique("hints"));
        footer(&ui.new_child(UiBuilder::new().layer_id(top_layer)), kit, app, foot);

        if tab.is_some() || !app.steps.is_empty() || app.trial.is_some() {
            ui.ctx().request_repaint();
        }
        tab.into_iter().for_each(|tab| self.switch(tab));
        std::mem::take(&mut app.steps).into_iter().for_each(|step| self.take(step));
    }
}

/// Returns the tab that the player has chosen.
fn tabs(ui: &Ui, kit: &Kit, bar: Rect, current: usize) -> Option<usize> {
    let mut room = bar.shrink2(vec2(0.0, 14.0));
    crate::kit::icons::logo(ui.painter(), room.cut_left(40.0));
    room.cut_left(12.0);
    kit.text(ui, room.cut_left(116.0), "Setebos", HEADING, TEXT);
    let turn = |by: usize| (current + by) % TABS.len();
    let mut chosen =
        kit.take(Intent::NextTab).then(|| turn(1)).or(kit.take(Intent::PreviousTab).then(|| turn(TABS.len() - 1)));
    for (index, (id, _)) in TABS.iter().enumerate() {
        let look = if index == current { Look::CurrentTab } else { Look::Tab };
        let (text, _) = (kit.say(id), room.cut_left(4.0));
        let rect = room.cut_left(kit.width_of(&text, STRONG) + 36.0);
        chosen = chosen.or(kit.button_at(ui, rect, id, &text, look).chosen.then_some(index));
    }
    kit.tab_hint(ui, pos2(room.left() + 16.0, room.center().y), room.right());
    chosen
}

/// A line over the page, with one button. Says whether that was chosen.
fn banner(ui: &mut Ui, kit: &Kit, colour: egui::Color32, lines: [&str; 2], button: &str) -> bool {
    let mut room = kit.row(ui, 62.0);
    ui.painter().rect(
        room,
        ROUND,
        colour.gamma_multiply(0.14),
        (1.0, colour.gamma_multiply(0.6)),
        egui::StrokeKind::Inside,
    );
    room = room.shrink2(vec2(16.0, 8.0));
    let is_chosen = kit.button_right(ui, &mut room, button);
    kit.two_lines(ui, room, lines);
    ui.add_space(4.0);
    is_chosen
}

fn banners(ui: &mut Ui, kit: &Kit, app: &mut App) {
    if let Some(session) = &app.session {
        let title = kit.words.with("playing", [("name", app.name_of(&session.game).into())]);
        if banner(ui, kit, ACCENT, [&title, &kit.say("playing-help")], "playing-stop") {
            session.stop();
        }
    }
    let mut kept = None;
    if app
        .file
        .damage()
        .is_some_and(|it| banner(ui, kit, WARNING, [&kit.say("settings-damaged"), it], "settings-afresh"))
    {
        kept = Some(app.file.set_aside().map_err(|error| error.to_string()));
        app.adopt_settings();
    }
    let damage = app.library.damage.as_deref();
    if damage.is_some_and(|it| banner(ui, kit, WARNING, [&kit.say("library-damaged"), it], "library-afresh")) {
        kept = Some(app.library.set_aside().map_err(|error| error.to_string()));
    }
    if let Some(path) = kept.and_then(|kept| app.check(kept)) {
        app.open(Message::about_file(kit.say("afresh-done"), String::new(), path));
    }
}

fn footer(ui: &Ui, kit: &Kit, app: &mut App, bar: Rect) {
    let room = kit.hints(ui, bar);
    app.toast.take_if(|(_, until)| *until <= Instant::now());
    if app.is_busy() {
        kit.aligned(ui, room, &kit.say("working"), BODY, FAINT, Align::Min);
    } else if let Some((text, until)) = &app.toast {
        kit.aligned(ui, room, text, BODY, GOOD, Align::Min);
        ui.ctx().request_repaint_after(until.saturating_duration_since(Instant::now()));
    }
}
