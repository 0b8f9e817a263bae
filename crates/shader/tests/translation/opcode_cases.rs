//! A use of each opcode, in fixed registers.
//!
//! Sources are `v[0:11]` and `s[16:27]`, and destinations `v[12:15]`, `s[28:43]` and VCC. `v20` is 32 times the
//! thread's number in the dispatch and `v21` in its group; `s14` is 64 times the group's. `s13` and `s[44:45]` are the
//! offset and address of memory that only this case uses.

use fastrand::Rng;
use setebos_rdna2::micro::{AccessKind, Atomic};
use setebos_rdna2::opcode::{
    DataShare, ImageForm, Kind, Meaning, ScalarForm, ScalarMemory, Signature, Transfer, VectorForm,
};
use setebos_rdna2::{Family, Opcode};

/// How two results may differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slack {
    None,
    /// As floats of this many bits: in which NaN, in the sign of zero, or by this many steps.
    Float(u32, u64),
    /// In which NaN, of any width.
    AnyNan,
}

pub struct Case {
    pub opcode: &'static Opcode,
    pub before: String,
    pub words: Vec<u32>,
    pub after: String,
    /// How many vector registers hold results.
    pub vectors: u32,
    pub slack: Slack,
}

/// Gives `None` for an opcode whose results cannot be compared in a compute shader. `modified` asks for modifiers.
pub fn case(opcode: &'static Opcode, rng: &mut Rng, modified: bool) -> Option<Case> {
    let mut case =
        Case { opcode, before: String::new(), words: Vec::new(), after: String::new(), vectors: 0, slack: Slack::None };
    match opcode.meaning {
        _ if opcode.is_privileged() => return None,
        Meaning::Export
        | Meaning::Vector(VectorForm::Interpolate(_), ..)
        | Meaning::ScalarMemory(ScalarMemory::Clock) => return None,
        Meaning::Scalar(form, ..) => case.scalar(form, rng),
        Meaning::Vector(form, signature, _) => case.vector(form, signature, rng, modified),
        Meaning::ScalarMemory(meaning) => case.scalar_memory(meaning),
        Meaning::DataShare(meaning) => case.data_share(meaning, modified),
        Meaning::Transfer(transfer) => case.transfer(transfer, rng, modified),
        Meaning::Image(image) => {
            let ImageForm::Intersect(pointer) = image.form else { return None };
            case.before = "s_lshr_b64 s[48:49], s[44:45], 8; s_or_b32 s49, s49, 0x83000000; s_mov_b32 s50, 63; s_mov_b32 s51, 0x1000000".into();
            case.before += "; v_and_b32 v22, 0x1ff, v0; v_mov_b32 v23, 0";
            let listed = if pointer == 2 { 0x0302_0117 } else { 0x0302_010b };
            case.words = vec![
                0xf000_9f07 | (case.number() & 127) << 18,
                22 | 12 << 8 | 12 << 16,
                listed,
                0x0706_0504,
                0x000a_0908,
            ];
            (case.vectors, case.slack) = (4, Slack::AnyNan);
        }
    }
    Some(case)
}

fn is_float(kind: Option<AccessKind>) -> bool {
    matches!(kind, Some(AccessKind::Atomic(Atomic::FloatAdd | Atomic::FloatMin | Atomic::FloatMax)))
}

impl Case {
    fn number(&self) -> u32 {
        self.opcode.number.into()
    }

    fn scalar(&mut self, form: ScalarForm, rng: &mut Rng) {
        let immediate = match form {
            ScalarForm::Jump | ScalarForm::Branch | ScalarForm::Call => 1,
            ScalarForm::GetRegister => 1 | 4 << 6 | 5 << 11,
            ScalarForm::SetRegister { .. } => 20 | 3 << 6 | 9 << 11,
            ScalarForm::SetMode(first) => [0, 15][usize::from(first / 4)],
            _ => rng.u32(..0x1_0000),
        };
        self.words = vec![match self.opcode.family {
            Family::Sop2 => 0x8000_0000 | self.number() << 23 | 28 << 16 | 20 << 8 | 16,
            Family::Sopk => 0xb000_0000 | self.number() << 23 | 28 << 16 | immediate,
            Family::Sop1 => 0xbe80_0000 | self.number() << 8 | 28 << 16 | 16,
            Family::Sopc => 0xbf00_0000 | self.number() << 16 | 20 << 8 | 16,
            _ => 0xbf80_0000 | self.number() << 16 | immediate,
        }];
        self.after = "s_not_b32 s29, s29".into();
        match form {
            ScalarForm::Indirect => {
                self.before = "s_getpc_b64 s[48:49]; s_add_u32 s48, s48, 16; s_addc_u32 s49, s49, 0".into();
                self.words[0] += 32;
            }
            ScalarForm::End => self.before = "s_cmp_lg_u32 s6, 5; s_cbranch_scc1 1".into(),
            ScalarForm::SetRegister { literal } => {
                self.words.extend(literal.then(|| rng.u32(..)));
                self.after = "s_getreg_b32 s29, hwreg(HW_REG_FLAT_SCR_LO)".into();
            }
            ScalarForm::Jump | ScalarForm::Branch | ScalarForm::Call => {}
            _ => self.after.clear(),
        }
    }

