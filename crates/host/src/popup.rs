//! Shows a picture over the game. It is a pop-up of the game's window, so it works while the title is not drawing.

use std::sync::Arc;

use sdl3::pixels::PixelFormat;
use sdl3::video::Window;
use setebos_overlay::Picture;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub struct Popup {
    /// How much of the spare room is to its left and above it.
    place: [f32; 2],
    window: Result<Window, String>,
    is_visible: bool,
    shown: Option<Arc<Picture>>,
}

impl Popup {
    /// Makes its window now, hidden. On Windows, SDL asks DXGI about the displays before it makes any window, which is
    /// slow, and which hangs under Wine while Vulkan is presenting.
    pub fn at(place: [f32; 2], parent: &Window) -> Self {
        // A tooltip leaves the keyboard with its parent.
        // SAFETY: the host drops the pop-up before its parent.
        let window = unsafe { parent.subsystem().popup_window(parent, 1, 1) }.tooltip().hidden().build();
        Self { place, window: window.map_err(|error| error.to_string()), is_visible: false, shown: None }
    }

    /// Its window, while that is showing.
    pub fn window(&self) -> Option<&Window> {
        self.window.as_ref().ok().filter(|_| self.is_visible)
    }

    /// Has the picture drawn again, as it must be when a window is uncovered or resized.
    pub fn invalidate(&mut self) {
        self.shown = None;
    }

    /// Shows a picture, or none. One that fails is not tried again.
    pub fn update(&mut self, picture: Option<Arc<Picture>>, parent: &Window, events: &sdl3::EventPump) -> Fallible {
        match (std::mem::replace(&mut self.shown, picture.clone()), picture) {
            (_, None) => self.hide(),
            (Some(shown), Some(picture)) if Arc::ptr_eq(&shown, &picture) => {}
            (_, Some(picture)) => self.draw(&picture, parent, events)?,
        }
        Ok(())
    }

    fn hide(&mut self) {
        if let (true, Ok(window)) = (std::mem::take(&mut self.is_visible), &mut self.window) {
            window.subsystem().text_input().stop(window);
            window.hide();
        }
    }

    fn draw(&mut self, picture: &Picture, parent: &Window, events: &sdl3::EventPump) -> Fallible {
        let (drawn, room) = ((picture.width, picture.height), parent.size());
        // Where the desktop counts in pixels, it leaves the scaling to us.
        let fit = (room.0 as f32 / drawn.0 as f32).min(room.1 as f32 / drawn.1 as f32);
        let scale =
            |side: u32| (side as f32 * (parent.display_scale() / parent.pixel_density()).min(fit)).max(1.0) as u32;
        let size = (scale(drawn.0), scale(drawn.1));
        let window = self.window.as_mut().map_err(|error| error.as_str())?;
        if window.size() != size {
            window.set_size(size.0, size.1)?;
            window.sync();
        }
        let place =
            |spare: u32, axis: usize| sdl3::video::WindowPos::Positioned((spare as f32 * self.place[axis]) as i32);
        window.set_position(place(room.0.saturating_sub(size.0), 0), place(room.1.saturating_sub(size.1), 1));
        self.is_visible = window.show();

        let mut pixels = picture.pixels.as_flattened().to_vec();
        let source = sdl3::surface::Surface::from_data(&mut pixels, drawn.0, drawn.1, drawn.0 * 3, PixelFormat::RGB24)?;
        let mut target = window.surface(events)?;
        source.blit_scaled(None, &mut target, None, sdl3::sys::surface::SDL_ScaleMode::LINEAR)?;
        Ok(target.update_window()?)
    }
}
