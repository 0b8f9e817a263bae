//! Starts, stops and unloads modules.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult};

use super::{Linker, LoadedModule, ModuleHandle};
use crate::start::call_each;
use crate::thread::ThreadId;
use crate::{Process, Stop, Thread, Wait, call_guest};

const PREINIT: usize = 0;
const INIT: usize = 1;
const FINI: usize = 2;

#[derive(Default)]
pub(super) struct Life {
    stage: Stage,
    /// Loads that the title has not matched with an unload.
    opened: u32,
    /// Destructors of thread-local objects that have yet to run in it.
    pins: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Mapped,
    Starting(ThreadId),
    Started,
}

/// The size and address of the block that a module is started or stopped with.
pub type ArgumentBlock = (u64, GuestAddr);

const NO_ARGUMENTS: ArgumentBlock = (0, GuestAddr::NULL);

impl LoadedModule {
    /// Runs its start-up code unless that has been done, and returns what that returned.
    fn start(&self, (size, block): ArgumentBlock) -> Option<i32> {
        let thread = Thread::get();
        let id = thread.id();
        let claimed =
            self.life.wait(thread, &Wait::new("the start of module").named(&self.name), move |life| match life.stage {
                Stage::Mapped => Some(std::mem::replace(&mut life.stage, Stage::Starting(id)) == Stage::Mapped),
                Stage::Starting(starter) if starter != id => None,
                _ => Some(false),
            });
        (claimed == Ok(true)).then(|| {
            // A module's `DT_INIT` runs its constructors itself.
            let result = self.init.map(|init| call_guest(init, &[size, block.0, 0]) as i32);
            if result.is_none() {
                call_each(self.array(INIT).into_iter(), &[]);
            }
            self.life.update(|life| life.stage = Stage::Started);
            result.unwrap_or(0)
        })
    }

    fn stop(&self, (size, block): ArgumentBlock) -> i32 {
        if self.life.update(|life| std::mem::take(&mut life.stage)) == Stage::Mapped {
            return 0;
        }
        self.fini.map(|fini| call_guest(fini, &[size, block.0, 0]) as i32).unwrap_or_else(|| {
            call_each(self.array(FINI).into_iter().rev(), &[]);
            0
        })
    }

    /// Keeps it loaded for a destructor that will run later, or with `-1` lets it go.
    pub fn pin(&self, change: i32) {
        self.life.update(|life| life.pins = life.pins.saturating_add_signed(change));
    }
}

impl Linker {
    /// The modules that start with `root`, providers first and the C library before all.
    pub fn start_order(&self, root: &Arc<LoadedModule>) -> Vec<Arc<LoadedModule>> {
        self.closure(root, |module| !module.deferred.load(Ordering::Relaxed))
    }

    /// `root` and all that it needs through the modules that `follow` accepts, in the order in which they start.
    fn closure(&self, root: &Arc<LoadedModule>, follow: fn(&Arc<LoadedModule>) -> bool) -> Vec<Arc<LoadedModule>> {
        let (mut order, mut seen) = (Vec::new(), vec![root.handle]);
        let mut path = vec![(root.clone(), root.needs().into_iter())];
        while let Some((_, needs)) = path.last_mut() {
            match needs.find(|handle| !seen.contains(handle)) {
                Some(handle) => {
                    seen.push(handle);
                    path.extend(
                        self.module(handle).filter(follow).map(|module| (module.clone(), module.needs().into_iter())),
                    );
                }
                None => order.extend(path.pop().map(|(module, _)| module)),
            }
        }
        order.sort_by_key(|module| !module.aliases.iter().any(|alias| alias == "libc"));
        order
    }

    fn start_needs(&self, root: &Arc<LoadedModule>) {
        for module in self.start_order(root) {
            if module.handle != root.handle {
                module.start(NO_ARGUMENTS);
            }
        }
    }

    /// Does all that comes before the executable's entry point. Its own `DT_INIT` is left to its start-up code.
    pub(crate) fn start_executable(&self, executable: &Arc<LoadedModule>) {
        executable.life.update(|life| life.opened += 1);
        call_each(executable.array(PREINIT).into_iter(), &[]);
        self.start_needs(executable);
    }

    /// Counts a load by the title, and starts the module after all that it needs. Returns what its start-up code
    /// returned, or `None` if it had been started.
    pub fn open(&self, module: &Arc<LoadedModule>, arguments: ArgumentBlock) -> Option<i32> {
        module.life.update(|life| life.opened += 1);
        Process::get().debugger().in_call(Some(Stop::ModulesChanged));
        self.start_needs(module);
        module.start(arguments)
    }

    /// Counts an unload. The module, and any that only it needed, is stopped and unmapped once nothing holds it.
    /// Returns what its clean-up code returned, or 0 if that did not run.
    pub fn close(&self, handle: ModuleHandle, arguments: ArgumentBlock) -> KernelResult<i32> {
        let root = self.module(handle).filter(|_| handle != ModuleHandle::EXECUTABLE).ok_or(Errno::ESRCH)?;
        root.life.update(|life| life.opened = life.opened.saturating_sub(1));
        let unwanted = || {
            let held =
                self.modules().into_iter().filter(|module| module.life.read(|life| life.opened + life.pins != 0));
            let wanted: Vec<_> =
                held.flat_map(|module| self.closure(&module, |_| true)).map(|module| module.handle).collect();
            self.closure(&root, |_| true).into_iter().rev().filter(move |module| !wanted.contains(&module.handle))
        };
        let mut result = 0;
        for module in unwanted() {
            if module.handle == handle {
                result = module.stop(arguments);
            } else {
                module.stop(NO_ARGUMENTS);
            }
        }
        // Clean-up code may have loaded one of them again, so they are worked out afresh.
        let loading = self.loading.lock();
        for module in unwanted().filter(|module| self.module(module.handle).is_some()) {
            self.modules.write().retain(|other| other.handle != module.handle);
            self.unmap(&module);
        }
        drop(loading);
        Process::get().debugger().in_call(Some(Stop::ModulesChanged));
        Ok(result)
    }
}
