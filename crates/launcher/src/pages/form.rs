//! Rows that each change one key of the settings. A key's path names its row and its texts.

use std::ops::RangeInclusive;

use egui::{Align, Rect, Ui};
use setebos_emulator::settings::Value;

use crate::app::{App, keys};
use crate::dialogs::Picker;
use crate::kit::theme::*;
use crate::kit::{Hit, Intent, Kit, Slice, Turn};

const ROW_HEIGHT: f32 = 56.0;
const STEPPER_WIDTH: f32 = 340.0;

pub struct Form<'a> {
    pub ui: &'a mut Ui,
    pub kit: &'a Kit,
    pub app: &'a mut App,
    /// The tables that hold the keys.
    pub tables: Vec<String>,
    /// Whether the keys are one game's, which are marked and can be given up.
    pub overrides: bool,
}

fn text_id(path: &str) -> String {
    format!("setting-{}", path.replace('.', "-"))
}

impl Form<'_> {
    pub fn section(&mut self, id: &str) {
        self.kit.section(self.ui, id);
    }

    pub fn set(&mut self, path: &str, value: impl Into<Value>) {
        self.app.change(&[(keys(&self.tables, path), Some(value.into()))]);
    }

    /// Draws a row's label, and leaves room at its right.
    pub fn row(&mut self, path: &str, width: f32) -> (Hit, Rect) {
        let (rect, kit, id) = (self.kit.row(self.ui, ROW_HEIGHT), self.kit, text_id(path));
        let (hit, mut room) = kit.item(self.ui, rect, path);
        let (control, keys) = (room.cut_right(width), keys(&self.tables, path));
        if self.overrides && self.app.file.has(&keys) {
            let mark = kit.say("setting-own");
            let mark_rect = room.cut_right(kit.width_of(&mark, SMALL) + 32.0);
            kit.aligned(self.ui, mark_rect, &mark, SMALL, LIGHT, Align::Center);
            if hit.response.secondary_clicked() || hit.has_focus && kit.wants(Intent::Clear, "hint-reset") {
                self.app.change(&[(keys, None)]);
            }
        }
        room.cut_right(GAP);
        kit.two_lines(self.ui, room, [&kit.say(&id), &kit.words.optional(&format!("{id}-help"))]);
        (hit, control)
    }

    pub fn switch(&mut self, path: &str, is_on: bool) {
        let (hit, mut room) = self.row(path, 48.0);
        self.kit.switch(self.ui, &mut room, &format!("{path} switch"), is_on);
        if hit.chosen {
            self.set(path, !is_on);
        }
    }

    /// One of some values. A value that was written by hand joins them.
    pub fn choice<T: Clone + PartialEq + Into<Value> + 'static>(
        &mut self,
        path: &str,
        current: T,
        options: impl IntoIterator<Item = T>,
        name: impl Fn(&T) -> String,
    ) {
        let mut options = Vec::from_iter(options);
        let index = options.iter().position(|it| *it == current).unwrap_or(options.len());
        options.extend((index == options.len()).then_some(current));
        let (hit, room) = self.row(path, STEPPER_WIDTH);
        match self.kit.stepper(
            self.ui,
            room.band(38.0),
            &hit,
            &name(&options[index]),
            [index > 0, index + 1 < options.len()],
        ) {
            Some(Turn::Less) => self.set(path, options[index - 1].clone()),
            Some(Turn::More) => self.set(path, options[index + 1].clone()),
            Some(Turn::Open) => {
                let (names, keys) =
                    (options.iter().map(|it| [name(it), String::new()]).collect(), keys(&self.tables, path));
                let set = move |app: &mut App, index: usize| app.change(&[(keys, Some(options[index].clone().into()))]);
                self.app.open(Picker::new(self.kit.say(&text_id(path)), names, Some(index), set));
            }
            None => {}
        }
    }

    /// One of some words, each with a text of its own.
    pub fn word(&mut self, path: &str, current: usize, words: &[&'static str]) {
        let kit = self.kit;
        self.choice(path, words[current], words.iter().copied(), |word| kit.say(&format!("{}-{word}", text_id(path))));
    }

    pub fn percent(&mut self, path: &str, current: i32, range: RangeInclusive<i32>, step: usize) {
        let (kit, steps) = (self.kit, std::collections::BTreeSet::from_iter(range.step_by(step).chain([current])));
        let name = |percent: &i64| kit.words.with("percent", [("percent", percent.into())]);
        self.choice(path, current.into(), steps.into_iter().map(i64::from), name);
    }
}
