//! The rows of SOP2, SOPK, SOP1, SOPC and SOPP.

use super::{BY_FORM, Compute, Family, Meaning, Rows, Signature};
use crate::execute::Operands;
use crate::micro::{Register, Val};

/// How a scalar opcode uses its [`Compute`]. SOPK's immediate is source `a`, sign-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarForm {
    /// It gives the destination, or SCC if there is none.
    Plain,
    /// As `Plain`, and SCC says whether the result is not zero.
    SetsScc,
    /// It gives SCC, from SOPK's register as `a` and its immediate as `b`.
    CompareImmediate {
        /// Whether the immediate is sign-extended.
        signed: bool,
    },
    /// It gives EXEC, from EXEC as `b`. The destination takes the old EXEC.
    SaveExec,
    /// The same, but the destination takes the new EXEC.
    WriteExec,
    /// A move whose source, destination or both are offset by M0.
    Relative(super::vector::Relative),
    /// `s_getreg_b32`.
    GetRegister,
    /// `s_setreg_b32`, from a register or a literal.
    SetRegister {
        /// Whether the source is a literal.
        literal: bool,
    },
    /// Its immediate replaces four bits of MODE, from this one.
    SetMode(u8),
    /// A relative jump.
    Jump,
    /// It says whether to take a relative branch.
    Branch,
    /// A relative call.
    Call,
    /// A jump to `a` that saves the return address if it has a destination.
    Indirect,
    /// Ends the wave.
    End,
    /// `s_barrier`.
    Barrier,
    /// Waits for stores.
    Fence,
    /// A hint, wait or message that changes no result.
    Hint,
    /// Of use only to a trap handler or debugger.
    Privileged,
}

impl Rows {
    fn scalar(&mut self, number: u16, name: &str, form: ScalarForm, signature: &str, compute: Compute) {
        self.add(number, format!("s_{name}"), Meaning::Scalar(form, Signature::parse(signature), compute));
    }

    fn plain(&mut self, number: u16, name: &str, signature: &str, compute: Compute) {
        self.scalar(number, name, ScalarForm::Plain, signature, compute);
    }

    fn flagged(&mut self, number: u16, name: &str, signature: &str, compute: Compute) {
        self.scalar(number, name, ScalarForm::SetsScc, signature, compute);
    }

    /// A 32-bit opcode and, in the next slot, its 64-bit twin. `w` in the signature is the width.
    fn both_widths(&mut self, number: u16, name: &str, form: ScalarForm, signature: &str, compute: Compute) {
        self.scalar(number, &format!("{name}32"), form, &signature.replace('w', "i"), compute);
        self.scalar(number + 1, &format!("{name}64"), form, &signature.replace('w', "l"), compute);
    }
}

pub(super) fn rows(rows: &mut Rows) {
    sop2(rows);
    sopk(rows);
    sop1(rows);
    sopc(rows);
    sopp(rows);
}

const BITWISE: [(&str, Compute); 8] = [
    ("and", |x| x.a & x.b),
    ("or", |x| x.a | x.b),
    ("xor", |x| x.a ^ x.b),
    ("andn2", |x| x.a & !x.b),
    ("orn2", |x| x.a | !x.b),
    ("nand", |x| !(x.a & x.b)),
    ("nor", |x| !(x.a | x.b)),
    ("xnor", |x| !(x.a ^ x.b)),
];

const COMPARES: [(&str, Compute, Compute); 6] = [
    ("eq", |x| x.a.eq(x.b), |x| x.a.eq(x.b)),
    ("lg", |x| x.a.ne(x.b), |x| x.a.ne(x.b)),
    ("gt", |x| x.b.slt(x.a), |x| x.b.ult(x.a)),
    ("ge", |x| x.a.sge(x.b), |x| x.a.uge(x.b)),
    ("lt", |x| x.a.slt(x.b), |x| x.a.ult(x.b)),
    ("le", |x| x.b.sge(x.a), |x| x.b.uge(x.a)),
];

