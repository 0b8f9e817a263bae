//! A parsed module: what to map, and where its parts are.

use std::fmt;

use setebos_abi::GuestAddr;

use crate::container::{Container, Image};
use crate::dynamic::{Dynamic, Layout, Library, ModuleName};
use crate::error::{Error, damaged};
use crate::raw::{Rela, dt, et, pf, pt};
use crate::relocation::{self, Relocation};
use crate::symbol::{self, Symbol};

/// No segment may end above this address.
pub const MAX_IMAGE_SIZE: u64 = 16 << 30;
const MAX_TLS_SIZE: u64 = 256 << 20;

/// An address as a module's file gives it, before the load bias is added.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Vaddr(pub u64);

impl Vaddr {
    /// Where this lies in a module whose address 0 is at `base`.
    pub fn at(self, base: GuestAddr) -> GuestAddr {
        base + self.0
    }
}

impl fmt::Display for Vaddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:#x}", self.0))
    }
}

impl fmt::Debug for Vaddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Bytes of a mapped module. Each span in a [`Module`] lies inside one of its segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: Vaddr,
    /// The number of bytes.
    pub size: u64,
}

/// What a module is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// A title's executable, which can be loaded anywhere.
    #[default]
    Executable,
    /// An executable whose addresses are absolute: its load bias is 0.
    FixedExecutable,
    /// A PRX.
    Library,
}

/// What the guest may do with a segment. Text is execute-only, and the link tables allow nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Access {
    pub read: bool,
    pub write: bool,
    pub execute: bool,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = [(self.read, 'r'), (self.write, 'w'), (self.execute, 'x')];
        f.pad(&letters.map(|(allowed, letter)| if allowed { letter } else { '-' }).iter().collect::<String>())
    }
}

/// Memory to map. Segments never overlap, but neighbours can share a page.
#[derive(Clone, Copy)]
pub struct Segment<'a> {
    /// The first byte.
    pub start: Vaddr,
    /// The size in memory: never 0, nor less than that of `data`.
    pub size: u64,
    /// The first bytes. The rest are zero.
    pub data: &'a [u8],
    /// The protection once the module is linked.
    pub access: Access,
}

impl Segment<'_> {
    /// The address after the last byte.
    pub fn end(&self) -> Vaddr {
        Vaddr(self.start.0 + self.size)
    }

    /// Whether all `size` bytes from `start` lie in this segment.
    pub fn contains(&self, start: Vaddr, size: u64) -> bool {
        start >= self.start && start.0.saturating_add(size) <= self.end().0
    }
}

/// The initial contents of a module's thread-local variables. Copy them from memory after relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TlsTemplate {
    /// Where the initialised bytes are.
    pub start: Vaddr,
    /// How many bytes are initialised.
    pub data_size: u64,
    /// The size of the whole block. The rest is zero.
    pub size: u64,
    /// The block's alignment, a power of two.
    pub align: u64,
}

/// An executable or a PRX, checked, borrowing from the bytes of its file.
pub struct Module<'a> {
    /// What surrounds the ELF.
    pub container: Container,
    /// What the module is for.
    pub kind: Kind,
    /// 2 for the PlayStation 5, and 0 for the PlayStation 4.
    pub abi_version: u8,
    /// Where the link tables are.
    pub layout: Layout,
    /// An executable's entry point.
    pub entry: Vaddr,
    /// At least one, in order of address.
    pub segments: Vec<Segment<'a>>,
    /// The thread-local variables, if there are any.
    pub tls: Option<TlsTemplate>,
    /// An executable's process parameters.
    pub process_param: Option<Span>,
    /// A PRX's parameters.
    pub module_param: Option<Span>,
    /// The index of the unwind tables.
    pub eh_frame_hdr: Option<Span>,
    /// `DT_INIT`. An executable's start-up code calls its own.
    pub init: Option<Vaddr>,
    /// `DT_FINI`.
    pub fini: Option<Vaddr>,
    /// Pointers to functions, valid after relocation.
    pub preinit_array: Option<Span>,
    /// Pointers to functions, valid after relocation.
    pub init_array: Option<Span>,
    /// Pointers to functions, valid after relocation.
    pub fini_array: Option<Span>,
    /// The name of the file when it was linked.
    pub file_name: Option<&'a str>,
    /// The name by which other modules import from this one.
    pub name: Option<ModuleName<'a>>,
    /// `DT_NEEDED`: file names such as `libkernel.prx`.
    pub needed_files: Vec<&'a str>,
    /// The modules that this one imports from.
    pub needed_modules: Vec<ModuleName<'a>>,
    /// The libraries that this module imports from.
    pub imported_libraries: Vec<Library<'a>>,
    /// The libraries that this module offers.
    pub exported_libraries: Vec<Library<'a>>,
    /// The dynamic symbols, as [`Relocation::symbol`] numbers them.
    pub symbols: Vec<Symbol<'a>>,
    relocations: [&'a [Rela]; 2],
}

