//! The screenshots and captures that a player asks for with a hotkey.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use setebos_gpu::Picture;
use setebos_gpu::job::Job;
use setebos_overlay::Notices;
use setebos_words::Words;

use crate::display::{write_job, write_png};
use crate::{Error, Home, stored};

pub struct Snapshots {
    /// Set until a picture has arrived with its pixels.
    pub wants_picture: Arc<AtomicBool>,
    /// Set until a frame begins.
    pub wants_capture: AtomicBool,
    home: Home,
    name: String,
    notices: Arc<Notices>,
    words: Arc<Words>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

impl Snapshots {
    pub fn new(home: Home, name: String, notices: Arc<Notices>, words: Arc<Words>) -> Self {
        let (wants_picture, wants_capture, writer) = Default::default();
        Self { wants_picture, wants_capture, home, name, notices, words, writer }
    }

    pub fn flip(&self, picture: &dyn Picture) {
        if let Some(pixels) = picture.pixels().filter(|_| self.wants_picture.swap(false, Ordering::Relaxed)) {
            let (size, pixels) = (picture.size(), pixels.to_vec());
            let write = move |path: &Path| write_png(path, size, &pixels).map_err(Error::at(path));
            self.save(self.home.screenshots(), "png", "notice-screenshot", write);
        }
    }

    pub fn captured(&self, job: Result<Job, setebos_gpu::Error>) {
        self.save(self.home.captures(), "json", "notice-capture", move |path| write_job(path, job));
    }

    /// Writes on another thread, so that the game does not stutter, and after whatever is being written.
    fn save(
        &self,
        folder: PathBuf,
        extension: &'static str,
        success: &'static str,
        write: impl FnOnce(&Path) -> Result<(), Error> + Send + 'static,
    ) {
        let (name, notices, words) = (self.name.clone(), self.notices.clone(), self.words.clone());
        let mut writer = self.writer.lock();
        let earlier = writer.take();
        *writer = Some(std::thread::spawn(move || {
            _ = earlier.map(JoinHandle::join);
            let path = stored::dated(&folder, &name, extension);
            notices.post(&match fs::create_dir_all(&folder).map_err(Error::at(&folder)).and_then(|()| write(&path)) {
                Ok(()) => words.get(success),
                Err(error) => {
                    tracing::warn!("{error}");
                    words.with("notice-failed", [("cause", error.to_string().into())])
                }
            });
        }));
    }

    /// Waits for what is being written.
    pub fn finish(&self) {
        _ = self.writer.lock().take().map(JoinHandle::join);
    }
}
