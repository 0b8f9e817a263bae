//! Thread-specific values.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use setebos_abi::{Ambient, Errno, GuestFn, KernelResult, word};

use super::{Thread, Threads};
use crate::{Process, call_guest};

/// How many times destructors run over values that other destructors have set.
const DESTRUCTOR_PASSES: usize = 4;

word! {
    /// A `pthread_key_t`. As in FreeBSD, it is never zero.
    pub struct Key(pub i32);
}

impl Key {
    #[inline]
    fn index(self) -> usize {
        (self.0 as usize).wrapping_sub(1)
    }
}

#[derive(Clone, Copy)]
struct Entry {
    /// Tells this key from an earlier one with the same number.
    serial: u64,
    destructor: GuestFn,
}

#[derive(Default)]
pub(super) struct Keys {
    entries: Mutex<Vec<Option<Entry>>>,
    /// Counts creations and deletions.
    changes: AtomicU64,
}

/// A thread's values, with its own copy of the keys, which it refreshes when they have changed.
#[derive(Default)]
struct Values {
    changes: u64,
    slots: Vec<(Option<Entry>, u64)>,
}

#[derive(Default)]
pub(super) struct Specifics(RefCell<Values>);

// SAFETY: `Thread::values` lets only the owning thread at the cell.
unsafe impl Sync for Specifics {}

impl Threads {
    /// Makes a key, whose value is null in every thread.
    pub fn create_key(&self, destructor: GuestFn) -> Key {
        let mut entries = self.keys.entries.lock();
        let index = entries.iter().position(Option::is_none).unwrap_or(entries.len());
        if index == entries.len() {
            entries.push(None);
        }
        entries[index] = Some(Entry { serial: self.keys.changes.fetch_add(1, Ordering::AcqRel), destructor });
        Key(index as i32 + 1)
    }

    /// Deletes a key. No destructor runs.
    pub fn delete_key(&self, key: Key) -> KernelResult {
        let mut entries = self.keys.entries.lock();
        entries.get_mut(key.index()).and_then(Option::take).ok_or(Errno::EINVAL)?;
        self.keys.changes.fetch_add(1, Ordering::AcqRel);
        Ok(())
    }
}

impl Values {
    #[cold]
    fn refresh(&mut self, keys: &Keys) {
        let entries = keys.entries.lock();
        self.changes = keys.changes.load(Ordering::Acquire);
        self.slots.resize(entries.len(), (None, 0));
        for (slot, &entry) in self.slots.iter_mut().zip(entries.iter()) {
            if slot.0.map(|known| known.serial) != entry.map(|entry| entry.serial) {
                *slot = (entry, 0);
            }
        }
    }
}

impl Thread {
    #[inline]
    fn values<R>(&self, visit: impl FnOnce(&mut [(Option<Entry>, u64)]) -> R) -> R {
        assert!(Self::current().is_some_and(|current| std::ptr::eq(current, self)), "a thread's values are its own");
        let (keys, mut values) = (&Process::get().threads().keys, self.specifics.0.borrow_mut());
        if values.changes != keys.changes.load(Ordering::Acquire) {
            values.refresh(keys);
        }
        visit(&mut values.slots)
    }

    /// The calling thread's value for a key, or 0.
    #[inline]
    pub fn specific(&self, key: Key) -> u64 {
        self.values(|slots| slots.get(key.index()).map_or(0, |slot| slot.1))
    }

    /// Sets the calling thread's value for a key.
    #[inline]
    pub fn set_specific(&self, key: Key, value: u64) -> KernelResult {
        self.values(|slots| slots.get_mut(key.index()).filter(|slot| slot.0.is_some()).map(|slot| slot.1 = value))
            .ok_or(Errno::EINVAL)
    }

    pub(super) fn run_key_destructors(&self) {
        for _ in 0..DESTRUCTOR_PASSES {
            for index in 0..self.values(|slots| slots.len()) {
                let due = self.values(|slots| {
                    let (entry, value) = &mut slots[index];
                    let destructor = (*entry)?.destructor;
                    (!destructor.is_null() && *value != 0).then(|| (destructor, std::mem::take(value)))
                });
                if let Some((destructor, value)) = due {
                    call_guest(destructor, &[value]);
                }
            }
        }
    }
}
