//! What translation and a draw's plan cost, beside decoding the same code in the same run.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/translation/tools.rs"]
mod tools;

use std::hint::black_box;
use std::time::Instant;

use setebos_abi::GuestAddr;
use setebos_shader::*;

/// 50 instructions in the proportions of a lit, textured pixel shader: constants, a sample, a branch and arithmetic.
fn section(number: usize) -> String {
    let (constants, descriptor) = (64 * (number % 64), 48 * (number % 4));
    let arithmetic =
        "v_mul_f32 v10, s40, v6; v_fmac_f32 v10, s41, v7; v_mad_f32 v11, v8, s42, v10; v_max_f32 v11, 0, v11
        v_rsq_f32 v12, |v11|; v_sub_f32 v6, v9, v12; v_fma_f32 v7, v6, v12, v20 clamp; v_add_f32 v20, v20, v7
        v_cmp_gt_f32 VCC, v7, v6; v_cndmask_b32 v8, v10, v20, VCC;";
    format!(
        "s_buffer_load_dwordx4 s[40:43], s[4:7], {constants}; s_load_dwordx8 s[24:31], s[0:1], {descriptor}
         s_load_dwordx4 s[32:35], s[0:1], {descriptor} + 32; v_interp_p1_f32 v5, v0, attr{attribute}.x
         v_interp_p2_f32 v5, v1, attr{attribute}.x; s_waitcnt lgkmcnt(0)
         image_sample v[6:9], [v5, v20], s[24:31], s[32:35] dmask:15 dim:SQ_RSRC_IMG_2D; {arithmetic} {arithmetic} {arithmetic}
         s_and_saveexec_bW s[44:45], VCC; s_cbranch_execz skip{number}; {arithmetic} skip{number}: s_or_bW EXEC, EXEC, s[44:45]\n",
        attribute = number % 8
    )
}

/// The same in a loop that each lane leaves in its own time.
fn looped_section(number: usize) -> String {
    format!(
        "s_mov_bW s[46:47], EXEC; again{number}: {} v_cmpx_lt_f32 v20, v7; s_cbranch_execnz again{number}; s_mov_bW EXEC, s[46:47]\n",
        section(number)
    )
}

/// With `loops`, one section in four is a loop.
fn shader(sections: usize, loops: bool) -> Vec<u32> {
    let body: String =
        (0..sections).map(|n| if loops && n % 4 == 1 { looped_section(n) } else { section(n) }).collect();
    tools::assemble(&format!("{body} exp mrt0 v20, v8, v7, v6 done vm; s_endpgm"), WaveSize::Wave64)
}

/// The least time of several runs, in microseconds.
fn best<T>(runs: usize, mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64() * 1e6
    };
    (0..runs).map(time).fold(f64::INFINITY, f64::min)
}

fn decode_all(mut code: &[u32]) {
    while let Ok(instruction) = setebos_rdna2::decode(code, true) {
        code = &code[black_box(instruction).dwords.into()..];
    }
}

/// A renderer that does nothing, so that only the plan is timed.
struct Idle;

impl Memory for Idle {
    fn read(&mut self, address: GuestAddr, words: &mut [u32]) -> bool {
        words.fill(address.0 as u32);
        true
    }
}

impl Binder for Idle {
    fn buffer(&mut self, request: BufferRequest) -> (DeviceAddress, u64) {
        (DeviceAddress(request.address.0), request.size)
    }

    fn image(&mut self, descriptor: &[u32; 8], usage: ImageUse) -> ImageBinding {
        let class = ImageClass {
            dimension: usage.dimension,
            number: NumberType::Float,
            swizzle: ImageClass::IDENTITY,
            packing: None,
        };
        ImageBinding { index: black_box(descriptor)[0], class }
    }

    fn sampler(&mut self, descriptor: &[u32; 4], _: bool) -> u32 {
        black_box(descriptor)[0]
    }
}

fn main() -> Result<(), Error> {
    let (stage, features) = (Stage::roomy_pixel(WaveSize::Wave64), Features::default());
    println!("loops  instructions  analyse us/each  emit us/each  total us/each  times decoding");
    for (loops, sections) in [false, true].into_iter().flat_map(|loops| [2, 20, 200, 2000].map(|it| (loops, it))) {
        let (code, runs) = (shader(sections, loops), 10 + 1000 / sections);
        let program = Program::from_words(&code, &stage)?;
        let (key, count) = (program.likely_key(), program.instructions() as f64);
        assert_eq!(program.translate(&key, &features)?.path, WavePath::Fast);
        let analyse = best(runs, || Program::from_words(&code, &stage)) / count;
        let emit = best(runs, || program.translate(&key, &features)) / count;
        let ratio = (analyse + emit) * count / best(runs, || decode_all(&code));
        println!("{loops:5} {count:13} {analyse:16.2} {emit:13.2} {:14.2} {ratio:15.0}", analyse + emit);
    }
    let (program, mut out) = (Program::from_words(&shader(4, false), &stage)?, Evaluation::default());
    let draws = || {
        (0..1000).for_each(|draw| {
            program.plan().evaluate(&[draw, 2, 0, 0, draw, 2, 4096, 0], GuestAddr(0), &mut Idle, &mut out)
        })
    };
    println!("a plan for one buffer, four images and four samplers: {:.0} ns a draw", best(200, draws));
    Ok(())
}
