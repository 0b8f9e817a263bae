//! Gathers primitives into groups, and gives their waves the registers that they start with.

use setebos_abi::GuestAddr;
use setebos_shader::layout::{LAUNCH_SCALARS, LAUNCH_VECTORS, Launch, Patch};
use setebos_shader::{ComputeStage, Role, WaveSize};

use crate::registers::*;
use crate::state::{Stages, group_stage, tessellator};
use crate::{Error, field, flag};

/// The most threads in a group.
const MAX_THREADS: u32 = 256;

type Scalars = [u32; LAUNCH_SCALARS];
type Vectors = [u32; LAUNCH_VECTORS];

/// Groups of one shader, ready to run.
pub struct Groups {
    /// The shader's code.
    pub entry: GuestAddr,
    /// Its state.
    pub stage: ComputeStage,
    /// The sizes. The addresses are the renderer's to fill.
    pub launch: Launch,
    /// The records that follow the [`Launch`].
    pub records: Vec<u32>,
}

impl Groups {
    fn new(registers: &Registers, role: Role, threads: u32, input_lanes: u32, primitive_slots: u32) -> Self {
        let (entry, stage) = group_stage(registers, role, threads);
        let launch = Launch { input_lanes, primitive_slots, threads: stage.threads[0], ..Launch::default() };
        let mut groups = Self { entry, stage, launch, records: Vec::new() };
        groups.launch.group_bytes = 4 * (groups.waves() * LAUNCH_SCALARS as u32 + input_lanes * LAUNCH_VECTORS as u32);
        groups
    }

    /// The lanes of a wave.
    pub fn lanes(&self) -> u32 {
        if self.stage.wave == WaveSize::Wave32 { 32 } else { 64 }
    }

    /// The waves of a group.
    pub fn waves(&self) -> u32 {
        self.launch.threads / self.lanes()
    }

    /// How many groups there are.
    pub fn count(&self) -> u32 {
        (self.records.len() * 4 / self.launch.group_bytes as usize) as u32
    }

    /// Adds a group whose two merged shaders have `threads` each, and gives its vector registers to fill.
    fn add(&mut self, threads: [u32; 2], s2: u32, s4: u32) -> &mut [Vectors] {
        let (lanes, waves) = (self.lanes(), self.waves());
        for wave in 0..waves {
            let [first, second] = threads.map(|count| count.saturating_sub(wave * lanes).min(lanes));
            let scalars: Scalars = [s2, first | second << 8 | wave << 24 | waves << 28, s4, 0, 0, 0];
            self.records.extend(scalars);
        }
        let start = self.records.len();
        self.records.resize(start + self.launch.input_lanes as usize * LAUNCH_VECTORS, 0);
        self.records[start..].as_chunks_mut().0
    }
}

/// One input of the primitive shader.
#[derive(Clone, Copy, Debug, Default)]
pub struct Primitive {
    /// Its number in the instance, or that of its patch.
    pub id: u32,
    /// One bit for each edge that is on the outline of the polygon that it came from.
    pub edges: u32,
    /// `v5` to `v8` of each vertex.
    pub vertices: [[u32; 4]; 6],
}

/// Makes the groups of the primitive shader. No vertex is shared between primitives.
pub struct PrimitiveLauncher {
    /// The groups so far.
    pub groups: Groups,
    /// The stages that are on.
    pub stages: Stages,
    corners: u32,
    /// The most primitives in a group.
    pub capacity: u32,
    /// How often the geometry shader runs for a primitive, and how many of those runs share a group.
    pub invocations: [u32; 2],
    /// The most vertices that one run of the geometry shader emits.
    pub outputs: Option<u32>,
    /// What a vertex's number is multiplied by.
    pub item_size: u32,
    waiting: Vec<Primitive>,
    ring_offset: u32,
}

impl PrimitiveLauncher {
    /// A launcher for primitives of 1 to 6 vertices.
    pub fn new(registers: &Registers, corners: u32) -> Result<Self, Error> {
        Error::check_limit("the number of vertices in a primitive", corners.into(), 6)?;
        let (stages, sizes, instancing) =
            (Stages::read(registers), registers[VGT_GS_ONCHIP_CNTL], registers[VGT_GS_INSTANCE_CNT]);
        let (mut invocations, mut outputs) = (1, 1);
        if stages.geometry {
            invocations = if flag(instancing, 0) { field(instancing, 2, 7).max(1) } else { 1 };
            outputs =
                field(registers[VGT_GS_MAX_VERT_OUT], 0, 11).max(field(registers[GE_NGG_SUBGRP_CNTL], 0, 9)).max(1);
            Error::check_limit("the output of a geometry shader", outputs.into(), MAX_THREADS.into())?;
        }
        let apart = stages.geometry && flag(instancing, 31) || invocations * outputs > MAX_THREADS;
        let together = if apart { 1 } else { invocations };
        let room = MAX_THREADS / corners.max(together * outputs);
        let capacity = if apart { 1 } else { field(sizes, 11, 11).min(field(sizes, 0, 11) / corners).clamp(1, room) };
        let (inputs, slots) = (capacity * corners.max(together), capacity * together * outputs);
        Ok(Self {
            groups: Groups::new(registers, Role::Primitive, inputs.max(slots), inputs, slots),
            stages,
            corners,
            capacity,
            invocations: [invocations, together],
            outputs: stages.geometry.then_some(outputs),
            item_size: field(registers[VGT_ESGS_RING_ITEMSIZE], 0, 15).max(1),
            waiting: Vec::new(),
            ring_offset: 0,
        })
    }

