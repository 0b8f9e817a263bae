//! Where each slot is.

use std::path::{Path, PathBuf};

use setebos_abi::Nid;
use setebos_kernel::files::names;

use crate::{Result, Slot, tree};

/// Which save. Any bytes may be in a name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlotId {
    /// The title's id.
    pub title: String,
    /// The user, from 1.
    pub user: u8,
    /// The title's name for the slot.
    pub name: Vec<u8>,
}

impl SlotId {
    /// Its three folders. A hash keeps apart names that differ only in letter case.
    pub(crate) fn folders(&self) -> [String; 3] {
        let slot = format!("{}.{:08x}", names::encode(&self.name), Nid::of(&self.name).0 as u32);
        [title_folder(&self.title), self.user.to_string(), slot]
    }

    fn from_folders(title: &str, user: &str, slot: &str) -> Option<Self> {
        let id = Self {
            title: String::from_utf8(names::decode(title.as_bytes())).ok()?,
            user: user.parse().ok()?,
            name: names::decode(slot.rsplit_once('.')?.0.as_bytes()),
        };
        (id.folders() == [title, user, slot]).then_some(id)
    }
}

fn title_folder(title: &str) -> String {
    if title.is_empty() { "%".into() } else { names::encode(title.as_bytes()) }
}

/// The folder that holds every title's saves. It is made when the first is written.
#[derive(Debug, Clone)]
pub struct Store {
    pub(crate) root: PathBuf,
}

impl Store {
    /// The store in a folder.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The store's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A slot, which need not exist.
    pub fn slot(&self, id: SlotId) -> Slot {
        Slot { folder: self.root.join(id.folders().iter().collect::<PathBuf>()), id }
    }

    /// One user's slots for one title, in order of name. Some may have no version.
    pub fn slots_of(&self, title: &str, user: u8) -> Result<Vec<Slot>> {
        self.slots_in(&title_folder(title), &user.to_string())
    }

    /// Every slot, in order.
    pub fn slots(&self) -> Result<Vec<Slot>> {
        let mut slots = Vec::new();
        for title in tree::folders(&self.root)? {
            for user in tree::folders(&self.root.join(&title))? {
                slots.extend(self.slots_in(&title, &user)?);
            }
        }
        slots.sort_by(|left, right| left.id.cmp(&right.id));
        Ok(slots)
    }

    fn slots_in(&self, title: &str, user: &str) -> Result<Vec<Slot>> {
        let folders = tree::folders(&self.root.join(title).join(user))?;
        let mut ids: Vec<_> = folders.iter().filter_map(|slot| SlotId::from_folders(title, user, slot)).collect();
        ids.sort();
        Ok(ids.into_iter().map(|id| self.slot(id)).collect())
    }
}
