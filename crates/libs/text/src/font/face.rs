//! A typeface: measures and draws its glyphs in a style.

use std::sync::LazyLock;

use ab_glyph::{Font, FontArc, FontVec, OutlineCurve, Point, point};
use ab_glyph_rasterizer::Rasterizer;
use parking_lot::Mutex;
use setebos_abi::{SceResult, assert_size};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{FUNCTIONAL_LIMIT, INVALID_PARAMETER, UNSUPPORTED_CODE, UNSUPPORTED_GLYPH};

/// The longest side of a glyph, in pixels.
const MAX_SIDE: f32 = 4096.0;

#[derive(Clone, Copy)]
pub struct Style {
    /// The width and height of the em, in pixels.
    pub size: [f32; 2],
    pub slant: f32,
    /// How much thicker strokes are, across and down, in ems.
    pub weight: [f32; 2],
}

impl Default for Style {
    fn default() -> Self {
        Self { size: [16.0; 2], slant: 0.0, weight: [0.0; 2] }
    }
}

impl Style {
    pub const HEAVIEST: f32 = 0.04;

    pub fn checked(self) -> SceResult<Self> {
        let is_sound = self.size.iter().all(|side| (0.0..=MAX_SIDE).contains(side))
            && [self.slant, self.weight[0], self.weight[1]].iter().all(|it| it.is_finite());
        if is_sound { Ok(self) } else { Err(INVALID_PARAMETER) }
    }
}

/// Where a glyph lies from the pen, and how far that moves. Up is positive across the page, and down is positive down it.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Placing {
    pub bearing: [f32; 2],
    pub advance: f32,
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Metrics {
    pub size: [f32; 2],
    pub horizontal: Placing,
    pub vertical: Placing,
}

assert_size!(Metrics, 32);

/// A glyph in pixels, from its origin on the baseline, with y downwards.
pub struct Glyph {
    pub metrics: Metrics,
    /// Each is a line, a quadratic or a cubic, by how many points it has.
    curves: Vec<Vec<Point>>,
    /// The corners of a box around all of those points.
    hull: [Point; 2],
    thickening: [f32; 2],
}

/// Coverage, in rows, and the place of its top left pixel.
#[derive(Default)]
pub struct Bitmap {
    pub corner: [i64; 2],
    pub size: [usize; 2],
    pub pixels: Vec<u8>,
}

#[derive(Clone)]
pub enum Face {
    Own(FontArc),
    /// The stand-in for a system font, with the slant and weight that make it like that one.
    System {
        slant: f32,
        weight: f32,
    },
}

impl Face {
    pub fn parse(file: Vec<u8>, index: u32) -> Option<Self> {
        let font = FontVec::try_from_vec_and_index(file, index).ok()?;
        font.units_per_em().map(|_| Self::Own(font.into()))
    }

    /// A set's number has its weight in the last digit, from 3 for light to 7 for bold, and a bit for italics.
    pub fn of_set(set: u32) -> Self {
        Self::System {
            slant: if set & 0x10_0000 == 0 { 0.0 } else { 0.2 },
            weight: (set & 0xf).clamp(3, 7).saturating_sub(3) as f32 * 0.015,
        }
    }

    fn font(&self, character: char) -> FontArc {
        static SYSTEM: LazyLock<Mutex<setebos_overlay::Fonts>> = LazyLock::new(Mutex::default);
        match self {
            Self::Own(font) => font.clone(),
            Self::System { .. } => SYSTEM.lock().with(character).clone(),
        }
    }

    fn scale(font: &FontArc, style: Style) -> [f32; 2] {
        style.size.map(|side| side / font.units_per_em().unwrap_or(1000.0))
    }

    /// How far the baseline is below a line's top, and a line's height.
    pub fn line(&self, style: Style) -> [f32; 2] {
        let font = self.font(' ');
        [font.ascent_unscaled(), font.height_unscaled() + font.line_gap_unscaled()]
            .map(|it| it * Self::scale(&font, style)[1])
    }

    pub fn kerning(&self, style: Style, codes: [u32; 2]) -> f32 {
        let [first, second] = codes.map(|code| char::from_u32(code).unwrap_or_default());
        let font = self.font(first);
        font.kern_unscaled(font.glyph_id(first), font.glyph_id(second)) * Self::scale(&font, style)[0]
    }

