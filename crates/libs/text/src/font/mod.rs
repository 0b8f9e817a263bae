//! `libSceFont` and `libSceFontFt`: libraries, renderers, and the fonts that they open.
//!
//! A title's own TrueType and OpenType fonts are drawn as they are. The system's fonts are not ours to give, so a free
//! one stands for them, with the host's for the characters that it lacks.

mod face;
mod glyphs;
mod line;
mod string;
mod writing;

use std::sync::Arc;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Plain, Ptr, SceError, SceResult, Str, export, word};
use setebos_kernel::files::{MAX_PATH, OpenFlags};
use setebos_kernel::{Handles, Process, library_state};

use self::face::{Face, Style};

const LIBRARY: &str = "libSceFont";

const INVALID_PARAMETER: SceError = SceError(0x8046_0002);
const INVALID_LIBRARY: SceError = SceError(0x8046_0004);
const INVALID_FONT: SceError = SceError(0x8046_0005);
const INVALID_GLYPH: SceError = SceError(0x8046_0006);
const INVALID_RENDERER: SceError = SceError(0x8046_0007);
const INVALID_TEXT_SOURCE: SceError = SceError(0x8046_0008);
const INVALID_STRING: SceError = SceError(0x8046_0009);
const INVALID_WRITING: SceError = SceError(0x8046_000a);
const ALLOCATION_FAILED: SceError = SceError(0x8046_0010);
const OPEN_FAILED: SceError = SceError(0x8046_0011);
const UNSUPPORTED_FORMAT: SceError = SceError(0x8046_0019);
const UNSUPPORTED_CODE: SceError = SceError(0x8046_0041);
const UNSUPPORTED_GLYPH: SceError = SceError(0x8046_0042);
const UNSUPPORTED_SURFACE: SceError = SceError(0x8046_0050);
const FUNCTIONAL_LIMIT: SceError = SceError(0x8046_005c);
const NOT_BOUND: SceError = SceError(0x8046_0061);

const MAX_FILE: u64 = 256 << 20;
const POINTS_PER_INCH: f32 = 72.0;

word! {
    /// Any of the library's objects. To the title it is an opaque pointer.
    struct Handle(u64);
}

/// The live objects of one kind, and the library's code for a handle that is not one of them.
struct Table<T>(Handles<T>, SceError);

impl<T> Table<T> {
    fn new(invalid: SceError) -> Self {
        Self(Handles::default(), invalid)
    }

    fn get(&self, handle: Handle) -> SceResult<Arc<T>> {
        u32::try_from(handle.0).ok().and_then(|handle| self.0.get(handle)).ok_or(self.1)
    }

    fn create(&self, out: Ptr<Handle>, object: impl FnOnce() -> SceResult<T>) -> SceResult {
        write(out, Handle(0))?;
        write(out, Handle(self.0.insert(object()?).into()))
    }

    fn remove(&self, handle: Handle) -> SceResult {
        self.get(handle).map(|_| drop(self.0.remove(handle.0 as u32)))
    }

    /// Removes the object that a variable names, and clears the variable.
    fn destroy(&self, variable: Ptr<Handle>) -> SceResult {
        self.remove(read(variable)?).and_then(|()| write(variable, Handle(0)))
    }
}

struct Font {
    face: Face,
    /// For measuring.
    style: Style,
    /// For drawing, while it is bound to a renderer. It starts as the other.
    render_style: Option<Style>,
    dots_per_inch: [f32; 2],
    attribute: i32,
    /// The last glyph that was drawn, in guest memory.
    image: glyphs::Image,
}

struct Fonts {
    libraries: Table<()>,
    renderers: Table<()>,
    fonts: Table<Mutex<Font>>,
    glyphs: Table<Mutex<i32>>,
    strings: Table<string::Text>,
    lines: Table<Mutex<line::Line>>,
}

library_state!(Fonts, |_| Fonts {
    libraries: Table::new(INVALID_LIBRARY),
    renderers: Table::new(INVALID_RENDERER),
    fonts: Table::new(INVALID_FONT),
    glyphs: Table::new(INVALID_GLYPH),
    strings: Table::new(INVALID_STRING),
    lines: Table::new(INVALID_WRITING),
});

impl Fonts {
    fn with<R>(&self, font: Handle, work: impl FnOnce(&mut Font) -> SceResult<R>) -> SceResult<R> {
        work(&mut self.fonts.get(font)?.lock())
    }

