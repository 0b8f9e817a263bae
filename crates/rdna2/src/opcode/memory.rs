//! The rows of SMEM, DS, MUBUF, MTBUF, FLAT, SCRATCH and GLOBAL.

use super::{Family, Meaning, Rows};
use crate::micro::{AccessKind, Atomic};

/// What an SMEM opcode does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarMemory {
    /// Moves dwords through a pointer.
    Pointer(AccessKind, u8),
    /// Moves dwords through a V#.
    Buffer(AccessKind, u8),
    /// Moves dwords through a pointer, with the register's offset counting units of 64 bytes.
    Scratch(AccessKind, u8),
    /// Reads a clock.
    Clock,
    /// `s_get_waveid_in_workgroup`.
    WaveId,
    /// Writes back or invalidates a cache.
    Cache,
    /// A hint about an address, with a base of this many dwords.
    Hint {
        /// 2 for a pointer, 4 for a V#.
        base: u8,
        /// Whether the data field is an immediate.
        probe: bool,
    },
}

/// A move between vector registers and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// What it does, or `None` if it only invalidates a cache.
    pub kind: Option<AccessKind>,
    /// How many bytes it moves, or components if it is `formatted`.
    pub size: u8,
    /// Whether it converts by a format.
    pub formatted: bool,
    /// Whether a short load is sign-extended.
    pub signed: bool,
    /// For 16-bit data, whether it starts in the upper half of its register.
    pub half: Option<bool>,
}

impl Transfer {
    const fn new(kind: AccessKind, size: u8) -> Self {
        Self { kind: Some(kind), size, formatted: false, signed: false, half: None }
    }

    /// The registers of its result, or of one operand.
    pub fn dwords(&self) -> u32 {
        let per_register = if !self.formatted { 4 } else { 1 + u32::from(self.half.is_some()) };
        u32::from(self.size).div_ceil(per_register)
    }

    /// The registers of all its operands.
    pub fn data_dwords(&self) -> u32 {
        self.dwords() << u32::from(self.kind.is_some_and(takes_two_operands))
    }
}

pub(crate) fn takes_two_operands(kind: AccessKind) -> bool {
    use Atomic::*;
    matches!(kind, AccessKind::Atomic(CompareSwap | FloatCompareSwap | MaskOr | Wrap))
}

/// What a DS opcode does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataShare {
    /// Accesses one address.
    Single {
        /// The access.
        transfer: Transfer,
        /// Whether it has a destination.
        returns: bool,
    },
    /// Accesses two addresses, whose offsets count elements times the stride.
    Pair(Transfer, u8),
    /// Updates one address by the data at another.
    FromMemory(Transfer),
    /// Accesses the dword that M0 and the lane's number give.
    ByLane(AccessKind),
    /// Adds or subtracts the number of active lanes.
    Counter(Atomic),
    /// `ds_ordered_count`.
    OrderedCount,
    /// `ds_condxchg32_rtn_b64`.
    ConditionalExchange,
    /// `ds_swizzle_b32`.
    Swizzle,
    /// `ds_permute_b32`.
    Scatter,
    /// `ds_bpermute_b32`.
    Gather,
    /// Global wave sync, with or without data, which needs resources that only the kernel driver hands out.
    WaveSync(bool),
    /// Nothing.
    Nop,
}

/// By offset from the first atomic of a family.
pub(super) const ATOMICS: [(u16, &str, Atomic); 16] = [
    (0, "swap", Atomic::Swap),
    (1, "cmpswap", Atomic::CompareSwap),
    (2, "add", Atomic::Add),
    (3, "sub", Atomic::Sub),
    (5, "smin", Atomic::SMin),
    (6, "umin", Atomic::UMin),
    (7, "smax", Atomic::SMax),
    (8, "umax", Atomic::UMax),
    (9, "and", Atomic::And),
    (10, "or", Atomic::Or),
    (11, "xor", Atomic::Xor),
    (12, "inc", Atomic::Increment),
    (13, "dec", Atomic::Decrement),
    (14, "fcmpswap", Atomic::FloatCompareSwap),
    (15, "fmin", Atomic::FloatMin),
    (16, "fmax", Atomic::FloatMax),
];

const fn load(size: u8, signed: bool, half: Option<bool>) -> Transfer {
    Transfer { signed, half, ..Transfer::new(AccessKind::Load, size) }
}

const fn store(size: u8, half: Option<bool>) -> Transfer {
    Transfer { half, ..Transfer::new(AccessKind::Store, size) }
}

