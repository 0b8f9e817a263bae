//! `setebos gpu dump`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use setebos_gpu::job::{Job, MemoryImage, Step};
use setebos_gpu::list_packets;

use crate::commands::files::read_file;
use crate::output::is_closed_pipe;

#[derive(clap::Args)]
pub struct Args {
    /// A job, or a file of little-endian dwords.
    file: PathBuf,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let bytes = read_file(&args.file)?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    let sound = if bytes.trim_ascii_start().starts_with(b"{") {
        list_job(&Job::parse(&bytes).with_context(|| args.file.display().to_string())?, &mut out)
    } else {
        let (dwords, rest) = bytes.as_chunks();
        ensure!(rest.is_empty(), "{} is neither a job nor a whole number of dwords", args.file.display());
        list_packets(&dwords.iter().copied().map(u32::from_le_bytes).collect::<Vec<_>>(), &|_, _| None, &mut out)
    };
    match sound.and_then(|sound| out.flush().map(|()| sound)) {
        Err(error) if is_closed_pipe(&error) => Ok(ExitCode::SUCCESS),
        Ok(false) => anyhow::bail!("{} holds a malformed packet", args.file.display()),
        other => Ok(other.map(|_| ExitCode::SUCCESS)?),
    }
}

fn list_job(job: &Job, out: &mut dyn Write) -> io::Result<bool> {
    let (mut memory, mut sound) = (MemoryImage::default(), true);
    for step in &job.steps {
        memory.apply(step);
        if let Step::Submit { queue, address, dwords } = *step {
            writeln!(out, "submit to the {queue} queue: {dwords} dwords at {address}")?;
            sound &= match memory.read(address, dwords) {
                Some(words) => list_packets(&words, &|address, dwords| memory.read(address, dwords), out)?,
                None => writeln!(out, "error: they are not mapped").map(|()| false)?,
            };
        }
    }
    Ok(sound)
}
