//! Measures glyphs, and draws them on the title's surfaces.

use parking_lot::Mutex;
use setebos_abi::{Ambient, GuestAddr, Ptr, SceResult, assert_size, export};
use setebos_kernel::Process;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::face::{Bitmap, Metrics};
use super::*;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Surface {
    pixels: Ptr<u8>,
    pitch: u32,
    pixel_size: u8,
    flags: [u8; 3],
    size: [u32; 2],
    /// The first pixel that may be drawn, and the one past the last.
    scissor: [[u32; 2]; 2],
    reserved: [u32; 22],
}

/// A glyph's coverage alone, one byte for each pixel.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Coverage {
    pixels: GuestAddr,
    pitch: u32,
    size: [u32; 2],
    padding: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Drawn {
    coverage: Ptr<Coverage>,
    pixels: Ptr<u8>,
    pitch: u32,
    pixel_size: u32,
    /// The corner and the size of what changed on the surface.
    changed: [[u32; 2]; 2],
    bearing: [f32; 2],
    advance: f32,
    stride: f32,
    size: [u32; 2],
}

assert_size!(Surface, 128);
assert_size!(Drawn, 64);

/// Guest memory for a [`Coverage`] and its pixels, which grows as it must.
#[derive(Default)]
pub struct Image(Option<(GuestAddr, u64)>);

impl Image {
    fn hold(&mut self, bitmap: &Bitmap) -> SceResult<Ptr<Coverage>> {
        let needed = (size_of::<Coverage>() + bitmap.pixels.len()) as u64;
        let start = match self.0 {
            Some((start, room)) if room >= needed => start,
            _ => {
                let room = needed.next_power_of_two();
                let start = Process::get().heap().allocate(room).map_err(|_| ALLOCATION_FAILED)?;
                *self = Self(Some((start, room)));
                start
            }
        };
        let (header, size) = (Ptr::new(start), bitmap.size.map(|side| side as u32));
        header.write(Coverage { pixels: header.at(1).addr(), pitch: size[0], size, padding: 0 })?;
        Ok(header.at(1).cast().write_slice(&bitmap.pixels).map(|()| header)?)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.0.inspect(|&(start, room)| Process::get().heap().free(start, room));
    }
}

impl Surface {
    /// Lays coverage over every channel, and returns the corner and the size of what it reached.
    fn paint(&self, bitmap: &Bitmap) -> SceResult<[[u32; 2]; 2]> {
        let depth = Some(u64::from(self.pixel_size)).filter(|it| matches!(it, 1 | 4)).ok_or(UNSUPPORTED_SURFACE)?;
        let [columns, rows] = [0, 1].map(|axis| {
            let end =
                (bitmap.corner[axis] + bitmap.size[axis] as i64).min(self.scissor[1][axis].min(self.size[axis]).into());
            bitmap.corner[axis].max(self.scissor[0][axis].into())..end
        });
        if columns.is_empty() || rows.is_empty() {
            return Ok([[0; 2]; 2]);
        }
        let size = [columns.end - columns.start, rows.end - rows.start].map(|side| side as u32);
        for y in rows.clone() {
            let first = (y - bitmap.corner[1]) as usize * bitmap.size[0] + (columns.start - bitmap.corner[0]) as usize;
            let row = self.pixels.at(y as u64 * u64::from(self.pitch) + columns.start as u64 * depth);
            let row = row.bytes_mut(u64::from(size[0]) * depth).map_err(|_| UNSUPPORTED_SURFACE)?;
            for (pixel, &coverage) in row.chunks_mut(depth as usize).zip(&bitmap.pixels[first..]) {
                pixel.iter_mut().for_each(|channel| *channel = coverage.max(*channel));
            }
        }
        Ok([[columns.start as u32, rows.start as u32], size])
    }
}

#[export]
fn sceFontRenderSurfaceInit(out: Ptr<Surface>, pixels: Ptr<u8>, pitch: u32, pixel_size: u8, width: i32, height: i32) {
    let size = [width, height].map(|side| side.max(0) as u32);
    _ = out.write(Surface { pixels, pitch, pixel_size, size, scissor: [[0; 2], size], ..Surface::new_zeroed() });
}

#[export]
fn sceFontRenderSurfaceSetScissor(surface: Ptr<Surface>, x: i32, y: i32, width: u32, height: u32) {
    let corners = [[x, y], [x.saturating_add_unsigned(width), y.saturating_add_unsigned(height)]];
    _ = surface.update(|surface| surface.scissor = corners.map(|corner| corner.map(|it| it.max(0) as u32)));
}

/// What the point that a glyph is drawn at stands for.
enum Anchor {
    Baseline,
    TopOfLine,
    TopOfColumn,
}

