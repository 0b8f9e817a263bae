//! The decoder and printer agree with LLVM on seeded random encodings of every opcode.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use fastrand::Rng;
use setebos_rdna2::{Family, Opcode, decode};

const TRIES: usize = 96;

/// An opcode's fixed bits, and the first bit and length of each other field of the first two dwords.
fn layout(family: Family, number: u64) -> (u64, &'static [(u32, u32)]) {
    const FLAT: &[(u32, u32)] = &[(0, 12), (12, 1), (16, 1), (17, 1), (32, 8), (40, 8), (48, 7), (56, 8)];
    #[rustfmt::skip]
    let layout: (u64, &[(u32, u32)]) = match family {
        Family::Sop2 => (0x8000_0000 | number << 23, &[(0, 8), (8, 8), (16, 7), (32, 32)]),
        Family::Sopk => (0xb000_0000 | number << 23, &[(0, 6), (6, 10), (16, 7), (32, 32)]),
        Family::Sop1 => (0xbe80_0000 | number << 8, &[(0, 8), (16, 7), (32, 32)]),
        Family::Sopc => (0xbf00_0000 | number << 16, &[(0, 8), (8, 8), (32, 32)]),
        Family::Sopp => (0xbf80_0000 | number << 16, &[(0, 4), (4, 3), (7, 1), (8, 2), (10, 6)]),
        Family::Smem => (0xf400_0000 | number << 18, &[(0, 6), (6, 7), (14, 1), (16, 1), (32, 21), (57, 7)]),
        Family::Vop2 => (number << 25, &[(0, 9), (9, 8), (17, 8)]),
        Family::Vop1 => (0x7e00_0000 | number << 9, &[(0, 9), (17, 8)]),
        Family::Vopc => (0x7c00_0000 | number << 17, &[(0, 9), (9, 8)]),
        Family::Vop3 => (0xd400_0000 | number << 16, &[(0, 8), (8, 3), (11, 4), (15, 1), (32, 9), (41, 9), (50, 9), (59, 2), (61, 3)]),
        Family::Vop3p => (0xcc00_0000 | number << 16, &[(0, 8), (8, 3), (11, 3), (14, 1), (15, 1), (32, 9), (41, 9), (50, 9), (59, 2), (61, 3)]),
        Family::Vintrp => (0xc800_0000 | number << 16, &[(0, 8), (8, 2), (10, 5), (18, 8)]),
        Family::Ds => (0xd800_0000 | number << 18, &[(0, 8), (8, 8), (17, 1), (32, 8), (40, 8), (48, 8), (56, 8)]),
        Family::Mubuf => (0xe000_0000 | number << 18, &[(0, 12), (12, 2), (14, 2), (16, 1), (32, 8), (40, 8), (48, 5), (54, 1), (55, 1), (56, 8)]),
        Family::Mtbuf => (0xe800_0000 | (number & 7) << 16 | number >> 3 << 53, &[(0, 12), (12, 4), (19, 7), (32, 8), (40, 8), (48, 5), (54, 1), (56, 8)]),
        Family::Mimg => (0xf000_0000 | (number & 127) << 18 | number >> 7, &[(1, 2), (3, 3), (7, 1), (8, 4), (12, 1), (13, 1), (15, 1), (16, 1), (17, 1), (25, 1), (32, 8), (40, 8), (48, 5), (53, 5), (62, 1), (63, 1)]),
        Family::Flat => (0xdc00_0000 | number << 18, FLAT),
        Family::Scratch => (0xdc00_4000 | number << 18, FLAT),
        Family::Global => (0xdc00_8000 | number << 18, FLAT),
        Family::Exp => (0xf800_0000, &[(0, 4), (4, 6), (10, 3), (32, 32)]),
    };
    layout
}

/// Fields are often left zero or aligned, since LLVM takes no junk.
fn candidate(rng: &mut Rng, family: Family, number: u16) -> Vec<u8> {
    let (mut bits, fields) = layout(family, number.into());
    let density = rng.u32(1..=4);
    for &(first, count) in fields {
        let value = rng.u64(..1 << count) & if count > 4 && rng.bool() { !3 } else { !0 };
        bits |= if rng.u32(..4) < density { value << first } else { 0 };
    }
    let mut set = |first: u32, count: u32, value: u64| bits = bits & !(((1 << count) - 1) << first) | value << first;
    match (family, rng.u32(..8)) {
        (Family::Vop1 | Family::Vop2 | Family::Vopc, choice @ 0..5) => {
            set(0, 9, [249, 250, 233, 234, 255][choice as usize]);
            set(32, 32, rng.u64(..1 << 32) & [0x8fff_ffff, 0x0707_17ff, 0xff0d_ffff][rng.usize(..3)]);
            if choice == 0 {
                // LLVM crashes on SDWA's reserved selects.
                [8, 16, 24].into_iter().for_each(|first| set(32 + first, 3, rng.u64(..7)));
                set(43, 2, rng.u64(..3));
                set(56, if family == Family::Vop1 { 8 } else { 0 }, 0);
            }
        }
        (Family::Flat, _) | (Family::Global | Family::Scratch, 0..4) => set(48, 7, 125),
        (Family::Smem, 0..2) => set(57, 7, 125),
        (Family::Vop3, 0..4) if number < 256 => set(0, 8, 126),
        (Family::Vop3, 4) => {
            set(8, 8, 0);
            set(32, 32, rng.u64(256..512));
        }
        (Family::Vop3p, 0..4) => set(14, 1, 1),
        (Family::Mimg, 0..4) if matches!(number, 230 | 231) => set(3, 15, 0x13e0),
        (Family::Mimg, 0..5) => set(0, 18, u64::from(number >> 7) | rng.u64(..8) << 3 | [1, 3][rng.usize(..2)] << 8),
        _ => {}
    }
    bits.to_le_bytes().into_iter().chain(std::iter::repeat_with(|| rng.u8(..)).take(12)).collect()
}

