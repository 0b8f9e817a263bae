//! Image instructions agree with the interpreter's texture unit, in every dimension.

use std::fmt::Write;

use fastrand::Rng;
use setebos_rdna2::micro::{Atomic, Lod};
use setebos_rdna2::opcode::{ImageForm, ImageOpcode, Meaning};
use setebos_rdna2::{Opcode, decode};
use setebos_shader::WaveSize;

use crate::machine::{Backend, DATA, Kernel, assert_results, run};
use crate::tools::assemble;

const THREADS: usize = 32;
/// The dwords of the results, and of each case's image, which follow them.
const PART: usize = 0x1000;
const BATCH: usize = 6;

/// The opcodes that need neither quads nor several samples.
pub fn compared(opcode: &Opcode) -> Option<ImageOpcode> {
    use ImageForm::*;
    let Meaning::Image(image) = opcode.meaning else { return None };
    Some(image).filter(|image| !matches!(image.form, QueryLod | LoadSamples | Intersect(_)))
}

/// The text that uses an opcode on an image of 8 by 8 or 4 by 4 by 4 texels with two levels, and its encoding.
fn case(opcode: &Opcode, image: ImageOpcode, wide: bool, place: usize, rng: &mut Rng) -> (String, [u32; 2]) {
    let (sampled, gathers) =
        (image.form.uses_sampler(), matches!(image.form, ImageForm::Gather | ImageForm::GatherRow));
    let writes = matches!(image.form, ImageForm::Store | ImageForm::Atomic(_));
    let dimensions: &[u8] = match () {
        () if gathers || image.compare && (image.offset || image.lod == Lod::Gradients) => &[1, 5],
        () if image.compare => &[1, 3, 5],
        () if image.offset || image.lod == Lod::Gradients => &[0, 1, 2, 4, 5],
        () if writes => &[1, 2, 3, 5],
        () => &[0, 1, 2, 3, 4, 5],
    };
    let dimension = dimensions[rng.usize(..dimensions.len())];
    let [width, height, depth] =
        [[8, 1, 1], [8, 8, 1], [4, 4, 4], [4, 4, 6], [8, 1, 3], [8, 4, 3]][usize::from(dimension)];
    // 16-bit depth, 32-bit integers, or 8-bit colour with red and blue exchanged.
    let wide = matches!(image.form, ImageForm::Atomic(_)) && wide;
    let (format, selects) = match image.form {
        _ if wide => (62, 0x22c),
        _ if image.packed => ([1, 7, 56, 65, 77][rng.usize(..5)], 0xf2e),
        _ if image.compare => (7, 0x924),
        ImageForm::Atomic(_) => (20, 0x204),
        _ => (56, 0xf2e),
    };
    let address = DATA + 4 * (PART * (1 + place)) as u64;
    let wraps: u32 = (0..3).map(|axis| rng.u32(..3) << (3 * axis)).sum();
    let descriptors = [
        (address >> 8) as u32,
        format << 20 | (width - 1) << 30,
        (width - 1) >> 2 | (height - 1) << 14 | 1 << 31,
        selects | 1 << 16 | (8 + u32::from(dimension)) << 28,
        depth - 1,
        1 << 4,
        0,
        0,
        wraps | rng.u32(1..7) << 12,
        0xfff << 12,
        1 << 26,
        0,
    ];
    let mut text: String =
        (16..).zip(descriptors).map(|(register, word)| format!("s_mov_b32 s{register}, {word};")).collect();

    // Each address is a constant, or a function of the thread that keeps clear of the edges between texels.
    let first_level_only = image.offset && image.lod != Lod::Explicit && !gathers;
    let level = u32::from(!first_level_only && rng.bool());
    let constant = |bits: u32| format!("v_mov_b32 @, {bits}");
    let float = |value: f32| constant(value.to_bits());
    let mut addresses = Vec::new();
    addresses.extend(image.offset.then(|| {
        if rng.bool() { constant(0x01_3e02) } else { "v_mul_u32_u24 @, 0x10101, v0; v_and_b32 @, 0x30103, @".into() }
    }));
    addresses.extend((image.lod == Lod::Bias).then(|| float(level as f32)));
    addresses.extend(image.compare.then(|| float(0.4)));
    let (coordinates, gradients) = ImageOpcode::coordinates(dimension);
    let sizes = [width, if gradients == 1 { depth } else { height }, depth];
    for direction in (0..2).filter(|_| image.lod == Lod::Gradients) {
        // One texel of the level, along x.
        let exponent = if direction == 0 { level as i32 - width.ilog2() as i32 } else { -8 };
        addresses.push(if image.g16 { constant(((15 + exponent) as u32) << 10) } else { float(2f32.powi(exponent)) });
        addresses.extend((1..gradients.div_ceil(1 + u32::from(image.g16))).map(|_| constant(0)));
    }
    for axis in 0..if image.form == ImageForm::Size { 0 } else { coordinates } {
        let (size, first) = (sizes[axis as usize], sizes[..axis as usize].iter().product::<u32>().ilog2());
        let (is_layer, in_level) =
            (axis >= gradients, (size >> (level * u32::from(image.lod == Lod::Explicit))).max(1));
        let (scale, start) = if dimension == 3 { (1.0 / 32.0, 1.01) } else { (3.0 / 32.0, -1.02) };
        addresses.push(match sampled {
            false => format!("v_bfe_u32 @, v0, {first}, {}", if is_layer { size } else { in_level }.ilog2()),
            true if is_layer => format!("v_mul_u32_u24 @, {size}, v0; v_lshrrev_b32 @, 5, @; v_cvt_f32_u32 @, @"),
            true => format!("v_mul_u32_u24 @, {}, v0; v_and_b32 @, 31, @; v_cvt_f32_u32 @, @; v_mul_f32 @, {scale:?}, @; v_add_f32 @, {start:?}, @", 7 + 6 * axis),
        });
    }
    match (image.lod, image.clamp) {
        (Lod::Explicit, _) => addresses.push(if sampled { float(level as f32) } else { constant(level) }),
        (_, true) => addresses.push(float(if image.lod == Lod::Gradients { 0.0 } else { level as f32 })),
        _ => {}
    }
    (32..)
        .zip(addresses)
        .for_each(|(register, line)| writeln!(text, "{}", line.replace('@', &format!("v{register}"))).unwrap());

    let mask = match image.form {
        ImageForm::Atomic(Atomic::CompareSwap | Atomic::FloatCompareSwap) => [3, 15][usize::from(wide)],
        ImageForm::Atomic(_) => [1, 3][usize::from(wide)],
        ImageForm::Store => 15,
        _ if image.compare => 1,
        _ if gathers => 1 << rng.u32(..4),
        _ => rng.u32(1..16),
    };
    let number = u32::from(opcode.number);
    let words = [
        0xf000_2000 | (number & 127) << 18 | number >> 7 | mask << 8 | u32::from(dimension) << 3,
        32 | 12 << 8 | 4 << 16 | 6 << 21,
    ];
    (12..16).for_each(|register| {
        write!(text, "v_cvt_f32_u32 v{register}, v0; v_mul_f32 v{register}, {}, v{register};", register as f32 / 509.0)
            .unwrap()
    });
    let store = format!("buffer_store_dwordx4 v[12:15], v1, s[0:3], 0 offen offset:{}", 16 * THREADS * place);
    (format!("{text} .long {}, {}; {store}\n", words[0], words[1]), words)
}

