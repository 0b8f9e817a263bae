//! Bytes and strings.

mod bounded;
mod memory;
mod search;
pub mod wide;

use std::cmp::Ordering;

use setebos_abi::{Errno, Ptr, Str, export};

use crate::error::{CResult, Checked};
use crate::statics::{Scratch, literal};
use crate::{LIBRARY, heap};

#[export]
pub fn strlen(text: Str) -> Checked<u64> {
    Ok(text.bytes()?.len() as u64)
}

#[export]
pub fn strnlen(text: Str, limit: u64) -> Checked<u64> {
    Ok(search::position(text.0, limit, |bytes| memchr::memchr(0, bytes))?.unwrap_or(limit))
}

/// Copies `length` bytes and a terminator, and returns the place of the terminator.
fn copy(to: Ptr<u8>, from: Str, length: u64) -> Checked<Ptr<u8>> {
    to.copy_from(from.0, length)?;
    to.at(length).write(0).map(|()| to.at(length))
}

#[export]
fn strcpy(to: Ptr<u8>, from: Str) -> Checked<Ptr<u8>> {
    stpcpy(to, from).map(|_| to)
}

#[export]
fn stpcpy(to: Ptr<u8>, from: Str) -> Checked<Ptr<u8>> {
    copy(to, from, strlen(from)?)
}

#[export]
fn strncpy(to: Ptr<u8>, from: Str, size: u64) -> Checked<Ptr<u8>> {
    stpncpy(to, from, size).map(|_| to)
}

#[export]
fn stpncpy(to: Ptr<u8>, from: Str, size: u64) -> Checked<Ptr<u8>> {
    let length = strnlen(from, size)?;
    to.copy_from(from.0, length)?;
    memory::memset(to.at(length), 0, size - length)
}

#[export]
fn strcat(to: Str, from: Str) -> Checked<Str> {
    stpcpy(to.0.at(strlen(to)?), from).map(|_| to)
}

#[export]
fn strncat(to: Str, from: Str, limit: u64) -> Checked<Str> {
    copy(to.0.at(strlen(to)?), from, strnlen(from, limit)?).map(|_| to)
}

#[export]
fn strlcpy(to: Ptr<u8>, from: Str, size: u64) -> Checked<u64> {
    to.write_text(from.bytes()?, size).and(strlen(from))
}

#[export]
fn strlcat(to: Ptr<u8>, from: Str, size: u64) -> Checked<u64> {
    let length = strnlen(Str(to), size)?;
    Ok(length + strlcpy(to.at(length), from, size - length)?)
}

#[export]
fn strxfrm(to: Ptr<u8>, from: Str, size: u64) -> Checked<u64> {
    strlcpy(to, from, size)
}

#[export]
fn strdup(text: Str) -> CResult<Str> {
    heap::front::text(text.bytes()?)
}

#[export]
fn strndup(text: Str, limit: u64) -> CResult<Str> {
    heap::front::text(text.0.bytes(strnlen(text, limit)?)?)
}

/// The difference between the first characters that differ.
#[inline]
fn compare(left: Str, right: Str, limit: u64, fold: impl Fn(u8) -> u8) -> Checked<i32> {
    let mut done = 0;
    while done < limit {
        let room = search::page_room(left.0.at(done)).min(search::page_room(right.0.at(done))).min(limit - done);
        let mut pairs = left.0.at(done).iter(room)?.zip(right.0.at(done).iter(room)?);
        if let Some((left, right)) = pairs.find(|&(left, right)| fold(left) != fold(right) || left == 0) {
            return Ok(i32::from(fold(left)) - i32::from(fold(right)));
        }
        done += room;
    }
    Ok(Ordering::Equal as i32)
}

#[export(also = "strcoll")]
fn strcmp(left: Str, right: Str) -> Checked<i32> {
    compare(left, right, u64::MAX, |byte| byte)
}

#[export]
fn strncmp(left: Str, right: Str, limit: u64) -> Checked<i32> {
    compare(left, right, limit, |byte| byte)
}

#[export]
fn strcasecmp(left: Str, right: Str) -> Checked<i32> {
    strncasecmp(left, right, u64::MAX)
}

#[export]
fn strncasecmp(left: Str, right: Str, limit: u64) -> Checked<i32> {
    compare(left, right, limit, |byte| byte.to_ascii_lowercase())
}

#[export]
fn strerror(number: i32) -> CResult<Str> {
    thread_local!(static UNKNOWN: Scratch<[u8; 32]> = const { Scratch::new() });
    if let Some((_, text)) = Errno(number).describe() {
        return literal(text);
    }
    let buffer = Scratch::get(&UNKNOWN)?.cast();
    buffer.write_text(Errno(number).to_string().as_bytes(), 32)?;
    Ok(Str(buffer))
}

#[export(dialect = "pthread")]
fn strerror_r(number: i32, buffer: Ptr<u8>, size: u64) -> CResult {
    let text = Errno(number).to_string();
    buffer.write_text(text.as_bytes(), size)?;
    Errno(number).describe().ok_or(Errno::EINVAL)?;
    if (text.len() as u64) < size { Ok(()) } else { Err(Errno::ERANGE.into()) }
}

#[export]
fn ffs(bits: u32) -> u32 {
    ffsl(bits.into())
}

#[export(also = "ffsll")]
fn ffsl(bits: u64) -> u32 {
    if bits == 0 { 0 } else { bits.trailing_zeros() + 1 }
}
