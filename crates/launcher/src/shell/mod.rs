//! The window and its loop. It draws only when something has changed, and otherwise sleeps.

mod events;
mod painter;
mod steering;

use std::collections::VecDeque;
use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Rect, ViewportId, vec2};
use sdl3::event::{Event, WindowEvent};
use sdl3::keyboard::Scancode;
use sdl3::mouse::MouseButton;
use sdl3::sys::events::{SDL_EVENT_USER, SDL_Event, SDL_PushEvent};
use sdl3::video::Window;
use setebos_host::Seats;
use setebos_host::controls::Source;

use self::painter::Painter;
use self::steering::Steering;
use crate::Config;
use crate::app::{App, Takes, keys};
use crate::frame::Frame;
use crate::kit::{Device, Intent, Kit, theme};

/// In points.
const FIRST_SIZE: [f32; 2] = [1280.0, 800.0];
/// A smaller window shrinks what it shows.
const LEAST_SIZE: [f32; 2] = [1100.0, 620.0];
/// The pace of frames where the driver does not wait for the display.
const SHORTEST_FRAME: Duration = Duration::from_millis(7);
/// How often pads are read, and how often new ones are looked for while there are none.
const PAD_POLL: Duration = Duration::from_millis(20);
const PLUG_POLL: Duration = Duration::from_secs(1);
/// Once nothing has been drawn for a time, pads are read only often enough to catch a tap.
const DOZE_AFTER: Duration = Duration::from_secs(2);
const DOZING_POLL: Duration = Duration::from_millis(60);
const FOREVER: Duration = Duration::from_secs(3600);

