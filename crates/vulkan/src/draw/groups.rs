//! Draws with stages that run as whole groups, in compute passes: hull shaders, and primitive shaders that cannot be
//! sliced down to one vertex. This has the CPU assemble their primitives, and `launcher` the GPU.

use std::mem::offset_of;

use ash::vk;
use setebos_gpu::geometry::{
    Assembly, Groups, HullLauncher, Primitive, PrimitiveLauncher, Primitives, tessellate, tessellated,
};
use setebos_gpu::registers::{GE_INDX_OFFSET, Registers, TA_BC_BASE_ADDR, TA_BC_BASE_ADDR_HI, VGT_HOS_MAX_TESS_LEVEL};
use setebos_gpu::state::{self, Stages};
use setebos_gpu::{Draw, DrawArguments, Error};
use setebos_shader::layout::{Launch, NULL_PRIMITIVE, Patch, PushConstants, UserData};
use setebos_shader::{ComputeStage, IndirectUserData, Role, Stage};
use zerocopy::{FromBytes, IntoBytes};

use super::arguments::{self, MAX_ASSEMBLED, read_indices, restart_index};
use super::geometry::Counts;
use super::{Drawing, Vertices};
use crate::Result;
use crate::dispatch::spilled_lds;
use crate::helpers::launch::Commands;
use crate::helpers::patches::NO_PATCH;
use crate::programs::Programs;
use crate::recorder::{self, Slice};
use crate::resources::Resources;

/// The groups of the primitive shader are drawn once they have this many threads, which bounds their exports.
pub(super) const THREADS_PER_PASS: u32 = 1 << 17;

/// One draw, with its arguments and indices read.
struct Call {
    vertices: Vec<u32>,
    restart: Option<u32>,
    vertex_offset: u32,
    instances: u32,
}

pub(super) struct GroupDraw<'a> {
    pub drawing: &'a mut Drawing,
    pub resources: &'a mut Resources,
    pub programs: &'a mut Programs,
    pub registers: &'a Registers,
}

/// Where the records of a pass's groups are.
#[derive(Clone, Copy)]
pub(super) enum Records {
    /// In the [`Groups`].
    Listed,
    /// After room for a [`Launch`], in the device's memory. Its [`Commands`] say how many of `room` there are.
    Written { launch: Slice, commands: Slice, room: u32 },
}

/// Where the patches of a pass are.
#[derive(Clone, Copy)]
pub(super) enum PatchTable {
    /// In the [`HullLauncher`].
    Listed,
    /// In the device's memory. The arguments of a draw say how many of `room` there are.
    Written { patches: Slice, room: u32, arguments: Slice },
}

/// The greatest tessellation factor. A register that was never set limits nothing.
pub(super) fn max_factor(registers: &Registers) -> f32 {
    Some(registers.float(VGT_HOS_MAX_TESS_LEVEL)).filter(|most| (1.0..64.0).contains(most)).unwrap_or(64.0)
}

