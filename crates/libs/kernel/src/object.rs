//! Small objects that the system allocates in guest memory, and that the title holds a pointer to.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult, Plain, Ptr, Word};
use setebos_kernel::Process;
use setebos_memory::windows;

/// What a slot holds once its object has been destroyed. Lower values are static initialisers.
const DESTROYED: u64 = 2;
/// The tag comes first, and the object after it.
pub const HEADER: u64 = 8;

/// A kind of object.
pub trait Object: Plain {
    /// Marks live objects of this kind, so that a stale or mistaken pointer is refused.
    const TAG: u32;
}

/// The title's variable that points to an object, such as a `pthread_mutex_t *`.
#[derive(Clone, Copy)]
pub struct Slot<T>(Ptr<u64>, PhantomData<T>);

impl<T: Object> Word for Slot<T> {
    #[inline]
    fn from_word(word: u64) -> Self {
        Self(Ptr::from_word(word), PhantomData)
    }

    #[inline]
    fn to_word(self) -> u64 {
        self.0.to_word()
    }
}

fn allocate<T: Object>(value: T) -> KernelResult<GuestAddr> {
    let address = Process::get().heap().allocate(HEADER + size_of::<T>() as u64)?;
    Ptr::new(address).write(T::TAG)?;
    Ptr::new(address + HEADER).write(value)?;
    Ok(address)
}

fn free<T: Object>(address: GuestAddr) -> KernelResult {
    // Only one of two racing threads frees it.
    if Ptr::<u32>::new(address).atomic()?.swap(0, AcqRel) == T::TAG {
        Process::get().heap().free(address, HEADER + size_of::<T>() as u64);
    }
    Ok(())
}

impl<T: Object> Slot<T> {
    #[inline]
    fn pointer(self) -> KernelResult<u64> {
        self.0.read().map_err(|_| Errno::EINVAL)
    }

    #[inline]
    fn checked(pointer: u64) -> KernelResult<Ptr<T>> {
        let address = GuestAddr(pointer);
        let plausible = (windows::SYSTEM_OBJECTS..windows::SYSTEM.end).contains(&address) && address.is_aligned(64);
        if plausible && Ptr::new(address).read() == Ok(T::TAG) {
            Ok(Ptr::new(address + HEADER))
        } else {
            Err(Errno::EINVAL)
        }
    }

    /// Makes an object, and points the slot to it.
    pub fn create(self, value: T) -> KernelResult {
        self.pointer()?;
        Ok(self.0.write(allocate(value)?.0)?)
    }

    /// The object.
    #[inline]
    pub fn get(self) -> KernelResult<Ptr<T>> {
        Self::checked(self.pointer()?)
    }

    /// The object. If the slot holds a static initialiser, `make` turns that into one first.
    #[inline]
    pub fn get_or_create(self, make: impl FnOnce(u64) -> T) -> KernelResult<Ptr<T>> {
        match self.pointer()? {
            initialiser @ ..DESTROYED => self.initialise(initialiser, make(initialiser)),
            pointer => Self::checked(pointer),
        }
    }

    #[cold]
    fn initialise(self, initialiser: u64, value: T) -> KernelResult<Ptr<T>> {
        let (slot, made) = (self.0.atomic()?, allocate(value)?);
        if slot.compare_exchange(initialiser, made.0, AcqRel, Acquire).is_err() {
            free::<T>(made)?;
        }
        self.get()
    }

    /// A copy of the object.
    pub fn read(self) -> KernelResult<T> {
        Ok(self.get()?.read()?)
    }

    /// A copy of an attribute object that the title may leave out.
    pub fn read_or_default(self) -> KernelResult<T>
    where
        T: Default,
    {
        if self.0.is_null() || self.pointer()? == 0 { Ok(T::default()) } else { self.read() }
    }

    /// Changes the object, if the new value is `valid`.
    pub fn set(self, valid: bool, change: impl FnOnce(&mut T)) -> KernelResult {
        let object = self.get()?;
        if valid { Ok(object.update(change)?) } else { Err(Errno::EINVAL) }
    }

    /// Destroys an attribute object.
    pub fn destroy(self) -> KernelResult {
        free::<T>(self.get()?.addr() - HEADER)?;
        Ok(self.0.write(0)?)
    }

    /// Destroys a lock, unless it is `busy`. One that was never used needs nothing done.
    pub fn destroy_unless(self, busy: impl FnOnce(Ptr<T>) -> KernelResult<bool>) -> KernelResult {
        if self.pointer()? < DESTROYED {
            return Ok(());
        }
        let object = self.get()?;
        if busy(object)? {
            return Err(Errno::EBUSY);
        }
        self.0.write(DESTROYED)?;
        free::<T>(object.addr() - HEADER)
    }
}

/// Declares a kind of [`Object`].
macro_rules! object {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident = $tag:literal { $($fields:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
        #[repr(C)]
        $visibility struct $name { $($fields)* }

        impl $crate::object::Object for $name {
            const TAG: u32 = u32::from_le_bytes(*$tag);
        }
    };
}
pub(crate) use object;

/// Declares the functions of an attribute object: its making, its destruction, and a getter and setter for each field.
macro_rules! attribute_functions {
    (
        $attr:ty, $init:ident $posix_init:literal, $destroy:ident $posix_destroy:literal;
        $($field:ident: $type:ty, $get:ident $posix_get:literal, $set:ident $posix_set:literal, $valid:expr;)*
    ) => {
        #[export(also = $posix_init)]
        fn $init(attr: Slot<$attr>) -> KernelResult {
            attr.create(<$attr>::default())
        }

        #[export(also = $posix_destroy)]
        fn $destroy(attr: Slot<$attr>) -> KernelResult {
            attr.destroy()
        }

        $(
            #[export(also = $posix_get)]
            fn $get(attr: Slot<$attr>, out: setebos_abi::Out<$type>) -> KernelResult {
                out.write(attr.read()?.$field).map_err(|_| setebos_abi::Errno::EINVAL)
            }

            #[export(also = $posix_set)]
            fn $set(attr: Slot<$attr>, $field: $type) -> KernelResult {
                attr.set($valid, |attr| attr.$field = $field)
            }
        )*
    };
}
pub(crate) use attribute_functions;
