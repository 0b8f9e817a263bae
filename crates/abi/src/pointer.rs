//! Typed pointers into guest memory.
//!
//! An access checks only that it lies in the guest's address range, which the emulator reserves whole, so it can
//! never reach the host's own memory. Touching a page there that is not mapped faults, and the fault handler reports
//! it against the system call that the guest made.
//!
//! The guest may change its memory while a function reads it. That is a race in the title, as it is on a console:
//! read a value once, and never let soundness rest on guest bytes staying as they were.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, AtomicU64};

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{BadAddress, GuestAddr, KernelResult, Word};

/// A type that can live in guest memory: any bytes are a valid value, and it has no padding.
pub trait Plain: FromBytes + IntoBytes + Immutable + Copy {}

impl<T: FromBytes + IntoBytes + Immutable + Copy> Plain for T {}

/// A guest's pointer to a `T`, or to an array of them. It need not be aligned.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct Ptr<T>(GuestAddr, PhantomData<fn() -> T>);

impl<T> Ptr<T> {
    /// The null pointer.
    pub const NULL: Self = Self::new(GuestAddr::NULL);

    /// A pointer to `address`.
    #[inline]
    pub const fn new(address: GuestAddr) -> Self {
        Self(address, PhantomData)
    }

    /// Where it points.
    #[inline]
    pub const fn addr(self) -> GuestAddr {
        self.0
    }

    /// Whether this is the null pointer.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The same address, as a pointer to something else.
    #[inline]
    pub const fn cast<U>(self) -> Ptr<U> {
        Ptr::new(self.0)
    }

    /// The element at `index`.
    #[inline]
    pub fn at(self, index: u64) -> Self {
        Self::new(self.0 + index.wrapping_mul(size_of::<T>() as u64))
    }

    /// A host pointer to `count` elements, once they are known to lie in the guest's address range.
    #[inline]
    pub fn host(self, count: u64) -> Result<*mut T, BadAddress> {
        match count.checked_mul(size_of::<T>() as u64) {
            Some(size) if self.0.spans_guest_space(size) => {
                Ok(std::ptr::with_exposed_provenance_mut(self.0.0 as usize))
            }
            _ => Err(BadAddress(self.0)),
        }
    }

    #[inline]
    fn aligned(self) -> Result<*mut T, BadAddress> {
        if self.0.is_aligned(size_of::<T>() as u64) { self.host(1) } else { Err(BadAddress(self.0)) }
    }
}

impl<T: Plain> Ptr<T> {
    /// Reads the value.
    #[inline]
    pub fn read(self) -> Result<T, BadAddress> {
        // SAFETY: the address is the guest's, where no Rust value lives, and any bytes are a valid `T`.
        Ok(unsafe { self.host(1)?.read_unaligned() })
    }

    /// Reads the value, or gives `None` for a null pointer.
    #[inline]
    pub fn read_optional(self) -> Result<Option<T>, BadAddress> {
        if self.is_null() { Ok(None) } else { self.read().map(Some) }
    }

    /// Writes the value.
    #[inline]
    pub fn write(self, value: T) -> Result<(), BadAddress> {
        // SAFETY: the address is the guest's, where no Rust value lives.
        unsafe { self.host(1)?.write_unaligned(value) };
        Ok(())
    }

    /// Changes the value in place. Not atomic.
    #[inline]
    pub fn update<R>(self, change: impl FnOnce(&mut T) -> R) -> Result<R, BadAddress> {
        let mut value = self.read()?;
        let result = change(&mut value);
        self.write(value).map(|()| result)
    }

    /// Fills `values` from the array.
    #[inline]
    pub fn read_into(self, values: &mut [T]) -> Result<(), BadAddress> {
        let bytes = values.as_mut_bytes();
        bytes.copy_from_slice(self.cast::<u8>().bytes(bytes.len() as u64)?);
        Ok(())
    }

    /// The first `count` elements of the array, read one at a time.
    pub fn iter(self, count: u64) -> Result<impl Iterator<Item = T>, BadAddress> {
        let first = self.host(count)?;
        // SAFETY: all `count` elements lie in the guest's range, and any bytes are a valid `T`.
        Ok((0..count as usize).map(move |index| unsafe { first.add(index).read_unaligned() }))
    }

    /// Writes `values` to the array. They may overlap it.
    #[inline]
    pub fn write_slice(self, values: &[T]) -> Result<(), BadAddress> {
        let bytes = values.as_bytes();
        if !bytes.is_empty() {
            // SAFETY: the destination lies in the guest's range, and `copy` allows overlap.
            unsafe { std::ptr::copy(bytes.as_ptr(), self.host(values.len() as u64)?.cast(), bytes.len()) };
        }
        Ok(())
    }
}

