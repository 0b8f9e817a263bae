//! Tells the GPU of shaders as they are created and linked, so that it can compile them before their first draw.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use parking_lot::Mutex;
use setebos_gpu::registers::Register;

use super::Pair;
use super::shader::Shader;
use crate::hardware::Hardware;

const MAX_REMEMBERED: usize = 1 << 16;

/// Hashes of what has been announced, since some engines link for every draw.
static ANNOUNCED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

/// `interpolants` are those of a pixel shader's inputs.
pub(super) fn announce(shader: &Shader, interpolants: &[Pair]) {
    let Some(hardware) = Hardware::started() else { return };
    let mut hash = DefaultHasher::new();
    zerocopy::IntoBytes::as_bytes(shader).hash(&mut hash);
    zerocopy::IntoBytes::as_bytes(interpolants).hash(&mut hash);
    let mut announced = ANNOUNCED.lock();
    if announced.len() == MAX_REMEMBERED {
        announced.clear();
    }
    let is_new = announced.insert(hash.finish());
    drop(announced);
    if let Some(mut forecast) = is_new.then(|| shader.forecast()).flatten() {
        forecast.registers.extend(interpolants.iter().map(|pair| (Register::CONTEXT + pair.offset, pair.value)));
        hardware.gpu.expect(forecast);
    }
}
