//! The types that set a site up.

mod api_keys;
mod configuration;
mod dhcp_snippets;
mod images;
mod license_and_ssl_keys;
mod node_scripts;
mod package_repositories;
mod role_jobs;
mod secret_urls;
mod site_example;
mod ssh_keys;
mod users;
mod vm_hosts;
mod vms;
