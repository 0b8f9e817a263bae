//! Two of the TEB's thread-local slots, at offsets that code can have built in.

use std::arch::asm;
use std::io;

use windows_sys::Win32::System::Threading::{TlsAlloc, TlsFree};

use crate::Context;

/// The last two of the 64 slots that are in the TEB itself. Windows hands out the lowest first.
const INDEXES: [u32; 2] = [62, 63];
const FIRST_SLOT: u32 = 0x1480;

/// Where, from GS, guest code finds the address of its thread block.
pub const THREAD_POINTER: u32 = FIRST_SLOT + 8 * INDEXES[0];
pub const CONTEXT_SLOT: u32 = FIRST_SLOT + 8 * INDEXES[1];

/// Takes every free slot up to ours, and gives the others back.
pub fn claim() -> io::Result<()> {
    let mut taken = Vec::new();
    while taken.last().is_none_or(|&index| index < INDEXES[1]) {
        // SAFETY: this has no preconditions. It fails with the highest number.
        taken.push(unsafe { TlsAlloc() });
    }
    // SAFETY: the slots are ours, and unused.
    taken.iter().filter(|index| !INDEXES.contains(index)).for_each(|&index| _ = unsafe { TlsFree(index) });
    if INDEXES.iter().all(|index| taken.contains(index)) {
        Ok(())
    } else {
        Err(io::Error::other("libraries that were loaded into this process have taken its thread-local slots"))
    }
}

/// A word of the calling thread's TEB.
#[inline(always)]
pub fn read<const OFFSET: u32>() -> u64 {
    let word;
    // SAFETY: every offset that is used lies in the TEB.
    unsafe { asm!("mov {}, gs:[{}]", out(reg) word, const OFFSET, options(nostack, readonly, preserves_flags)) };
    word
}

/// # Safety
/// The word must be ours to change.
pub unsafe fn write<const OFFSET: u32>(word: u64) {
    // SAFETY: the caller answers for the word.
    unsafe { asm!("mov gs:[{}], {}", const OFFSET, in(reg) word, options(nostack, preserves_flags)) };
}

/// The calling thread's context. It is read afresh each time, which a Rust thread-local does not promise.
#[inline(always)]
pub fn current() -> *const Context {
    std::ptr::with_exposed_provenance(read::<CONTEXT_SLOT>() as usize)
}
