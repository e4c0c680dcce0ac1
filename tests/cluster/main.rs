//! The cluster modules and their examples, judged by what MAAS then holds.

mod install_config;
mod maas_vms;
mod node_pool;
mod upi;

/// Parsed by another YAML library than the one in Terraform that wrote it.
#[track_caller]
fn yaml(text: &str) -> maas_harness::Value {
    serde_norway::from_str(text).expect("valid YAML")
}
