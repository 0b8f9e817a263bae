//! Copies out ahead of time what the CPU has a habit of reading, so that its touch need not wait for later work.

use rustc_hash::FxHashMap;
use setebos_abi::PAGE_SIZE;
use setebos_memory::BackingAddr;

use super::{Resources, Span, mirror, whole_pages};
use crate::Result;
use crate::device::{Buffer, Location};
use crate::range_map::RangeMap;
use crate::recorder::{Serial, Slice};

/// How often a range is copied ahead after the CPU last touched it.
const CREDITS: u8 = 8;
/// The most bytes that copies hold.
const MAX_BYTES: u64 = 128 << 20;

struct Copy {
    span: Span,
    buffer: Buffer,
    /// The batch that fills it.
    serial: Serial,
}

#[derive(Default)]
pub(super) struct Ahead {
    /// What the CPU has read back, and how many more times it is to be copied.
    habits: RangeMap<BackingAddr, u8>,
    /// Where a copy holds the newest bytes, and its number.
    pub valid: RangeMap<BackingAddr, u64>,
    copies: FxHashMap<u64, Copy>,
    next: u64,
}

impl Resources {
    /// Notes that the CPU is about to take what the GPU holds of a range.
    pub(super) fn learn_habit(&mut self, span: &Span) {
        self.owners.within(span).for_each(|(part, _)| self.ahead.habits.insert(part, CREDITS));
    }

    /// Records the copies. The batch is about to be submitted.
    pub(super) fn copy_ahead(&mut self) -> Result<()> {
        let Ahead { valid, copies, habits, .. } = &mut self.ahead;
        let spent = copies.extract_if(|&number, copy| valid.within(&copy.span).all(|it| it.1 != number));
        spent.for_each(|(_, copy)| self.recorder.retire(copy));
        let mut room = MAX_BYTES - copies.values().map(|copy| copy.buffer.size).sum::<u64>();
        let mut wanted = Vec::new();
        for (habit, credits) in habits.iter() {
            let owned = self.owners.within(&habit).flat_map(|(part, _)| valid.gaps(&part));
            wanted.extend(owned.map(|span| (span, credits)));
        }
        for (span, credits) in wanted {
            self.ahead.habits.remove(&span);
            let size = span.end - span.start;
            let Some(left) = room.checked_sub(size) else { continue };
            if credits > 1 {
                self.ahead.habits.insert(span.clone(), credits - 1);
            }
            let (from, buffer) = (self.refresh(&span)?, Buffer::new(&self.recorder.device, size, Location::GpuToCpu)?);
            self.recorder.copy(Slice::of(&buffer), from, size);
            self.recorder.stats.bytes_read_back += size;
            let (ahead, serial) = (&mut self.ahead, self.recorder.serial());
            ahead.valid.insert(span.clone(), ahead.next);
            ahead.copies.insert(ahead.next, Copy { span, buffer, serial });
            (ahead.next, room) = (ahead.next + 1, left);
        }
        Ok(())
    }

    /// Hands pages to the CPU with the rest of their copies, if those hold all that the GPU has of them.
    pub(super) fn release_copies(&mut self, pages: &Span) -> Result<bool> {
        let is_copied = self.owners.within(pages).all(|(part, _)| self.ahead.valid.gaps(&part).is_empty());
        let numbers: Vec<u64> = self.ahead.valid.within(pages).map(|(_, number)| number).collect();
        // An earlier write of the stream's could still land on top.
        if !is_copied
            || numbers.is_empty()
            || numbers.iter().any(|it| self.pending.overlaps(&self.ahead.copies[it].span))
        {
            return Ok(false);
        }
        for number in numbers {
            let Copy { span, buffer, serial } = &self.ahead.copies[&number];
            self.recorder.wait_for(*serial)?;
            let held = self.ahead.valid.within(span).filter(|it| it.1 == number);
            let parts: Vec<Span> = held.flat_map(|(part, _)| self.owners.within(&part)).map(|it| it.0).collect();
            for part in parts {
                let bytes = &buffer.bytes()[(part.start - span.start) as usize..(part.end - span.start) as usize];
                mirror::poke(self.space, part.start, bytes);
                self.owners.remove(&part);
                self.ahead.valid.remove(&part);
                self.ahead.habits.insert(part, CREDITS);
            }
            for free in self.owners.gaps(&whole_pages(span)) {
                let [start, end] = [free.start.0.next_multiple_of(PAGE_SIZE), free.end.0 / PAGE_SIZE * PAGE_SIZE];
                self.space.unguard(&(BackingAddr(start)..BackingAddr(end)));
            }
        }
        self.changes += 1;
        Ok(true)
    }
}