/// With their slots in the buffer and flat families, and then in DS.
const PLAIN: [(u16, &str, Transfer, u16, &str); 22] = [
    (8, "load_ubyte", load(1, false, None), 58, "read_u8"),
    (9, "load_sbyte", load(1, true, None), 57, "read_i8"),
    (10, "load_ushort", load(2, false, None), 60, "read_u16"),
    (11, "load_sshort", load(2, true, None), 59, "read_i16"),
    (12, "load_dword", load(4, false, None), 54, "read_b32"),
    (13, "load_dwordx2", load(8, false, None), 118, "read_b64"),
    (14, "load_dwordx4", load(16, false, None), 255, "read_b128"),
    (15, "load_dwordx3", load(12, false, None), 254, "read_b96"),
    (24, "store_byte", store(1, None), 30, "write_b8"),
    (25, "store_byte_d16_hi", store(1, Some(true)), 160, "write_b8_d16_hi"),
    (26, "store_short", store(2, None), 31, "write_b16"),
    (27, "store_short_d16_hi", store(2, Some(true)), 161, "write_b16_d16_hi"),
    (28, "store_dword", store(4, None), 13, "write_b32"),
    (29, "store_dwordx2", store(8, None), 77, "write_b64"),
    (30, "store_dwordx4", store(16, None), 223, "write_b128"),
    (31, "store_dwordx3", store(12, None), 222, "write_b96"),
    (32, "load_ubyte_d16", load(1, false, Some(false)), 162, "read_u8_d16"),
    (33, "load_ubyte_d16_hi", load(1, false, Some(true)), 163, "read_u8_d16_hi"),
    (34, "load_sbyte_d16", load(1, true, Some(false)), 164, "read_i8_d16"),
    (35, "load_sbyte_d16_hi", load(1, true, Some(true)), 165, "read_i8_d16_hi"),
    (36, "load_short_d16", load(2, false, Some(false)), 166, "read_u16_d16"),
    (37, "load_short_d16_hi", load(2, false, Some(true)), 167, "read_u16_d16_hi"),
];

pub(super) fn rows(rows: &mut Rows) {
    scalar(rows);
    vector(rows);
    data_share(rows);
    data_share_atomics(rows);
}

fn scalar(r: &mut Rows) {
    use ScalarMemory::*;
    r.family = Family::Smem;
    let mut add = |number, name: &str, meaning| r.add(number, format!("s_{name}"), Meaning::ScalarMemory(meaning));
    for (step, suffix) in (0..).zip(["", "x2", "x4", "x8", "x16"]) {
        for (base, verb, kind) in [(0, "load", AccessKind::Load), (16, "store", AccessKind::Store)] {
            if step < 3 || kind == AccessKind::Load {
                add(base + step, &format!("{verb}_dword{suffix}"), Pointer(kind, 1 << step));
                add(base + 8 + step, &format!("buffer_{verb}_dword{suffix}"), Buffer(kind, 1 << step));
            }
            if step < 3 {
                add(base + 5 + step, &format!("scratch_{verb}_dword{suffix}"), Scratch(kind, 1 << step));
            }
        }
    }
    for (step, (_, name, atomic)) in (0..13).zip(ATOMICS) {
        for (base, suffix, dwords) in [(64, "", 1), (96, "_x2", 2)] {
            add(base + step, &format!("buffer_atomic_{name}{suffix}"), Buffer(AccessKind::Atomic(atomic), dwords));
            add(base + 64 + step, &format!("atomic_{name}{suffix}"), Pointer(AccessKind::Atomic(atomic), dwords));
        }
    }
    add(31, "gl1_inv", Cache);
    add(32, "dcache_inv", Cache);
    add(33, "dcache_wb", Cache);
    add(36, "memtime", Clock);
    add(37, "memrealtime", Clock);
    add(38, "atc_probe", Hint { base: 2, probe: true });
    add(39, "atc_probe_buffer", Hint { base: 4, probe: true });
    add(40, "dcache_discard", Hint { base: 2, probe: false });
    add(41, "dcache_discard_x2", Hint { base: 2, probe: false });
    add(42, "get_waveid_in_workgroup", WaveId);
}

fn vector(r: &mut Rows) {
    let mut add = |family, number, name: String, transfer| {
        r.family = family;
        r.add(number, name, Meaning::Transfer(transfer));
    };
    use Family::*;
    for (family, prefix) in [(Mubuf, "buffer"), (Flat, "flat"), (Global, "global"), (Scratch, "scratch")] {
        for (number, name, transfer, ..) in PLAIN {
            add(family, number, format!("{prefix}_{name}"), transfer);
        }
        for (step, name, atomic) in ATOMICS.into_iter().filter(|_| family != Scratch) {
            let kind = AccessKind::Atomic(atomic);
            add(family, 48 + step, format!("{prefix}_atomic_{name}"), Transfer::new(kind, 4));
            add(family, 80 + step, format!("{prefix}_atomic_{name}_x2"), Transfer::new(kind, 8));
        }
    }
    for (base, verb, kind) in [(0, "load", AccessKind::Load), (4, "store", AccessKind::Store)] {
        let formatted = |size, half| Transfer { formatted: true, half, ..Transfer::new(kind, size) };
        for size in 1..=4 {
            let (number, channels) = (base + u16::from(size) - 1, &"xyzw"[..size.into()]);
            for (family, prefix, d16) in [(Mubuf, "buffer", 128), (Mtbuf, "tbuffer", 8)] {
                let name = format!("{prefix}_{verb}_format");
                add(family, number, format!("{name}_{channels}"), formatted(size, None));
                add(family, d16 + number, format!("{name}_d16_{channels}"), formatted(size, Some(false)));
            }
        }
        add(Mubuf, 38 + base / 4, format!("buffer_{verb}_format_d16_hi_x"), formatted(1, Some(true)));
    }
    for level in 0..2 {
        add(Mubuf, 113 + level, format!("buffer_gl{level}_inv"), Transfer { kind: None, ..store(0, None) });
    }
}

