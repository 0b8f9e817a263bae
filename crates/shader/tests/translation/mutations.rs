//! The random C programs again, mutated.

use fastrand::Rng;

use crate::c_programs::check;
use crate::machine::Backend;
use crate::mutator::mutate;

#[test]
fn mutated_programs_give_native_results() {
    let mut rng = Rng::with_seed(4);
    check(&[Backend::Interpreter, Backend::Vulkan], |program| mutate(&program.assembly, program.wave, &mut rng));
}
