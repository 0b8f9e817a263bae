//! Strings: the characters that a title's parser finds in its text, each with a font.

use setebos_abi::{GuestAddr, GuestFn, Ptr, SceError, SceResult, assert_size, export, word};
use setebos_kernel::{call_guest, lend_to_guest};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::*;

const MAX_CHARACTERS: usize = 1 << 20;
const HORIZONTAL: u32 = 0x10;

word! {
    /// A character: its string's handle, and its place there. Zero is none. To the title it is an opaque pointer.
    pub struct Place(u64);
}

#[derive(Clone, Copy)]
pub struct Character {
    pub font: Handle,
    pub code: u32,
    /// What the parser says that it came from.
    order: GuestAddr,
}

#[derive(Default)]
pub struct Text {
    characters: Vec<Character>,
    form: u32,
    terminator: u32,
    terminator_order: GuestAddr,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Source {
    reserved: u64,
    start: GuestAddr,
    /// Null for text that has a terminator.
    end: GuestAddr,
    current: GuestAddr,
    /// `int parse(source, void **order, result)`: 1 for a character, 0 at the end, or else an error.
    parser: GuestFn,
    argument: u64,
    font: Handle,
    form: u64,
    more_reserved: [u64; 4],
}

assert_size!(Source, 96);

impl Place {
    pub const NONE: Self = Self(0);

    fn new(string: Handle, index: u32) -> Self {
        Self(string.0 << 32 | u64::from(index))
    }

    pub fn index(self) -> u32 {
        self.0 as u32
    }

    pub fn character(self, all: &Fonts) -> SceResult<Character> {
        all.strings.get(Handle(self.0 >> 32))?.characters.get(self.index() as usize).copied().ok_or(INVALID_PARAMETER)
    }

    /// The character that is `by` places on, or none.
    pub fn step(self, all: &Fonts, by: i64) -> Self {
        Some(Self(self.0.wrapping_add_signed(by))).filter(|it| it.character(all).is_ok()).unwrap_or(Self::NONE)
    }

    /// This, or if it is none the first of a string.
    pub fn or_first(self, all: &Fonts, string: Handle) -> Self {
        if self == Self::NONE { Self::new(string, 0).step(all, 0) } else { self }
    }
}

#[export]
fn sceFontTextSourceInit(out: Ptr<Source>, start: GuestAddr, size: u32, parser: GuestFn, argument: u64) -> SceResult {
    let (end, form) = (if size == 0 { GuestAddr::NULL } else { start + size.into() }, HORIZONTAL.into());
    write(out, Source { start, end, current: start, parser, argument, form, ..Source::new_zeroed() })
}

fn change(source: Ptr<Source>, change: impl FnOnce(&mut Source)) -> SceResult {
    source.update(change).map_err(|_| INVALID_TEXT_SOURCE)
}

#[export]
fn sceFontTextSourceRewind(source: Ptr<Source>) -> SceResult {
    change(source, |source| source.current = source.start)
}

#[export]
fn sceFontTextSourceSetDefaultFont(source: Ptr<Source>, font: Handle) -> SceResult {
    change(source, |source| source.font = font)
}

#[export]
fn sceFontTextSourceSetWritingForm(source: Ptr<Source>, form: u32) -> SceResult {
    change(source, |source| source.form = form.into())
}

fn parse(pointer: Ptr<Source>, default_font: Handle) -> SceResult<Text> {
    let source = pointer.read().ok().filter(|source| !source.parser.is_null()).ok_or(INVALID_TEXT_SOURCE)?;
    let mut text = Text { form: source.form as u32, ..Text::default() };
    while text.characters.len() < MAX_CHARACTERS {
        // The order, and then the result: a font, and a code.
        let (status, [order, font, code, ..]) = lend_to_guest([0_u64; 5], |out| {
            let status = call_guest(source.parser, &[pointer.addr().0, out.addr().0, out.addr().0 + 8]);
            read(out).map(|found| (status as i32, found))
        })?;
        let font = [Handle(font), default_font].into_iter().find(|font| font.0 != 0).unwrap_or(source.font);
        match status {
            0 => return Ok(Text { terminator: code as u32, terminator_order: GuestAddr(order), ..text }),
            1 => text.characters.push(Character { font, code: code as u32, order: GuestAddr(order) }),
            _ => return Err(if (code as i32) < 0 { SceError(code as u32) } else { INVALID_TEXT_SOURCE }),
        }
    }
    Err(FUNCTIONAL_LIMIT)
}

/// The detail's second word is a font to use in place of the source's.
#[export]
fn sceFontCreateString(
    all: &Fonts,
    _memory: u64,
    source: Ptr<Source>,
    detail: Ptr<[Handle; 2]>,
    out: Ptr<Handle>,
) -> SceResult {
    all.strings.create(out, || parse(source, if detail.is_null() { Handle(0) } else { read(detail)?[1] }))
}

#[export]
fn sceFontDestroyString(all: &Fonts, string: Ptr<Handle>) -> SceResult {
    all.strings.destroy(string)
}

#[export]
fn sceFontStringGetWritingForm(all: &Fonts, string: Handle) -> u32 {
    all.strings.get(string).map_or(0, |text| text.form)
}

#[export]
fn sceFontStringGetTerminateCode(all: &Fonts, string: Handle) -> u32 {
    all.strings.get(string).map_or(0, |text| text.terminator)
}

#[export]
fn sceFontStringGetTerminateOrder(all: &Fonts, string: Handle) -> GuestAddr {
    all.strings.get(string).map_or(GuestAddr::NULL, |text| text.terminator_order)
}

#[export]
fn sceFontStringRefersTextCharacters(all: &Fonts, string: Handle, count: Ptr<u32>) -> Place {
    sceFontStringRefersRenderCharacters(all, string, Place::NONE, Place::NONE, count)
}

/// Characters are drawn in the order of the text.
#[export]
fn sceFontStringRefersRenderCharacters(
    all: &Fonts,
    string: Handle,
    first: Place,
    last: Place,
    count: Ptr<u32>,
) -> Place {
    let (first, length) =
        (first.or_first(all, string), all.strings.get(string).map_or(0, |it| it.characters.len() as u32));
    let end = if last == Place::NONE { length } else { last.index().saturating_add(1).min(length) };
    _ = write_optional(count, end.saturating_sub(first.index()));
    first
}

#[export]
fn sceFontCharacterRefersTextNext(all: &Fonts, place: Place) -> Place {
    place.step(all, 1)
}

#[export]
fn sceFontCharacterRefersTextBack(all: &Fonts, place: Place) -> Place {
    place.step(all, -1)
}

#[export]
fn sceFontCharacterGetTextFontCode(all: &Fonts, place: Place, font: Ptr<Handle>, code: Ptr<u32>) -> SceResult {
    place.character(all).and_then(|it| write_optional(font, it.font).and(write_optional(code, it.code)))
}

#[export]
fn sceFontCharacterGetTextOrder(all: &Fonts, place: Place, out: Ptr<GuestAddr>) -> SceResult {
    write(out, place.character(all)?.order)
}

#[export(partial = "all text runs from left to right")]
fn sceFontCharacterGetBidiLevel(all: &Fonts, place: Place, out: Ptr<i32>) -> SceResult {
    place.character(all).and_then(|_| write(out, 0))
}

/// The character's code if it is white space, or else 0.
#[export]
fn sceFontCharacterLooksWhiteSpace(all: &Fonts, place: Place) -> u32 {
    place
        .character(all)
        .ok()
        .and_then(|it| char::from_u32(it.code))
        .filter(|it| it.is_whitespace())
        .map_or(0, u32::from)
}
