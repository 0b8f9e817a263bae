//! Makes failures explain themselves. Nothing here follows a guest pointer without asking the address space first.

mod backtrace;
mod hang;
pub(crate) mod report;
mod trace;
mod warnings;

use setebos_abi::GuestAddr;
use setebos_memory::AddressSpace;

pub use self::hang::AwaitGpu;
pub(crate) use self::hang::watch_for_hangs;
pub use self::trace::{StackAt, Tracing};
pub use self::warnings::Warning;
pub(crate) use self::warnings::Warnings;

/// The C string at `address`, cut at `limit` bytes or at a gap. `None` if none of it is mapped.
pub(crate) fn peek_text(memory: &AddressSpace, address: GuestAddr, limit: usize) -> Option<String> {
    let mut bytes = vec![0; limit];
    if memory.peek(address, &mut bytes).is_err_and(|bad| bad.0 == address) {
        return None;
    }
    Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
}
