//! The SHA extensions. Lanes are named from the lowest up.

use iced_x86::{Instruction, Mnemonic};

pub fn execute(instruction: &Instruction, target: u128, source: u128, xmm0: u128) -> u128 {
    let [x, y, keys]: [[u32; 4]; 3] = zerocopy::transmute!([target, source, xmm0]);
    let result = match instruction.mnemonic() {
        Mnemonic::Sha1msg1 => [x[0] ^ y[2], x[1] ^ y[3], x[2] ^ x[0], x[3] ^ x[1]],
        Mnemonic::Sha1msg2 => {
            let [third, second, first] = [1, 2, 3].map(|lane| (x[lane] ^ y[lane - 1]).rotate_left(1));
            [(x[0] ^ first).rotate_left(1), third, second, first]
        }
        Mnemonic::Sha1nexte => [y[0], y[1], y[2], y[3].wrapping_add(x[3].rotate_left(30))],
        Mnemonic::Sha1rnds4 => sha1_rounds(x, y, instruction.immediate8() & 3),
        Mnemonic::Sha256msg1 => {
            let sigma = |word: u32| word.rotate_right(7) ^ word.rotate_right(18) ^ word >> 3;
            let next = [x[1], x[2], x[3], y[0]];
            std::array::from_fn(|lane| x[lane].wrapping_add(sigma(next[lane])))
        }
        Mnemonic::Sha256msg2 => {
            let step =
                |sum: u32, word: u32| sum.wrapping_add(word.rotate_right(17) ^ word.rotate_right(19) ^ word >> 10);
            let (first, second) = (step(x[0], y[2]), step(x[1], y[3]));
            [first, second, step(x[2], first), step(x[3], second)]
        }
        _ => sha256_rounds(x, y, [keys[0], keys[1]]),
    };
    zerocopy::transmute!(result)
}

fn sum<const N: usize>(terms: [u32; N]) -> u32 {
    terms.into_iter().fold(0, u32::wrapping_add)
}

fn choose(selector: u32, set: u32, clear: u32) -> u32 {
    selector & set ^ !selector & clear
}

fn majority(a: u32, b: u32, c: u32) -> u32 {
    a & b ^ a & c ^ b & c
}

fn sha1_rounds([mut d, mut c, mut b, mut a]: [u32; 4], words: [u32; 4], stage: u8) -> [u32; 4] {
    // The first word already includes e.
    let mut e = 0;
    for word in words.into_iter().rev() {
        let (mixed, constant) = match stage {
            0 => (choose(b, c, d), 0x5a82_7999),
            1 => (b ^ c ^ d, 0x6ed9_eba1),
            2 => (majority(b, c, d), 0x8f1b_bcdc),
            _ => (b ^ c ^ d, 0xca62_c1d6),
        };
        (a, b, c, d, e) = (sum([mixed, a.rotate_left(5), word, e, constant]), a, b.rotate_left(30), c, d);
    }
    [d, c, b, a]
}

fn sha256_rounds(cdgh: [u32; 4], abef: [u32; 4], keyed_words: [u32; 2]) -> [u32; 4] {
    let ([mut h, mut g, mut d, mut c], [mut f, mut e, mut b, mut a]) = (cdgh, abef);
    for word in keyed_words {
        let first = sum([h, e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25), choose(e, f, g), word]);
        let second = sum([a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22), majority(a, b, c)]);
        (a, b, c, d, e, f, g, h) = (sum([first, second]), a, b, c, sum([d, first]), e, f, g);
    }
    [f, e, b, a]
}
