//! Where Setebos keeps things.

use std::path::{Path, PathBuf};

use setebos_saves::Store;

/// A folder of this name beside the executable makes that copy portable.
const PORTABLE: &str = "setebos-data";

/// The folders for what must be kept, what can be made again, and logs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    /// Saves, downloads and settings.
    pub data: PathBuf,
    /// Caches and temporary files.
    pub cache: PathBuf,
    /// The last run's log.
    pub logs: PathBuf,
}

impl Home {
    /// Everything below one folder.
    pub fn at(folder: &Path) -> Self {
        Self { data: folder.to_owned(), cache: folder.join("cache"), logs: folder.join("logs") }
    }

    /// Everything below the folder `setebos-data`, if there is one beside the executable.
    pub fn portable() -> Option<Self> {
        let folder = std::env::current_exe().ok()?.with_file_name(PORTABLE);
        folder.is_dir().then(|| Self::at(&folder))
    }

    /// The system's usual folders. An account that has none gets one among the temporary files.
    fn usual() -> Self {
        let plain = Self::at(&dirs::data_local_dir().unwrap_or_else(std::env::temp_dir).join("setebos"));
        let cache = dirs::cache_dir().map(|folder| folder.join("setebos")).filter(|folder| *folder != plain.data);
        let logs = dirs::state_dir().map(|folder| folder.join("setebos"));
        Self { cache: cache.unwrap_or(plain.cache), logs: logs.unwrap_or(plain.logs), data: plain.data }
    }

    /// The file of settings.
    pub fn settings(&self) -> PathBuf {
        self.data.join("settings.toml")
    }

    /// The folder of screenshots.
    pub fn screenshots(&self) -> PathBuf {
        self.data.join("screenshots")
    }

    /// The folder of the frames that a hotkey captured.
    pub fn captures(&self) -> PathBuf {
        self.data.join("captures")
    }

    /// Every title's saves.
    pub fn saves(&self) -> Store {
        Store::new(self.data.join("saves"))
    }
}

impl Default for Home {
    /// The folder of a [portable](Self::portable) copy, or else the system's usual folders.
    fn default() -> Self {
        Self::portable().unwrap_or_else(Self::usual)
    }
}
