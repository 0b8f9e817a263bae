//! A decoded instruction. Fields keep the manual's names.
#![allow(missing_docs, reason = "the fields are the manual's")]

use crate::micro::Register;
use crate::opcode::{Family, Meaning, Opcode, ScalarForm};

/// A decoded instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// Its row of the table.
    pub opcode: &'static Opcode,
    /// The family that it is encoded in.
    pub family: Family,
    /// Its length.
    pub dwords: u8,
    /// Whether it belongs to a wave of 64 lanes, where a mask takes two registers.
    pub wave64: bool,
    /// Its literal, or zero.
    pub literal: u32,
    /// Its operands and modifiers.
    pub fields: Fields,
}

/// An operand's number: a scalar register below 128, a vector register from 256, a constant between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand(pub u16);

impl Operand {
    pub const VCC: Self = Self(Register::VCC_LO.0);
    pub const NULL: Self = Self(Register::NULL.0);
    pub const LITERAL: Self = Self(255);

    pub(crate) fn vector(number: u32) -> Self {
        Self(256 + number as u16)
    }

    /// The register that it names, if it names one.
    pub fn register(self) -> Option<Register> {
        (!(128..256).contains(&self.0)).then_some(Register(self.0))
    }

    /// The value of an inline integer.
    pub fn integer(self) -> Option<i32> {
        match i32::from(self.0) {
            code @ 128..=192 => Some(code - 128),
            code @ 193..=208 => Some(192 - code),
            _ => None,
        }
    }

    /// The value of an inline float.
    pub fn float(self) -> Option<f64> {
        const INVERSE_TAU: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);
        [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, INVERSE_TAU].get(usize::from(self.0).checked_sub(240)?).copied()
    }

    pub(crate) fn is_reserved(self) -> bool {
        matches!(self.0, 209..=234 | 249 | 250)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Fields {
    Scalar(ScalarFields),
    ScalarMemory(ScalarMemoryFields),
    Vector(VectorFields),
    DataShare(DataShareFields),
    Buffer(BufferFields),
    Image(ImageFields),
    Flat(FlatFields),
    Export(ExportFields),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ScalarFields {
    pub dst: Operand,
    pub src: [Operand; 2],
    pub immediate: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct ScalarMemoryFields {
    pub data: Operand,
    pub base: Operand,
    pub soffset: Operand,
    pub offset: i32,
    pub glc: bool,
    pub dlc: bool,
}

/// The fields of every vector ALU encoding. Modifiers have one bit for each source.
#[derive(Clone, Copy, Debug, Default)]
pub struct VectorFields {
    pub dst: Operand,
    /// Where a comparison or carry goes.
    pub mask_dst: Operand,
    /// For interpolation, the first holds the attribute, its channel from bit 6, and which half in bit 8.
    pub src: [Operand; 3],
    /// In VOP3P this is `NEG_HI`.
    pub abs: u8,
    pub neg: u8,
    /// Bit 3 is for the destination.
    pub op_sel: u8,
    pub op_sel_hi: u8,
    pub omod: u8,
    pub clamp: bool,
    pub extension: Extension,
}

/// The extra dword of VOP1, VOP2 and VOPC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    None,
    Sdwa {
        src_sel: [u8; 2],
        sext: u8,
        dst_sel: u8,
        dst_unused: u8,
    },
    Dpp16 {
        control: u16,
        row_mask: u8,
        bank_mask: u8,
        bound_ctrl: bool,
        fetch_inactive: bool,
    },
    Dpp8 {
        selects: u32,
        fetch_inactive: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct DataShareFields {
    pub dst: Operand,
    pub address: Operand,
    pub data: [Operand; 2],
    /// Both offsets, the first in the low byte.
    pub offset: u16,
    pub gds: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct BufferFields {
    pub data: Operand,
    pub address: Operand,
    pub resource: Operand,
    pub soffset: Operand,
    pub offset: u16,
    /// Only MTBUF has one.
    pub format: Option<u8>,
    pub offen: bool,
    pub idxen: bool,
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    pub lds: bool,
    pub tfe: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ImageFields {
    pub data: Operand,
    /// The vector register of each address, whether they were listed or follow each other.
    pub addresses: [u8; 13],
    /// Whether they were listed.
    pub nsa: bool,
    pub resource: Operand,
    pub sampler: Operand,
    pub dmask: u8,
    pub dim: u8,
    pub unorm: bool,
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    pub r128: bool,
    pub a16: bool,
    pub d16: bool,
    pub tfe: bool,
    pub lwe: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct FlatFields {
    pub dst: Operand,
    /// Scratch with a scalar address has none.
    pub address: Option<Operand>,
    pub data: Operand,
    pub saddr: Option<Operand>,
    pub offset: i32,
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    pub lds: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ExportFields {
    pub export: crate::micro::Export,
    pub src: [Operand; 4],
    pub done: bool,
}

/// Where control goes after an instruction. Distances are in bytes from the next instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Next,
    Jump(i32),
    /// It jumps or goes on.
    Branch(i32),
    Call(i32),
    /// To the address in a register pair.
    Indirect {
        target: Operand,
        call: bool,
    },
    End,
}

impl Instruction {
    /// Its length in bytes.
    pub fn bytes(&self) -> u64 {
        4 * u64::from(self.dwords)
    }

    /// The bits of MODE that it writes.
    pub fn mode_bits(&self) -> u32 {
        match (&self.opcode.meaning, &self.fields) {
            (&Meaning::Scalar(ScalarForm::SetMode(first), ..), _) => 15 << first,
            (Meaning::Scalar(ScalarForm::SetRegister { .. }, ..), Fields::Scalar(fields)) => {
                let (register, first, count) = crate::execute::hardware_field(fields.immediate);
                if register == 1 { u32::MAX >> (32 - count) << first } else { 0 }
            }
            _ => 0,
        }
    }

    /// Where control goes after it.
    pub fn control(&self) -> Control {
        let (Meaning::Scalar(form, signature, _), Fields::Scalar(fields)) = (&self.opcode.meaning, &self.fields) else {
            return Control::Next;
        };
        let distance = 4 * i32::from(fields.immediate as i16);
        match form {
            ScalarForm::Jump => Control::Jump(distance),
            ScalarForm::Branch => Control::Branch(distance),
            ScalarForm::Call => Control::Call(distance),
            ScalarForm::Indirect => Control::Indirect { target: fields.src[0], call: signature.result.is_some() },
            ScalarForm::End => Control::End,
            _ => Control::Next,
        }
    }
}
