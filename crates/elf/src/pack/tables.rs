//! Writes a packed module's strings, symbols, relocations, hash table and dynamic section.

use setebos_abi::Nid;
use zerocopy::IntoBytes;

use super::{Options, system};
use crate::dynamic::Dynamic;
use crate::error::Error;
use crate::module::Kind;
use crate::raw::{self, Dyn, Rela, Sym, dt};
use crate::symbol::join_name;

const FUNCTION: u8 = 2;
const OBJECT: u8 = 1;
const JUMP_SLOT: u32 = 7;

/// The tags whose values stay true, since no segment moves.
const KEPT: [u64; 8] = [
    dt::INIT,
    dt::FINI,
    dt::PREINIT_ARRAY,
    dt::PREINIT_ARRAYSZ,
    dt::INIT_ARRAY,
    dt::INIT_ARRAYSZ,
    dt::FINI_ARRAY,
    dt::FINI_ARRAYSZ,
];

pub struct Tables {
    pub bytes: Vec<u8>,
    /// Where the dynamic section starts. It comes last.
    pub dynamic_offset: u64,
}

struct Strings(Vec<u8>);

impl Strings {
    fn add(&mut self, text: &str) -> u32 {
        let offset = self.0.len() as u32;
        self.0.extend(text.bytes().chain([0]));
        offset
    }
}

/// Names that get ids from 1 in order of first use. The module's own have id 0.
#[derive(Default)]
struct Ids<'a>(Vec<&'a str>);

impl<'a> Ids<'a> {
    fn of(&mut self, name: &'a str) -> u16 {
        if !self.0.contains(&name) {
            self.0.push(name);
        }
        self.0.iter().position(|&known| known == name).map_or(0, |index| index as u16 + 1)
    }
}

/// `start` is the address or offset at which the tables will lie.
pub fn write(input: &Dynamic, symbols: &[Sym], kind: Kind, options: &Options, start: u64) -> Result<Tables, Error> {
    let [general, plt] = input.relocations()?;
    let mut strings = Strings(vec![0]);
    let (mut libraries, mut modules) = (Ids::default(), Ids::default());
    let mut symbols = symbols.to_vec();
    let mut hashes = vec![0; symbols.len()];
    let mut has_exports = false;

    for (index, symbol) in symbols.iter_mut().enumerate().skip(1) {
        let name = raw::string(input.strings, symbol.name.into())?;
        let (name, named_library) = name.split_once('#').map_or((name, None), |(name, library)| (name, Some(library)));
        let nid = name.strip_prefix("__nid_").and_then(|digits| digits.parse().ok()).unwrap_or_else(|| Nid::of(name));
        let name = if symbol.section == 0 {
            let provider = || options.providers.iter().find(|provider| provider.exports.contains(&nid));
            let library = named_library.or_else(|| Some(&provider()?.name)).unwrap_or_else(|| system::library(name));
            // With no stub library to link against, the linker could not learn an import's type.
            if symbol.info & 0xf == 0 {
                let is_call = |slot: &Rela| slot.kind == JUMP_SLOT && slot.symbol as usize == index;
                symbol.info |= if plt.iter().any(is_call) { FUNCTION } else { OBJECT };
            }
            join_name(nid, libraries.of(library), modules.of(system::module(library)))
        } else {
            has_exports = true;
            join_name(nid, 0, 0)
        };
        hashes[index] = elf_hash(&name);
        symbol.name = strings.add(&name);
    }

    let tags = options.layout.tags();
    let mut entries = Vec::new();
    let mut declare = |tag, id: u16, version: u16, name: &str| {
        let value = u64::from(id) << 48 | u64::from(version) << 32 | u64::from(strings.add(name));
        entries.push(Dyn { tag, value });
    };
    for (id, module) in (1..).zip(modules.0) {
        declare(dt::NEEDED, 0, 0, &format!("{module}.prx"));
        declare(tags.needed_module, id, 0x101, module);
    }
    for (id, library) in (1..).zip(libraries.0) {
        declare(tags.imported_library, id, 1, library);
    }
    let file_name = if kind == Kind::Library { format!("{}.prx", options.name) } else { "eboot.bin".into() };
    declare(tags.file_name, 0, 0, &file_name);
    declare(tags.module, 0, 0x101, &options.name);
    if has_exports {
        declare(tags.exported_library, 0, 1, &options.name);
    }

    let mut bytes = Vec::new();
    let hash_table = hash_table(&hashes);
    for (tag, size_tag, table) in [
        (tags.strtab, tags.strsz, &strings.0[..]),
        (tags.symtab, dt::SCE_SYMTABSZ, symbols.as_bytes()),
        (tags.jmprel, tags.pltrelsz, plt.as_bytes()),
        (tags.rela, tags.relasz, general.as_bytes()),
        (tags.hash, dt::SCE_HASHSZ, hash_table.as_bytes()),
    ] {
        entries.push(Dyn { tag, value: start + bytes.len() as u64 });
        entries.push(Dyn { tag: size_tag, value: table.len() as u64 });
        bytes.extend(table);
        bytes.resize(bytes.len().next_multiple_of(16), 0);
    }
    entries.extend(KEPT.into_iter().filter_map(|tag| Some(Dyn { tag, value: input.get(tag)? })));
    entries.extend(input.either(|tags| tags.pltgot).map(|value| Dyn { tag: tags.pltgot, value }));
    let fixed = [(tags.syment, 24), (tags.relaent, 24), (tags.pltrel, dt::RELA), (dt::NULL, 0)];
    entries.extend(fixed.map(|(tag, value)| Dyn { tag, value }));

    let dynamic_offset = bytes.len() as u64;
    bytes.extend(entries.as_bytes());
    Ok(Tables { bytes, dynamic_offset })
}

/// A System V hash table: the two counts, the buckets, the chains.
fn hash_table(hashes: &[u32]) -> Vec<u32> {
    let buckets = hashes.len().max(1);
    let mut table = vec![0; 2 + buckets + hashes.len()];
    table[..2].copy_from_slice(&[buckets as u32, hashes.len() as u32]);
    for (index, &hash) in hashes.iter().enumerate().skip(1) {
        table[2 + buckets + index] = std::mem::replace(&mut table[2 + hash as usize % buckets], index as u32);
    }
    table
}

fn elf_hash(name: &str) -> u32 {
    name.bytes().fold(0_u32, |hash, byte| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
    })
}
