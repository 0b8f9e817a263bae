//! The dynamic section, and the tables that it points at in either layout.

use std::fmt;

use crate::container::Image;
use crate::error::{Error, damaged};
use crate::module::Segment;
use crate::raw::{self, DYNLIBDATA_TAGS, Dyn, MAPPED_TAGS, Rela, Sym, Tags, dt, pt};

const MAX_ENTRIES: usize = 0x4000;

/// Where a module keeps its strings, symbols and relocations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// In a loaded segment, under the standard tags. Most PlayStation 5 modules do this.
    #[default]
    Mapped,
    /// In `PT_SCE_DYNLIBDATA`, which is not loaded, under the vendor's tags.
    DynlibData,
}

impl Layout {
    pub(crate) fn tags(self) -> &'static Tags {
        match self {
            Self::Mapped => &MAPPED_TAGS,
            Self::DynlibData => &DYNLIBDATA_TAGS,
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mapped => "mapped",
            Self::DynlibData => "dynlibdata",
        })
    }
}

/// A module, as its own file or an importer's declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModuleName<'a> {
    /// The number that this file's symbols know it by.
    pub id: u16,
    /// Such as `libkernel`.
    pub name: &'a str,
    /// Major and minor.
    pub version: (u8, u8),
}

/// A named group of one module's exports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Library<'a> {
    /// The number that this file's symbols know it by.
    pub id: u16,
    /// Such as `libScePosix`.
    pub name: &'a str,
    /// Nearly always 1.
    pub version: u16,
}

/// Everything that the dynamic section names.
pub struct Declarations<'a> {
    pub file_name: Option<&'a str>,
    pub name: Option<ModuleName<'a>>,
    pub needed_files: Vec<&'a str>,
    pub needed_modules: Vec<ModuleName<'a>>,
    pub imported_libraries: Vec<Library<'a>>,
    pub exported_libraries: Vec<Library<'a>>,
}

pub struct Dynamic<'a> {
    pub layout: Layout,
    pub strings: &'a [u8],
    entries: &'a [Dyn],
    segments: Vec<Segment<'a>>,
    dynlibdata: &'a [u8],
}

impl<'a> Dynamic<'a> {
    /// A module with no dynamic section reads as one with an empty one.
    pub fn read(image: &Image<'a>, segments: &[Segment<'a>]) -> Result<Self, Error> {
        let data = |kind, what| image.find(kind).map_or(Ok(&[][..]), |part| image.data(part, what));
        let entries: &[Dyn] = raw::whole_records(data(pt::DYNAMIC, "dynamic section")?);
        let entries = entries.split(|entry| entry.tag == dt::NULL).next().unwrap_or_default();
        if entries.len() > MAX_ENTRIES {
            return Err(damaged!("its dynamic section passes the limit of {MAX_ENTRIES} entries"));
        }
        let mut dynamic =
            Self { layout: Layout::Mapped, strings: &[], entries, segments: segments.to_vec(), dynlibdata: &[] };
        if dynamic.get(DYNLIBDATA_TAGS.strtab).is_some() {
            dynamic.layout = Layout::DynlibData;
            dynamic.dynlibdata = data(pt::SCE_DYNLIBDATA, "link tables")?;
        }
        dynamic.strings = dynamic.table(|tags| tags.strtab, dynamic.either(|tags| tags.strsz), "string table")?;
        Ok(dynamic)
    }

    pub fn get(&self, tag: u64) -> Option<u64> {
        self.all(tag).next()
    }

    fn all(&self, tag: u64) -> impl Iterator<Item = u64> + use<'a> {
        self.entries.iter().filter(move |entry| entry.tag == tag).map(|entry| entry.value)
    }

    /// Files mix the two sets of tags, so take a value under whichever is there.
    pub fn either(&self, tag: fn(&Tags) -> u64) -> Option<u64> {
        self.both(tag).next()
    }

    fn both(&self, tag: fn(&Tags) -> u64) -> impl Iterator<Item = u64> + use<'a> {
        self.all(tag(&DYNLIBDATA_TAGS)).chain(self.all(tag(&MAPPED_TAGS)))
    }

    /// The tag that a table is found under says how it is addressed.
    fn table(&self, tag: fn(&Tags) -> u64, size: Option<u64>, what: &str) -> Result<&'a [u8], Error> {
        let Some(size @ 1..) = size else { return Ok(&[]) };
        let found = match (self.get(tag(&DYNLIBDATA_TAGS)), self.get(tag(&MAPPED_TAGS))) {
            (Some(offset), _) => raw::within(self.dynlibdata, offset, size),
            (None, Some(start)) => {
                self.segments.iter().find_map(|part| raw::within(part.data, start.checked_sub(part.start.0)?, size))
            }
            (None, None) => None,
        };
        found.ok_or_else(|| damaged!("its {what} is not where the dynamic section says"))
    }

    pub fn symbols(&self) -> Result<&'a [Sym], Error> {
        let size = match self.get(dt::SCE_SYMTABSZ) {
            Some(size) => size,
            // The second word of a System V hash table counts the symbols.
            None => {
                let header = self.table(|tags| tags.hash, self.either(|tags| tags.hash).map(|_| 8), "hash table")?;
                header.last_chunk().map_or(0, |&count| u64::from(u32::from_le_bytes(count))) * size_of::<Sym>() as u64
            }
        };
        self.table(|tags| tags.symtab, Some(size), "symbol table").map(raw::whole_records)
    }

    /// The general relocations, and the PLT's.
    pub fn relocations(&self) -> Result<[&'a [Rela]; 2], Error> {
        let general = self.table(|tags| tags.rela, self.either(|tags| tags.relasz), "relocation table")?;
        let plt = self.table(|tags| tags.jmprel, self.either(|tags| tags.pltrelsz), "PLT's relocation table")?;
        Ok([general, plt].map(raw::whole_records))
    }

    pub fn declarations(&self) -> Result<Declarations<'a>, Error> {
        let text = |word: u64| raw::string(self.strings, word & 0xffff_ffff);
        let library = |word| Ok(Library { id: (word >> 48) as u16, name: text(word)?, version: (word >> 32) as u16 });
        let module = |word| {
            let Library { id, name, version } = library(word)?;
            Ok(ModuleName { id, name, version: ((version >> 8) as u8, version as u8) })
        };
        Ok(Declarations {
            file_name: self.either(|tags| tags.file_name).or(self.get(dt::SONAME)).map(text).transpose()?,
            name: self.either(|tags| tags.module).map(module).transpose()?,
            needed_files: self.all(dt::NEEDED).map(text).collect::<Result<_, _>>()?,
            needed_modules: self.both(|tags| tags.needed_module).map(module).collect::<Result<_, Error>>()?,
            imported_libraries: self.both(|tags| tags.imported_library).map(library).collect::<Result<_, Error>>()?,
            exported_libraries: self.both(|tags| tags.exported_library).map(library).collect::<Result<_, Error>>()?,
        })
    }
}