macro_rules! drawers {
    ($($name:ident: $anchor:ident,)*) => {$(
        #[export]
        fn $name(
            all: &Fonts, font: Handle, code: u32, surface: Ptr<Surface>, x: f32, y: f32, metrics: Ptr<Metrics>, out: Ptr<Drawn>,
        ) -> SceResult {
            write_optional(metrics, Metrics::default()).and(write_optional(out, Drawn::new_zeroed()))?;
            let (measured, drawn) = all.with(font, |font| font.draw(code, &read(surface)?, [x, y], Anchor::$anchor))?;
            write_optional(metrics, measured).and(write_optional(out, drawn))
        }
    )*};
}

drawers! {
    sceFontRenderCharGlyphImage: TopOfLine,
    sceFontRenderCharGlyphImageHorizontal: Baseline,
    sceFontRenderCharGlyphImageVertical: TopOfColumn,
}

impl Font {
    fn draw(&mut self, code: u32, surface: &Surface, [x, y]: [f32; 2], anchor: Anchor) -> SceResult<(Metrics, Drawn)> {
        let style = self.render_style.ok_or(NOT_BOUND)?;
        let glyph = self.face.glyph(style, code)?;
        let Metrics { horizontal, vertical, .. } = glyph.metrics;
        let (origin, advance) = match anchor {
            Anchor::Baseline => ([x, y], horizontal.advance),
            Anchor::TopOfLine => ([x, y + self.face.line(style)[0]], horizontal.advance),
            Anchor::TopOfColumn => {
                ([x - horizontal.advance / 2.0, y + vertical.bearing[1] + horizontal.bearing[1]], vertical.advance)
            }
        };
        let bitmap = glyph.draw(origin);
        let drawn = Drawn {
            coverage: self.image.hold(&bitmap)?,
            pixels: surface.pixels,
            pitch: surface.pitch,
            pixel_size: surface.pixel_size.into(),
            changed: surface.paint(&bitmap)?,
            bearing: if bitmap.pixels.is_empty() {
                [0.0; 2]
            } else {
                [bitmap.corner[0] as f32 - x, y - bitmap.corner[1] as f32]
            },
            advance,
            stride: advance,
            size: bitmap.size.map(|side| side as u32),
        };
        Ok((glyph.metrics, drawn))
    }
}

#[export]
fn sceFontGetCharGlyphMetrics(all: &Fonts, font: Handle, code: u32, out: Ptr<Metrics>) -> SceResult {
    write(out, Metrics::default())?;
    all.with(font, |font| write(out, font.face.glyph(font.style, code)?.metrics))
}

#[export]
fn sceFontGetRenderCharGlyphMetrics(all: &Fonts, font: Handle, code: u32, out: Ptr<Metrics>) -> SceResult {
    write(out, Metrics::default())?;
    all.with(font, |font| write(out, font.face.glyph(font.render_style.ok_or(NOT_BOUND)?, code)?.metrics))
}

/// The change in the pen's position between two characters, and two words for a shift of the glyph alone.
#[export]
fn sceFontGetKerning(all: &Fonts, font: Handle, first: u32, second: u32, out: Ptr<[f32; 4]>) -> SceResult {
    all.with(font, |font| write(out, [font.face.kerning(font.style, [first, second]), 0.0, 0.0, 0.0]))
}

/// The baseline, the line's height, and what the weight adds to that.
#[export]
fn sceFontGetHorizontalLayout(all: &Fonts, font: Handle, out: Ptr<[f32; 3]>) -> SceResult {
    all.with(font, |Font { face, style, .. }| {
        let [baseline, height] = face.line(*style);
        write(out, [baseline, height, style.weight[1] * style.size[1]])
    })
}

/// The same for a column, whose baseline is its middle.
#[export]
fn sceFontGetVerticalLayout(all: &Fonts, font: Handle, out: Ptr<[f32; 3]>) -> SceResult {
    all.with(font, |Font { style, .. }| write(out, [0.5, 1.0, style.weight[0]].map(|share| share * style.size[0])))
}

/// A glyph object holds only its attribute: no function that is known draws one.
#[export]
fn sceFontGenerateCharGlyph(all: &Fonts, font: Handle, code: u32, _detail: u64, out: Ptr<Handle>) -> SceResult {
    all.glyphs.create(out, || all.with(font, |font| font.face.glyph(font.style, code)).map(|_| Mutex::new(0)))
}

#[export]
fn sceFontGlyphDefineAttribute(all: &Fonts, glyph: Handle, attribute: i32, old: Ptr<i32>) -> SceResult {
    write_optional(old, std::mem::replace(&mut all.glyphs.get(glyph)?.lock(), attribute))
}

#[export]
fn sceFontDeleteGlyph(all: &Fonts, _memory: u64, glyph: Ptr<Handle>) -> SceResult {
    all.glyphs.destroy(glyph)
}