    fn vector(&mut self, form: VectorForm, signature: Signature, rng: &mut Rng, modified: bool) {
        let (name, family) = (&self.opcode.name, self.opcode.family);
        let rough = ["rcp", "rsq", "sqrt", "exp_f", "log", "sin", "cos"].iter().any(|part| name[2..].starts_with(part));
        self.vectors = signature.result.map_or(0, Kind::dwords);
        self.slack = match signature.result {
            Some(kind @ (Kind::F16 | Kind::F32 | Kind::F64)) => {
                Slack::Float(if kind == Kind::F16 { 16 } else { 32 * kind.dwords() }, 2 * u64::from(rough))
            }
            _ if name.contains("pkrtz") => Slack::Float(16, 0),
            _ => Slack::None,
        };
        let (mut dst, mut src) = (12, [256, 260, 264]);
        match form {
            VectorForm::ReadFirstLane | VectorForm::ReadLane => (dst, src[1]) = (28, 20),
            VectorForm::WriteLane => src = [16, 20, 0],
            VectorForm::Permute { .. } => src = [256, 20, 24],
            VectorForm::Relative(_) | VectorForm::Swap(_) => (src[0], self.vectors) = (269, 4),
            VectorForm::Compare { .. } => dst = 106,
            _ if form.reads_mask() => src[2] = 24,
            _ => {}
        }
        let long =
            self.opcode.encodings().find(|(family, _)| *family == Family::Vop3).map(|(_, number)| u32::from(number));
        let narrow = signature.sources.into_iter().chain([signature.result]).flatten().all(|kind| kind.dwords() == 1);
        let extensible = family < Family::Vop3 && long.is_some() && narrow && form != VectorForm::Nop;
        let relative = matches!(form, VectorForm::Relative(_));
        let (choice, mut random) = (rng.u32(..4), rng.fork());
        let mut bits = |mask: u32| if modified { random.u32(..) & random.u32(..) & mask } else { 0 };
        if family == Family::Vop3p {
            self.words = vec![
                0xcc00_4000 ^ bits(0xff00) | self.number() << 16 | dst,
                3 << 27 ^ bits(31 << 27) | src[0] | src[1] << 9 | src[2] << 18,
            ];
        } else if let Some(number) =
            long.filter(|_| family == Family::Vop3 || modified && (choice < 2 && !relative || !extensible))
        {
            let first = if form.writes_mask() { 106 << 8 | bits(0x8000) } else { bits(0xff00) };
            if modified && choice == 0 && form == VectorForm::Plain {
                src[0] = [16, 129, 193, 242, 248][rng.usize(..5)];
            }
            self.words =
                vec![0xd400_0000 | number << 16 | first | dst, bits(7 << 29) | src[0] | src[1] << 9 | src[2] << 18];
        } else {
            let selects = rng.u32(..7) << 16 | if family == Family::Vop1 { 0 } else { rng.u32(..7) << 24 };
            let place = if self.slack == Slack::None { rng.u32(..7) << 8 | rng.u32(..3) << 11 } else { 6 << 8 };
            let control =
                [rng.u32(..0x100), rng.u32(0x101..0x130), 0x140, 0x141, rng.u32(0x150..0x170)][rng.usize(..5)];
            let (source, extra) = match (modified && extensible, choice, form) {
                (_, _, VectorForm::Literal(_)) => (src[0], Some(0x3fc0_4248)),
                (true, 2, _) => (249, Some(selects | place | bits(0x3838_2000))),
                (true, _, _) if rng.u32(..4) == 0 => (rng.u32(233..235), Some(rng.u32(..) << 8)),
                (true, _, _) => (250, Some(control << 8 | 0xff00_0000 ^ bits(0xfffc_0000))),
                _ => (src[0], None),
            };
            let first = match family {
                Family::Vop2 => self.number() << 25 | dst << 17 | 4 << 9,
                Family::Vop1 => 0x7e00_0000 | dst << 17 | self.number() << 9,
                _ => 0x7c00_0000 | self.number() << 17 | 4 << 9,
            };
            self.words = [first | source].into_iter().chain(extra).collect();
        }
    }

