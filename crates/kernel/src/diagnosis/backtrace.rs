//! Turns a thread's registers into a list of modules and offsets.

use std::fmt::Write;

use setebos_abi::GuestAddr;
use setebos_cpu::{Gpr, Registers};

use crate::Process;
use crate::linker::StackFrame;

const DEEPEST: usize = 48;
/// How far up the stack to look for return addresses when the unwind tables give out at once.
const SCAN_WORDS: u64 = 512;

/// An address as a module and an offset, with the export that it is in if that is known.
pub(super) fn locate(process: &Process, address: GuestAddr, function: Option<GuestAddr>) -> String {
    let linker = process.linker();
    let Some(module) = linker.module_at(address) else {
        let system = linker.system().function_at(address);
        return system.map_or_else(|| format!("{address} (in no module)"), |export| export.name.to_owned());
    };
    let mut text = format!("{}+{:#x}", module.name, address - module.base);
    if let Some((start, nid)) = module.export_below(address).filter(|&(start, _)| Some(start) == function) {
        let name = linker.system().find(nid, None).map_or_else(|| nid.to_string(), |export| export.name.to_owned());
        let _ = write!(text, " ({name}+{:#x})", address - start);
    }
    text
}

fn is_code(process: &Process, address: GuestAddr) -> bool {
    process.linker().module_at(address).is_some_and(|module| module.is_code(address))
}

/// One line for each frame, innermost first.
pub(super) fn backtrace(process: &Process, registers: &Registers) -> Vec<String> {
    let memory = process.memory();
    let word = |address| memory.peek_value::<GuestAddr>(address).ok();
    let mut next = Some(StackFrame { rip: registers.rip, rsp: registers.rsp(), rbp: GuestAddr(registers[Gpr::Rbp]) });
    let mut lines = Vec::new();
    while let Some(frame) = next.filter(|_| lines.len() < DEEPEST) {
        // A return address may be the first byte of the next function.
        let inside = frame.rip - u64::from(!lines.is_empty());
        let module = process.linker().module_at(inside);
        let step = module.as_ref().and_then(|module| module.unwind.as_ref()?.step(memory, inside, frame));
        lines.push(locate(process, frame.rip, step.map(|(function, _)| function)));
        let just_called = || Some(StackFrame { rip: word(frame.rsp)?, rsp: frame.rsp + 8, ..frame });
        let chained = || Some(StackFrame { rip: word(frame.rbp + 8)?, rsp: frame.rbp + 16, rbp: word(frame.rbp)? });
        let caller = match step {
            Some((_, caller)) => caller,
            None if !is_code(process, inside) => just_called(),
            None => chained(),
        };
        next = caller.filter(|caller| caller.rsp > frame.rsp && is_code(process, caller.rip));
    }
    if lines.len() < 2 {
        let words = (0..SCAN_WORDS).map_while(|index| word(registers.rsp() + 8 * index));
        let found = words.filter(|&address| is_code(process, address)).take(DEEPEST / 4);
        lines.extend(
            found.map(|address| format!("{} (found on the stack, maybe stale)", locate(process, address, None))),
        );
    }
    lines
}
