//! Launches whole groups for primitives that the GPU assembles. A pass that turns out to have no groups does nothing.

use std::mem::offset_of;

use setebos_gpu::geometry::{Assembly, Groups, HullLauncher, PrimitiveLauncher};
use setebos_gpu::registers::{TA_BC_BASE_ADDR, TA_BC_BASE_ADDR_HI};
use setebos_gpu::state::{self, Stages};
use setebos_gpu::{Draw, DrawArguments};
use setebos_shader::Role;
use setebos_shader::layout::{Launch, Patch};

use super::assembler::Grouping;
use super::geometry::Counts;
use super::groups::{GroupDraw, PatchTable, Records, THREADS_PER_PASS};
use crate::Result;
use crate::helpers::Kernel;
use crate::helpers::launch::{Commands, Parameters};

/// The most threads of all the groups of one packet.
const MAX_THREADS: u32 = 1 << 26;

/// Where one pass finds what the GPU wrote for it.
struct Pass {
    records: Records,
    patches: PatchTable,
    counts: Counts,
}

impl GroupDraw<'_> {
    pub(super) fn launch_on_gpu(&mut self, draw: &Draw) -> Result<()> {
        let places =
            if let DrawArguments::Indirect(draws) = draw.arguments { draws.user_data } else { Default::default() };
        let common = Parameters { offsets: places.base_vertex.is_none().into(), ..Parameters::default() };
        let room = |groups: &Groups, per_pass: u32| [per_pass, MAX_THREADS / groups.launch.threads];
        if Stages::read(self.registers).tessellation {
            let (mut hull, user_data) =
                (HullLauncher::new(self.registers)?, state::user_data(self.registers, Role::Hull));
            hull.groups.stage.indirect = places;
            let HullLauncher { capacity, points: [corners, together], buffer_bytes, factor_bytes, .. } = hull;
            let grouping = Grouping { capacity, rounds: 1, apart: true, room: room(&hull.groups, hull.max_groups) };
            let shape = Parameters { drawn: capacity, corners, together, buffer_bytes, factor_bytes, ..common };
            self.passes(draw, Assembly::Patches(corners), grouping, &hull.groups, shape, |this, pass| {
                this.draw_hull_groups(&hull, pass.records, pass.patches, &user_data)
            })
        } else {
            let (assembly, user_data) = (self.assembly(), state::user_data(self.registers, Role::Primitive));
            let corners = assembly.pattern().corners;
            let PrimitiveLauncher {
                mut groups,
                stages,
                capacity,
                invocations: [all, together],
                outputs,
                item_size,
                ..
            } = PrimitiveLauncher::new(self.registers, corners)?;
            groups.stage.indirect = places;
            let room = room(&groups, THREADS_PER_PASS / groups.launch.threads);
            let grouping = Grouping { capacity, rounds: all / together, apart: false, room };
            let (drawn, outputs, pass_through) =
                (self.drawn_per_group(&groups), outputs.unwrap_or(0), stages.pass_through.into());
            let shape = Parameters { drawn, corners, together, outputs, item_size, pass_through, ..common };
            self.passes(draw, assembly, grouping, &groups, shape, |this, pass| {
                this.draw_exports(&groups, pass.records, pass.counts, &user_data)
            })
        }
    }

    /// Assembles a draw, and gives `run` each pass that there is room for.
    fn passes(
        &mut self,
        draw: &Draw,
        assembly: Assembly,
        grouping: Grouping,
        groups: &Groups,
        shape: Parameters,
        run: impl Fn(&mut Self, Pass) -> Result<()>,
    ) -> Result<()> {
        self.resources.begin(self.registers.address(TA_BC_BASE_ADDR, TA_BC_BASE_ADDR_HI));
        let assembly = loop {
            let made = self.drawing.assembler.assemble(self.resources, self.registers, draw, assembly, grouping)?;
            if self.resources.settled()? {
                break made.parameters;
            }
        };
        let (Launch { input_lanes, group_bytes, .. }, per_pass) = (groups.launch, grouping.room[0]);
        for first_group in (0..assembly.max_groups).step_by(per_pass as usize) {
            let room = per_pass.min(assembly.max_groups - first_group);
            let sizes = [
                size_of::<Commands>() as u64,
                size_of::<Launch>() as u64 + u64::from(room) * u64::from(group_bytes),
                size_of::<Patch>() as u64 * u64::from(room * grouping.capacity),
            ];
            let [commands, launch, patches] = self.drawing.records.divide(&mut self.resources.recorder, sizes)?;
            let parameters = Parameters {
                assembly,
                records: launch.at(size_of::<Launch>() as u64).address.0,
                commands: commands.address.0,
                patches: patches.address.0,
                first_group,
                groups: room,
                lanes: groups.lanes(),
                waves: groups.waves(),
                input_lanes,
                group_bytes,
                ..shape
            };
            let (kernel, size) = (Kernel::Launch(groups.stage.role), [input_lanes.max(groups.waves()), room, 1]);
            self.resources.helpers.run(&mut self.resources.recorder, kernel, &parameters, size)?;
            let arguments = commands.at(offset_of!(Commands, draw) as u64);
            let patches = PatchTable::Written { patches, room: room * grouping.capacity, arguments };
            run(
                self,
                Pass {
                    records: Records::Written { launch, commands, room },
                    patches,
                    counts: Counts::written(arguments),
                },
            )?;
        }
        Ok(())
    }
}
