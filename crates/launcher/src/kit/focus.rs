//! Which widget the pad and the keyboard are on, and where each direction leads from it.
//!
//! A page is zones, one below the other: the tabs, a heading, a list that scrolls. Up and down stay within a zone for
//! as long as they can, since a list's hidden rows lie behind the zones around it.

use egui::{Id, Rect, Response, Sense, StrokeKind, Ui};

use super::theme::{ROUND, TEXT};
use super::{Device, Kit};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

/// What the player means, whichever device says it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Move(Direction),
    Next,
    Previous,
    NextTab,
    PreviousTab,
    Choose,
    Back,
    Clear,
    Search,
    Accept,
}

impl Intent {
    /// The moves that Page Up, Page Down or a trigger stands for.
    pub fn page(direction: Direction) -> Vec<Self> {
        vec![Self::Move(direction); 6]
    }
}

/// Where the player is in one page or dialog.
#[derive(Default)]
pub struct Place {
    pub serial: u64,
    key: Option<String>,
    /// Where that widget was last seen.
    rect: Option<Rect>,
    /// Whether it should be scrolled into view.
    is_new: bool,
    /// Until the player moves, the focus follows the page's choice, which may change as the page loads.
    is_chosen: bool,
}

impl Place {
    pub fn new(serial: u64) -> Self {
        Self { serial, ..Self::default() }
    }
}

pub struct Target {
    pub key: String,
    pub rect: Rect,
    zone: usize,
    is_visible: bool,
    is_preferred: bool,
}

#[derive(Default)]
pub struct Focus {
    pub intent: Option<Intent>,
    /// The widgets of the layer that has the input, in the order in which they were drawn.
    pub targets: Vec<Target>,
    pub reported: Option<String>,
    place: Place,
    is_active: bool,
    zone: usize,
    /// The first of the targets that are the view's own.
    content: usize,
    /// How many widgets have found that they have the focus.
    pub sightings: u64,
}

/// What has happened to a widget.
pub struct Hit {
    pub response: Response,
    pub has_focus: bool,
    pub chosen: bool,
}

/// The space between two spans, or 0 if they overlap.
fn gap(a: egui::Rangef, b: egui::Rangef) -> f32 {
    (a.min - b.max).max(b.min - a.max).max(0.0)
}

fn neighbour(targets: &[Target], from: usize, direction: Direction) -> Option<usize> {
    let Target { rect, zone, .. } = targets[from];
    let (all, is_forward) = (targets.iter().enumerate(), matches!(direction, Direction::Down | Direction::Right));
    let is_beyond = |own: egui::Rangef, other: egui::Rangef| {
        if is_forward { other.min > own.center() } else { other.max < own.center() }
    };
    if matches!(direction, Direction::Left | Direction::Right) {
        let in_row = all.filter(|(_, it)| it.zone == zone && gap(it.rect.y_range(), rect.y_range()) == 0.0);
        let beyond = in_row.filter(|(_, it)| is_beyond(rect.x_range(), it.rect.x_range()));
        return beyond.min_by_key(|(_, it)| gap(it.rect.x_range(), rect.x_range()) as i32).map(|it| it.0);
    }
    let is_candidate = |it: &Target| match it.zone == zone {
        true => is_beyond(rect.y_range(), it.rect.y_range()),
        false => it.is_visible && (it.zone > zone) == is_forward,
    };
    let distance = |it: &Target| {
        let (down, across) =
            (gap(it.rect.y_range(), rect.y_range()), gap(it.rect.x_range(), rect.x_range().shrink(12.0)));
        (it.zone.abs_diff(zone), !(it.is_preferred && it.zone != zone), down.round() as i32, across as i32)
    };
    all.filter(|(_, it)| is_candidate(it)).min_by_key(|(_, it)| distance(it)).map(|it| it.0)
}

impl Focus {
    /// The target that should have the focus in the next frame.
    fn next(&mut self) -> Option<usize> {
        let current = self.targets.iter().position(|it| Some(&it.key) == self.place.key.as_ref());
        let own = || self.targets.iter().enumerate().skip(self.content);
        let count = self.targets.len();
        let moved = match (current, self.intent) {
            (Some(from), Some(Intent::Move(direction))) => neighbour(&self.targets, from, direction),
            (Some(from), Some(Intent::Next)) => Some((from + 1) % count),
            (Some(from), Some(Intent::Previous)) => Some((from + count - 1) % count),
            _ => None,
        };
        self.place.is_chosen |= moved.is_some();
        let nearest = |old: Rect| own().min_by_key(|(_, it)| (it.rect.center().distance(old.center())) as i32);
        let first = own().find(|(_, it)| it.is_preferred).or(own().next());
        let kept = current.or(self.place.rect.and_then(nearest).map(|it| it.0)).filter(|_| self.place.is_chosen);
        moved.or(kept).or(first.map(|it| it.0)).or(self.targets.iter().position(|it| it.is_preferred))
    }
}

