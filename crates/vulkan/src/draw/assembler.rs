//! Has the GPU assemble a draw's primitives.
//!
//! Room must be set aside before the GPU says how much it needs. So a draw whose arguments it wrote gets twice the
//! most that its shader has needed. Until the GPU has said that, the first draw gets nearly all that any may have, the
//! second half of it, the third a third, and so on.

use std::mem::offset_of;

use rustc_hash::FxHashMap;
use setebos_abi::GuestAddr;
use setebos_gpu::geometry::Assembly;
use setebos_gpu::registers::{GE_INDX_OFFSET, Registers, SPI_SHADER_PGM_HI_ES, SPI_SHADER_PGM_LO_ES};
use setebos_gpu::{Draw, DrawArguments, Error, IndexBuffer};
use setebos_shader::BufferRequest;
use zerocopy::IntoBytes;

use super::arguments::{self, Indirect, MAX_ASSEMBLED, MAX_DRAWS, restart_index};
use crate::helpers::Kernel;
use crate::helpers::assembly::{CHUNK, Call, Chunk, Parameters, Step, Totals};
use crate::recorder::{Recorder, Refusal, SharedWords, Slice, Workspace};
use crate::resources::Resources;
use crate::{Options, Result};

/// From this many vertices on, the GPU assembles even what the CPU could read.
const WORTHWHILE: u64 = 4096;
/// The chunks that a draw of unknown size always has room for.
const LEAST_CHUNKS: u32 = 1024;
/// How many times the least room for groups a shader's first such draw has. Each is a pass, which is cheap when empty.
const FIRST_PASSES: u32 = 256;
/// How many shaders' needs are remembered.
const REMEMBERED: usize = 4096;

/// How primitives are shared out among groups.
#[derive(Clone, Copy)]
pub(super) struct Grouping {
    /// The most primitives in a group.
    pub capacity: u32,
    /// How many groups take the same primitives.
    pub rounds: u32,
    /// Whether each instance starts a group.
    pub apart: bool,
    /// The groups that a draw of unknown size always has room for, and the most that any draw may have.
    pub room: [u32; 2],
}

/// The room that a draw takes.
#[derive(Clone, Copy, Default)]
struct Room {
    chunks: u32,
    groups: u32,
}

/// Primitives that the GPU has assembled. They last until it assembles the next.
pub(super) struct Assembled {
    pub parameters: Parameters,
    pub list: Slice,
    /// The [`Call`]s, and the dword that counts them.
    pub calls: Slice,
    pub count: Slice,
}

pub(super) struct Assembler {
    /// A diagnostic switch: with it off, the GPU assembles all that it can.
    cpu_allowed: bool,
    tables: Workspace,
    /// For each shader and kind of draw, how often its room was a guess, and its slot in `needs`.
    known: FxHashMap<(GuestAddr, Assembly), (u32, usize)>,
    /// Two dwords for each slot, and for a last one that nothing reads.
    needs: SharedWords,
}

impl Assembler {
    pub fn new(resources: &Resources, options: &Options) -> Result<Self> {
        Ok(Self {
            cpu_allowed: !options.without.iter().any(|name| name == "cpu_assembly"),
            tables: Workspace::default(),
            known: FxHashMap::default(),
            needs: SharedWords::new(&resources.recorder.device, 2 * (REMEMBERED + 1))?,
        })
    }

    /// Whether the GPU should assemble a draw, rather than the CPU.
    pub fn suits(&self, resources: &mut Resources, draw: &Draw) -> bool {
        let suits_arguments = match draw.arguments {
            DrawArguments::Direct { count, instances } => u64::from(count) * u64::from(instances) >= WORTHWHILE,
            DrawArguments::Indirect(draws) => arguments::on_gpu(resources, &draws, draw.indices.is_some()),
            DrawArguments::Streamed(_) => true,
        };
        !self.cpu_allowed
            || suits_arguments
            || reachable(draw).is_some_and(|it| resources.gpu_holds(it.address, it.size))
    }

    /// The room to set aside, and the slot that learns what was needed.
    fn room(
        &mut self,
        resources: &mut Resources,
        key: (GuestAddr, Assembly),
        draw: &Draw,
        grouping: Grouping,
    ) -> Result<(Room, usize)> {
        let (indexed, [least, most]) = (draw.indices.is_some(), grouping.room);
        let calls = match draw.arguments {
            DrawArguments::Direct { count, instances } => {
                return Ok((grouping.room_for(key.1, [[count, instances]])?, REMEMBERED));
            }
            DrawArguments::Indirect(draws) if !arguments::on_gpu(resources, &draws, indexed) => {
                let calls = arguments::read(resources, &draws, indexed)?;
                return Ok((grouping.room_for(key.1, calls.into_iter().map(|it| [it[0], it[1]]))?, REMEMBERED));
            }
            DrawArguments::Indirect(draws) => draws.count.min(MAX_DRAWS as u32),
            DrawArguments::Streamed(_) => 1,
        };
        if self.known.len() == REMEMBERED && !self.known.contains_key(&key) {
            self.known.clear();
        }
        let next = self.known.len();
        let (guesses, slot) = self.known.entry(key).or_insert_with(|| {
            (0..2).for_each(|index| self.needs.clear(2 * next + index));
            (0, next)
        });
        let max_chunks = MAX_ASSEMBLED as u32 / CHUNK + calls;
        let mut needed = [0, 1].map(|index| self.needs.get(2 * *slot + index));
        // One absurd draw should not make all later ones dear.
        if needed[0] > max_chunks || needed[1] > most {
            (0..2).for_each(|index| self.needs.clear(2 * *slot + index));
            needed = [0; 2];
        }
        let [chunks, groups] = if needed[0] == 0 {
            *guesses = guesses.saturating_add(1);
            let held = draw.indices.map_or(u32::MAX, |it| it.length.div_ceil(CHUNK).saturating_mul(calls));
            [max_chunks.min(held), least.saturating_mul(FIRST_PASSES)].map(|first| first / *guesses)
        } else {
            needed.map(|it| 2 * it)
        };
        Ok((Room { chunks: chunks.clamp(LEAST_CHUNKS, max_chunks), groups: groups.max(least).min(most) }, *slot))
    }

