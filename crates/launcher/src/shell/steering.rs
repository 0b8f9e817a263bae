//! Turns any player's pad into intents. A profile does not change these.

use std::time::{Duration, Instant};

use setebos_host::Seats;
use setebos_host::controls::Control;

use crate::app::Takes;
use crate::kit::{Direction, Intent};

const REPEAT_DELAY: Duration = Duration::from_millis(400);
const REPEAT_INTERVAL: Duration = Duration::from_millis(80);
const LONG_PRESS: Duration = Duration::from_millis(700);
/// A pad that has just been opened takes a moment to say what is held.
const SETTLING: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Steering {
    held: Vec<Control>,
    /// The part that was pressed last, and when it next acts.
    timer: Option<(Control, Instant)>,
    /// Presses before this are ignored.
    deaf_until: Option<Instant>,
}

fn intents(part: Control) -> Vec<Intent> {
    vec![match part {
        Control::Up | Control::LeftStickUp => Intent::Move(Direction::Up),
        Control::Down | Control::LeftStickDown => Intent::Move(Direction::Down),
        Control::Left | Control::LeftStickLeft => Intent::Move(Direction::Left),
        Control::Right | Control::LeftStickRight => Intent::Move(Direction::Right),
        Control::L2 => return Intent::page(Direction::Up),
        Control::R2 => return Intent::page(Direction::Down),
        Control::L1 => Intent::PreviousTab,
        Control::R1 => Intent::NextTab,
        Control::Cross => Intent::Choose,
        Control::Circle => Intent::Back,
        Control::Square => Intent::Clear,
        Control::Triangle => Intent::Search,
        Control::Options => Intent::Accept,
        _ => return Vec::new(),
    }]
}

impl Steering {
    /// Ignores what is still held from a game.
    pub fn withhold(&mut self) {
        self.deaf_until = Some(Instant::now() + SETTLING);
    }

    /// The parts that have been pressed since the last call, and what the player means.
    pub fn update(&mut self, seats: &Seats, takes: Takes) -> (Vec<Control>, Vec<Intent>) {
        let (now, held) =
            (Instant::now(), Vec::from_iter(seats.pads.iter().flatten().flat_map(|pad| pad.reading.held())));
        let before = std::mem::replace(&mut self.held, held);
        let is_deaf = self.deaf_until.is_some_and(|until| now < until);
        let pressed = Vec::from_iter(self.held.iter().copied().filter(|part| !before.contains(part) && !is_deaf));
        let steers = |part: &Control| match takes {
            Takes::Nothing => true,
            Takes::Pads => {
                matches!(part, Control::Cross | Control::Up | Control::Down | Control::Left | Control::Right)
            }
            Takes::Everything => false,
        };
        let mut meant = Vec::from_iter(pressed.iter().copied().filter(steers).flat_map(intents));
        for &part in &pressed {
            let repeats = steers(&part) && matches!(intents(part)[..], [Intent::Move(_)]);
            let is_long = takes == Takes::Pads && part == Control::Circle;
            self.timer = (repeats || is_long).then(|| (part, now + if is_long { LONG_PRESS } else { REPEAT_DELAY }));
        }
        if let Some((part, _)) = self.timer.take_if(|(part, due)| *due <= now || !self.held.contains(part))
            && self.held.contains(&part)
        {
            meant.extend(intents(part));
            self.timer = (part != Control::Circle).then_some((part, now + REPEAT_INTERVAL));
        }
        (pressed, meant)
    }
}
