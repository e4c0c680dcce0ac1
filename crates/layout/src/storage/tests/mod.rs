//! Properties of the planner. Each says when it may refuse, so that refusing is no way to pass.

mod arrays;
mod disks;
mod examples;
mod machines;
mod profiles;
mod whole;

use proptest::prelude::ProptestConfig;

use super::{Object, Scope};

fn settings() -> ProptestConfig {
    ProptestConfig { cases: 1000, ..maas_harness::seeded() }
}

fn owning(objects: impl IntoIterator<Item = Object>) -> Scope {
    Scope::Parts(objects.into_iter().collect())
}
