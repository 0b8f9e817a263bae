//! `setebos shader`.

use std::collections::BTreeMap;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use setebos_rdna2::{Control, Instruction, decode};
use setebos_shader::{Features, Program, Stage, WaveSize};

/// The largest file of code that is read.
const MAX_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Prints raw code, an instruction a line.
    Disasm {
        #[command(flatten)]
        code: Code,
        /// Marks the basic blocks, and where each leads.
        #[arg(long)]
        cfg: bool,
    },
    /// Translates raw code to SPIR-V, with defaults for all other state.
    Translate {
        #[command(flatten)]
        code: Code,
        /// What kind of shader it is.
        #[arg(long, value_enum)]
        stage: StageName,
        /// What to write.
        #[arg(long, value_enum, default_value_t)]
        emit: Emit,
        /// Where to write it. Text goes to standard output by default.
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// The subgroup size of the device.
        #[arg(long, default_value = "32", value_parser = ["4", "8", "16", "32", "64"])]
        subgroup: String,
        /// Translates a compute shader by the general path.
        #[arg(long)]
        no_fast_path: bool,
    },
}

#[derive(clap::Args)]
struct Code {
    /// Little-endian dwords, the first of which starts the shader.
    file: PathBuf,
    /// The lanes of a wave.
    #[arg(long, value_enum, default_value = "32")]
    wave: Wave,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Wave {
    #[value(name = "32")]
    Narrow,
    #[value(name = "64")]
    Wide,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StageName {
    Compute,
    Vertex,
    Fragment,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Emit {
    /// The module.
    #[default]
    Spirv,
    /// The optimised IR.
    Ir,
    /// The IR as it is emitted.
    LoweredIr,
}

pub fn run(args: Args) -> Result<ExitCode> {
    match args.command {
        Command::Disasm { code, cfg } => disassemble(&code, cfg)?,
        Command::Translate { code, stage, emit, output, subgroup, no_fast_path } => {
            let wave = if code.wave == Wave::Wide { WaveSize::Wave64 } else { WaveSize::Wave32 };
            let stage = match stage {
                StageName::Compute => Stage::roomy_compute(wave),
                StageName::Vertex => Stage::roomy_vertex(wave),
                StageName::Fragment => Stage::roomy_pixel(wave),
            };
            let size = subgroup.parse()?;
            let features = Features {
                min_subgroup_size: size,
                max_subgroup_size: size,
                fast_path: !no_fast_path,
                ..Features::default()
            };
            let bytes = translate(&read_words(&code.file)?, &stage, &features, emit)
                .with_context(|| code.file.display().to_string())?;
            match (output, emit) {
                (Some(path), _) => {
                    std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?
                }
                (None, Emit::Spirv) => return Err(anyhow!("name the module's file with -o")),
                (None, _) => std::io::stdout().write_all(&bytes)?,
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn read_words(path: &Path) -> Result<Vec<u32>> {
    let (name, mut bytes) = (path.display(), Vec::new());
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    let length = read.with_context(|| format!("cannot read {name}"))?;
    ensure!(length > 0, "{name} is empty");
    ensure!(length as u64 <= MAX_BYTES, "{name} has more than {MAX_BYTES} bytes");
    ensure!(length % 4 == 0, "{name} ends inside the dword at offset {:#x}", length / 4 * 4);
    Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

fn translate(words: &[u32], stage: &Stage, features: &Features, emit: Emit) -> Result<Vec<u8>> {
    let program = Program::from_words(words, stage)?;
    Ok(match emit {
        Emit::Ir => program.to_string().into_bytes(),
        Emit::LoweredIr => program.lowered_ir(&program.likely_key(), features)?.into_bytes(),
        Emit::Spirv => {
            let module = program.translate(&program.likely_key(), features)?;
            module.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
            tracing::info!("path: {:?}", module.path);
            module.words.iter().flat_map(|word| word.to_le_bytes()).collect()
        }
    })
}

/// Prints what decodes, and then fails if anything is left.
fn disassemble(code: &Code, cfg: bool) -> Result<()> {
    let words = read_words(&code.file)?;
    let (mut listing, mut at, mut failure) = (Vec::new(), 0, None);
    while at < words.len() && failure.is_none() {
        match decode(&words[at..], code.wave == Wave::Wide) {
            Ok(instruction) => {
                listing.push((4 * at as i64, instruction));
                at += usize::from(instruction.dwords);
            }
            Err(error) => failure = Some(anyhow!("{}: at offset {:#x}: {error}", code.file.display(), 4 * at)),
        }
    }
    let blocks = if cfg { find_blocks(&listing) } else { BTreeMap::new() };
    let mut out = BufWriter::new(std::io::stdout().lock());
    let printed = listing.iter().try_for_each(|(offset, instruction)| {
        if let Some(number) = blocks.get(offset) {
            writeln!(out, "block{number}:")?;
        }
        writeln!(out, "{offset:#x}: {instruction}")?;
        let (next, after) = (offset + instruction.bytes() as i64, successors(*offset, instruction));
        if cfg && !after.is_empty() && (blocks.contains_key(&next) || after != [next]) {
            let name = |target: &i64| {
                blocks.get(target).map_or(format!("outside({target:#x})"), |number| format!("block{number}"))
            };
            writeln!(out, "  -> {}", after.iter().map(name).collect::<Vec<_>>().join(", "))?;
        }
        Ok(())
    });
    match printed.and_then(|()| out.flush()) {
        Err(error) if !crate::output::is_closed_pipe(&error) => Err(error.into()),
        _ => failure.map_or(Ok(()), Err),
    }
}

fn successors(offset: i64, instruction: &Instruction) -> Vec<i64> {
    let next = offset + instruction.bytes() as i64;
    match instruction.control() {
        Control::Next | Control::Indirect { call: true, .. } => vec![next],
        Control::Jump(distance) => vec![next + i64::from(distance)],
        Control::Branch(distance) | Control::Call(distance) => vec![next + i64::from(distance), next],
        Control::Indirect { .. } | Control::End => Vec::new(),
    }
}

/// Numbers the offsets at which a block starts.
fn find_blocks(listing: &[(i64, Instruction)]) -> BTreeMap<i64, usize> {
    let ends = listing.iter().filter(|(_, instruction)| instruction.control() != Control::Next);
    let starts = ends.flat_map(|(offset, instruction)| {
        successors(*offset, instruction).into_iter().chain([offset + instruction.bytes() as i64])
    });
    let listed = |start: &i64| listing.binary_search_by_key(start, |(offset, _)| *offset).is_ok();
    let starts: std::collections::BTreeSet<_> = starts.chain([0]).filter(listed).collect();
    starts.into_iter().zip(0..).collect()
}