    pub fn trim(&mut self, recorder: &mut Recorder) {
        self.tables.trim(recorder);
    }

    /// Records the assembly. This is a part of binding, and its result is good only if that settles.
    pub fn assemble(
        &mut self,
        resources: &mut Resources,
        registers: &Registers,
        draw: &Draw,
        assembly: Assembly,
        grouping: Grouping,
    ) -> Result<Assembled> {
        let key = (registers.address(SPI_SHADER_PGM_LO_ES, SPI_SHADER_PGM_HI_ES), assembly);
        let (room, slot) = self.room(resources, key, draw, grouping)?;
        let (source, indexed) = match draw.arguments {
            DrawArguments::Direct { count, instances } => {
                let arguments =
                    resources.recorder.stage([count, instances, 0, registers[GE_INDX_OFFSET], 0].as_bytes())?;
                (Indirect::own(arguments, 1, 20, None), true)
            }
            DrawArguments::Indirect(draws) => {
                (Indirect::new(resources, &draws, draw.indices.is_some())?, draw.indices.is_some())
            }
            DrawArguments::Streamed(_) => (Indirect::streamed(resources), false),
        };
        let count = source.count.map_or_else(|| resources.recorder.stage(source.draws.as_bytes()), Ok)?;
        let (indices, reached) = match reachable(draw) {
            Some(request) => match resources.reach(request)? {
                (_, 0) if request.size > 0 => {
                    return Err(Error::Unmapped { address: request.address, size: request.size });
                }
                reached => reached,
            },
            None => Default::default(),
        };

        let (pattern, index_bytes) = (assembly.pattern(), draw.indices.map(|it| it.index_bytes));
        // Each call may end a loop.
        let primitives = u64::from(pattern.most_primitives(room.chunks * CHUNK)) + u64::from(source.draws);
        let sizes = [
            size_of::<Totals>() as u64,
            size_of::<Call>() as u64 * u64::from(source.draws),
            size_of::<Chunk>() as u64 * u64::from(room.chunks),
            4 * primitives * u64::from(pattern.corners),
            4 * primitives,
        ];
        let [totals, calls, chunks, list, labels] = self.tables.divide(&mut resources.recorder, sizes)?;
        let restart = restart_index(registers, draw.indices);
        let parameters = Parameters {
            arguments: source.arguments.address.0,
            count: count.address.0,
            indices: indices.address.0,
            totals: totals.address.0,
            calls: calls.address.0,
            chunks: chunks.address.0,
            list: list.address.0,
            labels: labels.address.0,
            needs: self.needs.address(2 * slot),
            overflows: resources.recorder.refusals.address(Refusal::Draw),
            stride: source.stride,
            max_calls: source.draws,
            max_chunks: room.chunks,
            max_groups: room.groups,
            length: index_bytes.map_or(0, |bytes| (reached / u64::from(bytes)) as u32),
            restarts: restart.is_some().into(),
            restart: restart.unwrap_or(0),
            capacity: grouping.capacity,
            rounds: grouping.rounds,
            apart: grouping.apart.into(),
        };
        if resources.is_in_first_batch() {
            let steps = [
                (Step::Read { indexed }, 1),
                (Step::Survey(assembly, index_bytes), room.chunks),
                (Step::Place(assembly), 1),
                (Step::Write(assembly, index_bytes), room.chunks),
            ];
            for (step, count) in steps {
                resources.helpers.run_row(&mut resources.recorder, Kernel::Assembly(step), &parameters, count)?;
            }
        }
        Ok(Assembled { parameters, list, calls, count: totals.at(offset_of!(Totals, calls) as u64) })
    }
}

impl Grouping {
    /// The most that calls of so many vertices and instances can take.
    fn room_for(self, assembly: Assembly, calls: impl IntoIterator<Item = [u32; 2]>) -> Result<Room> {
        let (pattern, capacity) = (assembly.pattern(), u64::from(self.capacity));
        let (mut vertices, mut chunks, mut groups) = (0, 0, 0_u64);
        for [count, instances] in calls.into_iter().filter(|call| call[1] > 0) {
            let (primitives, instances) = (u64::from(pattern.most_primitives(count)), u64::from(instances));
            let batches = if self.apart {
                primitives.div_ceil(capacity) * instances
            } else {
                (primitives * instances).div_ceil(capacity)
            };
            vertices += u64::from(count);
            chunks += u64::from(count.div_ceil(CHUNK));
            groups = groups.saturating_add(batches.saturating_mul(self.rounds.into()));
        }
        Error::check_limit("the number of vertices to assemble", vertices, MAX_ASSEMBLED)?;
        Error::check_limit("the number of groups of a draw", groups, self.room[1].into())?;
        Ok(Room { chunks: chunks as u32, groups: groups as u32 })
    }
}

/// The indices that a draw can reach.
fn reachable(draw: &Draw) -> Option<BufferRequest> {
    let IndexBuffer { address, length, index_bytes } = draw.indices?;
    let length = if let DrawArguments::Direct { count, .. } = draw.arguments { length.min(count) } else { length };
    Some(BufferRequest { address, size: u64::from(length) * u64::from(index_bytes), written: false })
}
