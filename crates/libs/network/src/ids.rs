//! Objects that a title knows by number.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI32, Ordering};

use parking_lot::Mutex;
use setebos_abi::{SceError, SceResult, word};

word! {
    /// Positive, and never shared by two objects, even of different kinds.
    pub struct Id(i32);
}

/// The live objects of one kind.
pub struct Ids<T = ()> {
    objects: Mutex<BTreeMap<Id, T>>,
    unknown: SceError,
}

impl<T> Ids<T> {
    /// `unknown` is the library's code for a number that is not one of them.
    pub const fn new(unknown: SceError) -> Self {
        Self { objects: Mutex::new(BTreeMap::new()), unknown }
    }

    pub fn insert(&self, object: T) -> Id {
        static LAST: AtomicI32 = AtomicI32::new(0);
        let id = Id((LAST.fetch_add(1, Ordering::Relaxed) & 0x3fff_ffff) + 1);
        self.objects.lock().insert(id, object);
        id
    }

    pub fn with<R>(&self, id: Id, work: impl FnOnce(&mut T) -> R) -> SceResult<R> {
        self.objects.lock().get_mut(&id).map(work).ok_or(self.unknown)
    }

    pub fn check(&self, id: Id) -> SceResult {
        self.with(id, |_| ())
    }

    pub fn remove(&self, id: Id) -> SceResult {
        self.objects.lock().remove(&id).map(drop).ok_or(self.unknown)
    }
}

impl Id {
    /// What a function returns when it succeeds and makes nothing.
    pub const NONE: Self = Self(0);
}
