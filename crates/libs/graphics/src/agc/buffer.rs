//! The command buffer object, and the way that constructors are declared.

use setebos_abi::{GuestAddr, GuestFn, Ptr, assert_size};
use setebos_gpu::pm4::{Header, Opcode};
use setebos_gpu::registers::SQ_THREAD_TRACE_USERDATA_2;
use setebos_kernel::call_guest;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Pair;

/// The register whose writes annotate a stream. The top byte of a value says what for.
pub(super) const ANNOTATION: u32 = Pair::of(SQ_THREAD_TRACE_USERDATA_2, 0).offset;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct CommandBuffer {
    start: GuestAddr,
    end: GuestAddr,
    cursor: GuestAddr,
    /// The title's own data grows down to here.
    limit: GuestAddr,
    /// `bool grow(buffer, dwords, user_data)`.
    grow: GuestFn,
    user_data: u64,
    /// Dwords that are kept for `grow`, to jump to the next buffer.
    reserved: u32,
    padding: u32,
}

assert_size!(CommandBuffer, 0x38);

pub(super) type Buffer = Ptr<CommandBuffer>;
/// The address of a packet. A constructor that fails returns null, and leaves the buffer as it was.
pub(super) type Packet = Ptr<u32>;

/// Which queue a constructor is for, as the bits that it sets in the headers of annotations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Queue {
    Compute = 0,
    Graphics = 4,
}

impl Queue {
    /// The header of an annotation of `dwords` dwords.
    pub const fn annotation(self, dwords: u32) -> u32 {
        header(Opcode::SET_UCONFIG_REG, dwords) | self as u32
    }

    pub const fn annotate(self, value: u32) -> [u32; 3] {
        [self.annotation(3), ANNOTATION, value]
    }
}

pub(super) const fn header(opcode: Opcode, dwords: u32) -> u32 {
    Header::new(opcode, dwords).0
}

pub(super) const fn low(word: u64) -> u32 {
    word as u32
}

pub(super) const fn high(word: u64) -> u32 {
    (word >> 32) as u32
}

/// The low `width` bits of `value`, moved to start at bit `low`.
pub(super) const fn bits(value: u32, width: u32, low: u32) -> u32 {
    (value & ((1 << width) - 1)) << low
}

/// Joins the packets of one constructor.
pub(super) fn join<const N: usize>(parts: &[&[u32]]) -> [u32; N] {
    let mut words = parts.iter().copied().flatten().copied();
    std::array::from_fn(|_| words.next().unwrap_or_default())
}

impl CommandBuffer {
    fn has_room(&self, dwords: u32) -> bool {
        self.cursor <= self.limit && (self.limit - self.cursor) / 4 >= u64::from(dwords) + u64::from(self.reserved)
    }
}

/// Takes `dwords` from the buffer, and writes `parts` at their start.
#[inline]
pub(super) fn append(buffer: Buffer, dwords: u32, parts: &[&[u32]]) -> Packet {
    let try_append = || {
        let mut state = buffer.read().ok()?;
        if !state.has_room(dwords) {
            state = grow(buffer, &state, dwords)?;
        }
        let packet = Packet::new(state.cursor);
        packet.host(dwords.into()).ok()?;
        parts.iter().try_fold(packet, |at, part| at.write_slice(part).map(|()| at.at(part.len() as u64))).ok()?;
        let cursor = Ptr::new(buffer.addr() + std::mem::offset_of!(CommandBuffer, cursor) as u64);
        cursor.write(packet.at(dwords.into())).ok().map(|()| packet)
    };
    try_append().unwrap_or(Packet::NULL)
}

#[cold]
fn grow(buffer: Buffer, state: &CommandBuffer, dwords: u32) -> Option<CommandBuffer> {
    let arguments = [buffer.addr().0, dwords.checked_add(state.reserved)?.into(), state.user_data];
    let grown = !state.grow.is_null() && call_guest(state.grow, &arguments) as u8 != 0;
    buffer.read().ok().filter(|state| grown && state.has_room(dwords))
}

/// Declares constructors of a fixed size: the name, that of the size query, the arguments after the buffer, and the
/// dwords.
macro_rules! constructors {
    ($(
        $(#[doc = $doc:literal])* $(#[export($($option:tt)*)])?
        fn $name:ident $(| $also:literal)? ($($argument:ident: $type:ident),* $(,)?) -> [u32; $dwords:literal], $size:ident $(| $size_also:literal)? $body:block
    )*) => {$(
        $(#[doc = $doc])*
        #[setebos_abi::export($(also = $also,)? $($($option)*)?)]
        fn $name(buffer: $crate::agc::buffer::Buffer, $($argument: $type),*) -> $crate::agc::buffer::Packet {
            let words: [u32; $dwords] = $body;
            $crate::agc::buffer::append(buffer, $dwords, &[&words])
        }

        #[setebos_abi::export($(also = $size_also)?)]
        fn $size() -> u32 {
            $dwords * 4
        }
    )*};
}

pub(super) use constructors;
