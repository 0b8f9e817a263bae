//! `setebos gpu pointers`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use setebos_gpu::job::{Job, Runner};
use setebos_gpu_sim::{Kind, Options, Pointer, Simulator, Store, Stored, Trace};
use setebos_memory::AddressSpace;

use crate::commands::files::read_file;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The job. Its expectations are not checked.
    job: PathBuf,
    /// The most steps for one shader.
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Prints JSON.
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let job = Job::parse(&read_file(&args.job)?).with_context(|| args.job.display().to_string())?;
    let (space, mut options) = (AddressSpace::get()?, Options::default());
    options.limits.steps = args.steps.unwrap_or(options.limits.steps);
    let (simulator, traces) = Simulator::tracing(space, options)?;
    let outcome = Runner::new(space, Box::new(simulator))?.run(&job.steps)?;
    let traces: Vec<Trace> = traces.try_iter().collect();
    let listed = traces
        .iter()
        .enumerate()
        .flat_map(|(number, trace)| trace.pointers.iter().map(move |it| to_json(number, trace, it)));
    let listed: Vec<Value> = if args.json { listed.collect() } else { Vec::new() };
    output::print(&listed, args.json, |_, out| traces.iter().enumerate().try_for_each(|it| write_trace(it, out)))?;
    outcome.errors.iter().for_each(|error| eprintln!("{}: {error}", args.job.display()));
    Ok(if outcome.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Memory => "memory",
        Kind::Image => "image",
    }
}

fn to_json(number: usize, trace: &Trace, it: &Pointer) -> Value {
    let stored = it.stored.iter().map(|&Stored { store, bytes, shift }| {
        let mut stored = match store {
            Store::Memory(address) => json!({"in": "memory", "address": address.to_string()}),
            Store::Gds(offset) => json!({"in": "gds", "offset": offset}),
            Store::UserData { trace, offset } => json!({"in": "user_data", "shader": trace, "offset": offset}),
            Store::Code { trace } => json!({"in": "code_address", "shader": trace}),
        };
        (stored["bytes"], stored["shift"]) = (json!(bytes), json!(shift));
        stored
    });
    json!({
        "shader": number,
        "stage": trace.stage,
        "code": trace.shader.to_string(),
        "pointer": it.value.to_string(),
        "kind": kind(it.kind),
        "stored": stored.collect::<Value>(),
        "reached": {"address": it.reached.start.to_string(), "size": it.reached.end - it.reached.start},
        "written": it.written,
        "uncertain": it.uncertain,
        "mapped": it.mapped,
    })
}

fn write_trace((number, trace): (usize, &Trace), out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "shader {number}: {} at {}", trace.stage, trace.shader)?;
    for it in &trace.pointers {
        let whose = |trace| if trace == number { String::new() } else { format!(" of shader {trace}") };
        let places = it.stored.iter().map(|stored| match stored.store {
            Store::Memory(address) => format!("{} bytes at {address}", stored.bytes),
            Store::Gds(offset) => format!("{} bytes at {offset:#x} in GDS", stored.bytes),
            Store::UserData { trace, offset } => {
                format!("{} bytes at user data {}{}", stored.bytes, offset / 4, whose(trace))
            }
            Store::Code { trace } => format!("the code's address{}", whose(trace)),
        });
        let places = places.reduce(|all, next| format!("{all} and {next}")).unwrap_or_else(|| "the code".into());
        let (verb, size) = (if it.written { "writes" } else { "reads" }, it.reached.end - it.reached.start);
        write!(out, "  {} {}, from {places}: {verb} {size} bytes at {}", kind(it.kind), it.value, it.reached.start)?;
        writeln!(
            out,
            "{}{}",
            if it.uncertain { ", uncertain" } else { "" },
            if it.mapped { "" } else { ", unmapped" }
        )?;
    }
    Ok(())
}
