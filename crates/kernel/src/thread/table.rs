//! All the threads of the process.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::{Mutex, RwLock};
use setebos_abi::{Ambient, BadAddress, Errno, KernelResult};

use super::keys::Keys;
use super::{Thread, ThreadHandle, ThreadId, TlsModule};
use crate::{Ending, Process};

/// FreeBSD numbers threads from above the highest process id.
const FIRST_ID: u32 = 100_001;
const IDS: u32 = 1 << 29;

/// The threads that run, or have ended and are yet to be joined.
pub struct Threads {
    pub(super) table: RwLock<Table>,
    pub(super) keys: Keys,
    pub(super) exit_hooks: Mutex<Vec<fn()>>,
    issued: AtomicU32,
    canary: u64,
}

#[derive(Default)]
pub(super) struct Table {
    pub threads: BTreeMap<ThreadHandle, Arc<Thread>>,
    pub tls: Vec<TlsModule>,
}

impl Default for Threads {
    fn default() -> Self {
        Self {
            table: RwLock::default(),
            keys: Keys::default(),
            exit_hooks: Mutex::default(),
            issued: AtomicU32::new(0),
            canary: getrandom::u64().unwrap_or(0x5e7e_b055_c0ff_ee00),
        }
    }
}

impl Threads {
    /// The value that guards stack frames.
    pub fn canary(&self) -> u64 {
        self.canary
    }

    pub(super) fn next_id(&self) -> ThreadId {
        ThreadId(FIRST_ID + self.issued.fetch_add(1, Ordering::Relaxed) % IDS)
    }

    /// The thread that a handle names.
    pub fn get(&self, handle: ThreadHandle) -> KernelResult<Arc<Thread>> {
        let missing = if handle.0.is_null() { Errno::EINVAL } else { Errno::ESRCH };
        self.table.read().threads.get(&handle).cloned().ok_or(missing)
    }

    /// The thread with a number.
    pub fn with_id(&self, id: ThreadId) -> Option<Arc<Thread>> {
        self.table.read().threads.values().find(|thread| thread.id == id).cloned()
    }

    /// The threads that have not ended, oldest first.
    pub fn running(&self) -> Vec<Arc<Thread>> {
        let mut threads: Vec<_> = self.table.read().threads.values().cloned().collect();
        threads.retain(|thread| !thread.has_ended());
        threads.sort_by_key(|thread| thread.id);
        threads
    }

    /// Has `hook` run on every thread that ends, before the destructors of its keys. It may call the guest.
    pub fn at_exit(&self, hook: fn()) {
        self.exit_hooks.lock().push(hook);
    }

    /// Gives every thread, and those yet to be made, a module's variables.
    pub(crate) fn add_tls(&self, module: TlsModule) -> Result<(), BadAddress> {
        let mut table = self.table.write();
        table.tls.push(module);
        table.threads.values().try_for_each(|thread| thread.block.initialise(Process::get().memory(), &module, true))
    }

    pub(crate) fn remove_tls(&self, id: u64) {
        self.table.write().tls.retain(|module| module.id != id);
    }

    /// The process outlives its first thread, but not its last that does real work.
    pub(super) fn end_process_if_idle(&self) {
        let at_work = |thread: &Arc<Thread>| !thread.background.load(Ordering::SeqCst) && !thread.has_ended();
        let table = self.table.read();
        // The first thread is never background while it runs: a simple title plays its sound from there.
        let is_first = |thread: &Arc<Thread>| thread.id.0 == FIRST_ID && !thread.has_ended();
        if !table.threads.values().any(|thread| at_work(thread) || is_first(thread)) {
            Process::get().end(Ending::Exited(0));
        }
    }
}