#[rustfmt::skip]
fn sop2(r: &mut Rows) {
    use ScalarForm::{Plain, SetsScc};
    r.family = Family::Sop2;
    r.plain(0, "add_u32", "i=ii", |x| x.with_scc(x.a + x.b, (x.a + x.b).ult(x.a)));
    r.plain(1, "sub_u32", "i=ii", |x| x.with_scc(x.a - x.b, x.a.ult(x.b)));
    r.plain(2, "add_i32", "i=ii", |x| add_signed(x, x.a, x.b));
    r.plain(3, "sub_i32", "i=ii", |x| x.with_scc(x.a - x.b, ((x.a ^ x.b) & (x.a ^ (x.a - x.b))).slt(0)));
    r.plain(4, "addc_u32", "i=ii", |x| { let (sum, carry) = super::integer::add_carry(x.a, x.b, x.scc()); x.with_scc(sum, carry) });
    r.plain(5, "subb_u32", "i=ii", |x| { let (sum, borrow) = super::integer::sub_borrow(x.a, x.b, x.scc()); x.with_scc(sum, borrow) });
    r.plain(6, "min_i32", "i=ii", |x| x.with_scc(x.a.smin(x.b), x.a.slt(x.b)));
    r.plain(7, "min_u32", "i=ii", |x| x.with_scc(x.a.umin(x.b), x.a.ult(x.b)));
    r.plain(8, "max_i32", "i=ii", |x| x.with_scc(x.a.smax(x.b), x.b.slt(x.a)));
    r.plain(9, "max_u32", "i=ii", |x| x.with_scc(x.a.umax(x.b), x.b.ult(x.a)));
    r.both_widths(10, "cselect_b", Plain, "w=ww", |x| x.scc().select(x.a, x.b));
    for (number, (name, compute)) in (14..).step_by(2).zip(BITWISE) {
        r.both_widths(number, &format!("{name}_b"), SetsScc, "w=ww", compute);
    }
    r.both_widths(30, "lshl_b", SetsScc, "w=wi", |x| x.a << x.b);
    r.both_widths(32, "lshr_b", SetsScc, "w=wi", |x| x.a >> x.b);
    r.flagged(34, "ashr_i32", "i=ii", |x| x.a.sar(x.b));
    r.flagged(35, "ashr_i64", "l=mi", |x| x.a.sar(x.b));
    r.plain(36, "bfm_b32", "i=ii", |x| ((x.a.word(1) << x.a) - 1) << x.b);
    r.plain(37, "bfm_b64", "l=ii", |x| ((x.a.word(1).widen() << x.a) - 1) << x.b);
    r.plain(38, "mul_i32", "i=ii", |x| x.a * x.b);
    r.flagged(39, "bfe_u32", "i=ii", |x| extract(x, false));
    r.flagged(40, "bfe_i32", "i=ii", |x| extract(x, true));
    r.flagged(41, "bfe_u64", "l=li", |x| extract(x, false));
    r.flagged(42, "bfe_i64", "l=mi", |x| extract(x, true));
    r.flagged(44, "absdiff_i32", "i=ii", |x| absolute(x.a - x.b));
    r.plain(46, "lshl1_add_u32", "i=ii", |x| shift_add(x, 1));
    r.plain(47, "lshl2_add_u32", "i=ii", |x| shift_add(x, 2));
    r.plain(48, "lshl3_add_u32", "i=ii", |x| shift_add(x, 3));
    r.plain(49, "lshl4_add_u32", "i=ii", |x| shift_add(x, 4));
    r.plain(50, "pack_ll_b32_b16", "i=ii", |x| x.a.pack16(x.b));
    r.plain(51, "pack_lh_b32_b16", "i=ii", |x| x.a.pack16(x.b >> 16));
    r.plain(52, "pack_hh_b32_b16", "i=ii", |x| (x.a >> 16).pack16(x.b >> 16));
    r.plain(53, "mul_hi_u32", "i=ii", |x| x.a.umul_high(x.b));
    r.plain(54, "mul_hi_i32", "i=ii", |x| x.a.smul_high(x.b));
}

