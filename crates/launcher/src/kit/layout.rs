//! Rows, lists, and cutting an area into parts.

use egui::{Rect, ScrollArea, Sense, Ui, UiBuilder, vec2};

use super::Kit;
use super::focus::Hit;
use super::theme::*;

/// Room around a list, for the ring of the focus and the scroll bar.
const FRINGE: f32 = 6.0;

/// Each `cut` takes a strip off one side, and returns it.
pub trait Slice {
    fn cut_top(&mut self, height: f32) -> Rect;
    fn cut_bottom(&mut self, height: f32) -> Rect;
    fn cut_left(&mut self, width: f32) -> Rect;
    fn cut_right(&mut self, width: f32) -> Rect;
    /// The strip of a height that runs through the middle.
    fn band(&self, height: f32) -> Rect;
}

impl Slice for Rect {
    fn cut_top(&mut self, height: f32) -> Rect {
        let strip;
        (strip, *self) = self.split_top_bottom_at_y(self.top() + height);
        strip
    }

    fn cut_bottom(&mut self, height: f32) -> Rect {
        let strip;
        (*self, strip) = self.split_top_bottom_at_y(self.bottom() - height);
        strip
    }

    fn cut_left(&mut self, width: f32) -> Rect {
        let strip;
        (strip, *self) = self.split_left_right_at_x(self.left() + width);
        strip
    }

    fn cut_right(&mut self, width: f32) -> Rect {
        let strip;
        (*self, strip) = self.split_left_right_at_x(self.right() - width);
        strip
    }

    fn band(&self, height: f32) -> Rect {
        Self::from_center_size(self.center(), vec2(self.width(), height))
    }
}

impl Kit {
    /// The next strip of a page.
    pub fn row(&self, ui: &mut Ui, height: f32) -> Rect {
        ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover()).0
    }

    /// Draws in an area.
    pub fn within(&self, ui: &mut Ui, rect: Rect) -> Ui {
        ui.new_child(UiBuilder::new().max_rect(rect))
    }

    /// A row's background. Returns the room inside it.
    pub fn panel(&self, ui: &Ui, rect: Rect) -> Rect {
        ui.painter().rect_filled(rect, ROUND, PANEL);
        rect.shrink2(vec2(16.0, 0.0))
    }

    /// A row that the focus can be on, and the room inside it.
    pub fn item(&self, ui: &Ui, rect: Rect, key: &str) -> (Hit, Rect) {
        let (hit, room) = (self.target(ui, rect, key), self.panel(ui, rect));
        if hit.response.hovered() {
            ui.painter().rect_filled(rect, ROUND, RAISED.gamma_multiply(0.5));
        }
        self.ring(ui, &hit);
        (hit, room)
    }

    /// Fills the rest of the page with something that scrolls.
    pub fn scroll(&self, ui: &mut Ui, show: impl FnOnce(&mut Ui)) {
        let mut outer = self.within(
            ui,
            ui.available_rect_before_wrap().expand2(vec2(FRINGE, 0.0)).with_max_x(ui.max_rect().right() + 22.0),
        );
        let width = ui.available_width();
        self.next_zone();
        ScrollArea::vertical().id_salt(self.id("scroll")).auto_shrink(false).show(&mut outer, |ui| {
            let corner = ui.max_rect().min + vec2(FRINGE, FRINGE);
            ui.scope_builder(UiBuilder::new().max_rect(Rect::from_min_size(corner, vec2(width, 0.0))), |ui| {
                show(ui);
                ui.add_space(FRINGE);
            });
        });
        self.next_zone();
    }

    /// Rows of one height. Only those in view are drawn, and those beside the focus, so any number costs the same.
    pub fn rows(&self, ui: &mut Ui, count: usize, height: f32, gap: f32, mut show: impl FnMut(&Ui, usize, Rect)) {
        let (pitch, memory) = (height + gap, self.id("row with the focus"));
        let all = self.row(ui, (count as f32 * pitch - gap).max(0.0));
        let index_at = |y: f32| ((y - all.top()) / pitch) as usize;
        let near_focus =
            ui.data(|data| data.get_temp(memory)).map_or(0..0, |row: usize| row.saturating_sub(2)..row + 3);
        let in_view = index_at(ui.clip_rect().top())..index_at(ui.clip_rect().bottom()) + 2;
        for index in std::collections::BTreeSet::from_iter(in_view.chain(near_focus).filter(|&index| index < count)) {
            let before = self.focus.borrow().sightings;
            show(ui, index, Rect::from_min_size(all.min + vec2(0.0, index as f32 * pitch), vec2(all.width(), height)));
            if self.focus.borrow().sightings != before {
                ui.data_mut(|data| data.insert_temp(memory, index));
            }
        }
    }

    /// Fills the rest of the page with such rows.
    pub fn list(&self, ui: &mut Ui, count: usize, height: f32, gap: f32, show: impl FnMut(&Ui, usize, Rect)) {
        self.scroll(ui, |ui| self.rows(ui, count, height, gap, show));
    }

    /// Has a list draw a row that is out of view, so that the focus can go there.
    pub fn show_row(&self, ui: &Ui, index: usize) {
        let memory = self.id("row with the focus");
        ui.data_mut(|data| _ = data.insert_temp(memory, index));
    }

    /// Likewise, but only before the focus has been on any row.
    pub fn start_at_row(&self, ui: &Ui, index: usize) {
        let memory = self.id("row with the focus");
        ui.data_mut(|data| _ = data.get_temp_mut_or(memory, index));
    }
}
