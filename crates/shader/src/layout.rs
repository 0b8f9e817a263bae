//! The pipeline layout and the shared tables that every module assumes.
//!
//! Nothing is bound per draw. Set 0 is one heap of views and samplers, and buffers are reached by device address. A
//! draw writes the table of each stage ([`Evaluation::table`](crate::Evaluation::table)) to any 16-byte aligned
//! device memory, and pushes its address.

use zerocopy::{Immutable, IntoBytes};

/// The binding, in set 0, of the run-time array of `SAMPLED_IMAGE` descriptors.
pub const SAMPLED_IMAGES: u32 = 0;
/// The binding of the array of `STORAGE_IMAGE` descriptors.
pub const STORAGE_IMAGES: u32 = 1;
/// The binding of the array of `SAMPLER` descriptors.
pub const SAMPLERS: u32 = 2;
/// From this bit up, the heap index of a volume's view holds the slice that loads and stores take for the first.
pub const SLICE_SHIFT: u32 = 19;
/// In the heap index of any other view, this bit says that its image has the internal resolution.
pub const SCALED: u32 = 1 << SLICE_SHIFT;

/// The push constants, visible to all stages. Addresses are device addresses.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct PushConstants {
    /// The table of the compute or vertex stage.
    pub table: u64,
    /// The table of the pixel stage, or the size of a dispatch that [takes turns](crate::ComputeStage::takes_turns).
    pub pixel_table: u64,
    /// The [`Globals`]. Read only if [`Module::uses_globals`](crate::Module::uses_globals).
    pub globals: u64,
    /// [`Module::lds_bytes_per_group`](crate::Module::lds_bytes_per_group) bytes for each of the host's groups.
    pub lds: u64,
    /// With partial groups, the end of the dispatch in threads.
    pub thread_limit: [u32; 3],
    /// The side of a draw's pixels, in the guest's.
    pub pixel_size: f32,
    /// The [`Launch`] of a graphics stage that runs as whole groups, or whose exports are drawn.
    pub launch: u64,
}

/// What follows the [`PushConstants`] on a device with
/// [`pushed_buffers`](crate::Features::pushed_buffers): the halves of the address, and the size, of the first buffers
/// of the table. A draw's vertex stage has the first half, and its pixel stage the second. Together they fit the 128
/// bytes that every device has.
pub type PushedBuffers = [[u32; 3]; PUSHED_BUFFERS];
/// How many buffers that is.
pub const PUSHED_BUFFERS: usize = 6;
const _: () = assert!(size_of::<PushConstants>() + size_of::<PushedBuffers>() <= 128);

/// How many dwords of user data a title may set for one stage.
pub const OWN_USER_DATA: usize = 32;
/// The scalar registers in which a primitive or hull shader finds the dwords that follow those: the address of more
/// user data, and that of its back half, to which a front half jumps.
pub const ADDRESS_REGISTERS: [u32; 4] = [0, 1, 6, 7];
/// All the user data of a primitive or hull shader.
pub type UserData = [u32; OWN_USER_DATA + ADDRESS_REGISTERS.len()];

/// What lies before the table of a module from [`Program::translate_flat`](crate::Program::translate_flat).
#[derive(Clone, Copy, Debug, IntoBytes, Immutable)]
#[repr(C)]
pub struct FlatInputs {
    /// The user data.
    pub user_data: UserData,
    /// The address of the shader's first instruction.
    pub code: u64,
}

/// How the groups of a graphics stage start, and where their exports go.
///
/// A record for each group follows it: [`LAUNCH_SCALARS`] dwords for each wave, and then [`LAUNCH_VECTORS`] dwords for
/// each of the first `input_lanes` threads, which go to `v0` and on.
#[derive(Clone, Copy, Debug, Default, IntoBytes, Immutable)]
#[repr(C)]
pub struct Launch {
    /// For each thread, 16 bytes for each of [`Interface::exports`](crate::Interface::exports), lowest first.
    pub vertices: u64,
    /// For each group, `primitive_slots` primitive exports. They must start as [`NULL_PRIMITIVE`].
    pub primitives: u64,
    /// How many threads of a group have inputs.
    pub input_lanes: u32,
    /// The size of a group's record.
    pub group_bytes: u32,
    /// The most primitives that a group exports.
    pub primitive_slots: u32,
    /// The threads of a group.
    pub threads: u32,
}

/// The scalars of a wave in a [`Launch`]: `s2` to `s4`, and the three of [`IndirectUserData`](crate::IndirectUserData).
pub const LAUNCH_SCALARS: usize = 6;
/// The vector registers of a thread in a [`Launch`].
pub const LAUNCH_VECTORS: usize = 9;
/// A primitive export that draws nothing.
pub const NULL_PRIMITIVE: u32 = 1 << 31;

