//! The widgets. Each works by pad, keyboard and mouse alike, and has a key that names it on its page.

mod art;
mod buttons;
mod focus;
mod format;
mod hints;
pub mod icons;
mod layout;
mod text;
pub mod theme;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use egui::epaint::ClippedShape;
use egui::{Context, Shape};
use serde_json::json;
use setebos_words::Words;

use self::art::Textures;
pub use self::buttons::{Look, Turn};
use self::focus::Focus;
pub use self::focus::{Direction, Hit, Intent, Place};
pub use self::format::shown_path;
pub use self::layout::Slice;

/// What the player used last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Keyboard,
    Mouse,
    Pad,
}

pub struct Kit {
    pub context: Context,
    pub words: Rc<Words>,
    pub device: Device,
    focus: RefCell<Focus>,
    textures: RefCell<Textures>,
    /// What the page offers besides choosing, with the text for each.
    hints: RefCell<Vec<(Intent, &'static str)>>,
    /// The hint that the mouse has clicked.
    clicked: Cell<Option<Intent>>,
    is_typing: Cell<bool>,
}

impl Kit {
    pub fn new(words: Rc<Words>) -> Self {
        let context = Context::default();
        theme::apply(&context);
        let (focus, hints, clicked, is_typing) = Default::default();
        Self {
            textures: art::textures(context.clone()).into(),
            context,
            words,
            device: Device::Keyboard,
            focus,
            hints,
            clicked,
            is_typing,
        }
    }

    pub fn begin_frame(&mut self, words: Rc<Words>, intent: Option<Intent>) {
        (self.words, self.focus.get_mut().intent) = (words, intent.or_else(|| self.clicked.take()));
        self.hints.get_mut().clear();
        self.is_typing.set(false);
        self.textures.get_mut().begin_frame(|_, _| ());
    }

    pub fn end_frame(&mut self) {
        self.textures.get_mut().end_frame();
    }

    /// Reads the pictures again.
    pub fn refresh(&mut self) {
        self.textures.get_mut().refresh();
    }

    /// Whether a field of text has the keyboard.
    pub fn is_typing(&self) -> bool {
        self.is_typing.get()
    }

    /// The text of an id, in the launcher's language. It must take no arguments.
    pub fn say(&self, id: &str) -> String {
        self.words.get(id)
    }

    /// What a frame shows, as JSON for the log: the widget with the focus, where each is in pixels, and the texts.
    pub fn describe(&self, shapes: &[ClippedShape]) -> String {
        let galleys =
            shapes.iter().filter_map(|it| if let Shape::Text(text) = &it.shape { Some(&text.galley) } else { None });
        let (focus, scale) = (self.focus.borrow(), self.context.pixels_per_point());
        let place = |rect: egui::Rect| [rect.min.x, rect.min.y, rect.max.x, rect.max.y].map(|it| (it * scale) as i32);
        json!({
            "focus": focus.reported,
            "widgets": Vec::from_iter(focus.targets.iter().map(|it| (&it.key, place(it.rect)))),
            "texts": Vec::from_iter(galleys.clone().map(|galley| galley.text())),
            "cut": Vec::from_iter(galleys.filter(|galley| galley.elided).map(|galley| galley.text())),
        })
        .to_string()
    }
}
