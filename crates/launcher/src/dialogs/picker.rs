//! One choice from a list.

use egui::Ui;

use super::Reply;
use crate::app::{App, View};
use crate::kit::theme::*;
use crate::kit::{Kit, Look, Slice};

pub struct Picker {
    title: String,
    /// Two lines for each. The second may be empty.
    options: Vec<[String; 2]>,
    current: Option<usize>,
    reply: Reply<usize>,
}

impl Picker {
    pub fn new(
        title: String,
        options: Vec<[String; 2]>,
        current: Option<usize>,
        then: impl FnOnce(&mut App, usize) + 'static,
    ) -> Self {
        Self { title, options, current, reply: Reply::to(then) }
    }
}

impl View for Picker {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        kit.paragraph(ui, &self.title, HEADING, TEXT);
        let height = if self.options.iter().all(|[_, second]| second.is_empty()) { 40.0 } else { 58.0 };
        let area = kit.row(ui, (self.options.len() as f32 * (height + 6.0) + 18.0).min(380.0));
        kit.start_at_row(ui, self.current.unwrap_or(0));
        kit.list(&mut kit.within(ui, area), self.options.len(), height, 6.0, |ui, index, rect| {
            let (hit, mut room) = kit.item(ui, rect, &format!("option/{index}"));
            if self.current == Some(index) {
                kit.prefer_last();
                ui.painter().circle_filled(room.cut_right(12.0).center(), 5.0, LIGHT);
            }
            kit.two_lines(ui, room, self.options[index].each_ref().map(String::as_str));
            if hit.chosen {
                self.reply.send(app, index);
            }
        });
        if kit.choices(ui, &[("cancel", Look::Plain)]).is_some() {
            app.back();
        }
    }
}
