//! A thread's control block and its thread-local variables, laid out as variant II.
//!
//! ```text
//! | room for later modules | modules' variables | control block | thread object | shortcuts' area | module vector |
//!                                               ^ fs:0
//! ```
//!
//! Every module has a fixed offset from the thread pointer, even one that is loaded while threads run.

use setebos_abi::{Ambient, BadAddress, GuestAddr, KernelResult, PAGE_SIZE, Ptr};
use setebos_memory::{AddressSpace, Place, Request, Usage};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{Thread, ThreadHandle, ThreadId};
use crate::Process;

const SELF: u64 = 0;
const VECTOR_POINTER: u64 = 0x08;
const THREAD: u64 = 0x10;
const CANARY: u64 = 0x28;
const ERRNO: u64 = 0x80;
pub(crate) const OBJECT: u64 = 0x100;
/// A generation, the highest module id, and then each module's variables from id 1.
const VECTOR: u64 = 0x1000;

/// The most modules with thread-local variables that can be loaded at once.
pub const MAX_TLS_MODULES: u64 = (PAGE_SIZE - VECTOR) / 8 - 2;

/// What `__tls_get_addr` takes.
#[derive(Debug, Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct TlsIndex {
    module: u64,
    offset: u64,
}

/// One module's thread-local variables.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TlsModule {
    pub id: u64,
    /// How far below the thread pointer they start.
    pub offset: u64,
    pub size: u64,
    pub template: GuestAddr,
    pub template_size: u64,
}

pub(crate) struct ThreadBlock {
    low: GuestAddr,
    pub pointer: GuestAddr,
}

impl ThreadBlock {
    /// Maps a block with `room` bytes for variables, a multiple of `align`.
    pub fn map(memory: &AddressSpace, id: ThreadId, room: u64, align: u64) -> KernelResult<Self> {
        let request = Request { align, ..Request::new(Place::System, room + PAGE_SIZE, "thread") };
        let low = memory.map(request, Usage::System)?;
        let block = Self { low, pointer: low + room };
        let canary = Process::get().threads().canary();
        let (pointer, vector, object) = (block.pointer.0, (block.pointer + VECTOR).0, block.handle().0.0);
        let words = [(SELF, pointer), (VECTOR_POINTER, vector), (THREAD, object), (CANARY, canary)];
        // FreeBSD's thread object starts with the id, and some run-times read it from there.
        let more = [(OBJECT, id.0.into()), (VECTOR, 1), (VECTOR + 8, MAX_TLS_MODULES)];
        words.into_iter().chain(more).try_for_each(|(offset, word)| Ptr::new(block.pointer + offset).write(word))?;
        Ok(block)
    }

    pub fn unmap(&self, memory: &AddressSpace) {
        // At worst the addresses stay taken.
        let _ = memory.unmap(self.low, self.pointer - self.low + PAGE_SIZE);
    }

    #[inline]
    pub fn handle(&self) -> ThreadHandle {
        ThreadHandle(self.pointer + OBJECT)
    }

    #[inline]
    pub fn errno(&self) -> Ptr<i32> {
        Ptr::new(self.pointer + ERRNO)
    }

    #[inline]
    fn slot(&self, module: u64) -> Ptr<GuestAddr> {
        Ptr::new(self.pointer + VECTOR).at(module.wrapping_add(1))
    }

    /// Gives a module's variables their first values. With `reused`, the bytes may not be zero.
    pub fn initialise(&self, memory: &AddressSpace, module: &TlsModule, reused: bool) -> Result<(), BadAddress> {
        let variables = Ptr::<u8>::new(self.pointer - module.offset);
        if reused {
            variables.bytes_mut(module.size)?.fill(0);
        }
        memory.peek(module.template, variables.bytes_mut(module.template_size)?)?;
        self.slot(module.id).write(variables.addr())
    }
}

impl Thread {
    /// Where one of this thread's variables is.
    #[inline]
    pub fn tls_address(&self, index: TlsIndex) -> Result<GuestAddr, BadAddress> {
        Ok(self.block.slot(index.module).read()? + index.offset)
    }
}
