//! Waits for the key or the button to bind. Any can be bound, so it is time that cancels it.

use std::time::{Duration, Instant};

use egui::Ui;
use setebos_host::controls::Source;

use super::Reply;
use crate::app::{App, Takes, View};
use crate::kit::Kit;
use crate::kit::theme::*;

const PATIENCE: Duration = Duration::from_secs(6);

pub struct Capture {
    title: String,
    on_pad: bool,
    /// When it was first drawn.
    since: Option<Instant>,
    reply: Reply<Source>,
}

impl Capture {
    pub fn new(title: String, on_pad: bool, then: impl FnOnce(&mut App, Source) + 'static) -> Self {
        Self { title, on_pad, since: None, reply: Reply::to(then) }
    }
}

impl View for Capture {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        let left = PATIENCE.saturating_sub(self.since.get_or_insert_with(Instant::now).elapsed());
        kit.paragraph(ui, &self.title, HEADING, TEXT);
        kit.paragraph(ui, &kit.say(if self.on_pad { "capture-pad" } else { "capture-key" }), BODY, TEXT);
        let bar = kit.row(ui, 6.0);
        kit.bar(ui, bar, left.div_duration_f32(PATIENCE), ACCENT);
        ui.ctx().request_repaint_after(Duration::from_millis(50));
        match app.pressed.first() {
            Some(&source) if source.is_pad() == self.on_pad => self.reply.send(app, source),
            None if !left.is_zero() => {}
            _ => app.back(),
        }
    }

    fn takes(&self) -> Takes {
        Takes::Everything
    }
}
