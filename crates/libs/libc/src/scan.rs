//! What `scanf` and its relatives read.

use setebos_abi::{Ptr, VarArgs};
use zerocopy::IntoBytes;

use crate::error::{CResult, Checked};
use crate::format::spec::{Length, take, take_number};
use crate::math::extended;
use crate::number::{Integer, is_space, parse_real};
use crate::string::wide;

/// No number is longer than this.
const LONGEST_NUMBER: usize = 512;

/// Where scanned text comes from.
pub trait Source {
    fn next(&mut self) -> Checked<Option<u8>>;
    /// Gives back the last byte that is still taken.
    fn back(&mut self, byte: u8);
}

/// A C string, of which no more is read than is needed.
impl Source for Ptr<u8> {
    fn next(&mut self) -> Checked<Option<u8>> {
        let byte = Some(self.read()?).filter(|&byte| byte != 0);
        *self = self.at(byte.is_some().into());
        Ok(byte)
    }

    fn back(&mut self, _: u8) {
        *self = Self::new(self.addr() - 1);
    }
}

/// Returns how many values were stored, or -1 if the input ended before the first.
pub fn scan(source: &mut dyn Source, mut format: &[u8], arguments: VarArgs) -> CResult<i32> {
    let mut scanner = Scanner { source, arguments, taken: 0, stored: 0 };
    while let Some(&byte) = format.split_off_first() {
        let step = match byte {
            _ if is_space(byte) => scanner.skip_space().map(|()| Step::Matched)?,
            b'%' if !take(&mut format, b'%') => scanner.convert(&mut format)?,
            _ => scanner.expect(byte)?,
        };
        match step {
            Step::Matched => {}
            Step::Ended if scanner.stored == 0 => return Ok(-1),
            Step::Ended | Step::Mismatched => break,
        }
    }
    Ok(scanner.stored)
}

enum Step {
    Matched,
    Mismatched,
    Ended,
}

struct Scanner<'a> {
    source: &'a mut dyn Source,
    arguments: VarArgs,
    taken: usize,
    stored: i32,
}

impl Scanner<'_> {
    fn next_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Checked<Option<u8>> {
        let Some(byte) = self.source.next()? else { return Ok(None) };
        if wanted(byte) {
            self.taken += 1;
            return Ok(Some(byte));
        }
        self.source.back(byte);
        Ok(None)
    }

    fn has_ended(&mut self) -> Checked<bool> {
        Ok(self.source.next()?.map(|byte| self.source.back(byte)).is_none())
    }

    fn skip_space(&mut self) -> Checked {
        while self.next_if(is_space)?.is_some() {}
        Ok(())
    }

    fn expect(&mut self, byte: u8) -> Checked<Step> {
        if byte == b'%' {
            self.skip_space()?;
        }
        Ok(match self.next_if(|found| found == byte)? {
            Some(_) => Step::Matched,
            None if self.has_ended()? => Step::Ended,
            None => Step::Mismatched,
        })
    }

    fn run(&mut self, width: usize, wanted: impl Fn(u8) -> bool) -> Checked<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < width
            && let Some(byte) = self.next_if(&wanted)?
        {
            text.push(byte);
        }
        Ok(text)
    }

    fn convert(&mut self, format: &mut &[u8]) -> CResult<Step> {
        let stores = !take(format, b'*');
        let width = take_number(format).filter(|&width| width > 0);
        let length = Length::take(format);
        let Some(&conversion) = format.split_off_first() else { return Ok(Step::Mismatched) };
        if !matches!(conversion, b'c' | b'n' | b'[') {
            self.skip_space()?;
        }
        if conversion != b'n' && self.has_ended()? {
            return Ok(Step::Ended);
        }
        let value = match conversion {
            b'n' => Some(self.taken.to_le_bytes()[..length.bytes()].to_vec()),
            b'c' => text(self.run(width.unwrap_or(1), |_| true)?, length, false)?,
            b's' => text(self.run(width.unwrap_or(usize::MAX), |byte| !is_space(byte))?, length, true)?,
            b'[' => {
                let set = take_set(format);
                text(self.run(width.unwrap_or(usize::MAX), |byte| set[usize::from(byte)])?, length, true)?
            }
            _ => self.number(conversion, length, width.unwrap_or(usize::MAX).min(LONGEST_NUMBER))?,
        };
        let Some(value) = value else { return Ok(Step::Mismatched) };
        if stores {
            self.arguments.arg::<Ptr<u8>>()?.write_slice(&value)?;
            self.stored += i32::from(conversion != b'n');
        }
        Ok(Step::Matched)
    }

    /// Takes all that could be part of a number, and gives back what was not.
    fn number(&mut self, conversion: u8, length: Length, width: usize) -> Checked<Option<Vec<u8>>> {
        let text = self.run(width, |byte| byte.is_ascii_alphanumeric() || b"+-.()_".contains(&byte))?;
        let signed = |base| {
            let parsed = Integer::parse(&text, base).signed();
            (parsed.value.as_bytes()[..length.bytes()].to_vec(), parsed.length)
        };
        let unsigned = |base, length: Length| {
            let parsed = Integer::parse(&text, base).unsigned();
            (parsed.value.as_bytes()[..length.bytes()].to_vec(), parsed.length)
        };
        let (value, used) = match (conversion.to_ascii_lowercase(), length) {
            (b'd', _) => signed(10),
            (b'i', _) => signed(0),
            (b'o', _) => unsigned(8, length),
            (b'u', _) => unsigned(10, length),
            (b'x', _) => unsigned(16, length),
            (b'p', _) => unsigned(16, Length::Long),
            (b'a' | b'e' | b'f' | b'g', Length::LongDouble) => {
                let parsed = extended::parse(&text);
                (parsed.value.as_bytes().to_vec(), parsed.length)
            }
            (b'a' | b'e' | b'f' | b'g', Length::Long) => {
                let parsed = parse_real::<f64>(&text);
                (parsed.value.as_bytes().to_vec(), parsed.length)
            }
            (b'a' | b'e' | b'f' | b'g', _) => {
                let parsed = parse_real::<f32>(&text);
                (parsed.value.as_bytes().to_vec(), parsed.length)
            }
            _ => (Vec::new(), 0),
        };
        text[used..].iter().rev().for_each(|&byte| self.source.back(byte));
        self.taken -= text.len() - used;
        Ok((used > 0).then_some(value))
    }
}

/// The bytes to store for some text, unless it is empty.
fn text(mut text: Vec<u8>, length: Length, terminated: bool) -> CResult<Option<Vec<u8>>> {
    if text.is_empty() {
        return Ok(None);
    }
    text.extend(terminated.then_some(0));
    Ok(Some(if length == Length::Long { wide::widen(&text)?.as_bytes().to_vec() } else { text }))
}

/// Reads what follows `%[`.
fn take_set(format: &mut &[u8]) -> [bool; 256] {
    let inverted = take(format, b'^');
    let length = format.iter().skip(1).position(|&byte| byte == b']').map_or(format.len(), |end| end + 1);
    let mut members = format.split_off(..length).unwrap_or_default();
    take(format, b']');
    let mut set = [inverted; 256];
    loop {
        let (first, last, rest) = match members {
            [first, b'-', last, rest @ ..] if first <= last => (first, last, rest),
            [only, rest @ ..] => (only, only, rest),
            [] => return set,
        };
        set[usize::from(*first)..=usize::from(*last)].fill(!inverted);
        members = rest;
    }
}
