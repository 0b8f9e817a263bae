//! Shows the system's dialogs over the game, and gives them the player's input.
//!
//! A dialog is a pop-up of the game's window, so it works while the title is not drawing.

use std::sync::Arc;

use sdl3::event::Event;
use sdl3::keyboard::Scancode;
use sdl3::pixels::PixelFormat;
use sdl3::video::Window;
use setebos_libs_services::pad::Buttons;
use setebos_overlay::{Desk, Input, Picture};

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const BUTTONS: [(Buttons, Input); 10] = [
    (Buttons::UP, Input::Move(0, -1)),
    (Buttons::DOWN, Input::Move(0, 1)),
    (Buttons::LEFT, Input::Move(-1, 0)),
    (Buttons::RIGHT, Input::Move(1, 0)),
    (Buttons::CROSS, Input::Choose),
    (Buttons::CIRCLE, Input::Cancel),
    (Buttons::SQUARE, Input::Delete),
    (Buttons::TRIANGLE, Input::Type(' ')),
    (Buttons::R2, Input::Done),
    (Buttons::OPTIONS, Input::Done),
];

/// Passes on a pad's buttons that have just been pressed.
pub fn press(desk: &Desk, buttons: Buttons) {
    BUTTONS.iter().filter(|(button, _)| buttons.contains(*button)).for_each(|&(_, input)| desk.handle(input));
}

/// Passes on what a keyboard does.
pub fn type_into(desk: &Desk, event: &Event) {
    match *event {
        Event::TextInput { ref text, .. } => text.chars().for_each(|character| desk.handle(Input::Type(character))),
        Event::KeyDown { scancode: Some(key), repeat, .. } => desk.handle(match key {
            Scancode::Up => Input::Move(0, -1),
            Scancode::Down => Input::Move(0, 1),
            Scancode::Left => Input::Move(-1, 0),
            Scancode::Right => Input::Move(1, 0),
            Scancode::Backspace => Input::Delete,
            // A key that is still held from the game must not answer.
            _ if repeat => return,
            Scancode::Return | Scancode::KpEnter if desk.wants_text() => Input::Done,
            Scancode::Return | Scancode::KpEnter => Input::Choose,
            Scancode::Escape => Input::Cancel,
            _ => return,
        }),
        _ => {}
    }
}

#[derive(Default)]
pub struct Popup {
    window: Option<Window>,
    shown: Option<Arc<Picture>>,
}

impl Popup {
    /// Has the dialog drawn again, as it must be when a window is uncovered or resized.
    pub fn invalidate(&mut self) {
        self.shown = None;
    }

    /// Brings the screen into line with the desk.
    pub fn update(&mut self, desk: &Desk, parent: &Window, events: &sdl3::EventPump) {
        let (picture, text_input) = (desk.picture(), parent.subsystem().text_input());
        // With no window manager, keys go to whichever window the pointer is over.
        for window in self.window.iter().chain([parent]) {
            match (desk.wants_text(), text_input.is_active(window)) {
                (true, false) => text_input.start(window),
                (false, true) => text_input.stop(window),
                _ => {}
            }
        }
        match &picture {
            None => self.window = None,
            Some(picture) if self.shown.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, picture)) => {}
            Some(picture) => {
                if let Err(error) = self.draw(picture, parent, events) {
                    tracing::warn!("a dialog cannot be shown, so answer it blind with Enter or Escape: {error}");
                }
            }
        }
        self.shown = picture;
    }

    fn draw(&mut self, picture: &Picture, parent: &Window, events: &sdl3::EventPump) -> Fallible {
        let (size, room) = ((picture.width, picture.height), parent.size());
        let window = match self.window.take().filter(|window| window.size() == size) {
            Some(window) => window,
            // A tooltip leaves the keyboard with its parent.
            // SAFETY: the host drops the pop-up before its parent.
            None => unsafe { parent.subsystem().popup_window(parent, size.0, size.1) }.tooltip().hidden().build()?,
        };
        let window = self.window.insert(window);
        let centred = |room: u32, size: u32| sdl3::video::WindowPos::Positioned((room as i32 - size as i32) / 2);
        window.set_position(centred(room.0, size.0), centred(room.1, size.1));
        window.show();

        let mut pixels = picture.pixels.as_flattened().to_vec();
        let source = sdl3::surface::Surface::from_data(&mut pixels, size.0, size.1, size.0 * 3, PixelFormat::RGB24)?;
        let mut target = window.surface(events)?;
        source.blit_scaled(None, &mut target, None, sdl3::sys::surface::SDL_ScaleMode::LINEAR)?;
        Ok(target.update_window()?)
    }
}
