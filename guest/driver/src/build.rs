//! Describes one module, and builds it.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use setebos_elf::pack::{self, Provider};
use setebos_elf::{Container, Kind, Layout, Module};

use crate::compile::{self, Unit};
use crate::{root, tool};

const GUEST_FLAGS: [&str; 5] = ["--target=x86_64-sie-ps5", "-nostdlibinc", "-O2", "-gline-tables-only", "-Wall"];
/// As near to the console's defaults as every host allows, so that a native twin is a fair baseline.
const NATIVE_FLAGS: [&str; 7] = [
    "-march=x86-64-v3",
    "-mtune=znver2",
    "-O2",
    "-fPIC",
    "-fstack-protector-strong",
    "-fno-omit-frame-pointer",
    "-Wall",
];
/// Whatever stays undefined becomes an import.
const LINK_FLAGS: [&str; 6] = [
    "--unresolved-symbols=ignore-all",
    "--eh-frame-hdr",
    "--gc-sections",
    "--hash-style=sysv",
    "-zmax-page-size=0x4000",
    "-znorelro",
];

/// A title's executable or a PRX, to be built.
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    kind: Kind,
    packing: pack::Options,
    sources: Vec<PathBuf>,
    flags: Vec<OsString>,
    link_flags: Vec<OsString>,
    libraries: Vec<PathBuf>,
    embedded: Vec<(String, Vec<u8>)>,
    parts: Vec<Self>,
}

impl Build {
    /// A title's executable, which starts at `main`.
    pub fn title(name: &str) -> Self {
        Self {
            kind: Kind::Executable,
            packing: pack::Options { name: name.to_owned(), ..pack::Options::default() },
            sources: Vec::new(),
            flags: Vec::new(),
            link_flags: Vec::new(),
            libraries: Vec::new(),
            embedded: Vec::new(),
            parts: Vec::new(),
        }
    }

    /// A PRX, which exports what is marked `SCE_EXPORT`.
    pub fn prx(name: &str) -> Self {
        Self { kind: Kind::Library, ..Self::title(name) }
    }

    /// Adds a C, C++ or assembly source.
    pub fn source(self, path: impl Into<PathBuf>) -> Self {
        self.sources([path])
    }

