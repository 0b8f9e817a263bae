//! The dynamic linker: finds, maps, patches, relocates and starts modules.
//!
//! A graph is loaded in two passes, so that cycles need no order: every module is mapped and publishes its exports,
//! and only then is any relocated. Loading runs no guest code. Starting does, with no lock held.

mod graph;
mod image;
mod life;
mod module;
mod relocate;
mod search;
mod shortcut;
mod system;
mod tls;
mod unwind;

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use setebos_abi::{Errno, GuestAddr};
use setebos_cpu::Extensions;
use setebos_memory::AddressSpace;

pub use self::life::ArgumentBlock;
pub use self::module::{Import, LoadedModule, ModuleHandle, Provider, Segment};
pub use self::shortcut::{SHORTCUTS, Shortcut};
pub use self::system::SystemExports;
pub(crate) use self::unwind::StackFrame;
pub use self::unwind::UnwindTables;
use crate::files::GuestPath;

/// The largest module that is read, in bytes.
pub const MAX_MODULE_SIZE: u64 = 4 << 30;

/// Why a module could not be loaded.
#[derive(Debug, thiserror::Error)]
#[error("{path} {cause}")]
pub struct LoadError {
    /// The module's file.
    pub path: GuestPath,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a module. Each message completes a sentence that starts with its name.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// Its file cannot be read.
    #[error("cannot be read: {0}")]
    Unreadable(Errno),
    /// Its file is refused.
    #[error(transparent)]
    Format(#[from] setebos_elf::Error),
    /// It is a PRX where an executable is wanted, or the other way round.
    #[error("is {0}")]
    WrongKind(&'static str),
    /// There is no room for it.
    #[error("does not fit: {0}")]
    NoRoom(&'static str),
}

impl From<&LoadError> for Errno {
    fn from(error: &LoadError) -> Self {
        match error.cause {
            Cause::Unreadable(errno) => errno,
            Cause::Format(_) | Cause::WrongKind(_) => Self::ENOEXEC,
            Cause::NoRoom(_) => Self::ENOMEM,
        }
    }
}

/// The process's modules.
pub struct Linker {
    memory: &'static AddressSpace,
    emulated: Extensions,
    system: SystemExports,
    /// In the order in which they were mapped. Only a holder of `loading` changes it.
    modules: RwLock<Vec<Arc<LoadedModule>>>,
    loading: Mutex<()>,
    tls: Mutex<tls::Layout>,
}

impl Linker {
    pub(crate) fn new(memory: &'static AddressSpace, emulated: Extensions) -> Self {
        let system = SystemExports::new(memory);
        Self { memory, emulated, system, modules: RwLock::default(), loading: Mutex::new(()), tls: Mutex::default() }
    }

    /// Our own libraries.
    pub fn system(&self) -> &SystemExports {
        &self.system
    }

    /// Every module, in the order in which they were mapped.
    pub fn modules(&self) -> Vec<Arc<LoadedModule>> {
        self.modules.read_recursive().clone()
    }

    fn find(&self, wanted: impl Fn(&LoadedModule) -> bool) -> Option<Arc<LoadedModule>> {
        self.modules.read_recursive().iter().find(|module| wanted(module)).cloned()
    }

    /// The title's executable.
    pub fn executable(&self) -> Option<Arc<LoadedModule>> {
        self.module(ModuleHandle::EXECUTABLE)
    }

    /// The module that a handle names.
    pub fn module(&self, handle: ModuleHandle) -> Option<Arc<LoadedModule>> {
        self.find(|module| module.handle == handle)
    }

    /// The module that holds an address.
    pub fn module_at(&self, address: GuestAddr) -> Option<Arc<LoadedModule>> {
        self.find(|module| module.range.contains(&address))
    }

    /// The bytes that a new thread needs below its thread pointer, and their alignment.
    pub(crate) fn tls_room(&self) -> (u64, u64) {
        self.tls.lock().freeze()
    }
}
