//! The desktop launcher.
//!
//! - `shell` is the window: SDL's events come in, and egui's triangles go out.
//! - `app` holds what the pages share, and `frame` lays the window out around the page that is showing.
//! - `pages` and `dialogs` are what a player sees. Each is a [`View`](app::View), drawn with the widgets of `kit`.
//! - `library`, `session` and `pictures` deal with the disk and with games' processes, on the threads of `work`.
//!
//! Whatever loads a title or could crash runs in another process, as a command of the command line.

mod app;
mod dialogs;
mod frame;
mod kit;
mod library;
mod pages;
mod pictures;
mod session;
mod shell;
mod work;

use std::path::PathBuf;
use std::process::{Command, Stdio};

pub use shell::run;

#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// What the launcher needs from the program around it.
#[derive(Debug, Clone)]
pub struct Config {
    /// The command line's executable.
    pub program: PathBuf,
    /// The folder for everything, in place of the system's usual ones.
    pub home: Option<PathBuf>,
    /// The title id of the built-in demo.
    pub demo_id: String,
}

impl Config {
    /// A command of the command line, in the same home.
    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(name).stdin(Stdio::null());
        // Windows would open a console for it, where the launcher has none.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        self.home.iter().for_each(|home| _ = command.arg("--home").arg(home));
        command
    }
}
