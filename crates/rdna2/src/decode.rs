//! The decoder. Fields that an opcode does not use are ignored, as the hardware ignores them.

use std::fmt;

use crate::instruction::*;
use crate::micro::Export;
use crate::opcode::{Family, Meaning, Opcode, ScalarForm, VectorForm};

/// The length of the longest instruction.
pub const MAX_INSTRUCTION_DWORDS: usize = 5;

/// Why some words are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeFault {
    /// The code ends inside it.
    #[error("the code ends inside an instruction")]
    Truncated,
    /// No family starts with those bits.
    #[error("unknown encoding")]
    Encoding,
    /// The slot is empty.
    #[error("unknown {0:?} opcode {1}")]
    Opcode(Family, u32),
    /// An operand or modifier has a reserved value.
    #[error("reserved operand")]
    Operand,
}

/// Words that are no instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct DecodeError {
    /// What is wrong.
    pub fault: DecodeFault,
    /// The first words, two at most.
    pub words: Vec<u32>,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in words {:08x?}", self.fault, self.words)
    }
}

/// Decodes the instruction at the start of `words`.
pub fn decode(words: &[u32], wave64: bool) -> Result<Instruction, DecodeError> {
    let mut reader = Reader { words, used: 0 };
    reader.instruction(wave64).map_err(|fault| DecodeError { fault, words: words[..words.len().min(2)].to_vec() })
}

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn bits(self, first: u32, count: u32) -> u32 {
        self.0 >> first & ((1 << count) - 1)
    }

    fn small(self, first: u32, count: u32) -> u8 {
        self.bits(first, count) as u8
    }

    fn signed(self, count: u32) -> i32 {
        (self.0 << (32 - count)) as i32 >> (32 - count)
    }

    fn bit(self, number: u32) -> bool {
        self.bits(number, 1) != 0
    }

    fn operand(self, first: u32, count: u32) -> Operand {
        Operand(self.bits(first, count) as u16)
    }

    fn vector(self, first: u32) -> Operand {
        Operand::vector(self.bits(first, 8))
    }

    /// Four or eight scalar registers, named by a quarter of the first one's number.
    fn descriptor(self, first: u32) -> Operand {
        Operand(4 * self.bits(first, 5) as u16)
    }
}

struct Reader<'a> {
    words: &'a [u32],
    used: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Result<Word, DecodeFault> {
        self.used += 1;
        self.words.get(self.used - 1).map(|&word| Word(word)).ok_or(DecodeFault::Truncated)
    }

    fn instruction(&mut self, wave64: bool) -> Result<Instruction, DecodeFault> {
        use Family::*;
        let first = self.next()?;
        let (family, number) = classify(first)?;
        let short = matches!(family, Sop2 | Sopk | Sop1 | Sopc | Sopp | Vop2 | Vop1 | Vopc | Vintrp);
        let second = if short { Word(0) } else { self.next()? };
        let number = if family == Mtbuf { number | second.bits(21, 1) << 3 } else { number };
        let opcode = Opcode::find(family, number).ok_or(DecodeFault::Opcode(family, number))?;

        let mut sources = [Operand::NULL; 3];
        let fields = match opcode.meaning {
            Meaning::Scalar(form, signature, _) => {
                let src = [first.operand(0, 8), first.operand(8, 8)];
                signature.each_source().for_each(|(index, _)| sources[index] = src[index]);
                if form == (ScalarForm::SetRegister { literal: true }) {
                    sources[0] = Operand::LITERAL;
                }
                Fields::Scalar(ScalarFields { dst: first.operand(16, 7), src, immediate: first.0 as u16 })
            }
            Meaning::Vector(form, signature, _) => {
                let mut fields = match family {
                    Vop3 | Vop3p => long_vector(family, form, first, second),
                    Vintrp => interpolation(form, first),
                    _ => self.short_vector(family, form, first)?,
                };
                if matches!(form, VectorForm::ReadFirstLane | VectorForm::ReadLane) {
                    fields.dst.0 &= 127;
                }
                let skip = if let VectorForm::Interpolate(step) = form { 1 + usize::from(step == 2) } else { 0 };
                signature.each_source().skip(skip).for_each(|(index, _)| sources[index] = fields.src[index]);
                if form.reads_mask() {
                    sources[2] = fields.src[2];
                }
                Fields::Vector(fields)
            }
            Meaning::ScalarMemory(_) => scalar_memory(first, second),
            Meaning::DataShare(_) => data_share(first, second),
            Meaning::Transfer(_) if matches!(family, Mubuf | Mtbuf) => buffer(family, first, second)?,
            Meaning::Transfer(_) => flat(family, first, second),
            Meaning::Image(_) => self.image(first, second)?,
            Meaning::Export => export(first, second),
        };
        if sources.iter().any(|source| source.is_reserved()) {
            return Err(DecodeFault::Operand);
        }
        let literal = if sources.contains(&Operand::LITERAL) { self.next()?.0 } else { 0 };
        Ok(Instruction { opcode, family, dwords: self.used as u8, wave64, literal, fields })
    }

    fn short_vector(&mut self, family: Family, form: VectorForm, word: Word) -> Result<VectorFields, DecodeFault> {
        let mut fields = VectorFields {
            dst: word.vector(17),
            mask_dst: Operand::VCC,
            src: [word.operand(0, 9), word.vector(9), Operand::VCC],
            op_sel_hi: 7,
            ..VectorFields::default()
        };
        match (form, fields.src[0].0) {
            (VectorForm::Literal(1), _) => fields.src = [fields.src[0], Operand::LITERAL, fields.src[1]],
            (VectorForm::Literal(_), _) => fields.src[2] = Operand::LITERAL,
            (VectorForm::Nop | VectorForm::ReadFirstLane | VectorForm::Swap(_), _) => {}
            (_, 249) => sdwa(family, self.next()?, &mut fields)?,
            (_, 250) => dpp16(self.next()?, &mut fields)?,
            (_, code @ (233 | 234)) => {
                let word = self.next()?;
                fields.src[0] = word.vector(0);
                fields.extension = Extension::Dpp8 { selects: word.0 >> 8, fetch_inactive: code == 234 };
            }
            _ => {}
        }
        Ok(fields)
    }

    fn image(&mut self, first: Word, second: Word) -> Result<Fields, DecodeFault> {
        let mut addresses = std::array::from_fn(|index| second.small(0, 8).wrapping_add(index as u8));
        for listed in addresses[1..].chunks_mut(4).take(first.bits(1, 2) as usize) {
            listed.copy_from_slice(&self.next()?.0.to_le_bytes());
        }
        Ok(Fields::Image(ImageFields {
            data: second.vector(8),
            addresses,
            nsa: first.bits(1, 2) != 0,
            resource: second.descriptor(16),
            sampler: second.descriptor(21),
            dmask: first.small(8, 4),
            dim: first.small(3, 3),
            unorm: first.bit(12),
            glc: first.bit(13),
            slc: first.bit(25),
            dlc: first.bit(7),
            r128: first.bit(15),
            a16: second.bit(30),
            d16: second.bit(31),
            tfe: first.bit(16),
            lwe: first.bit(17),
        }))
    }
}

