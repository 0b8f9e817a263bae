//! Non-local jumps. They leave the signal mask alone.

use setebos_abi::{Frame, Ptr, SavedRegisters, export};

use crate::LIBRARY;
use crate::error::Checked;

#[export(also = "_setjmp", also = "sigsetjmp")]
fn setjmp(frame: &mut Frame, buffer: Ptr<SavedRegisters>) -> Checked {
    buffer.write(frame.save()?)
}

#[export(also = "_longjmp", also = "siglongjmp")]
fn longjmp(frame: &mut Frame, buffer: Ptr<SavedRegisters>, value: i32) -> Checked<i32> {
    frame.restore(&buffer.read()?)?;
    Ok(if value == 0 { 1 } else { value })
}
