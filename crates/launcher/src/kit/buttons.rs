//! Buttons, switches, steppers and fields.

use egui::{Align, Color32, Rect, Sense, StrokeKind, TextEdit, Ui, vec2};

use super::focus::Hit;
use super::theme::*;
use super::{Direction, Intent, Kit, Slice, icons};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    Plain,
    /// What the player most likely came for. The focus starts on it.
    Main,
    Tab,
    CurrentTab,
}

/// What the player has done to a stepper.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Less,
    More,
    Open,
}

impl Kit {
    pub fn button_at(&self, ui: &Ui, rect: Rect, key: &str, text: &str, look: Look) -> Hit {
        let hit = self.target(ui, rect, key);
        let (fill, hovered, colour) = match look {
            Look::Plain => (RAISED, HOVER, TEXT),
            Look::Main => (ACCENT, ACCENT.lerp_to_gamma(LIGHT, 0.3), TEXT),
            Look::Tab => (Color32::TRANSPARENT, PANEL, FAINT),
            Look::CurrentTab => (RAISED, RAISED, TEXT),
        };
        if matches!(look, Look::Main | Look::CurrentTab) {
            self.prefer_last();
        }
        ui.painter().rect_filled(rect, ROUND, if hit.response.hovered() { hovered } else { fill });
        let font = if look == Look::Plain { BODY } else { STRONG };
        self.aligned(ui, rect.shrink2(vec2(6.0, 0.0)), text, font, colour, Align::Center);
        self.ring(ui, &hit);
        hit
    }

    fn button_width(&self, text: &str) -> f32 {
        (self.width_of(text, STRONG) + 32.0).max(96.0)
    }

    /// A button at the right of some room, which it takes from that. Its key is its text's id, and may go on after `/`.
    pub fn button_right(&self, ui: &Ui, room: &mut Rect, key: &str) -> bool {
        let text = self.say(key.split('/').next().unwrap_or(key));
        let rect = room.cut_right(self.button_width(&text)).band(BUTTON_HEIGHT);
        room.cut_right(GAP);
        self.button_at(ui, rect, key, &text, Look::Plain).chosen
    }

    /// Buttons at the right of some room, by their texts' ids. Returns the one that was chosen.
    pub fn buttons_right<'a>(&self, ui: &Ui, room: &mut Rect, buttons: &[(&'a str, Look)]) -> Option<&'a str> {
        let width: f32 = buttons.iter().map(|(id, _)| self.button_width(&self.say(id)) + GAP).sum();
        let mut own = room.cut_right(width);
        own.cut_left(GAP);
        self.buttons_left(ui, own, buttons)
    }

    /// Likewise, from the left.
    pub fn buttons_left<'a>(&self, ui: &Ui, mut room: Rect, buttons: &[(&'a str, Look)]) -> Option<&'a str> {
        let mut chosen = None;
        for &(id, look) in buttons {
            let text = self.say(id);
            let rect = room.cut_left(self.button_width(&text)).band(BUTTON_HEIGHT);
            room.cut_left(GAP);
            chosen = chosen.or(self.button_at(ui, rect, id, &text, look).chosen.then_some(id));
        }
        chosen
    }

    /// A page's title with its buttons.
    pub fn heading<'a>(&self, ui: &mut Ui, title: &str, buttons: &[(&'a str, Look)]) -> Option<&'a str> {
        let mut room = self.row(ui, 46.0);
        let chosen = self.buttons_right(ui, &mut room, buttons);
        self.text(ui, room, title, TITLE, TEXT);
        chosen
    }

    /// A dialog's last row.
    pub fn choices<'a>(&self, ui: &mut Ui, buttons: &[(&'a str, Look)]) -> Option<&'a str> {
        let mut room = self.row(ui, BUTTON_HEIGHT + GAP).cut_bottom(BUTTON_HEIGHT);
        self.buttons_right(ui, &mut room, buttons)
    }

    /// Draws a switch at the right of some room.
    pub fn switch(&self, ui: &Ui, room: &mut Rect, key: &str, is_on: bool) {
        let (track, slide) =
            (room.cut_right(48.0).band(26.0), self.context.animate_bool_with_time(self.id(key), is_on, 0.1));
        ui.painter().rect_filled(track, 13.0, HOVER.lerp_to_gamma(ACCENT, slide));
        ui.painter().circle_filled(track.left_center() + vec2(13.0 + 22.0 * slide, 0.0), 10.0, TEXT);
    }

    /// A value between two arrows, for a row that has been hit.
    pub fn stepper(
        &self,
        ui: &Ui,
        mut rect: Rect,
        hit: &Hit,
        text: &str,
        [has_less, has_more]: [bool; 2],
    ) -> Option<Turn> {
        ui.painter().rect_filled(rect, ROUND, RAISED);
        let arrows = [
            (rect.cut_left(36.0), Direction::Left, Turn::Less, has_less),
            (rect.cut_right(36.0), Direction::Right, Turn::More, has_more),
        ];
        self.aligned(ui, rect, text, BODY, TEXT, Align::Center);
        let mut turn = hit.chosen.then_some(Turn::Open);
        for (arrow, direction, meaning, is_possible) in arrows {
            let response = ui.interact(arrow, hit.response.id.with(meaning as u8), Sense::CLICK);
            let colour = if !is_possible {
                HOVER
            } else if response.hovered() {
                TEXT
            } else {
                FAINT
            };
            icons::chevron(ui.painter(), arrow.center(), direction, colour);
            if (response.clicked() || hit.has_focus && self.take(Intent::Move(direction))) && is_possible {
                turn = Some(meaning);
            }
        }
        turn
    }

    /// One line of text, which the keyboard edits while it has the focus.
    pub fn field(&self, ui: &mut Ui, rect: Rect, key: &str, text: &mut String, hint: &str, limit: usize) -> Hit {
        let (mut hit, id) = (self.target(ui, rect, key), self.id(key).with("text"));
        let stroke = if hit.has_focus { (2.0, LIGHT) } else { (1.0, HOVER) };
        ui.painter().rect(rect, ROUND, SUNK, stroke, StrokeKind::Inside);
        let inside = rect.shrink2(vec2(14.0, 0.0)).band(22.0);
        if text.is_empty() {
            self.text(ui, inside, hint, BODY, FAINT);
        }
        ui.memory_mut(|memory| match (hit.has_focus, memory.has_focus(id)) {
            (true, false) => memory.request_focus(id),
            (false, true) => memory.surrender_focus(id),
            _ => {}
        });
        let edit = TextEdit::singleline(text).id(id).font(egui::FontId::from(BODY)).text_color(TEXT).char_limit(limit);
        let response =
            ui.place(inside, edit.frame(egui::Frame::NONE).margin(0).desired_width(inside.width()).return_key(None));
        if response.is_pointer_button_down_on() || response.changed() {
            self.focus_on(key);
        }
        if hit.has_focus {
            self.is_typing.set(true);
            // The keyboard's left and right move the caret.
            let is_editing = !text.is_empty() && self.device != super::Device::Pad;
            _ = is_editing && [Direction::Left, Direction::Right].into_iter().any(|it| self.take(Intent::Move(it)));
        }
        hit.chosen &= !hit.response.clicked();
        hit
    }
}
