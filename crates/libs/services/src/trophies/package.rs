//! The packages in which a title ships its trophies, and the rules that turn its events into statistics.
//!
//! The container is as the PS5 Developer wiki describes it. Files that are missing or damaged count as empty.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use setebos_abi::Ambient;
use setebos_kernel::Process;
use setebos_kernel::files::OpenFlags;

use crate::{Language, services};

const MAX_FILES: u64 = 10_000;
const MAX_FILE_SIZE: u64 = 16 << 20;
const ENTRY_SIZE: usize = 0x40;

/// One file of a package, which the title has at a path.
pub fn read(package: &str, name: &str) -> Option<Vec<u8>> {
    let file = Process::get().files().open_file(package.as_bytes(), OpenFlags::empty()).ok()?;
    extract(|bytes, offset| file.read(bytes, Some(offset)).is_ok_and(|count| count == bytes.len()), name)
}

/// One file of a package, from which `fill` reads at an offset.
pub fn extract(fill: impl Fn(&mut [u8], u64) -> bool, name: &str) -> Option<Vec<u8>> {
    let part = |offset: u64, size: u64| {
        let mut bytes = vec![0; Some(size).filter(|&size| size <= MAX_FILE_SIZE)? as usize];
        fill(&mut bytes, offset.min(i64::MAX as u64 / 2)).then_some(bytes)
    };
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let header = part(0x10, 8)?;
    let table = part(number(&header[4..]) + 0x20, number(&header[..4]).clamp(1, MAX_FILES) * ENTRY_SIZE as u64 - 0x10)?;
    let is_named = |entry: &&[u8]| entry[..0x20].split(|&byte| byte == 0).next() == Some(name.as_bytes());
    let entry = table.chunks(ENTRY_SIZE).find(is_named)?;
    part(number(&entry[0x20..0x28]), number(&entry[0x28..0x30]))
}

fn json(file: Option<Vec<u8>>) -> Value {
    file.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A list's entries by the number in their field `key`. Of two with the same number, the first counts.
fn index<'a>(entries: &'a Value, key: &str) -> BTreeMap<i64, &'a Value> {
    let mut found = BTreeMap::new();
    for (id, entry) in list(entries).filter_map(|entry| Some((number(&entry[key])?, entry))) {
        found.entry(id).or_insert(entry);
    }
    found
}

/// Numbers are often written as text.
fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// A trophy is earned when a statistic compares so with a target.
#[derive(Clone)]
pub struct Condition {
    pub statistic: i64,
    pub target: i64,
    comparison: String,
    pub shows_progress: bool,
}

impl Condition {
    pub fn holds(&self, value: i64) -> bool {
        match self.comparison.as_str() {
            "gt" => value > self.target,
            "le" => value <= self.target,
            "lt" => value < self.target,
            "eq" => value == self.target,
            _ => value >= self.target,
        }
    }
}

#[derive(Clone, Default)]
pub struct Trophy {
    pub id: i32,
    /// 1 to 4 for platinum, gold, silver and bronze.
    pub grade: u32,
    /// -1 for the base game.
    pub group: i32,
    pub is_hidden: bool,
    /// The trophy that it counts towards.
    pub platinum: Option<i32>,
    pub condition: Option<Condition>,
    pub name: String,
    pub description: String,
}

/// An event of this name feeds a statistic with one of its properties.
pub struct Rule {
    pub event: String,
    pub property: String,
    pub statistic: i64,
    aggregation: String,
}

impl Rule {
    pub fn combine(&self, before: Option<i64>, value: Option<i64>) -> Option<i64> {
        match (self.aggregation.as_str(), before) {
            ("count", _) => Some(before.unwrap_or(0).saturating_add(1)),
            ("sum", Some(before)) => Some(before.saturating_add(value?)),
            ("max", Some(before)) => Some(before.max(value?)),
            ("min", Some(before)) => Some(before.min(value?)),
            _ => value,
        }
    }
}

