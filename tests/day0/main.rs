//! The types that set a site up.

mod dhcp_snippets;
mod node_scripts;
mod package_repositories;
mod role_jobs;
mod vm_hosts;
mod vms;