fn classify(word: Word) -> Result<(Family, u32), DecodeFault> {
    use Family::*;
    Ok(match word.0 >> 23 {
        0x000..=0x0f7 => (Vop2, word.bits(25, 6)),
        0x0f8..=0x0fb => (Vopc, word.bits(17, 8)),
        0x0fc..=0x0ff => (Vop1, word.bits(9, 8)),
        0x100..=0x15f => (Sop2, word.bits(23, 7)),
        0x160..=0x17c => (Sopk, word.bits(23, 5)),
        0x17d => (Sop1, word.bits(8, 8)),
        0x17e => (Sopc, word.bits(16, 7)),
        0x17f => (Sopp, word.bits(16, 7)),
        _ => match word.0 >> 26 {
            0x32 => (Vintrp, word.bits(16, 2)),
            0x33 => (Vop3p, word.bits(16, 7)),
            0x35 => (Vop3, word.bits(16, 10)),
            0x36 => (Ds, word.bits(18, 8)),
            0x37 if word.bits(14, 2) < 3 => ([Flat, Scratch, Global][word.bits(14, 2) as usize], word.bits(18, 7)),
            0x38 => (Mubuf, word.bits(18, 8)),
            0x3a => (Mtbuf, word.bits(16, 3)),
            0x3c => (Mimg, word.bits(18, 7) | word.bits(0, 1) << 7),
            0x3d => (Smem, word.bits(18, 8)),
            0x3e => (Exp, 0),
            _ => return Err(DecodeFault::Encoding),
        },
    })
}

fn long_vector(family: Family, form: VectorForm, first: Word, second: Word) -> VectorFields {
    let mut fields = VectorFields {
        dst: first.vector(0),
        mask_dst: first.operand(0, 7),
        src: [0, 9, 18].map(|at| second.operand(at, 9)),
        neg: second.small(29, 3),
        clamp: first.bit(15),
        ..VectorFields::default()
    };
    if family == Family::Vop3p {
        (fields.abs, fields.op_sel) = (first.small(8, 3), first.small(11, 3));
        fields.op_sel_hi = second.small(27, 2) | first.small(14, 1) << 2;
        return fields;
    }
    fields.omod = second.small(27, 2);
    if form.writes_mask() {
        fields.mask_dst = first.operand(8, 7);
    } else {
        (fields.abs, fields.op_sel) = (first.small(8, 3), first.small(11, 4));
    }
    fields
}

