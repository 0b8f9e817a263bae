//! Prints instructions as LLVM does.

mod memory;
mod scalar;
mod vector;

use std::fmt::{self, Write};

use half::f16;

use crate::instruction::{Fields, Instruction, Operand};
use crate::opcode::{Kind, Meaning};

/// An instruction's text so far.
struct Text<'a> {
    instruction: &'a Instruction,
    line: String,
    operands: usize,
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Text { instruction: self, line: self.opcode.name.clone(), operands: 0 };
        match (self.opcode.meaning, &self.fields) {
            (Meaning::Scalar(form, signature, _), Fields::Scalar(fields)) => text.scalar(form, signature, fields),
            (Meaning::Vector(form, signature, _), Fields::Vector(fields)) => text.vector(form, signature, fields),
            (Meaning::ScalarMemory(meaning), Fields::ScalarMemory(fields)) => text.scalar_memory(meaning, fields),
            (Meaning::DataShare(meaning), Fields::DataShare(fields)) => text.data_share(meaning, fields),
            (Meaning::Transfer(transfer), Fields::Buffer(fields)) => text.buffer(transfer, fields),
            (Meaning::Transfer(transfer), Fields::Flat(fields)) => text.flat(transfer, fields),
            (Meaning::Image(opcode), Fields::Image(fields)) => text.image(opcode, fields),
            (_, Fields::Export(fields)) => text.export(fields),
            _ => {}
        }
        f.write_str(&text.line)
    }
}

impl Text<'_> {
    fn operand(&mut self, text: impl fmt::Display) {
        self.line += if self.operands == 0 { "" } else { "," };
        self.operands += 1;
        self.modifier(text);
    }

    fn modifier(&mut self, text: impl fmt::Display) {
        write!(self.line, " {text}").expect("a string takes any text");
    }

    fn flags<const N: usize>(&mut self, flags: [(bool, &str); N]) {
        flags.into_iter().filter(|(set, _)| *set).for_each(|(_, name)| self.modifier(name));
    }

    /// `name:value`, unless the value is zero.
    fn number(&mut self, name: &str, value: impl Into<i64>) {
        match value.into() {
            0 => {}
            value => self.modifier(format_args!("{name}:{value}")),
        }
    }

    fn registers(&mut self, operand: Operand, dwords: u32) {
        self.operand(registers(operand, dwords));
    }

    fn source(&self, operand: Operand, kind: Kind) -> String {
        let named = match operand.0 {
            235 => "src_shared_base",
            236 => "src_shared_limit",
            237 => "src_private_base",
            238 => "src_private_limit",
            239 => "src_pops_exiting_wave_id",
            251 => "src_vccz",
            252 => "src_execz",
            253 => "src_scc",
            254 => "src_lds_direct",
            255 => return literal(self.instruction.literal, kind),
            _ => match (operand.integer(), operand.float()) {
                (Some(integer), _) => return integer.to_string(),
                (_, Some(value)) => return float(value, kind),
                _ => return registers(operand, kind.dwords()),
            },
        };
        named.into()
    }
}

fn registers(operand: Operand, dwords: u32) -> String {
    let (prefix, first) = match (u32::from(operand.0), dwords) {
        (106, 2) => return "vcc".into(),
        (126, 2) => return "exec".into(),
        (106, _) => return "vcc_lo".into(),
        (107, _) => return "vcc_hi".into(),
        (124, _) => return "m0".into(),
        (125, _) => return "null".into(),
        (126, _) => return "exec_lo".into(),
        (127, _) => return "exec_hi".into(),
        (number @ 108..=123, _) => ("ttmp", number - 108),
        (number @ 256.., _) => ("v", number - 256),
        (number, _) => ("s", number),
    };
    if dwords == 1 { format!("{prefix}{first}") } else { format!("{prefix}[{first}:{}]", first + dwords - 1) }
}

fn float(value: f64, kind: Kind) -> String {
    match kind {
        _ if value.abs() >= 0.5 => format!("{value:.1}"),
        _ if kind.dwords() > 1 => "0.15915494309189532".into(),
        _ => "0.15915494".into(),
    }
}

/// A literal that equals an inline constant is shown as that.
fn literal(bits: u32, kind: Kind) -> String {
    let half = matches!(kind, Kind::F16 | Kind::RawF16);
    let integer = match kind {
        _ if half => (bits as i16).into(),
        _ if kind.dwords() > 1 => bits.into(),
        _ => i64::from(bits as i32),
    };
    let same = |&value: &f64| {
        if half {
            f16::from_f64(value).to_bits() == bits as u16
        } else {
            kind.dwords() == 1 && (value as f32).to_bits() == bits
        }
    };
    match (240..=248).filter_map(|code| Operand(code).float()).find(same) {
        _ if (-16..=64).contains(&integer) && kind != Kind::F64 => integer.to_string(),
        Some(value) => float(value, kind),
        None => format!("{:#x}", if kind.is_16_bit() { bits & 0xffff } else { bits }),
    }
}
