//! What depends on the host.

/// Ends the process, and runs no library's code on the way.
#[cfg(unix)]
pub fn exit(status: u8) -> ! {
    unsafe extern "C" {
        safe fn _exit(status: std::ffi::c_int) -> !;
    }
    _exit(status.into())
}

/// Ends the process, and runs no library's code on the way.
#[cfg(windows)]
pub fn exit(status: u8) -> ! {
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
    // SAFETY: this has no preconditions.
    unsafe { TerminateProcess(GetCurrentProcess(), status.into()) };
    std::process::exit(status.into())
}
