//! Tests that need other projects' real programs. `make e2e` installs those, and runs this.
//!
//! | Setting | Meaning |
//! |---|---|
//! | `MAAS_TEST_VSPHERE_PROVIDER` | Path of a `terraform-provider-vsphere` binary |
//! | `MAAS_TEST_VCSIM` | Path of govmomi's `vcsim` |

mod add_secrets;
mod following;
mod kubernetes;
mod load_balancer;
mod mirror;
mod netplan;
mod packages;
#[path = "../examples/pages.rs"]
mod pages;
mod pipeline;
mod programs;
mod release;
mod user;
mod vsphere;
mod web;
mod zones;
