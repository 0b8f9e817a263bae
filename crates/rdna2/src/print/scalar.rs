//! Scalar ALU and program-control instructions, and the syntax of their immediates.

use super::{Text, literal};
use crate::execute::hardware_field;
use crate::instruction::ScalarFields;
use crate::opcode::{Family, Kind, ScalarForm, Signature};

impl Text<'_> {
    pub(super) fn scalar(&mut self, form: ScalarForm, signature: Signature, fields: &ScalarFields) {
        let (instruction, immediate) = (self.instruction, fields.immediate);
        if let ScalarForm::SetRegister { .. } = form {
            self.operand(hardware_register(immediate));
        }
        if let Some(kind) = signature.result {
            self.registers(fields.dst, kind.dwords());
        }
        signature.each_source().for_each(|(index, kind)| self.operand(self.source(fields.src[index], kind)));
        let text = match (form, instruction.family) {
            (ScalarForm::SetRegister { literal: true }, _) => literal(instruction.literal, Kind::B32),
            (ScalarForm::SetRegister { .. }, _) => return,
            (ScalarForm::GetRegister, _) => hardware_register(immediate),
            (ScalarForm::Jump | ScalarForm::Branch | ScalarForm::Call, _) => immediate.to_string(),
            (_, Family::Sopk) if signature.result.is_some() => format!("{immediate:#x}"),
            (_, Family::Sopk | Family::Sopp) => match &instruction.opcode.name[2..] {
                "wakeup" | "barrier" | "icache_inv" | "ttracedata" | "endpgm_saved" | "endpgm_ordered_ps_done" => {
                    return;
                }
                "code_end" | "wait_idle" => return,
                "endpgm" if immediate == 0 => return,
                "endpgm" => immediate.to_string(),
                "version" => version(immediate),
                "waitcnt" => counters(immediate),
                "waitcnt_depctr" => dependency_counters(immediate),
                "sendmsg" | "sendmsghalt" => message(immediate),
                "inst_prefetch" | "clause" | "round_mode" | "ttracedata_imm" => format!("{immediate:#x}"),
                _ => literal(immediate.into(), Kind::B32),
            },
            _ => return,
        };
        self.operand(text);
    }
}

fn hardware_register(immediate: u16) -> String {
    const NAMES: [&str; 26] = [
        "",
        "MODE",
        "STATUS",
        "TRAPSTS",
        "",
        "GPR_ALLOC",
        "LDS_ALLOC",
        "IB_STS",
        "",
        "",
        "",
        "",
        "",
        "",
        "",
        "SH_MEM_BASES",
        "TBA_LO",
        "TBA_HI",
        "TMA_LO",
        "TMA_HI",
        "FLAT_SCR_LO",
        "FLAT_SCR_HI",
        "XNACK_MASK",
        "HW_ID1",
        "HW_ID2",
        "POPS_PACKER",
    ];
    let (number, first, count) = hardware_field(immediate);
    let name = NAMES
        .get(number as usize)
        .filter(|name| !name.is_empty())
        .map_or(number.to_string(), |name| format!("HW_REG_{name}"));
    if (first, count) == (0, 32) { format!("hwreg({name})") } else { format!("hwreg({name}, {first}, {count})") }
}

/// Names the counters that wait for anything, or all if none does. Each comes with its value and its limit.
fn waits<const N: usize>(prefix: &str, counters: [(&str, u16, u16); N]) -> String {
    let any = counters.iter().any(|(_, value, limit)| value != limit);
    let shown = counters.iter().filter(|(_, value, limit)| !any || value != limit);
    shown.map(|(name, value, _)| format!("{prefix}{name}({value})")).collect::<Vec<_>>().join(" ")
}

fn counters(bits: u16) -> String {
    waits(
        "",
        [("vmcnt", bits & 15 | bits >> 14 << 4, 63), ("expcnt", bits >> 4 & 7, 7), ("lgkmcnt", bits >> 8 & 63, 63)],
    )
}

fn dependency_counters(bits: u16) -> String {
    if bits & 0xe0 != 0 {
        return format!("{bits:#x}");
    }
    let fields = [
        ("sa_sdst", 0, 1),
        ("va_vdst", 12, 15),
        ("va_sdst", 9, 7),
        ("va_ssrc", 8, 1),
        ("va_vcc", 1, 1),
        ("vm_vsrc", 2, 7),
    ];
    waits("depctr_", fields.map(|(name, first, limit)| (name, bits >> first & limit, limit)))
}

fn message(bits: u16) -> String {
    const NAMES: [&str; 16] = [
        "",
        "INTERRUPT",
        "GS",
        "GS_DONE",
        "SAVEWAVE",
        "STALL_WAVE_GEN",
        "HALT_WAVES",
        "ORDERED_PS_DONE",
        "EARLY_PRIM_DEALLOC",
        "GS_ALLOC_REQ",
        "GET_DOORBELL",
        "GET_DDID",
        "",
        "",
        "",
        "SYSMSG",
    ];
    const GEOMETRY: [&str; 4] = ["NOP", "CUT", "EMIT", "EMIT_CUT"];
    const SYSTEM: [&str; 5] = ["", "ECC_ERR_INTERRUPT", "REG_RD", "", "TTRACE_PC"];
    let [id, operation, stream] = [bits & 15, bits >> 4 & 7, bits >> 8 & 3].map(usize::from);
    match (id, operation, stream, NAMES[id]) {
        (2 | 3, 1..=3, _, name) => format!("sendmsg(MSG_{name}, GS_OP_{}, {stream})", GEOMETRY[operation]),
        (3, 0, 0, name) => format!("sendmsg(MSG_{name}, GS_OP_NOP)"),
        (15, 1 | 2 | 4, 0, name) => format!("sendmsg(MSG_{name}, SYSMSG_OP_{})", SYSTEM[operation]),
        (1 | 4..15, 0, 0, name) if !name.is_empty() => format!("sendmsg(MSG_{name})"),
        _ if bits & !0x37f == 0 => format!("sendmsg({id}, {operation}, {stream})"),
        _ => bits.to_string(),
    }
}

fn version(bits: u16) -> String {
    let number = match bits & 0xff {
        _ if bits & 0x1f00 != 0 => return format!("{bits:#x}"),
        0 => "UC_VERSION_GFX7".into(),
        number @ (4 | 6 | 9) => format!("UC_VERSION_GFX{}", 9 + number / 3),
        number => number.to_string(),
    };
    let flags = (13..).zip(["W64", "W32", "MDP"]).filter(|(bit, _)| bits >> bit & 1 != 0);
    flags.fold(number, |text, (_, flag)| match text.contains('|') {
        true => format!("({text})|UC_VERSION_{flag}_BIT"),
        false => format!("{text}|UC_VERSION_{flag}_BIT"),
    })
}
