//! Turns an ordinary position-independent ELF, as clang and lld make it, into a title's executable or a PRX.
//!
//! The segments stay as they are. The link tables are written anew, with each name replaced by its NID and the ids of
//! its library and module. An import comes from the first of these that applies:
//!
//! 1. the library after a `#` in its name, as in `asm("sceFoo#libSceFoo")`;
//! 2. the first of [`Options::providers`] that exports it;
//! 3. the system library that its name suggests.
//!
//! Where only a NID is known, name the symbol `__nid_` and the eleven digits.

mod system;
mod tables;

use std::path::{Path, PathBuf};
use std::{fs, io};

use setebos_abi::{Nid, PAGE_SIZE};
use zerocopy::IntoBytes;

use crate::container::{self, Container, Image};
use crate::dynamic::{Dynamic, Layout};
use crate::error::Error;
use crate::module::{self, Kind, Module};
use crate::param::Param;
use crate::raw::{self, FileHeader, ProgramHeader, SectionHeader, dt, et, pf, pt};

const OSABI_FREEBSD: u8 = 9;
const ABI_VERSION_PS5: u8 = 2;

/// Why an ELF cannot be packed. Each message completes the sentence "`game.elf` ...".
#[derive(Debug, thiserror::Error)]
pub enum PackError {
    /// It cannot be read at all.
    #[error(transparent)]
    Unreadable(#[from] Error),
    /// It is already in the console's format.
    #[error("is packed already")]
    AlreadyPacked,
    /// It was linked in a way that the console's format cannot express.
    #[error("cannot be packed: link it with {0}")]
    Relink(&'static str),
}

/// A PRX that the module may import from.
#[derive(Clone, Debug)]
pub struct Provider {
    /// The name of its module, of its one library and, with `.prx`, of its file.
    pub name: String,
    /// What it exports.
    pub exports: Vec<Nid>,
}

impl Provider {
    /// Describes a packed PRX.
    pub fn of(module: &Module) -> Self {
        let name = module.name.map_or("", |module| module.name).to_owned();
        Self { name, exports: module.exports().map(|symbol| symbol.nid).collect() }
    }

    /// Describes a PRX by its exports' names, for one that cannot be built first because it imports in a cycle.
    pub fn new<'a>(name: &str, exports: impl IntoIterator<Item = &'a str>) -> Self {
        Self { name: name.to_owned(), exports: exports.into_iter().map(Nid::of).collect() }
    }
}

/// How to pack.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The name of the module, and of the library that it exports.
    pub name: String,
    /// Where the link tables go.
    pub layout: Layout,
    /// Whether to wrap the result in a SELF.
    pub container: Container,
    /// The title's own PRXs.
    pub providers: Vec<Provider>,
}

/// A packed module.
#[derive(Clone, Debug)]
pub struct Packed {
    /// An ELF with an entry point becomes an executable, and any other a PRX.
    pub kind: Kind,
    /// The module's name.
    pub name: String,
    /// The file.
    pub bytes: Vec<u8>,
}

impl Packed {
    /// Writes the module to its place in a title's folder, and returns that: `eboot.bin` or `sce_module/NAME.prx`.
    /// An executable also gets a `sce_sys/param.json`, unless there is one.
    pub fn install(&self, folder: &Path) -> io::Result<PathBuf> {
        let write = |directory: PathBuf, name: &str, bytes: &[u8]| {
            fs::create_dir_all(&directory)?;
            fs::write(directory.join(name), bytes).map(|()| directory.join(name))
        };
        if self.kind == Kind::Library {
            return write(folder.join("sce_module"), &format!("{}.prx", self.name), &self.bytes);
        }
        if !folder.join("sce_sys/param.json").exists() {
            write(folder.join("sce_sys"), "param.json", homebrew_param(&self.name).to_json().as_bytes())?;
        }
        write(folder.to_owned(), "eboot.bin", &self.bytes)
    }
}

/// Parameters for a title that has only a name. Its id comes from the name, so that titles keep their saves apart.
pub fn homebrew_param(name: &str) -> Param {
    Param {
        title_id: Some(format!("HBRW{:05}", Nid::of(name).0 % 100_000)),
        content_version: Some("01.000.000".into()),
        default_language: Some("en-US".into()),
        names: [("en-US".into(), name.into())].into(),
        ..Param::default()
    }
}

