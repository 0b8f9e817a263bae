//! Runs a plan for one draw.

use setebos_abi::GuestAddr;

use super::*;

use crate::{Binder, BufferRequest, DeviceAddress, Memory};

/// What a plan yields. Keep one and reuse it: it stops allocating once it has grown.
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    registers: Vec<u64>,
    table: Vec<u32>,
    key: Key,
}

impl Evaluation {
    /// The stage's table, to be copied to device memory. It may be empty.
    pub fn table(&self) -> &[u32] {
        &self.table
    }

    /// What is [pushed](crate::layout::PushedBuffers) of that. Entries beyond the plan's buffers are never read.
    #[inline]
    pub fn pushed_buffers<const N: usize>(&self) -> [[u32; 3]; N] {
        let words =
            |buffer: usize| self.table.get((ZERO_WORDS + BUFFER_WORDS * buffer as u32) as usize..)?.first_chunk();
        std::array::from_fn(|buffer| words(buffer).copied().unwrap_or_default())
    }

    /// Which module to run.
    pub fn key(&self) -> &Key {
        &self.key
    }
}

impl Plan {
    /// Binds the resources of one draw. `user_data` starts at the stage's first user-data register; what is missing
    /// reads as zero. `code` is the address of the shader's first instruction.
    pub fn evaluate(&self, user_data: &[u32], code: GuestAddr, binder: &mut impl Binder, out: &mut Evaluation) {
        let Evaluation { registers, table, key: Key(key) } = out;
        registers.clone_from(&self.initial);
        self.steps.iter().for_each(|step| step.run(registers, user_data, code, binder));
        let word = |slot: Slot| registers[slot as usize] as u32;

        self.images.iter().for_each(|(descriptor, ..)| binder.expect_image(&descriptor.map(word)));
        table.clear();
        key.clear();
        table.resize(self.buffer_word(0) as usize, 0);
        for buffer in &self.buffers {
            key.push(buffer.bind(registers, binder, table));
        }
        table.extend(self.copied.iter().map(|&slot| word(slot)));
        for &(descriptor, usage, level) in &self.images {
            let mut descriptor = descriptor.map(word);
            if let Some(level) = level {
                move_to_level(&mut descriptor, word(level));
            }
            let mut binding = binder.image(&descriptor, usage);
            if !usage.storage && !usage.compare {
                binding.class.swizzle = ImageClass::IDENTITY;
            }
            table.push(binding.index);
            key.push(binding.class.bits());
        }
        for &(descriptor, compare) in &self.samplers {
            table.push(binder.sampler(&descriptor.map(word), compare));
            key.push(word(descriptor[0]) & CLASS_UNNORMALIZED);
        }
        for &[low, high] in &self.pointers {
            binder.pointer(base_address(word(low), word(high)));
        }
    }
}

/// A level that the view lacks makes it null.
fn move_to_level(descriptor: &mut [u32; 8], level: u32) {
    let (first, last) = (descriptor[3] >> 12 & 15, descriptor[3] >> 16 & 15);
    if level <= last.saturating_sub(first) {
        descriptor[3] += level << 12;
    } else {
        *descriptor = [0; 8];
    }
}

fn base_address(low: u32, high: u32) -> GuestAddr {
    GuestAddr(u64::from(low) | u64::from(high & 0xffff) << 32)
}

fn stride(second_word: u32) -> u32 {
    second_word >> 16 & 0x3fff
}