type Fallible<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// Has a frame drawn. Any thread may call it.
pub fn wake() {
    // SAFETY: SDL takes events from any thread, copies them, and refuses them while it is not running.
    unsafe { SDL_PushEvent(&mut SDL_Event { r#type: SDL_EVENT_USER.0 }) };
}

/// Shows the launcher until it is closed and its game has ended. Call it on the main thread.
pub fn run(config: Config) -> Fallible {
    // Left to itself, SDL would read the pads a thousand times a second.
    sdl3::hint::set("SDL_AUTO_UPDATE_JOYSTICKS", "0");
    sdl3::hint::set("SDL_RENDER_VSYNC", "1");
    sdl3::hint::set("SDL_VIDEO_ALLOW_SCREENSAVER", "1");
    sdl3::hint::set("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1");
    let sdl = setebos_host::start()?;
    let no_display = |_| "there is no display for the launcher. Start it from a desktop, or see `setebos --help`";
    let painter = Painter::new(open_window(&setebos_host::desktop(&sdl).map_err(no_display)?)?)?;
    let (mut pump, app) = (sdl.event_pump()?, App::new(config, Seats::new(&sdl)));
    let now = Instant::now();
    let mut shell = Shell {
        painter,
        kit: Kit::new(app.words.clone()),
        frame: Frame::new(&app),
        app,
        steering: Steering::default(),
        events: Vec::new(),
        intents: VecDeque::new(),
        dropped: Vec::new(),
        started: now,
        last_frame: now,
        next_frame: now,
        next_poll: now,
        is_full_screen: false,
        screen: String::new(),
    };
    while !shell.app.wants_to_quit {
        let due = shell.next_frame.max(shell.last_frame + SHORTEST_FRAME);
        // SDL waits in whole milliseconds, and would spin through the rest.
        let patience = due.min(shell.next_poll).saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
        pump.wait_event_timeout_ms(patience as u32).into_iter().for_each(|event| shell.handle(&event));
        shell.poll_pads();
        pump.poll_iter().for_each(|event| shell.handle(&event));
        if shell.next_frame.max(shell.last_frame + SHORTEST_FRAME) <= Instant::now() {
            shell.draw()?;
        }
    }
    shell.painter.window().hide();
    shell.app.finish();
    Ok(())
}

fn open_window(video: &sdl3::VideoSubsystem) -> Fallible<Window> {
    let display = video.get_primary_display()?;
    let (scale, room) = (display.get_content_scale().unwrap_or(1.0), display.get_usable_bounds()?);
    let [width, height] = FIRST_SIZE.map(|side| (side * scale) as u32);
    let mut builder = video.window("Setebos", width.min(room.width()), height.min(room.height()));
    let mut window = builder.position_centered().resizable().high_pixel_density().hidden().build()?;
    window.set_minimum_size(640, 400)?;
    Ok(window)
}

struct Shell {
    painter: Painter,
    kit: Kit,
    frame: Frame,
    app: App,
    steering: Steering,
    /// For egui's next frame.
    events: Vec<egui::Event>,
    /// One is carried out in each frame.
    intents: VecDeque<Intent>,
    dropped: Vec<PathBuf>,
    started: Instant,
    last_frame: Instant,
    next_frame: Instant,
    next_poll: Instant,
    /// As it was last asked for.
    is_full_screen: bool,
    /// What the log last said is on the screen.
    screen: String,
}

impl Shell {
    fn poll_pads(&mut self) {
        let now = Instant::now();
        if now < self.next_poll {
            return;
        }
        self.next_poll = now + FOREVER;
        if self.app.session.is_none() && self.painter.window().has_input_focus() {
            self.app.seats.poll();
            self.steer();
            self.next_poll = now
                + match (self.app.seats.pads.iter().any(Option::is_some), now - self.last_frame > DOZE_AFTER) {
                    (false, _) => PLUG_POLL,
                    (true, true) => DOZING_POLL,
                    (true, false) => PAD_POLL,
                };
        }
    }

    fn steer(&mut self) {
        let (pressed, intents) = self.steering.update(&self.app.seats, self.frame.takes());
        if !pressed.is_empty() || !intents.is_empty() {
            (self.kit.device, self.next_frame) = (Device::Pad, Instant::now());
        }
        self.app.pressed.extend(pressed.into_iter().map(Source::Pad));
        self.intents.extend(intents);
    }

    fn handle(&mut self, event: &Event) {
        if events::is_of_pad(event) {
            return self.handle_pad(event);
        }
        self.next_frame = Instant::now();
        self.app.desktop.handle(event);
        self.app.pressed.extend(Source::of(event).filter(|&(_, is_down)| is_down).map(|(source, _)| source));
        let is_taken = self.frame.takes() == Takes::Everything;
        let scale = self.painter.window().pixel_density() / self.kit.context.pixels_per_point();
        match event {
            Event::Quit { .. } => self.app.wants_to_quit = true,
            Event::DropFile { filename, .. } => self.dropped.push(filename.into()),
            Event::DropComplete { .. } if !self.dropped.is_empty() => self.app.add(std::mem::take(&mut self.dropped)),
            Event::Window { win_event: WindowEvent::FocusGained, .. } => {
                self.app.refresh();
                self.kit.refresh();
                self.next_poll = Instant::now();
            }
            Event::RenderDeviceReset { .. } => self.kit = Kit::new(self.app.words.clone()),
            Event::KeyDown { scancode: Some(Scancode::F11), repeat: false, .. } if !is_taken => {
                let wanted = !self.app.settings.launcher.full_screen;
                self.app.change(&[(keys(&[], "launcher.full_screen"), Some(wanted.into()))]);
            }
            // Repeats that piled up would go on after the key is let go.
            Event::KeyDown { repeat, .. } if !is_taken && (!repeat || self.intents.is_empty()) => {
                self.kit.device = Device::Keyboard;
                self.intents.extend(events::intents(event, self.kit.is_typing()));
            }
            Event::MouseButtonDown { mouse_btn: MouseButton::X1, .. } if !is_taken => {
                self.intents.push_back(Intent::Back)
            }
            &Event::MouseButtonDown { x, y, .. } | &Event::MouseWheel { mouse_x: x, mouse_y: y, .. } => {
                self.kit.device = Device::Mouse;
                self.events.push(egui::Event::PointerMoved(egui::pos2(x, y) * scale));
            }
            _ => {}
        }
        self.events.extend(events::for_egui(event, scale, self.painter.window(), self.kit.is_typing()));
    }

    fn handle_pad(&mut self, event: &Event) {
        if self.app.session.is_none() {
            self.app.seats.handle(event);
            self.steer();
        }
        let is_plugging = matches!(event, Event::GamepadAdded { .. } | Event::GamepadRemoved { .. });
        if is_plugging {
            self.kit.device =
                if self.app.seats.pads.iter().any(Option::is_some) { Device::Pad } else { Device::Keyboard };
            self.next_poll = Instant::now();
        }
        if is_plugging || self.frame.takes() == Takes::Pads {
            self.next_frame = Instant::now();
        }
    }

    fn input(&mut self) -> egui::RawInput {
        let window = self.painter.window();
        let (width, height) = window.size_in_pixels();
        let pixels = vec2(width as f32, height as f32);
        let wanted = window.display_scale() * self.app.settings.launcher.zoom.fraction();
        let scale = wanted.min((pixels / egui::Vec2::from(LEAST_SIZE)).min_elem()).max(0.25);
        let mut input = egui::RawInput {
            screen_rect: Some(Rect::from_min_size(egui::Pos2::ZERO, pixels / scale)),
            time: Some(self.started.elapsed().as_secs_f64()),
            max_texture_side: Some(4096),
            predicted_dt: 1.0 / 60.0,
            events: std::mem::take(&mut self.events),
            ..egui::RawInput::default()
        };
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point = Some(scale);
        input
    }

    fn draw(&mut self) -> Fallible {
        let (start, mut input, was_playing) = (Instant::now(), self.input(), self.app.session.is_some());
        self.app.begin_frame();
        if was_playing && self.app.session.is_none() {
            self.steering.withhold();
            self.painter.window().raise();
            self.next_poll = start;
        }
        if !self.intents.is_empty() {
            // A pointer that lies still should not light a second widget.
            input.events.push(egui::Event::PointerGone);
        }
        self.kit.begin_frame(self.app.words.clone(), self.intents.pop_front());
        let mut output = self.kit.context.run_ui(input, |ui| self.frame.show(ui, &self.kit, &mut self.app));
        self.app.pressed.clear();
        self.app.inspections.end_frame();
        self.kit.end_frame();
        let is_full = self.app.settings.launcher.full_screen;
        if std::mem::replace(&mut self.is_full_screen, is_full) != is_full {
            // A desktop may refuse, and then nothing changes.
            _ = self.painter.window().set_fullscreen(is_full);
        }
        events::obey(&output.platform_output, self.painter.window(), output.pixels_per_point);
        let screen = tracing::enabled!(tracing::Level::DEBUG).then(|| self.kit.describe(&output.shapes));
        self.kit.context.tessellation_options_mut(|options| options.feathering = !self.painter.is_software());
        let triangles = self.kit.context.tessellate(output.shapes, output.pixels_per_point);
        let laid_out = start.elapsed();
        self.painter.draw(&mut output.textures_delta, &triangles, output.pixels_per_point, theme::BACKGROUND)?;
        tracing::trace!("frame {} {}", laid_out.as_micros(), (start.elapsed() - laid_out).as_micros());

        let asked = output.viewport_output.get(&ViewportId::ROOT).map_or(FOREVER, |it| it.repaint_delay.min(FOREVER));
        (self.last_frame, self.next_frame) = (start, if self.intents.is_empty() { start + asked } else { start });
        if let Some(screen) = screen.filter(|screen| *screen != self.screen) {
            tracing::debug!("screen {screen}");
            self.screen = screen;
        }
        Ok(())
    }
}