/// Packs what `ld.lld -pie` or `ld.lld -shared` made.
pub fn pack(elf: &[u8], options: &Options) -> Result<Packed, PackError> {
    let image = Image::open(elf)?;
    match image.header.kind {
        et::DYN => {}
        et::SCE_EXEC | et::SCE_DYNEXEC | et::SCE_DYNAMIC => return Err(PackError::AlreadyPacked),
        _ => return Err(PackError::Relink("-pie or -shared")),
    }
    let segments = module::segments(&image)?;
    let dynamic = Dynamic::read(&image, &segments)?;
    if dynamic.get(dt::RELR).is_some() {
        return Err(PackError::Relink("--pack-dyn-relocs=none"));
    }
    let sections = Sections::read(elf, &image.header)?;
    let kind = if image.header.entry == 0 { Kind::Library } else { Kind::Executable };

    let mut headers: Vec<ProgramHeader> = image.segments.iter().filter(|part| part.kind == pt::LOAD).copied().collect();
    let mut file = vec![0; PAGE_SIZE as usize];
    for header in &mut headers {
        let data = image.data(header, "segment")?;
        header.offset = append(&mut file, header.vaddr, data);
        header.align = PAGE_SIZE;
        if header.flags == pf::R | pf::X && !sections.has_data_in(header) {
            header.flags = pf::X;
        }
    }

    let loads = headers.clone();
    let inside = |part: ProgramHeader| {
        let load = loads.iter().rfind(|load| load.vaddr <= part.vaddr);
        ProgramHeader { offset: load.map_or(0, |load| (part.vaddr - load.vaddr).wrapping_add(load.offset)), ..part }
    };
    headers.extend([pt::TLS, pt::GNU_EH_FRAME].into_iter().filter_map(|kind| image.find(kind)).copied().map(inside));
    for (name, kind) in [(".sce_process_param", pt::SCE_PROCPARAM), (".sce_module_param", pt::SCE_MODULE_PARAM)] {
        let part = sections.find(name).map(|section| program_header(kind, pf::R, 0, section.addr, section.size));
        headers.extend(part.map(inside));
    }

    let (tables_kind, tables_start) = match options.layout {
        Layout::Mapped => (pt::LOAD, segments.last().map_or(0, |last| last.end().0).next_multiple_of(PAGE_SIZE)),
        Layout::DynlibData => (pt::SCE_DYNLIBDATA, 0),
    };
    let tables = tables::write(&dynamic, sections.symbols()?, kind, options, tables_start)?;
    let (offset, size) = (append(&mut file, tables_start, &tables.bytes), tables.bytes.len() as u64);
    headers.push(ProgramHeader { align: PAGE_SIZE, ..program_header(tables_kind, 0, offset, tables_start, size) });
    let skip = tables.dynamic_offset;
    headers.push(program_header(pt::DYNAMIC, pf::R | pf::W, offset + skip, tables_start + skip, size - skip));

    let mut ident = image.header.ident;
    ident[7..9].copy_from_slice(&[OSABI_FREEBSD, ABI_VERSION_PS5]);
    let header = FileHeader {
        ident,
        kind: if kind == Kind::Library { et::SCE_DYNAMIC } else { et::SCE_DYNEXEC },
        phoff: size_of::<FileHeader>() as u64,
        phnum: headers.len() as u16,
        shoff: 0,
        shnum: 0,
        shstrndx: 0,
        ..image.header
    };
    let start = [header.as_bytes(), headers.as_bytes()].concat();
    file[..start.len()].copy_from_slice(&start);

    if let Container::SelfFile(magic) = options.container {
        file = container::wrap(&file, magic)?;
    }
    Module::parse(&file)?;
    Ok(Packed { kind, name: options.name.clone(), bytes: file })
}

/// Where an ELF has its dynamic section. A debugger tells by this whether the ELF is the one that is loaded.
pub fn dynamic_address(elf: &[u8]) -> Option<u64> {
    Some(Image::open(elf).ok()?.find(pt::DYNAMIC)?.vaddr)
}

fn program_header(kind: u32, flags: u32, offset: u64, vaddr: u64, size: u64) -> ProgramHeader {
    ProgramHeader { kind, flags, offset, vaddr, paddr: vaddr, filesz: size, memsz: size, align: 8 }
}

/// Appends a segment at an offset that agrees with its address within a page, and returns the offset.
fn append(file: &mut Vec<u8>, vaddr: u64, data: &[u8]) -> u64 {
    let offset = file.len() as u64 + vaddr.wrapping_sub(file.len() as u64) % PAGE_SIZE;
    file.resize(offset as usize, 0);
    file.extend(data);
    offset
}

struct Sections<'a> {
    file: &'a [u8],
    headers: &'a [SectionHeader],
    names: &'a [u8],
}

impl<'a> Sections<'a> {
    fn read(file: &'a [u8], header: &FileHeader) -> Result<Self, PackError> {
        let headers: &[SectionHeader] = raw::records(file, header.shoff, header.shnum, "section headers")?;
        let names = headers.get(usize::from(header.shstrndx)).ok_or(PackError::Relink("its section headers kept"))?;
        Ok(Self { file, headers, names: raw::bytes(file, names.offset, names.size, "section names")? })
    }

    fn find(&self, name: &str) -> Option<&'a SectionHeader> {
        self.headers.iter().find(|section| raw::string(self.names, section.name.into()) == Ok(name))
    }

    /// Only the section says how many dynamic symbols there are, whatever the style of the hash table.
    fn symbols(&self) -> Result<&'a [raw::Sym], Error> {
        let table = self.find(".dynsym").map(|table| raw::bytes(self.file, table.offset, table.size, "symbol table"));
        Ok(raw::whole_records(table.transpose()?.unwrap_or_default()))
    }

    /// Whether a segment holds anything that is loaded but is not code.
    fn has_data_in(&self, segment: &ProgramHeader) -> bool {
        const ALLOCATED: u64 = 2;
        const CODE: u64 = 4;
        let is_data = |section: &&SectionHeader| section.flags & (ALLOCATED | CODE) == ALLOCATED && section.size > 0;
        self.headers.iter().filter(is_data).any(|section| section.addr.wrapping_sub(segment.vaddr) < segment.memsz)
    }
}
