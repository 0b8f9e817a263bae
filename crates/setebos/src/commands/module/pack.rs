//! `setebos module pack`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use setebos_elf::pack::{Options, Provider, pack};
use setebos_elf::{Container, Layout, SelfMagic};

use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// A position-independent executable, which becomes eboot.bin, or a shared object, which becomes a PRX
    elf: PathBuf,
    /// The title's folder
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The module's name [default: that of the file]
    #[arg(long)]
    name: Option<String>,
    /// A PRX of the title that it imports from
    #[arg(long, value_name = "PRX")]
    provider: Vec<PathBuf>,
    /// Wrap it in an unsigned SELF
    #[arg(long = "self")]
    wrap: bool,
    /// Use the older layout of the link tables
    #[arg(long)]
    dynlibdata: bool,
}

pub fn run(args: Args) -> Result<()> {
    let provider = |path: &PathBuf| Ok(Provider::of(&super::parse(path, &super::read(path)?)?));
    let options = Options {
        name: args.name.unwrap_or_else(|| args.elf.file_stem().unwrap_or_default().to_string_lossy().into_owned()),
        layout: if args.dynlibdata { Layout::DynlibData } else { Layout::Mapped },
        container: if args.wrap { Container::SelfFile(SelfMagic::Prospero) } else { Container::Elf },
        providers: args.provider.iter().map(provider).collect::<Result<_>>()?,
    };
    let packed = pack(&super::read(&args.elf)?, &options).map_err(|error| anyhow!("{} {error}", args.elf.display()))?;
    let path = packed.install(&args.output).with_context(|| format!("{} cannot be written", args.output.display()))?;
    output::line(path.display())
}
