//! From guest memory to the IR: finds the code, makes its control flow reducible, and lifts it to SSA.

mod blocks;
mod code;
mod discover;
mod entry;
pub(crate) mod launch;
mod lift;
mod targets;

use std::ops::Range;

use setebos_abi::GuestAddr;

use crate::ir::Function;
use crate::{Error, Source, Stage};

pub(crate) struct Lifted {
    pub function: Function,
    pub code: Vec<Range<GuestAddr>>,
    pub call_user_data: u32,
    pub instructions: usize,
}

pub(crate) fn read(source: Source<'_>, stage: &Stage) -> Result<Lifted, Error> {
    let mut code = code::Code::new(source.memory, source.entry, stage.is_wave64());
    let (steps, call_user_data) = discover::walk(&mut code, stage, source.user_data)?;
    let function = lift::lift(&mut code, &steps, &blocks::group(&steps)?, stage)?;
    Ok(Lifted { function, code: code.into_ranges(), call_user_data, instructions: steps.len() })
}
