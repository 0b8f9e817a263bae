//! The pages, one to a module.

mod controls;
mod form;
mod game;
mod library;
mod log;
mod pad_test;
mod saves;
mod settings;
mod system;
mod trophies;

pub use self::controls::Controls;
pub use self::library::Library;
pub use self::log::Log;
pub use self::pad_test::Trial;
pub use self::saves::Saves;
pub use self::settings::Settings;
pub use self::system::System;
pub use self::trophies::TrophyGames;
