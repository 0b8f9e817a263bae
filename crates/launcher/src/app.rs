//! What the pages share, and what they can ask for.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use egui::Ui;
use setebos_emulator::Home;
use setebos_emulator::findings::Finding;
use setebos_emulator::settings::{Change, Settings, SettingsFile};
use setebos_host::Seats;
use setebos_host::controls::{Desktop, Source};
use setebos_libs_services::Language;
use setebos_words::Words;

use crate::Config;
use crate::dialogs::{Failed, Message};
use crate::kit::Kit;
use crate::library::{Facts, Found, Game, Inspection, Library, scan};
use crate::pages::Trial;
use crate::session::{Failure, Outcome, Session};
use crate::work::{Lazy, Task};

const TOAST_TIME: Duration = Duration::from_secs(5);

/// A page or a dialog.
pub trait View {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App);

    /// Which input it wants for itself, and not as a way to move about.
    fn takes(&self) -> Takes {
        Takes::Nothing
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    /// It shows the pads as they move. Only Cross, the directions and a long press of Circle steer.
    Pads,
    Everything,
}

/// A change of what is showing, which happens when the frame is over.
pub enum Step {
    /// Goes to a page, from which Back returns.
    Page(Box<dyn View>),
    Dialog(Box<dyn View>),
    /// Closes the dialog, or else leaves the page.
    Back,
    Library,
}

/// Polls some work on another thread, and says whether that has ended.
type Job = Box<dyn FnMut(&mut App) -> bool>;

pub struct App {
    pub config: Config,
    pub home: Home,
    pub file: SettingsFile,
    /// Those for all games.
    pub settings: Settings,
    pub words: Rc<Words>,
    /// The language of games' names.
    pub naming: Language,
    pub library: Library,
    pub inspections: Lazy<PathBuf, Inspection>,
    pub search: String,
    /// Where the player last chose a file or a folder.
    pub last_folder: PathBuf,
    pub session: Option<Session>,
    /// What `doctor` finds, once a page has asked.
    pub doctor: Option<Task<Result<Vec<Finding>, Failure>>>,
    /// Goes up whenever saves may have changed.
    pub saves_revision: u64,
    pub seats: Seats,
    pub desktop: Desktop,
    pub trial: Option<Trial>,
    /// What has been pressed since the last frame.
    pub pressed: Vec<Source>,
    pub steps: Vec<Step>,
    /// A line at the foot of the window, and when it goes.
    pub toast: Option<(String, Instant)>,
    pub wants_to_quit: bool,
    jobs: Vec<Job>,
}

/// The keys of a setting, from `graphics.vsync` or the like, below some tables.
pub fn keys(tables: &[String], path: &str) -> Vec<String> {
    tables.iter().cloned().chain(path.split('.').map(Into::into)).collect()
}

impl App {
    pub fn new(config: Config, seats: Seats) -> Self {
        let home = config.home.as_deref().map(Home::at).unwrap_or_default();
        let facts = Facts { key: config.demo_id.clone(), name: "Setebos demo".into(), ..Facts::default() };
        let mut app = Self {
            library: Library::open(home.data.join("library.json"), Game { facts, ..Game::default() }),
            file: SettingsFile::open(&home.settings()),
            settings: Settings::default(),
            words: Rc::new(Words::new("")),
            naming: Language::default(),
            inspections: Lazy::new(usize::MAX, |path: &PathBuf| Inspection::of(path)),
            search: String::new(),
            last_folder: dirs::home_dir().unwrap_or_default(),
            session: None,
            doctor: None,
            saves_revision: 0,
            desktop: Desktop::default(),
            trial: None,
            pressed: Vec::new(),
            steps: Vec::new(),
            toast: None,
            wants_to_quit: false,
            jobs: Vec::new(),
            config,
            home,
            seats,
        };
        app.adopt_settings();
        if app.library.is_new {
            let written = app.library.edit(|_| ());
            app.check(written);
            if !app.home.settings().exists() {
                app.change(&[(keys(&[], "console.language"), Some(app.naming.tag().into()))]);
            }
        }
        app
    }

    pub fn adopt_settings(&mut self) {
        self.settings = self.file.settings(None);
        let chosen = Some(self.settings.launcher.language.clone()).filter(|tag| !tag.is_empty());
        let tag = chosen.unwrap_or_else(setebos_words::host_language);
        (self.words, self.naming) = (Rc::new(Words::new(&tag)), Language::from_tag(&tag).unwrap_or_default());
    }

    /// Looks again at whatever may have changed while the player was elsewhere.
    pub fn refresh(&mut self) {
        self.file = SettingsFile::open(&self.home.settings());
        self.adopt_settings();
        self.inspections.refresh();
        self.saves_revision += 1;
    }

    pub fn change(&mut self, changes: &[Change]) {
        let outcome = self.file.change(changes);
        self.check(outcome);
        self.adopt_settings();
    }

    pub fn name_of(&self, game: &Game) -> String {
        if game.is_demo() { self.words.get("demo-name") } else { game.facts.name_in(self.naming).into() }
    }

    pub fn go(&mut self, page: impl View + 'static) {
        self.steps.push(Step::Page(Box::new(page)));
    }

    pub fn open(&mut self, dialog: impl View + 'static) {
        self.steps.push(Step::Dialog(Box::new(dialog)));
    }

