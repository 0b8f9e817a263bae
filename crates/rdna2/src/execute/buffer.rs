//! What [`Op::Buffer`](crate::micro::Op::Buffer) means: addressing, range checks and format conversion.
//!
//! It is apart from the instructions so that a compiler can first find out where a V# comes from.

use super::format::Format;
use super::memory::{Data, access};
use crate::micro::{Access, AccessKind, BufferAccess, BufferKind, Space, Val};

/// A V#, and the memory behind it.
#[derive(Clone, Copy)]
pub struct Buffer<'m> {
    /// The bytes of a record.
    pub stride: Val<'m>,
    /// Whether records are interleaved by dword.
    pub swizzled: Val<'m>,
    /// `NUM_RECORDS`.
    pub records: Val<'m>,
    /// The last dword: selects, format, index stride, `ADD_TID_ENABLE` and `OOB_SELECT`.
    pub control: Val<'m>,
    /// The memory.
    pub backing: Backing<'m>,
}

/// The memory behind a V#.
#[derive(Clone, Copy)]
pub enum Backing<'m> {
    /// Guest memory from this address.
    Guest(Val<'m>),
    /// The machine's own memory, which may be read for 12 bytes past its size.
    Host {
        /// Its address.
        base: Val<'m>,
        /// Its bytes, which are no more than a raw or scalar access may reach. `None` if no access needs a check.
        size: Option<Val<'m>>,
        /// A power of two that the size and the place accessed are multiples of. One check serves that many bytes.
        granule: u32,
    },
    /// The scratch of a wave of this many lanes.
    Scratch(u32),
}

