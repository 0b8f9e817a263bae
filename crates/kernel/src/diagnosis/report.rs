//! The fault report.

use std::fmt::Display;

use setebos_abi::GuestAddr;
use setebos_cpu::{CallRecord, Gpr, Registers};

use super::backtrace::backtrace;
use super::{peek_text, trace};
use crate::{Process, Thread};

const LONGEST_TEXT: usize = 240;
const SHORTEST_TEXT: usize = 8;

/// Appends a heading and its lines, if there are any.
pub(super) fn section(report: &mut String, heading: &str, lines: impl IntoIterator<Item = String>) {
    let lines: String = lines.into_iter().map(|line| format!("  {line}\n")).collect();
    if !lines.is_empty() {
        *report += &format!("{heading}:\n{lines}");
    }
}

/// Describes why the calling thread cannot go on.
pub fn fault(process: &Process, reason: &dyn Display, registers: Option<&Registers>) -> String {
    let mut report = format!("the title faulted: {reason}\n");
    let thread = Thread::current();
    if let Some((thread, registers)) = thread.zip(registers) {
        let frames = backtrace(process, registers);
        report += &format!("at {}, on {thread}\n", frames[0]);
        let stack = &thread.stack().range;
        if (stack.start - 0x1_0000..stack.start + 0x100).contains(&registers.rsp()) {
            report += &format!("its stack of {} KiB has overflowed\n", (stack.end - stack.start) >> 10);
        }
        section(&mut report, "instruction", instruction(process, registers.rip));
        section(&mut report, "backtrace", frames);
        let value = |&gpr: &Gpr| format!("{:<3} {:016x}", gpr.name(), registers[gpr]);
        section(
            &mut report,
            "registers",
            Gpr::ALL.chunks(4).map(|row| row.iter().map(value).collect::<Vec<_>>().join("  ")),
        );
        section(
            &mut report,
            "text in registers",
            Gpr::ALL.into_iter().filter_map(|gpr| text(process, gpr, registers[gpr])),
        );
    }
    section(&mut report, "last system calls", thread.iter().flat_map(|it| it.context().history()).map(call));
    let modules = process.linker().modules();
    section(
        &mut report,
        "modules",
        modules.iter().map(|it| format!("{}..{} {}", it.range.start, it.range.end, it.path)),
    );
    section(&mut report, "warnings", process.warnings().iter().map(|it| format!("{} ({} times)", it.name, it.count)));
    report
}

fn instruction(process: &Process, rip: GuestAddr) -> Option<String> {
    let mut bytes = [0; 15];
    if process.memory().peek(rip, &mut bytes).is_err_and(|bad| bad.0 == rip) {
        return None;
    }
    let (text, length) = setebos_cpu::disassemble(&bytes, rip).unwrap_or(("(invalid)".into(), 8));
    Some(format!("{text}    {:02x?}", &bytes[..length]))
}

/// A title that is about to fail usually says why, to some function. The register may point at the message, or at a
/// string object that does. The test is strict, since noise passed off as the title's words is worse than nothing.
fn text(process: &Process, gpr: Gpr, value: u64) -> Option<String> {
    let message = |address: GuestAddr| {
        peek_text(process.memory(), address, LONGEST_TEXT).filter(|text| {
            let mut whole = text.trim_end_matches('\u{fffd}').chars();
            text.chars().count() >= SHORTEST_TEXT
                && text.chars().any(char::is_alphabetic)
                && whole.all(|it| it != '\u{fffd}' && (!it.is_control() || matches!(it, '\n' | '\r' | '\t')))
        })
    };
    let direct = message(GuestAddr(value)).map(|text| format!("{} {text:?}", gpr.name()));
    direct.or_else(|| {
        Some(format!("[{}] {:?}", gpr.name(), message(process.memory().peek_value(GuestAddr(value)).ok()?)?))
    })
}

pub(super) fn call(record: CallRecord) -> String {
    let CallRecord { number, export, arguments, result } = record;
    let mut values = arguments.into_iter();
    let shown = export.parameters.iter().map_while(|parameter| match trace::integer_width(parameter.class) {
        Some(bytes) => Some(format!("{:#x}", trace::truncate(values.next()?, bytes))),
        None => Some("_".to_owned()),
    });
    let mut shown: Vec<_> = shown.collect();
    if shown.len() < export.parameters.len() {
        shown.push("...".into());
    }
    let result = match result {
        None => "(has not returned)".to_owned(),
        Some(value) if value >> 31 == u64::MAX >> 31 => format!("= {:#x}  <- failure", value as u32),
        Some(value) => format!("= {value:#x}"),
    };
    format!("{number:>6} {}({}) {result}", export.name, shown.join(", "))
}
