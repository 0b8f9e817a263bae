//! What depends on the host.

/// Ends the process, and runs no exit handler. A title's threads outlive [`run`](crate::run), perhaps inside the graphics
/// driver, and would crash if its state were destroyed beneath them.
pub fn exit(status: u8) -> ! {
    cfg_select! {
        windows => {
            use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
            // SAFETY: this has no preconditions.
            unsafe { TerminateProcess(GetCurrentProcess(), status.into()) };
            std::process::exit(status.into())
        }
        _ => {
            unsafe extern "C" {
                safe fn _exit(status: std::ffi::c_int) -> !;
            }
            _exit(status.into())
        }
    }
}
