//! `libSceAgc`: builds command buffers, and prepares shaders and register state for them.
//!
//! What the constructors write follows recordings of a console. Where none shows an argument's effect, it follows
//! KytyPS5.

mod buffer;
mod defaults;
mod draws;
mod flips;
mod flow;
mod forecast;
mod inferred;
mod linking;
mod patches;
mod shader;
mod sizes;
mod state;
mod sync;
mod transfers;

use std::sync::atomic::{AtomicU32, Ordering};

pub(crate) use flips::{WAIT_UNTIL_SAFE_DWORDS, wait_until_safe};
use setebos_abi::{Out, SceError, SceResult, export};
use setebos_kernel::Process;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::hardware::Hardware;

const LIBRARY: &str = "libSceAgc";

const INVALID_VERSION: SceError = SceError(0x8a6c_0004);
const INVALID_SHADER: SceError = SceError(0x8a6c_0005);
const INVALID_SHADER_HALVES: SceError = SceError(0x8a6c_0008);
const INVALID_PACKET: SceError = SceError(0x8a6c_000c);

/// The version that the title first asked for, or `u32::MAX`.
static VERSION: AtomicU32 = AtomicU32::new(u32::MAX);

/// A register's offset within its space, and a value for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Pair {
    offset: u32,
    value: u32,
}

impl Pair {
    /// The pair for a register, whose space starts at a multiple of 0x400.
    const fn of(register: setebos_gpu::registers::Register, value: u32) -> Self {
        Self { offset: register.0 & 0x3ff, value }
    }
}

#[export]
fn sceAgcInit(_hardware: &Hardware, version: u32) -> SceResult {
    _ = VERSION.compare_exchange(u32::MAX, version, Ordering::Relaxed, Ordering::Relaxed);
    Ok(())
}

/// The entry that titles' own inline `sceAgcInit` calls. It keeps the first version, and refuses any other.
#[export(nid = "23LRUSvYu1M")]
fn sceAgcInitVersioned(_hardware: &Hardware, state: Out<[u32; 2]>, version: u32) -> SceResult {
    match VERSION.compare_exchange(u32::MAX, version, Ordering::Relaxed, Ordering::Relaxed) {
        Err(first) if first != version => Err(INVALID_VERSION),
        _ => Ok(state.write_optional([version, 0])?),
    }
}

/// Marks where the system may suspend the title. Ours never does, and submitted work has started already.
#[export]
fn sceAgcSuspendPoint() -> SceResult {
    Ok(())
}

/// Whether this is a PlayStation 5 Pro.
#[export]
fn sceAgcGetIsTrinityMode() -> bool {
    false
}

#[export(offline)]
fn sceAgcDebugRaiseException(process: &Process, exception: u32) -> SceResult {
    process.warn("sceAgcDebugRaiseException", format_args!("the title raised GPU exception {exception:#x}"));
    Ok(())
}
