//! Finds the file of a module that another one needs.

use std::collections::VecDeque;

use crate::files::{FileKind, Files, GuestPath};

/// How far below `/app0` modules are looked for, and in how many folders.
const DEPTH: usize = 4;
const FOLDERS: usize = 2000;

/// A module's name without its folders, extension or letter case.
pub(super) fn stem(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase();
    [".prx", ".sprx"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(&name).to_owned()
}

fn look_in(files: &Files, folder: &GuestPath, stem: &str) -> Option<GuestPath> {
    let candidates = ["prx", "sprx"].into_iter().filter_map(|it| folder.join(format!("{stem}.{it}").as_bytes()).ok());
    candidates.into_iter().find(|path| files.stat(&path.to_bytes()).is_ok_and(|stat| stat.is(FileKind::Regular)))
}

/// Where a console looks for what `importer` needs.
fn usual_folders(importer: &GuestPath) -> [GuestPath; 3] {
    [importer.parent(), GuestPath::app0().join(b"sce_module").unwrap_or_default(), GuestPath::app0()]
}

/// Whether a console would have found `path` for `importer`.
pub(super) fn is_usual(importer: &GuestPath, path: &GuestPath) -> bool {
    let folder = path.parent().to_bytes();
    usual_folders(importer).iter().any(|usual| usual.to_bytes().eq_ignore_ascii_case(&folder))
}

/// The file for `stem`, if the title ships one.
pub(super) fn find(files: &Files, importer: &GuestPath, stem: &str) -> Option<GuestPath> {
    if let Some(found) = usual_folders(importer).iter().find_map(|folder| look_in(files, folder, stem)) {
        return Some(found);
    }
    // Elsewhere, a system library's name is a replacement that someone added to suit an older console.
    if stem.starts_with("libsce") || stem.starts_with("libkernel") {
        return None;
    }
    let mut folders = VecDeque::from([(GuestPath::app0(), 0)]);
    for _ in 0..FOLDERS {
        let (folder, depth) = folders.pop_front()?;
        if let Some(found) = look_in(files, &folder, stem) {
            return Some(found);
        }
        let entries = files.list(&folder.to_bytes()).unwrap_or_default().into_iter();
        let inner = entries.filter(|it| it.kind == FileKind::Directory && !it.name.eq_ignore_ascii_case(b"fakelib"));
        folders.extend(inner.filter(|_| depth < DEPTH).filter_map(|it| Some((folder.join(&it.name).ok()?, depth + 1))));
    }
    None
}
