//! `setebos gpu address`.

use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use setebos_tiling::{Element, Layout, Surface, TileMode};

/// The longest line of input.
const MAX_LINE_BYTES: u64 = 1 << 16;

pub fn run() -> Result<ExitCode> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let (mut input, mut line) = (io::stdin().lock(), String::new());
    for number in 1_u64.. {
        line.clear();
        let length =
            (&mut input).take(MAX_LINE_BYTES + 1).read_line(&mut line).context("cannot read standard input")?;
        if length == 0 {
            break;
        }
        ensure!(length as u64 <= MAX_LINE_BYTES, "line {number} has more than {MAX_LINE_BYTES} bytes");
        if !line.trim().is_empty() && !line.starts_with("mode") {
            let (offset, total) = locate(&line).with_context(|| format!("line {number}"))?;
            writeln!(out, "{offset} {total}")?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn locate(line: &str) -> Result<(u64, u64)> {
    let number = |text: &str| text.parse().with_context(|| format!("{text:?} is not a number"));
    let columns: Vec<u32> = line.split_whitespace().take(13).map(number).collect::<Result<_>>()?;
    let [mode, dimensions, element_bytes, width, height, depth, levels, samples, x, y, z, level, sample] = columns[..]
    else {
        bail!("it has {} columns, and needs 13", columns.len());
    };
    ensure!(matches!(dimensions, 2 | 3), "a surface has 2 or 3 dimensions, not {dimensions}");
    let mode = TileMode::from_field(mode).with_context(|| format!("tile mode {mode} is reserved"))?;
    let flat = Surface::flat(mode, element_bytes, width, height);
    let layout = Layout::new(Surface { volume: dimensions == 3, depth, levels, samples, ..flat })?;
    let offset = layout.offset(Element { x, y, z, level, sample }).context("the element lies outside the surface")?;
    Ok((offset, layout.total_bytes()))
}
