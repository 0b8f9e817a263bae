//! `setebos module graph`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use setebos_emulator::Loaded;
use setebos_kernel::linker::{Linker, LoadedModule, Provider};

use crate::commands::run::TitleArgs;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    title: TitleArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Node {
    name: String,
    path: String,
    start: String,
    end: String,
    needs: Vec<String>,
    exports: usize,
    imports_from_modules: usize,
    imports_from_system: usize,
    imports_missing: usize,
    thread_accesses_patched: u64,
    instructions_patched: u64,
}

/// Lists the modules in the order in which they would start, and then those that are only preloaded.
pub fn run(args: Args) -> Result<()> {
    let (title, options) = args.title.locate()?;
    let Loaded { process, executable, .. } = setebos_emulator::load(&title, &options)?;
    let linker = process.linker();
    let (order, mut modules) = (linker.start_order(&executable), linker.modules());
    modules.sort_by_key(|module| order.iter().position(|it| it.handle == module.handle).unwrap_or(usize::MAX));
    let nodes: Vec<_> = modules.iter().map(|module| node(linker, module)).collect();
    output::print(&nodes, args.json, |nodes, out| nodes.iter().try_for_each(|node| text(node, out)))
}

fn node(linker: &Linker, module: &LoadedModule) -> Node {
    let imports = module.imports();
    let count = |wanted: fn(&Provider) -> bool| imports.iter().filter(|import| wanted(&import.provider)).count();
    Node {
        name: module.name.to_string(),
        path: module.path.to_string(),
        start: module.range.start.to_string(),
        end: module.range.end.to_string(),
        needs: module.needs().into_iter().filter_map(|it| linker.module(it)).map(|it| it.name.to_string()).collect(),
        exports: module.export_count(),
        imports_from_modules: count(|provider| matches!(provider, Provider::Module(_))),
        imports_from_system: count(|provider| matches!(provider, Provider::System(_))),
        imports_missing: count(|provider| matches!(provider, Provider::Missing)),
        thread_accesses_patched: module.patches.thread_accesses,
        instructions_patched: module.patches.replaced,
    }
}

fn text(node: &Node, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{} at {}..{}", output::plain(&node.path), node.start, node.end)?;
    if !node.needs.is_empty() {
        writeln!(out, "  needs {}", output::plain(&node.needs.join(", ")))?;
    }
    writeln!(
        out,
        "  {} exports; imports: {} from modules, {} from the system, {} missing",
        node.exports, node.imports_from_modules, node.imports_from_system, node.imports_missing
    )?;
    writeln!(
        out,
        "  patched: {} thread accesses, {} instructions",
        node.thread_accesses_patched, node.instructions_patched
    )
}