    fn scalar_memory(&mut self, meaning: ScalarMemory) {
        let (base, offset) = match meaning {
            ScalarMemory::Buffer(..) => (0, 48),
            ScalarMemory::Scratch(..) => (44, 6),
            _ => (44, 14),
        };
        self.before = "s_add_u32 s48, s13, s14; s_mov_b64 s[30:31], s[20:21]".into();
        self.words = vec![0xf401_0000 | self.number() << 18 | 28 << 6 | (base / 2), offset << 25];
        self.after = "s_xor_b64 s[28:29], s[28:29], s[30:31]; s_add_u32 s28, s28, s35; s_add_u32 s29, s29, s43".into();
    }

    fn data_share(&mut self, meaning: DataShare, gds: bool) {
        let (mut offset, mut address) = (8, 21);
        match meaning {
            DataShare::Pair(_, stride) => offset = if stride == 1 { 0x0201 } else { 0 },
            DataShare::FromMemory(_) => offset = 2,
            DataShare::Swizzle => (offset, address) = (if gds { 0xc4e1 } else { 0x0c5b }, 0),
            DataShare::Scatter | DataShare::Gather => address = 0,
            _ => {}
        }
        // Groups share GDS, so there each has a part of its own.
        let gds = gds && matches!(meaning, DataShare::Single { .. } | DataShare::Counter(_))
            || meaning == DataShare::OrderedCount;
        let flag = if gds { "gds" } else { "" };
        self.before = format!(
            "s_lshl_b32 m0, {}, 27; ds_write_b128 v21, v[0:3] {flag}; ds_write_b128 v21, v[8:11] offset:16 {flag}",
            if gds { "s6" } else { "0" }
        );
        self.before = format!("s_mov_b64 s[48:49], exec; s_mov_bW EXEC, -1; {}; s_mov_b64 exec, s[48:49]", self.before);
        self.words = vec![
            0xd800_0000 | self.number() << 18 | u32::from(gds) << 17 | offset,
            address | 4 << 8 | 8 << 16 | 12 << 24,
        ];
        self.after = format!("s_barrier; ds_read_b128 v[16:19], v21 {flag}");
        self.vectors = 8;
        if matches!(meaning, DataShare::Single { transfer, .. } | DataShare::FromMemory(transfer) if is_float(transfer.kind))
        {
            self.slack = Slack::AnyNan;
        }
    }

    fn transfer(&mut self, transfer: Transfer, rng: &mut Rng, modified: bool) {
        let number = self.number();
        self.vectors = transfer.dwords();
        self.slack = if transfer.formatted || is_float(transfer.kind) { Slack::AnyNan } else { Slack::None };
        let operands = 4 << 8 | 12 << 24;
        match self.opcode.family {
            Family::Flat => {
                self.before = "v_add_nc_u32 v22, s44, v20; v_mov_b32 v23, s45".into();
                self.words = vec![0xdc01_0008 | number << 18, 22 | 125 << 16 | operands];
            }
            Family::Global => self.words = vec![0xdc01_8008 | number << 18, 20 | 44 << 16 | operands],
            Family::Scratch => {
                self.before = "v_and_b32 v22, 16, v20; scratch_store_dwordx4 v22, v[0:3], off".into();
                self.words = vec![0xdc00_4000 | number << 18, 22 | 125 << 16 | operands];
                (self.after, self.vectors) = ("scratch_load_dwordx4 v[16:19], v22, off".into(), 8);
            }
            family => {
                // The last records are out of range. A descriptor that depends on the group cannot be planned.
                let selects: u32 = (0..4).map(|n| [0, 1, 4, 5, 6, 7, 4 + n, 4 + n][rng.usize(..8)] << (3 * n)).sum();
                let (control, format) = (selects | rng.u32(1..78) << 12 | rng.u32(..2) << 28, rng.u32(1..78));
                let unplanned = if modified { "s_lshr_b32 s52, s6, 20; s_add_u32 s51, s51, s52" } else { "" };
                self.before = format!(
                    "s_mov_b32 s48, s44; s_or_b32 s49, s45, 32 << 16; s_movk_i32 s50, 250; s_mov_b32 s51, {control}; {unplanned}; v_lshrrev_b32 v22, 5, v20"
                );
                let (first, high) = match family {
                    Family::Mubuf => (0xe000_0000 | number << 18, 0),
                    _ => (0xe800_0000 | (number & 7) << 16 | format << 19, number >> 3 << 21),
                };
                self.words = vec![first | 0x6008, high | 22 | 12 << 8 | 12 << 16 | 128 << 24];
            }
        }
    }
}
