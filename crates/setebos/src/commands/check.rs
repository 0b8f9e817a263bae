//! `setebos check`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use setebos_abi::Kind;
use setebos_emulator::findings::{Lack, Linkage};
use setebos_emulator::{Home, Options};
use setebos_kernel::linker::Provider;

use super::module::names::Names;
use super::run::TitleArgs;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    title: TitleArgs,
    /// More names to recognise NIDs by, one to a line
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    /// Where caches go
    /// [default: setebos-data beside the program, or the system's usual folders]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (names, (title, options)) = (Names::load(args.names.as_deref())?, args.title.locate()?);
    let options = Options { home: args.home.as_deref().map(Home::at).unwrap_or_default(), ..options };
    let modules = setebos_emulator::load(&title, &options)?.process.linker().modules();
    let mut report = Linkage { title: title.name(), title_id: title.param.title_id, ..Linkage::default() };
    for module in &modules {
        for import in module.imports() {
            let lack = |lacks| Lack {
                nid: import.nid.to_string(),
                name: names.get(import.nid).map(Into::into),
                library: import.library.as_deref().map(Into::into),
                module: module.name.to_string(),
                lacks,
            };
            match import.provider {
                Provider::Missing if !import.weak => report.missing.push(lack(None)),
                Provider::System(&setebos_abi::Export { kind: Kind::Partial(lacks), .. }) => {
                    report.partial.push(lack(Some(lacks.into())));
                }
                _ => {}
            }
            report.imports += 1;
        }
    }
    (report.modules, report.links) = (modules.len(), report.missing.is_empty());
    report.missing.sort_by(|a, b| (&a.library, &a.name, &a.nid).cmp(&(&b.library, &b.name, &b.nid)));
    output::print(&report, args.json, text)?;
    Ok(if report.links { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn text(report: &Linkage, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {} modules, {} imports", report.title, report.modules, report.imports)?;
    for (label, lack) in [("partial", &report.partial), ("missing", &report.missing)]
        .into_iter()
        .flat_map(|(label, all)| all.iter().map(move |lack| (label, lack)))
    {
        let (name, library) =
            (lack.name.as_deref().unwrap_or("(name unknown)"), lack.library.as_deref().unwrap_or("?"));
        write!(
            out,
            "{label} {} {name} from {}, for {}",
            lack.nid,
            library.escape_debug(),
            output::plain(&lack.module)
        )?;
        lack.lacks.as_ref().map_or(Ok(()), |lacks| write!(out, ": {lacks}"))?;
        writeln!(out)?;
    }
    match report.missing.len() {
        0 => writeln!(out, "It links: every import is provided."),
        count => {
            writeln!(out, "{count} missing. The title can still start; each fails with a warning if it is called.")
        }
    }
}
