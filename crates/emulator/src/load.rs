//! Makes the process and loads the title's modules into it. Nothing runs.

use std::path::Path;
use std::sync::Arc;

use setebos_kernel::files::{GuestPath, Mount, canonical};
use setebos_kernel::linker::{LoadError, LoadedModule};
use setebos_kernel::{Config, Process};

use crate::settings::{Settings, SettingsFile};
use crate::{Error, Options, Title};

/// A title that is mapped and linked.
pub struct Loaded {
    /// Its process.
    pub process: &'static Process,
    /// Its executable.
    pub executable: Arc<LoadedModule>,
    /// What is set for it.
    pub settings: Settings,
}

/// Maps and links a title, with `/app0` mounted.
pub fn load(title: &Title, options: &Options) -> Result<Loaded, Error> {
    let name = title.executable.file_name().unwrap_or_default().as_encoded_bytes();
    let path = GuestPath::app0().join(name).map_err(Error::at(&title.executable))?;
    let given = options.arguments.iter().map(|argument| argument.as_encoded_bytes().to_vec());
    let file = SettingsFile::open(&options.home.settings());
    if let Some(damage) = file.damage() {
        tracing::warn!("{} is ignored: {damage}", options.home.settings().display());
    }
    let settings = file.settings(Some(&title.storage_name()));
    if !settings.profile_names().contains(&settings.controls.profile) {
        tracing::warn!("there is no profile {:?}, so the default one is used", settings.controls.profile);
    }
    let process = Process::create(Config {
        arguments: std::iter::once(path.to_bytes()).chain(given).collect(),
        param: title.param.clone(),
        emulate: options.emulate,
        patch_cache: Some(options.home.cache.join("patches")),
        tracing: options.tracing.clone(),
        utc_offset_minutes: settings.console.utc_offset_minutes.map(|minutes| minutes.0),
    })?;
    process.provide(settings.console.for_title(title));

    let mut app0 = Mount::read_only(&title.content).map_err(Error::at(&title.content))?;
    for overlay in &title.overlays {
        app0 = app0.with_overlay(overlay).map_err(Error::at(overlay))?;
    }
    process.files().mount("app0", app0).map_err(Error::at(&title.content))?;

    let preloads = options.preload.iter().map(|prx| guest_path(title, prx)).collect::<Result<Vec<_>, _>>()?;
    let refused = |error: LoadError| {
        let host = process.files().host_path(&error.path.to_bytes()).unwrap_or_else(|_| error.path.to_string().into());
        Error::Module { path: if error.path == path { title.executable.clone() } else { host }, cause: error.cause }
    };
    let executable = process.linker().load_executable(&title.executable, path.clone(), &preloads).map_err(refused)?;
    Ok(Loaded { process, executable, settings })
}

/// The guest's path for a host file inside the title. Anything else is taken as a guest path already.
fn guest_path(title: &Title, path: &Path) -> Result<GuestPath, Error> {
    let host = canonical(path).unwrap_or_default();
    let inside = title.overlays.iter().rev().chain([&title.content]).find_map(|folder| host.strip_prefix(folder).ok());
    GuestPath::app0().join(inside.unwrap_or(path).as_os_str().as_encoded_bytes()).map_err(Error::at(path))
}