fn sopk(r: &mut Rows) {
    use ScalarForm::*;
    r.family = Family::Sopk;
    r.plain(0, "movk_i32", "i=", |x| x.a);
    r.scalar(1, "version", Hint, "=", BY_FORM);
    r.plain(2, "cmovk_i32", "i=", |x| x.scc().select(x.a, x.destination()));
    for (number, (name, signed, unsigned)) in (3..).zip(COMPARES) {
        r.scalar(number, &format!("cmpk_{name}_i32"), CompareImmediate { signed: true }, "i=", signed);
        r.scalar(number + 6, &format!("cmpk_{name}_u32"), CompareImmediate { signed: false }, "i=", unsigned);
    }
    r.plain(15, "addk_i32", "i=", |x| add_signed(x, x.destination(), x.a));
    r.plain(16, "mulk_i32", "i=", |x| x.destination() * x.a);
    r.scalar(18, "getreg_b32", GetRegister, "i=", BY_FORM);
    r.scalar(19, "setreg_b32", SetRegister { literal: false }, "i=", BY_FORM);
    r.scalar(21, "setreg_imm32_b32", SetRegister { literal: true }, "=", BY_FORM);
    r.scalar(22, "call_b64", Call, "l=", BY_FORM);
    r.scalar(23, "waitcnt_vscnt", Fence, "i=", BY_FORM);
    for (number, name) in (24..).zip(["waitcnt_vmcnt", "waitcnt_expcnt", "waitcnt_lgkmcnt"]) {
        r.scalar(number, name, Hint, "i=", BY_FORM);
    }
    r.scalar(27, "subvector_loop_begin", Branch, "i=", subvector_begin);
    r.scalar(28, "subvector_loop_end", Branch, "i=", subvector_end);
}

#[rustfmt::skip]
fn sop1(r: &mut Rows) {
    use super::vector::Relative as By;
    use ScalarForm::*;
    r.family = Family::Sop1;
    r.both_widths(3, "mov_b", Plain, "w=w", |x| x.a);
    r.both_widths(5, "cmov_b", Plain, "w=w", |x| x.scc().select(x.a, x.destination()));
    r.both_widths(7, "not_b", SetsScc, "w=w", |x| !x.a);
    r.flagged(9, "wqm_b32", "i=i", |x| x.a.whole_quads());
    r.flagged(10, "wqm_b64", "l=l", |x| x.a.low().whole_quads().pack(x.a.high().whole_quads()));
    r.plain(11, "brev_b32", "i=i", |x| x.a.reverse());
    r.plain(12, "brev_b64", "l=l", |x| x.a.high().reverse().pack(x.a.low().reverse()));
    r.both_widths(13, "bcnt0_i32_b", SetsScc, "i=w", |x| count_ones(!x.a));
    r.both_widths(15, "bcnt1_i32_b", SetsScc, "i=w", |x| count_ones(x.a));
    r.both_widths(17, "ff0_i32_b", Plain, "i=w", |x| trailing_zeros(!x.a));
    r.both_widths(19, "ff1_i32_b", Plain, "i=w", |x| trailing_zeros(x.a));
    r.both_widths(21, "flbit_i32_b", Plain, "i=w", |x| leading_zeros(x.a));
    r.plain(23, "flbit_i32", "i=i", |x| leading_zeros(x.a ^ x.a.sar(31)));
    r.plain(24, "flbit_i32_i64", "i=m", |x| leading_zeros(x.a ^ x.a.sar(63)));
    r.plain(25, "sext_i32_i8", "i=i", |x| x.a.signed_bits(0, 8));
    r.plain(26, "sext_i32_i16", "i=i", |x| x.a.signed_bits(0, 16));
    r.both_widths(27, "bitset0_b", Plain, "w=i", |x| x.destination() & !(x.destination().like(1) << x.a));
    r.both_widths(29, "bitset1_b", Plain, "w=i", |x| x.destination() | x.destination().like(1) << x.a);
    r.plain(31, "getpc_b64", "l=", |x| x.context.next_pc());
    r.scalar(32, "setpc_b64", Indirect, "=l", BY_FORM);
    r.scalar(33, "swappc_b64", Indirect, "l=l", BY_FORM);
    r.scalar(34, "rfe_b64", Privileged, "=l", BY_FORM);
    let (andn1, orn1): (Compute, Compute) = (|x| !x.a & x.b, |x| !x.a | x.b);
    for (index, (name, compute)) in (0..).zip(BITWISE.into_iter().chain([("andn1", andn1), ("orn1", orn1)])) {
        let wide = if index < 8 { 36 + index } else { 47 + index };
        r.scalar(wide, &format!("{name}_saveexec_b64"), SaveExec, "l=l", compute);
        r.scalar(60 + index, &format!("{name}_saveexec_b32"), SaveExec, "i=i", compute);
    }
    r.flagged(44, "quadmask_b32", "i=i", |x| quad_mask(x.a));
    r.flagged(45, "quadmask_b64", "l=l", |x| (quad_mask(x.a.low()) | quad_mask(x.a.high()) << 8).widen());
    r.both_widths(46, "movrels_b", Relative(By::Source), "w=w", BY_FORM);
    r.both_widths(48, "movreld_b", Relative(By::Destination), "w=w", BY_FORM);
    r.flagged(52, "abs_i32", "i=i", |x| absolute(x.a));
    r.scalar(57, "andn1_wrexec_b64", WriteExec, "l=l", andn1);
    r.scalar(58, "andn2_wrexec_b64", WriteExec, "l=l", |x| x.a & !x.b);
    r.plain(59, "bitreplicate_b64_b32", "l=i", |x| double_bits(x.a & 0xffff).pack(double_bits(x.a >> 16)));
    r.scalar(70, "andn1_wrexec_b32", WriteExec, "i=i", andn1);
    r.scalar(71, "andn2_wrexec_b32", WriteExec, "i=i", |x| x.a & !x.b);
    r.scalar(73, "movrelsd_2_b32", Relative(By::Split), "i=i", BY_FORM);
}

