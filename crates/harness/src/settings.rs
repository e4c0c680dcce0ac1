//! Settings from the environment. The crate's documentation lists them.

/// The seed of every random test. It is fixed unless one is given, so that a run can be repeated.
pub fn seed() -> u64 {
    let parse = |seed: String| seed.trim().parse::<u32>().expect("MAAS_TEST_SEED is a number");
    setting("MAAS_TEST_SEED").map_or(1, parse).into()
}

/// Settings for a property test. A case that fails is kept in `proptest-regressions`, and every
/// later run tries it first.
pub fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(seed());
    proptest::test_runner::Config { rng_seed, ..Default::default() }
}

/// A setting from the environment. An empty one counts as unset, which is what make passes.
pub fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
