//! Work on other threads. Each wakes the window when it has a result, so that nothing is polled.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, mpsc};

use parking_lot::{Condvar, Mutex};

use crate::shell::wake;

/// A slow drive holds up one of these, and not the rest.
const WORKERS: usize = 3;

/// One result that is on its way.
pub struct Task<T> {
    inbox: mpsc::Receiver<T>,
    result: Option<T>,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (outbox, inbox) = mpsc::channel();
        std::thread::spawn(move || outbox.send(work()).map(|()| wake()).is_ok());
        Self { inbox, result: None }
    }

    pub fn get(&mut self) -> Option<&T> {
        self.result = self.take();
        self.result.as_ref()
    }

    pub fn take(&mut self) -> Option<T> {
        self.result.take().or_else(|| self.inbox.try_recv().ok())
    }

    pub fn wait(mut self) -> Option<T> {
        self.result.take().or_else(|| self.inbox.recv().ok())
    }
}

struct Queue<K, V> {
    /// The last is the most urgent.
    waiting: Vec<K>,
    running: HashSet<K>,
    done: Vec<(K, V)>,
    is_closed: bool,
}

struct Entry<V> {
    value: V,
    is_stale: bool,
    /// The frame that last asked for it.
    used: u64,
}

/// Values that are made when a frame first asks for them. Those that the latest frame did not ask for are not begun.
pub struct Lazy<K, V> {
    shared: Arc<(Mutex<Queue<K, V>>, Condvar)>,
    entries: HashMap<K, Entry<V>>,
    wanted: Vec<K>,
    frame: u64,
    capacity: usize,
}

impl<K: Clone + Eq + Hash + Send + 'static, V: Send + 'static> Lazy<K, V> {
    pub fn new(capacity: usize, make: impl Fn(&K) -> V + Clone + Send + 'static) -> Self {
        let queue = Queue { waiting: Vec::new(), running: HashSet::new(), done: Vec::new(), is_closed: false };
        let shared = Arc::new((Mutex::new(queue), Condvar::new()));
        for _ in 0..WORKERS {
            let (shared, make) = (shared.clone(), make.clone());
            std::thread::spawn(move || {
                while let Some(key) = Self::next(&shared) {
                    let value = make(&key);
                    shared.0.lock().done.push((key, value));
                    wake();
                }
            });
        }
        Self { shared, entries: HashMap::new(), wanted: Vec::new(), frame: 0, capacity }
    }

    fn next((queue, changed): &(Mutex<Queue<K, V>>, Condvar)) -> Option<K> {
        let mut queue = queue.lock();
        changed.wait_while(&mut queue, |queue| queue.waiting.is_empty() && !queue.is_closed);
        queue.waiting.pop().inspect(|key| _ = queue.running.insert(key.clone()))
    }

    pub fn get(&mut self, key: &K) -> Option<&V> {
        let mut entry = self.entries.get_mut(key);
        if entry.as_ref().is_none_or(|entry| entry.is_stale) && !self.wanted.contains(key) {
            self.wanted.push(key.clone());
        }
        entry.iter_mut().for_each(|entry| entry.used = self.frame);
        entry.map(|entry| &entry.value)
    }

    /// Has each value made again when it is next asked for. The old one serves until then.
    pub fn refresh(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.is_stale = true);
    }

    /// Takes in the values that have been made, showing each to `arrived`.
    pub fn begin_frame(&mut self, mut arrived: impl FnMut(&K, &V)) {
        let mut queue = self.shared.0.lock();
        for (key, value) in std::mem::take(&mut queue.done) {
            queue.running.remove(&key);
            arrived(&key, &value);
            self.entries.insert(key, Entry { value, is_stale: false, used: self.frame });
        }
    }

    /// Orders what the frame asked for, and forgets what has been unused for longest.
    pub fn end_frame(&mut self) {
        let mut queue = self.shared.0.lock();
        queue.waiting = self.wanted.drain(..).rev().filter(|key| !queue.running.contains(key)).collect();
        if !queue.waiting.is_empty() {
            self.shared.1.notify_all();
        }
        if let Some(excess @ 1..) = self.entries.len().checked_sub(self.capacity) {
            let mut uses = Vec::from_iter(self.entries.values().map(|entry| entry.used));
            let oldest_kept = *uses.select_nth_unstable(excess).1;
            self.entries.retain(|_, entry| entry.used >= oldest_kept);
        }
        self.frame += 1;
    }
}

impl<K, V> Drop for Lazy<K, V> {
    fn drop(&mut self) {
        self.shared.0.lock().is_closed = true;
        self.shared.1.notify_all();
    }
}
