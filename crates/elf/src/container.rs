//! Finds the ELF headers and each segment's bytes, in a bare ELF or inside a SELF.

use std::fmt;

use zerocopy::IntoBytes;

use crate::error::{Error, damaged};
use crate::raw::{self, ELF_MAGIC, FileHeader, MACHINE_X86_64, ProgramHeader, SelfEntry, SelfHeader, pt};

const PACKAGE_MAGICS: [&[u8; 4]; 4] = [b"\x7fCNT", b"\x7fFIH", b"\x7fLIH", b"\x7fPKG"];
const MAX_SEGMENTS: u16 = 256;

const ENCRYPTED: u64 = 1 << 1;
const SIGNED: u64 = 1 << 2;
const COMPRESSED: u64 = 1 << 3;
/// Entries without this flag hold digests of the others.
const HOLDS_SEGMENT: u64 = 1 << 11;
const SEGMENT_INDEX_SHIFT: u32 = 20;

/// What surrounds a module's ELF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Container {
    /// Nothing.
    #[default]
    Elf,
    /// A SELF, stored plainly.
    SelfFile(SelfMagic),
}

/// The two magic numbers of a SELF. The layout behind them is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelfMagic {
    /// `4F 15 3D 1D`, which the PlayStation 4 uses too.
    Orbis,
    /// `54 14 F5 EE`.
    Prospero,
}

impl SelfMagic {
    fn bytes(self) -> [u8; 4] {
        match self {
            Self::Orbis => [0x4f, 0x15, 0x3d, 0x1d],
            Self::Prospero => [0x54, 0x14, 0xf5, 0xee],
        }
    }
}

impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Elf => f.write_str("ELF"),
            Self::SelfFile(magic) => write!(f, "SELF ({:08X})", u32::from_be_bytes(magic.bytes())),
        }
    }
}

impl Container {
    /// Tells a file's container from its first bytes.
    pub fn of(file: &[u8]) -> Result<Self, Error> {
        let Some(magic) = file.first_chunk::<4>() else {
            return Err(if file.is_empty() { Error::Empty } else { Error::NotExecutable });
        };
        match [SelfMagic::Orbis, SelfMagic::Prospero].into_iter().find(|known| known.bytes() == *magic) {
            Some(magic) => Ok(Self::SelfFile(magic)),
            None if magic == ELF_MAGIC => Ok(Self::Elf),
            None if PACKAGE_MAGICS.contains(&magic) => Err(Error::Package),
            None => Err(Error::NotExecutable),
        }
    }
}

/// An x86-64 ELF whose headers are all present.
pub struct Image<'a> {
    pub container: Container,
    pub header: FileHeader,
    pub segments: &'a [ProgramHeader],
    file: &'a [u8],
    entries: &'a [SelfEntry],
}

