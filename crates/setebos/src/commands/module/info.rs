//! `setebos module info`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use setebos_abi::EXPORTS;
use setebos_elf::{Binding, Kind, Module, Symbol};

use super::names::Names;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// An executable or a PRX
    file: PathBuf,
    /// Modules that may provide its imports
    providers: Vec<PathBuf>,
    /// More names to recognise NIDs by, one to a line
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Info<'a> {
    container: String,
    kind: &'static str,
    layout: String,
    name: Option<&'a str>,
    entry: Option<String>,
    segments: Vec<Segment>,
    tls_size: u64,
    relocations: usize,
    needed: Vec<&'a str>,
    exported_libraries: Vec<&'a str>,
    imported_libraries: Vec<&'a str>,
    exports: Vec<Entry<'a>>,
    imports: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Segment {
    address: String,
    size: u64,
    file_size: usize,
    access: String,
}

#[derive(Serialize)]
struct Entry<'a> {
    nid: String,
    name: Option<&'a str>,
    library: Option<&'a str>,
    module: Option<&'a str>,
    kind: String,
    weak: bool,
    /// Where an export is.
    address: Option<String>,
    /// Who provides an import: a file, or `setebos`.
    provider: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let (names, bytes) = (Names::load(args.names.as_deref())?, super::read(&args.file)?);
    let module = super::parse(&args.file, &bytes)?;
    // By NID, each with the library that it is offered from.
    let mut offers = FxHashMap::<_, Vec<(Option<String>, String)>>::default();
    for path in &args.providers {
        for symbol in super::parse(path, &super::read(path)?)?.exports() {
            offers.entry(symbol.nid).or_default().push((symbol.library.map(Into::into), path.display().to_string()));
        }
    }
    let ours: rustc_hash::FxHashSet<_> = EXPORTS.iter().map(|export| export.nid()).collect();
    let provider = |symbol: &Symbol<'_>| {
        let offers = offers.get(&symbol.nid).map_or(&[][..], Vec::as_slice);
        let named = offers.iter().find(|(library, _)| library.as_deref() == symbol.library).map(|it| it.1.clone());
        named.or(ours.contains(&symbol.nid).then(|| "setebos".into())).or(offers.first().map(|it| it.1.clone()))
    };
    output::print(&describe(&module, &names, provider), args.json, text)
}

fn describe<'a>(module: &Module<'a>, names: &'a Names, provider: impl Fn(&Symbol<'_>) -> Option<String>) -> Info<'a> {
    let entry = |symbol: &Symbol<'a>| Entry {
        nid: symbol.nid.to_string(),
        name: names.get(symbol.nid).or(Some(symbol.name).filter(|name| !name.contains('#'))),
        library: symbol.library,
        module: symbol.module,
        kind: format!("{:?}", symbol.kind).to_lowercase(),
        weak: symbol.binding == Binding::Weak,
        address: symbol.value.map(|value| value.to_string()),
        provider: provider(symbol).filter(|_| symbol.is_import()),
    };
    let segment = |segment: &setebos_elf::Segment<'_>| Segment {
        address: segment.start.to_string(),
        size: segment.size,
        file_size: segment.data.len(),
        access: segment.access.to_string(),
    };
    Info {
        container: module.container.to_string(),
        kind: if module.kind == Kind::Library { "library" } else { "executable" },
        layout: module.layout.to_string(),
        name: module.name.map(|name| name.name),
        entry: (module.kind != Kind::Library).then(|| module.entry.to_string()),
        segments: module.segments.iter().map(segment).collect(),
        tls_size: module.tls.map_or(0, |tls| tls.size),
        relocations: module.relocations().count(),
        needed: module.needed_files.clone(),
        exported_libraries: module.exported_libraries.iter().map(|library| library.name).collect(),
        imported_libraries: module.imported_libraries.iter().map(|library| library.name).collect(),
        exports: module.exports().map(entry).collect(),
        imports: module.imports().map(entry).collect(),
    }
}

fn text(info: &Info<'_>, out: &mut dyn Write) -> io::Result<()> {
    let plain = |text: Option<&str>| text.unwrap_or("?").escape_debug().to_string();
    writeln!(out, "{} {}\ncontainer: {}\nlink tables: {}", info.kind, plain(info.name), info.container, info.layout)?;
    info.entry.iter().try_for_each(|entry| writeln!(out, "entry: {entry}"))?;
    writeln!(out, "thread-local bytes: {}\nrelocations: {}", info.tls_size, info.relocations)?;
    let lists = [
        ("needs", &info.needed),
        ("exported libraries", &info.exported_libraries),
        ("imported libraries", &info.imported_libraries),
    ];
    for (heading, list) in lists {
        writeln!(out, "{heading}: {}", list.join(", ").escape_debug())?;
    }
    writeln!(out, "segments:")?;
    for Segment { address, size, file_size, access } in &info.segments {
        writeln!(out, "  {address:>12} {access} {size} bytes, {file_size} in the file")?;
    }
    for (heading, entries) in [("exports", &info.exports), ("imports", &info.imports)] {
        writeln!(out, "{heading}: {}", entries.len())?;
        for entry in entries {
            let place = entry.address.as_ref().or(entry.provider.as_ref()).map_or("nobody", String::as_str);
            let (weak, arrow) =
                (if entry.weak { "weak " } else { "" }, if entry.address.is_some() { "at" } else { "from" });
            writeln!(
                out,
                "  {} {} {} {weak}{} {arrow} {place}",
                entry.nid,
                plain(entry.library),
                plain(entry.name),
                entry.kind
            )?;
        }
    }
    Ok(())
}
