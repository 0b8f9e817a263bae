//! `malloc` and its relatives as the guest sees them: ours, unless the title's process parameters name its own.

use std::sync::OnceLock;

use setebos_abi::{Errno, GuestFn, Ptr, Str, export};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::error::{CResult, Checked, Error};
use crate::{LIBRARY, system};

/// Where the C library's parameters point to the table.
const TABLE_OFFSET: u64 = 0x30;

static REPLACEMENT: OnceLock<Table> = OnceLock::new();

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Table {
    size: u64,
    version: u64,
    initialize: GuestFn,
    finalize: GuestFn,
    malloc: GuestFn,
    free: GuestFn,
    calloc: GuestFn,
    realloc: GuestFn,
    memalign: GuestFn,
    reallocalign: GuestFn,
    posix_memalign: GuestFn,
    stats: [GuestFn; 2],
    usable_size: GuestFn,
}

/// Start-up code calls this first.
#[export]
fn _init_env() -> Checked {
    let Some(parameters) = system::libc_parameters() else { return Ok(()) };
    if Ptr::<u64>::new(parameters).read()? <= TABLE_OFFSET {
        return Ok(());
    }
    let table = Ptr::<Ptr<Table>>::new(parameters + TABLE_OFFSET).read()?.read_optional()?;
    if let Some(table) = table.filter(|table| !table.malloc.is_null())
        && REPLACEMENT.set(table).is_ok()
    {
        super::small::close();
        if !table.initialize.is_null() && system::call(table.initialize, &[]) as i32 != 0 {
            system::abort("its own allocator failed to start".into());
        }
    }
    Ok(())
}

pub fn is_replaced() -> bool {
    REPLACEMENT.get().is_some()
}

/// Tells the title's allocator that the process is ending.
pub fn finalize() {
    if let Some(table) = REPLACEMENT.get().filter(|table| !table.finalize.is_null()) {
        system::call(table.finalize, &[]);
    }
}

/// Declares functions that the table may replace, each with its entry there and what it does otherwise.
macro_rules! replaceable {
    ($($(#[$attribute:meta])* fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $entry:ident or $own:expr;)*) => {$(
        $(#[$attribute])*
        #[inline]
        pub fn $name($($parameter: $type),*) -> CResult<$result> {
            use setebos_abi::Word;
            match REPLACEMENT.get() {
                Some(table) => Ok(Word::from_word(system::call(table.$entry, &[$($parameter.to_word()),*]))),
                None => $own,
            }
        }
    )*};
}

replaceable! {
    #[export]
    fn malloc(size: u64) -> Block = malloc or super::allocate(size);
    #[export]
    fn free(block: Block) -> u8 = free or super::free(block).map(|()| 0).map_err(Error::Fault);
    #[export]
    fn calloc(count: u64, size: u64) -> Block = calloc or super::calloc(count, size);
    #[export]
    fn realloc(block: Block, size: u64) -> Block = realloc or super::realloc(block, size);
    #[export(also = "aligned_alloc")]
    fn memalign(align: u64, size: u64) -> Block = memalign or super::memalign(align, size);
    #[export]
    fn reallocalign(block: Block, size: u64, align: u64) -> Block = reallocalign or super::reallocalign(block, size, align);
    #[export(dialect = "pthread")]
    fn posix_memalign(out: Blocks, align: u64, size: u64) -> i32 = posix_memalign or super::posix_memalign(out, align, size).map(|()| 0);
    #[export]
    fn malloc_usable_size(block: Block) -> u64 = usable_size or super::usable_size(block).map_err(Error::Fault);
}

type Block = Ptr<u8>;
type Blocks = Ptr<Block>;

/// Makes a null from the title's allocator an error, like one from ours.
pub fn non_null(block: Block) -> CResult<Block> {
    if block.is_null() { Err(Errno::ENOMEM.into()) } else { Ok(block) }
}

/// A copy of some text that the guest will free.
pub fn text(text: &[u8]) -> CResult<Str> {
    let size = text.len() as u64 + 1;
    let copy = non_null(malloc(size)?)?;
    copy.write_text(text, size)?;
    Ok(Str(copy))
}

#[export]
fn reallocf(block: Block, size: u64) -> CResult<Block> {
    let moved = realloc(block, size);
    if size > 0 && moved.and_then(non_null).is_err() {
        free(block)?;
    }
    moved
}