fn sopc(r: &mut Rows) {
    r.family = Family::Sopc;
    for (number, (name, signed, unsigned)) in (0..).zip(COMPARES) {
        r.plain(number, &format!("cmp_{name}_i32"), "=ii", signed);
        r.plain(number + 6, &format!("cmp_{name}_u32"), "=ii", unsigned);
    }
    for (number, width, signature) in [(12, 32, "=ii"), (14, 64, "=li")] {
        r.plain(number, &format!("bitcmp0_b{width}"), signature, |x| !(x.a >> x.b).bit(0));
        r.plain(number + 1, &format!("bitcmp1_b{width}"), signature, |x| (x.a >> x.b).bit(0));
    }
    r.plain(18, "cmp_eq_u64", "=ll", |x| x.a.eq(x.b));
    r.plain(19, "cmp_lg_u64", "=ll", |x| x.a.ne(x.b));
}

#[rustfmt::skip]
fn sopp(r: &mut Rows) {
    use ScalarForm::*;
    r.family = Family::Sopp;
    r.scalar(2, "branch", Jump, "=", BY_FORM);
    r.scalar(4, "cbranch_scc0", Branch, "=", |x| !x.scc());
    r.scalar(5, "cbranch_scc1", Branch, "=", |x| x.scc());
    r.scalar(6, "cbranch_vccz", Branch, "=", |x| x.context.mask(Register::VCC_LO).eq(0));
    r.scalar(7, "cbranch_vccnz", Branch, "=", |x| x.context.mask(Register::VCC_LO).ne(0));
    r.scalar(8, "cbranch_execz", Branch, "=", |x| x.context.mask(Register::EXEC_LO).eq(0));
    r.scalar(9, "cbranch_execnz", Branch, "=", |x| x.context.mask(Register::EXEC_LO).ne(0));
    r.scalar(10, "barrier", Barrier, "=", BY_FORM);
    // No debugger is ever attached.
    for (number, name) in (23..).zip(["sys", "user", "sys_or_user", "sys_and_user"]) {
        r.scalar(number, &format!("cbranch_cdbg{name}"), Branch, "=", |x| x.a.boolean(false));
    }
    r.scalar(36, "round_mode", SetMode(0), "=", BY_FORM);
    r.scalar(37, "denorm_mode", SetMode(4), "=", BY_FORM);
    for (number, name) in [(1, "endpgm"), (30, "endpgm_ordered_ps_done"), (31, "code_end")] {
        r.scalar(number, name, End, "=", BY_FORM);
    }
    for (number, name) in [(11, "setkill"), (13, "sethalt"), (17, "sendmsghalt"), (27, "endpgm_saved")] {
        r.scalar(number, name, Privileged, "=", BY_FORM);
    }
    // With no handler installed, the hardware turns `s_trap` into `s_nop`.
    for (number, name) in [
        (0, "nop"), (3, "wakeup"), (12, "waitcnt"), (14, "sleep"), (15, "setprio"), (16, "sendmsg"), (18, "trap"),
        (19, "icache_inv"), (20, "incperflevel"), (21, "decperflevel"), (22, "ttracedata"), (32, "inst_prefetch"),
        (33, "clause"), (34, "wait_idle"), (35, "waitcnt_depctr"), (40, "ttracedata_imm"),
    ] {
        r.scalar(number, name, Hint, "=", BY_FORM);
    }
}

