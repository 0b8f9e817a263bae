//! Small files that a person would miss: read within a limit, replaced whole, and never thrown away.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

/// A file's bytes, if it is there. The limit is a whole number of MiB.
pub fn read(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a file")),
        other => other?,
    };
    let mut bytes = Vec::new();
    if File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)));
    }
    Ok(Some(bytes))
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    fs::create_dir_all(folder).map(|()| folder)
}

/// Replaces a file, or the one that it links to. After a crash it is the old one or the new one.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or(path.into());
    let mut file = tempfile::NamedTempFile::new_in(folder_of(&path)?)?;
    file.write_all(bytes).and_then(|()| file.as_file().sync_all())?;
    Ok(file.persist(&path).map(drop)?)
}

/// Keeps other processes from changing the files of a file's folder, until the result is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    File::create(folder_of(path)?.join(".lock")).and_then(|file| file.lock().map(|()| file))
}

/// A path that nothing has yet: this one, or it with a number.
pub fn unused(path: &Path) -> PathBuf {
    let numbered = |number: u64| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}."));
        name.push(path.extension().unwrap_or_default());
        path.with_file_name(name)
    };
    std::iter::once(path.into())
        .chain((2..).map(numbered))
        .find(|it: &PathBuf| it.symlink_metadata().is_err())
        .unwrap_or_default()
}

/// A new path in a folder, named for something and for now.
pub fn dated(folder: &Path, name: &str, extension: &str) -> PathBuf {
    unused(&folder.join(format!("{name}-{}.{extension}", chrono::Local::now().format("%Y-%m-%d-%H%M%S"))))
}

/// Renames `NAME.EXT` to `NAME.damaged.EXT`, and returns that.
pub fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let kept = unused(&path.with_extension(format!("damaged.{}", path.extension().unwrap_or_default().display())));
    fs::rename(path, &kept).map(|()| kept)
}
