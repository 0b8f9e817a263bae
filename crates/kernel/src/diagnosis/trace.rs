//! Prints system calls as they are made.

use std::io::Write;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};

use setebos_abi::{Ambient, Argument, Arguments, BadAddress, Class, Frame, GuestAddr, LongDouble, Outcome, Parameter};

use super::backtrace::backtrace;
use super::{peek_text, report};
use crate::{Process, Thread};

const LONGEST_TEXT: usize = 200;

/// Which calls to print.
#[derive(Debug, Clone, Default)]
pub struct Tracing {
    /// Those whose names contain one of these. The empty text matches all.
    pub names: Vec<String>,
    /// Those that fail.
    pub failures: bool,
    /// The one call to print a backtrace of.
    pub stack_at: Option<StackAt>,
}

/// One call of a function, written `NAME` for the first or `NAME:N`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StackAt {
    name: String,
    call: u64,
}

impl FromStr for StackAt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, call) = text.split_once(':').unwrap_or((text, "1"));
        let call =
            call.parse().ok().filter(|&call| call != 0).ok_or("the number after the colon counts calls from 1")?;
        Ok(Self { name: name.to_owned(), call })
    }
}

impl Tracing {
    pub(crate) fn is_on(&self) -> bool {
        !self.names.is_empty() || self.failures || self.stack_at.is_some()
    }

    pub(crate) fn run(&self, process: &Process, frame: &mut Frame, function: fn(&mut Frame) -> Outcome) -> Outcome {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let export = frame.export;
        if let Some(wanted) = self.stack_at.as_ref().filter(|wanted| wanted.name == export.name)
            && CALLS.fetch_add(1, Ordering::Relaxed) + 1 == wanted.call
        {
            let (mut text, heading) = (String::new(), format!("stack at call {} of {}", wanted.call, export.name));
            report::section(&mut text, &heading, backtrace(process, &setebos_cpu::registers().unwrap_or_default()));
            print(text.trim_end());
        }
        let named = self.names.iter().any(|part| export.name.contains(part.as_str()));
        // The function may change its frame, so the arguments are kept for a failure's line.
        let before = Frame { st0: [0; 16], ..*frame };
        let call = named.then(|| describe(process, &before));
        let outcome = function(frame);
        let failed = outcome.flags & Outcome::FAILED != 0;
        if named || failed && self.failures {
            let result = match outcome.errno() {
                Some(errno) => format!("{} ({errno:?})", outcome.value as i64),
                None if failed => format!("{:#x}", outcome.value as u32),
                None => format!("{:#x}", outcome.value),
            };
            let call = call.unwrap_or_else(|| describe(process, &before));
            print(&format!("{call} = {result}{}", if failed { "  <- failure" } else { "" }));
        }
        outcome
    }
}

fn print(line: &str) {
    // One write, so that threads do not mix their lines. A closed standard error is no reason to stop the title.
    let _ = std::io::stderr().write_all(format!("[{}] {line}\n", Thread::get().name().escape_debug()).as_bytes());
}

/// The width of an argument that travels in an integer register.
pub(super) fn integer_width(class: Class) -> Option<u8> {
    match class {
        Class::Integer(bytes) => Some(bytes),
        Class::Text => Some(8),
        _ => None,
    }
}

pub(super) fn truncate(word: u64, bytes: u8) -> u64 {
    word & u64::MAX >> (64 - 8 * u32::from(bytes.clamp(1, 8)))
}

fn describe(process: &Process, frame: &Frame) -> String {
    let mut arguments = Arguments::of(frame);
    let mut value = |class| -> Result<String, BadAddress> {
        Ok(match class {
            Class::Integer(bytes) => format!("{:#x}", truncate(arguments.integer()?, bytes)),
            Class::Text => {
                let address = GuestAddr(arguments.integer()?);
                peek_text(process.memory(), address, LONGEST_TEXT)
                    .map_or(address.to_string(), |text| format!("{text:?}"))
            }
            Class::Float => f32::take(&mut arguments)?.to_string(),
            Class::Double => f64::take(&mut arguments)?.to_string(),
            Class::Extended => LongDouble::take(&mut arguments).map(|_| "long double".to_owned())?,
            Class::Rest => "...".to_owned(),
        })
    };
    let shown = frame.export.parameters.iter().map(|&Parameter { name, class }| {
        let value = value(class).unwrap_or_else(|_| "?".to_owned());
        if name.is_empty() || class == Class::Rest { value } else { format!("{name}={value}") }
    });
    format!("{}({})", frame.export.name, shown.collect::<Vec<_>>().join(", "))
}
