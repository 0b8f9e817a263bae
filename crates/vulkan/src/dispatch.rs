//! Compute dispatches.

use setebos_gpu::registers::{COMPUTE_USER_DATA, Registers, TA_CS_BC_BASE_ADDR, TA_CS_BC_BASE_ADDR_HI};
use setebos_gpu::state::{Grid, compute_stage};
use setebos_gpu::{Dispatch, DispatchSize, Error};
use setebos_shader::layout::PushConstants;
use setebos_shader::{Module, Stage};
use zerocopy::IntoBytes;

use crate::Result;
use crate::programs::Programs;
use crate::recorder::Recorder;
use crate::resources::Resources;

/// More groups than this would keep any GPU busy until it is reset.
const MAX_GROUPS: u64 = 1 << 26;
/// The most device memory that stands in for LDS.
const MAX_LDS_BYTES: u64 = 1 << 30;

pub(crate) fn dispatch(
    resources: &mut Resources,
    programs: &mut Programs,
    registers: &Registers,
    dispatch: &Dispatch,
) -> Result<()> {
    let Dispatch { size, initiator } = *dispatch;
    let read_size = |resources: &mut Resources, address| {
        let mut size = [0_u32; 3];
        resources.read(address, size.as_mut_bytes()).map(|()| Dispatch { size: DispatchSize::Direct(size), initiator })
    };
    let grid = match size {
        DispatchSize::Direct(size) => Some(Grid::new(registers, initiator, size)),
        DispatchSize::Indirect(address)
            if Grid::is_plain(registers, initiator) && resources.gpu_holds(address, 12) && address.is_aligned(4) =>
        {
            None
        }
        DispatchSize::Indirect(address) => {
            let direct = read_size(resources, address)?;
            return self::dispatch(resources, programs, registers, &direct);
        }
    };
    let groups =
        grid.map_or(1, |grid| grid.groups.into_iter().fold(1_u64, |all, count| all.saturating_mul(count.into())));
    if groups == 0 {
        return Ok(());
    }
    Error::check_limit("the number of groups", groups, MAX_GROUPS)?;
    let limits = resources.recorder.device.capabilities.limits.max_compute_work_group_count;
    for (axis, grid) in (0..3).zip(grid.iter().cycle()) {
        let end = u64::from(grid.first[axis]) + u64::from(grid.groups[axis]);
        Error::check_limit("the number of groups along one axis", end, limits[axis].into())?;
    }

    let thread_limit = grid.and_then(|grid| grid.thread_limit);
    let (entry, stage) = compute_stage(registers, initiator, thread_limit.is_some())?;
    let user_data = registers.slice(COMPUTE_USER_DATA);
    let shader = programs.find(resources, entry, Stage::Compute(stage), user_data)?;
    resources.begin(registers.address(TA_CS_BC_BASE_ADDR, TA_CS_BC_BASE_ADDR_HI));
    let (bound, indirect) = loop {
        let bound = programs.bind(resources, shader, entry, user_data)?;
        let indirect = match size {
            DispatchSize::Indirect(address) if programs.module(bound.variant).lds_bytes_per_group > 0 => {
                let direct = read_size(resources, address)?;
                return self::dispatch(resources, programs, registers, &direct);
            }
            DispatchSize::Indirect(address) => Some(resources.readable(address, 12)?),
            DispatchSize::Direct(_) => None,
        };
        if resources.settled()? {
            break (bound, indirect);
        }
    };

    let globals = resources.globals().0;
    let recorder = &mut resources.recorder;
    let pipeline = programs.compute_pipeline(recorder, bound.variant)?;
    let constants = PushConstants {
        table: bound.table,
        globals,
        lds: spilled_lds(recorder, programs.module(bound.variant), groups)?,
        thread_limit: thread_limit.unwrap_or([u32::MAX; 3]),
        ..PushConstants::default()
    };
    recorder.push_buffers(&programs.pushed_buffers());
    if let Some(size) = indirect {
        recorder.dispatch_indirect(pipeline, &constants, size);
    } else if let Some(grid) = grid {
        recorder.dispatch(pipeline, &constants, grid.first, grid.groups);
    }
    recorder.stats.dispatches += 1;
    resources.end()
}

/// The address of the device memory that stands in for the LDS of some groups, or 0 if they need none.
pub(crate) fn spilled_lds(recorder: &mut Recorder, module: &Module, groups: u64) -> Result<u64> {
    let bytes = groups * u64::from(module.lds_bytes_per_group);
    Error::check_limit("the LDS of a dispatch", bytes, MAX_LDS_BYTES)?;
    Ok(if bytes > 0 { recorder.scratch(bytes)?.address.0 } else { 0 })
}
