//! Windows's console window.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{ptr, thread};

use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE, STD_INPUT_HANDLE,
    STD_OUTPUT_HANDLE, SetConsoleCtrlHandler, SetStdHandle,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{MB_ICONERROR, MessageBoxW};
use windows_sys::core::{BOOL, w};

use crate::stop::INTERRUPTED;

/// Closes the console if it was opened for this process alone, as by a double click. An error is then shown in a box.
pub fn hidden_during(work: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
    let mut processes = [0; 2];
    // SAFETY: the list has the length that is given.
    if !io::stderr().is_terminal() || unsafe { GetConsoleProcessList(processes.as_mut_ptr(), 2) } != 1 {
        return work();
    }
    let streams = [(STD_INPUT_HANDLE, io::stdin().is_terminal()), (STD_OUTPUT_HANDLE, io::stdout().is_terminal())];
    // SAFETY: nothing holds the console's handles. They are forgotten, because files will be given their numbers.
    unsafe {
        for (stream, _) in streams.into_iter().chain([(STD_ERROR_HANDLE, true)]).filter(|it| it.1) {
            SetStdHandle(stream, ptr::null_mut());
        }
        FreeConsole();
    }
    work().inspect_err(|error| {
        let text = Vec::from_iter(format!("{error:#}\0").encode_utf16());
        // SAFETY: both texts end with a zero.
        unsafe { MessageBoxW(ptr::null_mut(), text.as_ptr(), w!("Setebos"), MB_ICONERROR) };
    })
}

/// Sets `stop` on Ctrl-C or Ctrl-Break, or when the console is closed.
pub fn listen(stop: &Arc<AtomicBool>) -> io::Result<()> {
    static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();

    /// Windows ends the process as soon as this returns from a closing, and otherwise allows it five seconds.
    extern "system" fn handle(event: u32) -> BOOL {
        let was_stopping = STOP.get().is_some_and(|stop| stop.swap(true, Ordering::Relaxed));
        match event {
            CTRL_C_EVENT if was_stopping => setebos_emulator::exit(INTERRUPTED),
            CTRL_C_EVENT | CTRL_BREAK_EVENT => 1,
            _ => loop {
                thread::park();
            },
        }
    }

    STOP.get_or_init(|| Arc::clone(stop));
    // SAFETY: the handler lasts as long as the process.
    if unsafe { SetConsoleCtrlHandler(Some(handle), 1) } == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