impl Kit {
    /// Draws a page or a dialog. Only one in a frame is active, and gets the input.
    pub fn layer(&self, place: &mut Place, is_active: bool, show: impl FnOnce()) {
        let mut focus = self.focus.borrow_mut();
        (focus.place, focus.is_active, focus.zone) = (std::mem::take(place), is_active, 0);
        focus.targets.clear();
        drop(focus);
        show();
        let mut focus = self.focus.borrow_mut();
        if let Some(index) = focus.next().filter(|_| is_active) {
            let Focus { targets, place, reported, .. } = &mut *focus;
            (place.rect, *reported) = (Some(targets[index].rect), Some(targets[index].key.clone()));
            if place.key != *reported {
                (place.key, place.is_new) = (reported.clone(), true);
                self.context.request_repaint();
            }
        }
        *place = std::mem::take(&mut focus.place);
    }

    /// What is drawn from now on is below all that was drawn before.
    pub fn next_zone(&self) {
        self.focus.borrow_mut().zone += 1;
    }

    /// What is drawn from now on is the view's own, where the focus starts.
    pub fn begin_content(&self) {
        let mut focus = self.focus.borrow_mut();
        focus.content = focus.targets.len();
    }

    /// The focus starts on the widget that was just drawn, and goes to it when it enters its zone.
    pub fn prefer_last(&self) {
        self.focus.borrow_mut().targets.last_mut().into_iter().for_each(|target| target.is_preferred = true);
    }

    pub fn focus_on(&self, key: &str) {
        let place = &mut self.focus.borrow_mut().place;
        (place.key, place.is_new, place.is_chosen) = (Some(key.into()), true, true);
        self.context.request_repaint();
    }

    /// Whether the player means this. Only the first to ask is told so.
    pub fn take(&self, intent: Intent) -> bool {
        let mut focus = self.focus.borrow_mut();
        let is_taken = focus.is_active && focus.intent.take_if(|it| *it == intent).is_some();
        if is_taken {
            focus.place.is_chosen = true;
            self.context.request_repaint();
        }
        is_taken
    }

    /// Like [`Self::take`], and offers it among the hints with a text.
    pub fn wants(&self, intent: Intent, hint: &'static str) -> bool {
        let mut hints = self.hints.borrow_mut();
        if self.focus.borrow().is_active && hints.iter().all(|(other, _)| *other != intent) {
            hints.push((intent, hint));
        }
        self.take(intent)
    }

    pub fn id(&self, key: &str) -> Id {
        Id::unique((self.focus.borrow().place.serial, key))
    }

    /// Makes an area something that the focus can be on, and that can be chosen.
    pub fn target(&self, ui: &Ui, rect: Rect, key: &str) -> Hit {
        let response = ui.interact(rect, self.id(key), Sense::CLICK);
        if response.clicked() || response.secondary_clicked() {
            self.focus_on(key);
        }
        let mut focus = self.focus.borrow_mut();
        let (zone, is_visible) =
            (focus.zone, ui.clip_rect().y_range().intersects(rect.y_range().shrink(8.0)) || focus.zone == 0);
        focus.targets.push(Target { key: key.into(), rect, zone, is_visible, is_preferred: false });
        let is_current = focus.place.key.as_deref() == Some(key);
        let has_focus = is_current && focus.is_active;
        focus.sightings += u64::from(is_current);
        if has_focus && std::mem::take(&mut focus.place.is_new) && self.device != Device::Mouse && zone > 0 {
            ui.scroll_to_rect(rect.expand2(egui::vec2(0.0, 56.0)), None);
        }
        drop(focus);
        Hit { chosen: response.clicked() || has_focus && self.take(Intent::Choose), has_focus, response }
    }

    /// Shows that a widget has the focus, unless the player is using the mouse.
    pub fn ring(&self, ui: &Ui, hit: &Hit) {
        if hit.has_focus && self.device != Device::Mouse {
            ui.painter().rect_stroke(hit.response.rect.expand(2.0), ROUND + 2.0, (2.0, TEXT), StrokeKind::Outside);
        }
    }
}

#[cfg(test)]
mod tests {
    use egui::{pos2, vec2};

    use super::Direction::*;
    use super::*;

    #[test]
    fn a_list_keeps_the_focus_until_its_hidden_rows_run_out() {
        let target = |zone, x, y, is_visible, is_preferred| Target {
            key: String::new(),
            rect: Rect::from_min_size(pos2(x, y), vec2(90.0, 40.0)),
            zone,
            is_visible,
            is_preferred,
        };
        let tabs = [target(0, 0.0, 0.0, true, false), target(0, 100.0, 0.0, true, true)];
        let list =
            [(0.0, -50.0), (0.0, 100.0), (100.0, 100.0), (0.0, 150.0)].map(|(x, y)| target(1, x, y, y > 0.0, false));
        let all = Vec::from_iter(tabs.into_iter().chain(list));
        let moves = [(3, Up), (2, Up), (0, Down), (3, Right), (4, Down), (5, Right), (5, Down)];
        let expected = [Some(2), Some(1), Some(3), Some(4), Some(5), None, None];
        assert_eq!(moves.map(|(from, direction)| neighbour(&all, from, direction)), expected);
    }
}
