//! Carries input and feedback between the host's thread and the title's.

use std::collections::VecDeque;
use std::mem::discriminant;

use parking_lot::Mutex;
use setebos_libs_services::MAX_USERS;
use setebos_libs_services::pad::{Feedback, PadState, Pads};

/// How many changes wait for a title that is not reading.
const BACKLOG: usize = 64;

#[derive(Default)]
struct Mailbox {
    changes: VecDeque<PadState>,
    /// The latest of each kind, and whether the pad has had it.
    feedback: Vec<(Feedback, bool)>,
}

/// One for each player.
#[derive(Default)]
pub struct Mailboxes([Mutex<Mailbox>; MAX_USERS]);

impl Mailboxes {
    pub fn post(&self, player: usize, state: PadState) {
        let changes = &mut self.0[player].lock().changes;
        if changes.len() == BACKLOG {
            changes.pop_front();
        }
        changes.push_back(state);
    }

    /// The feedback that is new, or else all that holds.
    pub fn feedback(&self, player: usize, all: bool) -> Vec<Feedback> {
        let feedback = &mut self.0[player].lock().feedback;
        feedback
            .iter_mut()
            .filter_map(|(it, is_old)| (!std::mem::replace(is_old, true) || all).then_some(*it))
            .collect()
    }
}

impl Pads for Mailboxes {
    fn changes(&self, player: usize) -> Vec<PadState> {
        self.0[player].lock().changes.drain(..).collect()
    }

    fn send(&self, player: usize, feedback: Feedback) {
        let latest = &mut self.0[player].lock().feedback;
        latest.retain(|(older, _)| discriminant(older) != discriminant(&feedback));
        latest.push((feedback, false));
    }
}
