//! The acceptance harness: a real Terraform CLI, the built provider and a MAAS.
//!
//! It links neither the provider nor the sandbox, and reads MAAS with a client of its own, so a
//! mistake in either cannot hide itself. Everything here panics on failure, as a test does.
//!
//! ```no_run
//! use maas_harness::{Action::*, Lifecycle, Maas, Step};
//!
//! let maas = Maas::start();
//! Lifecycle::new(&maas).run([
//!     Step::apply(r#"resource "maas_fabric" "a" { name = local.prefix }"#, &[("*", Create)]),
//!     Step::apply(
//!         r#"resource "maas_fabric" "a" { name = "${local.prefix}-b" }"#,
//!         &[("maas_fabric.a", Update)],
//!     ),
//! ]);
//! ```
//!
//! [`Lifecycle`] checks convergence, import, drift, deletion and destroy without being asked.
//! [`Sample`] runs taint, replacement, takeover and saved plans, and every type must have one.
//! [`Workspace`], [`Api`] and [`Sandbox`] are the parts it is made of, for tests of anything else.
//!
//! A run that gives a warning fails the test, unless [`Run::assert_warning`], [`Run::allow_warning`],
//! [`Step::allow_warning`] or [`allow_warnings`] expects it. A test that kills a run has expected
//! "A killed run left…".
//!
//! | Setting | Meaning |
//! |---|---|
//! | `MAAS_TEST_CLI` | Terraform or OpenTofu to run; otherwise the one that `make tools` installs |
//! | `MAAS_TEST_VERSION` | MAAS version of the sandbox, unless the test names one |
//! | `MAAS_TEST_BIN_DIR` | Where the provider and the sandbox are, if not in Cargo's usual place |
//! | `MAAS_TEST_SKIP_LOG` | File that gets a line for each skipped test |
//! | `MAAS_TEST_ALLOWED_SKIPS` | File of the skips that `scripts/count-skips` accepts; any other fails it |
//! | `MAAS_TEST_SEED` | Seed of the random tests; otherwise 1 |
//! | `MAAS_TEST_KEEP` | Keeps the working directories, and prints where they are |
//! | `MAAS_TEST_URL`, `MAAS_TEST_KEY` | A real MAAS and an admin's key, in place of the sandbox |
//! | `MAAS_TEST_CACERT` | PEM file with the CA of that MAAS, if the system does not trust it |
//! | `MAAS_TEST_USER_KEY` | Key of a user who is not an admin |
//! | `MAAS_TEST_MACHINES` | System ids of Ready machines that tests may deploy and wipe |
//! | `MAAS_TEST_CONTROL_URL` | Stand-in hardware for that MAAS, which is then emptied before each test; see CONTRIBUTING.md |

mod api;
mod cli;
pub mod cluster;
pub mod cost;
mod files;
pub mod lab;
mod lifecycle;
mod maas;
mod matrix;
mod names;
mod needs;
pub mod oracle;
pub mod paths;
mod process;
pub mod rack;
mod real;
pub mod recording;
mod run;
mod sandbox;
pub mod schema;
mod settings;
mod setup;
mod state;
mod values;
mod workspace;

pub use api::{Api, Reply};
pub use cli::Cli;
pub use lifecycle::{Lifecycle, Outcome, Step};
pub use maas::Maas;
pub use matrix::Sample;
pub use names::Names;
pub use needs::Need;
pub use process::{Running, Signal};
pub use run::{Action, Change, Diagnostic, EDIT_WINDOW, Run, allow_warnings};
pub use sandbox::{PowerAction, Request, Sandbox, StatusChange};
pub use serde_json::{Value, json};
pub use settings::{seed, seeded, setting};
pub use setup::{Setup, report_skip};
pub use state::{Resource, State};
pub use values::{items, text};
pub use workspace::Workspace;
