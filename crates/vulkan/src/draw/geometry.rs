//! The indices and counts of a draw.

use ash::vk;
use setebos_abi::GuestAddr;
use setebos_gpu::geometry::assemble;
use setebos_gpu::registers::{GE_INDX_OFFSET, GE_MULTI_PRIM_IB_RESET_EN, Registers, VGT_MULTI_PRIM_IB_RESET_INDX};
use setebos_gpu::state::Raster;
use setebos_gpu::{Draw, DrawArguments, Error, IndexBuffer, IndirectDraws, flag};
use setebos_shader::BufferRequest;
use zerocopy::IntoBytes;

use super::topology;
use crate::Result;
use crate::device::Device;
use crate::recorder::Slice;
use crate::resources::Resources;

/// More vertices than this, over all instances, would keep any GPU busy until it is reset.
const MAX_VERTICES: u64 = 1 << 30;
/// The most indices that are rewritten on the CPU for one draw.
const MAX_REWRITTEN: u64 = 1 << 24;
/// The most draws in one indirect packet.
const MAX_DRAWS: u64 = 1 << 20;

enum Counts {
    Direct { count: u32, instances: u32, vertex_offset: u32 },
    Indirect { arguments: Slice, draws: u32, stride: u32, count: Option<Slice> },
}

pub(super) struct Geometry {
    pub topology: vk::PrimitiveTopology,
    pub restart: bool,
    indices: Option<(Slice, vk::IndexType)>,
    counts: Counts,
}

/// Reads `count` of a draw's indices from `first`, or counts from 0 if it has none.
pub(super) fn read_indices(
    resources: &mut Resources,
    indices: Option<IndexBuffer>,
    first: u32,
    count: u32,
) -> Result<Vec<u32>> {
    Error::check_limit("the number of indices to rewrite", count.into(), MAX_REWRITTEN)?;
    let Some(IndexBuffer { address, length, index_bytes }) = indices else { return Ok((0..count).collect()) };
    let mut bytes = vec![0; (count * index_bytes) as usize];
    let present = (length.saturating_sub(first).min(count) * index_bytes) as usize;
    resources.read(address + u64::from(first) * u64::from(index_bytes), &mut bytes[..present])?;
    let value = |index: &[u8]| index.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
    Ok(bytes.chunks(index_bytes as usize).map(value).collect())
}

/// Reads the arguments of indirect draws, in the order of an indexed one's.
pub(super) fn read_arguments(resources: &mut Resources, draws: &IndirectDraws, indexed: bool) -> Result<Vec<[u32; 5]>> {
    let mut limit = u32::MAX;
    draws.count_address.map_or(Ok(()), |address| resources.read(address, limit.as_mut_bytes()))?;
    Error::check_limit("the number of draws", draws.count.min(limit).into(), MAX_DRAWS)?;
    let read = |number: u32| {
        let (mut words, address) = ([0_u32; 5], draws.address + u64::from(number) * u64::from(draws.stride));
        resources.read(address, words[..if indexed { 5 } else { 4 }].as_mut_bytes())?;
        Error::check_limit("the number of vertices", u64::from(words[0]) * u64::from(words[1]), MAX_VERTICES)?;
        Ok(if indexed { words } else { [words[0], words[1], 0, words[2], words[3]] })
    };
    (0..draws.count.min(limit)).map(read).collect()
}

fn all_ones(indices: Option<IndexBuffer>) -> u32 {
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

/// Rewrites a draw's indices as a plain list.
struct Rewriter<'a> {
    raster: &'a Raster,
    indices: Option<IndexBuffer>,
    restart: Option<u32>,
    out: &'a mut Vec<u32>,
}

impl Rewriter<'_> {
    /// Appends the list for `count` indices from `first`, and returns its length.
    fn append(&mut self, resources: &mut Resources, first: u32, count: u32) -> Result<u32> {
        let before = self.out.len();
        Error::check_limit("the number of indices to rewrite", before as u64 + u64::from(count), MAX_REWRITTEN)?;
        let vertices = read_indices(resources, self.indices, first, count)?;
        for run in vertices.split(|&index| Some(index) == self.restart) {
            assemble(self.raster.topology, self.raster.last_provokes, run, self.out);
        }
        Ok((self.out.len() - before) as u32)
    }

    /// Reads the arguments of indirect draws, and makes ones for the rewritten indices.
    fn indirect(&mut self, resources: &mut Resources, draws: &IndirectDraws) -> Result<Counts> {
        let mut rewritten = Vec::new();
        for [count, instances, first, vertex_offset, first_instance] in
            read_arguments(resources, draws, self.indices.is_some())?
        {
            let start = self.out.len() as u32;
            rewritten.push([self.append(resources, first, count)?, instances, start, vertex_offset, first_instance]);
        }
        let arguments = resources.recorder.stage(rewritten.as_bytes())?;
        Ok(Counts::Indirect { arguments, draws: rewritten.len() as u32, stride: 20, count: None })
    }
}

impl Geometry {
    /// So many vertices, counted from 0.
    pub fn counted(topology: vk::PrimitiveTopology, count: u32) -> Self {
        Self {
            topology,
            restart: false,
            indices: None,
            counts: Counts::Direct { count, instances: 1, vertex_offset: 0 },
        }
    }

