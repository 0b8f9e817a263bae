//! Compute dispatches.

use std::mem::offset_of;

use setebos_abi::GuestAddr;
use setebos_gpu::registers::{COMPUTE_USER_DATA, Registers, TA_CS_BC_BASE_ADDR, TA_CS_BC_BASE_ADDR_HI};
use setebos_gpu::state::{Grid, Tally, compute_stage};
use setebos_gpu::{Dispatch, DispatchSize, Error};
use setebos_shader::layout::PushConstants;
use setebos_shader::{Module, Stage};
use zerocopy::IntoBytes;

use crate::Result;
use crate::helpers::{Kernel, grid};
use crate::programs::Programs;
use crate::recorder::{Groups, Recorder, Refusal, Slice};
use crate::resources::Resources;

/// If device memory stands in for LDS, this many of the host's groups take turns at any more of the guest's.
const LDS_GROUPS: u64 = 1024;

/// The size of a dispatch.
#[derive(Clone, Copy)]
enum Size {
    Known(Grid),
    /// Only the GPU knows it.
    Written(GuestAddr),
}

pub(crate) fn dispatch(
    resources: &mut Resources,
    programs: &mut Programs,
    registers: &Registers,
    dispatch: &Dispatch,
) -> Result<()> {
    let Dispatch { size, initiator } = *dispatch;
    let tallies = Tally::read(registers, initiator);

    let size = match size {
        DispatchSize::Direct(size) => Size::Known(Grid::new(registers, initiator, size)),
        DispatchSize::Indirect(address) if resources.gpu_holds(address, 12) && address.is_aligned(4) => {
            Size::Written(address)
        }
        DispatchSize::Indirect(address) => {
            let mut size = [0_u32; 3];
            resources.read(address, size.as_mut_bytes())?;
            Size::Known(Grid::new(registers, initiator, size))
        }
    };
    let (groups, partial) = match size {
        Size::Known(grid) if grid.groups.contains(&0) => return Ok(()),
        Size::Known(grid) => (check(&resources.recorder, &grid)?, grid.thread_limit.is_some()),
        Size::Written(_) => (0, tallies.iter().any(|it| it.divisor > 1 || it.shortfall > 0 || it.first > 0)),
    };

    let (entry, mut stage) = compute_stage(registers, initiator, partial)?;
    stage.limit_in_memory = partial && matches!(size, Size::Written(_));
    let user_data = registers.slice(COMPUTE_USER_DATA);
    let mut shader = programs.find(resources, entry, Stage::Compute(stage.clone()), user_data)?;
    resources.begin_dispatch(registers.address(TA_CS_BC_BASE_ADDR, TA_CS_BC_BASE_ADDR_HI));
    let (bound, written) = loop {
        let bound = programs.bind(resources, shader, entry, user_data)?;
        // Device memory that stands in for LDS is there for only so many groups, numbered from 0.
        let outgrows = || !matches!(size, Size::Known(grid) if groups <= LDS_GROUPS && grid.first == [0; 3]);
        if programs.module(bound.variant).lds_bytes_per_group > 0 && !stage.takes_turns && outgrows() {
            (stage.takes_turns, stage.limit_in_memory) = (true, true);
            shader = programs.find(resources, entry, Stage::Compute(stage.clone()), user_data)?;
            continue;
        }
        let written = match size {
            Size::Written(address) => resources.readable(address, 12)?,
            Size::Known(_) => Slice::default(),
        };
        if resources.settled()? {
            break (bound, written);
        }
    };

    let pipeline = programs.compute_pipeline(&mut resources.recorder, bound.variant)?;
    let module = programs.module(bound.variant);
    let mut constants = PushConstants { table: bound.table, globals: resources.globals().0, ..Default::default() };
    let host_groups = if stage.takes_turns { LDS_GROUPS } else { groups };
    let lds_bytes = host_groups * u64::from(module.lds_bytes_per_group);
    let groups = match size {
        Size::Known(grid) if !stage.takes_turns => {
            constants.lds = spilled_lds(&mut resources.recorder, module, groups)?;
            constants.thread_limit = grid.thread_limit.unwrap_or([u32::MAX; 3]);
            Groups::Counted { first: grid.first, count: grid.groups }
        }
        _ => {
            let grid_bytes = size_of::<grid::Grid>().next_multiple_of(256) as u64;
            let room = resources.recorder.scratch(grid_bytes + lds_bytes)?;
            let grid = match size {
                Size::Known(Grid { first, groups, thread_limit }) => {
                    let grid = grid::Grid { groups, thread_limit: thread_limit.unwrap_or([u32::MAX; 3]), first };
                    resources.recorder.stage(grid.as_bytes())?
                }
                Size::Written(_) => check_on_gpu(resources, tallies, written, room).map(|()| room)?,
            };
            let count = grid.at(offset_of!(grid::Grid, groups) as u64);
            constants.lds = room.at(grid_bytes).address.0;
            constants.launch = grid.at(offset_of!(grid::Grid, thread_limit) as u64).address.0;
            constants.pixel_table = count.address.0;
            if stage.takes_turns { Groups::row(LDS_GROUPS as u32) } else { Groups::Written(count) }
        }
    };
    let independent = resources.joins_dispatches(module);
    let recorder = &mut resources.recorder;
    recorder.push_buffers(programs.pushed_buffers());
    recorder.dispatch_alongside(independent, pipeline, &constants, groups);
    recorder.stats.dispatches += 1;
    resources.end()
}

/// The number of groups, if it is within the limits.
fn check(recorder: &Recorder, grid: &Grid) -> Result<u64> {
    let groups = grid.count()?;
    for (axis, limit) in recorder.device.capabilities.limits.max_compute_work_group_count.into_iter().enumerate() {
        let end = u64::from(grid.first[axis]) + u64::from(grid.groups[axis]);
        Error::check_limit("the number of groups along one axis", end, limit.into())?;
    }
    Ok(groups)
}

/// Has the GPU do the same, and leave a [`grid::Grid`].
fn check_on_gpu(resources: &mut Resources, tallies: [Tally; 3], size: Slice, grid: Slice) -> Result<()> {
    let Resources { recorder, helpers, .. } = resources;
    let limits = recorder.device.capabilities.limits.max_compute_work_group_count;

    let parameters = grid::Parameters {
        size: size.address.0,
        grid: grid.address.0,
        refusals: recorder.refusals.address(Refusal::Dispatch),
        axes: std::array::from_fn(|axis| {
            let Tally { first, divisor, scale, shortfall } = tallies[axis];
            grid::Axis { first, divisor, scale, shortfall, max_groups: limits[axis] }
        }),
        max_groups: Grid::MAX_GROUPS as u32,
    };
    helpers.run_row(recorder, Kernel::Grid, &parameters, 1)
}

/// The address of the device memory that stands in for the LDS of some groups, or 0 if they need none.
pub(crate) fn spilled_lds(recorder: &mut Recorder, module: &Module, groups: u64) -> Result<u64> {
    let bytes = groups * u64::from(module.lds_bytes_per_group);

    Ok(if bytes > 0 { recorder.scratch(bytes)?.address.0 } else { 0 })
}
