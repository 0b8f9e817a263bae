//! Exporting and importing. An archive is a ZIP file with `TITLE/USER/SLOT/` holding each slot's current version.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{error, fs};

use setebos_kernel::files::names;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::slot::FILES;
use crate::transaction::BEFORE_IMPORT;
use crate::{At, Description, Error, Result, Slot, SlotId, Store, tree};

/// An archive holds this file, with this text.
const MARK: (&str, &str) = ("setebos-saves.txt", "setebos-saves 1\n");
const MAX_BYTES: u64 = 16 << 30;
const MAX_ENTRIES: u64 = 200_000;

type Fallible<T = ()> = std::result::Result<T, Box<dyn error::Error + Send + Sync>>;

/// How much an archive holds.
struct Extent {
    entries: u64,
    bytes: u64,
}

impl Extent {
    fn check(&self) -> Fallible {
        if self.entries > MAX_ENTRIES || self.bytes > MAX_BYTES {
            return Err(format!("it passes the limit of {MAX_ENTRIES} files and {} GiB", MAX_BYTES >> 30).into());
        }
        Ok(())
    }
}

impl Store {
    /// Writes the slots' current versions to an archive, which appears only when it is whole. Returns which they were.
    pub fn export(&self, slots: &[Slot], path: &Path) -> Result<Vec<SlotId>> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let file = tempfile::NamedTempFile::new_in(folder).at(folder)?;
        let (mut archive, mut exported) = (ZipWriter::new(file.as_file()), Vec::new());
        let mut total = Extent { entries: 1, bytes: MARK.1.len() as u64 };
        for slot in slots {
            let _lease = slot.lease()?;
            let Some(version) = slot.latest()? else { continue };
            add(&mut archive, &mut total, &slot.id, &version).map_err(io::Error::other).at(path)?;
            exported.push(slot.id.clone());
        }
        if exported.is_empty() {
            return Err(Error::Empty(self.root.clone()));
        }
        let finish = || -> Fallible {
            archive.start_file(MARK.0, SimpleFileOptions::default())?;
            archive.write_all(MARK.1.as_bytes())?;
            Ok(archive.finish()?.sync_all()?)
        };
        finish().map_err(io::Error::other).at(path)?;
        file.persist_noclobber(path).map_err(|refused| refused.error).at(path)?;
        Ok(exported)
    }

    /// Imports an archive, or PS5PCEM's `savedata` folder. A save that is replaced stays in its slot's folder.
    ///
    /// Nothing changes unless all of an archive is sound, and none of its slots is in use.
    pub fn import(&self, path: &Path) -> Result<Vec<SlotId>> {
        let is_folder = fs::metadata(path).at(path)?.is_dir();
        let unpacked = fs::create_dir_all(&self.root).and_then(|()| tempfile::tempdir_in(&self.root)).at(&self.root)?;
        let source = Self::new(unpacked.path());
        if is_folder {
            convert_folder(path, &source)?;
        } else {
            unpack(path, unpacked.path()).map_err(|error| Error::Damaged(path.into(), error.to_string()))?;
        }
        let mut found = Vec::new();
        for slot in source.slots()? {
            let damaged =
                |_| Error::Damaged(path.into(), format!("{} has no description", slot.id.folders().join("/")));
            found.push((Description::read(&slot.folder).map_err(damaged)?, self.slot(slot.id.clone()).lease()?, slot));
        }
        if found.is_empty() {
            return Err(Error::Empty(path.into()));
        }
        let import = |(description, lease, slot): (Description, crate::Lease, Slot)| {
            lease
                .begin_with(description, |work| tree::copy(&slot.folder, work, Path::to_owned))?
                .replace(BEFORE_IMPORT)?;
            Ok(slot.id)
        };
        found.into_iter().map(import).collect()
    }
}

