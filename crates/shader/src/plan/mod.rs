//! The resource plan: the scalar code that yields descriptors and constant addresses, sliced out to run on the CPU.

mod evaluate;
mod slice;

use serde::{Deserialize, Serialize};
use setebos_rdna2::micro::{Alu, Type};

pub use evaluate::Evaluation;
pub(crate) use evaluate::is_scratch;
pub(crate) use slice::{Site, Sites, slice};

use crate::{Dimension, ImageClass, ImageUse, NumberType};

/// The classes of a draw's resources (buffer formats, image types), which choose among a program's modules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Key(pub(crate) Vec<u32>);

/// An index into the plan's own registers.
type Slot = u32;

/// The scalar code that yields a shader's descriptors, sliced out to run on the CPU.
///
/// The table holds [`ZERO_WORDS`] if there is any buffer, then [`BUFFER_WORDS`] for each buffer, then the user data and
/// code address that the shader itself uses, then a heap index for each image and each sampler. The key holds a word
/// for each buffer, image and sampler.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The registers before the first step, with their constants.
    initial: Vec<u64>,
    steps: Vec<Step>,
    /// Registers to copy to the table.
    copied: Vec<Slot>,
    pub(crate) buffers: Vec<BufferPlan>,
    /// Each with the level that a storage view is moved to, since Vulkan's has only one.
    pub(crate) images: Vec<([Slot; 8], ImageUse, Option<Slot>)>,
    pub(crate) samplers: Vec<([Slot; 4], bool)>,
    /// The halves of pointers that the shader follows through the page table.
    pointers: Vec<[Slot; 2]>,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    UserData {
        to: Slot,
        index: u8,
    },
    CodeAddress {
        to: Slot,
    },
    Alu {
        to: Slot,
        alu: Alu,
        ty: Type,
        args: [Slot; 3],
    },
    /// Fills consecutive registers.
    Load {
        to: Slot,
        dwords: u8,
        address: Slot,
    },
    BufferLoad {
        to: Slot,
        dwords: u8,
        descriptor: [Slot; 3],
        offset: Slot,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferPlan {
    source: BufferSource,
    written: bool,
    /// Whether anything is converted by the V#'s own format.
    formatted: bool,
    /// Whether any raw access moves several dwords.
    wide: bool,
    /// Whether every access is at a constant offset, with no index.
    fixed: bool,
    /// The end of the farthest access, counting only the constant part of its offset.
    end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum BufferSource {
    Vector([Slot; 4]),
    Scalar([Slot; 4]),
    /// A 64-bit register, from which the buffer starts this many bytes on.
    Pointer(Slot, i32),
}

/// What a load out of range reads.
const ZERO_WORDS: u32 = 4;
/// The halves of the device address, the size, the number of records, the stride and one of padding.
pub(crate) const BUFFER_WORDS: u32 = 6;

// A buffer's class is the last dword of its V#, less what does not matter, and with the first four bits below.
/// The V# interleaves its records by dword.
pub(crate) const CLASS_SWIZZLED: u32 = 1 << 31;
/// No access can be out of range.
pub(crate) const CLASS_UNCHECKED: u32 = 1 << 30;
/// The address and the stride are multiples of 16, so the host can move four dwords at once.
pub(crate) const CLASS_ALIGNED: u32 = 1 << 27;
/// The size is a multiple of 16 too, so one range check serves four dwords.
pub(crate) const CLASS_WHOLE: u32 = 1 << 26;
/// The V#'s own `ADD_TID_ENABLE`.
pub(crate) const CLASS_ADD_LANE: u32 = 1 << 23;
/// The selects and the format.
const CLASS_FORMAT: u32 = 0x7_ffff;
/// The index stride, `ADD_TID_ENABLE` and `OOB_SELECT`.
const CLASS_ADDRESSING: u32 = 0x30e0_0000;
/// The `OOB_SELECT` that counts bytes.
const CLASS_RAW: u32 = 3 << 28;

/// A sampler's class says whether it takes coordinates in texels.
pub(crate) const CLASS_UNNORMALIZED: u32 = 1 << 15;

impl Plan {
    pub(crate) fn buffer_word(&self, buffer: usize) -> u32 {
        if self.buffers.is_empty() { 0 } else { ZERO_WORDS + BUFFER_WORDS * buffer as u32 }
    }

    pub(crate) fn copied_word(&self, index: u32) -> u32 {
        self.buffer_word(self.buffers.len()) + index
    }

    /// For an image, or counting on from the last of those a sampler.
    pub(crate) fn heap_word(&self, resource: usize) -> u32 {
        self.copied_word((self.copied.len() + resource) as u32)
    }

    /// Raw buffers, vectors of four floats, and images of floats.
    pub(crate) fn likely_key(&self) -> Key {
        let buffers = self.buffers.iter().map(|buffer| match buffer.source {
            BufferSource::Vector(_) if buffer.formatted => 1 << 28 | 77 << 12 | 0xfac,
            _ if buffer.fixed => CLASS_UNCHECKED | CLASS_RAW,
            _ if buffer.wide => CLASS_WHOLE | CLASS_RAW,
            _ => CLASS_RAW,
        });
        let images = self.images.iter().map(|(_, usage, _)| ImageClass::expected(*usage).bits());
        Key(buffers.map(|class| class | CLASS_ALIGNED).chain(images).chain(self.samplers.iter().map(|_| 0)).collect())
    }
}

impl ImageClass {
    pub(crate) fn expected(usage: ImageUse) -> Self {
        let number = if usage.atomic { NumberType::Uint } else { NumberType::Float };
        Self { dimension: usage.dimension, number, swizzle: Self::IDENTITY, packing: None }
    }

    fn bits(self) -> u32 {
        let swizzle: u32 = (0..4).map(|index| u32::from(self.swizzle[index] & 7) << (3 * index)).sum();
        swizzle
            | (self.dimension as u32) << 12
            | (self.number as u32) << 16
            | self.packing.map_or(0, |it| it as u32 + 1) << 18
    }

    pub(crate) fn from_bits(bits: u32) -> Self {
        Self {
            dimension: Dimension::from_bits(bits >> 12),
            number: [NumberType::Float, NumberType::Uint, NumberType::Sint, NumberType::Float][bits as usize >> 16 & 3],
            swizzle: [0, 3, 6, 9].map(|first| (bits >> first & 7) as u8),
            packing: (bits >> 18).checked_sub(1).map(|index| crate::Packing::ALL[index as usize & 3]),
        }
    }
}