impl<'a> Module<'a> {
    /// Reads and checks a module. It copies neither segments nor relocations.
    pub fn parse(file: &'a [u8]) -> Result<Self, Error> {
        let image = Image::open(file)?;
        let kind = match image.header.kind {
            et::SCE_DYNEXEC => Kind::Executable,
            et::SCE_EXEC => Kind::FixedExecutable,
            et::SCE_DYNAMIC => Kind::Library,
            other => return Err(Error::OrdinaryElf(other)),
        };
        let segments = segments(&image)?;
        let dynamic = Dynamic::read(&image, &segments)?;
        let span = |start: u64, size: u64, what: &str| match size {
            0 => Ok(None),
            _ if is_mapped(&segments, Vaddr(start), size) => Ok(Some(Span { start: Vaddr(start), size })),
            _ => Err(damaged!("its {what} at {start:#x} is outside every segment")),
        };
        let part = |kind, what| image.find(kind).map_or(Ok(None), |part| span(part.vaddr, part.filesz, what));
        let array =
            |start, size| span(dynamic.get(start).unwrap_or(0), dynamic.get(size).unwrap_or(0), "function array");
        // A PRX's text starts at address 0, so 0 is a real function there. Elsewhere it stands for none.
        let function = |tag| dynamic.get(tag).map(Vaddr).filter(|&start| is_code(&segments, start));

        let entry = Vaddr(image.header.entry);
        if kind != Kind::Library && !is_code(&segments, entry) {
            return Err(damaged!("its entry point {entry} is not in an executable segment"));
        }
        let declared = dynamic.declarations()?;
        let symbols = symbol::read(&dynamic, &declared)?;
        let relocations = dynamic.relocations()?;
        relocation::check(relocations.into_iter().flatten(), &segments, symbols.len())?;
        Ok(Self {
            container: image.container,
            kind,
            abi_version: image.header.ident[8],
            layout: dynamic.layout,
            entry,
            tls: tls(&image, &segments)?,
            process_param: part(pt::SCE_PROCPARAM, "process parameter block")?,
            module_param: part(pt::SCE_MODULE_PARAM, "module parameter block")?,
            eh_frame_hdr: part(pt::GNU_EH_FRAME, "unwind index")?,
            init: function(dt::INIT),
            fini: function(dt::FINI),
            preinit_array: array(dt::PREINIT_ARRAY, dt::PREINIT_ARRAYSZ)?,
            init_array: array(dt::INIT_ARRAY, dt::INIT_ARRAYSZ)?,
            fini_array: array(dt::FINI_ARRAY, dt::FINI_ARRAYSZ)?,
            file_name: declared.file_name,
            name: declared.name,
            needed_files: declared.needed_files,
            needed_modules: declared.needed_modules,
            imported_libraries: declared.imported_libraries,
            exported_libraries: declared.exported_libraries,
            symbols,
            relocations,
            segments,
        })
    }

    /// The address after the last segment.
    pub fn end(&self) -> Vaddr {
        self.segments.last().map_or(Vaddr(0), Segment::end)
    }

    /// Every relocation, those of the PLT last. Each one's eight bytes lie in a segment, and its symbol exists.
    pub fn relocations(&self) -> impl Iterator<Item = Relocation> + use<'a> {
        self.relocations.into_iter().flatten().filter_map(Relocation::decode)
    }

    /// The symbols that other modules must provide.
    pub fn imports(&self) -> impl Iterator<Item = &Symbol<'a>> {
        self.symbols.iter().filter(|symbol| symbol.is_import())
    }

    /// The symbols that other modules may use.
    pub fn exports(&self) -> impl Iterator<Item = &Symbol<'a>> {
        self.symbols.iter().filter(|symbol| symbol.is_export())
    }
}

pub(crate) fn is_mapped(segments: &[Segment], start: Vaddr, size: u64) -> bool {
    segments.iter().any(|segment| segment.contains(start, size))
}

fn is_code(segments: &[Segment], start: Vaddr) -> bool {
    segments.iter().any(|segment| segment.access.execute && segment.contains(start, 1))
}

pub(crate) fn segments<'a>(image: &Image<'a>) -> Result<Vec<Segment<'a>>, Error> {
    let mut segments = Vec::new();
    for header in image.segments.iter().filter(|part| matches!({ part.kind }, pt::LOAD | pt::SCE_RELRO)) {
        let (start, size, flags) = (Vaddr(header.vaddr), header.memsz, header.flags);
        let data = image.data(header, "segment")?;
        if size < header.filesz {
            return Err(damaged!("the segment at {start} holds more bytes than it maps"));
        }
        if start.0.saturating_add(size) > MAX_IMAGE_SIZE {
            return Err(damaged!("the segment at {start} passes the limit of {} GiB", MAX_IMAGE_SIZE >> 30));
        }
        let access = Access { read: flags & pf::R != 0, write: flags & pf::W != 0, execute: flags & pf::X != 0 };
        segments.extend((size > 0).then_some(Segment { start, size, data, access }));
    }
    segments.sort_by_key(|segment| segment.start);
    if let Some(pair) = segments.windows(2).find(|pair| pair[0].end() > pair[1].start) {
        return Err(damaged!("the segments at {} and {} overlap", pair[0].start, pair[1].start));
    }
    if segments.is_empty() { Err(damaged!("it has no segment to load")) } else { Ok(segments) }
}

fn tls(image: &Image, segments: &[Segment]) -> Result<Option<TlsTemplate>, Error> {
    let Some(header) = image.find(pt::TLS).filter(|header| header.memsz > 0) else { return Ok(None) };
    let tls = TlsTemplate {
        start: Vaddr(header.vaddr),
        data_size: header.filesz,
        size: header.memsz,
        align: header.align.max(1),
    };
    if tls.size.max(tls.align) > MAX_TLS_SIZE {
        return Err(damaged!("its thread-local variables pass the limit of {} MiB", MAX_TLS_SIZE >> 20));
    }
    let has_data = tls.data_size == 0 || is_mapped(segments, tls.start, tls.data_size);
    if !has_data || tls.data_size > tls.size || !tls.align.is_power_of_two() {
        return Err(damaged!("its thread-local segment has an impossible size, place or alignment"));
    }
    Ok(Some(tls))
}
