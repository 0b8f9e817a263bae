//! C11's bounds-checked functions. They return an error number, and empty the destination when they fail.

use setebos_abi::{Errno, Ptr, Str, export};

use super::memory::memset;
use super::{copy, strnlen};
use crate::LIBRARY;
use crate::error::{CResult, Checked};

const RSIZE_MAX: u64 = u64::MAX >> 1;

fn check(to: Ptr<u8>, room: u64) -> CResult {
    match room {
        _ if to.is_null() => Err(Errno::EINVAL.into()),
        ..=RSIZE_MAX => Ok(()),
        _ => Err(Errno::ERANGE.into()),
    }
}

/// Clears `size` bytes, and fails.
fn refuse(to: Ptr<u8>, size: u64, from: Ptr<u8>) -> CResult {
    memset(to, 0, size)?;
    Err(if from.is_null() { Errno::EINVAL } else { Errno::ERANGE }.into())
}

#[export(dialect = "pthread")]
fn memmove_s(to: Ptr<u8>, room: u64, from: Ptr<u8>, size: u64) -> CResult {
    check(to, room)?;
    if from.is_null() || size > room { refuse(to, room, from) } else { Ok(to.copy_from(from, size)?) }
}

#[export(dialect = "pthread")]
fn memcpy_s(to: Ptr<u8>, room: u64, from: Ptr<u8>, size: u64) -> CResult {
    memmove_s(to, room, from, size)
}

#[export(dialect = "pthread")]
fn memset_s(to: Ptr<u8>, room: u64, byte: u8, size: u64) -> CResult {
    check(to, room)?;
    memset(to, byte, size.min(room))?;
    if size > room { Err(Errno::ERANGE.into()) } else { Ok(()) }
}

/// Writes up to `limit` characters after the first `kept` of the destination.
fn append(to: Ptr<u8>, room: u64, kept: u64, from: Str, limit: u64) -> CResult {
    match strnlen_s(from, limit.min(room - kept))? {
        length if from.is_null() || length == room - kept => refuse(to, room.min(1), from.0),
        length => Ok(copy(to.at(kept), from, length).map(drop)?),
    }
}

#[export(dialect = "pthread")]
fn strncpy_s(to: Ptr<u8>, room: u64, from: Str, limit: u64) -> CResult {
    check(to, room)?;
    append(to, room, 0, from, limit)
}

#[export(dialect = "pthread")]
fn strcpy_s(to: Ptr<u8>, room: u64, from: Str) -> CResult {
    strncpy_s(to, room, from, room)
}

#[export(dialect = "pthread")]
fn strncat_s(to: Ptr<u8>, room: u64, from: Str, limit: u64) -> CResult {
    check(to, room)?;
    append(to, room, strnlen(Str(to), room)?, from, limit)
}

#[export(dialect = "pthread")]
fn strcat_s(to: Ptr<u8>, room: u64, from: Str) -> CResult {
    strncat_s(to, room, from, room)
}

#[export]
fn strnlen_s(text: Str, limit: u64) -> Checked<u64> {
    if text.is_null() { Ok(0) } else { strnlen(text, limit) }
}
