//! Relocations. Each one writes eight bytes.

use crate::error::{Error, damaged};
use crate::module::{Segment, Vaddr, is_mapped};
use crate::raw::Rela;

const NONE: u32 = 0;

/// What a relocation writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// `R_X86_64_RELATIVE`: the load bias plus the addend.
    Relative,
    /// `R_X86_64_64`: the symbol's address plus the addend.
    Absolute,
    /// `R_X86_64_GLOB_DAT`: the symbol's address.
    GlobalData,
    /// `R_X86_64_JUMP_SLOT`: the function's address.
    JumpSlot,
    /// `R_X86_64_DTPMOD64`: the TLS id of the module that defines the symbol.
    TlsModule,
    /// `R_X86_64_DTPOFF64`: the symbol's offset in its module's block, plus the addend.
    TlsOffset,
    /// `R_X86_64_TPOFF64`: the symbol's offset from the thread pointer, plus the addend.
    ThreadOffset,
}

/// A word for the linker to fill in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where to write. It need not be aligned.
    pub target: Vaddr,
    /// What to write.
    pub kind: RelocationKind,
    /// An index into [`Module::symbols`](crate::Module::symbols). With none, the TLS kinds mean the module itself.
    pub symbol: Option<usize>,
    /// See [`RelocationKind`].
    pub addend: i64,
}

impl Relocation {
    #[inline]
    pub(crate) fn decode(raw: &Rela) -> Option<Self> {
        let kind = match raw.kind {
            1 => RelocationKind::Absolute,
            6 => RelocationKind::GlobalData,
            7 => RelocationKind::JumpSlot,
            8 => RelocationKind::Relative,
            16 => RelocationKind::TlsModule,
            17 => RelocationKind::TlsOffset,
            18 => RelocationKind::ThreadOffset,
            _ => return None,
        };
        let symbol = (raw.symbol != 0).then_some(raw.symbol as usize);
        Some(Self { target: Vaddr(raw.offset), kind, symbol, addend: raw.addend })
    }
}

pub fn check<'a>(all: impl Iterator<Item = &'a Rela>, segments: &[Segment], symbols: usize) -> Result<(), Error> {
    for raw in all.filter(|raw| raw.kind != NONE) {
        let Some(Relocation { target, symbol, .. }) = Relocation::decode(raw) else {
            return Err(damaged!("the relocation at {:#x} has the unknown type {}", { raw.offset }, { raw.kind }));
        };
        if !is_mapped(segments, target, 8) {
            return Err(damaged!("the relocation at {target} is outside every segment"));
        }
        if symbol.is_some_and(|index| index >= symbols) {
            return Err(damaged!("the relocation at {target} names a symbol that does not exist"));
        }
    }
    Ok(())
}
