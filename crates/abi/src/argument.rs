//! Reading a call's arguments, by the System V convention.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{BadAddress, Frame, GuestAddr, Ptr, Str, Word};

/// How an argument is passed, and how a trace prints it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// An integer, handle or pointer of this many bytes.
    Integer(u8),
    /// A C string.
    Text,
    /// A `float`.
    Float,
    /// A `double`.
    Double,
    /// A `long double`.
    Extended,
    /// All the arguments that are left.
    Rest,
}

impl Class {
    /// Whether the thunk must save the vector registers for it.
    pub const fn uses_floats(self) -> bool {
        matches!(self, Self::Float | Self::Double | Self::Rest)
    }
}

/// Something that a system function gets by reference without the guest passing it: the process, the calling
/// thread, or a library's state.
pub trait Ambient: 'static {
    /// The one that the current call concerns.
    fn get() -> &'static Self;
}

/// A type that a system function can take from the guest.
pub trait Argument: Sized {
    /// How it is passed.
    const CLASS: Class;

    /// Takes the next argument.
    fn take(arguments: &mut Arguments<'_>) -> Result<Self, BadAddress>;
}

/// The arguments of a call that have not been taken yet.
#[derive(Debug, Clone)]
pub struct Arguments<'a> {
    pub(crate) integers: &'a [u64],
    pub(crate) floats: &'a [u64],
    pub(crate) stack: GuestAddr,
}

impl<'a> Arguments<'a> {
    /// All of a call's arguments.
    #[inline]
    pub fn of(frame: &'a Frame) -> Self {
        Self { integers: &frame.integers, floats: &frame.floats, stack: frame.rsp + 8 }
    }

    /// The next argument that is passed as an integer.
    #[inline]
    pub fn integer(&mut self) -> Result<u64, BadAddress> {
        self.integers.split_off_first().copied().map_or_else(|| self.pop(), Ok)
    }

    #[inline]
    fn float(&mut self) -> Result<u64, BadAddress> {
        self.floats.split_off_first().copied().map_or_else(|| self.pop(), Ok)
    }

    #[inline]
    fn pop(&mut self) -> Result<u64, BadAddress> {
        self.stack += 8;
        Ptr::new(self.stack - 8).read()
    }
}

impl<T: Word> Argument for T {
    const CLASS: Class = Class::Integer(size_of::<T>() as u8);

    #[inline]
    fn take(arguments: &mut Arguments<'_>) -> Result<Self, BadAddress> {
        arguments.integer().map(T::from_word)
    }
}

impl Argument for Str {
    const CLASS: Class = Class::Text;

    #[inline]
    fn take(arguments: &mut Arguments<'_>) -> Result<Self, BadAddress> {
        Ptr::take(arguments).map(Self)
    }
}

impl Argument for f32 {
    const CLASS: Class = Class::Float;

    #[inline]
    fn take(arguments: &mut Arguments<'_>) -> Result<Self, BadAddress> {
        arguments.float().map(|bits| Self::from_bits(bits as u32))
    }
}

impl Argument for f64 {
    const CLASS: Class = Class::Double;

    #[inline]
    fn take(arguments: &mut Arguments<'_>) -> Result<Self, BadAddress> {
        arguments.float().map(Self::from_bits)
    }
}

/// The x87's 80-bit float, as the guest stores it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct LongDouble {
    /// The significand, with its leading bit.
    pub significand: u64,
    /// The sign in bit 15, and the exponent biased by 16383.
    pub sign_exponent: u16,
    /// Unused.
    pub padding: [u8; 6],
}

impl Argument for LongDouble {
    const CLASS: Class = Class::Extended;

    #[inline]
    fn take(arguments: &mut Arguments<'_>) -> Result<Self, BadAddress> {
        arguments.stack = arguments.stack.align_up(16);
        Ok(Self { significand: arguments.pop()?, sign_exponent: arguments.pop()? as u16, padding: [0; 6] })
    }
}
