//! What a site gives its machines: scripts, package repositories, DHCP snippets and license keys.

pub mod license_keys;
pub mod repositories;
mod revisions;
mod script_form;
mod script_metadata;
pub mod scripts;
pub mod snippets;
