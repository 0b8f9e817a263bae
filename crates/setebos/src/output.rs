//! Results, which go to standard output.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

/// Prints a result as JSON, or as its text.
pub fn print<T: Serialize>(
    result: &T,
    json: bool,
    text: impl FnOnce(&T, &mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    if json {
        writeln!(out, "{}", serde_json::to_string_pretty(result)?)?;
    } else {
        text(result, &mut out)?;
    }
    Ok(out.flush()?)
}

/// Whether a command failed only because its reader, such as `head`, has had enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
