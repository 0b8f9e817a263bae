//! What a console's owner would have set.

/// How many users can be logged in, each with a pad.
pub const MAX_USERS: usize = 4;

/// In the order of the console's numbers. The tags are those of `param.json`.
const LANGUAGES: [&str; 31] = [
    "ja-JP", "en-US", "fr-FR", "es-ES", "de-DE", "it-IT", "nl-NL", "pt-PT", "ru-RU", "ko-KR", "zh-Hant", "zh-Hans",
    "fi-FI", "sv-SE", "da-DK", "no-NO", "pl-PL", "pt-BR", "en-GB", "tr-TR", "es-419", "ar-AE", "fr-CA", "cs-CZ",
    "hu-HU", "el-GR", "ro-RO", "th-TH", "vi-VN", "id-ID", "uk-UA",
];

/// One of the console's languages. The default is American English.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Language(u8);

impl Default for Language {
    fn default() -> Self {
        Self(1)
    }
}

impl Language {
    /// The nearest language to a tag such as `pt-BR`, `de` or `fr_BE`.
    pub fn from_tag(tag: &str) -> Option<Self> {
        let tag = tag.replace('_', "-");
        // Hosts name Chinese by its country, and the console by its script.
        let is_simplified = ["zh-CN", "zh-SG", "zh-Hans"].iter().any(|start| tag.starts_with(start));
        let tag = if is_simplified { "zh-Hans".into() } else { tag };
        let base = |tag: &str| tag.split('-').next().map(str::to_ascii_lowercase);
        let exact = LANGUAGES.iter().position(|known| known.eq_ignore_ascii_case(&tag));
        exact.or_else(|| LANGUAGES.iter().position(|known| base(known) == base(&tag))).map(|index| Self(index as u8))
    }

    /// All of them.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..LANGUAGES.len() as u8).map(Self)
    }

    /// Such as `en-US`.
    pub fn tag(self) -> &'static str {
        LANGUAGES[usize::from(self.0)]
    }

    /// This, or American English if a title built for `sdk_version` is older than it: Ukrainian came with system 5.
    pub fn known_to(self, sdk_version: u64) -> Self {
        if self.tag() == "uk-UA" && sdk_version >> 56 < 5 { Self::default() } else { self }
    }

    pub(crate) fn number(self) -> i32 {
        self.0.into()
    }
}

/// The console's settings.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The names of the users who are logged in. The first started the title; any after the fourth are ignored.
    pub users: Vec<String>,
    /// The language, which also chooses the formats of dates and times.
    pub language: Language,
    /// The console's name.
    pub system_name: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { users: vec!["Player".into()], language: Language::default(), system_name: "Setebos".into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_find_the_nearest_language() {
        let nearest = |tag| Language::from_tag(tag).map(Language::tag);
        assert_eq!(["pt_br", "fr-BE", "en", "tlh"].map(nearest), [Some("pt-BR"), Some("fr-FR"), Some("en-US"), None]);
    }
}
