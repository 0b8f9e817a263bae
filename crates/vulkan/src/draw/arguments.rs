//! The indices and indirect arguments of a draw, in guest memory.

use setebos_abi::GuestAddr;
use setebos_gpu::registers::{GE_MULTI_PRIM_IB_RESET_EN, Registers, VGT_MULTI_PRIM_IB_RESET_INDX};
use setebos_gpu::{Error, IndexBuffer, IndirectDraws, flag};

use crate::Result;
use crate::recorder::Slice;
use crate::resources::Resources;

/// More vertices than this, over all instances, would keep any GPU busy until it is reset.
pub(super) const MAX_VERTICES: u64 = 1 << 30;
/// The most vertices that are assembled for one packet.
pub(super) const MAX_ASSEMBLED: u64 = 1 << 24;
/// The most draws in one indirect packet.
pub(super) const MAX_DRAWS: u64 = 1 << 20;

/// Arguments in the device's memory.
#[derive(Clone, Copy)]
pub(super) struct Indirect {
    pub arguments: Slice,
    pub draws: u32,
    pub stride: u32,
    pub count: Option<Slice>,
    /// Whether the GPU wrote them, so that they may be absurd.
    pub is_unchecked: bool,
}

/// The stride of some draws' arguments, and the size of them all.
fn extent(draws: &IndirectDraws, indexed: bool) -> (u32, u64) {
    let size = if indexed { 20 } else { 16 };
    let stride = if draws.count > 1 { draws.stride } else { size };
    (stride, u64::from(draws.count.saturating_sub(1)) * u64::from(stride) + u64::from(size))
}

/// Whether reading the arguments would wait for the GPU.
pub(super) fn on_gpu(resources: &mut Resources, draws: &IndirectDraws, indexed: bool) -> bool {
    resources.gpu_holds(draws.address, extent(draws, indexed).1)
        || draws.count_address.is_some_and(|it| resources.gpu_holds(it, 4))
}

impl Indirect {
    /// Arguments that are the renderer's own work.
    pub fn own(arguments: Slice, draws: u32, stride: u32, count: Option<Slice>) -> Self {
        Self { arguments, draws, stride, count, is_unchecked: false }
    }

    /// Those that [`Resources::count_streamed`] has left.
    pub fn streamed(resources: &Resources) -> Self {
        Self { is_unchecked: true, ..Self::own(resources.streamed_arguments(), 1, 16, None) }
    }

    /// The guest's.
    pub fn new(resources: &mut Resources, draws: &IndirectDraws, indexed: bool) -> Result<Self> {
        Error::check_limit("the number of draws", draws.count.into(), MAX_DRAWS)?;
        let (stride, bytes) = extent(draws, indexed);
        if stride < 16 + 4 * u32::from(indexed) || !GuestAddr(draws.address.0 | u64::from(stride)).is_aligned(4) {
            return Err(Error::Malformed("the arguments of indirect draws overlap or are not aligned"));
        }
        // What the CPU holds can be checked for absurd sizes at no cost to the GPU.
        let is_unchecked = on_gpu(resources, draws, indexed);
        if !is_unchecked {
            read(resources, draws, indexed)?;
        }
        let arguments = resources.readable(draws.address, bytes)?;
        let count = draws.count_address.map(|address| resources.readable(address, 4)).transpose()?;
        Ok(Self { arguments, draws: draws.count, stride, count, is_unchecked })
    }
}

/// Reads `count` of a draw's indices from `first`, or counts from 0 if it has none.
pub(super) fn read_indices(
    resources: &mut Resources,
    indices: Option<IndexBuffer>,
    first: u32,
    count: u32,
) -> Result<Vec<u32>> {
    Error::check_limit("the number of vertices to assemble", count.into(), MAX_ASSEMBLED)?;
    let Some(indices) = indices else { return Ok((0..count).collect()) };
    indices.read(first, count, |address, bytes| resources.read(address, bytes))
}

/// Reads the arguments of indirect draws, in the order of an indexed one's.
pub(super) fn read(resources: &mut Resources, draws: &IndirectDraws, indexed: bool) -> Result<Vec<[u32; 5]>> {
    let calls = draws.read(indexed, MAX_DRAWS, |address, bytes| resources.read(address, bytes))?;
    for &[count, instances, ..] in &calls {
        Error::check_limit("the number of vertices", u64::from(count) * u64::from(instances), MAX_VERTICES)?;
    }
    Ok(calls)
}

pub(super) fn all_ones(indices: Option<IndexBuffer>) -> u32 {
    indices.map_or(0, |indices| u32::MAX >> (32 - 8 * indices.index_bytes))
}

/// The index that ends a run of vertices, if one does.
#[inline]
pub(super) fn restart_index(registers: &Registers, indices: Option<IndexBuffer>) -> Option<u32> {
    let reset = registers[GE_MULTI_PRIM_IB_RESET_EN];
    let compared = if flag(reset, 1) { u32::MAX } else { all_ones(indices) };
    (flag(reset, 0) && indices.is_some())
        .then(|| registers[VGT_MULTI_PRIM_IB_RESET_INDX] & compared)
        .filter(|&index| index <= all_ones(indices))
}