impl Rows {
    fn ds(&mut self, number: u16, name: &str, meaning: DataShare) {
        self.add(number, format!("ds_{name}"), Meaning::DataShare(meaning));
    }
}

fn data_share(r: &mut Rows) {
    use DataShare::*;
    r.family = Family::Ds;
    for (_, _, transfer, number, name) in PLAIN {
        r.ds(number, name, Single { transfer, returns: transfer.kind == Some(AccessKind::Load) });
    }
    for (base, size) in [(0, 4), (64, 8)] {
        let (width, swap) = (size * 8, Transfer::new(AccessKind::Atomic(Atomic::Swap), size));
        for (step, suffix, stride) in [(0, "2", 1), (1, "2st64", 64)] {
            r.ds(base + 14 + step, &format!("write{suffix}_b{width}"), Pair(store(size, None), stride));
            r.ds(base + 46 + step, &format!("wrxchg{suffix}_rtn_b{width}"), Pair(swap, stride));
            r.ds(base + 55 + step, &format!("read{suffix}_b{width}"), Pair(load(size, false, None), stride));
        }
        r.ds(base + 45, &format!("wrxchg_rtn_b{width}"), Single { transfer: swap, returns: true });
        r.ds(base + 141, &format!("write_src2_b{width}"), FromMemory(swap));
    }
    r.ds(20, "nop", Nop);
    let syncs = ["sema_release_all", "init", "sema_v", "sema_br", "sema_p", "barrier"];
    for (number, name) in (24..).zip(syncs) {
        r.ds(number, &format!("gws_{name}"), WaveSync(number % 2 == 1));
    }
    r.ds(53, "swizzle_b32", Swizzle);
    r.ds(61, "consume", Counter(Atomic::Sub));
    r.ds(62, "append", Counter(Atomic::Add));
    r.ds(63, "ordered_count", OrderedCount);
    r.ds(126, "condxchg32_rtn_b64", ConditionalExchange);
    r.ds(176, "write_addtid_b32", ByLane(AccessKind::Store));
    r.ds(177, "read_addtid_b32", ByLane(AccessKind::Load));
    r.ds(178, "permute_b32", Scatter);
    r.ds(179, "bpermute_b32", Gather);
}

fn data_share_atomics(r: &mut Rows) {
    use Atomic::*;
    use DataShare::{FromMemory, Single};
    #[rustfmt::skip]
    let rows = [
        (0, "add", 'u', Add), (1, "sub", 'u', Sub), (2, "rsub", 'u', ReverseSub), (3, "inc", 'u', Increment),
        (4, "dec", 'u', Decrement), (5, "min", 'i', SMin), (6, "max", 'i', SMax), (7, "min", 'u', UMin),
        (8, "max", 'u', UMax), (9, "and", 'b', And), (10, "or", 'b', Or), (11, "xor", 'b', Xor),
        (12, "mskor", 'b', MaskOr), (16, "cmpst", 'b', CompareSwap), (17, "cmpst", 'f', FloatCompareSwap),
        (18, "min", 'f', FloatMin), (19, "max", 'f', FloatMax),
    ];
    for (step, name, letter, atomic) in rows {
        for (base, size) in [(0, 4), (64, 8)] {
            let (number, ty) = (base + step, format!("{letter}{}", size * 8));
            let transfer = Transfer::new(AccessKind::Atomic(atomic), size);
            r.ds(number, &format!("{name}_{ty}"), Single { transfer, returns: false });
            r.ds(number + 32, &format!("{name}_rtn_{ty}"), Single { transfer, returns: true });
            if !takes_two_operands(AccessKind::Atomic(atomic)) {
                r.ds(number + 128, &format!("{name}_src2_{ty}"), FromMemory(transfer));
            }
        }
    }
    let transfer = Transfer::new(AccessKind::Atomic(FloatAdd), 4);
    r.ds(21, "add_f32", Single { transfer, returns: false });
    r.ds(85, "add_rtn_f32", Single { transfer, returns: true });
    r.ds(149, "add_src2_f32", FromMemory(transfer));
    r.ds(52, "wrap_rtn_b32", Single { transfer: Transfer::new(AccessKind::Atomic(Wrap), 4), returns: true });
}
