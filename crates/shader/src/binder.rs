//! What a resource plan asks of the renderer.

use serde::{Deserialize, Serialize};
use setebos_abi::GuestAddr;

/// Guest memory as the GPU sees it.
pub trait Memory {
    /// Reads dwords, or returns false if any is unmapped. Bytes that the GPU holds must be read back first.
    fn read(&mut self, address: GuestAddr, words: &mut [u32]) -> bool;
}

/// Dwords from address 0.
impl Memory for &[u32] {
    fn read(&mut self, address: GuestAddr, words: &mut [u32]) -> bool {
        let found = self.get((address.0 / 4) as usize..).and_then(|rest| rest.get(..words.len()));
        found.map(|found| words.copy_from_slice(found)).is_some()
    }
}

/// Gives a draw its resources.
///
/// A plan covers every branch of the shader, so it can ask for a null or junk descriptor that the draw never uses.
/// That is no error: answer with a null resource.
pub trait Binder: Memory {
    /// Makes a range of memory reachable, and returns where it starts and how many of the bytes asked for are there
    /// (guests often claim 4 GiB). The shader checks every access against that size, so 0 is the null buffer.
    ///
    /// The device address must equal the guest's modulo 16. A range that is not written may be a copy.
    fn buffer(&mut self, request: BufferRequest) -> (DeviceAddress, u64);

    /// Says that [`Self::image`] will soon be asked for a T#.
    fn expect_image(&mut self, _descriptor: &[u32; 8]) {}

    /// Finds the view for a T#. The upper half of a 128-bit descriptor is zero.
    fn image(&mut self, descriptor: &[u32; 8], usage: ImageUse) -> ImageBinding;

    /// Finds the index in [`SAMPLERS`](crate::layout::SAMPLERS) for an S#, with depth comparison enabled only if
    /// `compare`. The shader itself normalises coordinates, so the sampler never has `unnormalizedCoordinates`.
    fn sampler(&mut self, descriptor: &[u32; 4], compare: bool) -> u32;

    /// Reports a pointer that the shader follows through the page table, as a hint of what to make resident.
    fn pointer(&mut self, _address: GuestAddr) {}
}

/// A `VkDeviceAddress`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceAddress(pub u64);

/// A range that a shader reaches through a V# or a constant pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferRequest {
    /// The first byte.
    pub address: GuestAddr,
    /// How far the shader can reach, never 0. Where every offset is a constant, this is only what it reads.
    pub size: u64,
    /// Whether the shader may store to it.
    pub written: bool,
}

/// The type of an image view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum Dimension {
    D1,
    #[default]
    D2,
    D3,
    /// Always a cube array view.
    Cube,
    D1Array,
    D2Array,
    D2Multisample,
    D2MultisampleArray,
}

/// What a shader sees in a texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum NumberType {
    /// Float, normalised, scaled and sRGB formats.
    #[default]
    Float,
    /// Unsigned integers.
    Uint,
    /// Signed integers.
    Sint,
}

/// How a shader uses an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageUse {
    /// The instruction's dimension. Only sampling asks for [`Dimension::Cube`].
    pub dimension: Dimension,
    /// Whether the view belongs in [`STORAGE_IMAGES`](crate::layout::STORAGE_IMAGES) rather than in
    /// [`SAMPLED_IMAGES`](crate::layout::SAMPLED_IMAGES).
    pub storage: bool,
    /// Whether the shader may store to it.
    pub written: bool,
    /// Whether atomics use it. The view must then be `R32_UINT`, unless they are `wide`.
    pub atomic: bool,
    /// Whether those have 64 bits. The view must then be `R64_UINT` if the device has
    /// [`int64_image_atomics`](crate::Features::int64_image_atomics), and else `R32G32_UINT`.
    pub wide: bool,
    /// Whether it is sampled with depth comparison.
    pub compare: bool,
}

/// What a module must know about a view. It is part of the [`Key`](crate::Key).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageClass {
    /// The view's type. It may differ from the instruction's: the shader drops coordinates or adds zeros.
    pub dimension: Dimension,
    /// The view's number type.
    pub number: NumberType,
    /// For a storage view, which has no component mapping, the `DST_SEL` values (0, 1, or 4 to 7 for a component of
    /// the view) that the shader applies to loads and undoes for stores. It also applies to the result of a
    /// depth comparison, and is ignored for any other sampled view.
    pub swizzle: [u8; 4],
    /// For a storage view that shows 16 bits as an integer, how the shader divides them into normalised components.
    pub packing: Option<Packing>,
}

/// A 16-bit format that devices cannot store to. The widths in the names start at the lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Packing {
    P4444,
    P565,
    P5551,
    P1555,
}

impl Packing {
    pub(crate) const ALL: [Self; 4] = [Self::P4444, Self::P565, Self::P5551, Self::P1555];

    /// The first bit and the width of each component.
    pub(crate) fn fields(self) -> [(u32, u32); 4] {
        let widths = [[4; 4], [5, 6, 5, 0], [5, 5, 5, 1], [1, 5, 5, 5]][self as usize];
        std::array::from_fn(|index| (widths[..index].iter().sum(), widths[index]))
    }
}

impl ImageClass {
    /// The `swizzle` that changes nothing.
    pub const IDENTITY: [u8; 4] = [4, 5, 6, 7];
}

/// A view in the descriptor heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageBinding {
    /// The index in its array.
    pub index: u32,
    /// What kind of view it is.
    pub class: ImageClass,
}

impl Dimension {
    /// From the low three bits of an instruction's `DIM` or of a T#'s `TYPE`.
    pub fn from_bits(bits: u32) -> Self {
        use Dimension::*;
        [D1, D2, D3, Cube, D1Array, D2Array, D2Multisample, D2MultisampleArray][bits as usize & 7]
    }
}
