//! Finds and runs the programs that do the work.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The C compiler: `$SETEBOS_CLANG`, else `clang-19`, else `clang`.
pub fn clang() -> Result<Command> {
    llvm("clang", "SETEBOS_CLANG", "clang-19")
}

/// The linker: `$SETEBOS_LLD`, else `ld.lld-19`, else `ld.lld`.
pub fn lld() -> Result<Command> {
    llvm("ld.lld", "SETEBOS_LLD", "lld-19")
}

/// One of LLVM's programs, of version 19 if that is installed. `package` is the Debian package to suggest.
pub fn llvm(name: &str, variable: &str, package: &str) -> Result<Command> {
    let installed = || [format!("{name}-19"), name.to_owned()].iter().find_map(|name| search_path(name));
    let program = env::var_os(variable).or_else(installed);
    program.map(Command::new).with_context(|| format!("{name} is not installed: install {package}, or set {variable}"))
}

/// The Cargo that started us, if one did.
pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

fn search_path(name: &str) -> Option<OsString> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file()).map(Into::into)
}

/// Runs a program and returns its standard output. Its warnings go to our standard error, or into the error.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed ({}):\n{messages}", output.status);
    eprint!("{messages}");
    Ok(output.stdout)
}