    fn open(&self, library: Handle, out: Ptr<Handle>, face: impl FnOnce() -> SceResult<Face>) -> SceResult {
        self.fonts.create(out, || self.libraries.get(library).and_then(|_| face().map(Font::new)))
    }
}

impl Font {
    fn new(face: Face) -> Mutex<Self> {
        let (style, dots_per_inch) = (Style::default(), [POINTS_PER_INCH; 2]);
        Mutex::new(Self { face, style, render_style: None, dots_per_inch, attribute: 0, image: Default::default() })
    }
}

fn read<T: Plain>(pointer: Ptr<T>) -> SceResult<T> {
    pointer.read().map_err(|_| INVALID_PARAMETER)
}

fn write<T: Plain>(pointer: Ptr<T>, value: T) -> SceResult {
    pointer.write(value).map_err(|_| INVALID_PARAMETER)
}

fn write_optional<T: Plain>(pointer: Ptr<T>, value: T) -> SceResult {
    if pointer.is_null() { Ok(()) } else { write(pointer, value) }
}

/// Describes the title's allocator, from which we take nothing.
#[export]
fn sceFontMemoryInit(
    out: Ptr<[u64; 8]>,
    start: u64,
    size: u32,
    interface: u64,
    mspace: u64,
    on_destroy: u64,
    argument: u64,
) -> SceResult {
    write(out, [1 | u64::from(size) << 32, start, mspace, interface, on_destroy, argument, 0, 0])
}

#[export]
fn sceFontMemoryTerm(memory: Ptr<u32>) -> SceResult {
    write(memory, 0)
}

/// Names the one engine that there is.
#[export(library = "libSceFontFt", also = "sceFontSelectRendererFt")]
fn sceFontSelectLibraryFt(process: &Process, engine: i32) -> GuestAddr {
    static SELECTION: std::sync::OnceLock<GuestAddr> = std::sync::OnceLock::new();
    if engine == 0 {
        *SELECTION.get_or_init(|| process.heap().allocate(64).unwrap_or_default())
    } else {
        GuestAddr::NULL
    }
}

#[export]
fn sceFontCreateLibraryWithEdition(
    all: &Fonts,
    _memory: u64,
    _engine: u64,
    _edition: u64,
    out: Ptr<Handle>,
) -> SceResult {
    all.libraries.create(out, || Ok(()))
}

#[export]
fn sceFontCreateLibrary(all: &Fonts, _memory: u64, _engine: u64, out: Ptr<Handle>) -> SceResult {
    all.libraries.create(out, || Ok(()))
}

#[export]
fn sceFontDestroyLibrary(all: &Fonts, library: Ptr<Handle>) -> SceResult {
    all.libraries.destroy(library)
}

/// Every library opens both kinds of font, and needs no cache.
#[export(
    also = "sceFontSupportExternalFonts",
    also = "sceFontAttachDeviceCacheBuffer",
    also = "sceFontClearDeviceCache"
)]
fn sceFontSupportSystemFonts(all: &Fonts, library: Handle) -> SceResult {
    all.libraries.get(library).map(drop)
}

#[export]
fn sceFontCreateRendererWithEdition(
    all: &Fonts,
    _memory: u64,
    _engine: u64,
    _edition: u64,
    out: Ptr<Handle>,
) -> SceResult {
    all.renderers.create(out, || Ok(()))
}

#[export]
fn sceFontCreateRenderer(all: &Fonts, _memory: u64, _engine: u64, out: Ptr<Handle>) -> SceResult {
    all.renderers.create(out, || Ok(()))
}

#[export]
fn sceFontDestroyRenderer(all: &Fonts, renderer: Ptr<Handle>) -> SceResult {
    all.renderers.destroy(renderer)
}

#[export]
fn sceFontOpenFontSet(all: &Fonts, library: Handle, set: u32, _mode: u32, _detail: u64, out: Ptr<Handle>) -> SceResult {
    all.open(library, out, || Ok(Face::of_set(set)))
}

/// The third word of the detail chooses a font of a collection.
fn parse(bytes: Vec<u8>, detail: Ptr<[u32; 3]>) -> SceResult<Face> {
    Face::parse(bytes, if detail.is_null() { 0 } else { read(detail)?[2] }).ok_or(UNSUPPORTED_FORMAT)
}

#[export]
fn sceFontOpenFontMemory(
    all: &Fonts,
    library: Handle,
    file: Ptr<u8>,
    size: u32,
    detail: Ptr<[u32; 3]>,
    out: Ptr<Handle>,
) -> SceResult {
    all.open(library, out, || {
        parse(
            file.bytes(size.into()).ok().filter(|it| it.len() as u64 <= MAX_FILE).ok_or(INVALID_PARAMETER)?.into(),
            detail,
        )
    })
}

