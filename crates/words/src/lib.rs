//! What Setebos says to a player, in each of its languages.
//!
//! The texts are Fluent files, in `texts/`. To add a language, add its file and a row of [`LANGUAGES`].

pub use fluent_bundle::FluentValue as Value;
use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource};

/// A language of Setebos's own texts.
#[derive(Debug)]
pub struct Language {
    /// Such as `de`.
    pub tag: &'static str,
    /// Its name for itself.
    pub name: &'static str,
    /// Whether a machine translated it, and no person has checked that.
    pub is_machine_translated: bool,
    source: &'static str,
}

/// English is first, and is the original.
pub static LANGUAGES: [Language; 4] = [
    Language { tag: "en", name: "English", is_machine_translated: false, source: include_str!("../texts/en.ftl") },
    Language { tag: "de", name: "Deutsch", is_machine_translated: true, source: include_str!("../texts/de.ftl") },
    Language { tag: "fr", name: "Français", is_machine_translated: true, source: include_str!("../texts/fr.ftl") },
    Language {
        tag: "ru", name: "Русский", is_machine_translated: true, source: include_str!("../texts/ru.ftl")
    },
];

/// The language of the host's user, such as `pt-BR`.
pub fn host_language() -> String {
    sys_locale::get_locale().unwrap_or_default()
}

/// The texts of one language.
pub struct Words {
    language: &'static Language,
    bundle: FluentBundle<FluentResource>,
}

impl Words {
    /// The nearest to a tag such as `fr-BE`, or else English. The empty tag stands for the host's language.
    pub fn new(tag: &str) -> Self {
        let tag = if tag.is_empty() { host_language() } else { tag.into() };
        let base = tag.split(['-', '_']).next().unwrap_or_default();
        let language = LANGUAGES.iter().find(|it| it.tag.eq_ignore_ascii_case(base)).unwrap_or(&LANGUAGES[0]);
        let mut bundle = FluentBundle::new_concurrent(Vec::from_iter(language.tag.parse()));
        bundle.set_use_isolating(false);
        bundle.add_resource_overriding(FluentResource::try_new(language.source.into()).expect("the tests parse it"));
        Self { language, bundle }
    }

    /// Which language it is.
    pub fn language(&self) -> &'static Language {
        self.language
    }

    /// A text with no blanks.
    pub fn get(&self, id: &str) -> String {
        self.with(id, [])
    }

    /// Such a text, or nothing if there is none.
    pub fn optional(&self, id: &str) -> String {
        if self.bundle.has_message(id) { self.get(id) } else { String::new() }
    }

    /// A text with its blanks filled in.
    pub fn with<const N: usize>(&self, id: &str, blanks: [(&str, Value); N]) -> String {
        let (pattern, mut errors) = (self.bundle.get_message(id).and_then(|message| message.value()), Vec::new());
        let blanks = FluentArgs::from_iter(blanks);
        let text = pattern.map(|pattern| self.bundle.format_pattern(pattern, Some(&blanks), &mut errors).into_owned());
        debug_assert!(text.is_some() && errors.is_empty(), "the text {id} is missing or wrong: {errors:?}");
        text.unwrap_or_else(|| id.into())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    /// The blanks of each text.
    fn outline(source: &'static str) -> BTreeMap<&'static str, BTreeSet<&'static str>> {
        let (mut texts, mut id) = (BTreeMap::<_, BTreeSet<_>>::new(), "");
        for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            id = line.split_once(" =").filter(|_| !line.starts_with(' ')).map_or(id, |(id, _)| id);
            texts.entry(id).or_default().extend(line.split('$').skip(1).filter_map(|rest| rest.split(' ').next()));
        }
        texts
    }

    #[test]
    fn every_language_has_every_text_with_the_same_blanks() {
        for language in &LANGUAGES {
            assert_eq!(Words::new(language.tag).language().tag, language.tag);
            let (original, own) = (outline(LANGUAGES[0].source), outline(language.source));
            let differences =
                Vec::from_iter(original.keys().chain(own.keys()).filter(|id| original.get(*id) != own.get(*id)));
            assert!(differences.is_empty(), "{}: {differences:?}", language.tag);
        }
    }

    #[test]
    fn tags_find_the_nearest_language_and_its_plurals() {
        let games = |tag, count: u32| Words::new(tag).with("games-count", [("count", count.into())]);
        assert_eq!([1, 3, 11].map(|count| games("ru_RU", count)), ["1 игра", "3 игры", "11 игр"]);
        assert_eq!(games("tlh", 2), "2 games");
    }
}
