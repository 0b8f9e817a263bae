//! The system's dialogs: what they ask, how they are answered and how they look. It knows no window and no guest.
//!
//! A system library puts a [`Prompt`] on the [`Desk`] and polls its [`Ticket`]. The host shows the desk's picture over
//! the game, and passes it the player's [`Input`].

mod canvas;
mod desk;
mod dialog;
mod fonts;
mod meter;
mod notice;
mod paint;

pub use canvas::Picture;
pub use desk::{Desk, Ticket};
pub use dialog::{Answer, Entry, Input, Prompt};
pub use fonts::{Fonts, HostFonts};
pub use meter::Meter;
pub use notice::Notices;
pub use paint::WIDTH;
