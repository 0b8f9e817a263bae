//! Works out what a title is made of, from whichever of its folders or files a person points at.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use setebos_elf::{MAX_PARAM_SIZE, Param};
use setebos_kernel::files::{canonical, names};
use setebos_kernel::linker::Cause;

use crate::Error;

/// A title on the host's disk.
#[derive(Debug, Clone)]
pub struct Title {
    /// Its executable.
    pub executable: PathBuf,
    /// Its content, which it sees as `/app0`.
    pub content: PathBuf,
    /// Folders that are laid over the content, lowest first: the executable's if that is another, and an update.
    pub overlays: Vec<PathBuf>,
    /// What it says about itself.
    pub param: Param,
}

/// The entry of `folder` with a name, in any letter case.
fn child(folder: &Path, name: &str) -> Option<PathBuf> {
    let exact = Some(folder.join(name)).filter(|path| path.exists());
    exact.or_else(|| entries(folder).filter(|path| is_named(path, name)).min())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

/// Dumps often keep the encrypted executable where it was, so `decrypted` comes first.
fn executable_in(folder: &Path) -> Result<PathBuf, Error> {
    let found = child(folder, "decrypted").and_then(|inner| child(&inner, "eboot.bin"));
    found.or_else(|| child(folder, "eboot.bin")).ok_or_else(|| {
        match entries(folder).find(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("pkg"))) {
            Some(path) => Error::Module { path, cause: Cause::Format(setebos_elf::Error::Package) },
            None => Error::NoExecutable(folder.to_owned()),
        }
    })
}

/// A file below `sce_sys`, from the highest layer that has it.
fn system_file(layers: &[PathBuf], content: &PathBuf, path: &str) -> Option<PathBuf> {
    let inside = |layer| path.split('/').try_fold(child(layer, "sce_sys")?, |folder, name| child(&folder, name));
    layers.iter().rev().chain([content]).map(PathBuf::as_path).find_map(inside)
}

fn parse_param(path: &Path) -> Result<Param, Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    let file = Some(path).filter(|path| path.is_file()).ok_or("is not a file")?;
    fs::File::open(file)?.take(MAX_PARAM_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Param::parse(&bytes)?)
}

/// A title runs without its `param.json`, so one that cannot be read is only a warning.
fn read_param(layers: &[PathBuf], content: &PathBuf) -> Param {
    let Some(path) = system_file(layers, content, "param.json") else { return Param::default() };
    parse_param(&path)
        .inspect_err(|error| tracing::warn!("{} {error}; going on without it", path.display()))
        .unwrap_or_default()
}

impl Title {
    /// Finds the title at a folder or an executable. With `content`, its files are there and not beside it.
    pub fn locate(path: &Path, content: Option<&Path>) -> Result<Self, Error> {
        let title = Self::locate_without_update(path, content)?;
        match title.update_beside() {
            Some(update) => title.with_update(&update),
            None => Ok(title),
        }
    }

    /// Likewise, but it does not search the folder around the title for an update.
    pub fn locate_without_update(path: &Path, content: Option<&Path>) -> Result<Self, Error> {
        let folder_at = |path: &Path| canonical(path).map_err(Error::at(path));
        let executable =
            if path.metadata().map_err(Error::at(path))?.is_dir() { executable_in(path)? } else { path.to_owned() };
        let parent = executable.parent().filter(|parent| !parent.as_os_str().is_empty());
        let folder = folder_at(parent.unwrap_or(Path::new(".")))?;
        let content = match (content, folder.parent()) {
            (Some(content), _) if content.is_file() => return Err(Error::at(content)("it is not a folder")),
            (Some(content), _) => folder_at(content)?,
            (None, Some(outer)) if is_named(&folder, "decrypted") && is_title(outer, path) => outer.to_owned(),
            (None, _) => folder.clone(),
        };
        let overlays = Vec::from_iter((folder != content).then_some(folder));
        Ok(Self { executable, param: read_param(&overlays, &content), overlays, content })
    }

    /// The folder beside the title's that has its name and `-update` or `-patch`.
    fn update_beside(&self) -> Option<PathBuf> {
        let (outer, name) = (self.content.parent()?, self.content.file_name()?.to_str()?);
        ["update", "patch"]
            .into_iter()
            .find_map(|kind| child(outer, &format!("{name}-{kind}")).filter(|it| it.is_dir()))
    }

    /// Lays an update's folder over the title. Its executable and its `param.json` take over, if it has them.
    pub fn with_update(mut self, update: &Path) -> Result<Self, Error> {
        let update = canonical(update).and_then(|it| fs::read_dir(&it).map(|_| it)).map_err(Error::at(update))?;
        self.executable = executable_in(&update).unwrap_or(self.executable);
        self.overlays.extend([Some(update.clone()), child(&update, "decrypted")].into_iter().flatten());
        let param = read_param(&self.overlays, &self.content);
        match (&self.param.title_id, &param.title_id) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                Err(Error::at(&update)(format!("it updates {theirs:?}, not {ours:?}")))
            }
            (_, None) => Ok(self),
            _ => Ok(Self { param, ..self }),
        }
    }

    /// A file below its `sce_sys`, such as `icon0.png`, in any letter case.
    pub fn system_file(&self, path: &str) -> Option<PathBuf> {
        system_file(&self.overlays, &self.content, path)
    }

    /// What is wrong with its `param.json`, if it has one that cannot be read.
    pub fn param_damage(&self) -> Option<String> {
        parse_param(&self.system_file("param.json")?).err().map(|error| format!("param.json {error}"))
    }

    /// Its name, for people.
    pub fn name(&self) -> String {
        let folder = || self.content.file_name().unwrap_or_default().to_string_lossy();
        self.param.name().map_or_else(folder, Into::into).replace(char::is_control, " ")
    }

    /// The name of the folders that hold what it stores: its id, or else the name of its own folder.
    pub fn storage_name(&self) -> String {
        let id = self.param.title_id.as_deref().map(str::as_bytes).filter(|id| (1..=64).contains(&id.len()));
        let name = id.or(self.content.file_name().map(|name| name.as_encoded_bytes())).unwrap_or(b"untitled");
        names::encode(&name[..name.len().min(80)])
    }
}

/// Whether the folder around a `decrypted` one is the title's: it was the one given, or it looks like one.
fn is_title(outer: &Path, given: &Path) -> bool {
    canonical(given).is_ok_and(|given| given == outer) || child(outer, "sce_sys").is_some()
}