    /// Adds several sources.
    pub fn sources(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.sources.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Adds the sources of another build, to be compiled with that one's flags.
    pub fn part(mut self, part: Self) -> Self {
        self.parts.push(part);
        self
    }

    /// Defines `NAME` or `NAME=VALUE`.
    pub fn define(self, definition: &str) -> Self {
        self.flag(format!("-D{definition}"))
    }

    /// Adds a folder of headers, which comes before ours.
    pub fn include(self, folder: impl AsRef<Path>) -> Self {
        self.flag("-I").flag(folder.as_ref())
    }

    /// Passes a flag to clang, after the usual ones.
    pub fn flag(mut self, flag: impl Into<OsString>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Passes a flag to lld.
    pub fn link_flag(mut self, flag: impl Into<OsString>) -> Self {
        self.link_flags.push(flag.into());
        self
    }

    /// Defines `const unsigned char SYMBOL[]`, aligned to 256 bytes, and `const size_t SYMBOL_size`.
    pub fn embed(mut self, symbol: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.embedded.push((symbol.to_owned(), bytes.into()));
        self
    }

    /// Imports from a PRX that is already built.
    pub fn link(mut self, prx: impl Into<PathBuf>) -> Self {
        self.libraries.push(prx.into());
        self
    }

    /// Imports from a PRX that need not exist yet, as in a cycle.
    pub fn provider(mut self, provider: Provider) -> Self {
        self.packing.providers.push(provider);
        self
    }

    /// Chooses where the link tables go.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.packing.layout = layout;
        self
    }

    /// Chooses between a bare ELF and a SELF.
    pub fn container(mut self, container: Container) -> Self {
        self.packing.container = container;
        self
    }

    /// Builds the module into a title's folder, and returns its path there. Objects, and an ELF with symbols for a
    /// debugger, stay in the folder's `.build`.
    pub fn build(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = folder.as_ref();
        let work = self.work_folder(folder)?;
        let mut flags: Vec<OsString> = GUEST_FLAGS.map(Into::into).into();
        flags.extend(["-isystem".into(), root().join("include").into()]);
        let (start, link_mode) = match self.kind {
            Kind::Library => ("crt/prx.c", ["-shared", "--entry=0"]),
            _ => ("crt/title.c", ["-pie", "--export-dynamic"]),
        };
        let start = root().join(start);
        let helpers = c_files(&root().join("lib")).unwrap_or_default();
        let helpers: Vec<_> = helpers.iter().map(|source| Unit { source, flags: &flags }).collect();

        let elf = work.join(format!("{}.elf", self.packing.name));
        let mut lld = tool::lld()?;
        lld.args(link_mode).args(LINK_FLAGS).args(&self.link_flags).arg("-T").arg(root().join("crt/module.ld"));
        lld.args(compile::all(&[Unit { source: &start, flags: &flags }], &work)?).args(self.compile(&flags, &work)?);
        lld.arg("--start-lib").args(compile::all(&helpers, &work)?).arg("--end-lib");
        tool::run(lld.arg("-o").arg(&elf))?;

        let packed =
            pack::pack(&fs::read(&elf)?, &self.packing()?).map_err(|error| anyhow!("{} {error}", elf.display()))?;
        packed.install(folder).with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// Builds the same sources for this machine, to compare results and speed with, and returns the program's path.
    pub fn build_native(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        self.build_program(folder.as_ref(), std::env::consts::EXE_EXTENSION, &[])
    }

    /// The same for Windows, with MinGW's headers and libraries.
    pub fn build_for_windows(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        self.build_program(
            folder.as_ref(),
            "exe",
            &["--target=x86_64-w64-windows-gnu", "-static", "-fstack-protector-strong"],
        )
    }

    fn build_program(&self, folder: &Path, extension: &str, target: &[&str]) -> Result<PathBuf> {
        let work = self.work_folder(folder)?;
        let program = folder.join(&self.packing.name).with_extension(extension);
        let flags: Vec<_> = target.iter().chain(&NATIVE_FLAGS).map(Into::into).collect();
        let mut clang = tool::clang()?;
        clang.args(self.compile(&flags, &work)?).args(target).args(["-fuse-ld=lld", "-lm", "-pthread"]);
        for flag in &self.link_flags {
            clang.arg("-Xlinker").arg(flag);
        }
        tool::run(clang.arg("-o").arg(&program))?;
        Ok(program)
    }

    fn work_folder(&self, folder: &Path) -> Result<PathBuf> {
        let name = &self.packing.name;
        ensure!(Path::new(name).file_name() == Some(name.as_ref()), "{name:?} cannot be the name of a module");
        let work = folder.join(".build").join(name);
        fs::create_dir_all(&work).with_context(|| format!("cannot create {}", work.display()))?;
        Ok(work)
    }

    fn compile(&self, usual: &[OsString], work: &Path) -> Result<Vec<PathBuf>> {
        let flags = [usual, &self.flags].concat();
        let embedded = self.write_embedded(work)?;
        let units: Vec<_> = self.sources.iter().chain(&embedded).map(|source| Unit { source, flags: &flags }).collect();
        let parts = self.parts.iter().map(|part| part.compile(usual, work));
        Ok([compile::all(&units, work)].into_iter().chain(parts).collect::<Result<Vec<_>>>()?.concat())
    }

    fn write_embedded(&self, work: &Path) -> Result<Option<PathBuf>> {
        if self.embedded.is_empty() {
            return Ok(None);
        }
        let mut text = String::new();
        for (symbol, bytes) in &self.embedded {
            ensure!(
                is_identifier(symbol),
                "{symbol:?} cannot be the name of embedded data, since it is no C identifier"
            );
            write!(text, "__attribute__((aligned(256))) const unsigned char {symbol}[] = {{")?;
            bytes.iter().try_for_each(|byte| write!(text, "{byte},"))?;
            writeln!(text, "}};\nconst __SIZE_TYPE__ {symbol}_size = {};", bytes.len())?;
        }
        let path = work.join("embedded.c");
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::write(&path, text)?;
        }
        Ok(Some(path))
    }

    fn packing(&self) -> Result<pack::Options> {
        let mut options = self.packing.clone();
        for path in &self.libraries {
            let file = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            let module = Module::parse(&file).map_err(|error| anyhow!("{} {error}", path.display()))?;
            options.providers.push(Provider::of(&module));
        }
        Ok(options)
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(|it| it.is_alphanumeric() || it == '_')
}

/// The C sources in a folder, in order of name.
pub(crate) fn c_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    paths.sort();
    Ok(paths)
}
