//! Shows a picture over the game. It is a pop-up of the game's window, so it works while the title is not drawing.

use std::sync::Arc;

use sdl3::pixels::PixelFormat;
use sdl3::video::Window;
use setebos_overlay::Picture;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Default)]
pub struct Popup {
    /// Whether it goes in the top left corner, rather than the middle.
    in_corner: bool,
    pub window: Option<Window>,
    shown: Option<Arc<Picture>>,
}

impl Popup {
    pub fn in_corner() -> Self {
        Self { in_corner: true, ..Self::default() }
    }

    /// Has the picture drawn again, as it must be when a window is uncovered or resized.
    pub fn invalidate(&mut self) {
        self.shown = None;
    }

    /// Shows a picture, or none. One that fails is not tried again.
    pub fn update(&mut self, picture: Option<Arc<Picture>>, parent: &Window, events: &sdl3::EventPump) -> Fallible {
        match (std::mem::replace(&mut self.shown, picture.clone()), picture) {
            (_, None) => self.window = None,
            (Some(shown), Some(picture)) if Arc::ptr_eq(&shown, &picture) => {}
            (_, Some(picture)) => self.draw(&picture, parent, events)?,
        }
        Ok(())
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
        let place = |room: u32, size: u32| {
            sdl3::video::WindowPos::Positioned(if self.in_corner { 0 } else { (room as i32 - size as i32) / 2 })
        };
        window.set_position(place(room.0, size.0), place(room.1, size.1));
        window.show();

        let mut pixels = picture.pixels.as_flattened().to_vec();
        let source = sdl3::surface::Surface::from_data(&mut pixels, size.0, size.1, size.0 * 3, PixelFormat::RGB24)?;
        let mut target = window.surface(events)?;
        source.blit_scaled(None, &mut target, None, sdl3::sys::surface::SDL_ScaleMode::LINEAR)?;
        Ok(target.update_window()?)
    }
}