fn interpolation(form: VectorForm, word: Word) -> VectorFields {
    let attribute = Operand((word.bits(10, 6) | word.bits(8, 2) << 6) as u16);
    let source = if form == VectorForm::Interpolate(2) { word.operand(0, 8) } else { word.vector(0) };
    VectorFields { dst: word.vector(18), src: [attribute, source, Operand::NULL], ..VectorFields::default() }
}

fn sdwa(family: Family, word: Word, fields: &mut VectorFields) -> Result<(), DecodeFault> {
    let pair = |bit| word.small(bit, 1) | word.small(bit + 8, 1) << 1;
    fields.src[0] = word.vector(0);
    for (source, scalar) in fields.src.iter_mut().zip([word.bit(23), word.bit(31)]) {
        source.0 -= 256 * u16::from(scalar);
    }
    (fields.neg, fields.abs) = (pair(20), pair(21));
    let (mut dst_sel, mut dst_unused) = (6, 0);
    if family != Family::Vopc {
        (dst_sel, dst_unused) = (word.small(8, 3), word.small(11, 2));
        (fields.clamp, fields.omod) = (word.bit(13), word.small(14, 2));
    } else if word.bit(15) {
        fields.mask_dst = word.operand(8, 7);
    }
    let src_sel = [word.small(16, 3), if family == Family::Vop1 { 6 } else { word.small(24, 3) }];
    fields.extension = Extension::Sdwa { src_sel, sext: pair(19), dst_sel, dst_unused };
    let literal = fields.src[..if family == Family::Vop1 { 1 } else { 2 }].contains(&Operand::LITERAL);
    if literal || src_sel.contains(&7) || dst_sel == 7 || dst_unused == 3 { Err(DecodeFault::Operand) } else { Ok(()) }
}

fn dpp16(word: Word, fields: &mut VectorFields) -> Result<(), DecodeFault> {
    let control = word.bits(8, 9) as u16;
    fields.src[0] = word.vector(0);
    fields.neg = word.small(20, 1) | word.small(22, 1) << 1;
    fields.abs = word.small(21, 1) | word.small(23, 1) << 1;
    fields.extension = Extension::Dpp16 {
        control,
        row_mask: word.small(28, 4),
        bank_mask: word.small(24, 4),
        bound_ctrl: word.bit(19),
        fetch_inactive: word.bit(18),
    };
    if matches!(control, 0..=0x12f | 0x140 | 0x141 | 0x150..=0x16f) { Ok(()) } else { Err(DecodeFault::Operand) }
}

fn scalar_memory(first: Word, second: Word) -> Fields {
    Fields::ScalarMemory(ScalarMemoryFields {
        data: first.operand(6, 7),
        base: Operand(2 * first.bits(0, 6) as u16),
        soffset: second.operand(25, 7),
        offset: second.signed(21),
        glc: first.bit(16),
        dlc: first.bit(14),
    })
}

fn data_share(first: Word, second: Word) -> Fields {
    Fields::DataShare(DataShareFields {
        dst: second.vector(24),
        address: second.vector(0),
        data: [second.vector(8), second.vector(16)],
        offset: first.0 as u16,
        gds: first.bit(17),
    })
}

fn buffer(family: Family, first: Word, second: Word) -> Result<Fields, DecodeFault> {
    let soffset = second.operand(24, 8);
    if soffset.is_reserved() || soffset == Operand::LITERAL {
        return Err(DecodeFault::Operand);
    }
    Ok(Fields::Buffer(BufferFields {
        data: second.vector(8),
        address: second.vector(0),
        resource: second.descriptor(16),
        soffset,
        offset: first.bits(0, 12) as u16,
        format: (family == Family::Mtbuf).then(|| first.small(19, 7)),
        offen: first.bit(12),
        idxen: first.bit(13),
        glc: first.bit(14),
        slc: second.bit(22),
        dlc: first.bit(15),
        lds: family == Family::Mubuf && first.bit(16),
        tfe: second.bit(23),
    }))
}

fn flat(family: Family, first: Word, second: Word) -> Fields {
    let saddr = second.operand(16, 7);
    let uses_vector = saddr == Operand::NULL || family != Family::Scratch;
    Fields::Flat(FlatFields {
        dst: second.vector(24),
        address: uses_vector.then(|| second.vector(0)),
        data: second.vector(8),
        saddr: (family != Family::Flat && saddr != Operand::NULL && saddr.0 != 127).then_some(saddr),
        offset: if family == Family::Flat { first.bits(0, 11) as i32 } else { first.signed(12) },
        glc: first.bit(16),
        slc: first.bit(17),
        dlc: first.bit(12),
        lds: first.bit(13),
    })
}

fn export(first: Word, second: Word) -> Fields {
    let export = Export {
        target: first.small(4, 6),
        enabled: first.small(0, 4),
        compressed: first.bit(10),
        valid_mask: first.bit(12),
    };
    Fields::Export(ExportFields { export, src: [0, 8, 16, 24].map(|at| second.vector(at)), done: first.bit(11) })
}
