//! Guest code that answers a system function's usual case without leaving the guest.

use setebos_abi::linkme;

/// Every shortcut of the libraries that are linked in.
#[linkme::distributed_slice]
#[linkme(crate = linkme)]
pub static SHORTCUTS: [Shortcut];

/// Code that the linker puts just before a function's stub, unless calls are being traced.
///
/// It either returns as the function would, or runs off its end with the arguments as they were. To faults and signals
/// it is guest code, and its calls are not in a thread's history.
pub struct Shortcut {
    /// The functions that it serves.
    pub names: &'static [&'static str],
    /// Its instructions, which must work at any address.
    pub code: fn() -> &'static [u8],
}

impl Shortcut {
    /// Where, from GS, the thread pointer is.
    pub const THREAD_POINTER: u32 = setebos_cpu::THREAD_POINTER;

    /// Where, from the thread pointer, each thread has 1,024 bytes for shortcuts. They start as zeros.
    pub const THREAD_AREA: u64 = 0xc00;

    /// Where, from the thread pointer, the thread's id is.
    pub const THREAD_ID: u64 = crate::thread::OBJECT;

    pub(super) fn code_for(name: &str) -> &'static [u8] {
        SHORTCUTS.iter().find(|shortcut| shortcut.names.contains(&name)).map_or(&[], |shortcut| (shortcut.code)())
    }
}

/// Registers shortcuts that are written in assembly, each as its label and the names that it serves.
#[macro_export]
macro_rules! shortcuts {
    ($($label:ident: $($name:literal)+;)*) => {$(
        const _: () = {
            unsafe extern "C" {
                /// The length of the code, and then the code.
                static $label: u32;
            }

            #[::setebos_abi::linkme::distributed_slice($crate::linker::SHORTCUTS)]
            #[linkme(crate = ::setebos_abi::linkme)]
            static SHORTCUT: $crate::linker::Shortcut = $crate::linker::Shortcut {
                names: &[$($name),+],
                // SAFETY: the assembly puts that many constant bytes after the length.
                code: || unsafe { std::slice::from_raw_parts((&raw const $label).add(1).cast(), $label as usize) },
            };
        };
    )*};
}
