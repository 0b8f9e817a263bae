//! `sce_sys/param.json`: a title's identity and settings.
//!
//! These files are often edited by hand, so a field of the wrong type is converted where its meaning is plain, and
//! otherwise counts as absent.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

/// The largest `param.json` that we read. JSON may nest 127 deep.
pub const MAX_PARAM_SIZE: usize = 4 << 20;

/// Why nothing could be read. Each message completes the sentence "`param.json` ...".
#[derive(Debug, thiserror::Error)]
pub enum ParamError {
    /// The file passes [`MAX_PARAM_SIZE`].
    #[error("is larger than {} MiB", MAX_PARAM_SIZE >> 20)]
    TooLarge,
    /// The text is not JSON.
    #[error("is not valid JSON: {0}")]
    Syntax(#[from] serde_json::Error),
    /// The text is JSON, but not an object.
    #[error("does not hold a JSON object")]
    NotAnObject,
}

/// What a title says about itself. The text is the title's own: check it before it becomes part of a path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Param {
    /// Such as `PPSA00000`.
    pub title_id: Option<String>,
    /// The store's identifier.
    pub content_id: Option<String>,
    /// Such as `01.000.000`.
    pub content_version: Option<String>,
    /// The SDK that built it, major version in the top byte.
    pub sdk_version: Option<u64>,
    /// A key of `names`, as a rule.
    pub default_language: Option<String>,
    /// The title's name by language, such as `en-US`.
    pub names: BTreeMap<String, String>,
    /// How much flexible memory it asks for, in bytes.
    pub flexible_memory_size: Option<u64>,
    /// The size of `/download0`, in MiB.
    pub download_data_size: Option<u64>,
    /// Numbers that the title reads back through AppContent.
    pub user_defined: [i32; 4],
}

impl Param {
    /// Reads UTF-8 or UTF-16, with or without a byte-order mark.
    pub fn parse(file: &[u8]) -> Result<Self, ParamError> {
        if file.len() > MAX_PARAM_SIZE {
            return Err(ParamError::TooLarge);
        }
        let root: Value = serde_json::from_str(decode(file).trim_matches(['\u{feff}', '\0']))?;
        if !root.is_object() {
            return Err(ParamError::NotAnObject);
        }
        let localized = &root["localizedParameters"];
        let name = |(language, fields): (&String, &Value)| Some((language.clone(), text(&fields["titleName"])?));
        Ok(Self {
            title_id: text(&root["titleId"]),
            content_id: text(&root["contentId"]),
            content_version: text(&root["contentVersion"]),
            sdk_version: number(&root["sdkVersion"]),
            default_language: text(&localized["defaultLanguage"]),
            names: localized.as_object().into_iter().flatten().filter_map(name).collect(),
            flexible_memory_size: number(&root["kernel"]["flexibleMemorySize"]),
            download_data_size: number(&root["downloadDataSize"]),
            user_defined: [1, 2, 3, 4].map(|n| number(&root[format!("userDefinedParam{n}")]).unwrap_or(0)),
        })
    }

    /// The name in the default language, else in English, else in any.
    pub fn name(&self) -> Option<&str> {
        let preferred = [self.default_language.as_deref(), Some("en-US"), Some("en-GB")];
        let name = preferred.into_iter().flatten().find_map(|language| self.names.get(language));
        name.or(self.names.values().next()).map(String::as_str)
    }

    /// The name in `language`, else [`name`](Self::name).
    pub fn name_in(&self, language: &str) -> Option<&str> {
        self.names.get(language).map(String::as_str).or(self.name())
    }

    /// The text of a `param.json` that says this.
    pub fn to_json(&self) -> String {
        let mut localized: Map<_, _> =
            self.names.iter().map(|(language, name)| (language.clone(), json!({ "titleName": name }))).collect();
        localized.extend(self.default_language.iter().map(|language| ("defaultLanguage".into(), json!(language))));
        let mut root = json!({
            "titleId": self.title_id,
            "contentId": self.content_id,
            "contentVersion": self.content_version,
            "sdkVersion": self.sdk_version.map(|version| format!("{version:#018x}")),
            "localizedParameters": localized,
            "kernel": self.flexible_memory_size.map(|size| json!({ "flexibleMemorySize": size })),
            "downloadDataSize": self.download_data_size,
        });
        for (n, value) in (1..).zip(self.user_defined) {
            root[format!("userDefinedParam{n}")] = json!(value);
        }
        if let Value::Object(fields) = &mut root {
            fields.retain(|_, value| !value.is_null());
        }
        format!("{root:#}\n")
    }
}

fn decode(file: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&file.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    match file {
        [0xff, 0xfe, ..] | [1..=127, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=127, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(file).into_owned(),
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn number<T: TryFrom<i128>>(value: &Value) -> Option<T> {
    let text = text(value)?;
    let number = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.strip_suffix(".0").unwrap_or(&text).parse(),
    };
    number.ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "{\r\n\"titleId\": \"PPSA00001\", \"sdkVersion\": \"0x0200000000000000\",\r\n\
        \"kernel\": {\"flexibleMemorySize\": \"4096\"}, \"contentId\": [], \"userDefinedParam2\": -7,\r\n\
        \"localizedParameters\": {\"ja-JP\": {\"titleName\": \"ゲーム\"}, \"de-DE\": 5}}\r\n";

    #[test]
    fn reads_every_encoding_and_forgives_wrong_types() {
        let marked = format!("\u{feff}{TEXT}");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = TEXT.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for file in [TEXT.as_bytes(), marked.as_bytes(), &little, &big] {
            let param = Param::parse(file).unwrap();
            assert_eq!(param.title_id.as_deref(), Some("PPSA00001"));
            assert_eq!(param.name(), Some("ゲーム"));
            assert_eq!((param.flexible_memory_size, param.sdk_version), (Some(4096), Some(2 << 56)));
            assert_eq!((&param.content_id, param.user_defined), (&None, [0, -7, 0, 0]));
            assert_eq!(Param::parse(param.to_json().as_bytes()).unwrap(), param);
        }
    }

    #[test]
    fn refuses_what_is_not_an_object() {
        assert!(matches!(Param::parse(b""), Err(ParamError::Syntax(_))));
        assert!(matches!(Param::parse(b"[]"), Err(ParamError::NotAnObject)));
        assert!(matches!(Param::parse(&b"[".repeat(100_000)), Err(ParamError::Syntax(_))));
        assert_eq!(Param::parse(br#"{"localizedParameters": 3, "kernel": "x"}"#).unwrap(), Param::default());
    }
}