impl Ptr<u8> {
    /// Borrows `size` guest bytes. Any pointer will do for none. Do not keep them beyond the call.
    #[inline]
    pub fn bytes<'a>(self, size: u64) -> Result<&'a [u8], BadAddress> {
        if size == 0 {
            return Ok(&[]);
        }
        // SAFETY: the bytes lie in the guest's range, which is reserved for the life of the process.
        Ok(unsafe { std::slice::from_raw_parts(self.host(size)?, size as usize) })
    }

    /// Lends `size` guest bytes to be filled. Copy between guest ranges with [`Self::copy_from`], as they may overlap.
    #[inline]
    pub fn bytes_mut<'a>(self, size: u64) -> Result<&'a mut [u8], BadAddress> {
        if size == 0 {
            return Ok(&mut []);
        }
        // SAFETY: as in `bytes`; no Rust value lives there, so writing corrupts only the guest.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.host(size)?, size as usize) })
    }

    /// Copies `size` bytes here, as `memmove` does.
    #[inline]
    pub fn copy_from(self, source: Self, size: u64) -> Result<(), BadAddress> {
        if size != 0 {
            // SAFETY: both ranges are the guest's, and `copy` allows overlap.
            unsafe { std::ptr::copy(source.host(size)?, self.host(size)?, size as usize) };
        }
        Ok(())
    }

    /// Writes `text` and a terminator to a buffer of `capacity` bytes, cutting the text short if it must.
    pub fn write_text(self, text: &[u8], capacity: u64) -> Result<(), BadAddress> {
        let Some(room) = capacity.checked_sub(1) else { return Ok(()) };
        let length = room.min(text.len() as u64);
        self.write_slice(&text[..length as usize])?;
        self.at(length).write(0)
    }
}

impl Ptr<u32> {
    /// The word as an atomic. It must be aligned.
    #[inline]
    pub fn atomic<'a>(self) -> Result<&'a AtomicU32, BadAddress> {
        // SAFETY: the word is aligned and lies in the guest's range.
        Ok(unsafe { AtomicU32::from_ptr(self.aligned()?) })
    }
}

impl<const N: usize> Ptr<[u32; N]> {
    /// The words as atomics. They must be aligned.
    #[inline]
    pub fn atomics<'a>(self) -> Result<&'a [AtomicU32; N], BadAddress> {
        self.cast::<u32>().aligned()?;
        // SAFETY: the words are aligned and lie in the guest's range, and an atomic has the layout of its word.
        Ok(unsafe { &*self.host(1)?.cast() })
    }
}

impl Ptr<u64> {
    /// The word as an atomic. It must be aligned.
    #[inline]
    pub fn atomic<'a>(self) -> Result<&'a AtomicU64, BadAddress> {
        // SAFETY: the word is aligned and lies in the guest's range.
        Ok(unsafe { AtomicU64::from_ptr(self.aligned()?) })
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> Default for Ptr<T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Ptr<T> {}

impl<T> fmt::Debug for Ptr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> Word for Ptr<T> {
    const FAILED: u64 = 0;

    #[inline]
    fn from_word(word: u64) -> Self {
        Self::new(GuestAddr(word))
    }

    #[inline]
    fn to_word(self) -> u64 {
        self.0.0
    }
}

/// Where the guest wants a result.
#[derive(Debug, Clone, Copy)]
pub struct Out<T>(pub Ptr<T>);

impl<T: Plain> Out<T> {
    /// Whether the guest gave nowhere to put it.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Fails as [`Self::write`] would. Call it before doing anything that cannot be undone.
    #[inline]
    pub fn check(self) -> KernelResult {
        Ok(self.0.host(1).map(drop)?)
    }

    /// Writes the result.
    #[inline]
    pub fn write(self, value: T) -> KernelResult {
        Ok(self.0.write(value)?)
    }

    /// Writes a result that the guest may decline with a null pointer.
    #[inline]
    pub fn write_optional(self, value: T) -> KernelResult {
        if self.is_null() { Ok(()) } else { self.write(value) }
    }
}

impl<T: Copy> Word for Out<T> {
    #[inline]
    fn from_word(word: u64) -> Self {
        Self(Ptr::from_word(word))
    }

    #[inline]
    fn to_word(self) -> u64 {
        self.0.to_word()
    }
}
