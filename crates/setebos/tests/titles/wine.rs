//! A Wine server for one display. A server shows every program where its first was shown, so desktops cannot share one.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::harness::{finish, wine};

/// The variable that tells the `wine` command which prefix, and so which server, to use.
pub const PREFIX: &str = "SETEBOS_WINE_PREFIX";
/// In a user's own folder.
const TEMPORARY: &str = "AppData/Local/Temp";

pub struct Server {
    prefix: tempfile::TempDir,
}

impl Server {
    /// Starts one if the program under test is for Windows. It has the usual prefix's system, and users of its own.
    pub fn start(display: &str) -> Option<Self> {
        let (wine, usual) = (wine()?, PathBuf::from(env::var_os(PREFIX)?));
        let server = Self { prefix: tempfile::tempdir().unwrap() };
        for name in ["system.reg", "user.reg", "userdef.reg", ".update-timestamp"] {
            fs::copy(usual.join(name), server.prefix().join(name)).unwrap();
        }
        for user in fs::read_dir(usual.join("drive_c/users")).unwrap().map(|it| it.unwrap().file_name()) {
            fs::create_dir_all(server.prefix().join("drive_c/users").join(user).join(TEMPORARY)).unwrap();
        }
        link(&usual.join("drive_c/windows"), &server.prefix().join("drive_c/windows"));
        let mut boot = Command::new(wine);
        boot.arg("wineboot").env(PREFIX, server.prefix()).env("DISPLAY", display).env_remove("WAYLAND_DISPLAY");
        assert!([server.command("--persistent"), boot].into_iter().all(succeeds), "Wine did not start");
        Some(server)
    }

    pub fn prefix(&self) -> &Path {
        self.prefix.path()
    }

    /// Makes a folder the user's own.
    pub fn set_account(&self, folder: &Path) {
        fs::create_dir_all(folder.join(TEMPORARY)).unwrap();
        let users = fs::read_dir(self.prefix().join("drive_c/users")).unwrap().map(|it| it.unwrap().path());
        for user in Vec::from_iter(users.filter(|it| !it.ends_with("Public"))) {
            fs::remove_dir_all(&user).unwrap();
            link(folder, &user);
        }
    }

    fn command(&self, option: &str) -> Command {
        let mut command = Command::new(env::var_os("SETEBOS_WINE_SERVER").unwrap());
        command.arg(option).env("WINEPREFIX", self.prefix());
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = ["--kill", "--wait"].map(|option| succeeds(self.command(option)));
    }
}

fn link(target: &Path, name: &Path) {
    finish(Command::new("ln").arg("-s").args([target, name])).exits(0);
}

/// What Wine starts outlives the command, and would hold any pipe open.
fn succeeds(mut command: Command) -> bool {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|it| it.success())
}