/// Each instruction that LLVM accepts, as it prints and encodes it.
fn llvm(action: &str, candidates: String, wave64: bool) -> Vec<(String, Vec<u32>)> {
    let wave = format!("-mattr=+wavefrontsize{}", if wave64 { 64 } else { 32 });
    let mut llvm = Command::new("llvm-mc-19");
    llvm.args([action, "-show-encoding", "-triple=amdgcn", "-mcpu=gfx1013", &wave]);
    let mut llvm =
        llvm.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("install llvm-19");
    llvm.stdin.take().unwrap().write_all(candidates.as_bytes()).unwrap();
    let output = String::from_utf8(llvm.wait_with_output().unwrap().stdout).unwrap();
    let lines = output
        .split("\n\t")
        .filter(|line| !line.contains("/*") && !line.contains("Warning") && !line.contains("Error"));
    let parse = |line: &str| {
        let (text, bytes) = line.split_once("; encoding: [")?;
        let bytes =
            bytes.split_once(']')?.0.split(',').map(|byte| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok());
        let words =
            bytes.collect::<Option<Vec<_>>>()?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        Some((text.trim().replace("  ", " "), words))
    };
    lines.filter_map(parse).collect()
}

#[test]
fn the_printer_agrees_with_llvm() {
    let slots = || Opcode::all().iter().flat_map(Opcode::encodings);
    let (mut unseen, mut mismatches): (BTreeSet<_>, _) = (slots().collect(), Vec::new());
    assert_eq!(unseen.len(), 1541);
    for wave64 in [false, true] {
        let (mut rng, mut candidates) = (Rng::with_seed(wave64.into()), String::new());
        for (family, number) in slots().flat_map(|slot| std::iter::repeat_n(slot, TRIES)) {
            let bytes = candidate(&mut rng, family, number);
            let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
            let length = decode(&words, wave64).map_or(8, |instruction| instruction.bytes() as usize);
            writeln!(candidates, "[{}]", bytes[..length].iter().map(u8::to_string).collect::<Vec<_>>().join(" "))
                .unwrap();
        }
        // The disassembler is the more lenient. Valid is what also assembles, or has no operands.
        let mut found = llvm("-disassemble", candidates, wave64);
        // It even takes a read-only constant for a comparison's destination.
        found.retain(|(text, _)| !text.starts_with("v_cmp_") || !text.split(' ').nth(1).unwrap().starts_with("src_"));
        let texts = found.iter().map(|(text, _)| format!("{text}\n")).collect();
        let valid: BTreeSet<_> = llvm("-assemble", texts, wave64).into_iter().map(|(_, words)| words).collect();
        for (text, words) in found.into_iter().filter(|(text, words)| valid.contains(words) || !text.contains(' ')) {
            match decode(&words, wave64) {
                Ok(ours) if ours.to_string() == text && usize::from(ours.dwords) == words.len() => {
                    ours.opcode
                        .encodings()
                        .filter(|slot| slot.0 == ours.family)
                        .for_each(|slot| _ = unseen.remove(&slot));
                }
                ours => mismatches.push(format!(
                    "{words:08x?}\n  LLVM {text}\n  ours {}",
                    ours.map_or_else(|error| error.to_string(), |ours| ours.to_string())
                )),
            }
        }
    }
    let sample: Vec<_> = mismatches.iter().step_by(mismatches.len() / 20 + 1).cloned().collect();
    assert!(mismatches.is_empty(), "{} differ, such as:\n{}", mismatches.len(), sample.join("\n"));
    assert!(unseen.is_empty(), "never compared: {unseen:?}");
}

#[test]
fn junk_in_an_unused_field_is_ignored() {
    // The third source names a literal, which this opcode does not have.
    let instruction = decode(&[0xd503_0004, 0x03fe_1908], false).unwrap();
    assert_eq!((instruction.to_string().as_str(), instruction.dwords), ("v_add_f32_e64 v4, v8, v12", 2));
}

#[test]
fn any_words_decode_and_print_or_give_an_error_that_shows_them() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..200_000 {
        let words: Vec<_> = (0..rng.usize(1..=5)).map(|_| rng.u32(..)).collect();
        match decode(&words, rng.bool()) {
            Ok(instruction) => assert!(instruction.to_string().starts_with(&instruction.opcode.name)),
            Err(error) => assert!(error.to_string().contains(&format!("{:08x}", words[0]))),
        }
    }
}