impl GroupDraw<'_> {
    pub fn draw(&mut self, draw: &Draw) -> Result<()> {
        let registers = self.registers;
        // This refuses the stages that cannot be drawn, before any has run.
        state::vertex_stage(registers, &self.drawing.state.raster)?;
        let stages = Stages::read(registers);
        if self.drawing.assembler.suits(self.resources, draw) {
            return self.launch_on_gpu(draw);
        }
        let (calls, places) = match draw.arguments {
            DrawArguments::Direct { count, instances } => {
                (vec![[count, instances, 0, registers[GE_INDX_OFFSET], 0]], IndirectUserData::default())
            }
            DrawArguments::Indirect(draws) => {
                (arguments::read(self.resources, &draws, draw.indices.is_some())?, draws.user_data)
            }
            DrawArguments::Streamed(_) => return self.launch_on_gpu(draw),
        };
        let total = calls.iter().map(|call| u64::from(call[0]) * u64::from(call[1].max(1))).sum();
        Error::check_limit("the number of vertices to assemble", total, MAX_ASSEMBLED)?;
        let role = if stages.tessellation { Role::Hull } else { Role::Primitive };
        for (number, [count, instances, first, offset, first_instance]) in
            (0..).zip(calls).filter(|(_, call)| call[0] > 0)
        {
            let mut user_data = state::user_data(registers, role);
            for (place, value) in
                [(places.base_vertex, offset), (places.start_instance, first_instance), (places.draw_index, number)]
            {
                place.into_iter().for_each(|place| user_data[usize::from(place)] = value);
            }
            let call = Call {
                vertices: read_indices(self.resources, draw.indices, first, count)?,
                restart: restart_index(registers, draw.indices),
                vertex_offset: if places.base_vertex.is_some() { 0 } else { offset },
                instances,
            };
            if role == Role::Hull { self.patches(&call, &user_data) } else { self.primitives(&call, &user_data) }?;
        }
        Ok(())
    }

    /// How the primitive shader wants a draw's vertices.
    pub(super) fn assembly(&self) -> Assembly {
        let (raster, neighbours) = (&self.drawing.state.raster, Stages::read(self.registers).geometry);
        Assembly::Primitives { topology: raster.input, last: raster.last_provokes, neighbours }
    }

    fn primitives(&mut self, call: &Call, user_data: &UserData) -> Result<()> {
        let list = Primitives::new(self.assembly(), &call.vertices, call.restart);
        let mut launcher = PrimitiveLauncher::new(self.registers, self.assembly().pattern().corners)?;
        for instance in 0..call.instances {
            for (id, edges, indices) in list.iter() {
                let mut primitive = Primitive { id, edges, ..Primitive::default() };
                for (vertex, index) in primitive.vertices.iter_mut().zip(indices) {
                    *vertex = [index.wrapping_add(call.vertex_offset), 0, 0, instance];
                }
                self.push(&mut launcher, primitive, 0, user_data)?;
            }
        }
        launcher.close_group();
        self.draw_groups(&mut launcher.groups, user_data)
    }

    fn push(
        &mut self,
        launcher: &mut PrimitiveLauncher,
        primitive: Primitive,
        ring_offset: u32,
        user_data: &UserData,
    ) -> Result<()> {
        launcher.push(primitive, ring_offset);
        if launcher.groups.count() * launcher.groups.launch.threads >= THREADS_PER_PASS {
            self.draw_groups(&mut launcher.groups, user_data)?;
        }
        Ok(())
    }

    /// Runs groups of the primitive shader, draws what they export, and forgets them.
    fn draw_groups(&mut self, groups: &mut Groups, user_data: &UserData) -> Result<()> {
        if groups.count() > 0 {
            let counts = Counts::vertices(groups.count() * self.drawn_per_group(groups));
            self.draw_exports(groups, Records::Listed, counts, user_data)?;
            groups.records.clear();
        }
        Ok(())
    }

    /// How many vertices the host draws for each group of the primitive shader.
    pub(super) fn drawn_per_group(&self, groups: &Groups) -> u32 {
        groups.launch.primitive_slots * self.drawing.state.raster.topology.fill().corners()
    }

    pub(super) fn draw_exports(
        &mut self,
        groups: &Groups,
        records: Records,
        counts: Counts,
        user_data: &UserData,
    ) -> Result<()> {
        let (launch, exports) = self.run(groups, records, user_data)?;
        if exports != 0 && !self.drawing.state.raster.discard {
            self.drawing.rasterize(
                self.resources,
                self.programs,
                self.registers,
                &Vertices::Exported { launch, exports, counts },
            )?;
        }
        Ok(())
    }

    fn patches(&mut self, call: &Call, user_data: &UserData) -> Result<()> {
        let mut hull = HullLauncher::new(self.registers)?;
        let patches = Primitives::new(Assembly::Patches(hull.points[0]), &call.vertices, call.restart);
        let vertices: Vec<u32> = patches.indices().iter().map(|index| index.wrapping_add(call.vertex_offset)).collect();
        for instance in 0..call.instances {
            for (number, group) in (0..).zip(vertices.chunks((hull.capacity * hull.points[0]) as usize)) {
                if hull.is_full() {
                    self.draw_patches(&mut hull, user_data)?;
                }
                hull.push(group, number * hull.capacity, instance);
            }
        }
        self.draw_patches(&mut hull, user_data)
    }

    /// Runs groups of the hull shader, draws their patches, and frees the rings.
    fn draw_patches(&mut self, hull: &mut HullLauncher, user_data: &UserData) -> Result<()> {
        if !hull.patches.is_empty() {
            self.draw_hull_groups(hull, Records::Listed, PatchTable::Listed, user_data)?;
            hull.clear();
        }
        Ok(())
    }

    pub(super) fn draw_hull_groups(
        &mut self,
        hull: &HullLauncher,
        records: Records,
        table: PatchTable,
        user_data: &UserData,
    ) -> Result<()> {
        self.run(&hull.groups, records, user_data)?;
        let features = &self.resources.recorder.device.capabilities.features;
        let on_host =
            [features.tessellation_shader, features.shader_tessellation_and_geometry_point_size] == [vk::TRUE; 2];
        let on_host = on_host && self.drawing.slices(self.registers);
        if on_host
            && self.drawing.rasterize(self.resources, self.programs, self.registers, &Vertices::Patches(hull, table))?
        {
            return Ok(());
        }
        let PatchTable::Written { patches, room, arguments } = table else {
            return self.tessellate(hull, &hull.patches);
        };
        let download = self
            .resources
            .recorder
            .download(&[(arguments, 16), (patches, u64::from(room) * size_of::<Patch>() as u64)])?;
        let mut rows = download.bytes().chunks(16).filter_map(|row| <[u32; 4]>::read_from_bytes(row).ok());
        let count = rows.next().map_or(0, |arguments| arguments[0] as usize);
        let patches = rows.take(count).map(|[ring_offset, number_in_group, id, factor_offset]| Patch {
            ring_offset,
            number_in_group,
            id,
            factor_offset,
        });
        self.tessellate(hull, &patches.filter(|patch| patch.factor_offset != NO_PATCH).collect::<Vec<_>>())
    }

    /// Tessellates on the CPU, for a primitive shader that runs whole. This waits for the hull shader.
    fn tessellate(&mut self, hull: &HullLauncher, patches: &[Patch]) -> Result<()> {
        let (tessellator, most) = (state::tessellator(self.registers)?, max_factor(self.registers));
        let mut factors =
            vec![0_f32; patches.last().map_or(0, |last| last.factor_offset + hull.factor_bytes) as usize / 4];
        self.resources.read(hull.factor_ring, factors.as_mut_bytes())?;
        factors.iter_mut().filter(|factor| **factor > most).for_each(|factor| *factor = most);
        let (corners, user_data) =
            (tessellated(tessellator).fill().corners(), state::user_data(self.registers, Role::Primitive));
        let mut launcher = PrimitiveLauncher::new(self.registers, corners)?;
        for patch in patches {
            let factors = &factors[patch.factor_offset as usize / 4..][..hull.factor_bytes as usize / 4];
            for points in tessellate(tessellator, factors).chunks(corners as usize) {
                let mut primitive = Primitive { id: patch.id, edges: 0b111, ..Primitive::default() };
                for (vertex, [u, v]) in primitive.vertices.iter_mut().zip(points) {
                    *vertex = [u.to_bits(), v.to_bits(), patch.number_in_group, patch.id];
                }
                self.push(&mut launcher, primitive, patch.ring_offset, &user_data)?;
            }
        }
        launcher.close_group();
        self.draw_groups(&mut launcher.groups, &user_data)
    }

    /// Runs groups, and says where their exports are and which they are.
    fn run(&mut self, groups: &Groups, records: Records, user_data: &UserData) -> Result<(Launch, u64)> {
        let Self { resources, programs, registers, drawing } = self;
        // Groups that append in order, as stream output does, take turns.
        let takes_turns = groups.stage.role == Role::Primitive && Stages::read(registers).ordered;
        let stage = Stage::Compute(ComputeStage { takes_turns, ..groups.stage.clone() });
        let shader = programs.find(resources, groups.entry, stage, user_data)?;
        resources.begin(registers.address(TA_BC_BASE_ADDR, TA_BC_BASE_ADDR_HI));
        let bound = loop {
            let bound = programs.bind(resources, shader, groups.entry, user_data)?;
            if resources.settled()? {
                break bound;
            }
        };
        let count = if let Records::Written { room, .. } = records { room } else { groups.count() };
        let (globals, recorder) = (resources.globals().0, &mut resources.recorder);
        let (pipeline, module) = (programs.compute_pipeline(recorder, bound.variant)?, programs.module(bound.variant));
        let (mut launch, exports) = (groups.launch, module.interface.exports);
        let primitive_bytes = 4 * u64::from(count * launch.primitive_slots);
        let vertex_bytes = 16 * u64::from(count * launch.threads) * u64::from(exports.count_ones());
        let [primitives, vertices] = drawing.exports.divide(recorder, [primitive_bytes, vertex_bytes])?;
        (launch.primitives, launch.vertices) = (primitives.address.0, vertices.address.0);
        if primitive_bytes > 0 {
            recorder.fill(primitives, NULL_PRIMITIVE, primitive_bytes);
        }
        let mut constants = PushConstants {
            table: bound.table,
            globals,
            lds: spilled_lds(recorder, module, count.into())?,
            ..PushConstants::default()
        };
        let staged = recorder.stage(&[launch.as_bytes(), groups.records.as_bytes()].concat())?;
        let (start, size) = if let Records::Written { launch, commands, .. } = records {
            recorder.copy(launch, staged, size_of::<Launch>() as u64);
            (launch, commands.at(offset_of!(Commands, dispatch) as u64))
        } else {
            (staged, recorder.stage([count, 1, 1].as_bytes())?)
        };
        (constants.launch, constants.pixel_table) = (start.address.0, size.address.0);
        let host_groups = match records {
            _ if takes_turns && module.uses_gds => recorder::Groups::row(1),
            Records::Written { .. } => recorder::Groups::Written(size),
            Records::Listed => recorder::Groups::row(count),
        };
        recorder.dispatch(pipeline, &constants, host_groups);
        recorder.stats.group_passes += 1;
        resources.end().map(|()| (launch, exports))
    }
}
