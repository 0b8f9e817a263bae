//! The random C programs again, changed in ways that keep their meaning but that LLVM would not choose.

use fastrand::Rng;

use crate::c_programs::check;
use crate::machine::Backend;

/// Moves every vector register up, so that none keeps its number.
fn rename(line: &str) -> String {
    const SHIFT: u32 = 13;
    let shift = |number: &str| number.parse::<u32>().map_or(number.to_owned(), |number| (number + SHIFT).to_string());
    let word = |word: &str| {
        let end =
            word.find(|letter: char| !letter.is_ascii_alphanumeric() && !"[:]_".contains(letter)).unwrap_or(word.len());
        let renamed = match word[..end].strip_prefix('v') {
            Some(range) if range.starts_with('[') => {
                format!("v[{}]", range.trim_matches(['[', ']']).split(':').map(shift).collect::<Vec<_>>().join(":"))
            }
            Some(number) => format!("v{}", shift(number)),
            None => word[..end].to_owned(),
        };
        renamed + &word[end..]
    };
    line.split_inclusive([' ', '-', '|', '(']).map(word).collect()
}

/// Cuts the code into pieces that each end by jumping to the next, and shuffles them.
fn reorder(lines: Vec<String>, rng: &mut Rng) -> Vec<String> {
    let piece =
        |(number, lines): (usize, &[String])| format!("p{number}: {}; s_branch p{}", lines.join(";"), number + 1);
    let mut pieces: Vec<_> = lines.chunks(9).enumerate().map(piece).collect();
    pieces.push(format!("p{}: s_endpgm", pieces.len()));
    rng.shuffle(&mut pieces);
    [vec!["s_branch p0".into()], pieces].concat()
}

/// None of these touches SCC.
const DETOURS: [&str; 4] = [
    // Masks pass through arithmetic: the factors are each other's inverse.
    "s_mul_i32 vcc_lo, vcc_lo, 3; s_mul_i32 vcc_lo, vcc_lo, 0xaaaaaaab",
    "s_brev_b32 s100, exec_lo; s_brev_b32 exec_lo, s100",
    // The halves of VCC and EXEC serve as plain scalars.
    "s_mov_b32 s100, vcc_hi; s_mul_i32 vcc_hi, s4, 5; s_mul_i32 s4, vcc_hi, 0xcccccccd; s_mov_b32 vcc_hi, s100",
    "s_mov_b32 s100, exec_lo; s_mov_b32 exec_lo, s5; s_brev_b32 s5, exec_lo; s_brev_b32 s5, s5; s_mov_b32 exec_lo, s100",
];

#[test]
fn mutated_programs_give_native_results() {
    let mut rng = Rng::with_seed(4);
    check(&[Backend::Vulkan], |program| {
        let mut lines = vec!["v_mov_b32 v13, v0".to_owned()];
        for line in &program.assembly {
            lines.push(rename(line));
            lines.extend(DETOURS.get(rng.usize(..40)).map(|&detour| detour.into()));
        }
        reorder(lines, &mut rng)
    });
}
