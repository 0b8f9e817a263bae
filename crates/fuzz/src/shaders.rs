//! The guest's shaders, and SPIR-V.

use setebos_shader::{Features, Program, Stage, WaveSize};
use setebos_spirv_sim::script::Script;
use setebos_spirv_sim::{Limits, Module};

use crate::dwords;

/// The first dword chooses the stage and the device, and the rest is code.
pub fn guest(bytes: &[u8]) -> bool {
    let words = dwords(bytes);
    let Some((choice, code)) = words.split_first() else { return false };
    let (wide, size) = (choice & 4 != 0, 8 << (choice >> 4 & 3));
    let mut rest = code;
    while let Ok(instruction) = setebos_rdna2::decode(rest, wide) {
        assert!(!instruction.to_string().is_empty());
        rest = &rest[instruction.dwords.into()..];
    }
    let stages = [Stage::roomy_compute, Stage::roomy_vertex, Stage::roomy_pixel];
    let stage = stages[(*choice as usize & 3) % 3](if wide { WaveSize::Wave64 } else { WaveSize::Wave32 });
    let features = Features {
        min_subgroup_size: size,
        max_subgroup_size: size,
        fast_path: choice & 8 == 0,
        ..Features::default()
    };
    let module =
        Program::from_words(code, &stage).and_then(|program| program.translate(&program.likely_key(), &features));
    module.is_ok_and(|module| Module::from_words(module.words).map(drop).map_err(|error| panic!("{error}")).is_ok())
}

/// A binary module, assembly, or the simulator's input file.
pub fn spirv(bytes: &[u8]) -> bool {
    let limits = Limits { steps: 200_000, memory: 16 << 20, paths: 4, paths_per_branch: 2, path_steps: 1000 };
    let (given, mut plain) = (Script::parse(bytes), Script::default());
    (plain.assume_unknown, plain.robust, plain.limits) = (true, true, limits);
    match given {
        Ok(mut script) => {
            script.limits = limits;
            script.start().is_ok()
        }
        Err(_) => Module::parse(bytes).is_ok_and(|module| plain.start().is_ok_and(|mut it| it.run(module).is_ok())),
    }
}
