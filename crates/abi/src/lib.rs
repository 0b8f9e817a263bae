//! The guest's vocabulary: NIDs, error numbers, addresses, pointers and calls.
//!
//! A system function is declared once, with [`export`]:
//!
//! ```
//! use setebos_abi::{Errno, KernelResult, Out, export};
//!
//! const LIBRARY: &str = "libExample";
//!
//! /// Halves an even number.
//! #[export(also = "halve")]
//! fn sceExampleHalve(number: u32, out: Out<u32>) -> KernelResult {
//!     if number % 2 == 1 {
//!         return Err(Errno::EINVAL);
//!     }
//!     out.write(number / 2)
//! }
//! ```

mod address;
mod argument;
mod errno;
mod error;
mod export;
mod frame;
mod nid;
mod outcome;
mod pointer;
mod text;
mod varargs;
mod word;

pub use address::{GuestAddr, PAGE_SIZE, PhysAddr};
pub use argument::{Ambient, Argument, Arguments, Class, LongDouble};
pub use errno::Errno;
pub use error::{BadAddress, KernelResult, SceError, SceResult};
pub use export::{Body, Dialect, EXPORTS, Export, Kind, Parameter};
pub use frame::{Frame, SavedRegisters};
pub use nid::{InvalidNid, Nid};
pub use outcome::{Failure, Outcome, Pair, Return};
pub use pointer::{Out, Plain, Ptr};
pub use setebos_macros::export;
pub use text::Str;
pub use varargs::{VaList, VarArgs};
pub use word::{GuestFn, Word};

#[doc(hidden)]
pub use linkme;

/// Fails the build unless a guest structure has the size that the platform gives it.
#[macro_export]
macro_rules! assert_size {
    ($type:ty, $bytes:expr) => {
        const _: () = assert!(size_of::<$type>() == $bytes);
    };
}
