//! Searching and splitting. A search reads no further than the page in which it ends.

use std::cell::Cell;

use memchr::memmem;
use setebos_abi::{Ptr, Str, export};

use super::strnlen;
use crate::LIBRARY;
use crate::error::Checked;

/// The host's smallest page.
const PAGE: u64 = 0x1000;

/// How many bytes can be read from here if the first can.
#[inline]
pub fn page_room(start: Ptr<u8>) -> u64 {
    PAGE - start.addr().0 % PAGE
}

/// Searches up to `limit` bytes, a page at a time.
#[inline]
pub fn position(start: Ptr<u8>, limit: u64, find: impl Fn(&[u8]) -> Option<usize>) -> Checked<Option<u64>> {
    let mut done = 0;
    while done < limit {
        let room = page_room(start.at(done)).min(limit - done);
        if let Some(index) = find(start.at(done).bytes(room)?) {
            return Ok(Some(done + index as u64));
        }
        done += room;
    }
    Ok(None)
}

fn at(start: Ptr<u8>, index: Option<usize>) -> Ptr<u8> {
    index.map_or(Ptr::NULL, |index| start.at(index as u64))
}

#[export(name = "memchr")]
fn find_byte(start: Ptr<u8>, byte: u8, limit: u64) -> Checked<Ptr<u8>> {
    Ok(position(start, limit, |bytes| memchr::memchr(byte, bytes))?.map_or(Ptr::NULL, |index| start.at(index)))
}

#[export]
fn memrchr(start: Ptr<u8>, byte: u8, size: u64) -> Checked<Ptr<u8>> {
    Ok(at(start, memchr::memrchr(byte, start.bytes(size)?)))
}

#[export(name = "memmem")]
fn find_bytes(start: Ptr<u8>, size: u64, needle: Ptr<u8>, needle_size: u64) -> Checked<Ptr<u8>> {
    Ok(at(start, memmem::find(start.bytes(size)?, needle.bytes(needle_size)?)))
}

#[export(also = "index")]
fn strchr(text: Str, byte: u8) -> Checked<Ptr<u8>> {
    let found = text.0.at(position(text.0, u64::MAX, |bytes| memchr::memchr2(byte, 0, bytes))?.unwrap_or(0));
    Ok(if found.read()? == byte { found } else { Ptr::NULL })
}

#[export(also = "rindex")]
fn strrchr(text: Str, byte: u8) -> Checked<Ptr<u8>> {
    memrchr(text.0, byte, text.bytes()?.len() as u64 + 1)
}

#[export]
fn strstr(text: Str, needle: Str) -> Checked<Ptr<u8>> {
    strnstr(text, needle, u64::MAX)
}

/// Looks at a prefix that doubles, so that an early match in a long text is quick.
#[export]
fn strnstr(text: Str, needle: Str, limit: u64) -> Checked<Ptr<u8>> {
    let (needle, mut window) = (needle.bytes()?, 256);
    loop {
        let length = strnlen(text, limit.min(window))?;
        let found = memmem::find(text.0.bytes(length)?, needle);
        if found.is_some() || length < window {
            return Ok(at(text.0, found));
        }
        window *= 2;
    }
}

#[export]
fn strcasestr(text: Str, needle: Str) -> Checked<Ptr<u8>> {
    Ok(at(text.0, memmem::find(&text.bytes()?.to_ascii_lowercase(), &needle.bytes()?.to_ascii_lowercase())))
}

/// How many leading characters are, or are not, in the set.
fn span(text: Str, set: Str, inside: bool) -> Checked<u64> {
    let mut stops = [inside; 256];
    set.bytes()?.iter().for_each(|&byte| stops[usize::from(byte)] = !inside);
    stops[0] = true;
    Ok(position(text.0, u64::MAX, |bytes| bytes.iter().position(|&byte| stops[usize::from(byte)]))?.unwrap_or(0))
}

#[export]
fn strspn(text: Str, set: Str) -> Checked<u64> {
    span(text, set, true)
}

#[export]
fn strcspn(text: Str, set: Str) -> Checked<u64> {
    span(text, set, false)
}

#[export]
fn strpbrk(text: Str, set: Str) -> Checked<Ptr<u8>> {
    let found = text.0.at(strcspn(text, set)?);
    Ok(if found.read()? == 0 { Ptr::NULL } else { found })
}

/// Ends the text at its first separator, and returns what follows that, or null.
fn cut(text: Str, separators: Str) -> Checked<Str> {
    let end = strpbrk(text, separators)?;
    if end.is_null() { Ok(Str(end)) } else { end.write(0).map(|()| Str(end.at(1))) }
}

/// The first token, or null, and what follows it.
fn token(text: Str, separators: Str) -> Checked<(Str, Str)> {
    if !text.is_null() {
        let start = Str(text.0.at(strspn(text, separators)?));
        if start.0.read()? != 0 {
            return Ok((start, cut(start, separators)?));
        }
    }
    Ok(Default::default())
}

#[export]
fn strsep(rest: Ptr<Str>, separators: Str) -> Checked<Str> {
    let start = rest.read()?;
    if !start.is_null() {
        rest.write(cut(start, separators)?)?;
    }
    Ok(start)
}

#[export]
fn strtok_r(text: Str, separators: Str, state: Ptr<Str>) -> Checked<Str> {
    let (token, rest) = token(if text.is_null() { state.read()? } else { text }, separators)?;
    state.write(rest).map(|()| token)
}

#[export]
fn strtok(text: Str, separators: Str) -> Checked<Str> {
    thread_local!(static REST: Cell<Str> = const { Cell::new(Str(Ptr::NULL)) });
    let (token, rest) = token(if text.is_null() { REST.get() } else { text }, separators)?;
    REST.set(rest);
    Ok(token)
}
