//! The file that holds the journal and the driver's cache.
//!
//! Each of the two is a section: a SHA-256, a length of 8 bytes, and its bytes. The hash also covers all that the section
//! depends on, so one that is stale, or another device's, is as good as damaged. The file is only ever replaced whole.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

/// The version of the format.
const VERSION: u32 = 1;
const MAX_SECTION_BYTES: u64 = 1 << 30;

pub(super) struct CacheFile {
    pub path: PathBuf,
    /// What each section depends on.
    stamps: [String; 2],
}

impl CacheFile {
    /// The journal outlasts a new driver, which only has to compile it again.
    pub fn new(path: PathBuf, device: &str, driver: &str) -> Self {
        let program = std::env::current_exe().and_then(fs::metadata).and_then(|it| Ok((it.len(), it.modified()?)));
        let journal = format!("{VERSION} {} {:?} {device}", env!("CARGO_PKG_VERSION"), program.ok());
        Self { path, stamps: [journal.clone(), format!("{journal} {driver}")] }
    }

    fn hash(&self, section: usize, bytes: &[u8]) -> [u8; 32] {
        Sha256::new().chain_update(&self.stamps[section]).chain_update(bytes).finalize().into()
    }

    /// The sections that are sound.
    pub fn read(&self) -> [Option<Vec<u8>>; 2] {
        let Some(mut file) = self.path.is_file().then(|| File::open(&self.path).ok()).flatten() else {
            return [None, None];
        };
        let sections = [0, 1].map(|section| {
            let (mut hash, mut length, mut bytes) = ([0; 32], [0; 8], Vec::new());
            file.read_exact(&mut hash).and_then(|()| file.read_exact(&mut length)).ok()?;
            let length = Some(u64::from_le_bytes(length)).filter(|&length| length <= MAX_SECTION_BYTES)?;
            (&mut file).take(length).read_to_end(&mut bytes).ok()?;
            (bytes.len() as u64 == length && self.hash(section, &bytes) == hash).then_some(bytes)
        });
        if sections.contains(&None) {
            tracing::info!("{} is damaged or out of date, and will be made again", self.path.display());
        }
        sections
    }

    pub fn write(&self, sections: [&[u8]; 2]) -> io::Result<()> {
        let folder = self.path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        for (section, bytes) in sections.into_iter().enumerate() {
            let bytes = if bytes.len() as u64 <= MAX_SECTION_BYTES { bytes } else { &[] };
            let (hash, length) = (self.hash(section, bytes), (bytes.len() as u64).to_le_bytes());
            [&hash[..], &length, bytes].into_iter().try_for_each(|part| file.write_all(part))?;
        }
        file.persist(&self.path).map(drop).map_err(|error| error.error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECTIONS: [&[u8]; 2] = [b"journal", b"driver"];

    #[test]
    fn only_what_this_device_and_driver_wrote_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let file = |device, driver| CacheFile::new(folder.path().join("new/cache"), device, driver);
        assert_eq!(file("a", "1").read(), [None, None]);
        file("a", "1").write(SECTIONS).unwrap();
        assert_eq!(file("a", "1").read(), SECTIONS.map(|it| Some(it.to_vec())));
        assert_eq!(file("a", "2").read(), [Some(SECTIONS[0].to_vec()), None]);
        assert_eq!(file("b", "1").read(), [None, None]);
    }

    #[test]
    fn no_damaged_section_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let file = CacheFile::new(folder.path().join("cache"), "a", "1");
        file.write(SECTIONS).unwrap();
        let sound = fs::read(&file.path).unwrap();
        for at in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[at] ^= 0x40;
            for damaged in [&flipped[..], &sound[..at]] {
                fs::write(&file.path, damaged).unwrap();
                let read = file.read();
                assert!(read.contains(&None), "{at}");
                assert!(read.iter().zip(SECTIONS).all(|(read, it)| read.as_deref().is_none_or(|read| read == it)));
            }
        }
    }
}
