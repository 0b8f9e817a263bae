//! What a user has earned. It is kept in a save slot of the system's own, in a file for each trophy or statistic.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;

use setebos_saves::Slot;

use super::package::Set;

/// Numbers by their files' names: a trophy's is when it was unlocked, as a tick of the calendar.
#[derive(Clone, Default, PartialEq)]
pub struct Progress(BTreeMap<String, i64>);

impl Progress {
    pub fn load(slot: &Slot) -> Self {
        let files = slot.current().ok().flatten().into_iter().flat_map(|version| fs::read_dir(version.files()));
        let entry = |file: fs::DirEntry| {
            Some((file.file_name().into_string().ok()?, fs::read_to_string(file.path()).ok()?.parse().unwrap_or(0)))
        };
        Self(files.flatten().flatten().filter_map(entry).collect())
    }

    pub fn store(&self, slot: &Slot) -> Result<(), Box<dyn Error>> {
        let mut transaction = slot.lease()?.begin()?;
        transaction.description.title = "Trophies".into();
        self.0.iter().try_for_each(|(name, number)| fs::write(transaction.files().join(name), number.to_string()))?;
        Ok(transaction.finish()?)
    }

    pub fn unlocked_at(&self, trophy: i32) -> Option<i64> {
        self.0.get(&trophy.to_string()).copied()
    }

    pub fn unlocked(&self) -> impl Iterator<Item = i32> {
        self.0.keys().filter_map(|name| name.parse().ok())
    }

    pub fn statistic(&self, id: i64) -> Option<i64> {
        self.0.get(&format!("statistic{id}")).copied()
    }

    /// Takes in an event, and returns the trophies that it unlocks.
    pub fn apply(&mut self, set: &Set, event: &str, properties: &BTreeMap<String, i64>, now: i64) -> Vec<i32> {
        let counts = |statistic| set.trophies.iter().flat_map(|it| &it.condition).any(|it| it.statistic == statistic);
        for rule in set.rules.iter().filter(|rule| rule.event == event && counts(rule.statistic)) {
            let value = rule.combine(self.statistic(rule.statistic), properties.get(&rule.property).copied());
            self.0.extend(value.map(|value| (format!("statistic{}", rule.statistic), value)));
        }
        let named = properties.get("_trophy_id").filter(|_| event == "_UnlockTrophy").map(|&id| id as i32);
        let reached = set.trophies.iter().filter(|trophy| {
            trophy
                .condition
                .as_ref()
                .is_some_and(|it| self.statistic(it.statistic).is_some_and(|value| it.holds(value)))
        });
        let mut unlocked = self.unlock(named.into_iter().chain(reached.map(|it| it.id)).collect(), now);
        let is_complete = |&platinum: &i32| {
            set.trophies.iter().filter(|it| it.platinum == Some(platinum)).all(|it| self.unlocked_at(it.id).is_some())
        };
        unlocked
            .extend(self.unlock(set.trophies.iter().filter_map(|it| it.platinum).filter(is_complete).collect(), now));
        unlocked
    }

    fn unlock(&mut self, mut trophies: Vec<i32>, now: i64) -> Vec<i32> {
        trophies.retain(|&id| self.unlocked_at(id).is_none() && self.0.insert(id.to_string(), now).is_none());
        trophies
    }
}
