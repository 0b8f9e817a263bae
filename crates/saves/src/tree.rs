//! Whole folders. Links are never followed or copied.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{At, Result};

/// A file or folder, by its path from the top.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub path: PathBuf,
    /// None for a folder.
    pub size: Option<u64>,
}

/// Everything under a folder, each folder before its contents.
pub fn list(top: &Path) -> Result<Vec<Entry>> {
    let (mut found, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(top.join(&folder)).at(top.join(&folder))? {
            let (name, facts) =
                entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?))).at(top.join(&folder))?;
            let path = folder.join(name);
            folders.extend(facts.is_dir().then(|| path.clone()));
            found.extend(
                (facts.is_dir() || facts.is_file())
                    .then(|| Entry { path, size: facts.is_file().then_some(facts.len()) }),
            );
        }
    }
    found.sort();
    Ok(found)
}

/// The names of the folders in a folder, which need not exist.
pub fn folders(parent: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(parent) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).at(parent)?,
    };
    let folders = entries.into_iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    Ok(folders.filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

/// Copies a folder's contents with their times, under paths that `rename` gives.
pub fn copy(from: &Path, to: &Path, rename: fn(&Path) -> PathBuf) -> Result {
    fs::create_dir_all(to).at(to)?;
    list(from)?.into_iter().try_for_each(|Entry { path, size }| {
        let (source, target) = (from.join(&path), to.join(rename(&path)));
        if size.is_none() {
            return fs::create_dir_all(&target).at(target);
        }
        let mut source = fs::File::open(&source).at(source)?;
        let copied = fs::File::create(&target).and_then(|mut file| {
            io::copy(&mut source, &mut file)?;
            file.set_modified(source.metadata()?.modified()?)
        });
        copied.at(target)
    })
}

/// Whether two folders hold the same, apart from the file `ignored` at their tops.
pub fn same(left: &Path, right: &Path, ignored: &str) -> Result<bool> {
    let compared =
        |top| list(top).map(|all| all.into_iter().filter(|entry| entry.path != Path::new(ignored)).collect());
    let entries: Vec<Entry> = compared(left)?;
    if entries != compared(right)? {
        return Ok(false);
    }
    for Entry { path, .. } in entries.iter().filter(|entry| entry.size.is_some()) {
        if !same_file(&left.join(path), &right.join(path)).at(left.join(path))? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn same_file(left: &Path, right: &Path) -> io::Result<bool> {
    let (left, right) = (fs::File::open(left)?, fs::File::open(right)?);
    let next = |file: &fs::File| {
        let mut chunk = Vec::new();
        file.take(1 << 20).read_to_end(&mut chunk).map(|_| chunk)
    };
    loop {
        match (next(&left)?, next(&right)?) {
            (left, right) if left != right => return Ok(false),
            (chunk, _) if chunk.is_empty() => return Ok(true),
            _ => {}
        }
    }
}

/// Waits until all of a folder is on the disk.
pub fn sync(top: &Path) -> Result {
    for Entry { path, size } in list(top)? {
        let path = top.join(path);
        match size {
            Some(_) => fs::File::options().write(true).open(&path).and_then(|file| file.sync_all()).at(path)?,
            None => sync_names(&path),
        }
    }
    sync_names(top);
    Ok(())
}

/// Waits until a folder's names are on the disk. Windows cannot open a folder, and journals them anyway.
pub fn sync_names(folder: &Path) {
    _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}

pub fn remove(top: &Path) -> Result {
    match fs::remove_dir_all(top) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.at(top),
    }
}
