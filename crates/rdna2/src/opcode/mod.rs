//! The opcode table. Each row holds an opcode's number, name, operands and meaning.

mod compare;
mod float;
mod image;
mod integer;
mod memory;
mod scalar;
mod vector;

use std::fmt;
use std::sync::LazyLock;

pub use image::{ImageForm, ImageOpcode};
pub use memory::{DataShare, ScalarMemory, Transfer};
pub use scalar::ScalarForm;
pub use vector::{Relative, VectorForm};

pub(crate) use memory::takes_two_operands;

use crate::execute::Operands;
use crate::micro::Val;

/// An encoding family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names are the manual's")]
pub enum Family {
    Sop2,
    Sopk,
    Sop1,
    Sopc,
    Sopp,
    Smem,
    Vop2,
    Vop1,
    Vopc,
    Vop3,
    Vop3p,
    Vintrp,
    Ds,
    Mubuf,
    Mtbuf,
    Mimg,
    Flat,
    Scratch,
    Global,
    Exp,
}

/// One row of the table.
pub struct Opcode {
    /// The family of its shortest encoding.
    pub family: Family,
    /// Its number in that family.
    pub number: u16,
    /// Its mnemonic.
    pub name: String,
    /// Its operands and what it does.
    pub meaning: Meaning,
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Computes an ALU opcode's result.
pub type Compute = for<'m> fn(&Operands<'m>) -> Val<'m>;

/// An opcode's operands and what it does.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// A scalar ALU or program-control opcode.
    Scalar(ScalarForm, Signature, Compute),
    /// A vector ALU opcode.
    Vector(VectorForm, Signature, Compute),
    /// An SMEM opcode.
    ScalarMemory(ScalarMemory),
    /// A DS opcode.
    DataShare(DataShare),
    /// A buffer, flat, scratch or global opcode.
    Transfer(Transfer),
    /// An MIMG opcode.
    Image(ImageOpcode),
    /// `exp`.
    Export,
}

/// The type of an ALU operand, and its letter in a row's signature.
///
/// A [`Compute`] sees 16-bit integers extended to 32 bits and halves as singles; its result is narrowed again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `s`
    U16,
    /// `t`
    I16,
    /// `h`
    F16,
    /// `r`: a half, left as its bits.
    RawF16,
    /// `i`
    B32,
    /// `f`
    F32,
    /// `l`
    B64,
    /// `m`: as `l`, but a literal is sign-extended.
    I64,
    /// `d`
    F64,
    /// `q`
    B128,
}

impl Kind {
    /// How many registers it takes.
    pub fn dwords(self) -> u32 {
        match self {
            Self::B64 | Self::I64 | Self::F64 => 2,
            Self::B128 => 4,
            _ => 1,
        }
    }

    /// Whether it takes `abs` and `neg`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::RawF16 | Self::F32 | Self::F64)
    }

    /// Whether it is half a register.
    pub fn is_16_bit(self) -> bool {
        matches!(self, Self::U16 | Self::I16 | Self::F16 | Self::RawF16)
    }
}

/// The operands of an ALU opcode, written in a row as `result=sources`.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// What it writes to its destination.
    pub result: Option<Kind>,
    /// Its sources.
    pub sources: [Option<Kind>; 3],
}

impl Signature {
    fn parse(text: &str) -> Self {
        use Kind::*;
        let kinds = [U16, I16, F16, RawF16, B32, F32, B64, I64, F64, B128];
        let kind = |letter: char| "sthriflmdq".find(letter).map(|index| kinds[index]);
        let (result, sources) = text.split_once('=').expect("a signature has an equals sign");
        Self {
            result: result.chars().next().and_then(kind),
            sources: [0, 1, 2].map(|index| sources.chars().nth(index).and_then(kind)),
        }
    }

    /// The sources, with their positions.
    pub fn each_source(&self) -> impl Iterator<Item = (usize, Kind)> {
        self.sources.into_iter().flatten().enumerate()
    }
}

/// Collects rows.
struct Rows {
    family: Family,
    rows: Vec<Opcode>,
}

impl Rows {
    fn add(&mut self, number: u16, name: impl Into<String>, meaning: Meaning) {
        self.rows.push(Opcode { family: self.family, number, name: name.into(), meaning });
    }
}

/// The [`Compute`] of a row whose form is its whole meaning.
const BY_FORM: Compute = |x| x.a;

const SLOTS: usize = 1024;

struct Table {
    rows: Vec<Opcode>,
    slots: Vec<u16>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut rows = Rows { family: Family::Exp, rows: Vec::new() };
    rows.add(0, "exp", Meaning::Export);
    for part in [scalar::rows, vector::rows, integer::rows, float::rows, compare::rows, memory::rows, image::rows] {
        part(&mut rows);
    }
    let mut rows = rows.rows;
    rows.sort_by_key(|row| (row.family, row.number));
    let mut slots = vec![u16::MAX; SLOTS * (Family::Exp as usize + 1)];
    for (index, row) in (0..).zip(&rows) {
        for (family, number) in row.encodings() {
            slots[family as usize * SLOTS + usize::from(number)] = index;
        }
    }
    Table { rows, slots }
});

impl Opcode {
    /// Every opcode, by family and number.
    pub fn all() -> &'static [Opcode] {
        &TABLE.rows
    }

    /// The opcode in a slot.
    pub fn find(family: Family, number: u32) -> Option<&'static Opcode> {
        let table = &*TABLE;
        table.rows.get(usize::from(table.slots[family as usize * SLOTS + number as usize % SLOTS]))
    }

    /// Its slots: its own, and the long form in VOP3 if it has one.
    pub fn encodings(&self) -> impl Iterator<Item = (Family, u16)> {
        let base = match self.family {
            Family::Vopc => Some(0),
            Family::Vop2 => Some(0x100),
            Family::Vop1 => Some(0x180),
            Family::Vintrp => Some(0x200),
            _ => None,
        };
        let long = base.filter(|_| matches!(self.meaning, Meaning::Vector(form, ..) if form.has_long_encoding()));
        std::iter::once((self.family, self.number)).chain(long.map(|base| (Family::Vop3, base + self.number)))
    }

    /// Whether only a trap handler, a debugger or the kernel driver can use it.
    pub fn is_privileged(&self) -> bool {
        matches!(self.meaning, Meaning::Scalar(ScalarForm::Privileged, ..) | Meaning::DataShare(DataShare::WaveSync(_)))
    }
}
