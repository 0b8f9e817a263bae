//! Keeps what a portable copy's graphics driver stores with the rest of its data.

use clap::ArgMatches;
use setebos_emulator::Home;

/// The variables that name the folders of Mesa's and NVIDIA's shader caches.
const DRIVER_CACHES: [&str; 2] = ["MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH"];

/// Points the drivers at a portable copy's cache, unless the user has named a home, or a folder for them.
///
/// # Safety
/// The process must have only one thread.
pub unsafe fn keep_driver_caches(matches: &ArgMatches) {
    let mut commands = std::iter::successors(Some(matches), |command| Some(command.subcommand()?.1));
    let names_home = commands.any(|command| command.ids().any(|id| id == "home"));
    let Some(home) = Home::portable().filter(|_| !names_home) else { return };
    for variable in DRIVER_CACHES.into_iter().filter(|variable| std::env::var_os(variable).is_none()) {
        // SAFETY: there is no other thread to read the environment.
        unsafe { std::env::set_var(variable, &home.cache) };
    }
}
