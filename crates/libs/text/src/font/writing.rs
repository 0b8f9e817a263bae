//! Writings: a string laid out from left to right, a glyph at a time.

use std::mem::offset_of;

use setebos_abi::{GuestAddr, Ptr, SceResult, assert_size, export};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::face::Metrics;
use super::string::Place;
use super::*;

/// How far some text moves the pen, and how far its ink reaches from where that started, with y downwards.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Extent {
    pub advance: [f32; 2],
    top: f32,
    bottom: f32,
    left: f32,
    right: f32,
}

impl Extent {
    /// Takes in some text that follows.
    pub fn append(&mut self, next: Self) {
        let [x, y] = self.advance;
        (self.top, self.bottom) = (self.top.min(y + next.top), self.bottom.max(y + next.bottom));
        (self.left, self.right) = (self.left.min(x + next.left), self.right.max(x + next.right));
        self.advance = [x + next.advance[0], y + next.advance[1]];
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Step {
    position: [f32; 2],
    advance: [f32; 2],
    font: Handle,
    /// How many characters it stands for, and in bit 8 whether it has no ink.
    profile: u32,
    code: u32,
    shift: [f32; 2],
    metrics: Metrics,
}

/// The title gives it 256 bytes, which are ours to lay out.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Writing {
    current: Place,
    next: Place,
    extent: Extent,
    step: Step,
    /// The step's position and advance again, and which characters and glyphs it is made of.
    letter: [u32; 16],
}

assert_size!(Step, 72);
const _: () = assert!(size_of::<Writing>() <= 256);

impl Step {
    /// A character that its font lacks takes no room.
    fn of(all: &Fonts, place: Place, position: [f32; 2]) -> SceResult<Self> {
        let (character, following) = (place.character(all)?, place.step(all, 1).character(all).ok());
        all.with(character.font, |font| {
            let style = font.render_style.unwrap_or(font.style);
            let metrics = font.face.glyph(style, character.code).map(|glyph| glyph.metrics).unwrap_or_default();
            let pair = following.filter(|it| it.font == character.font).map(|it| [character.code, it.code]);
            let advance = [metrics.horizontal.advance + pair.map_or(0.0, |pair| font.face.kerning(style, pair)), 0.0];
            let profile = 1 | u32::from(metrics.size[0] == 0.0) << 8;
            Ok(Self {
                position,
                advance,
                font: character.font,
                profile,
                code: character.code,
                shift: [0.0; 2],
                metrics,
            })
        })
    }

    fn extent(&self) -> Extent {
        let ([left, top], [width, height]) = (self.metrics.horizontal.bearing, self.metrics.size);
        Extent { advance: self.advance, top: -top, bottom: height - top, left, right: left + width }
    }
}

#[export]
fn sceFontWritingInit(all: &Fonts, out: Ptr<Writing>, string: Handle, first: Place) -> SceResult {
    all.strings.get(string)?;
    let mut writing = Writing { next: first.or_first(all, string), ..Writing::new_zeroed() };
    for place in
        std::iter::successors(Some(writing.next), |it| Some(it.step(all, 1))).take_while(|&it| it != Place::NONE)
    {
        writing.extent.append(Step::of(all, place, [0.0; 2])?.extent());
    }
    write(out, writing)
}

/// The next glyph, or null after the last.
#[export]
fn sceFontWritingRefersRenderStep(all: &Fonts, pointer: Ptr<Writing>) -> GuestAddr {
    let advance = |writing: &mut Writing| {
        let position = [0, 1].map(|axis| writing.step.position[axis] + writing.step.advance[axis]);
        writing.step = Step::of(all, writing.next, position).ok()?;
        (writing.current, writing.next) = (writing.next, writing.next.step(all, 1));
        let [x, y, right, down] = [position[0], position[1], writing.step.advance[0], 0.0].map(f32::to_bits);
        writing.letter[..10].copy_from_slice(&[x, y, right, down, 1, 0, 1, 0, 0x0001_0001, 0x0001_0100]);
        Some(pointer.addr() + offset_of!(Writing, step) as u64)
    };
    pointer.update(advance).ok().flatten().unwrap_or_default()
}

/// The character of the last step.
#[export]
fn sceFontWritingRefersRenderStepCharacter(pointer: Ptr<Writing>, letter: Ptr<GuestAddr>) -> Place {
    _ = write_optional(letter, pointer.addr() + offset_of!(Writing, letter) as u64);
    pointer.read().map_or(Place::NONE, |writing| writing.current)
}

#[export]
fn sceFontWritingGetRenderMetrics(writing: Ptr<Writing>, out: Ptr<Extent>) -> SceResult {
    write(out, writing.read().map_err(|_| INVALID_WRITING)?.extent)
}
