//! The types that set a site up.

mod dhcp_snippets;
mod images;
mod node_scripts;
mod package_repositories;
mod role_jobs;
mod site_example;
mod vm_hosts;
mod vms;
