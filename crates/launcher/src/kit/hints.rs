//! The line that says which button or key does what.

use egui::{Align, Id, Pos2, Rect, Sense, Ui, vec2};
use setebos_host::controls::Control;

use super::theme::*;
use super::{Device, Intent, Kit, Slice, icons};

impl Kit {
    /// A key's name in a small box, at the right of some room.
    fn key_cap(&self, ui: &Ui, room: &mut Rect, name: &str) {
        let cap = room.cut_right(self.width_of(name, SMALL) + 14.0).band(22.0);
        ui.painter().rect_filled(cap, 5.0, RAISED);
        self.aligned(ui, cap, name, SMALL, TEXT, Align::Center);
    }

    /// Draws this frame's hints at the right of a bar, and returns what is left of it.
    pub fn hints(&self, ui: &Ui, mut room: Rect) -> Rect {
        let mut hints = self.hints.borrow().clone();
        hints.sort_by_key(|&(intent, _)| intent == Intent::Back);
        for &(intent, text) in [(Intent::Choose, "hint-choose")].iter().chain(&hints).rev() {
            let (button, key) = match intent {
                Intent::Back => (Control::Circle, "Esc"),
                Intent::Clear => (Control::Square, "Del"),
                Intent::Search => (Control::Triangle, "Ctrl+F"),
                Intent::Accept => (Control::Options, "Ctrl+Enter"),
                _ => (Control::Cross, "Enter"),
            };
            let (text, right) = (self.say(text), room.right());
            self.text(ui, room.cut_right(self.width_of(&text, SMALL)), &text, SMALL, FAINT);
            room.cut_right(8.0);
            match (self.device, button) {
                (Device::Pad, Control::Options) => self.key_cap(ui, &mut room, "Options"),
                (Device::Pad, _) => {
                    icons::face_button(ui.painter(), room.cut_right(22.0).center(), 11.0, button, false)
                }
                _ => self.key_cap(ui, &mut room, key),
            }
            let area = Rect::from_x_y_ranges(room.right()..=right, room.y_range());
            if ui.interact(area, Id::unique(("hint", button)), Sense::CLICK).clicked() && intent != Intent::Choose {
                self.clicked.set(Some(intent));
                self.context.request_repaint();
            }
            room.cut_right(22.0);
        }
        room
    }

    /// Says how to change tabs, if there is room.
    pub fn tab_hint(&self, ui: &Ui, start: Pos2, right: f32) {
        let mut room = Rect::from_min_size(start - vec2(0.0, 11.0), vec2(right - start.x, 22.0));
        let caps: &[&str] = if self.device == Device::Pad { &["R1", "L1"] } else { &["Ctrl+Tab"] };
        for cap in caps.iter().filter(|_| right - start.x > 72.0) {
            self.key_cap(ui, &mut room, cap);
            room.cut_right(6.0);
        }
    }
}
