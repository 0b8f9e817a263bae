//! Wide strings, which are UTF-16, and their conversion to and from UTF-8.

use setebos_abi::{Errno, Ptr, Str, export};

use crate::LIBRARY;
use crate::error::{CResult, Checked};

pub type Wide = Ptr<u16>;

/// A string's units, without the terminator.
pub fn units(text: Wide) -> impl Iterator<Item = Checked<u16>> {
    (0..).map(move |index| text.at(index).read()).take_while(|unit| *unit != Ok(0))
}

fn read(text: Wide, limit: u64) -> Checked<Vec<u16>> {
    units(text).take(limit as usize).collect()
}

/// As many whole characters as fit in `limit` bytes of UTF-8.
pub fn narrow(mut units: impl Iterator<Item = Checked<u16>>, limit: usize) -> CResult<Vec<u8>> {
    let mut text = String::new();
    while text.len() < limit
        && let Some(first) = units.next().transpose()?
    {
        let second = if (0xd800..0xdc00).contains(&first) { units.next().transpose()? } else { None };
        let character = char::decode_utf16([first].into_iter().chain(second)).next().and_then(Result::ok);
        match character.ok_or(Errno::EILSEQ)? {
            character if text.len() + character.len_utf8() > limit => break,
            character => text.push(character),
        }
    }
    Ok(text.into_bytes())
}

pub fn widen(text: &[u8]) -> CResult<Vec<u16>> {
    Ok(std::str::from_utf8(text).map_err(|_| Errno::EILSEQ)?.encode_utf16().collect())
}

fn at(text: Wide, index: Option<usize>) -> Wide {
    index.map_or(Ptr::NULL, |index| text.at(index as u64))
}

#[export]
fn wcslen(text: Wide) -> Checked<u64> {
    wcsnlen(text, u64::MAX)
}

#[export]
fn wcsnlen(text: Wide, limit: u64) -> Checked<u64> {
    units(text).take(limit as usize).try_fold(0, |length, unit| unit.map(|_| length + 1))
}

#[export]
fn wcscpy(to: Wide, from: Wide) -> Checked<Wide> {
    wmemmove(to, from, wcslen(from)? + 1)
}

#[export]
fn wcsncpy(to: Wide, from: Wide, size: u64) -> Checked<Wide> {
    let length = wcsnlen(from, size)?;
    wmemset(to.at(length), 0, size - length).and(wmemmove(to, from, length))
}

#[export]
fn wcscat(to: Wide, from: Wide) -> Checked<Wide> {
    wcsncat(to, from, u64::MAX)
}

#[export]
fn wcsncat(to: Wide, from: Wide, limit: u64) -> Checked<Wide> {
    let (end, length) = (to.at(wcslen(to)?), wcsnlen(from, limit)?);
    wmemmove(end, from, length)?.at(length).write(0).map(|()| to)
}

#[export(also = "wcscoll")]
fn wcscmp(left: Wide, right: Wide) -> Checked<i32> {
    wcsncmp(left, right, u64::MAX)
}

#[export]
fn wcsncmp(left: Wide, right: Wide, limit: u64) -> Checked<i32> {
    for index in 0..limit {
        let (left, right) = (left.at(index).read()?, right.at(index).read()?);
        if left != right || left == 0 {
            return Ok(i32::from(left) - i32::from(right));
        }
    }
    Ok(0)
}

#[export]
fn wcschr(text: Wide, unit: u16) -> Checked<Wide> {
    wmemchr(text, unit, wcslen(text)? + 1)
}

#[export]
fn wcsrchr(text: Wide, unit: u16) -> Checked<Wide> {
    let found = text.iter(wcslen(text)? + 1)?.enumerate().filter(|&(_, found)| found == unit).last();
    Ok(at(text, found.map(|(index, _)| index)))
}

#[export]
fn wcsstr(text: Wide, needle: Wide) -> Checked<Wide> {
    let (units, needle) = (read(text, u64::MAX)?, read(needle, u64::MAX)?);
    Ok(at(text, (0..=units.len()).find(|&start| units[start..].starts_with(&needle))))
}

fn span(text: Wide, set: Wide, inside: bool) -> Checked<u64> {
    let set = read(set, u64::MAX)?;
    Ok(text.iter(wcslen(text)?)?.take_while(|unit| set.contains(unit) == inside).count() as u64)
}

#[export]
fn wcsspn(text: Wide, set: Wide) -> Checked<u64> {
    span(text, set, true)
}

#[export]
fn wcscspn(text: Wide, set: Wide) -> Checked<u64> {
    span(text, set, false)
}

#[export]
fn wcspbrk(text: Wide, set: Wide) -> Checked<Wide> {
    let found = text.at(wcscspn(text, set)?);
    Ok(if found.read()? == 0 { Ptr::NULL } else { found })
}

#[export(also = "wmemcpy")]
fn wmemmove(to: Wide, from: Wide, count: u64) -> Checked<Wide> {
    to.cast::<u8>().copy_from(from.cast(), count.saturating_mul(2)).map(|()| to)
}

#[export]
fn wmemset(to: Wide, unit: u16, count: u64) -> Checked<Wide> {
    to.cast::<u8>().bytes_mut(count.saturating_mul(2))?.as_chunks_mut().0.fill(unit.to_le_bytes());
    Ok(to)
}

#[export]
fn wmemchr(text: Wide, unit: u16, count: u64) -> Checked<Wide> {
    Ok(if count == 0 { Ptr::NULL } else { at(text, text.iter(count)?.position(|found| found == unit)) })
}

#[export]
fn wmemcmp(left: Wide, right: Wide, count: u64) -> Checked<i32> {
    Ok(if count == 0 { 0 } else { left.iter(count)?.cmp(right.iter(count)?) as i32 })
}

#[export]
fn mbstowcs(to: Wide, from: Str, room: u64) -> CResult<u64> {
    let mut units = widen(from.bytes()?)?;
    let length = units.len() as u64;
    if to.is_null() {
        return Ok(length);
    }
    units.push(0);
    to.write_slice(&units[..room.min(length + 1) as usize])?;
    Ok(length.min(room))
}

#[export]
fn wcstombs(to: Ptr<u8>, from: Wide, room: u64) -> CResult<u64> {
    let text = narrow(units(from), if to.is_null() { usize::MAX } else { room as usize })?;
    let length = text.len() as u64;
    if !to.is_null() {
        to.write_slice(&text)?;
        if length < room {
            to.at(length).write(0)?;
        }
    }
    Ok(length)
}

/// A character that needs two units is an error.
#[export]
fn mbtowc(out: Wide, text: Ptr<u8>, limit: u64) -> CResult<i32> {
    let Some(first) = text.read_optional()? else { return Ok(0) };
    let length = u64::from(first.leading_ones()).clamp(1, 4).min(limit);
    let [unit] = widen(text.bytes(length)?)?[..] else { return Err(Errno::EILSEQ.into()) };
    if !out.is_null() {
        out.write(unit)?;
    }
    Ok(if unit == 0 { 0 } else { length as i32 })
}

#[export]
fn mblen(text: Ptr<u8>, limit: u64) -> CResult<i32> {
    mbtowc(Ptr::NULL, text, limit)
}

#[export]
fn wctomb(to: Ptr<u8>, unit: u16) -> CResult<i32> {
    if to.is_null() {
        return Ok(0);
    }
    let text = narrow([Ok(unit)].into_iter(), usize::MAX)?;
    to.write_slice(&text)?;
    Ok(text.len() as i32)
}