    /// Adds a primitive. Those of a group share their place in the off-chip ring.
    pub fn push(&mut self, primitive: Primitive, ring_offset: u32) {
        if self.waiting.len() == self.capacity as usize || ring_offset != self.ring_offset {
            self.close_group();
        }
        self.ring_offset = ring_offset;
        self.waiting.push(primitive);
    }

    /// Makes a group of the primitives that have none yet.
    pub fn close_group(&mut self) {
        let ([invocations, together], corners) = (self.invocations, self.corners);
        let (vertices, threads) = (self.waiting.len() as u32 * corners, self.waiting.len() as u32 * together);
        for first in (0..invocations).step_by(together as usize).filter(|_| threads > 0) {
            let [most_vertices, most_primitives] = self.outputs.map_or([vertices, threads], |each| [threads * each; 2]);
            let info = self.groups.count() & 0xfff | most_vertices << 12 | most_primitives << 22;
            let lanes = self.groups.add([vertices, threads], info, self.ring_offset);
            for (number, primitive) in (0..).zip(&self.waiting) {
                let start = number * corners;
                for (lane, vertex) in lanes[start as usize..].iter_mut().zip(&primitive.vertices[..corners as usize]) {
                    lane[5..].copy_from_slice(vertex);
                }
                let vertex = |corner: u32| if corner < corners { start + corner } else { 0 };
                let pair =
                    |first: u32| (vertex(first) * self.item_size) & 0xffff | (vertex(first + 1) * self.item_size) << 16;
                let export = (0..3).map(|at| (vertex(at) | (primitive.edges >> at & 1) << 9) << (10 * at)).sum();
                let v0 = if self.stages.pass_through { export } else { pair(0) };
                for run in 0..together {
                    let v3 = if self.stages.geometry { first + run } else { primitive.edges << 8 };
                    lanes[(number * together + run) as usize][..5].copy_from_slice(&[
                        v0,
                        pair(2),
                        primitive.id,
                        v3,
                        pair(4),
                    ]);
                }
            }
        }
        self.waiting.clear();
    }
}

/// Makes the groups of the hull shader. Each takes a part of the two rings, so only so many can be in flight.
pub struct HullLauncher {
    /// The groups so far.
    pub groups: Groups,
    /// Their patches.
    pub patches: Vec<Patch>,
    /// The start of the ring of tessellation factors.
    pub factor_ring: GuestAddr,
    /// The size of one patch's factors.
    pub factor_bytes: u32,
    /// The most patches in a group.
    pub capacity: u32,
    /// The control points that a patch has before and after the shader.
    pub points: [u32; 2],
    /// The size of a group's part of the off-chip ring.
    pub buffer_bytes: u32,
    /// How many groups the rings have room for.
    pub max_groups: u32,
}

impl HullLauncher {
    /// Reads the registers.
    pub fn new(registers: &Registers) -> Result<Self, Error> {
        let (config, buffers) = (registers[VGT_LS_HS_CONFIG], registers[VGT_HS_OFFCHIP_PARAM]);
        let (capacity, points) = (field(config, 0, 8), [8, 14].map(|low| field(config, low, 6)));
        if capacity == 0 || points.contains(&0) {
            return Err(Error::Malformed("a hull group has no patches or no control points"));
        }
        let threads = capacity * points[0].max(points[1]);
        Error::check_limit("the number of threads in a hull group", threads.into(), MAX_THREADS.into())?;
        let factor_bytes = 4 * tessellator(registers)?.domain.factors().iter().sum::<u32>();
        let ring_bytes = 4 * field(registers[VGT_TF_RING_SIZE], 0, 17);
        Ok(Self {
            groups: Groups::new(registers, Role::Hull, threads, threads, 0),
            patches: Vec::new(),
            factor_ring: registers.address(VGT_TF_MEMORY_BASE, VGT_TF_MEMORY_BASE_HI),
            factor_bytes,
            capacity,
            points,
            buffer_bytes: 0x8000 >> field(buffers, 9, 2),
            max_groups: (ring_bytes / (capacity * factor_bytes)).clamp(1, field(buffers, 0, 9) + 1),
        })
    }

    /// Whether the groups so far must be drawn, and [cleared](Self::clear), before there is room for another.
    pub fn is_full(&self) -> bool {
        self.groups.count() == self.max_groups
    }

    /// Frees the rings.
    pub fn clear(&mut self) {
        self.groups.records.clear();
        self.patches.clear();
    }

    /// Adds a group, given the vertex ids of at most [`capacity`](Self::capacity) patches.
    pub fn push(&mut self, vertices: &[u32], first_id: u32, instance: u32) {
        let [inputs, outputs] = self.points;
        let count = vertices.len() as u32 / inputs;
        let (ring_offset, factors) =
            (self.groups.count() * self.buffer_bytes, self.patches.len() as u32 * self.factor_bytes);
        let lanes = self.groups.add([count * inputs, count * outputs], ring_offset, factors);
        for (thread, lane) in (0..).zip(lanes) {
            let (patch, vertex) = (thread / outputs, vertices.get(thread as usize).copied().unwrap_or(0));
            lane[..6].copy_from_slice(&[
                first_id + patch,
                patch | (thread % outputs) << 8,
                vertex,
                thread,
                0,
                instance,
            ]);
        }
        self.patches.extend((0..count).map(|number| Patch {
            ring_offset,
            number_in_group: number,
            id: first_id + number,
            factor_offset: factors + number * self.factor_bytes,
        }));
    }
}
