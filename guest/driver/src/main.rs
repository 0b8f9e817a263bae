//! The build driver's command line.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use setebos_guest::{Build, Container, Layout, SelfMagic, ShaderStage, ports, root, tool};

/// Builds programs in the PlayStation 5's title format.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Builds sources into a title's executable or a PRX, and prints its path
    Build(BuildArgs),
    /// Builds the built-in title
    Demo(PortArgs),
    /// Fetches Doom, and builds it as a title with Freedoom
    Doom(PortArgs),
    /// Fetches Lua, and builds it as a title
    Lua(PortArgs),
}

#[derive(Args)]
struct PortArgs {
    /// The title's folder [default: under target/guest]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Build Setebos too, and run the title
    #[arg(long)]
    play: bool,
    /// The title's arguments
    #[arg(last = true, requires = "play")]
    arguments: Vec<String>,
}

#[derive(Args)]
struct BuildArgs {
    /// C, C++ and assembly sources, and PRXs to import from
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The title's folder
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The module's name [default: that of the first input]
    #[arg(long)]
    name: Option<String>,
    /// Build sce_module/NAME.prx instead of eboot.bin
    #[arg(long)]
    prx: bool,
    /// Wrap the module in an unsigned SELF
    #[arg(long = "self")]
    wrap: bool,
    /// Use the older layout of the link tables
    #[arg(long)]
    dynlibdata: bool,
    /// Embed a source's vertex_main, with its AGC header, as NAME_vertex
    #[arg(long = "vertex", value_name = "NAME.c")]
    vertex_shaders: Vec<PathBuf>,
    /// Embed a source's pixel_main, with its AGC header, as NAME_pixel
    #[arg(long = "pixel", value_name = "NAME.c")]
    pixel_shaders: Vec<PathBuf>,
    /// Embed a source's compute_main, with its AGC header, as NAME_compute
    #[arg(long = "compute", value_name = "NAME.c")]
    compute_shaders: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search a folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
    /// More flags for clang
    #[arg(last = true)]
    flags: Vec<String>,
}

fn build(args: BuildArgs) -> Result<PathBuf> {
    let stem = || Some(args.inputs.first()?.file_stem()?.to_str()?.to_owned());
    let name = args.name.or_else(stem).context("name the module with --name")?;
    let mut build = if args.prx { Build::prx(&name) } else { Build::title(&name) };
    for input in args.inputs {
        build = match input.extension().and_then(|extension| extension.to_str()) {
            Some("prx") => build.link(input),
            _ => build.source(input),
        };
    }
    for (stage, sources) in [
        (ShaderStage::Vertex, args.vertex_shaders),
        (ShaderStage::Pixel, args.pixel_shaders),
        (ShaderStage::Compute, args.compute_shaders),
    ] {
        for source in sources {
            build = build.shader(
                &format!("{}_{}", source.file_stem().unwrap_or_default().display(), stage.name()),
                stage,
                &source,
            )?;
        }
    }
    build = args.defines.iter().fold(build, |build, definition| build.define(definition));
    build = args.includes.iter().fold(build, Build::include);
    build = args.flags.iter().fold(build, Build::flag);
    build
        .layout(if args.dynlibdata { Layout::DynlibData } else { Layout::Mapped })
        .container(if args.wrap { Container::SelfFile(SelfMagic::Prospero) } else { Container::Elf })
        .build(args.output)
}

/// Builds a port into the cache. With `--play` it runs it, and passes on its exit status.
fn port(name: &str, args: PortArgs, build: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<ExitCode> {
    let folder = args.output.unwrap_or_else(|| ports::cache().join(name));
    println!("{}", build(&folder)?.display());
    if !args.play {
        return Ok(ExitCode::SUCCESS);
    }
    let mut cargo = tool::cargo();
    cargo.args(["run", "--release", "--package=setebos", "--manifest-path"]).arg(root().join("../Cargo.toml"));
    let status =
        cargo.args(["--", "run"]).arg(folder).arg("--").args(args.arguments).status().context("cannot run Cargo")?;
    Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Build(args) => build(args).inspect(|path| println!("{}", path.display())).map(|_| ExitCode::SUCCESS),
        Command::Demo(args) => port("demo", args, |folder| Build::demo()?.build(folder)),
        Command::Doom(args) => port("doom", args, ports::doom::title),
        Command::Lua(args) => port("lua", args, |folder| ports::lua::interpreter()?.build(folder)),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}