/// Refuses to make an archive that could not be imported.
fn add(archive: &mut ZipWriter<&fs::File>, total: &mut Extent, id: &SlotId, version: &Path) -> Fallible {
    let entries = tree::list(version)?;
    total.entries += entries.len() as u64;
    total.bytes = entries.iter().filter_map(|entry| entry.size).fold(total.bytes, u64::saturating_add);
    total.check().map_err(|excess| format!("{excess}; export fewer titles at a time"))?;
    for entry in entries {
        let inside = entry.path.iter().map(|name| name.to_string_lossy().into_owned());
        let name = id.folders().into_iter().chain(inside).collect::<Vec<_>>().join("/");
        match entry.size {
            Some(size) => {
                archive.start_file(name, SimpleFileOptions::default().large_file(size > 1 << 31))?;
                io::copy(&mut fs::File::open(version.join(entry.path))?, archive)?;
            }
            None => archive.add_directory(name, SimpleFileOptions::default())?,
        }
    }
    Ok(())
}

/// The number of entries that the end of a ZIP64 file declares, or 0 for a plain ZIP file, which cannot have too many.
/// The library tells that only when it has read them all, and searches the whole of a file that has no such end.
fn declared_entries(file: &mut fs::File) -> Fallible<u64> {
    // The ZIP64 record and its locator come just before the last record, which may have a comment.
    const ZIP64: usize = 56 + 20;
    const LONGEST: u64 = ZIP64 as u64 + 22 + 0xffff;
    let mut tail = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LONGEST)))?;
    file.take(LONGEST).read_to_end(&mut tail)?;
    let last = tail.windows(4).rposition(|it| it == b"PK\x05\x06").ok_or("it is not a ZIP file, or is cut short")?;
    let record = tail[..last].last_chunk::<ZIP64>().filter(|record| record.starts_with(b"PK\x06\x06"));
    Ok(record.and_then(|record| record[32..].first_chunk()).map_or(0, |&count| u64::from_le_bytes(count)))
}

fn unpack(path: &Path, folder: &Path) -> Fallible {
    let mut file = fs::File::open(path)?;
    Extent { entries: declared_entries(&mut file)?, bytes: 0 }.check()?;
    let mut archive = ZipArchive::new(io::BufReader::new(file))?;
    let mut mark = String::new();
    archive
        .by_name(MARK.0)
        .map_err(|_| "it is not an archive of Setebos's saves")?
        .take(64)
        .read_to_string(&mut mark)?;
    if mark != MARK.1 {
        return Err(format!("its format is {:?}, and this release reads {:?}", mark.trim(), MARK.1.trim()).into());
    }
    let bytes = archive.decompressed_size().map_or(0, |size| size.try_into().unwrap_or(u64::MAX));
    Extent { entries: archive.len() as u64, bytes }.check()?;
    let mut room = MAX_BYTES;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        // Every name that we store survives decoding and encoding. No name that leaves the folder does.
        let is_ours = |name: &str| !name.is_empty() && names::encode(&names::decode(name.as_bytes())) == name;
        if entry.is_symlink() || !entry.name().trim_end_matches('/').split('/').all(is_ours) {
            return Err(format!("it holds {:?}, which no save can", entry.name()).into());
        }
        let target = folder.join(entry.name());
        fs::create_dir_all(if entry.is_dir() { &target } else { target.parent().unwrap_or(folder) })?;
        if !entry.is_dir() {
            let size = io::copy(&mut (&mut entry).take(room + 1), &mut fs::File::create_new(target)?)?;
            room = room.checked_sub(size).ok_or("it holds more than it says")?;
        }
    }
    Ok(())
}

/// Lays `TITLE/SLOT/` out as an unpacked archive of the first user's saves. `path` may also be the folder above.
fn convert_folder(path: &Path, unpacked: &Store) -> Result {
    let path = Some(path.join("savedata")).filter(|inner| inner.is_dir()).unwrap_or(path.into());
    let is_title_id = |name: &String| name.len() == 9 && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
    for title in tree::folders(&path)?.into_iter().filter(is_title_id) {
        for name in tree::folders(&path.join(&title))? {
            let source = path.join(&title).join(&name);
            let slot = unpacked.slot(SlotId { title: title.clone(), user: 1, name: name.clone().into() });
            tree::copy(&source, &slot.folder.join(FILES), encode_path)?;
            let modified = fs::metadata(&source).and_then(|folder| folder.modified()).at(&source)?;
            let modified = modified.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64);
            Description { title: name, modified, ..Description::default() }.write(&slot.folder)?;
        }
    }
    Ok(())
}

fn encode_path(path: &Path) -> PathBuf {
    path.components().map(|name: Component| names::encode(name.as_os_str().as_encoded_bytes())).collect()
}
