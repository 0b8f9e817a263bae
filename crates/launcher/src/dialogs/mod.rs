//! What opens over a page. One that has an answer closes itself, and then gives the answer to a closure.

mod browser;
mod capture;
mod entry;
mod failed;
mod message;
mod picker;

pub use self::browser::{Browser, Purpose};
pub use self::capture::Capture;
pub use self::entry::Entry;
pub use self::failed::{Failed, write_report};
pub use self::message::{Confirm, Message};
pub use self::picker::Picker;
use crate::app::App;

type Callback<T> = Box<dyn FnOnce(&mut App, T)>;

/// Where an answer goes.
struct Reply<T>(Option<Callback<T>>);

impl<T> Reply<T> {
    fn to(then: impl FnOnce(&mut App, T) + 'static) -> Self {
        Self(Some(Box::new(then)))
    }

    fn send(&mut self, app: &mut App, answer: T) {
        if let Some(then) = self.0.take() {
            app.back();
            then(app, answer);
        }
    }
}
