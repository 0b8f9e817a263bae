//! Variable arguments, passed directly or as a `va_list`.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{Argument, Arguments, BadAddress, Class, GuestAddr, Ptr, assert_size};

/// What a `va_list` points to.
#[derive(Debug, Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: GuestAddr,
    registers: GuestAddr,
}

assert_size!(VaList, 24);

/// The `...` of a call. It must be a function's last parameter.
#[derive(Debug, Clone, Default)]
pub struct VarArgs {
    integers: [u64; 6],
    floats: [u64; 8],
    next_integer: usize,
    next_float: usize,
    stack: GuestAddr,
}

impl VarArgs {
    /// The arguments that are left in a guest's `va_list`.
    pub fn from_list(list: Ptr<VaList>) -> Result<Self, BadAddress> {
        let list = list.read()?;
        let mut rest = Self {
            next_integer: (list.integer_offset as usize / 8).min(6),
            next_float: ((list.float_offset as usize).saturating_sub(48) / 16).min(8),
            stack: list.stack,
            ..Self::default()
        };
        let registers = Ptr::<u64>::new(list.registers);
        for index in rest.next_integer..6 {
            rest.integers[index] = registers.at(index as u64).read()?;
        }
        for index in rest.next_float..8 {
            rest.floats[index] = registers.at(6 + 2 * index as u64).read()?;
        }
        Ok(rest)
    }

    /// Takes the next argument, as `va_arg` does.
    #[inline]
    pub fn arg<T: Argument>(&mut self) -> Result<T, BadAddress> {
        let mut rest = Arguments {
            integers: &self.integers[self.next_integer..],
            floats: &self.floats[self.next_float..],
            stack: self.stack,
        };
        let value = T::take(&mut rest);
        (self.next_integer, self.next_float, self.stack) = (6 - rest.integers.len(), 8 - rest.floats.len(), rest.stack);
        value
    }
}

impl Argument for VarArgs {
    const CLASS: Class = Class::Rest;

    #[inline]
    fn take(arguments: &mut Arguments<'_>) -> Result<Self, BadAddress> {
        let mut rest = Self {
            next_integer: 6 - arguments.integers.len(),
            next_float: 8 - arguments.floats.len(),
            stack: arguments.stack,
            ..Self::default()
        };
        rest.integers[rest.next_integer..].copy_from_slice(arguments.integers);
        rest.floats[rest.next_float..].copy_from_slice(arguments.floats);
        Ok(rest)
    }
}
