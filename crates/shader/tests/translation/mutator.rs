//! Changes a kernel's assembly in ways that keep its meaning, but that LLVM would not choose.

use fastrand::Rng;
use setebos_shader::WaveSize;

/// How far registers move up. Scalars keep their alignment, and leave `s0` free.
pub const VECTOR_SHIFT: u32 = 13;
const SCALAR_SHIFT: u32 = 4;
/// How many scalars a wave may start with.
const INITIAL_SCALARS: u32 = 21;

/// Replaces each register operand, given its letter and its first and last numbers.
fn replace_registers(line: &str, mut new: impl FnMut(char, u32, u32) -> String) -> String {
    let word = |word: &str| {
        let end = word.find(|it: char| !it.is_ascii_alphanumeric() && !"[:]_".contains(it)).unwrap_or(word.len());
        let letter = word.chars().next().filter(|letter| "sv".contains(*letter));
        let mut numbers = word.get(1..end).unwrap_or("").trim_matches(['[', ']']).split(':').map(str::parse::<u32>);
        match (letter, numbers.next(), numbers.next()) {
            (Some(letter), Some(Ok(first)), last) => {
                new(letter, first, last.and_then(Result::ok).unwrap_or(first)) + &word[end..]
            }
            _ => word.to_owned(),
        }
    };
    line.split_inclusive([' ', '-', '|', '(']).map(word).collect()
}

/// Moves every register up, if there is room. In wave32, two scalars become the unused halves of VCC and EXEC.
fn rename(lines: &[String], wave: WaveSize, rng: &mut Rng) -> Option<Vec<String>> {
    let (mut fits, mut alone, mut grouped) = (true, Vec::new(), Vec::new());
    for line in lines {
        replace_registers(line, |letter, first, last| {
            fits &= if letter == 'v' { last + VECTOR_SHIFT < 256 } else { last + SCALAR_SHIFT < 106 };
            // A mask cannot be in those halves, and a relative move reaches other registers than it names.
            let plain =
                first == last && line.starts_with("s_") && !line.contains("load") || line.starts_with("v_mov_b32");
            (if plain { &mut alone } else { &mut grouped }).extend((first..=last).filter(|_| letter == 's'));
            String::new()
        });
    }
    let mentions = |word: &str| lines.iter().any(|line| line.split([' ', ',']).any(|it| it == word));
    let relative = lines.iter().any(|line| line.starts_with("s_movrel"));
    alone.retain(|number| wave == WaveSize::Wave32 && !relative && !grouped.contains(number));
    rng.shuffle(&mut alone);
    let halves =
        [["vcc_hi", "vcc"], ["exec_hi", "exec"]].into_iter().filter(|names| !names.iter().any(|it| mentions(it)));
    let halves: Vec<_> = alone.into_iter().zip(halves).collect();
    let name = |letter: char, first: u32, last: u32| {
        let shift = if letter == 'v' { VECTOR_SHIFT } else { SCALAR_SHIFT };
        match halves.iter().find(|(number, _)| letter == 's' && *number == first) {
            Some((_, [half, _])) => half.to_string(),
            None if first == last => format!("{letter}{}", first + shift),
            None => format!("{letter}[{}:{}]", first + shift, last + shift),
        }
    };
    let scalars =
        (0..INITIAL_SCALARS).rev().map(|number| format!("s_mov_b32 {}, s{number}", name('s', number, number)));
    let vectors = (0..3).map(|number| format!("v_mov_b32 {}, v{number}", name('v', number, number)));
    fits.then(|| scalars.chain(vectors).chain(lines.iter().map(|line| replace_registers(line, name))).collect())
}

/// None of these touches SCC. The factors are each other's inverse, and the last three need a free `s0`.
const DETOURS: [&str; 5] = [
    // Masks pass through arithmetic.
    "s_mul_i32 vcc_lo, vcc_lo, 3; s_mul_i32 vcc_lo, vcc_lo, 0xaaaaaaab",
    "s_mul_i32 exec_lo, exec_lo, 5; s_mul_i32 exec_lo, exec_lo, 0xcccccccd",
    "s_brev_b32 s0, exec_lo; s_brev_b32 exec_lo, s0",
    // The halves of VCC and EXEC serve as plain scalars.
    "s_mov_b32 s0, vcc_hi; s_mul_i32 vcc_hi, s8, 5; s_mul_i32 s8, vcc_hi, 0xcccccccd; s_mov_b32 vcc_hi, s0",
    "s_mov_b32 s0, exec_lo; s_mov_b32 exec_lo, s9; s_brev_b32 s9, exec_lo; s_brev_b32 s9, s9; s_mov_b32 exec_lo, s0",
];

/// Cuts the code into pieces that each end by jumping to the next, and shuffles them.
fn reorder(lines: &[String], rng: &mut Rng) -> Vec<String> {
    let piece =
        |(number, lines): (usize, &[String])| format!("p{number}: {}; s_branch p{}", lines.join(";"), number + 1);
    let mut pieces: Vec<_> = lines.chunks(9).enumerate().map(piece).collect();
    pieces.push(format!("p{}: s_endpgm", pieces.len()));
    // A branch has 16 bits.
    pieces.chunks_mut(256).for_each(|near| rng.shuffle(near));
    [vec!["s_branch p0".into()], pieces].concat()
}

/// Takes instructions and labels, none of which reads the program counter as a number.
pub fn mutate(lines: &[String], wave: WaveSize, rng: &mut Rng) -> Vec<String> {
    let calls = lines.iter().any(|line| line.starts_with("s_swappc") || line.starts_with("s_setpc"));
    let renamed = if calls { None } else { rename(lines, wave, rng) };
    let detours = &DETOURS[..if renamed.is_some() { DETOURS.len() } else { 2 }];
    let mut mutated = Vec::new();
    for line in renamed.unwrap_or_else(|| lines.to_vec()) {
        mutated.push(line);
        mutated.extend(
            detours.get(rng.usize(..48)).filter(|_| mutated.len() > INITIAL_SCALARS as usize).map(|&it| it.into()),
        );
    }
    reorder(&mutated, rng)
}
