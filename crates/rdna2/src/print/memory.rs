//! Memory, image and export instructions.

use super::{Text, registers};
use crate::execute::format::{FORMAT_COUNT, LAYOUTS, NUMBER_TYPES, first_number_type};
use crate::instruction::*;
use crate::micro::AccessKind;
use crate::opcode::{DataShare, Family, ImageForm, ImageOpcode, Kind, ScalarMemory, Transfer, takes_two_operands};

impl Text<'_> {
    pub(super) fn scalar_memory(&mut self, meaning: ScalarMemory, fields: &ScalarMemoryFields) {
        let base = match meaning {
            ScalarMemory::Cache => return,
            ScalarMemory::Clock => return self.registers(fields.data, 2),
            ScalarMemory::WaveId => return self.registers(fields.data, 1),
            ScalarMemory::Hint { base, probe } => {
                if probe {
                    self.operand(super::literal(fields.data.0.into(), Kind::B32));
                }
                base.into()
            }
            ScalarMemory::Pointer(kind, dwords)
            | ScalarMemory::Scratch(kind, dwords)
            | ScalarMemory::Buffer(kind, dwords) => {
                self.registers(fields.data, u32::from(dwords) << u32::from(takes_two_operands(kind)));
                if matches!(meaning, ScalarMemory::Buffer(..)) { 4 } else { 2 }
            }
        };
        self.registers(fields.base, base);
        let offset = format!("{}{:#x}", if fields.offset < 0 { "-" } else { "" }, fields.offset.abs());
        match (fields.soffset, fields.offset) {
            (register, 0) => self.registers(register, 1),
            (Operand::NULL, _) => self.operand(offset),
            (register, _) => self.operand(format_args!("{} offset:{offset}", registers(register, 1))),
        }
        if !matches!(meaning, ScalarMemory::Hint { .. }) {
            self.flags([(fields.glc, "glc"), (fields.dlc, "dlc")]);
        }
    }

    pub(super) fn data_share(&mut self, meaning: DataShare, fields: &DataShareFields) {
        let takes = |transfer: Transfer| if transfer.kind == Some(AccessKind::Load) { 0 } else { transfer.dwords() };
        // The registers of the destination, the address and each operand.
        let lengths = match meaning {
            DataShare::Single { transfer, returns } => {
                [transfer.dwords() * u32::from(returns), 1, takes(transfer), transfer.data_dwords() - transfer.dwords()]
            }
            DataShare::Pair(transfer, _) => {
                let result = if transfer.kind == Some(AccessKind::Store) { 0 } else { 2 * transfer.dwords() };
                [result, 1, takes(transfer), takes(transfer)]
            }
            DataShare::FromMemory(_) | DataShare::WaveSync(true) => [0, 1, 0, 0],
            DataShare::ByLane(AccessKind::Load) | DataShare::Counter(_) => [1, 0, 0, 0],
            DataShare::ByLane(_) => [0, 0, 1, 0],
            DataShare::OrderedCount | DataShare::Swizzle => [1, 1, 0, 0],
            DataShare::ConditionalExchange => [2, 1, 2, 0],
            DataShare::Scatter | DataShare::Gather => [1, 1, 1, 0],
            DataShare::WaveSync(false) => [0; 4],
            DataShare::Nop => return,
        };
        let operands = [fields.dst, fields.address, fields.data[0], fields.data[1]];
        operands
            .into_iter()
            .zip(lengths)
            .filter(|&(_, dwords)| dwords > 0)
            .for_each(|(operand, dwords)| self.registers(operand, dwords));
        match meaning {
            DataShare::Pair(..) => {
                self.number("offset0", fields.offset & 0xff);
                self.number("offset1", fields.offset >> 8);
            }
            DataShare::Swizzle if fields.offset != 0 => {
                self.modifier(format_args!("offset:{}", swizzle(fields.offset)))
            }
            _ => self.number("offset", fields.offset),
        }
        self.flags([(fields.gds, "gds")]);
    }

    pub(super) fn buffer(&mut self, transfer: Transfer, fields: &BufferFields) {
        if transfer.kind.is_none() {
            return;
        }
        if !fields.lds {
            self.registers(fields.data, transfer.data_dwords() + u32::from(fields.tfe));
        }
        match u32::from(fields.idxen) + u32::from(fields.offen) {
            0 => self.operand("off"),
            dwords => self.registers(fields.address, dwords),
        }
        self.registers(fields.resource, 4);
        self.operand(self.source(fields.soffset, Kind::B32));
        if let Some(format) = fields.format.filter(|&format| format != 1) {
            self.modifier(format_args!("format:{}", format_name(format.into())));
        }
        self.flags([(fields.idxen, "idxen"), (fields.offen, "offen")]);
        self.number("offset", fields.offset);
        self.flags([
            (fields.glc, "glc"),
            (fields.slc, "slc"),
            (fields.dlc, "dlc"),
            (fields.lds, "lds"),
            (fields.tfe, "tfe"),
        ]);
    }

    pub(super) fn flat(&mut self, transfer: Transfer, fields: &FlatFields) {
        let (family, loads) = (self.instruction.family, transfer.kind == Some(AccessKind::Load));
        if loads && !fields.lds || matches!(transfer.kind, Some(AccessKind::Atomic(_))) && fields.glc {
            self.registers(fields.dst, transfer.dwords());
        }
        let wide = 1 + u32::from(family != Family::Scratch);
        let optional =
            |operand: Option<Operand>, dwords| operand.map_or("off".into(), |operand| registers(operand, dwords));
        self.operand(optional(fields.address, if fields.saddr.is_some() { 1 } else { wide }));
        if !loads {
            self.registers(fields.data, transfer.data_dwords());
        }
        if family != Family::Flat {
            self.operand(optional(fields.saddr, wide));
        }
        self.number("offset", fields.offset);
        self.flags([(fields.glc, "glc"), (fields.slc, "slc"), (fields.dlc, "dlc"), (fields.lds, "lds")]);
    }

    pub(super) fn image(&mut self, opcode: ImageOpcode, fields: &ImageFields) {
        const DIMENSIONS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
        // LLVM sizes this one's result by the mask, though the mask only picks the component.
        let by_mask = opcode.form == ImageForm::LoadSamples;
        let components = if by_mask { fields.dmask.count_ones().max(1) } else { opcode.components(fields.dmask) };
        let ray = matches!(opcode.form, ImageForm::Intersect(_));
        self.registers(fields.data, components.div_ceil(1 + u32::from(fields.d16)) + u32::from(fields.tfe));
        let count = opcode.address_dwords(fields.dim, fields.a16);
        if fields.nsa {
            let each = fields.addresses.iter().take(count as usize).map(|number| format!("v{number}"));
            self.operand(format_args!("[{}]", each.collect::<Vec<_>>().join(", ")));
        } else {
            self.registers(Operand::vector(fields.addresses[0].into()), if count > 12 { 16 } else { count });
        }
        self.registers(fields.resource, if ray { 4 } else { 8 });
        if ray {
            return self.flags([(fields.a16, "a16")]);
        }
        if opcode.form.uses_sampler() {
            self.registers(fields.sampler, 4);
        }
        if fields.dmask != 0 {
            self.modifier(format_args!("dmask:{:#x}", fields.dmask));
        }
        self.modifier(format_args!("dim:SQ_RSRC_IMG_{}", DIMENSIONS[usize::from(fields.dim)]));
        self.flags([
            (fields.unorm, "unorm"),
            (fields.glc, "glc"),
            (fields.slc, "slc"),
            (fields.dlc, "dlc"),
            (fields.r128, "r128"),
        ]);
        self.flags([(fields.a16, "a16"), (fields.tfe, "tfe"), (fields.lwe, "lwe"), (fields.d16, "d16")]);
    }

    pub(super) fn export(&mut self, fields: &ExportFields) {
        let export = fields.export;
        self.modifier(match export.target {
            target @ 0..8 => format!("mrt{target}"),
            8 => "mrtz".into(),
            9 => "null".into(),
            target @ 12..17 => format!("pos{}", target - 12),
            20 => "prim".into(),
            target @ 32.. => format!("param{}", target - 32),
            target => format!("invalid_target_{target}"),
        });
        for component in 0..4 {
            match export.enabled >> component & 1 {
                0 => self.operand("off"),
                _ => self.registers(fields.src[component >> u32::from(export.compressed)], 1),
            }
        }
        self.flags([(fields.done, "done"), (export.compressed, "compr"), (export.valid_mask, "vm")]);
    }
}