/// What the shader after the tessellator knows of its patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoBytes, Immutable)]
#[repr(C)]
pub struct Patch {
    /// Where the buffer of its hull group starts in the off-chip ring.
    pub ring_offset: u32,
    /// Its number in that group.
    pub number_in_group: u32,
    /// Its number in the instance.
    pub id: u32,
    /// Where its factors are in their ring.
    pub factor_offset: u32,
}

/// The log2 of the bytes that one entry of a [`PageTableLeaf`] maps.
pub const PAGE_SHIFT: u32 = 14;
/// The entries in a leaf.
pub const LEAF_PAGES: usize = 1 << 12;
/// The entries in the root, which covers 40 bits. Higher bits of an address are ignored.
pub const ROOT_LEAVES: usize = 1 << 14;
/// How many missed addresses [`Globals`] remembers.
pub const MISSES: usize = 64;
/// The slots of the descriptor table.
pub const DESCRIPTOR_SLOTS: usize = 1 << 14;
/// How many consecutive slots, wrapping around, a look-up tries.
pub const DESCRIPTOR_PROBES: usize = 4;

/// State that all shaders share, in device memory. It starts as zeros, but for `root`.
#[repr(C)]
pub struct Globals {
    /// Counts the accesses to pages that are not resident.
    pub page_misses: u32,
    /// Counts the look-ups of descriptors that are not in `descriptors`.
    pub descriptor_misses: u32,
    /// Unused.
    pub padding: [u32; 2],
    /// What a missed load reads. It stays zero.
    pub zeros: [u32; 16],
    /// Each is held while a 64-bit texel is updated, on a device that has no such atomics.
    pub locks: [u32; 16],
    /// Miss N leaves its guest address at N modulo the length.
    pub missed_pages: [u64; MISSES],
    /// Miss N leaves its descriptor and tag at N modulo the length.
    pub missed_descriptors: [DescriptorSlot; MISSES],
    /// The global data share.
    pub gds: [u32; 1 << 14],
    /// The device address of the [`PageTableLeaf`] for each 64 MiB. None is null: unused ones share an empty leaf.
    pub root: [u64; ROOT_LEAVES],
    /// The descriptors that shaders pick at run time, placed by [`descriptor_slot`].
    pub descriptors: [DescriptorSlot; DESCRIPTOR_SLOTS],
}

/// The second level of the page table.
#[repr(C)]
pub struct PageTableLeaf {
    /// The device address of each page, aligned to 16 bytes, or 0 if it is not resident.
    pub pages: [u64; LEAF_PAGES],
    /// A store sets its page's bit. The renderer clears them.
    pub dirty: [u32; LEAF_PAGES / 32],
}

/// A descriptor, found by its content. A miss uses index 0, so keep a null view and a sampler there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct DescriptorSlot {
    /// A T#, or an S# and four zeros.
    pub words: [u32; 8],
    /// The use: 0 for an empty slot, else [`DescriptorTag::bits`].
    pub tag: u32,
    /// The index in the heap. A view has exactly the dimension asked for, and is read as floats unless atomic.
    pub index: u32,
}

/// What a descriptor that is picked at run time is used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorTag {
    /// A T#.
    Image(crate::ImageUse),
    /// An S#.
    Sampler {
        /// Whether it compares depth.
        compare: bool,
    },
}

impl DescriptorTag {
    /// The value of [`DescriptorSlot::tag`].
    pub fn bits(self) -> u32 {
        match self {
            Self::Sampler { compare } => 2 | u32::from(compare) << 2,
            Self::Image(image) => {
                let flags = [image.compare, image.storage, image.written, image.atomic, image.wide];
                let flags: u32 = (2..).zip(flags).map(|(bit, flag)| u32::from(flag) << bit).sum();
                1 | flags | (image.dimension as u32) << 8
            }
        }
    }

    /// The reverse of [`bits`](Self::bits).
    pub fn from_bits(bits: u32) -> Option<Self> {
        let [compare, storage, written, atomic, wide] = [2, 3, 4, 5, 6].map(|bit| bits >> bit & 1 != 0);
        let dimension = crate::Dimension::from_bits(bits >> 8);
        match bits & 3 {
            1 => Some(Self::Image(crate::ImageUse { dimension, storage, written, atomic, wide, compare })),
            2 => Some(Self::Sampler { compare }),
            _ => None,
        }
    }
}

pub(crate) const DESCRIPTOR_HASH_FACTOR: u32 = 0x9e37_79b1;

/// The first slot of [`Globals::descriptors`] at which a descriptor is looked for.
pub fn descriptor_slot(words: &[u32; 8], tag: u32) -> usize {
    let hash = words.iter().fold(tag, |hash, word| (hash ^ word).wrapping_mul(DESCRIPTOR_HASH_FACTOR));
    (hash >> (32 - DESCRIPTOR_SLOTS.ilog2())) as usize
}
