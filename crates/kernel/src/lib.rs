//! The guest's process: linker, threads, synchronisation, events, time and files.
//!
//! The system libraries are thin fronts over this crate. A function there asks for `&Process`, `&Thread`, or state of
//! its own that [`library_state!`] declares. One that blocks does so through [`Monitor`] or [`Thread::sleep`], so that
//! signals reach the thread and a hang report knows what it waits for.

mod clock;
mod debugger;
mod diagnosis;
mod equeue;
pub mod files;
mod handles;
mod heap;
pub mod linker;
mod os;
mod process;
pub mod signal;
mod start;
mod supervisor;
pub mod sync;
pub mod thread;
mod timers;

pub use clock::{Clock, ClockId, Timespec};
pub use debugger::{Debugger, Resumption, Stop};
pub use diagnosis::{AwaitGpu, StackAt, Tracing, Warning};
pub use equeue::{EqueueHandle, Event, EventFlags, EventKey, EventQueue, Filter};
pub use handles::Handles;
pub use heap::SystemHeap;
pub use process::{Config, CreateError, Ending, Process};
pub use setebos_cpu::{FloatControl, call as call_guest, lend as lend_to_guest};
pub use sync::{Monitor, Wait};
pub use thread::Thread;
pub use timers::{TimerId, Timers};

/// Declares a library's state. System functions can then take `&Type`, which is made on first use: by `Default`, or
/// by a function of the `&'static Process`.
#[macro_export]
macro_rules! library_state {
    ($type:ty) => {
        $crate::library_state!($type, |_| <$type>::default());
    };
    ($type:ty, $make:expr) => {
        impl ::setebos_abi::Ambient for $type {
            #[inline]
            fn get() -> &'static Self {
                static STATE: ::std::sync::OnceLock<$type> = ::std::sync::OnceLock::new();
                STATE.get_or_init(|| {
                    let make: fn(&'static $crate::Process) -> $type = $make;
                    make(<$crate::Process as ::setebos_abi::Ambient>::get())
                })
            }
        }
    };
}
