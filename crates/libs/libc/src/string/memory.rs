//! Functions on bytes whose number is known.

use setebos_abi::{Ptr, export};

use super::search;
use crate::LIBRARY;
use crate::error::Checked;

#[export(also = "memcpy")]
fn memmove(to: Ptr<u8>, from: Ptr<u8>, size: u64) -> Checked<Ptr<u8>> {
    to.copy_from(from, size).map(|()| to)
}

#[export]
fn bcopy(from: Ptr<u8>, to: Ptr<u8>, size: u64) -> Checked {
    to.copy_from(from, size)
}

#[export]
fn memccpy(to: Ptr<u8>, from: Ptr<u8>, last: u8, limit: u64) -> Checked<Ptr<u8>> {
    let size = search::position(from, limit, |bytes| memchr::memchr(last, bytes))?.map(|index| index + 1);
    to.copy_from(from, size.unwrap_or(limit))?;
    Ok(size.map_or(Ptr::NULL, |size| to.at(size)))
}

#[export]
pub fn memset(to: Ptr<u8>, byte: u8, size: u64) -> Checked<Ptr<u8>> {
    // The host's `memset` takes hundreds of cycles over no bytes at an unmapped address.
    if size != 0 {
        to.bytes_mut(size)?.fill(byte);
    }
    Ok(to)
}

#[export(also = "explicit_bzero")]
fn bzero(to: Ptr<u8>, size: u64) -> Checked {
    memset(to, 0, size).map(drop)
}

#[export]
fn memcmp(left: Ptr<u8>, right: Ptr<u8>, size: u64) -> Checked<i32> {
    Ok(left.bytes(size)?.cmp(right.bytes(size)?) as i32)
}

#[export]
fn bcmp(left: Ptr<u8>, right: Ptr<u8>, size: u64) -> Checked<bool> {
    Ok(left.bytes(size)? != right.bytes(size)?)
}
