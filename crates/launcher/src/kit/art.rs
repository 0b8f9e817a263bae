//! Covers and icons on the screen.

use std::hash::{DefaultHasher, Hash, Hasher};

use egui::ecolor::Hsva;
use egui::epaint::RectShape;
use egui::{Align, Color32, Context, Rect, TextureHandle, TextureOptions, Ui, pos2, vec2};

use super::theme::*;
use super::{Kit, icons};
use crate::app::App;
use crate::library::Game;
use crate::pictures::Picture;
use crate::work::Lazy;

/// How many are kept: some screens' worth.
const CAPACITY: usize = 256;

/// By picture and size.
pub type Textures = Lazy<(Picture, usize), Option<Result<TextureHandle, String>>>;

pub fn textures(context: Context) -> Textures {
    Lazy::new(CAPACITY, move |(picture, side): &(Picture, usize)| {
        Some(picture.load(*side)?.map(|image| context.load_texture("picture", image, TextureOptions::LINEAR)))
    })
}

impl Kit {
    /// Fills an area with the middle of a picture. `None` until it is read, and if there is none.
    pub fn picture(&self, ui: &Ui, rect: Rect, picture: Picture, tint: Color32) -> Option<Result<(), String>> {
        let side = ((rect.height() * ui.pixels_per_point() * 0.9) as usize).next_power_of_two();
        let texture = self.textures.borrow_mut().get(&(picture, side))?.clone()?;
        Some(texture.map(|texture| {
            let fit = rect.size() / texture.resolution_vec2();
            let shown = Rect::from_center_size(pos2(0.5, 0.5), fit / fit.max_elem());
            ui.painter().add(RectShape::filled(rect, ROUND, tint).with_texture(texture.id(), shown));
        }))
    }

    /// A game's cover, or else its initials. Says what is wrong with a cover that is damaged.
    pub fn cover(&self, ui: &Ui, rect: Rect, app: &mut App, game: &Game) -> Option<String> {
        let found = app.inspections.get(&game.path).map(|found| found.cover.clone());
        let shown = found.clone().flatten().map(|path| self.picture(ui, rect, Picture::File(path), Color32::WHITE));
        match (found, &shown) {
            (_, Some(Some(Ok(())))) => {}
            _ if game.is_demo() => icons::logo(ui.painter(), rect),
            (None, _) | (_, Some(None)) => _ = ui.painter().rect_filled(rect, ROUND, PANEL),
            _ => self.initials(ui, rect, &app.name_of(game)),
        }
        shown.flatten()?.err()
    }

    pub fn initials(&self, ui: &Ui, rect: Rect, name: &str) {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        ui.painter().rect_filled(rect, ROUND, Hsva::new((hasher.finish() % 360) as f32 / 360.0, 0.75, 0.14, 1.0));
        let firsts = name.split_whitespace().filter_map(|word| word.chars().find(|it| it.is_alphanumeric()));
        let font = Font { size: (rect.height() * 0.08).round() * 4.0, is_bold: true };
        let letters = String::from_iter(firsts.take(2)).to_uppercase();
        self.aligned(ui, rect, &letters, font, TEXT.gamma_multiply(0.85), Align::Center);
    }

    /// A short warning along the foot of a cover.
    pub fn badge(&self, ui: &Ui, cover: Rect, text: &str, colour: Color32) {
        let strip = Rect::from_min_max(cover.left_bottom() + vec2(6.0, -32.0), cover.max - vec2(6.0, 6.0));
        ui.painter().rect_filled(strip, 6.0, colour);
        self.aligned(ui, strip, text, SMALL, SUNK, Align::Center);
    }

    /// A bar that is filled to a fraction.
    pub fn bar(&self, ui: &Ui, rect: Rect, fraction: f32, colour: Color32) {
        ui.painter().rect_filled(rect, rect.height() / 2.0, RAISED);
        let filled = rect.with_max_x(rect.left() + rect.width() * fraction.clamp(0.0, 1.0));
        ui.painter().rect_filled(filled, rect.height() / 2.0, colour);
    }
}