    pub fn glyph(&self, style: Style, code: u32) -> SceResult<Glyph> {
        let character = char::from_u32(code).filter(|&it| it != '\0').ok_or(UNSUPPORTED_CODE)?;
        let font = self.font(character);
        // A system font has nearly everything, so its stand-in shows a box where a title's own font would fail.
        let (id, slant, weight) = match (self, font.glyph_id(character)) {
            (Self::Own(_), id) if id.0 == 0 => return Err(UNSUPPORTED_GLYPH),
            (Self::Own(_), id) => (id, style.slant, style.weight),
            (&Self::System { slant, weight }, id) => (id, style.slant + slant, style.weight.map(|it| it + weight)),
        };
        let [across, down] = Self::scale(&font, style);
        let place = |it: &Point| point(it.x * across + it.y * down * slant, -it.y * down);
        let curve = |curve: OutlineCurve| match curve {
            OutlineCurve::Line(a, b) => [a, b].iter().map(place).collect(),
            OutlineCurve::Quad(a, b, c) => [a, b, c].iter().map(place).collect(),
            OutlineCurve::Cubic(a, b, c, d) => [a, b, c, d].iter().map(place).collect(),
        };
        let curves: Vec<Vec<_>> = font.outline(id).into_iter().flat_map(|it| it.curves).map(curve).collect();
        let corner = |pick: fn(f32, f32) -> f32| {
            curves.iter().flatten().copied().reduce(|a, b| point(pick(a.x, b.x), pick(a.y, b.y))).unwrap_or_default()
        };
        let hull = [corner(f32::min), corner(f32::max)];
        let thickening = [0, 1].map(|axis| if curves.is_empty() { 0.0 } else { weight[axis] * style.size[axis] });
        let size = [hull[1].x - hull[0].x + thickening[0], hull[1].y - hull[0].y + thickening[1]];
        if !size.iter().all(|side| *side <= MAX_SIDE) {
            return Err(FUNCTIONAL_LIMIT);
        }
        let (top, advance) = (thickening[1] - hull[0].y, font.h_advance_unscaled(id) * across + thickening[0]);
        let horizontal = Placing { bearing: [hull[0].x, top], advance };
        let bearing = [hull[0].x - advance / 2.0, font.ascent_unscaled() * down - top];
        let vertical = Placing { bearing, advance: font.height_unscaled() * down };
        Ok(Glyph { metrics: Metrics { size, horizontal, vertical }, curves, hull, thickening })
    }
}

impl Glyph {
    /// Draws it with its origin at a point, which need not be a whole pixel.
    pub fn draw(&self, [x, y]: [f32; 2]) -> Bitmap {
        if self.curves.is_empty() || !(x.abs() < 1e6 && y.abs() < 1e6) {
            return Bitmap::default();
        }
        let ([low, high], [wider, taller]) = (self.hull, self.thickening);
        let corner = [(x + low.x).floor(), (y + low.y - taller).floor()];
        let size = [x + high.x + wider - corner[0], y + high.y - corner[1]].map(|side| side.ceil().max(1.0) as usize);
        let mut pixels = vec![0; size[0] * size[1]];
        // A heavier glyph is the same one drawn again, in steps of at most a quarter of the way, right and up.
        let steps = |span: f32| {
            (0..=span.ceil().min(4.0) as u8).map(move |it| span * f32::from(it) / span.ceil().clamp(1.0, 4.0))
        };
        let mut rasterizer = Rasterizer::new(size[0], size[1]);
        for (right, up) in steps(wider).flat_map(|right| steps(taller).map(move |up| (right, up))) {
            let at = |it: Point| point((it.x + x + right - corner[0]).max(0.0), (it.y + y - up - corner[1]).max(0.0));
            rasterizer.clear();
            for curve in &self.curves {
                match curve[..] {
                    [a, b] => rasterizer.draw_line(at(a), at(b)),
                    [a, b, c] => rasterizer.draw_quad(at(a), at(b), at(c)),
                    [a, b, c, d] => rasterizer.draw_cubic(at(a), at(b), at(c), at(d)),
                    _ => {}
                }
            }
            rasterizer.for_each_pixel(|index, share| pixels[index] = pixels[index].max((share * 255.0).round() as u8));
        }
        Bitmap { corner: corner.map(|it| it as i64), size, pixels }
    }
}
