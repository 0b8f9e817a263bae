//! Results, which go to standard output.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

/// Prints a result as JSON, or as its text. A reader that has had enough is no error, so the command still ends with
/// its own verdict.
pub fn print<T: Serialize>(
    result: &T,
    json: bool,
    text: impl FnOnce(&T, &mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let printed =
        if json { writeln!(out, "{}", serde_json::to_string_pretty(result)?) } else { text(result, &mut out) };
    match printed.and_then(|()| out.flush()) {
        Err(error) if is_closed_pipe(&error) => Ok(()),
        other => Ok(other?),
    }
}

/// Prints one line. Unlike `println!`, it does not panic if that fails.
pub fn line(text: impl Display) -> Result<()> {
    print(&(), false, |(), out| writeln!(out, "{text}"))
}

/// A guest's text, without the characters that would steer a terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Whether a write failed only because its reader, such as `head`, has had enough.
pub fn is_closed_pipe(error: &io::Error) -> bool {
    const ERROR_PIPE_NOT_CONNECTED: i32 = 233;
    error.kind() == io::ErrorKind::BrokenPipe || cfg!(windows) && error.raw_os_error() == Some(ERROR_PIPE_NOT_CONNECTED)
}
