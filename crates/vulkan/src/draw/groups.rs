//! Draws with stages that run as whole groups, in compute passes: hull shaders, and primitive shaders that cannot be
//! sliced down to one vertex. The CPU assembles their primitives.

use ash::vk;
use setebos_gpu::geometry::{Groups, HullLauncher, Primitive, PrimitiveLauncher, Primitives, tessellate, tessellated};
use setebos_gpu::registers::{GE_INDX_OFFSET, Registers, TA_BC_BASE_ADDR, TA_BC_BASE_ADDR_HI, VGT_HOS_MAX_TESS_LEVEL};
use setebos_gpu::state::{self, Stages, UserData};
use setebos_gpu::{Draw, DrawArguments, Error};
use setebos_shader::layout::{Launch, NULL_PRIMITIVE, PushConstants};
use setebos_shader::{IndirectUserData, Role, Stage};
use zerocopy::IntoBytes;

use super::geometry::{read_arguments, read_indices, restart_index};
use super::{Drawing, Vertices};
use crate::Result;
use crate::device::{Buffer, Location};
use crate::dispatch::spilled_lds;
use crate::programs::Programs;
use crate::recorder::{Recorder, Slice};
use crate::resources::Resources;

/// The most vertices, over all instances, that the CPU assembles for one packet.
const MAX_VERTICES: u64 = 1 << 24;
/// The groups of the primitive shader are drawn once they have this many threads, which bounds their exports.
const THREADS_PER_PASS: u32 = 1 << 17;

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

/// Stages a header and what follows it.
pub(super) fn stage_with(recorder: &mut Recorder, header: &[u8], rest: &[u8]) -> Result<u64> {
    let (slice, room) = recorder.allocate((header.len() + rest.len()) as u64, 0)?;
    room[..header.len()].copy_from_slice(header);
    room[header.len()..].copy_from_slice(rest);
    Ok(slice.address.0)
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
        let (calls, places) = match draw.arguments {
            DrawArguments::Direct { count, instances } => {
                (vec![[count, instances, 0, registers[GE_INDX_OFFSET], 0]], IndirectUserData::default())
            }
            DrawArguments::Indirect(draws) => {
                (read_arguments(self.resources, &draws, draw.indices.is_some())?, draws.user_data)
            }
        };
        let total = calls.iter().map(|call| u64::from(call[0]) * u64::from(call[1].max(1))).sum();
        Error::check_limit("the number of vertices to assemble", total, MAX_VERTICES)?;
        let role = if Stages::read(registers).tessellation { Role::Hull } else { Role::Primitive };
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

    fn primitives(&mut self, call: &Call, user_data: &UserData) -> Result<()> {
        let raster = &self.drawing.state.raster;
        let mut list = Primitives::new(raster.input, raster.last_provokes, Stages::read(self.registers).geometry);
        call.vertices.split(|&index| Some(index) == call.restart).for_each(|run| list.append(run));
        let mut launcher = PrimitiveLauncher::new(self.registers, list.corners)?;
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
            let (launch, exports) = self.run(groups, user_data)?;
            let vertices = Vertices::Exported { launch, exports, primitives: groups.count() * launch.primitive_slots };
            groups.records.clear();
            if exports != 0 && !self.drawing.state.raster.discard {
                self.drawing.rasterize(self.resources, self.programs, self.registers, &vertices)?;
            }
        }
        Ok(())
    }

    fn patches(&mut self, call: &Call, user_data: &UserData) -> Result<()> {
        let mut hull = HullLauncher::new(self.registers)?;
        let runs = call.vertices.split(|&index| Some(index) == call.restart);
        let whole = runs.flat_map(|run| run.chunks_exact(hull.points[0] as usize)).flatten();
        let vertices: Vec<u32> = whole.map(|index| index.wrapping_add(call.vertex_offset)).collect();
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
        if hull.patches.is_empty() {
            return Ok(());
        }
        self.run(&hull.groups, user_data)?;
        let features = &self.resources.recorder.device.capabilities.features;
        let on_host =
            [features.tessellation_shader, features.shader_tessellation_and_geometry_point_size] == [vk::TRUE; 2];
        let on_host = on_host && self.drawing.slices(self.registers);
        if !(on_host
            && self.drawing.rasterize(self.resources, self.programs, self.registers, &Vertices::Patches(hull))?)
        {
            self.tessellate(hull)?;
        }
        hull.clear();
        Ok(())
    }

    /// Tessellates on the CPU, for a primitive shader that runs whole. This waits for the hull shader.
    fn tessellate(&mut self, hull: &HullLauncher) -> Result<()> {
        let (tessellator, most) = (state::tessellator(self.registers)?, max_factor(self.registers));
        let mut factors = vec![0_f32; hull.patches.len() * hull.factor_bytes as usize / 4];
        self.resources.read(hull.factor_ring, factors.as_mut_bytes())?;
        factors.iter_mut().filter(|factor| **factor > most).for_each(|factor| *factor = most);
        let (corners, user_data) =
            (tessellated(tessellator).fill().corners(), state::user_data(self.registers, Role::Primitive));
        let mut launcher = PrimitiveLauncher::new(self.registers, corners)?;
        for (patch, factors) in hull.patches.iter().zip(factors.chunks(hull.factor_bytes as usize / 4)) {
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
    fn run(&mut self, groups: &Groups, user_data: &UserData) -> Result<(Launch, u64)> {
        let Self { resources, programs, registers, drawing } = self;
        let shader = programs.find(resources, groups.entry, Stage::Compute(groups.stage.clone()), user_data)?;
        resources.begin(registers.address(TA_BC_BASE_ADDR, TA_BC_BASE_ADDR_HI));
        let bound = loop {
            let bound = programs.bind(resources, shader, groups.entry, user_data)?;
            if resources.settled()? {
                break bound;
            }
        };
        let (globals, recorder, count) = (resources.globals().0, &mut resources.recorder, groups.count());
        let (pipeline, module) = (programs.compute_pipeline(recorder, bound.variant)?, programs.module(bound.variant));
        let (mut launch, exports) = (groups.launch, module.interface.exports);
        let primitive_bytes = (4 * u64::from(count * launch.primitive_slots)).next_multiple_of(16);
        let size = primitive_bytes + 16 * u64::from(count * launch.threads) * u64::from(exports.count_ones());
        let buffer = match drawing.exports.take() {
            Some(buffer) if buffer.size >= size => buffer,
            small => {
                recorder.retire(small);
                Buffer::new(&recorder.device, size.max(1).next_multiple_of(1 << 20), Location::GpuOnly)?
            }
        };
        let room = Slice::of(drawing.exports.insert(buffer));
        (launch.primitives, launch.vertices) = (room.address.0, room.at(primitive_bytes).address.0);
        if primitive_bytes > 0 {
            recorder.fill(room, NULL_PRIMITIVE, primitive_bytes);
        }
        let constants = PushConstants {
            table: bound.table,
            globals,
            lds: spilled_lds(recorder, module, count.into())?,
            launch: stage_with(recorder, launch.as_bytes(), groups.records.as_bytes())?,
            ..PushConstants::default()
        };
        // Groups that append in order, as stream output does, take turns.
        let together = if module.uses_gds && Stages::read(registers).ordered { 1 } else { count };
        for first in (0..count).step_by(together as usize) {
            recorder.dispatch(pipeline, &constants, [first, 0, 0], [together, 1, 1]);
        }
        recorder.stats.group_passes += 1;
        resources.end().map(|()| (launch, exports))
    }
}