    pub fn back(&mut self) {
        self.steps.push(Step::Back);
    }

    pub fn say(&mut self, text: String) {
        self.toast = Some((text, Instant::now() + TOAST_TIME));
    }

    /// Tells the player of an error.
    pub fn check<T>(&mut self, outcome: Result<T, impl Display>) -> Option<T> {
        outcome.map_err(|error| self.open(Message::new(self.words.get("error-title"), error.to_string()))).ok()
    }

    /// Does `work` on another thread, and then `done` on this one.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> T + Send + 'static,
        done: impl FnOnce(&mut Self, T) + 'static,
    ) {
        let (mut task, mut done) = (Task::start(work), Some(done));
        self.jobs
            .push(Box::new(move |app| task.take().and_then(|result| done.take().map(|it| it(app, result))).is_some()));
    }

    pub fn is_busy(&self) -> bool {
        !self.jobs.is_empty()
    }

    /// Takes in what other threads have finished.
    pub fn begin_frame(&mut self) {
        Trial::advance(self);
        let mut jobs = std::mem::take(&mut self.jobs);
        jobs.retain_mut(|job| !job(self));
        self.jobs.append(&mut jobs);
        if let Some(outcome) = self.session.as_mut().and_then(|session| session.outcome.take()) {
            self.session.take().into_iter().for_each(|session| self.ended(&session.game, &outcome));
        }
        let mut news = Vec::new();
        self.inspections.begin_frame(|path, found| news.extend(found.facts.clone().map(|facts| (path.clone(), facts))));
        news.retain(|(path, facts)| self.library.game(path).is_some_and(|game| game.facts != *facts));
        let update = |game: &mut Game| news.iter().find(|it| it.0 == game.path).map(|it| game.facts = it.1.clone());
        if !news.is_empty() && self.library.edit(|games| games.iter_mut().for_each(|it| _ = update(it))).is_err() {
            // They are found again at the next start.
            self.library.games.iter_mut().for_each(|game| _ = update(game));
        }
    }

    /// Adds games, or folders of games.
    pub fn add(&mut self, paths: Vec<PathBuf>) {
        let done = |app: &mut Self, Found { games, refusal, .. }| {
            if games.is_empty() {
                let message = Message::new(app.words.get("add-none"), app.words.get("add-none-help"));
                return app.open(message.detail(refusal.unwrap_or_default()));
            }
            let added = app.library.add(games);
            let Some(count) = app.check(added) else { return };
            app.search.clear();
            app.steps.push(Step::Library);
            let text = app.words.with("add-done", [("count", count.into())]);
            match refusal {
                Some(refusal) => app.open(Message::new(text, app.words.get("add-some-refused")).detail(refusal)),
                None => app.say(text),
            }
        };
        self.spawn(move || scan(&paths), done);
    }

    /// All that the last game printed.
    pub fn game_log(&self) -> PathBuf {
        self.home.logs.join("last-game.log")
    }

    pub fn play(&mut self, game: Game) {
        if self.session.is_some() {
            return self.say(self.words.get("playing-already"));
        }
        self.record(&game.path, Duration::ZERO);
        let session = Session::start(&self.config, game, self.game_log());
        self.session = self.check(session);
        if self.session.is_some() {
            // Two programs that write to one pad would undo each other's effects.
            self.release_pads();
        }
    }

    fn release_pads(&mut self) {
        self.seats.pads.iter_mut().filter_map(Option::take).for_each(|mut pad| pad.rest());
    }

    fn record(&mut self, path: &Path, played: Duration) {
        let written = self.library.edit_game(path, |game| {
            game.last_played = Some(chrono::Utc::now().timestamp());
            game.seconds_played = game.seconds_played.saturating_add(played.as_secs());
        });
        written.unwrap_or_else(|error| tracing::warn!("the time played is not recorded: {error}"));
    }

    fn ended(&mut self, game: &Game, outcome: &Outcome) {
        self.record(&game.path, outcome.played);
        self.refresh();
        self.seats.fill();
        if let Some(failure) = &outcome.failure {
            self.open(Failed::new(self, self.name_of(game), failure));
        }
    }

    /// A game outlives the window, and its time still counts.
    pub fn finish(mut self) {
        self.release_pads();
        if let Some(Session { game, outcome, .. }) = self.session.take() {
            outcome.wait().into_iter().for_each(|outcome| self.record(&game.path, outcome.played));
        }
    }

    /// Shows a folder in the system's file manager.
    pub fn reveal(&mut self, folder: &Path) {
        let made = std::fs::create_dir_all(folder).and_then(|()| std::path::absolute(folder));
        let Some(folder) = self.check(made) else { return };
        let escape = |&byte: &u8| match byte {
            b'\\' if cfg!(windows) => "/".into(),
            _ if byte.is_ascii_alphanumeric() || b"/:.-_".contains(&byte) => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        let path = String::from_iter(folder.as_os_str().as_encoded_bytes().iter().map(escape));
        match sdl3::url::open_url(&format!("file:///{}", path.trim_start_matches('/'))) {
            Ok(()) => self.say(folder.display().to_string()),
            Err(error) => _ = self.check(Err::<(), _>(format!("{}: {error}", folder.display()))),
        }
    }
}
