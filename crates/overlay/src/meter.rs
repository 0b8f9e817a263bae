//! The frame counter.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::fonts::Fonts;
use crate::{Picture, paint};

/// A few lines of figures, which the host shows in a corner while it is switched on.
#[derive(Default)]
pub struct Meter(Mutex<State>);

#[derive(Default)]
struct State {
    is_on: bool,
    lines: Vec<String>,
    painted: Option<Arc<Picture>>,
    fonts: Fonts,
}

impl Meter {
    /// Switches it on or off.
    pub fn toggle(&self) {
        self.0.lock().is_on ^= true;
    }

    /// Changes the figures.
    pub fn set(&self, lines: Vec<String>) {
        // The host holds the lock while it paints, and whoever counts should not wait for that.
        if let Some(mut state) = self.0.try_lock() {
            (state.lines, state.painted) = (lines, None);
        }
    }

    /// What it shows. It is the same `Arc` until something changes.
    pub fn picture(&self) -> Option<Arc<Picture>> {
        let State { is_on, lines, painted, fonts } = &mut *self.0.lock();
        (*is_on && !lines.is_empty())
            .then(|| Arc::clone(painted.get_or_insert_with(|| Arc::new(paint::figures(lines, fonts)))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_shows_the_latest_figures_while_it_is_on() {
        let meter = Meter::default();
        meter.set(vec!["60 fps".to_owned()]);
        assert!(meter.picture().is_none());
        meter.toggle();
        let first = meter.picture().unwrap();
        assert!(Arc::ptr_eq(&first, &meter.picture().unwrap()));
        meter.set(vec!["30 fps".to_owned()]);
        assert_ne!(meter.picture().unwrap().pixels, first.pixels);
    }
}