impl<'m> Buffer<'m> {
    /// A V# as the hardware reads it.
    pub fn from_descriptor([low, high, records, control]: [Val<'m>; 4]) -> Self {
        let backing = Backing::Guest(low.pack(high & 0xffff));
        Self { stride: high.bits(16, 14), swizzled: high.bit(31), records, control, backing }
    }

    /// Performs an access. `args` are the operation's, but for the V#: active, index, offset, scalar offset, data.
    pub fn perform(self, op: BufferAccess, args: &[Val<'m>]) -> Data<'m> {
        let (active, zero) = (args[0], args[0].word(0));
        let index = if op.scalar { zero } else { args[1] + self.control.bit(23).select(zero.lane_id(), 0) };
        let element = Element { buffer: self, op, active, index, offset: args[2], scalar_offset: args[3] };
        let data = [4, 5, 6, 7].map(|index| args.get(index).copied().unwrap_or(zero));
        let BufferKind::Formatted { components, format, d16 } = op.data else {
            return element.raw(data);
        };
        let selects = if format.is_some() { zero.word(0xfac) } else { self.control };
        let typed = format.is_some();
        let format = Format::new(format.map_or(self.control.bits(12, 7), |format| zero.word(format.into())));
        if op.kind == AccessKind::Load {
            let value = element.load_formatted(format, selects, components.into(), typed);
            return if d16 { value.map(|component| format.narrow(component)) } else { value };
        }
        let data = if d16 { data.map(|component| format.widen(component)) } else { data };
        element.store_formatted(format, selects, &data[..components.into()]);
        [zero; 4]
    }
}

/// The place that a lane accesses.
struct Element<'m> {
    buffer: Buffer<'m>,
    op: BufferAccess,
    active: Val<'m>,
    index: Val<'m>,
    offset: Val<'m>,
    scalar_offset: Val<'m>,
}

impl<'m> Element<'m> {
    fn is_swizzled(&self) -> Val<'m> {
        self.buffer.swizzled & !self.op.scalar
    }

    /// How far a byte of the element is from the buffer's start.
    fn position(&self, byte: Val<'m>) -> Val<'m> {
        let (Buffer { stride, control, .. }, offset) = (self.buffer, self.offset + byte);
        if let Backing::Scratch(lanes) = self.buffer.backing {
            return (self.scalar_offset >> lanes.ilog2()) + offset;
        }
        let mut position = self.index * stride + offset;
        if self.is_swizzled().possible() {
            let shift = control.bits(21, 2) + 3;
            let (group, within) = (self.index >> shift, self.index & ((shift.word(1) << shift) - 1));
            let interleaved = ((group * stride + (offset & !3)) << shift) + (within << 2) + (offset & 3);
            position = self.is_swizzled().select(interleaved, position);
        }
        position + self.scalar_offset
    }

    /// Whether the lane is active, and the element is in range as far as the byte `last`.
    fn reaches(&self, last: Val<'m>) -> Val<'m> {
        let Buffer { stride, records, control, backing, .. } = self.buffer;
        let granule = if let Backing::Host { granule, .. } = backing { granule } else { 1 };
        let checked = last & !(granule - 1);
        let position = self.position(checked);
        let below = |size| position.ult(size) & position.uge(checked);
        let (raw, backed) = match backing {
            Backing::Scratch(_) | Backing::Host { size: None, .. } => return self.active,
            Backing::Host { size: Some(size), .. } => (records.boolean(true), below(size)),
            Backing::Guest(_) if self.op.scalar => (below(records * stride.umax(1)), records.boolean(true)),
            Backing::Guest(_) => (below(records), records.boolean(true)),
        };
        if self.op.scalar {
            return self.active & raw & backed;
        }
        let (select, record) = (control.bits(28, 2), self.index.ult(records));
        let structured = record & (self.offset + last).ult(stride);
        let raw = (self.buffer.swizzled & stride.ne(0)).select(structured, raw);
        let by_record = select.eq(0).select(structured, record);
        self.active & backed & select.ult(2).select(by_record, select.eq(2).select(records.ne(0), raw))
    }

    fn access(&self, bytes: u32, active: Val<'m>, byte: Val<'m>, data: Data<'m>) -> Data<'m> {
        if !active.possible() {
            return [active.word(0); 4];
        }
        let position = self.position(byte);
        let (space, address) = match self.buffer.backing {
            Backing::Guest(base) => (Space::Global, base + position.widen()),
            Backing::Host { base, .. } => (Space::Host, base + position.widen()),
            Backing::Scratch(_) => (Space::Scratch, position),
        };
        let BufferAccess { kind, coherent, scalar, .. } = self.op;
        access(Access { kind, space, bytes: bytes as u8, coherent, scalar }, active, address, data)
    }

    /// Whether several dwords can move at once.
    fn is_contiguous(&self) -> bool {
        matches!(self.buffer.backing, Backing::Host { .. }) && !self.is_swizzled().possible()
    }

    /// Each dword has its own range check.
    fn raw(&self, data: Data<'m>) -> Data<'m> {
        let word = |value| self.active.word(value);
        let bytes = if let BufferKind::Raw(bytes) = self.op.data { u32::from(bytes) } else { 4 };
        if bytes <= 4 || matches!(self.op.kind, AccessKind::Atomic(_)) {
            return self.access(bytes, self.reaches(word(bytes - 1)), word(0), data);
        }
        let inside =
            [0, 1, 2, 3].map(|n| if 4 * n < bytes { self.reaches(word(4 * n + 3)) } else { word(0).boolean(false) });
        let mut whole = self.active.boolean(false);
        if self.is_contiguous() && self.op.kind == AccessKind::Load {
            let loaded = self.access(bytes, inside[0], word(0), data);
            return [0, 1, 2, 3]
                .map(|n| if inside[n].id == inside[0].id { loaded[n] } else { inside[n].select(loaded[n], 0) });
        } else if self.is_contiguous() {
            whole = inside[bytes as usize / 4 - 1];
            self.access(bytes, whole, word(0), data);
        }
        [0, 1, 2, 3].map(|n| self.access(4, inside[n] & !whole, word(4 * n as u32), [data[n]; 4])[0])
    }

    /// Moves each component by an access of its own size, since no greater alignment is promised.
    fn components(&self, format: Format<'m>, active: Val<'m>, data: Data<'m>) -> Data<'m> {
        let zero = active.word(0);
        if let (true, Some(32), Some(bits)) = (self.is_contiguous(), format.bits(0).known(), format.start(4).known()) {
            return self.access(bits as u32 / 8, active, zero, data);
        }
        let joined = (0..4).fold(zero, |joined, n| joined | data[n as usize] << format.start(n));
        let [packed, ..] = self.access(4, active & format.is_packed(), zero, [joined; 4]);
        [0, 1, 2, 3].map(|n| {
            [1, 2, 4].into_iter().fold(packed >> format.start(n), |value, bytes| {
                let active = active & format.bits(n).eq(8 * bytes);
                value | self.access(bytes, active, format.start(n) >> 3, [data[n as usize]; 4])[0]
            })
        })
    }

    /// A formatted element is in range as a whole or not at all.
    fn reaches_element(&self, format: Format<'m>) -> Val<'m> {
        self.reaches((format.start(4) >> 3).umax(1) - 1)
    }

    fn load_formatted(&self, format: Format<'m>, selects: Val<'m>, count: u32, typed: bool) -> Data<'m> {
        let zero = selects.word(0);
        let raw = self.components(format, self.reaches_element(format), [zero; 4]);
        // Components that the format lacks repeat the ones that it has; a typed load gives 0, 0, 1 for them.
        let mut stored = [zero; 4];
        for n in 0..4 {
            let missing = match n {
                3 if typed => format.one(),
                _ if typed || n == 0 => zero,
                3 => format.bits(2).eq(0).select(stored[1], stored[0]),
                _ => stored[0],
            };
            stored[n] = format.bits(n as u32).eq(0).select(missing, format.decode(n as u32, raw[n]));
        }
        [0, 1, 2, 3]
            .map(|n| if n < count { select_component(selects.bits(3 * n, 3), stored, format.one()) } else { zero })
    }

    fn store_formatted(&self, format: Format<'m>, selects: Val<'m>, data: &[Val<'m>]) {
        let encoded = [0, 1, 2, 3].map(|stored| {
            let pairs = data.iter().enumerate().rev();
            let value = pairs.fold(selects.word(0), |found, (n, &value)| {
                selects.bits(3 * n as u32, 3).eq(4 + stored).select(value, found)
            });
            format.encode(stored, value)
        });
        self.components(format, self.reaches_element(format), encoded);
    }
}

/// Applies one `DST_SEL`.
pub fn select_component<'m>(select: Val<'m>, stored: [Val<'m>; 4], one: Val<'m>) -> Val<'m> {
    let pair = |first: usize| select.bit(0).select(stored[first + 1], stored[first]);
    select.bit(2).select(select.bit(1).select(pair(2), pair(0)), select.eq(1).select(one, 0))
}
