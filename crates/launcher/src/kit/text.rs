//! Text.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Color32, Galley, Rect, Ui, pos2};

use super::theme::*;
use super::{Kit, Slice};

impl Kit {
    /// Text in at most so many lines. What does not fit ends in an ellipsis.
    pub fn galley(&self, text: &str, font: Font, colour: Color32, width: f32, lines: usize) -> Arc<Galley> {
        let mut job = LayoutJob::simple(text.into(), font.into(), colour, width);
        job.wrap =
            TextWrapping { max_rows: lines, break_anywhere: lines == 1, ..TextWrapping::wrap_at_width(width.max(1.0)) };
        self.context.fonts_mut(|fonts| fonts.layout_job(job))
    }

    pub fn width_of(&self, text: &str, font: Font) -> f32 {
        self.galley(text, font, TEXT, f32::INFINITY, 1).size().x.ceil() + 1.0
    }

    /// One line, halfway down an area.
    pub fn aligned(&self, ui: &Ui, rect: Rect, text: &str, font: Font, colour: Color32, align: Align) {
        if ui.is_rect_visible(rect) && !text.is_empty() {
            let galley = self.galley(text, font, colour, rect.width(), 1);
            let left = align.align_size_within_range(galley.size().x, rect.x_range()).min;
            ui.painter().galley(pos2(left, rect.center().y - galley.size().y / 2.0), galley, colour);
        }
    }

    /// One line, at the left of an area.
    pub fn text(&self, ui: &Ui, rect: Rect, text: &str, font: Font, colour: Color32) {
        self.aligned(ui, rect, text, font, colour, Align::Min);
    }

    /// A line, with a fainter one below it unless that is empty.
    pub fn two_lines(&self, ui: &Ui, rect: Rect, [first, second]: [&str; 2]) {
        let mut room = rect.band(if second.is_empty() { 23.0 } else { 43.0 });
        self.text(ui, room.cut_top(23.0), first, BODY, TEXT);
        self.text(ui, room, second, SMALL, FAINT);
    }

    /// Text that takes the lines that it needs, up to eight.
    pub fn paragraph(&self, ui: &mut Ui, text: &str, font: Font, colour: Color32) {
        if !text.is_empty() {
            let galley = self.galley(text, font, colour, ui.available_width(), 8);
            let rect = self.row(ui, galley.size().y);
            ui.painter().galley(rect.min, galley, colour);
        }
    }

    /// The name of a group of rows.
    pub fn section(&self, ui: &mut Ui, id: &str) {
        let rect = self.row(ui, 38.0).cut_bottom(26.0);
        self.text(ui, rect, &self.say(id), STRONG, LIGHT);
    }

    /// What a page says in place of a list that is empty.
    pub fn emptiness(&self, ui: &mut Ui, title: &str, help: &str) {
        let mut room = ui.available_rect_before_wrap().band(120.0);
        self.aligned(ui, room.cut_top(36.0), &self.say(title), HEADING, TEXT, Align::Center);
        self.aligned(ui, room.cut_top(30.0), &self.say(help), BODY, FAINT, Align::Center);
    }
}
