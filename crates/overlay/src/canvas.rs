//! Draws boxes and text.

use ab_glyph::{Font, ScaleFont, point};

use crate::fonts::Fonts;

const TEXT_SIZE: f32 = 24.0;
pub const LINE_HEIGHT: u32 = 32;

pub type Colour = [u8; 3];

/// An opaque picture.
#[derive(Debug)]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Red, green and blue, in rows from the top.
    pub pixels: Vec<Colour>,
}

#[derive(Clone, Copy)]
pub struct Area {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

pub struct Canvas<'a> {
    pub picture: Picture,
    pub fonts: &'a mut Fonts,
}

impl Picture {
    fn blend(&mut self, x: u32, y: u32, colour: Colour, cover: f32) {
        if x < self.width && y < self.height {
            let pixel = &mut self.pixels[(y * self.width + x) as usize];
            *pixel =
                [0, 1, 2].map(|part| (f32::from(pixel[part]) * (1.0 - cover) + f32::from(colour[part]) * cover) as u8);
        }
    }
}

impl Canvas<'_> {
    /// Fills a box with round corners.
    pub fn fill(&mut self, area: Area, colour: Colour) {
        let radius = area.height.min(area.width).min(16) as f32 / 2.0;
        let outside = |at: u32, size: u32| (radius - (at.min(size - 1 - at) as f32 + 0.5)).max(0.0);
        for (x, y) in (0..area.height).flat_map(|y| (0..area.width).map(move |x| (x, y))) {
            let distance = outside(x, area.width).hypot(outside(y, area.height));
            self.picture.blend(area.x + x, area.y + y, colour, (radius + 0.5 - distance).clamp(0.0, 1.0));
        }
    }

    pub fn measure(&mut self, text: &str) -> u32 {
        let advance = |character| {
            let font = self.fonts.with(character).as_scaled(TEXT_SIZE);
            font.h_advance(font.glyph_id(character))
        };
        text.chars().map(advance).sum::<f32>().ceil() as u32
    }

    /// Breaks text into at most `limit` lines, between words where it can.
    pub fn wrap(&mut self, text: &str, width: u32, limit: usize) -> Vec<String> {
        let mut lines = vec![String::new()];
        for character in text.trim().chars().filter(|&character| character == '\n' || !character.is_control()) {
            let mut line = lines.pop().unwrap_or_default();
            if character == '\n' || self.measure(&format!("{line}{character}")) > width {
                if lines.len() + 1 == limit {
                    lines.push(line + "…");
                    break;
                }
                let word = line.rfind(' ').filter(|_| !character.is_whitespace()).map_or(line.len(), |space| space + 1);
                let carried = line.split_off(word);
                lines.push(std::mem::replace(&mut line, carried));
            }
            line.extend(
                Some(character)
                    .filter(|character| !line.is_empty() && *character != '\n' || !character.is_whitespace()),
            );
            lines.push(line);
        }
        lines
    }

    /// Writes one line in the middle of an area.
    pub fn label(&mut self, area: Area, text: &str, colour: Colour) {
        let mut x = (area.x + area.width.saturating_sub(self.measure(text)) / 2) as f32;
        let baseline = (area.y + area.height / 2) as f32 + TEXT_SIZE * 0.3;
        for character in text.chars() {
            let font = self.fonts.with(character).as_scaled(TEXT_SIZE);
            let id = font.glyph_id(character);
            if let Some(glyph) = font.outline_glyph(id.with_scale_and_position(TEXT_SIZE, point(x, baseline.round()))) {
                let corner = glyph.px_bounds().min;
                // The square root thickens thin strokes, which blending in sRGB would dim.
                glyph.draw(|x, y, cover| {
                    self.picture.blend(corner.x as u32 + x, corner.y as u32 + y, colour, cover.clamp(0.0, 1.0).sqrt());
                });
            }
            x += font.h_advance(id);
        }
    }
}
