//! Analyses and optimisations that do not depend on the host.

mod hazards;
mod independence;
mod loop_masks;
mod projection;
mod region;

pub(crate) use hazards::{Hazards, waits_for_all, waves_may_skip_barriers};
pub(crate) use independence::{Independent, check_independence};
pub(crate) use loop_masks::settle_loop_masks;

use setebos_rdna2::micro::Wave;

use crate::ir::{Function, Op, has_trivial_phis, rewrite};

/// Turns what the lifter made into the form that the plan and the wave analysis expect.
pub(crate) fn optimize(mut function: Function, single_lane: bool) -> Function {
    const ROUNDS: usize = 2;
    let simplify = |function: &Function, extra| checked(rewrite(function, extra, single_lane, |_, _, _| None));
    function = checked(function);
    // The lanes that are spilled to must first be seen to be constants.
    if function.has_loops() && function.values().any(|value| function[value].op == Op::Wave(Wave::WriteLane)) {
        function = simplify(&function, Vec::new());
    }
    for project in [projection::spilled_scalars, projection::lane_masks] {
        if let Some(extra) = project(&mut function) {
            function = simplify(&function, extra);
        }
    }
    // Each rewrite may leave more of the loops' phis with a single value.
    for _ in 0..ROUNDS {
        if !function.has_loops() || !has_trivial_phis(&function) {
            break;
        }
        function = simplify(&function, Vec::new());
    }
    function
}

/// Verifies a pass's result, in a development build.
pub(crate) fn checked(function: Function) -> Function {
    if cfg!(debug_assertions)
        && let Err(problem) = function.verify()
    {
        panic!("{problem} in:\n{function}");
    }
    function
}
