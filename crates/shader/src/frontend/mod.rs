//! From guest memory to the IR: finds the code, makes its control flow reducible, and lifts it to SSA.

mod blocks;
mod choices;
mod code;
mod discover;
mod entry;
pub(crate) mod launch;
mod lift;
mod loop_writes;
mod targets;

use std::ops::Range;

use setebos_abi::GuestAddr;
use setebos_rdna2::micro::Alu;

use self::choices::Choices;
use self::discover::Role;
use crate::ir::{Function, Op, Value};
use crate::limits::{MAX_INSTRUCTIONS, MAX_TARGETS};
use crate::{Error, Source, Stage};

pub(crate) struct Lifted {
    pub function: Function,
    pub code: Vec<Range<GuestAddr>>,
    pub call_user_data: u64,
    pub instructions: usize,
}

/// How often the code may be read again, each time with the targets that the last reading showed.
const MAX_ROUNDS: usize = 8;

pub(crate) fn read(source: Source<'_>, stage: &Stage) -> Result<Lifted, Error> {
    const UNKNOWN: &str = "a target that is known before the shader runs, or is one of at most 256";
    const _: () = assert!(MAX_TARGETS == 256, "the message above names it");
    let mut code = code::Code::new(source.memory, source.entry, stage.is_wave64());
    let (mut targets, mut budget) = (discover::Targets::default(), MAX_INSTRUCTIONS);
    for _ in 0..MAX_ROUNDS {
        let (steps, mut call_user_data) = discover::walk(&mut code, stage, source.user_data, &targets)?;
        let (function, jumps) = lift::lift(&mut code, &steps, &blocks::group(&steps)?, stage)?;
        let (mut settled, mut refused) = (true, None);
        for (step, address) in jumps.into_iter().map(|(step, address)| (&steps[step], address)) {
            let (function, user_data, budget) = (&function, source.user_data, &mut budget);
            let mut choices = Choices { function, code: &mut code, user_data, user_data_used: 0, budget };
            match (choices.targets(address).filter(|found| !found.is_empty()), step.role) {
                (Some(found), Role::Jump(followed)) => {
                    call_user_data |= choices.user_data_used;
                    let known = |target| {
                        followed == Some(target) || targets.get(&step.address).is_some_and(|all| all.contains(&target))
                    };
                    if !found.iter().copied().all(known) {
                        targets.entry(step.address).or_default().extend(found);
                        settled = false;
                    }
                }
                // What passes through the stack is lost to the IR, but not to the walk.
                (_, Role::Jump(Some(_))) if !is_chosen(function, address[0]) => {}
                _ => refused = refused.or(Some(step)),
            }
        }
        match refused {
            _ if !settled => {}
            Some(step) => return Err(code.refuse(step.address, &step.instruction, UNKNOWN)),
            None => {
                return Ok(Lifted { function, code: code.into_ranges(), call_user_data, instructions: steps.len() });
            }
        }
    }
    Err(Error::Limit { what: "levels of computed jumps", limit: MAX_ROUNDS })
}

/// Whether a value differs by the path that leads to it.
fn is_chosen(function: &Function, value: Value) -> bool {
    match function.parts(value) {
        (Op::Phi, _) => !function.is_loop_header(function[value].block()),
        (op, _) => op == Op::Alu(Alu::Select),
    }
}