#[derive(Default)]
pub struct Set {
    pub path: String,
    pub title: String,
    pub trophies: Vec<Trophy>,
    /// Each group's id and name, the base game first.
    pub groups: Vec<(i32, String)>,
    pub rules: Vec<Rule>,
}

impl Set {
    /// The set of a service label, in the console's language if it has that.
    pub fn load(label: u32) -> Self {
        let path = format!("/app0/sce_sys/trophy2/trophy{label:02}.ucp");
        let set = Self::parse(|name| read(&path, name), services().settings.language);
        Self { path, rules: rules(label), ..set }
    }

    /// The trophies among a package's files.
    pub fn parse(file: impl Fn(&str) -> Option<Vec<u8>>, language: Language) -> Self {
        let definition = json(file("tropconf.json"));
        let languages = [language.tag(), definition["defaultLanguage"].as_str().unwrap_or("en-US")];
        let texts = languages.map(|language| json(file(&format!("tropmeta_{language}.json"))));
        let texts = &texts[usize::from(texts[0].is_null())]["metadata"];
        let [trophy_texts, group_texts] = ["trophyMetadata", "groupMetadata"].map(|kind| index(&texts[kind], "id"));
        let named = |entries: &BTreeMap<i64, &Value>, id: i32, field: &str| {
            entries.get(&i64::from(id)).map(|it| text(&it[field])).unwrap_or_default()
        };
        let condition = |it: &Value| {
            let (statistic, target) = (number(&it["udsStatId"])?, number(&it["targetValue"])?);
            Some(Condition {
                statistic,
                target,
                comparison: text(&it["comparator"]),
                shows_progress: it["progressive"] == true,
            })
        };
        let trophy = |it: &Value| {
            let id = number(&it["id"])? as i32;
            Some(Trophy {
                id,
                grade: ["P", "G", "S", "B"]
                    .iter()
                    .position(|&grade| it["grade"] == grade)
                    .map_or(0, |index| index as u32 + 1),
                group: number(&it["groupId"]).map_or(-1, |group| group as i32),
                is_hidden: it["hidden"] == true,
                platinum: number(&it["platinumTrophyId"]).map(|id| id as i32),
                condition: condition(&it["unlockCondition"]),
                name: named(&trophy_texts, id, "name"),
                description: named(&trophy_texts, id, "detail"),
            })
        };
        let (trophies, title) =
            (Vec::from_iter(list(&definition["trophies"]).filter_map(trophy)), text(&texts["titleMetadata"]["name"]));
        let groups = BTreeSet::from_iter(trophies.iter().map(|it| it.group)).into_iter();
        let groups =
            groups.map(|id| (id, if id < 0 { title.clone() } else { named(&group_texts, id, "name") })).collect();
        Self { title, trophies, groups, ..Self::default() }
    }
}

fn rules(label: u32) -> Vec<Rule> {
    let path = format!("/app0/sce_sys/uds/uds{label:02}.ucp");
    let [definitions, rules] = ["stats_definition.json", "stats_extraction.json"].map(|name| json(read(&path, name)));
    let definitions = index(&definitions["statDefinitionArray"], "statId");
    let rule = |it: &Value| {
        let statistic = number(&it["action"]["output"]["statId"])?;
        let definition = definitions.get(&statistic)?;
        let property = text(&it["action"]["input"]).trim_start_matches("$.").to_owned();
        Some(Rule {
            event: text(&it["condition"]["eventName"]),
            property,
            statistic,
            aggregation: text(&definition["aggregation"]),
        })
    };
    list(&rules["statsExtractionRuleArray"]).filter_map(rule).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_takes_the_first_entry_of_each_number() {
        let entries = serde_json::json!([{"id": "2", "name": "first"}, {"name": "nameless"}, {"id": 2}, {"id": 1}]);
        assert_eq!(index(&entries, "id"), BTreeMap::from([(1, &entries[3]), (2, &entries[0])]));
    }
}
