//! The registers in a signal's context.

use libc::{c_int, ucontext_t};
use setebos_abi::GuestAddr;

use crate::Registers;

/// Where Linux keeps each register, by the register's number.
const PLACES: [c_int; 16] = {
    use libc::*;
    [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15,
    ]
};

/// The size of the kernel's `ucontext`, which is a prefix of the C library's.
const CONTEXT_SIZE: usize = 304;
/// Offsets into the `xsave` area: the vectors, the kernel's note of the area's size, and the bits of what it holds.
const XMM: usize = 160;
const EXTENDED_SIZE: usize = 468;
const COMPONENTS: usize = 512;
const SSE_COMPONENT: u64 = 2;

/// The state that a thread gets when a signal handler returns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Machine(*mut ucontext_t);

impl Machine {
    /// # Safety
    /// `context` must be a handler's third argument, and the value must not outlive the handler.
    pub unsafe fn new(context: *mut libc::c_void) -> Self {
        Self(context.cast())
    }

    pub fn get(self, place: c_int) -> u64 {
        // SAFETY: the context is valid, by `new` or `copy_below`.
        unsafe { (*self.0).uc_mcontext.gregs[place as usize] as u64 }
    }

    pub fn set(self, place: c_int, value: u64) {
        // SAFETY: as in `get`.
        unsafe { (*self.0).uc_mcontext.gregs[place as usize] = value as i64 };
    }

    fn vectors<T>(self, offset: usize) -> *mut T {
        // SAFETY: as in `get`.
        unsafe { (*self.0).uc_mcontext.fpregs }.wrapping_byte_add(offset).cast()
    }

    pub fn registers(self) -> Registers {
        // SAFETY: a host with AVX2 always gives a whole `xsave` area. Vectors that it leaves out are zero.
        let xmm =
            unsafe { if *self.vectors::<u64>(COMPONENTS) & SSE_COMPONENT == 0 { [0; 16] } else { *self.vectors(XMM) } };
        let (rip, flags) = (GuestAddr(self.get(libc::REG_RIP)), self.get(libc::REG_EFL));
        Registers { gpr: PLACES.map(|place| self.get(place)), rip, flags, xmm }
    }

    pub fn set_registers(self, registers: &Registers) {
        PLACES.into_iter().zip(registers.gpr).for_each(|(place, value)| self.set(place, value));
        self.set(libc::REG_RIP, registers.rip.0);
        self.set(libc::REG_EFL, registers.flags);
        // SAFETY: as in `registers`.
        unsafe {
            *self.vectors(XMM) = registers.xmm;
            *self.vectors::<u64>(COMPONENTS) |= SSE_COMPONENT;
        }
    }

    /// Copies the state to just below `top`, where `rt_sigreturn` can resume from it once the handler is gone.
    ///
    /// # Safety
    /// The memory below `top` must be unused stack, and stay so while the copy is needed.
    pub unsafe fn copy_below(self, top: *mut u8) -> Self {
        // SAFETY: the kernel gives the area's size, which is a few KiB; the caller answers for the destination.
        unsafe {
            let size = *self.vectors::<u32>(EXTENDED_SIZE) as usize;
            let vectors = top.sub(size).map_addr(|address| address & !63);
            vectors.copy_from_nonoverlapping(self.vectors(0), size);
            let context = vectors.sub(size_of::<ucontext_t>().next_multiple_of(64));
            context.copy_from_nonoverlapping(self.0.cast(), CONTEXT_SIZE);
            (*context.cast::<ucontext_t>()).uc_mcontext.fpregs = vectors.cast();
            Self(context.cast())
        }
    }

    pub fn address(self) -> u64 {
        self.0.expose_provenance() as u64
    }
}
