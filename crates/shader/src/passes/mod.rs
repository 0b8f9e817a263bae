//! Analyses and optimisations that do not depend on the host.

mod hazards;
mod independence;
mod loop_masks;
mod projection;
mod region;

pub(crate) use hazards::{Hazards, waits_for_all, waves_may_skip_barriers};
pub(crate) use independence::{Independent, check_independence};
pub(crate) use loop_masks::settle_loop_masks;

use crate::ir::{Function, Op, rewrite};

/// Turns what the lifter made into the form that the plan and the wave analysis expect.
pub(crate) fn optimize(mut function: Function, single_lane: bool) -> Function {
    let has_phis = |function: &Function| function.values().any(|value| function[value].op == Op::Phi);
    let simplify = |function: &Function, extra| checked(rewrite(function, extra, single_lane, |_, _, _| None));
    function = checked(function);
    if has_phis(&function) {
        function = simplify(&function, Vec::new());
    }
    let mut projected = false;
    for project in [projection::spilled_scalars, projection::lane_masks] {
        if let Some(extra) = project(&mut function) {
            function = simplify(&function, extra);
            projected = true;
        }
    }
    // Loop phis that the last rewrite left with a single value go in the next.
    if projected && has_phis(&function) { simplify(&function, Vec::new()) } else { function }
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
