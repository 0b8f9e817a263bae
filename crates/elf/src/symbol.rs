//! Dynamic symbols. A name reads `NID#library#module`, where the last two are ids in base64.

use std::collections::HashMap;

use setebos_abi::Nid;

use crate::dynamic::{Declarations, Dynamic};
use crate::error::Error;
use crate::module::Vaddr;
use crate::raw::{self, Sym};

const UNDEFINED: u16 = 0;

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// Code.
    Function,
    /// Data.
    Object,
    /// A thread-local variable. Its value is an offset into the module's block.
    Tls,
    /// The file does not say.
    Unknown,
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Only its own module.
    Local,
    /// Every module.
    Global,
    /// Every module. As an import, it is null when nobody provides it.
    Weak,
}

/// An import, an export or a local symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// The name as it is stored.
    pub name: &'a str,
    /// The NID in the name or, for a name stored in plain text, the NID of it.
    pub nid: Nid,
    /// The library's name, if the symbol has a library id that the module declares.
    pub library: Option<&'a str>,
    /// The module's name, likewise.
    pub module: Option<&'a str>,
    /// What it names.
    pub kind: SymbolKind,
    /// Who can see it.
    pub binding: Binding,
    /// Where it is, if this module defines it.
    pub value: Option<Vaddr>,
    /// Its size in bytes, or 0.
    pub size: u64,
}

impl Symbol<'_> {
    /// Whether another module must provide it.
    pub fn is_import(&self) -> bool {
        self.value.is_none() && self.binding != Binding::Local
    }

    /// Whether other modules may use it.
    pub fn is_export(&self) -> bool {
        self.value.is_some() && self.binding != Binding::Local
    }
}

pub fn read<'a>(dynamic: &Dynamic<'a>, declared: &Declarations<'a>) -> Result<Vec<Symbol<'a>>, Error> {
    let libraries = declared.exported_libraries.iter().chain(&declared.imported_libraries);
    let libraries: HashMap<_, _> = libraries.map(|library| (library.id, library.name)).collect();
    let modules = declared.name.iter().chain(&declared.needed_modules);
    let modules: HashMap<_, _> = modules.map(|module| (module.id, module.name)).collect();

    let symbol = |symbol: &Sym| {
        let name = raw::string(dynamic.strings, symbol.name.into())?;
        let (nid, library, module) = match split_name(name) {
            Some((nid, library, module)) => (nid, libraries.get(&library).copied(), modules.get(&module).copied()),
            None => (Nid::of(name), None, None),
        };
        let kind = match symbol.info & 0xf {
            1 => SymbolKind::Object,
            2 => SymbolKind::Function,
            6 => SymbolKind::Tls,
            _ => SymbolKind::Unknown,
        };
        let binding = match symbol.info >> 4 {
            0 => Binding::Local,
            2 => Binding::Weak,
            _ => Binding::Global,
        };
        let value = (symbol.section != UNDEFINED).then_some(Vaddr(symbol.value));
        Ok(Symbol { name, nid, library, module, kind, binding, value, size: symbol.size })
    };
    dynamic.symbols()?.iter().map(symbol).collect()
}

fn split_name(name: &str) -> Option<(Nid, u16, u16)> {
    let (nid, ids) = name.split_once('#')?;
    let (library, module) = ids.split_once('#')?;
    Some((nid.parse().ok()?, decode_id(library)?, decode_id(module)?))
}

pub fn join_name(nid: Nid, library: u16, module: u16) -> String {
    format!("{nid}#{}#{}", encode_id(library), encode_id(module))
}

fn decode_id(digits: &str) -> Option<u16> {
    let value = |digit| Nid::ALPHABET.iter().position(|&known| known == digit);
    let id = digits.bytes().try_fold(0_u16, |id, digit| id.checked_mul(64)?.checked_add(value(digit)? as u16));
    id.filter(|_| !digits.is_empty())
}

fn encode_id(id: u16) -> String {
    let places = (id.max(1).ilog2() / 6 + 1) as usize;
    (0..places).rev().map(|place| char::from(Nid::ALPHABET[usize::from(id) >> (6 * place) & 63])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_take_one_to_three_digits() {
        for (id, digits) in [(0, "A"), (63, "-"), (64, "BA"), (4096, "BAA"), (u16::MAX, "P--")] {
            assert_eq!(encode_id(id), digits);
            assert_eq!(decode_id(digits), Some(id));
        }
        assert_eq!([decode_id(""), decode_id("QAA"), decode_id("?")], [None; 3]);
    }
}
