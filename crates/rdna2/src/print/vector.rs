//! Vector ALU instructions.

use super::Text;
use crate::instruction::{Extension, Operand, VectorFields};
use crate::opcode::{Family, Kind, Signature, VectorForm};

const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];

fn list(values: impl Iterator<Item = u32>) -> String {
    format!("[{}]", values.map(|value| value.to_string()).collect::<Vec<_>>().join(","))
}

impl Text<'_> {
    pub(super) fn vector(&mut self, form: VectorForm, signature: Signature, fields: &VectorFields) {
        let instruction = self.instruction;
        let (family, mask_dwords) = (instruction.family, 1 + u32::from(instruction.wave64));
        self.line += match fields.extension {
            Extension::Sdwa { .. } => "_sdwa",
            Extension::Dpp16 { .. } | Extension::Dpp8 { .. } => "_dpp",
            Extension::None if instruction.opcode.encodings().count() == 1 || form == VectorForm::Nop => "",
            Extension::None if family == Family::Vop3 => "_e64",
            Extension::None => "_e32",
        };
        if let Some(kind) = signature.result {
            self.registers(fields.dst, kind.dwords());
        }
        if form.writes_mask() || form == (VectorForm::Compare { exec: false }) {
            self.registers(fields.mask_dst, mask_dwords);
        }
        if let VectorForm::Interpolate(step) = form {
            return self.interpolation(step, signature, fields);
        }
        let packed = matches!(form, VectorForm::Packed | VectorForm::PackedAccumulate);
        for (index, kind) in signature.each_source() {
            let text = match form {
                VectorForm::Literal(which) if usize::from(which) == index => format!("{:#x}", instruction.literal),
                _ if packed && fields.src[index] == Operand::LITERAL => self.source(Operand::LITERAL, Kind::B32),
                _ if packed => self.source(fields.src[index], kind),
                _ => self.modified(fields, index, kind),
            };
            self.operand(text);
        }
        if form.reads_mask() {
            self.operand(self.source(fields.src[2], if instruction.wave64 { Kind::B64 } else { Kind::B32 }));
        }

        let count = signature.each_source().count() as u32;
        let mut bits = |name: &str, value: u8, default: u8, positions: &[u32]| {
            if positions.iter().any(|&at| (value ^ default) >> at & 1 != 0) {
                self.modifier(format_args!("{name}:{}", list(positions.iter().map(|&at| u32::from(value >> at & 1)))));
            }
        };
        let sources: Vec<_> = (0..count).collect();
        match (form, family) {
            (VectorForm::Permute { .. }, _) => bits("op_sel", fields.op_sel, 0, &[0, 1]),
            (_, Family::Vop3p) => {
                bits("op_sel", fields.op_sel, 0, &sources);
                bits("op_sel_hi", fields.op_sel_hi, if packed { 7 } else { 0 }, &sources);
                bits("neg_lo", fields.neg, 0, if packed { &sources } else { &[] });
                bits("neg_hi", fields.abs, 0, if packed { &sources } else { &[] });
            }
            _ => bits("op_sel", fields.op_sel, 0, &[&sources[..], &[3]].concat()),
        }
        self.output_modifiers(fields);
        self.extension(fields.extension, signature);
    }

    fn modified(&self, fields: &VectorFields, index: usize, kind: Kind) -> String {
        let operand = fields.src[index];
        let text = self.source(operand, kind);
        let is_number = operand.integer().is_some() || operand.float().is_some() || operand == Operand::LITERAL;
        let sext = if let Extension::Sdwa { sext, .. } = fields.extension { sext } else { fields.neg };
        let sext = sext >> index & 1 != 0;
        match (fields.neg >> index & 1 != 0, fields.abs >> index & 1 != 0) {
            _ if !kind.is_float() => {
                if sext {
                    format!("sext({text})")
                } else {
                    text
                }
            }
            (true, true) => format!("-|{text}|"),
            (false, true) => format!("|{text}|"),
            (true, false) if is_number => format!("neg({text})"),
            (true, false) => format!("-{text}"),
            (false, false) => text,
        }
    }

    fn output_modifiers(&mut self, fields: &VectorFields) {
        self.flags([
            (fields.clamp, "clamp"),
            (fields.omod == 1, "mul:2"),
            (fields.omod == 2, "mul:4"),
            (fields.omod == 3, "div:2"),
        ]);
    }

    fn interpolation(&mut self, step: u8, signature: Signature, fields: &VectorFields) {
        self.operand(match (step, fields.src[1].0) {
            (2, which @ 0..3) => ["p10", "p20", "p0"][usize::from(which)].into(),
            (2, which) => format!("invalid_param_{which}"),
            _ => self.modified(fields, 1, Kind::F32),
        });
        let bits = usize::from(fields.src[0].0);
        self.operand(format_args!("attr{}.{}", bits & 63, ['x', 'y', 'z', 'w'][bits >> 6 & 3]));
        if let Some(kind) = signature.sources[2] {
            self.operand(self.modified(fields, 2, kind));
        }
        self.flags([(bits >> 8 != 0, "high")]);
        self.output_modifiers(fields);
    }

    fn extension(&mut self, extension: Extension, signature: Signature) {
        match extension {
            Extension::None => {}
            Extension::Sdwa { src_sel, dst_sel, dst_unused, .. } => {
                if signature.result.is_some() {
                    let unused = ["PAD", "SEXT", "PRESERVE"][usize::from(dst_unused)];
                    self.modifier(format_args!("dst_sel:{} dst_unused:UNUSED_{unused}", SELECTS[usize::from(dst_sel)]));
                }
                for (index, _) in signature.each_source() {
                    self.modifier(format_args!("src{index}_sel:{}", SELECTS[usize::from(src_sel[index & 1])]));
                }
            }
            Extension::Dpp8 { selects, fetch_inactive } => {
                self.modifier(format_args!("dpp8:{}", list((0..8).map(|lane| selects >> (3 * lane) & 7))));
                self.number("fi", fetch_inactive);
            }
            Extension::Dpp16 { control, row_mask, bank_mask, bound_ctrl, fetch_inactive } => {
                self.modifier(match (control >> 4, control & 15) {
                    (0..=0xf, _) => {
                        format!("quad_perm:{}", list((0..4).map(|lane| u32::from(control) >> (2 * lane) & 3)))
                    }
                    (0x10, count) => format!("row_shl:{count}"),
                    (0x11, count) => format!("row_shr:{count}"),
                    (0x12, count) => format!("row_ror:{count}"),
                    (0x14, 0) => "row_mirror".into(),
                    (0x14, _) => "row_half_mirror".into(),
                    (0x15, lane) => format!("row_share:{lane}"),
                    (_, mask) => format!("row_xmask:{mask}"),
                });
                self.modifier(format_args!("row_mask:{row_mask:#x} bank_mask:{bank_mask:#x}"));
                self.number("bound_ctrl", bound_ctrl);
                self.number("fi", fetch_inactive);
            }
        }
    }
}
