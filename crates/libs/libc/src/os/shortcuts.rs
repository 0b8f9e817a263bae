//! [Shortcuts](Shortcut) for the functions whose usual work costs less than the way into a system library.
//!
//! A shortcut leaves every pointer that cannot be the guest's to the function itself, which reports it.

use setebos_abi::GuestAddr;
use setebos_kernel::linker::Shortcut;
use setebos_kernel::shortcuts;

use crate::heap::header::{GRAIN, State};
use crate::heap::small::{BATCH_BYTES, Cache, LARGEST, List};

std::arch::global_asm!(
    include_str!("shortcuts.s"),
    thread = const Shortcut::THREAD_POINTER,
    lowest = const GuestAddr::LOWEST.0,
    lists = const Shortcut::THREAD_AREA,
    is_open = const Shortcut::THREAD_AREA + std::mem::offset_of!(Cache, is_open) as u64,
    largest = const LARGEST,
    batch = const BATCH_BYTES,
    used = const State::Small as u64,
    unused = const State::SmallFree as u64,
);

// The assembly finds a size's list at half of the size, less one list.
const _: () = assert!(GRAIN == 32 && size_of::<List>() == 16);

shortcuts! {
    SETEBOS_MALLOC: "malloc" "_Znwm" "_Znam";
    SETEBOS_REALLOC: "realloc";
    SETEBOS_FREE: "free" "_ZdlPv" "_ZdlPvm" "_ZdaPv" "_ZdaPvm";
    SETEBOS_MEMMOVE: "memmove" "memcpy";
    SETEBOS_MEMCMP: "memcmp" "bcmp";
    SETEBOS_MEMCHR: "memchr";
    SETEBOS_STRLEN: "strlen";
    SETEBOS_STRCHR: "strchr";
    SETEBOS_STRCMP: "strcmp" "strcoll";
    SETEBOS_SETJMP: "setjmp" "_setjmp" "sigsetjmp";
    SETEBOS_LONGJMP: "longjmp" "_longjmp" "siglongjmp";
}