#[export]
fn sceFontOpenFontFile(
    process: &Process,
    all: &Fonts,
    library: Handle,
    path: Str,
    _mode: u32,
    detail: Ptr<[u32; 3]>,
    out: Ptr<Handle>,
) -> SceResult {
    let load = || {
        let file = process.files().open_file(path.prefix(MAX_PATH as u64 + 1).ok()?, OpenFlags::empty()).ok()?;
        let mut bytes = vec![0; Some(file.stat().ok()?.size).filter(|&size| size <= MAX_FILE)? as usize];
        file.read(&mut bytes, None).ok().map(|_| bytes)
    };
    all.open(library, out, || parse(load().ok_or(OPEN_FAILED)?, detail))
}

/// Opens the same face again, with a style of its own.
#[export]
fn sceFontOpenFontInstance(all: &Fonts, font: Handle, _template: Handle, out: Ptr<Handle>) -> SceResult {
    all.fonts.create(out, || {
        let (face, style) = all.with(font, |font| Ok((font.face.clone(), font.style)))?;
        let mut instance = Font::new(face);
        instance.get_mut().style = style;
        Ok(instance)
    })
}

#[export]
fn sceFontCloseFont(all: &Fonts, font: Handle) -> SceResult {
    all.fonts.remove(font)
}

#[export]
fn sceFontBindRenderer(all: &Fonts, font: Handle, renderer: Handle) -> SceResult {
    all.with(font, |font| all.renderers.get(renderer).map(|_| font.render_style = Some(font.style)))
}

#[export]
fn sceFontRebindRenderer(all: &Fonts, font: Handle) -> SceResult {
    all.with(font, |font| font.render_style.as_mut().map(|style| *style = font.style).ok_or(NOT_BOUND))
}

#[export]
fn sceFontUnbindRenderer(all: &Fonts, font: Handle) -> SceResult {
    all.with(font, |font| font.render_style.take().map(drop).ok_or(NOT_BOUND))
}

#[export]
fn sceFontDefineAttribute(all: &Fonts, font: Handle, attribute: i32, old: Ptr<i32>) -> SceResult {
    all.with(font, |font| write_optional(old, std::mem::replace(&mut font.attribute, attribute)))
}

#[export]
fn sceFontSetResolutionDpi(all: &Fonts, font: Handle, across: u32, down: u32) -> SceResult {
    let or_default = |dots: u32| if dots == 0 { POINTS_PER_INCH } else { dots as f32 };
    all.with(font, |font| Ok(_ = std::mem::replace(&mut font.dots_per_inch, [across, down].map(or_default))))
}

#[export]
fn sceFontGetScalePixel(all: &Fonts, font: Handle, width: Ptr<f32>, height: Ptr<f32>) -> SceResult {
    all.with(font, |font| write_optional(width, font.style.size[0]).and(write_optional(height, font.style.size[1])))
}

/// Declares a setter of the measuring style, and one of the drawing style.
macro_rules! setters {
    ($($measuring:ident $drawing:ident ($($argument:ident),*) => |$font:ident| $field:ident = $value:expr;)*) => {$(
        #[export]
        fn $measuring(all: &Fonts, font: Handle, $($argument: f32),*) -> SceResult {
            all.with(font, |$font| Style { $field: $value, ..$font.style }.checked().map(|style| $font.style = style))
        }

        #[export]
        fn $drawing(all: &Fonts, font: Handle, $($argument: f32),*) -> SceResult {
            all.with(font, |$font| {
                let style = Style { $field: $value, ..$font.render_style.ok_or(NOT_BOUND)? };
                style.checked().map(|style| $font.render_style = Some(style))
            })
        }
    )*};
}

setters! {
    sceFontSetScalePixel sceFontSetupRenderScalePixel (width, height) => |font| size = [width, height];
    sceFontSetScalePoint sceFontSetupRenderScalePoint (width, height) =>
        |font| size = [width * font.dots_per_inch[0], height * font.dots_per_inch[1]].map(|it| it / POINTS_PER_INCH);
    sceFontSetEffectSlant sceFontSetupRenderEffectSlant (slant) => |font| slant = slant.clamp(-1.0, 1.0);
    sceFontSetEffectWeight sceFontSetupRenderEffectWeight (across, down) =>
        |font| weight = [across, down].map(|scale| (scale - 1.0).clamp(0.0, Style::HEAVIEST));
}