impl Step {
    #[inline(always)]
    fn run(self, registers: &mut [u64], user_data: &[u32], code: GuestAddr, memory: &mut impl Memory) {
        let (to, dwords, address, available) = match self {
            Self::UserData { to, index } => {
                return registers[to as usize] = user_data.get(usize::from(index)).map_or(0, |&word| word.into());
            }
            Self::CodeAddress { to } => return registers[to as usize] = code.0,
            Self::Alu { to, alu: Alu::Add, ty: Type::B64, args: [a, b, _] } => {
                return registers[to as usize] = registers[a as usize].wrapping_add(registers[b as usize]);
            }
            Self::Alu { to, alu, ty, args } => {
                return registers[to as usize] = alu.evaluate(ty, args.map(|arg| registers[arg as usize]));
            }
            Self::Load { to, dwords, address } => (to, dwords, registers[address as usize], u64::MAX),
            Self::BufferLoad { to, dwords, descriptor, offset } => {
                let [low, high, records] = descriptor.map(|slot| registers[slot as usize] as u32);
                let (size, offset) = (u64::from(records) * u64::from(stride(high).max(1)), registers[offset as usize]);
                (to, dwords, base_address(low, high).0 + offset, size.saturating_sub(offset) / 4)
            }
        };
        let mut words = [0; 4];
        let (address, count) = (GuestAddr(address & !3), available.min(dwords.into()) as usize);
        // A copy of a size that is known here is a single instruction.
        let is_read = if count == 4 {
            memory.read(address, &mut words)
        } else {
            count > 0 && memory.read(address, &mut words[..count])
        };
        if !is_read {
            words = [0; 4];
        }
        registers[to as usize..][..dwords.into()].iter_mut().zip(words).for_each(|(slot, word)| *slot = word.into());
    }
}

impl BufferPlan {
    /// Appends the buffer's words to the table, and gives its class.
    fn bind(&self, registers: &[u64], binder: &mut impl Binder, table: &mut Vec<u32>) -> u32 {
        let words = |slots: [Slot; 4]| slots.map(|slot| registers[slot as usize] as u32);
        let (address, records, stride, mut class, mut size);
        match self.source {
            BufferSource::Pointer(slot, first) => {
                address = GuestAddr(registers[slot as usize].wrapping_add_signed(first.into()) & !3);
                (records, stride, class, size) = (0, 0, CLASS_RAW, u64::from(self.end));
            }
            BufferSource::Scalar(slots) => {
                let [low, high, count, _] = words(slots);
                (address, records, stride, class) =
                    (base_address(low & !3, high), count, self::stride(high), CLASS_RAW);
                size = u64::from(records) * u64::from(stride.max(1));
            }
            BufferSource::Vector(slots) => {
                let [low, high, count, control] = words(slots);
                (address, records, stride) = (base_address(low, high), count, self::stride(high));
                class = control & (CLASS_ADDRESSING | if self.formatted { CLASS_FORMAT } else { 0 })
                    | high & CLASS_SWIZZLED;
                size = self.vector_size(class, records.into(), stride.into());
            }
        }
        let unchecked = self.fixed && class & !CLASS_FORMAT == CLASS_RAW;
        size = size.min(if unchecked { self.end } else { u32::MAX }.into());
        let (device, size) = match size {
            0 => (DeviceAddress(0), 0),
            _ if is_scratch(class) => (DeviceAddress(0), 0),
            _ => binder.buffer(BufferRequest { address, size, written: self.written }),
        };
        if unchecked && size >= self.end.into() {
            class |= CLASS_UNCHECKED;
        } else if self.wide && !self.fixed && size.is_multiple_of(16) {
            class |= CLASS_WHOLE;
        }
        if address.is_aligned(16) && stride.is_multiple_of(16) {
            class |= CLASS_ALIGNED;
        }
        table.extend([device.0 as u32, (device.0 >> 32) as u32, size as u32, records, stride, 0]);
        class
    }

    /// How far the range check of `OOB_SELECT` lets an access go.
    fn vector_size(&self, class: u32, records: u64, stride: u64) -> u64 {
        let swizzled = class & CLASS_SWIZZLED != 0 && stride != 0;
        match class >> 28 & 3 {
            _ if records == 0 => 0,
            2 => u64::MAX,
            _ if swizzled => records.next_multiple_of(8 << (class >> 21 & 3)) * stride,
            0 => records * stride,
            1 if self.written || stride != 0 => (records - 1) * stride + stride.max(self.end.into()),
            // With no stride, only the offset moves, and nothing limits it.
            1 => records.max(self.end.into()),
            _ => records,
        }
    }
}

/// A buffer whose dwords are interleaved by lane is the scratch ring.
pub(crate) fn is_scratch(class: u32) -> bool {
    class & (CLASS_SWIZZLED | CLASS_ADD_LANE) == CLASS_SWIZZLED | CLASS_ADD_LANE
}
