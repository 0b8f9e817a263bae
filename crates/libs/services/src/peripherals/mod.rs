//! A USB keyboard and mouse: what the host reports of them, `libSceMouse`, and `libSceIme`'s keyboards.

pub(crate) mod keyboard;
mod mouse;

use std::collections::VecDeque;

use parking_lot::Mutex;

/// How many reports of each device wait for a title that is not reading.
const BACKLOG: usize = 64;

/// What a mouse has done since its last report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MouseReport {
    /// A bit for each button that is down: left, right, middle, back and forward.
    pub buttons: u32,
    /// Right and down.
    pub motion: [i32; 2],
    /// Away from the player, and right.
    pub wheel: [i32; 2],
}

/// What has happened to a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Stroke {
    Down,
    Repeat,
    Up,
}

/// One key's change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyReport {
    /// How it changed.
    pub stroke: Stroke,
    /// Its place, as USB numbers keys.
    pub usage: u16,
    /// What it types in the host's layout.
    pub character: Option<char>,
    /// As in a USB report: Ctrl, Shift, Alt and the system's key on the left, and then on the right.
    pub modifiers: u8,
    /// As in a USB report: Num Lock, Caps Lock and Scroll Lock.
    pub locks: u8,
}

/// A keyboard and a mouse that are plugged into the console. The host reports to it, and the title reads it.
#[derive(Debug, Default)]
pub struct Peripherals {
    mouse: Mutex<VecDeque<MouseReport>>,
    keys: Mutex<VecDeque<KeyReport>>,
}

fn push<T>(queue: &mut VecDeque<T>, report: T) {
    if queue.len() == BACKLOG {
        queue.pop_front();
    }
    queue.push_back(report);
}

impl Peripherals {
    /// Movements add up until a button changes, so a title that reads one report a frame does not fall behind.
    pub fn report_mouse(&self, report: MouseReport) {
        let add = |sum: [i32; 2], more: [i32; 2]| [0, 1].map(|axis| sum[axis].saturating_add(more[axis]));
        let mut queue = self.mouse.lock();
        match queue.back_mut().filter(|last| last.buttons == report.buttons) {
            Some(last) => (last.motion, last.wheel) = (add(last.motion, report.motion), add(last.wheel, report.wheel)),
            None => push(&mut queue, report),
        }
    }

    /// Passes on a key's change.
    pub fn report_key(&self, report: KeyReport) {
        push(&mut self.keys.lock(), report);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn movements_add_up_between_clicks() {
        let (devices, report) =
            (Peripherals::default(), |buttons, x| MouseReport { buttons, motion: [x, 0], wheel: [0; 2] });
        [report(0, 2), report(0, 3), report(1, 0), report(0, 1)].into_iter().for_each(|it| devices.report_mouse(it));
        assert_eq!(*devices.mouse.lock(), [report(0, 5), report(1, 0), report(0, 1)]);
    }
}
