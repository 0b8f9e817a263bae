//! A built-in font, and the host's fonts for the characters that it lacks.

use std::collections::HashMap;
use std::sync::OnceLock;

use ab_glyph::{Font, FontArc, FontRef, FontVec};

/// The fonts that have been needed so far.
#[derive(Default)]
pub struct Fonts {
    loaded: Vec<FontArc>,
    /// Which of them has each character.
    known: HashMap<char, usize>,
    host: HostFonts,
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
        let (file, index) = self.host.with(character)?;
        self.loaded.push(FontVec::try_from_vec_and_index(file, index).ok()?.into());
        Some(self.loaded.len() - 1)
    }
}

/// The fonts that are installed. They are listed when the first is needed.
#[derive(Default)]
pub struct HostFonts(OnceLock<fontdb::Database>);

impl HostFonts {
    /// The file of a plain font that has a character, and its index there. One without serifs is preferred.
    pub fn with(&self, character: char) -> Option<(Vec<u8>, u32)> {
        let host = self.0.get_or_init(|| {
            let mut host = fontdb::Database::new();
            host.load_system_fonts();
            host
        });
        let try_face = |data: &[u8], index| {
            let font = FontRef::try_from_slice_and_index(data, index).ok()?;
            font.outline(Some(font.glyph_id(character)).filter(|glyph| glyph.0 != 0)?)?;
            Some((data.to_vec(), index))
        };
        let mut plain = Vec::from_iter(
            host.faces().filter(|face| face.style == fontdb::Style::Normal && face.weight <= fontdb::Weight::MEDIUM),
        );
        plain.sort_by_key(|face| {
            let is_sans = ["Sans", "Gothic", "Hei", "UI"].iter().any(|part| face.post_script_name.contains(part));
            (!is_sans, face.monospaced, face.weight != fontdb::Weight::NORMAL)
        });
        plain.into_iter().filter_map(|face| host.with_face_data(face.id, try_face)).flatten().next()
    }
}
