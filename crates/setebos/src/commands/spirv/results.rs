//! What `setebos spirv sim` prints.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::{self, Write};

use serde::Serialize;
use setebos_spirv_sim::{self as sim, BindingPoint, Cause, Device, InvocationId, Number, Party, Place, Report, Site};

const VERSION: u32 = 1;
/// How many dwords of a change the text shows.
const SHOWN_DWORDS: usize = 32;

#[derive(Serialize)]
pub struct Results<'a> {
    version: u32,
    dispatches: Vec<Dispatch<'a>>,
    written: Vec<Change<'a>>,
}

#[derive(Serialize)]
struct Dispatch<'a> {
    steps: u64,
    other_paths: u64,
    pointers: Vec<Pointer<'a>>,
    descriptors: Vec<Descriptor<'a>>,
    races: Vec<Race<'a>>,
    outputs: Vec<Output<'a>>,
    printed: &'a [String],
    warnings: &'a BTreeMap<&'static str, u64>,
}

#[derive(Serialize)]
struct Source<'a> {
    buffer: &'a str,
    offset: u64,
    bytes: u8,
    shift: i8,
}

#[derive(Serialize)]
struct Pointer<'a> {
    value: String,
    sources: Vec<Source<'a>>,
    offsets: Vec<Source<'a>>,
    reached: Reach,
    written: bool,
    uncertain: bool,
    wild: bool,
    instruction: &'a Site,
}

#[derive(Serialize)]
struct Reach {
    address: String,
    size: u64,
}

#[derive(Serialize)]
struct Descriptor<'a> {
    #[serde(flatten)]
    point: BindingPoint,
    sources: Vec<Source<'a>>,
    uncertain: bool,
    instruction: &'a Site,
}

#[derive(Serialize)]
struct Race<'a> {
    memory: &'a str,
    offset: u64,
    cause: Cause,
    count: u64,
    accesses: &'a [Party; 2],
}

#[derive(Serialize)]
struct Output<'a> {
    invocation: InvocationId,
    slot: String,
    name: &'a str,
    values: &'a [Number],
}

#[derive(Serialize)]
struct Change<'a> {
    buffer: &'a str,
    offset: u64,
    #[serde(rename = "u32")]
    dwords: Vec<u32>,
}

impl Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bytes {}..{} of {}", self.offset, self.offset + u64::from(self.bytes), self.buffer)
    }
}

fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// What was written, as whole dwords, in order.
fn changes(device: &Device) -> Vec<Change<'_>> {
    let mut ranges: Vec<(Place, u64)> =
        device.changes().map(|(start, bytes)| (start, start.offset + bytes.len() as u64)).collect();
    ranges.sort_unstable();
    let mut changes: Vec<Change<'_>> = Vec::new();
    for (Place { buffer, offset }, end) in ranges {
        // The last dword may run past the end of its buffer.
        let read = |offset| {
            let mut bytes = [0; 4];
            let _ = (1..=4).rfind(|&size| device.read(buffer.at(offset), &mut bytes[..size]).is_ok());
            u32::from_le_bytes(bytes)
        };
        let (buffer, offset) = (device.name(buffer), offset & !3);
        let dwords = (offset..end).step_by(4).map(read);
        match changes.last_mut() {
            Some(last) if (last.buffer, last.offset + 4 * last.dwords.len() as u64) == (buffer, offset) => {
                last.dwords.extend(dwords)
            }
            _ => changes.push(Change { buffer, offset, dwords: dwords.collect() }),
        }
    }
    changes
}