#[test]
fn every_image_opcode_agrees() {
    let mut rng = Rng::with_seed(9);
    let opcodes: Vec<_> = Opcode::all().iter().filter_map(|opcode| Some((opcode, compared(opcode)?, false))).collect();
    let atomics = opcodes.iter().filter(|(_, image, _)| matches!(image.form, ImageForm::Atomic(_)));
    let opcodes = [opcodes.clone(), atomics.map(|&(opcode, image, _)| (opcode, image, true)).collect()].concat();
    let (mut kernels, mut encodings) = (Vec::new(), Vec::new());
    for batch in opcodes.chunks(BATCH) {
        let (texts, words): (String, Vec<_>) = batch
            .iter()
            .enumerate()
            .map(|(place, &(opcode, image, wide))| case(opcode, image, wide, place, &mut rng))
            .unzip();
        let (text, wave) =
            (format!("s_movk_i32 s2, {}; v_lshlrev_b32 v1, 4, v0; {texts} s_endpgm", 4 * PART), WaveSize::Wave32);
        // No word is a NaN, for the float atomics.
        let memory = (0..PART * (1 + BATCH)).map(|_| rng.u32(..) & !(1 << 23)).collect();
        kernels.push(Kernel {
            code: assemble(&text, wave),
            wave,
            threads: THREADS as u32,
            groups: 1,
            lds_bytes: 0,
            memory,
        });
        encodings.push(words);
    }
    let [expected, found] = [Backend::Interpreter, Backend::Vulkan].map(|backend| run(backend, &kernels));
    let mut report = String::new();
    for (number, batch) in encodings.iter().enumerate() {
        for (place, words) in batch.iter().enumerate() {
            let (results, image) =
                (4 * THREADS * place..4 * THREADS * (place + 1), PART * (1 + place)..PART * (2 + place));
            // Normalising a byte may be a step or two off.
            let close = |at: &usize| {
                expected[number][*at].abs_diff(found[number][*at])
                    <= 2 * u32::from(*at < PART && expected[number][*at] > 0xffff)
            };
            if let Some(at) = results.chain(image).find(|at| !close(at)) {
                let text = decode(words, false).unwrap();
                writeln!(report, "{text}: dword {at} is {:#x}, not {:#x}", found[number][at], expected[number][at])
                    .unwrap();
            }
        }
    }
    // Most results must be texels, or agreeing would show nothing.
    let distinct: std::collections::HashSet<_> =
        expected.iter().flat_map(|memory| &memory[..4 * THREADS * BATCH]).collect();
    let seen = |byte: &u8| {
        (0..5).any(|step| distinct.contains(&((f32::from(*byte) / 255.0).to_bits() + step).wrapping_sub(2)))
    };
    assert!((0..=255).filter(seen).count() > 240);
    assert!(report.is_empty(), "{report}");
}