impl<'a> Image<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self, Error> {
        let container = Container::of(file)?;
        let (entries, start) = match container {
            Container::Elf => (&[][..], 0),
            Container::SelfFile(_) => {
                let entries = self_entries(file)?;
                (entries, (size_of::<SelfHeader>() + size_of_val(entries)) as u64)
            }
        };
        let header = raw::records::<FileHeader>(file, start, 1, "ELF header")?[0];
        if !header.ident.starts_with(ELF_MAGIC) {
            return Err(damaged!("no ELF header follows the SELF's table of segments"));
        }
        if header.ident[4..6] != [2, 1] || header.machine != MACHINE_X86_64 {
            return Err(Error::WrongMachine);
        }
        let count = header.phnum;
        if count > MAX_SEGMENTS {
            return Err(damaged!("it has {count} segments, and the limit is {MAX_SEGMENTS}"));
        }
        if count > 0 && usize::from(header.phentsize) != size_of::<ProgramHeader>() {
            return Err(damaged!("its program headers have the wrong size"));
        }
        let segments = raw::records(file, start.saturating_add(header.phoff), count, "program headers")?;
        Ok(Self { container, header, segments, file, entries })
    }

    /// The first segment of a type.
    pub fn find(&self, kind: u32) -> Option<&'a ProgramHeader> {
        self.segments.iter().find(|segment| segment.kind == kind)
    }

    /// The bytes that the file holds for a segment. Ask only for those needed: others may lie past the file's end.
    pub fn data(&self, wanted: &ProgramHeader, what: &'static str) -> Result<&'a [u8], Error> {
        if wanted.filesz == 0 {
            return Ok(&[]);
        }
        if self.container == Container::Elf {
            return raw::bytes(self.file, wanted.offset, wanted.filesz, what);
        }
        // A SELF stores some segments at offsets of its own. The rest lie inside those.
        for entry in self.entries.iter().filter(|entry| entry.flags & HOLDS_SEGMENT != 0) {
            let Some(stored) = self.segments.get((entry.flags >> SEGMENT_INDEX_SHIFT) as usize & 0xfff) else {
                return Err(damaged!("the SELF stores a segment that the ELF does not have"));
            };
            if let Some(skip) = wanted.offset.checked_sub(stored.offset)
                && skip.saturating_add(wanted.filesz) <= entry.size.min(stored.filesz)
            {
                return raw::bytes(self.file, entry.offset.saturating_add(skip), wanted.filesz, what);
            }
        }
        self.appended(wanted, what)
    }

    /// Some tools append the link tables to the last stored segment without an entry of their own.
    fn appended(&self, wanted: &ProgramHeader, what: &'static str) -> Result<&'a [u8], Error> {
        let missing = || damaged!("the SELF does not store its {what}");
        let tables = self.find(pt::SCE_DYNLIBDATA).ok_or_else(missing)?;
        let skip = wanted.offset.checked_sub(tables.offset).ok_or_else(missing)?;
        let end = self.entries.iter().map(|entry| entry.offset.saturating_add(entry.stored_size)).max().unwrap_or(0);
        // They end the file, perhaps behind padding.
        let start = end.max((self.file.len() as u64).saturating_sub(tables.filesz));
        raw::within(raw::bytes(self.file, start, tables.filesz, what)?, skip, wanted.filesz).ok_or_else(missing)
    }
}

fn self_entries(file: &[u8]) -> Result<&[SelfEntry], Error> {
    let header = raw::records::<SelfHeader>(file, 0, 1, "SELF header")?[0];
    let entries: &[SelfEntry] =
        raw::records(file, size_of::<SelfHeader>() as u64, header.entries, "SELF segment table")?;
    let stored = || entries.iter().filter(|entry| entry.flags & HOLDS_SEGMENT != 0);
    if stored().any(|entry| entry.flags & ENCRYPTED != 0) {
        Err(Error::Encrypted)
    } else if stored().any(|entry| entry.flags & COMPRESSED != 0) {
        Err(Error::Compressed)
    } else {
        Ok(entries)
    }
}

/// Puts an ELF, whose program headers follow its file header, into an unsigned SELF.
pub fn wrap(elf: &[u8], magic: SelfMagic) -> Result<Vec<u8>, Error> {
    let image = Image::open(elf)?;
    let is_stored = |segment: &ProgramHeader| matches!({ segment.kind }, pt::LOAD | pt::SCE_RELRO | pt::SCE_DYNLIBDATA);
    let stored: Vec<_> = image.segments.iter().enumerate().filter(|(_, segment)| is_stored(segment)).collect();
    let elf_headers = &elf[..size_of::<FileHeader>() + size_of_val(image.segments)];
    let headers = size_of::<SelfHeader>() + stored.len() * size_of::<SelfEntry>() + elf_headers.len();

    let mut file = vec![0; headers];
    let mut entries = Vec::new();
    for (index, segment) in stored {
        file.resize(file.len().next_multiple_of(16), 0);
        let flags = (index as u64) << SEGMENT_INDEX_SHIFT | HOLDS_SEGMENT | SIGNED;
        entries.push(SelfEntry { flags, offset: file.len() as u64, stored_size: segment.filesz, size: segment.filesz });
        file.extend(image.data(segment, "segment")?);
    }
    let (ident, flags) = match magic {
        SelfMagic::Orbis => ([0, 1, 1, 0x12, 1, 1, 0, 0], 0x22),
        SelfMagic::Prospero => ([0x10, 1, 1, 0x12, 1, 1, 0, 0x10], 0x32),
    };
    let header = SelfHeader {
        magic: magic.bytes(),
        ident,
        header_size: headers as u16,
        file_size: file.len() as u64,
        entries: entries.len() as u16,
        flags,
        ..SelfHeader::default()
    };
    file[..headers].copy_from_slice(&[header.as_bytes(), entries.as_bytes(), elf_headers].concat());
    Ok(file)
}
