//! The one process that a run of the emulator holds.

use std::any::{Any, TypeId};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, RwLock};
use rustc_hash::FxHashMap;
use setebos_abi::{Ambient, GuestAddr, KernelResult};
use setebos_cpu::{Extensions, Registers};
use setebos_elf::Param;
use setebos_memory::{AddressSpace, Budget, Place, Request, Usage};

use crate::diagnosis::{Warnings, report};
use crate::files::Files;
use crate::linker::Linker;
use crate::signal::{Signal, Signals};
use crate::thread::Threads;
use crate::{Clock, Debugger, EventQueue, Handles, SystemHeap, Timers, Tracing, Warning};

/// What a process is made from.
#[derive(Debug, Clone, Default)]
pub struct Config {
    /// The title's `argv`, its own name first.
    pub arguments: Vec<Vec<u8>>,
    /// What the title says about itself.
    pub param: Param,
    /// Instructions to emulate even if the host has them.
    pub emulate: Extensions,
    /// A folder in which the patcher keeps what it finds in large modules.
    pub patch_cache: Option<PathBuf>,
    /// Which system calls to print.
    pub tracing: Tracing,
    /// How far local time is ahead of UTC, in minutes. `None` takes the host's.
    pub utc_offset_minutes: Option<i32>,
}

/// How a process ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    /// The title exited with this status.
    Exited(i32),
    /// The title faulted. This is the report.
    Faulted(String),
}

/// Why a process could not be made.
#[derive(Debug, thiserror::Error)]
pub enum CreateError {
    /// There is no room for its addresses.
    #[error(transparent)]
    Memory(#[from] setebos_memory::SetupError),
    /// Its code cannot run here.
    #[error(transparent)]
    Cpu(#[from] setebos_cpu::SetupError),
    /// Guest addresses are host addresses, so a second title needs a second host process.
    #[error("this process already holds a title")]
    Exists,
}

/// A title, with all that the system keeps for it.
pub struct Process {
    config: Config,
    memory: &'static AddressSpace,
    heap: SystemHeap,
    clock: Clock,
    timers: Timers,
    files: Files,
    linker: Linker,
    threads: Threads,
    signals: Signals,
    equeues: Handles<EventQueue>,
    debugger: Debugger,
    warnings: Warnings,
    provided: RwLock<FxHashMap<TypeId, &'static (dyn Any + Send + Sync)>>,
    ending: Mutex<Option<Ending>>,
    ended: Condvar,
}

static PROCESS: OnceLock<Process> = OnceLock::new();

impl Ambient for Process {
    #[inline]
    fn get() -> &'static Self {
        PROCESS.get().expect("system functions run only in a process")
    }
}

macro_rules! parts {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&self) -> &$type {
            &self.$name
        }
    )*};
}

impl Process {
    /// Makes the process, with nothing mounted or loaded.
    pub fn create(config: Config) -> Result<&'static Self, CreateError> {
        let memory = AddressSpace::get()?;
        let process = Self {
            memory,
            heap: SystemHeap::new(memory),
            clock: Clock::new(config.utc_offset_minutes),
            timers: Timers::default(),
            files: Files::default(),
            linker: Linker::new(memory, config.emulate | Extensions::missing()),
            threads: Threads::default(),
            signals: Signals::default(),
            equeues: Handles::default(),
            debugger: Debugger::default(),
            warnings: Warnings::default(),
            provided: RwLock::default(),
            ending: Mutex::new(None),
            ended: Condvar::new(),
            config,
        };
        PROCESS.set(process).map_err(|_| CreateError::Exists)?;
        let process = Self::get();
        memory.set_budget(process.config.param.flexible_memory_size.map(Budget::with_flexible).unwrap_or_default());
        setebos_cpu::install(memory, process)?;
        setebos_cpu::set_tracing(process.config.tracing.is_on());
        Ok(process)
    }

    parts! {
        /// What it was made from.
        config: Config,
        /// Small allocations in guest memory, for the system's own objects.
        heap: SystemHeap,
        /// Its clocks.
        clock: Clock,
        /// Work that is due later.
        timers: Timers,
        /// Its mounts and descriptors.
        files: Files,
        /// Its modules.
        linker: Linker,
        /// Its threads.
        threads: Threads,
        /// Its signal handlers.
        signals: Signals,
        /// Its event queues.
        equeues: Handles<EventQueue>,
        /// The means to stop and step it.
        debugger: Debugger,
    }

    /// Its address space.
    #[inline]
    pub fn memory(&self) -> &'static AddressSpace {
        self.memory
    }

    /// Maps zeroed memory for a system library. It does not count against the title's budget.
    pub fn map_system(&self, size: u64, name: &str) -> KernelResult<GuestAddr> {
        self.memory.map(Request::new(Place::System, size, name), Usage::System)
    }

    /// Gives the libraries a device or a setting, by its type. Do so before the title needs it.
    pub fn provide<T: Any + Send + Sync>(&self, value: T) {
        self.provided.write().insert(TypeId::of::<T>(), Box::leak(Box::new(value)));
    }

    /// What [`Self::provide`] was given of this type.
    pub fn provided<T: Any + Send + Sync>(&self) -> Option<&'static T> {
        self.provided.read().get(&TypeId::of::<T>()).and_then(|&value| value.downcast_ref())
    }

    /// Counts something that the emulator got wrong or left out, and logs it the first time.
    pub fn warn(&self, name: &str, detail: impl std::fmt::Display) {
        self.warnings.count(name, &detail);
    }

    /// Every warning so far, by name.
    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings.list()
    }

    /// Ends the process, unless it has ended. Guest threads run on until the host process exits.
    pub fn end(&self, ending: Ending) {
        self.ending.lock().get_or_insert(ending);
        self.ended.notify_all();
    }

    /// Ends the process with a status, and stops the calling thread.
    pub fn exit(&self, status: i32) -> ! {
        self.end(Ending::Exited(status));
        halt()
    }

    /// Ends the process with a fault report about the calling thread, and stops that thread.
    pub fn abort(&self, reason: impl std::fmt::Display) -> ! {
        self.fail(Signal::ABORT, &reason, setebos_cpu::registers().as_ref())
    }

    pub(crate) fn fail(&self, signal: Signal, reason: &dyn std::fmt::Display, registers: Option<&Registers>) -> ! {
        let report = report::fault(self, reason, registers);
        registers.inspect(|registers| self.debugger.last_look(signal, registers));
        self.end(Ending::Faulted(report));
        halt()
    }

    /// How the process ended, if it does within `patience`.
    pub fn wait(&self, patience: Duration) -> Option<Ending> {
        let mut ending = self.ending.lock();
        self.ended.wait_while_for(&mut ending, |ending| ending.is_none(), patience);
        ending.clone()
    }
}

fn halt() -> ! {
    loop {
        std::thread::park();
    }
}
