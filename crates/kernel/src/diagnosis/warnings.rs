//! Counted, named warnings.

use std::collections::BTreeMap;
use std::fmt::Display;

use parking_lot::Mutex;

/// Something that the emulator got wrong or left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    /// What it is.
    pub name: String,
    /// How often it has happened.
    pub count: u64,
}

#[derive(Default)]
pub(crate) struct Warnings(Mutex<BTreeMap<String, u64>>);

impl Warnings {
    pub fn count(&self, name: &str, detail: &dyn Display) {
        let mut counts = self.0.lock();
        if let Some(count) = counts.get_mut(name) {
            *count += 1;
        } else {
            counts.insert(name.to_owned(), 1);
            drop(counts);
            tracing::warn!("{name}: {detail}");
        }
    }

    pub fn list(&self) -> Vec<Warning> {
        self.0.lock().iter().map(|(name, &count)| Warning { name: name.clone(), count }).collect()
    }
}
