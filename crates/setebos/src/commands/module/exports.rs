//! `setebos module exports`.

use anyhow::Result;
use serde::Serialize;
use setebos_abi::{EXPORTS, Export, Kind};

use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    name: &'static str,
    nid: String,
    library: &'static str,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    lacks: Option<&'static str>,
}

pub fn run(args: &Args) -> Result<()> {
    let row = |export: &Export| Row {
        name: export.name,
        nid: export.nid().to_string(),
        library: export.library,
        kind: export.kind.label(),
        lacks: if let Kind::Partial(lacks) = export.kind { Some(lacks) } else { None },
    };
    let mut rows: Vec<_> = EXPORTS.iter().map(row).collect();
    rows.sort_by_key(|row| (row.library, row.name));
    output::print(&rows, args.json, |rows, out| {
        rows.iter().try_for_each(|Row { name, nid, library, kind, lacks }| {
            let lacks = lacks.map(|lacks| format!(": {lacks}")).unwrap_or_default();
            writeln!(out, "{nid} {library} {name} {kind}{lacks}")
        })
    })
}