/// Sets `s[16:23]` to a T# of one row of 32 texels at the start of memory, and runs `body` with `v1` four times `v0`.
fn on_a_row(format: u32, body: &str, groups: u32, memory: Vec<u32>) -> Kernel {
    let descriptor = [(DATA >> 8) as u32, format << 20 | 3 << 30, 7 | 1 << 31, 0xfac | 9 << 28, 0, 0, 0, 0];
    let setup: String = (16..).zip(descriptor).map(|(number, word)| format!("s_mov_b32 s{number}, {word};")).collect();
    let wave = WaveSize::Wave32;
    let code = assemble(&format!("{setup} v_lshlrev_b32 v1, 2, v0; v_mov_b32 v3, 0; {body}; s_endpgm"), wave);
    Kernel { code, wave, threads: THREADS as u32, groups, lds_bytes: 0, memory }
}

#[test]
fn a_packed_load_gives_the_bits_of_a_texel() {
    let mut rng = Rng::with_seed(10);
    let memory: Vec<_> = (0..PART + THREADS).map(|_| rng.u32(..)).collect();
    let half = |texel: usize| (memory[texel / 2] >> (16 * (texel % 2))) as u16;
    // 8_8_8_8 in sRGB, 5_6_5, and 8_8 as signed fractions.
    let row = |texel: &dyn Fn(usize) -> u32| -> [u32; THREADS] { std::array::from_fn(texel) };
    let cases = [
        (130, "image_load_pck", row(&|texel| memory[texel])),
        (133, "image_load_pck", row(&|texel| half(texel).into())),
        (15, "image_load_pck_sgn", row(&|texel| half(texel) as i16 as u32)),
    ];
    let kernels = cases.map(|(format, load, _)| {
        let body = format!(
            "v_mov_b32 v2, v0; {load} v4, v[2:3], s[16:23] dmask:1 dim:SQ_RSRC_IMG_2D; s_movk_i32 s9, {}
             buffer_store_dword v4, v1, s[0:3], s9 offen",
            4 * PART
        );
        on_a_row(format, &body, 1, memory.clone())
    });
    let expected = cases.map(|(.., row)| [&memory[..PART], &row].concat());
    for backend in [Backend::Interpreter, Backend::Vulkan] {
        assert_results(backend, &kernels, &expected, &cases.map(|(format, ..)| format!("format {format}")));
    }
}

#[test]
fn wide_atomics_on_one_texel_all_count() {
    const GROUPS: u32 = 64;
    let body = "v_and_b32 v2, 1, v0; v_mov_b32 v4, 0xc0000001; v_mov_b32 v5, 0
        image_atomic_add v[4:5], v[2:3], s[16:23] dmask:3 dim:SQ_RSRC_IMG_2D";
    let total = 0xc000_0001 * u64::from(GROUPS) * THREADS as u64 / 2;
    let mut expected = vec![0; PART];
    expected[..4].copy_from_slice(&[total as u32, (total >> 32) as u32].repeat(2));
    assert_results(Backend::Vulkan, &[on_a_row(62, body, GROUPS, vec![0; PART])], &[expected], &[body.into()]);
}