fn add_signed<'m>(x: &Operands<'m>, a: Val<'m>, b: Val<'m>) -> Val<'m> {
    x.with_scc(a + b, (!(a ^ b) & (a ^ (a + b))).slt(0))
}

fn shift_add<'m>(x: &Operands<'m>, shift: u32) -> Val<'m> {
    let sum = (x.a << shift) + x.b;
    x.with_scc(sum, (x.a >> (32 - shift)).ne(0) | sum.ult(x.b))
}

fn absolute(value: Val<'_>) -> Val<'_> {
    value.smax(value.like(0) - value)
}

fn extract<'m>(x: &Operands<'m>, signed: bool) -> Val<'m> {
    let count = x.b.bits(16, 7);
    let spare = count.word(x.a.width()) - count.umin(x.a.width());
    let field = if signed { (x.a.sar(x.b) << spare).sar(spare) } else { x.a >> x.b & x.a.like(-1) >> spare };
    count.eq(0).select(0, field)
}

fn count_ones(value: Val<'_>) -> Val<'_> {
    if value.width() == 64 { value.low().pop_count() + value.high().pop_count() } else { value.pop_count() }
}

fn trailing_zeros(value: Val<'_>) -> Val<'_> {
    if value.width() == 64 { value.low().lowest_bit().umin(value.high().lowest_bit() | 32) } else { value.lowest_bit() }
}

/// Gives -1 for zero.
pub(super) fn leading_zeros(value: Val<'_>) -> Val<'_> {
    if value.width() == 64 {
        leading_zeros(value.high()).umin(leading_zeros(value.low()) | 32)
    } else {
        value.eq(0).select(-1, value.highest_bit() ^ 31)
    }
}

fn quad_mask(mask: Val<'_>) -> Val<'_> {
    let quads = mask.whole_quads();
    (0..8).fold(mask.word(0), |result, quad| result | (quads >> (3 * quad)) & (1 << quad))
}

fn double_bits(half: Val<'_>) -> Val<'_> {
    let steps = [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)];
    steps.into_iter().fold(half, |bits, (shift, mask)| (bits | bits << shift) & mask) * 3
}

/// Runs the low half first, and keeps the other in the destination.
fn subvector_begin<'m>(x: &Operands<'m>) -> Val<'m> {
    let [low, high] = [Register::EXEC_LO, Register::EXEC_HI].map(|half| x.context.read(half));
    let idle = (low | high).eq(0);
    x.set_destination(idle.select(x.destination(), low.eq(0).select(0, high)));
    x.context.write(Register::EXEC_HI, low.eq(0).select(high, 0));
    idle
}

fn subvector_end<'m>(x: &Operands<'m>) -> Val<'m> {
    let [low, high] = [Register::EXEC_LO, Register::EXEC_HI].map(|half| x.context.read(half));
    let saved = x.destination();
    let again = high.eq(0) & saved.ne(0);
    x.context.write(Register::EXEC_LO, high.ne(0).select(saved, again.select(0, low)));
    x.context.write(Register::EXEC_HI, again.select(saved, high));
    x.set_destination(again.select(low, saved));
    again
}
