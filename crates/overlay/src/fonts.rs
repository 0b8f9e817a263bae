//! A built-in font, and the host's fonts for the characters that it lacks.

use std::collections::HashMap;

use ab_glyph::{Font, FontArc, FontRef, FontVec};

/// The fonts that have been needed so far.
#[derive(Default)]
pub struct Fonts {
    loaded: Vec<FontArc>,
    /// Which of them has each character.
    known: HashMap<char, usize>,
    host: Option<fontdb::Database>,
}

impl Fonts {
    /// A font that has the character, or else the built-in one.
    pub fn with(&mut self, character: char) -> &FontArc {
        if self.loaded.is_empty() {
            let built_in = FontArc::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT);
            self.loaded.push(built_in.expect("the built-in font is sound"));
        }
        if !self.known.contains_key(&character) {
            let found =
                self.loaded.iter().position(|font| font.glyph_id(character).0 != 0).or_else(|| self.load(character));
            self.known.insert(character, found.unwrap_or(0));
        }
        &self.loaded[self.known[&character]]
    }

    fn load(&mut self, character: char) -> Option<usize> {
        let host = self.host.get_or_insert_with(|| {
            let mut host = fontdb::Database::new();
            host.load_system_fonts();
            host
        });
        let try_face = |data: &[u8], index| {
            let font = FontRef::try_from_slice_and_index(data, index).ok()?;
            font.outline(Some(font.glyph_id(character)).filter(|glyph| glyph.0 != 0)?)?;
            FontVec::try_from_vec_and_index(data.to_vec(), index).ok()
        };
        let plain =
            host.faces().filter(|face| face.style == fontdb::Style::Normal && face.weight <= fontdb::Weight::MEDIUM);
        let font = plain.filter_map(|face| host.with_face_data(face.id, try_face)).flatten().next()?;
        self.loaded.push(font.into());
        Some(self.loaded.len() - 1)
    }
}
