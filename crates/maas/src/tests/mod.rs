//! The MAAS client, against scripted loopback servers, the recordings and the sandbox.

mod capabilities;
mod connection;
mod files;
mod mock;
mod recordings;
mod retries;
mod sandbox;
mod secrets;
mod settings;
mod unreadable;
mod wire;
mod writes;

/// Fewer cases than usual, since some start a server.
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config { cases: 128, ..maas_harness::seeded() }
}
