//! Properties of the planner. Each says when it may refuse, so that refusing is no way to pass.

mod disks;
mod groups;
mod machines;

use proptest::prelude::ProptestConfig;

fn settings() -> ProptestConfig {
    ProptestConfig { cases: 1000, ..maas_harness::seeded() }
}