    #[inline]
    pub fn new(
        resources: &mut Resources,
        registers: &Registers,
        raster: &Raster,
        draw: &Draw,
        scratch: &mut Vec<u32>,
    ) -> Result<Self> {
        let (all_ones, restart) = (all_ones(draw.indices), restart_index(registers, draw.indices));
        let (needed, vertex_offset) = match draw.arguments {
            DrawArguments::Direct { count, instances } => {
                Error::check_limit("the number of vertices", u64::from(count) * u64::from(instances), MAX_VERTICES)?;
                (Some(count), registers[GE_INDX_OFFSET])
            }
            DrawArguments::Indirect(draws) => {
                Error::check_limit("the number of draws", draws.count.into(), MAX_DRAWS)?;
                (None, 0)
            }
        };
        let extensions = resources.recorder.device.capabilities.extensions;
        let usable = |it: IndexBuffer| {
            (it.index_bytes > 1 || extensions.index_type_uint8)
                && it.address.is_aligned(it.index_bytes.into())
                && it.length >= needed.unwrap_or(1)
        };
        let native = topology::native(raster.topology).filter(|&(_, can_restart)| {
            let can_restart = can_restart || extensions.primitive_topology_list_restart;
            restart.is_none_or(|index| can_restart && index == all_ones) && draw.indices.is_none_or(usable)
        });

        let Some((topology, _)) = native else {
            scratch.clear();
            let mut rewriter = Rewriter { raster, indices: draw.indices, restart, out: scratch };
            let counts = match draw.arguments {
                DrawArguments::Direct { count, instances } => {
                    Counts::Direct { count: rewriter.append(resources, 0, count)?, instances, vertex_offset }
                }
                DrawArguments::Indirect(draws) => rewriter.indirect(resources, &draws)?,
            };
            // An empty buffer could not be bound.
            scratch.push(0);
            let indices = Some((resources.recorder.stage(scratch.as_bytes())?, vk::IndexType::UINT32));
            return Ok(Self { topology: topology::list(raster.topology), restart: false, indices, counts });
        };
        let indices = draw.indices.map(|IndexBuffer { address, length, index_bytes }| {
            let size = u64::from(needed.unwrap_or(length)) * u64::from(index_bytes);
            match resources.reach(BufferRequest { address, size, written: false })? {
                (_, reached) if reached == 0 || needed.is_some() && reached < size => {
                    Err(Error::Unmapped { address, size })
                }
                (slice, _) => Ok((
                    slice,
                    [vk::IndexType::UINT8_EXT, vk::IndexType::UINT16, vk::IndexType::UINT32]
                        [index_bytes.ilog2() as usize],
                )),
            }
        });
        let counts = match draw.arguments {
            DrawArguments::Direct { count, instances } => Counts::Direct { count, instances, vertex_offset },
            DrawArguments::Indirect(draws) => {
                Self::indirect(resources, &draws, if indices.is_some() { 20 } else { 16 })?
            }
        };
        Ok(Self { topology, restart: restart.is_some(), indices: indices.transpose()?, counts })
    }

    fn indirect(resources: &mut Resources, draws: &IndirectDraws, size: u32) -> Result<Counts> {
        let stride = if draws.count > 1 { draws.stride } else { size };
        if stride < size || !GuestAddr(draws.address.0 | u64::from(stride)).is_aligned(4) {
            return Err(Error::Malformed("the arguments of indirect draws overlap or are not aligned"));
        }
        let bytes = u64::from(draws.count.saturating_sub(1)) * u64::from(stride) + u64::from(size);
        // What the CPU holds can be checked for absurd sizes at no cost to the GPU.
        if !resources.gpu_holds(draws.address, bytes)
            && draws.count_address.is_none_or(|it| !resources.gpu_holds(it, 4))
        {
            read_arguments(resources, draws, size == 20)?;
        }
        let arguments = resources.readable(draws.address, bytes)?;
        let count = draws.count_address.map(|address| resources.readable(address, 4)).transpose()?;
        Ok(Counts::Indirect { arguments, draws: draws.count, stride, count })
    }

    /// # Safety
    /// `commands` must be inside a pass, ready to draw, and in the batch that this was made for.
    #[inline]
    pub unsafe fn record(&self, device: &Device, commands: vk::CommandBuffer) {
        // SAFETY: the caller's promise. `new` checked that the ranges are within their buffers.
        unsafe {
            if let Some((slice, kind)) = self.indices {
                device.cmd_bind_index_buffer(commands, slice.buffer, slice.offset, kind);
            }
            match (&self.counts, self.indices.is_some()) {
                (&Counts::Direct { count, instances, vertex_offset }, false) => {
                    device.cmd_draw(commands, count, instances, vertex_offset, 0)
                }
                (&Counts::Direct { count, instances, vertex_offset }, true) => {
                    device.cmd_draw_indexed(commands, count, instances, 0, vertex_offset as i32, 0);
                }
                (&Counts::Indirect { arguments: Slice { buffer, offset, .. }, draws, stride, count }, indexed) => {
                    match (count, indexed) {
                        (None, false) => device.cmd_draw_indirect(commands, buffer, offset, draws, stride),
                        (None, true) => device.cmd_draw_indexed_indirect(commands, buffer, offset, draws, stride),
                        (Some(it), false) => device
                            .cmd_draw_indirect_count(commands, buffer, offset, it.buffer, it.offset, draws, stride),
                        (Some(it), true) => device.cmd_draw_indexed_indirect_count(
                            commands, buffer, offset, it.buffer, it.offset, draws, stride,
                        ),
                    }
                }
            }
        }
    }
}