impl<'a> Dispatch<'a> {
    fn new(device: &'a Device, report: &'a Report) -> Self {
        let sources = |sources: &[sim::Source]| {
            let source = |&sim::Source { place, bytes, shift }| Source {
                buffer: device.name(place.buffer),
                offset: place.offset,
                bytes,
                shift,
            };
            sources.iter().map(source).collect()
        };
        let pointer = |it: &'a sim::Pointer| Pointer {
            value: format!("{:#x}", it.value),
            sources: sources(&it.sources),
            offsets: sources(&it.offsets),
            reached: Reach { address: format!("{:#x}", it.reached.start), size: it.reached.end - it.reached.start },
            written: it.written,
            uncertain: it.uncertain,
            wild: it.wild,
            instruction: &it.site,
        };
        let descriptor = |it: &'a sim::Descriptor| Descriptor {
            point: it.point,
            sources: sources(&it.sources),
            uncertain: it.uncertain,
            instruction: &it.site,
        };
        let race = |it: &'a sim::Race| Race {
            memory: it.variable.as_deref().unwrap_or(device.name(it.place.buffer)),
            offset: it.place.offset,
            cause: it.cause,
            count: it.count,
            accesses: &it.parties,
        };
        let output = |it: &'a sim::Output| Output {
            invocation: it.invocation,
            slot: it.slot.to_string(),
            name: &it.name,
            values: &it.values,
        };
        Self {
            steps: report.steps,
            other_paths: report.paths,
            pointers: report.pointers.iter().map(pointer).collect(),
            descriptors: report.descriptors.iter().map(descriptor).collect(),
            races: report.races.iter().map(race).collect(),
            outputs: report.outputs.iter().map(output).collect(),
            printed: &report.printed,
            warnings: &report.warnings,
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let note = |holds: bool, text| if holds { text } else { "" };
        for it in &self.pointers {
            let origin = if it.sources.is_empty() { "no input".into() } else { join(&it.sources, " and ") };
            let (verb, Reach { address, size }) = (if it.written { "writes" } else { "reads" }, &it.reached);
            write!(out, "  pointer {}, from {origin}: {verb} {size} bytes at {address}", it.value)?;
            writeln!(out, "{}{}", note(it.uncertain, ", uncertain"), note(it.wild, ", wild"))?;
            if !it.offsets.is_empty() {
                writeln!(out, "    with offsets from {}", join(&it.offsets, ", "))?;
            }
        }
        for it in &self.descriptors {
            writeln!(
                out,
                "  descriptor {}, from {}{}",
                it.point,
                join(&it.sources, " and "),
                note(it.uncertain, ", uncertain")
            )?;
        }
        for it in &self.races {
            writeln!(out, "  race at byte {} of {}, {} times: {}", it.offset, it.memory, it.count, it.cause)?;
            for Party { site, invocation, writes } in it.accesses {
                writeln!(out, "    {invocation} {}: {site}", if *writes { "writes" } else { "reads" })?;
            }
        }
        for it in &self.outputs {
            writeln!(out, "  output {} ({}) of {}: {}", it.slot, it.name, it.invocation, join(it.values, " "))?;
        }
        self.printed.iter().try_for_each(|line| writeln!(out, "  printed {line:?}"))?;
        self.warnings.iter().try_for_each(|(warning, count)| writeln!(out, "  warning, {count} times: {warning}"))
    }
}

impl<'a> Results<'a> {
    pub fn new(device: &'a Device, reports: &'a [Report]) -> Self {
        let dispatches = reports.iter().map(|report| Dispatch::new(device, report)).collect();
        Self { version: VERSION, dispatches, written: changes(device) }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for (number, it) in self.dispatches.iter().enumerate() {
            writeln!(out, "dispatch {number}: {} steps, {} other paths", it.steps, it.other_paths)?;
            it.write(out)?;
        }
        for Change { buffer, offset, dwords } in &self.written {
            let shown = join(dwords.iter().take(SHOWN_DWORDS).map(|dword| format!("{dword:#x}")), " ");
            let more = if dwords.len() > SHOWN_DWORDS { " ..." } else { "" };
            writeln!(out, "bytes {offset}..{} of {buffer}: {shown}{more}", offset + 4 * dwords.len() as u64)?;
        }
        Ok(())
    }
}
