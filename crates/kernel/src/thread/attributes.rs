//! What a thread is made with.

use std::ops::RangeInclusive;

use setebos_abi::{GuestAddr, PAGE_SIZE, word};

use crate::os;

word! {
    /// A scheduling policy.
    pub struct Policy(pub i32);
}

impl Policy {
    /// Runs until it blocks.
    pub const FIFO: Self = Self(1);
    /// Shares time.
    pub const OTHER: Self = Self(2);
    /// Takes turns with its equals.
    pub const ROUND_ROBIN: Self = Self(3);

    /// Whether it is one of the three.
    pub fn is_known(self) -> bool {
        (1..=3).contains(&self.0)
    }
}

/// A thread's attributes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attributes {
    /// The lowest address of a stack that the title supplies, or null.
    pub stack_address: GuestAddr,
    /// The size of its stack.
    pub stack_size: u64,
    /// The size of the gap below a stack that the system supplies.
    pub guard_size: u64,
    /// Whether nothing will join it.
    pub detached: bool,
    /// Its policy.
    pub policy: Policy,
    /// Its priority. A lower number is more urgent.
    pub priority: i32,
    /// The console's cores that it may run on. The host's differ, so this is only kept and reported.
    pub affinity: u64,
}

impl Attributes {
    /// The priorities that a title may use.
    pub const PRIORITIES: RangeInclusive<i32> = 256..=767;
    /// The smallest stack.
    pub const MIN_STACK: u64 = PAGE_SIZE;
    const DEFAULT_PRIORITY: i32 = 700;

    /// Lets the host favour other threads over one that is less urgent than the default. Making a thread more urgent
    /// would need privileges.
    pub(super) fn hint(&self, host: &os::HostThread) {
        host.set_background(self.priority > Self::DEFAULT_PRIORITY);
    }
}

impl Default for Attributes {
    fn default() -> Self {
        Self {
            stack_address: GuestAddr::NULL,
            stack_size: 64 << 10,
            guard_size: PAGE_SIZE,
            detached: false,
            policy: Policy::FIFO,
            priority: Self::DEFAULT_PRIORITY,
            affinity: 0x1fff,
        }
    }
}