fn format_name(format: u32) -> String {
    match LAYOUTS.iter().rfind(|(first, _)| *first <= format) {
        None => "[BUF_FMT_INVALID]".into(),
        Some(&(first, bits)) if format < FORMAT_COUNT => {
            let sizes: String = bits.iter().rev().filter(|&&size| size != 0).map(|size| format!("{size}_")).collect();
            format!("[BUF_FMT_{sizes}{}]", NUMBER_TYPES[(format - first + first_number_type(bits)) as usize])
        }
        Some(_) => format.to_string(),
    }
}

fn swizzle(pattern: u16) -> String {
    let [and, or, xor] = [0, 5, 10].map(|first| pattern >> first & 31);
    let group = 32 - and;
    match pattern {
        0x8000..=0x80ff => {
            format!("swizzle(QUAD_PERM,{})", [0, 2, 4, 6].map(|first| (pattern >> first & 3).to_string()).join(","))
        }
        0x8100.. => pattern.to_string(),
        _ if (and, or) == (31, 0) && xor.is_power_of_two() => format!("swizzle(SWAP,{xor})"),
        _ if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() => format!("swizzle(REVERSE,{})", xor + 1),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => {
            format!("swizzle(BROADCAST,{group},{or})")
        }
        _ => {
            let (of_zero, of_one) = (or ^ xor, (and | or) ^ xor);
            let letters = (0..5)
                .rev()
                .map(|bit| ['0', 'p', 'i', '1'][usize::from((of_zero >> bit & 1) << 1 | of_one >> bit & 1)]);
            format!("swizzle(BITMASK_PERM,\"{}\")", letters.collect::<String>())
        }
    }
}
