//! A desktop of a test's own, the launcher on it, and virtual pads.

use std::io::{BufRead, BufReader, Lines, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::{finish, setebos};
use crate::wine;

/// It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(180);

/// A process that does not outlive the test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn within<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            None if start.elapsed() < patience => std::thread::sleep(Duration::from_millis(10)),
            result => return result,
        }
    }
}

/// Tries until it succeeds.
#[track_caller]
pub fn eventually<T>(what: &str, attempt: impl FnMut() -> Option<T>) -> T {
    within(PATIENCE, attempt).unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

/// Waits until a file holds some text.
#[track_caller]
pub fn appears(file: &Path, text: &str) {
    let read = || std::fs::read_to_string(file).unwrap_or_default();
    assert!(within(PATIENCE, || read().contains(text).then_some(())).is_some(), "{text:?} is not in:\n{}", read());
}

pub struct Desktop {
    wine: Option<wine::Server>,
    /// The X server, and any window manager.
    programs: Vec<Running>,
    display: String,
    /// Each process of ours connects here for its pads.
    pads: TcpListener,
}

impl Desktop {
    pub fn start(width: u32, height: u32) -> Self {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-noreset", "-screen", "0", &format!("{width}x{height}x24")]);
        let mut server = Running(server.stdout(Stdio::piped()).spawn().expect("Xvfb is not installed"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (display, pads) = (format!(":{number}"), TcpListener::bind("127.0.0.1:0").unwrap());
        Self { wine: wine::Server::start(&display), programs: vec![server], display, pads }
    }

    /// One with a window manager, which hands out the keyboard and grants full screen.
    pub fn managed() -> Self {
        let (mut desktop, mut manager) = (Self::start(1400, 900), Command::new("openbox"));
        manager.env("DISPLAY", &desktop.display).env("XDG_CONFIG_HOME", "/nonexistent").stderr(Stdio::null());
        let mut manager = Running(
            manager.args(["--startup", "echo"]).stdout(Stdio::piped()).spawn().expect("Openbox is not installed"),
        );
        BufReader::new(manager.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        desktop.programs.push(manager);
        desktop
    }

    /// Runs another program here, and returns what it printed.
    pub fn run(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> String {
        finish(Command::new(program).env("DISPLAY", &self.display).args(arguments)).exits(0).stdout
    }

    /// The program under test, with no sound device, and with virtual pads.
    pub fn setebos(&self) -> Command {
        let mut command = setebos();
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").env("SDL_AUDIO_DRIVER", "none");
        command.env("SETEBOS_VIRTUAL_PADS", self.pads.local_addr().unwrap().port().to_string());
        command.envs(self.wine.iter().map(|server| (wine::PREFIX, server.prefix())));
        command
    }

    /// Gives the keyboard to the window with this name, as a window manager would, and returns its id.
    pub fn focus(&self, name: &str) -> String {
        let found = self.run("xdotool", &["search", "--sync", "--onlyvisible", "--name", &format!("^{name}$")]);
        let window = found.lines().next().unwrap();
        self.run("xdotool", &["windowfocus", "--sync", window]);
        window.into()
    }

    pub fn screenshot(&self, path: &Path) {
        self.run("import", &["-window", "root", "-quality", "10", path.to_str().unwrap()]);
    }

    /// The pads of the next process to start.
    pub fn pads(&self) -> Pads {
        self.pads.set_nonblocking(true).unwrap();
        let (stream, _) = eventually("a process to ask for pads", || self.pads.accept().ok());
        stream
            .set_nonblocking(false)
            .and(stream.set_nodelay(true))
            .and(stream.set_read_timeout(Some(PATIENCE)))
            .unwrap();
        Pads { lines: BufReader::new(stream.try_clone().unwrap()).lines(), stream, heard: Vec::new() }
    }
}

pub struct Pads {
    stream: TcpStream,
    lines: Lines<BufReader<TcpStream>>,
    /// Feedback that nobody has asked about yet.
    heard: Vec<String>,
}

impl Pads {
    /// Returns when the process has noticed, or has ended.
    pub fn send(&mut self, command: &str) {
        _ = self.stream.write_all(format!("{command}\n").as_bytes());
        self.answer(command);
    }

    fn answer(&mut self, command: &str) {
        for line in self.lines.by_ref().map_while(Result::ok).take_while(|line| line != "ok") {
            assert!(!line.starts_with("error"), "{command}: {line}");
            self.heard.push(line);
        }
    }

    /// Presses a part of the first pad, and lets it go.
    pub fn tap(&mut self, part: &str) {
        // Both go at once, so that a slow test does not make a long press.
        _ = self.stream.write_all(format!("0 {part} 1\n0 {part} 0\n").as_bytes());
        (0..2).for_each(|_| self.answer(part));
    }

    /// Waits until the process has ended.
    #[cfg(target_os = "linux")]
    pub fn await_end(mut self) {
        let error = self.lines.find_map(Result::err).map(|error| error.kind());
        assert!(matches!(error, None | Some(std::io::ErrorKind::ConnectionReset)), "{error:?}");
    }

    /// Waits for feedback that starts so, and forgets it and what came before.
    #[track_caller]
    pub fn hears(&mut self, start: &str) {
        loop {
            if let Some(index) = self.heard.iter().position(|line| line.starts_with(start)) {
                return drop(self.heard.drain(..=index));
            }
            let line = self.lines.next().and_then(Result::ok);
            self.heard.push(line.unwrap_or_else(|| panic!("{start:?} is not in {:?}", self.heard)));
        }
    }
}

/// The launcher, which a test sees through its log.
pub struct Launcher<'a> {
    pub desktop: &'a Desktop,
    pub process: Running,
    pub pads: Pads,
    /// Whether the test steers with the first pad, and not with the keyboard.
    pub uses_pad: bool,
    pub log: Arc<Mutex<Vec<String>>>,
    pub window: String,
    pub first_frame: Instant,
}

impl<'a> Launcher<'a> {
    /// `account` stands for the user's own folder. Setebos's is `home`, inside it.
    pub fn command(desktop: &Desktop, account: &Path) -> Command {
        let mut command = desktop.setebos();
        command.arg("--home").arg(account.join("home")).env("HOME", account).env("SETEBOS_LOG", "debug");
        desktop.wine.iter().for_each(|server| server.set_account(account));
        command.env_remove("LANGUAGE").env("LC_ALL", "C.UTF-8");
        command
    }

    pub fn start(desktop: &'a Desktop, command: &mut Command) -> Self {
        let (mut process, log) =
            (Running(command.stderr(Stdio::piped()).spawn().unwrap()), Arc::<Mutex<Vec<_>>>::default());
        let (lines, kept) = (BufReader::new(process.0.stderr.take().unwrap()).lines(), log.clone());
        std::thread::spawn(move || lines.map_while(Result::ok).for_each(|line| kept.lock().unwrap().push(line)));
        let (pads, window, first_frame) = (desktop.pads(), String::new(), Instant::now());
        let mut launcher = Self { desktop, process, pads, uses_pad: false, log, window, first_frame };
        launcher.waits("a frame", |screen| !screen.is_null());
        Self { first_frame: Instant::now(), window: desktop.focus("Setebos"), ..launcher }
    }

    pub fn plug(&mut self) {
        self.pads.send("0 plug dualsense");
        self.uses_pad = true;
    }

    pub fn screen(&self) -> Value {
        let log = self.log.lock().unwrap();
        let latest = log.iter().rev().find_map(|line| line.strip_prefix("DEBUG screen "));
        latest.map_or(Value::Null, |json| serde_json::from_str(json).unwrap())
    }

    #[track_caller]
    pub fn waits(&mut self, what: &str, condition: impl Fn(&Value) -> bool) {
        within(PATIENCE, || (condition(&self.screen()) || self.process.0.try_wait().unwrap().is_some()).then_some(()));
        let others = Vec::from_iter(self.log.lock().unwrap().iter().filter(|it| !it.starts_with("DEBUG")).cloned());
        assert!(condition(&self.screen()), "{what} never came: {}\n{others:#?}", self.screen());
    }

    /// Waits for a text on the screen.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.waits(text, |screen| texts(screen, "texts").any(|it| it.contains(text)));
        self
    }

    /// Waits for a widget whose key ends so.
    #[track_caller]
    pub fn offers(&mut self, key: &str) -> &mut Self {
        self.waits(key, |screen| widget(screen, key).is_some());
        self
    }

    pub fn key(&mut self, key: &str) -> &mut Self {
        self.desktop.run("xdotool", &["key", key]);
        self
    }

    /// Presses one or the other, whichever the test steers with.
    pub fn press(&mut self, part: &str, key: &str) -> &mut Self {
        if self.uses_pad {
            self.pads.tap(part)
        } else {
            _ = self.key(key)
        }
        self
    }

    /// Steers the focus to a widget with the four directions alone.
    #[track_caller]
    pub fn go_to(&mut self, key: &str) -> &mut Self {
        for _ in 0..100 {
            self.waits(key, |screen| widget(screen, key).is_some() && focus(screen).is_some());
            let screen = self.screen();
            let (Some((from, own)), Some((to, wanted))) = (focus(&screen), widget(&screen, key)) else { continue };
            let (part, key) = match own[1] < wanted[3] && wanted[1] < own[3] && own[1].abs_diff(wanted[1]) < 8 {
                _ if from == to => return self,
                true if wanted[0] < own[0] => ("left", "Left"),
                true => ("right", "Right"),
                false if to < from => ("up", "Up"),
                false => ("down", "Down"),
            };
            self.press(part, key);
            within(Duration::from_secs(10), || (self.screen()["focus"] != screen["focus"]).then_some(()));
        }
        panic!("{key} cannot be reached: {}", self.screen());
    }

    #[track_caller]
    pub fn choose(&mut self, key: &str) -> &mut Self {
        self.go_to(key).press("cross", "Return")
    }

    /// Goes to the next tab or the previous, until a widget is there.
    #[track_caller]
    pub fn turn_to(&mut self, by: i32, key: &str) -> &mut Self {
        let (part, keys) = if by > 0 { ("r1", "ctrl+Tab") } else { ("l1", "ctrl+shift+Tab") };
        (0..by.abs()).for_each(|_| _ = self.press(part, keys));
        self.offers(key)
    }

    /// Closes a dialog or leaves a page, and waits for a widget of what was behind.
    #[track_caller]
    pub fn back_to(&mut self, key: &str) -> &mut Self {
        self.press("circle", "Escape").offers(key)
    }

    #[track_caller]
    pub fn click(&mut self, key: &str) -> &mut Self {
        let (_, [left, top, right, bottom]) = widget(&self.offers(key).settle().screen(), key).unwrap();
        let [x, y] = [(left + right) / 2, (top + bottom) / 2].map(|it| it.to_string());
        self.desktop.run("xdotool", &["mousemove", "--window", &self.window, &x, &y, "click", "1"]);
        self
    }

    /// Waits until nothing has moved for a moment.
    pub fn settle(&mut self) -> &mut Self {
        eventually("the screen to settle", || {
            let before = self.screen();
            std::thread::sleep(Duration::from_millis(250));
            (self.screen() == before).then_some(())
        });
        self
    }
}

pub fn texts<'a>(screen: &'a Value, kind: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    screen[kind].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The place in the order, and on the screen, of the widget with a key. One that starts with `/` is the key's end.
fn widget(screen: &Value, key: &str) -> Option<(usize, [i64; 4])> {
    let all: Vec<(String, [i64; 4])> = serde_json::from_value(screen["widgets"].clone()).ok()?;
    let index =
        all.iter().position(|(own, _)| own == key || key.starts_with('/') && own.replace('\\', "/").ends_with(key))?;
    Some((index, all[index].1))
}

fn focus(screen: &Value) -> Option<(usize, [i64; 4])> {
    widget(screen, screen["focus"].as_str()?)
}
