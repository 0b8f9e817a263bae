//! What depends on the host: the assembly at the guest's borders, and the handling of faults.

cfg_select! {
    all(target_arch = "x86_64", target_os = "linux") => {
        mod borders;
        mod linux;
        mod x86;
        use {linux as host, x86 as processor};
    }
    all(target_arch = "x86_64", windows) => {
        mod borders;
        mod windows;
        mod x86;
        use {windows as host, x86 as processor};
    }
    _ => {
        mod unsupported;
        use {unsupported as borders, unsupported as host, unsupported as processor};
    }
}

pub(crate) use borders::enter;
pub use borders::{emulator, resume, thunk};
pub use host::{Attached, HostThread, THREAD_POINTER, allocate_stack, current, install};
pub use processor::{float_control, lacking_feature, missing_extensions, processor_id, set_float_control, time_stamp};

/// Whether GS can point to the guest's thread block. If not, it points to the host's, which has [`THREAD_POINTER`].
pub const LENDS_A_SEGMENT: bool = !cfg!(windows);
/// Whether a `syscall` instruction of the guest's can be made to trap.
pub const TRAPS_SYSTEM_CALLS: bool = !cfg!(windows);
/// Whether a fault leaves the bytes below the stack pointer alone.
pub const SPARES_THE_RED_ZONE: bool = !cfg!(windows);
