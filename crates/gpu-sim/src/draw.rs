//! Runs the shaders of a draw, for their pointers. Nothing is rasterised, and nothing that they write is kept.
//!
//! A vertex shader runs for each vertex. Any other stage runs once, with unknown inputs.

use setebos_gpu::registers::{GE_INDX_OFFSET, Registers, SPI_SHADER_USER_DATA_PS};
use setebos_gpu::state::{self, Raster, Stages};
use setebos_gpu::{Draw, DrawArguments, Error};
use setebos_shader::{ColorTarget, NumberType, Role, Stage};
use setebos_spirv_sim::{self as sim, BuiltIn, Input, Slot};
use zerocopy::IntoBytes;

use crate::Trace;
use crate::launch::{Engine, Launch};
use crate::memory::Guest;

/// The most indices of a draw that are read, and the most vertices that are run, over all instances.
const MAX_VERTICES: usize = 1 << 20;
/// The most draws of one packet that are read.
const MAX_DRAWS: u64 = 1 << 16;

const VERTEX_INPUTS: [BuiltIn; 5] =
    [BuiltIn::VertexIndex, BuiltIn::InstanceIndex, BuiltIn::BaseVertex, BuiltIn::BaseInstance, BuiltIn::DrawIndex];

impl Engine {
    pub fn draw(&mut self, guest: &mut Guest<'_, '_>, registers: &Registers, draw: &Draw) -> Result<Vec<Trace>, Error> {
        let vertices = self.vertices(guest, registers, draw)?;
        if vertices.is_empty() {
            return Ok(Vec::new());
        }
        self.count("draws", 1);
        let (raster, stages, once) = (Raster::read(registers)?, Stages::read(registers), sim::Dispatch::default);
        let [hull_data, vertex_data] = [Role::Hull, Role::Primitive].map(|role| state::user_data(registers, role));
        let whole = |role, user_data| {
            let (entry, stage) = state::group_stage(registers, role, 1);
            Launch { entry, stage: Stage::Compute(stage), user_data, thread_limit: None, run: once() }
        };
        let mut launches = Vec::from_iter(stages.tessellation.then(|| whole(Role::Hull, &hull_data[..])));
        if stages.can_slice() && !stages.tessellation {
            let (entry, mut stage) = state::vertex_stage(registers, &raster)?;
            if let DrawArguments::Indirect(draws) = draw.arguments {
                stage.indirect = draws.user_data;
            }
            let (start, stride) = (self.stage(vertices.as_bytes())?, size_of_val(&vertices[0]) as u64);
            let input = |(index, built_in)| Input {
                slot: Slot::BuiltIn(built_in),
                start: start.buffer.at(start.offset + 4 * index),
                stride,
            };
            let inputs = (0_u64..).zip(VERTEX_INPUTS).map(input).collect();
            let run = sim::Dispatch { invocations: vertices.len() as u32, inputs, ..once() };
            launches.push(Launch {
                entry,
                stage: Stage::Vertex(stage),
                user_data: &vertex_data,
                thread_limit: None,
                run,
            });
        } else {
            launches.push(whole(Role::Primitive, &vertex_data));
        }
        if let Some((entry, mut stage)) = state::pixel_stage(registers, &raster, true) {
            let target =
                |index| ColorTarget { location: index as u8, number: NumberType::Float, swizzle: [0, 1, 2, 3] };
            stage.targets = std::array::from_fn(|index| Some(target(index)));
            let user_data = registers.slice(SPI_SHADER_USER_DATA_PS);
            launches.push(Launch { entry, stage: Stage::Pixel(stage), user_data, thread_limit: None, run: once() });
        }
        launches.into_iter().map(|launch| self.launch(guest, launch)).collect()
    }

    /// The [`VERTEX_INPUTS`] of each distinct vertex.
    fn vertices(
        &mut self,
        guest: &mut Guest<'_, '_>,
        registers: &Registers,
        draw: &Draw,
    ) -> Result<Vec<[u32; 5]>, Error> {
        let (mut vertices, mut read) = (Vec::new(), 0);
        for (number, [count, instances, first, base, first_instance]) in (0..).zip(arguments(guest, registers, draw)?) {
            let taken = count.min((MAX_VERTICES - read) as u32);
            let mut indices = match draw.indices {
                Some(buffer) => buffer.read(first, taken, |address, bytes| guest.read(address, bytes))?,
                None => (0..taken).collect(),
            };
            indices.sort_unstable();
            indices.dedup();
            let wanted = vertices.len() + indices.len() * instances as usize;
            let inputs = (0..if indices.is_empty() { 0 } else { instances }).flat_map(|instance| {
                let instance = first_instance.wrapping_add(instance);
                indices.iter().map(move |index| [index.wrapping_add(base), instance, base, first_instance, number])
            });
            vertices.extend(inputs.take(MAX_VERTICES - vertices.len()));
            read += taken as usize;
            if taken < count || wanted > MAX_VERTICES {
                self.warn("only the first vertices of a draw were run");
                break;
            }
        }
        Ok(vertices)
    }
}

/// The arguments of each draw of a packet, in the order of an indexed one's.
fn arguments(guest: &mut Guest<'_, '_>, registers: &Registers, draw: &Draw) -> Result<Vec<[u32; 5]>, Error> {
    match draw.arguments {
        DrawArguments::Direct { count, instances } => Ok(vec![[count, instances, 0, registers[GE_INDX_OFFSET], 0]]),
        DrawArguments::Indirect(draws) => {
            draws.read(draw.indices.is_some(), MAX_DRAWS, |address, bytes| guest.read(address, bytes))
        }
        DrawArguments::Streamed(_) => Err(Error::Unsupported("a draw whose size another renderer keeps")),
    }
}
