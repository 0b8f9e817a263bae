//! The last system calls of a thread, for fault reports.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};

use setebos_abi::{Export, Frame};

const LENGTH: u64 = 32;
const UNFINISHED: u64 = 0x0bad_ca11_0bad_ca11;

/// One call that a thread made.
#[derive(Debug, Clone, Copy)]
pub struct CallRecord {
    /// How many calls the thread had made before it.
    pub number: u64,
    /// What it called.
    pub export: &'static Export,
    /// Its first integer arguments.
    pub arguments: [u64; 4],
    /// What it returned, unless it has yet to.
    pub result: Option<u64>,
}

/// A ring that only its own thread writes. Others may read a torn entry, which a report can live with.
#[derive(Default)]
pub struct History {
    count: AtomicU64,
    slots: [Slot; LENGTH as usize],
}

#[derive(Default)]
#[repr(align(64))]
struct Slot {
    export: AtomicPtr<Export>,
    arguments: [AtomicU64; 4],
    result: AtomicU64,
}

impl History {
    /// Notes a call, and returns its number.
    #[inline(always)]
    pub fn begin(&self, frame: &Frame) -> u64 {
        let number = self.count.load(Relaxed);
        self.count.store(number + 1, Relaxed);
        let slot = &self.slots[(number % LENGTH) as usize];
        slot.export.store(std::ptr::from_ref(frame.export).cast_mut(), Relaxed);
        for (kept, &argument) in slot.arguments.iter().zip(&frame.integers) {
            kept.store(argument, Relaxed);
        }
        slot.result.store(UNFINISHED, Relaxed);
        number
    }

    #[inline(always)]
    pub fn finish(&self, number: u64, result: u64) {
        if self.count.load(Relaxed).wrapping_sub(number) <= LENGTH {
            self.slots[(number % LENGTH) as usize].result.store(result, Relaxed);
        }
    }

    pub fn records(&self) -> Vec<CallRecord> {
        let count = self.count.load(Relaxed);
        let record = |number| {
            let slot = &self.slots[(number % LENGTH) as usize];
            // SAFETY: the pointer is null, or came from a `&'static Export`.
            let export = unsafe { slot.export.load(Relaxed).as_ref() }?;
            let arguments = slot.arguments.each_ref().map(|argument| argument.load(Relaxed));
            let result = Some(slot.result.load(Relaxed)).filter(|&result| result != UNFINISHED);
            Some(CallRecord { number, export, arguments, result })
        };
        (count.saturating_sub(LENGTH)..count).filter_map(record).collect()
    }
}
