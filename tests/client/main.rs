//! The MAAS client, against scripted loopback servers, the recordings and the sandbox.

mod connection;
mod mock;
mod recordings;
mod retries;
mod sandbox;
mod secrets;
mod settings;
mod wire;
mod writes;

/// Property tests use one seed, so that a failure can be repeated.
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 128,
        ..Default::default()
    }
}
