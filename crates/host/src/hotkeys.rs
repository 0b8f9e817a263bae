//! What the hotkeys do, and the menu that offers them all while the game is paused.

use setebos_overlay::{Answer, Prompt};

use crate::controls::Control;
use crate::{Ending, Host};

/// What a player can ask of the running title.
pub trait Game {
    /// Stops its threads, or lets them go on.
    fn pause(&self, is_paused: bool);
    /// Saves its next picture.
    fn screenshot(&self);
    /// Saves its next frame as a GPU job.
    fn capture(&self);
}

/// The text of each choice, and its hotkey. The last has none, and quits.
const MENU: [(&str, Option<Control>); 6] = [
    ("menu-resume", Some(Control::Pause)),
    ("control-screenshot", Some(Control::Screenshot)),
    ("control-full_screen", Some(Control::FullScreen)),
    ("control-frame_counter", Some(Control::FrameCounter)),
    ("control-capture", Some(Control::Capture)),
    ("menu-quit", None),
];

impl Host {
    /// Carries out the hotkeys that were pressed, and the menu's answer.
    pub(crate) fn obey(&mut self, game: &dyn Game) -> Option<Ending> {
        std::mem::take(&mut self.input.hotkeys).into_iter().for_each(|hotkey| self.press(hotkey, game));
        let choice = match self.menu.as_ref()?.answer()? {
            Answer::Choice(index) => MENU[index].1,
            _ => Some(Control::Pause),
        };
        let Some(hotkey) = choice else { return Some(Ending::Closed) };
        self.press(hotkey, game);
        if self.menu.take().is_some() {
            game.pause(false);
        }
        None
    }

    fn press(&mut self, hotkey: Control, game: &dyn Game) {
        match hotkey {
            Control::Pause if self.menu.take().is_some() => game.pause(false),
            Control::Pause => {
                let choices = MENU.iter().map(|(text, _)| self.words.get(text)).collect();
                game.pause(true);
                self.input.rest();
                self.menu = Some(self.desk.open(Prompt { choices, ..Prompt::new(self.words.get("menu-paused"), &[]) }));
            }
            Control::Screenshot => game.screenshot(),
            Control::Capture => game.capture(),
            Control::FullScreen => self.window.toggle_full_screen(),
            Control::FrameCounter => self.meter.toggle(),
            _ => {}
        }
    }
}
