//! Signals' numbers, and sets of them.

use setebos_abi::{Errno, KernelResult, word};
use setebos_cpu::Fault;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

word! {
    /// A signal, by FreeBSD's number.
    pub struct Signal(pub i32);
}

impl Signal {
    /// An illegal instruction.
    pub const ILLEGAL: Self = Self(4);
    /// A breakpoint.
    pub const TRAP: Self = Self(5);
    /// The title has given up.
    pub const ABORT: Self = Self(6);
    /// An arithmetic error.
    pub const ARITHMETIC: Self = Self(8);
    /// A protection fault.
    pub const BUS: Self = Self(10);
    /// A bad address.
    pub const SEGMENTATION: Self = Self(11);
    /// A timer has run out.
    pub const ALARM: Self = Self(14);
    /// The signal that a title can raise as an exception.
    pub const USER1: Self = Self(30);
    pub(super) const COUNT: usize = 128;

    pub(crate) fn of(fault: Fault) -> Self {
        match fault {
            Fault::Memory(..) | Fault::BadPointer(_) => Self::SEGMENTATION,
            Fault::IllegalInstruction => Self::ILLEGAL,
            Fault::Arithmetic => Self::ARITHMETIC,
            Fault::Breakpoint | Fault::Step => Self::TRAP,
            Fault::Trap | Fault::Nesting => Self::BUS,
        }
    }

    /// Its place in tables and sets, if it is a signal at all.
    pub fn index(self) -> KernelResult<usize> {
        usize::try_from(self.0)
            .ok()
            .and_then(|it| it.checked_sub(1))
            .filter(|&it| it < Self::COUNT)
            .ok_or(Errno::EINVAL)
    }

    pub(super) fn is_real_time(self) -> bool {
        self.0 >= 65
    }

    /// Whether it leaves the process alone when it has no handler. Those that would stop it count as harmless.
    pub(super) fn is_harmless(self) -> bool {
        matches!(self.0, 16..=23 | 28 | 29)
    }
}

/// A `sigset_t`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed(4))]
pub struct SignalSet(pub u128);

impl SignalSet {
    /// `SIGKILL` and `SIGSTOP`.
    pub(super) const UNSTOPPABLE: Self = Self(1 << 8 | 1 << 16);

    /// The set of one signal, or of none if it is not a signal.
    pub fn of(signal: Signal) -> Self {
        Self(signal.index().map_or(0, |index| 1 << index))
    }

    /// Whether it holds a signal.
    pub fn has(self, signal: Signal) -> bool {
        self.0 & Self::of(signal).0 != 0
    }

    /// The union.
    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The difference.
    #[must_use]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Signal> for SignalSet {
    fn from_iter<I: IntoIterator<Item = Signal>>(signals: I) -> Self {
        signals.into_iter().map(Self::of).fold(Self::default(), Self::with)
    }
}
