//! The structures and numbers of the file formats. None of the structures needs alignment.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Error;

macro_rules! record {
    ($($name:ident = $size:literal { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
        #[repr(C, packed)]
        pub struct $name { $(pub $field: $type),* }
        const _: () = assert!(size_of::<$name>() == $size);
    )*};
}

record! {
    SelfHeader = 32 {
        magic: [u8; 4], ident: [u8; 8], header_size: u16, metadata_size: u16, file_size: u64, entries: u16,
        flags: u16, padding: u32,
    }
    SelfEntry = 32 { flags: u64, offset: u64, stored_size: u64, size: u64 }
    FileHeader = 64 {
        ident: [u8; 16], kind: u16, machine: u16, version: u32, entry: u64, phoff: u64, shoff: u64, flags: u32,
        ehsize: u16, phentsize: u16, phnum: u16, shentsize: u16, shnum: u16, shstrndx: u16,
    }
    ProgramHeader = 56 { kind: u32, flags: u32, offset: u64, vaddr: u64, paddr: u64, filesz: u64, memsz: u64, align: u64 }
    SectionHeader = 64 {
        name: u32, kind: u32, flags: u64, addr: u64, offset: u64, size: u64, link: u32, info: u32, align: u64,
        entsize: u64,
    }
    Dyn = 16 { tag: u64, value: u64 }
    Sym = 24 { name: u32, info: u8, other: u8, section: u16, value: u64, size: u64 }
    Rela = 24 { offset: u64, kind: u32, symbol: u32, addend: i64 }
}

pub const ELF_MAGIC: &[u8; 4] = b"\x7fELF";
pub const MACHINE_X86_64: u16 = 62;

/// File types.
pub mod et {
    pub const DYN: u16 = 3;
    pub const SCE_EXEC: u16 = 0xfe00;
    pub const SCE_DYNEXEC: u16 = 0xfe10;
    pub const SCE_DYNAMIC: u16 = 0xfe18;
}

/// Segment types.
pub mod pt {
    pub const LOAD: u32 = 1;
    pub const DYNAMIC: u32 = 2;
    pub const TLS: u32 = 7;
    pub const SCE_DYNLIBDATA: u32 = 0x6100_0000;
    pub const SCE_PROCPARAM: u32 = 0x6100_0001;
    pub const SCE_MODULE_PARAM: u32 = 0x6100_0002;
    pub const SCE_RELRO: u32 = 0x6100_0010;
    pub const GNU_EH_FRAME: u32 = 0x6474_e550;
}

/// Segment flags.
pub mod pf {
    pub const X: u32 = 1;
    pub const W: u32 = 2;
    pub const R: u32 = 4;
}

/// Dynamic tags that mean the same in both layouts.
pub mod dt {
    pub const NULL: u64 = 0;
    pub const NEEDED: u64 = 1;
    pub const RELA: u64 = 7;
    pub const INIT: u64 = 12;
    pub const FINI: u64 = 13;
    pub const SONAME: u64 = 14;
    pub const INIT_ARRAY: u64 = 25;
    pub const FINI_ARRAY: u64 = 26;
    pub const INIT_ARRAYSZ: u64 = 27;
    pub const FINI_ARRAYSZ: u64 = 28;
    pub const PREINIT_ARRAY: u64 = 32;
    pub const PREINIT_ARRAYSZ: u64 = 33;
    pub const RELR: u64 = 36;
    pub const SCE_HASHSZ: u64 = 0x6100_003d;
    pub const SCE_SYMTABSZ: u64 = 0x6100_003f;
}

/// The dynamic tags that differ between the two layouts.
pub struct Tags {
    pub strtab: u64,
    pub strsz: u64,
    pub symtab: u64,
    pub syment: u64,
    pub hash: u64,
    pub rela: u64,
    pub relasz: u64,
    pub relaent: u64,
    pub jmprel: u64,
    pub pltrelsz: u64,
    pub pltrel: u64,
    pub pltgot: u64,
    pub file_name: u64,
    pub module: u64,
    pub needed_module: u64,
    pub exported_library: u64,
    pub imported_library: u64,
}

/// Tables at virtual addresses, under the standard tags.
pub const MAPPED_TAGS: Tags = Tags {
    strtab: 5,
    strsz: 10,
    symtab: 6,
    syment: 11,
    hash: 4,
    rela: dt::RELA,
    relasz: 8,
    relaent: 9,
    jmprel: 23,
    pltrelsz: 2,
    pltrel: 20,
    pltgot: 3,
    file_name: 0x6100_0041,
    module: 0x6100_0043,
    needed_module: 0x6100_0045,
    exported_library: 0x6100_0047,
    imported_library: 0x6100_0049,
};

/// Tables at offsets into `PT_SCE_DYNLIBDATA`.
pub const DYNLIBDATA_TAGS: Tags = Tags {
    strtab: 0x6100_0035,
    strsz: 0x6100_0037,
    symtab: 0x6100_0039,
    syment: 0x6100_003b,
    hash: 0x6100_0025,
    rela: 0x6100_002f,
    relasz: 0x6100_0031,
    relaent: 0x6100_0033,
    jmprel: 0x6100_0029,
    pltrelsz: 0x6100_002d,
    pltrel: 0x6100_002b,
    pltgot: 0x6100_0027,
    file_name: 0x6100_0009,
    module: 0x6100_000d,
    needed_module: 0x6100_000f,
    exported_library: 0x6100_0013,
    imported_library: 0x6100_0015,
};

/// `size` bytes of the file, or the news that it ends too soon.
pub fn bytes<'a>(file: &'a [u8], offset: u64, size: u64, what: &'static str) -> Result<&'a [u8], Error> {
    within(file, offset, size).ok_or(Error::Truncated {
        what,
        needed: offset.saturating_add(size),
        size: file.len() as u64,
    })
}

/// `count` records from the file.
pub fn records<'a, T>(file: &'a [u8], offset: u64, count: u16, what: &'static str) -> Result<&'a [T], Error>
where
    T: FromBytes + Immutable + Unaligned,
{
    bytes(file, offset, u64::from(count) * size_of::<T>() as u64, what).map(whole_records)
}

/// As many records as the bytes hold.
pub fn whole_records<T: FromBytes + Immutable + Unaligned>(bytes: &[u8]) -> &[T] {
    <[T]>::ref_from_prefix(bytes).map_or(&[], |(records, _)| records)
}

/// A part of `bytes`, if all of it is there.
pub fn within(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?)
}

/// The text at `offset` in a string table.
pub fn string(table: &[u8], offset: u64) -> Result<&str, Error> {
    /// Bounds the work when every name points into one endless string.
    const LONGEST: usize = 0x4000;
    let rest = table.get(offset as usize..).unwrap_or_default();
    std::ffi::CStr::from_bytes_until_nul(&rest[..rest.len().min(LONGEST)])
        .ok()
        .and_then(|text| text.to_str().ok())
        .ok_or_else(|| crate::error::damaged!("the string table has no name at offset {offset:#x}"))
}
