//! A line that shows over the game for a moment.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::fonts::Fonts;
use crate::{Picture, paint};

const LIFETIME: Duration = Duration::from_secs(3);

/// The latest notice. Any thread may post one.
#[derive(Default)]
pub struct Notices(Mutex<State>);

#[derive(Default)]
struct State {
    latest: Option<(Instant, Arc<Picture>)>,
    fonts: Fonts,
}

impl Notices {
    /// Shows a text in place of the last.
    pub fn post(&self, text: &str) {
        tracing::info!("notice: {text}");
        let State { latest, fonts } = &mut *self.0.lock();
        *latest = Some((Instant::now(), Arc::new(paint::notice(text, fonts))));
    }

    /// What is showing. It is the same `Arc` until something changes.
    pub fn picture(&self) -> Option<Arc<Picture>> {
        self.0.lock().latest.as_ref().filter(|(since, _)| since.elapsed() < LIFETIME).map(|(_, it)| it.clone())
    }
}
