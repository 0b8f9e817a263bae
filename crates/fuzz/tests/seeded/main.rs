//! Each target takes its seeds, and survives seeded mutations of them.

mod seeds;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn survives(name: &str, cases: u32) {
    let (target, seeds) = (setebos_fuzz::find(name).unwrap(), seeds::of(name));
    for (number, seed) in seeds.iter().enumerate() {
        assert!(target(seed), "seed {number} was refused");
    }
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0xff), b'0'..=b'9'];
    let changes = prop::collection::vec((any::<Index>(), byte, 1..5_usize), 1..4);
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let mutate = |(seed, changes, cut): (Index, Vec<(Index, u8, usize)>, Option<Index>)| {
        let mut bytes = seed.get(&seeds).clone();
        for (place, byte, run) in changes {
            let start = place.index(bytes.len());
            bytes[start..].iter_mut().take(run).for_each(|it| *it = byte);
        }
        target(&bytes[..cut.map_or(bytes.len(), |cut| cut.index(bytes.len()))]);
        Ok(())
    };
    let cut = prop::option::weighted(0.1, any::<Index>());
    TestRunner::new(config).run(&(any::<Index>(), changes, cut), mutate).unwrap();
}

macro_rules! targets {
    ($($name:ident $cases:literal,)*) => {$(
        #[test]
        fn $name() {
            survives(stringify!($name), $cases);
        }
    )*};
}

targets! {
    elf 5000,
    pm4 5000,
    job 2000,
    shader 400,
    spirv 1000,
    media 500,
    saves 200,
    printf 2000,
}
