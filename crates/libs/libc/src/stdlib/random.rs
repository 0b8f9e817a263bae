//! Pseudo-random numbers. Only the `rand48` family has a sequence that a standard fixes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use setebos_abi::{Ptr, export};

use crate::LIBRARY;
use crate::error::Checked;

static RAND: AtomicU64 = AtomicU64::new(1);
static RANDOM: AtomicU64 = AtomicU64::new(1);
static RAND48: AtomicU64 = AtomicU64::new(0x1234_abcd_330e);

/// Knuth's 64-bit linear congruential generator, whose high bits are good.
fn step(state: u64) -> u64 {
    state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407)
}

fn step48(state: u64) -> u64 {
    state.wrapping_mul(0x5_deec_e66d).wrapping_add(0xb) & 0xffff_ffff_ffff
}

fn next(state: &AtomicU64, step: fn(u64) -> u64) -> u64 {
    let next = step(state.load(Relaxed));
    state.store(next, Relaxed);
    next
}

/// `RAND_MAX` has 30 bits.
#[export]
fn rand() -> u64 {
    next(&RAND, step) >> 34
}

#[export]
fn srand(seed: u32) {
    RAND.store(seed.into(), Relaxed);
}

#[export]
fn rand_r(seed: Ptr<u32>) -> Checked<u64> {
    let next = step(seed.read()?.into());
    seed.write(next as u32).map(|()| next >> 34)
}

#[export]
fn random() -> u64 {
    next(&RANDOM, step) >> 33
}

#[export]
fn srandom(seed: u32) {
    RANDOM.store(seed.into(), Relaxed);
}

#[export]
fn drand48() -> f64 {
    next(&RAND48, step48) as f64 / (1_u64 << 48) as f64
}

#[export]
fn lrand48() -> u64 {
    next(&RAND48, step48) >> 17
}

#[export]
fn mrand48() -> i32 {
    (next(&RAND48, step48) >> 16) as i32
}

#[export]
fn srand48(seed: u32) {
    RAND48.store(u64::from(seed) << 16 | 0x330e, Relaxed);
}
