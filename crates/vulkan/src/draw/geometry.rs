//! The indices and counts that the host draws.

use ash::vk;
use setebos_gpu::geometry::{Assembly, Primitives};
use setebos_gpu::registers::{GE_INDX_OFFSET, Registers};
use setebos_gpu::state::Raster;
use setebos_gpu::{Draw, DrawArguments, Error, IndexBuffer};
use setebos_shader::BufferRequest;
use zerocopy::IntoBytes;

use super::arguments::{self, Indirect, MAX_ASSEMBLED, MAX_VERTICES, all_ones, read_indices, restart_index};
use super::assembler::{Assembler, Grouping};
use super::topology;
use crate::Result;

use crate::helpers::assembly::Call;
use crate::recorder::{Recorder, Slice};
use crate::resources::Resources;

/// A list that the host draws has no groups, so each primitive counts as one.
const UNGROUPED: Grouping = Grouping { capacity: 1, rounds: 1, apart: false, room: [1 << 28; 2] };

#[derive(Clone, Copy)]
pub(super) enum Counts {
    Direct { count: u32, instances: u32, vertex_offset: u32 },
    Indirect(Indirect),
}

impl Counts {
    /// So many vertices, counted from 0.
    pub fn vertices(count: u32) -> Self {
        Self::Direct { count, instances: 1, vertex_offset: 0 }
    }

    /// One draw, whose arguments the GPU has written.
    pub fn written(arguments: Slice) -> Self {
        Self::Indirect(Indirect::own(arguments, 1, 16, None))
    }
}

pub(super) struct Geometry {
    pub topology: vk::PrimitiveTopology,
    pub restart: bool,
    indices: Option<(Slice, vk::IndexType)>,
    counts: Counts,
}

/// Rewrites a draw's indices as a plain list, on the CPU.
fn rewrite(
    resources: &mut Resources,
    registers: &Registers,
    draw: &Draw,
    assembly: Assembly,
) -> Result<(Slice, Counts)> {
    let (mut list, restart) = (Vec::new(), restart_index(registers, draw.indices));
    let mut append = |resources: &mut Resources, first: u32, count: u32| -> Result<[u32; 2]> {
        let start = list.len();
        Error::check_limit("the number of vertices to assemble", start as u64 + u64::from(count), MAX_ASSEMBLED)?;
        let vertices = read_indices(resources, draw.indices, first, count)?;
        list.extend_from_slice(Primitives::new(assembly, &vertices, restart).indices());
        Ok([start as u32, (list.len() - start) as u32])
    };
    let counts = match draw.arguments {
        DrawArguments::Direct { count, instances } => Counts::Direct {
            count: append(resources, 0, count)?[1],
            instances,
            vertex_offset: registers[GE_INDX_OFFSET],
        },
        DrawArguments::Indirect(draws) => {
            let mut calls = arguments::read(resources, &draws, draw.indices.is_some())?;
            for [count, _, first, ..] in &mut calls {
                [*first, *count] = append(resources, *first, *count)?;
            }
            let arguments = resources.recorder.stage(calls.as_bytes())?;
            Counts::Indirect(Indirect::own(arguments, calls.len() as u32, 20, None))
        }
        DrawArguments::Streamed(_) => return Err(Error::Unsupported("assembling a streamed draw on the CPU")),
    };
    // An empty buffer could not be bound.
    list.push(0);
    Ok((resources.recorder.stage(list.as_bytes())?, counts))
}

impl Geometry {
    pub fn without_indices(topology: vk::PrimitiveTopology, counts: Counts) -> Self {
        Self { topology, restart: false, indices: None, counts }
    }

