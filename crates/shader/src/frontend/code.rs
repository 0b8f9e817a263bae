//! Reads instructions from guest memory, and remembers from where.

use std::ops::Range;

use setebos_abi::GuestAddr;
use setebos_rdna2::{DecodeFault, Instruction, MAX_INSTRUCTION_DWORDS, decode};

use crate::{Error, Memory};

/// Memory is read in aligned lines, which never cross a page.
const LINE_DWORDS: usize = 64;

pub(super) struct Code<'a> {
    memory: &'a mut dyn Memory,
    pub(super) entry: GuestAddr,
    wave64: bool,
    /// The last line read, and its address.
    line: (Option<u64>, [u32; LINE_DWORDS]),
    ranges: Vec<Range<GuestAddr>>,
}

impl<'a> Code<'a> {
    pub(super) fn new(memory: &'a mut dyn Memory, entry: GuestAddr, wave64: bool) -> Self {
        Self { memory, entry, wave64, line: (None, [0; LINE_DWORDS]), ranges: Vec::new() }
    }

    fn word(&mut self, address: u64) -> Option<u32> {
        let start = address & !(4 * LINE_DWORDS as u64 - 1);
        if self.line.0 != Some(start) {
            self.line.0 = self.memory.read(GuestAddr(start), &mut self.line.1).then_some(start);
        }
        if self.line.0.is_some() {
            return Some(self.line.1[(address - start) as usize / 4]);
        }
        let mut alone = [0];
        self.memory.read(GuestAddr(address), &mut alone).then_some(alone[0])
    }

    fn record(&mut self, address: u64, bytes: u64) {
        let range = GuestAddr(address)..GuestAddr(address.saturating_add(bytes));
        match self.ranges.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.ranges.push(range),
        }
    }

    /// Reads data that decides where control goes.
    pub(super) fn data(&mut self, address: u64) -> Option<u32> {
        self.record(address, 4);
        self.word(address)
    }

    pub(super) fn offset(&self, address: u64) -> i64 {
        address.wrapping_sub(self.entry.0) as i64
    }

    pub(super) fn instruction(&mut self, address: u64) -> Result<Instruction, Error> {
        let (mut words, mut count) = ([0; MAX_INSTRUCTION_DWORDS], 0);
        loop {
            let next = address.wrapping_add(4 * count as u64);
            words[count] = self.word(next).ok_or(Error::Unmapped(GuestAddr(next)))?;
            count += 1;
            // A line at hand costs nothing more to look ahead in.
            while count < words.len() && self.line.0 == Some(address.wrapping_add(4 * count as u64) & !0xff) {
                words[count] = self.line.1[(address as usize / 4 + count) % LINE_DWORDS];
                count += 1;
            }
            match decode(&words[..count], self.wave64) {
                Ok(instruction) => {
                    self.record(address, instruction.bytes());
                    return Ok(instruction);
                }
                Err(error) if error.fault == DecodeFault::Truncated && count < words.len() => {}
                Err(cause) => return Err(Error::Decode { offset: self.offset(address), cause }),
            }
        }
    }

    /// The error for an instruction that cannot be translated.
    pub(super) fn refuse(&mut self, address: u64, instruction: &Instruction, needs: &'static str) -> Error {
        let words =
            (0..instruction.dwords.into()).filter_map(|n: u64| self.word(address.wrapping_add(4 * n))).collect();
        Error::Instruction { offset: self.offset(address), text: instruction.to_string(), words, needs }
    }

    /// All that was read, in order.
    pub(super) fn into_ranges(mut self) -> Vec<Range<GuestAddr>> {
        self.ranges.sort_unstable_by_key(|range| range.start);
        self.ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            last.end = if joins { last.end.max(next.end) } else { last.end };
            joins
        });
        self.ranges
    }
}
