//! Chooses a folder or a file. The desktop's own dialog would not obey a pad.

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use egui::Ui;

use super::{Entry, Reply};
use crate::app::{App, View};
use crate::kit::theme::*;
use crate::kit::{Device, Direction, Intent, Kit, Look, Slice, icons, shown_path};
use crate::work::Task;

const MAX_PATH: usize = 4096;

pub struct Purpose {
    pub title: &'static str,
    /// The text of the button that takes the folder that is showing.
    pub verb: &'static str,
    /// The files that can be chosen.
    pub extensions: &'static [&'static str],
}

struct Item {
    is_file: bool,
    name: String,
    path: PathBuf,
}

pub struct Browser {
    purpose: Purpose,
    /// If it is empty, the drives are showing.
    folder: PathBuf,
    typed: String,
    /// A path that a pad has spelled out.
    spelled: Rc<Cell<Option<String>>>,
    items: Task<io::Result<Vec<Item>>>,
    /// Whether the focus should go to the first item once there is one.
    has_moved: bool,
    reply: Reply<PathBuf>,
}

/// The home folder, and wherever a drive may be.
fn places() -> Vec<Item> {
    let user = std::env::var("USER").unwrap_or_default();
    let drives: Vec<PathBuf> = if cfg!(windows) {
        ('A'..='Z').map(|letter| format!("{letter}:\\").into()).collect()
    } else {
        let mounts = [format!("/media/{user}"), format!("/run/media/{user}"), "/mnt".into()];
        let mounted = mounts.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
        mounted.chain(["/".into()]).collect()
    };
    let all = dirs::home_dir().into_iter().chain(dirs::download_dir()).chain(drives).filter(|path| path.is_dir());
    all.map(|path| Item { is_file: false, name: shown_path(&path), path }).collect()
}

fn list(folder: &Path, extensions: &[&str]) -> io::Result<Vec<Item>> {
    if folder.as_os_str().is_empty() {
        return Ok(places());
    }
    let item = |entry: std::fs::DirEntry| {
        let (name, path) = (entry.file_name().to_string_lossy().replace(char::is_control, " "), entry.path());
        let is_file = !path.is_dir();
        let is_wanted =
            !is_file || extensions.iter().any(|it| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(it)));
        (is_wanted && !name.starts_with('.')).then_some(Item { is_file, name, path })
    };
    let mut items = Vec::from_iter(folder.read_dir()?.flatten().filter_map(item));
    items.sort_by_cached_key(|item| (item.is_file, item.name.to_lowercase()));
    Ok(items)
}

impl Browser {
    /// Starts where the last one ended.
    pub fn new(app: &App, purpose: Purpose, then: impl FnOnce(&mut App, PathBuf) + 'static) -> Self {
        let (folder, extensions) = (app.last_folder.clone(), purpose.extensions);
        let (typed, listed) = (shown_path(&folder), folder.clone());
        Self {
            purpose,
            folder,
            typed,
            spelled: Rc::default(),
            items: Task::start(move || list(&listed, extensions)),
            has_moved: false,
            reply: Reply::to(then),
        }
    }

    fn look_at(&mut self, folder: PathBuf) {
        let (listed, extensions) = (folder.clone(), self.purpose.extensions);
        (self.folder, self.items) = (folder, Task::start(move || list(&listed, extensions)));
    }

    fn enter(&mut self, folder: PathBuf) {
        (self.typed, self.has_moved) = (shown_path(&folder), true);
        self.look_at(folder);
    }

    /// The first row leads up. Returns the row that was chosen.
    fn rows(&mut self, ui: &mut Ui, kit: &Kit) -> Option<(PathBuf, bool)> {
        let items = self.items.get()?.as_ref().inspect_err(|error| kit.paragraph(ui, &error.to_string(), SMALL, FAINT));
        let parent = Item {
            is_file: false,
            name: kit.say("browse-up"),
            path: self.folder.parent().unwrap_or("".as_ref()).into(),
        };
        let items = Vec::from_iter(
            Some(&parent)
                .filter(|_| !self.folder.as_os_str().is_empty())
                .into_iter()
                .chain(items.into_iter().flatten()),
        );
        if let Some(first) = items.first().filter(|_| std::mem::take(&mut self.has_moved)) {
            kit.show_row(ui, 0);
            kit.focus_on(&format!("item/{}", first.name));
        }
        let mut chosen = None;
        kit.list(ui, items.len(), 38.0, 4.0, |ui, index, rect| {
            let Item { is_file, name, path } = items[index];
            let (hit, mut room) = kit.item(ui, rect, &format!("item/{name}"));
            let centre = room.cut_left(36.0).cut_left(20.0).center();
            match (std::ptr::eq(items[index], &parent), is_file) {
                (true, _) => icons::chevron(ui.painter(), centre, Direction::Up, LIGHT),
                (_, true) => icons::file(ui.painter(), centre, FAINT),
                (_, false) => icons::folder(ui.painter(), centre, LIGHT),
            }
            kit.text(ui, room, name, BODY, TEXT);
            if hit.has_focus && kit.take(Intent::Move(Direction::Right)) {
                kit.focus_on(self.purpose.verb);
            }
            chosen = chosen.take().or(hit.chosen.then(|| (path.clone(), *is_file)));
        });
        chosen
    }
}

impl View for Browser {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        kit.paragraph(ui, &kit.say(self.purpose.title), HEADING, TEXT);
        kit.paragraph(ui, &kit.words.optional(&format!("{}-help", self.purpose.title)), SMALL, FAINT);
        if let Some(typed) = self.spelled.take() {
            self.enter(typed.into());
        }
        let (mut room, before) = (kit.row(ui, BUTTON_HEIGHT), self.typed.clone());
        let wants_drives = kit.button_right(ui, &mut room, "browse-drives");
        let is_entered = kit.field(ui, room, "path", &mut self.typed, "", MAX_PATH).chosen;
        if kit.device != Device::Pad {
            kit.prefer_last();
        } else if is_entered {
            let spelled = self.spelled.clone();
            app.open(Entry::new(kit.say("browse-path"), before.clone(), MAX_PATH, move |_, path| {
                spelled.set(Some(path))
            }));
        }
        if wants_drives {
            self.enter(PathBuf::new());
        } else if self.typed != before {
            // Windows puts quotes around a path that is copied.
            self.look_at(self.typed.trim().trim_matches('"').into());
        }

        let area = kit.row(ui, 300.0);
        let mut answer = None;
        match self.rows(&mut kit.within(ui, area), kit) {
            Some((file, true)) => answer = Some(file),
            Some((folder, false)) => self.enter(folder),
            None => {}
        }
        kit.next_zone();
        let chosen = kit.choices(ui, &[("cancel", Look::Plain), (self.purpose.verb, Look::Main)]);
        let is_accepted =
            chosen.is_some() || is_entered && kit.device != Device::Pad || kit.wants(Intent::Accept, self.purpose.verb);
        if chosen == Some("cancel") {
            app.back();
        } else if let Some(path) =
            answer.or(is_accepted.then(|| self.folder.clone())).filter(|it| !it.as_os_str().is_empty())
        {
            app.last_folder = if path.is_file() { path.parent().unwrap_or(&path).into() } else { path.clone() };
            self.reply.send(app, path);
        }
    }
}