    #[inline]
    pub fn new(
        resources: &mut Resources,
        registers: &Registers,
        raster: &Raster,
        draw: &Draw,
        assembler: &mut Assembler,
    ) -> Result<Self> {
        let (all_ones, restart) = (all_ones(draw.indices), restart_index(registers, draw.indices));
        let needed = match draw.arguments {
            DrawArguments::Direct { count, instances } => {
                Error::check_limit("the number of vertices", u64::from(count) * u64::from(instances), MAX_VERTICES)?;
                Some(count)
            }
            DrawArguments::Indirect(_) | DrawArguments::Streamed(_) => None,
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
        let Some((topology, _)) = native else { return Self::assembled(resources, registers, raster, draw, assembler) };

        let indices = draw.indices.map(|IndexBuffer { address, length, index_bytes }| {
            let size = u64::from(needed.unwrap_or(length)) * u64::from(index_bytes);
            let kinds = [vk::IndexType::UINT8_EXT, vk::IndexType::UINT16, vk::IndexType::UINT32];
            match resources.reach(BufferRequest { address, size, written: false })? {
                (_, reached) if reached == 0 || needed.is_some() && reached < size => {
                    Err(Error::Unmapped { address, size })
                }
                (slice, _) => Ok((slice, kinds[index_bytes.ilog2() as usize])),
            }
        });
        let counts = match draw.arguments {
            DrawArguments::Direct { count, instances } => {
                Counts::Direct { count, instances, vertex_offset: registers[GE_INDX_OFFSET] }
            }
            DrawArguments::Indirect(draws) => Counts::Indirect(Indirect::new(resources, &draws, indices.is_some())?),
            DrawArguments::Streamed(_) => Counts::Indirect(Indirect::streamed(resources)),
        };
        Ok(Self { topology, restart: restart.is_some(), indices: indices.transpose()?, counts })
    }

    /// A plain list, for what the host cannot draw as it is.
    #[cold]
    fn assembled(
        resources: &mut Resources,
        registers: &Registers,
        raster: &Raster,
        draw: &Draw,
        assembler: &mut Assembler,
    ) -> Result<Self> {
        let assembly =
            Assembly::Primitives { topology: raster.topology, last: raster.last_provokes, neighbours: false };
        let (list, counts) = if assembler.suits(resources, draw) {
            let made = assembler.assemble(resources, registers, draw, assembly, UNGROUPED)?;
            let (draws, stride) = (made.parameters.max_calls, size_of::<Call>() as u32);
            (made.list, Counts::Indirect(Indirect::own(made.calls, draws, stride, Some(made.count))))
        } else {
            rewrite(resources, registers, draw, assembly)?
        };
        Ok(Self {
            topology: topology::list(raster.topology),
            restart: false,
            indices: Some((list, vk::IndexType::UINT32)),
            counts,
        })
    }

    /// Indirect draws whose sizes only the GPU knows, and whether they have indices.
    #[inline]
    pub fn unchecked(&mut self) -> Option<(&mut Indirect, bool)> {
        match &mut self.counts {
            Counts::Indirect(draws) if draws.is_unchecked => Some((draws, self.indices.is_some())),
            _ => None,
        }
    }

    /// # Safety
    /// A pass must be open and ready to draw, in the batch that this was made for.
    #[inline]
    pub unsafe fn record(&self, recorder: &mut Recorder) {
        if let Some((Slice { buffer, offset, .. }, kind)) = self.indices {
            // SAFETY: `new` checked that the range is within its buffer.
            recorder.record(move |device, commands| unsafe {
                device.cmd_bind_index_buffer(commands, buffer, offset, kind)
            });
        }
        let indexed = self.indices.is_some();
        match self.counts {
            // SAFETY: the caller's promise.
            Counts::Direct { count, instances, vertex_offset } => recorder.record(move |device, commands| unsafe {
                if indexed {
                    device.cmd_draw_indexed(commands, count, instances, 0, vertex_offset as i32, 0)
                } else {
                    device.cmd_draw(commands, count, instances, vertex_offset, 0)
                }
            }),
            Counts::Indirect(Indirect { arguments: Slice { buffer, offset, .. }, draws, stride, count, .. }) => {
                // SAFETY: the caller's promise. `new` checked that the ranges are within their buffers.
                recorder.record(move |device, commands| unsafe {
                    match (count, indexed) {
                        (None, false) => device.cmd_draw_indirect(commands, buffer, offset, draws, stride),
                        (None, true) => device.cmd_draw_indexed_indirect(commands, buffer, offset, draws, stride),
                        (Some(it), false) => device
                            .cmd_draw_indirect_count(commands, buffer, offset, it.buffer, it.offset, draws, stride),
                        (Some(it), true) => device.cmd_draw_indexed_indirect_count(
                            commands, buffer, offset, it.buffer, it.offset, draws, stride,
                        ),
                    }
                })
            }
        }
    }
}
