//! The endpoints that set a site up, and the rule behind each.

use super::router::Router;
use super::routes::crud;
use crate::rules::account::{ssh_keys, ssl_keys, tokens, users};
use crate::rules::images::{copies, import, resources, selections, sources, uploads};
use crate::rules::node::vms::{compose, hosts};
use crate::rules::site::{license_keys, repositories, scripts, snippets};

pub fn add(router: &mut Router) {
    accounts(router);
    site(router);
    images(router);
    vm_hosts(router);
}

fn accounts(router: &mut Router) {
    router.at("users/").on("GET", users::list).on("POST", users::create);
    router.at("users/*/").on("GET", users::read).on("DELETE", users::delete);
    router
        .at("account/")
        .on("GET list_authorisation_tokens", tokens::list)
        .on("POST create_authorisation_token", tokens::create)
        .on("POST update_token_name", tokens::rename)
        .on("POST delete_authorisation_token", tokens::delete);
    router
        .at("account/prefs/sshkeys/")
        .on("GET", ssh_keys::list)
        .on("POST", ssh_keys::create)
        .on("POST import", ssh_keys::import);
    router.at("account/prefs/sshkeys/*/").on("GET", ssh_keys::read).on("DELETE", ssh_keys::delete);
    router.at("account/prefs/sslkeys/").on("GET", ssl_keys::list).on("POST", ssl_keys::create);
    router.at("account/prefs/sslkeys/*/").on("GET", ssl_keys::read).on("DELETE", ssl_keys::delete);
}

fn site(router: &mut Router) {
    crud!(router, "scripts/", "scripts/*", scripts);
    router
        .at("scripts/*")
        .on("GET download", scripts::download)
        .on("POST revert", scripts::revert)
        .on("POST add_tag", |call| scripts::tag(call, true))
        .on("POST remove_tag", |call| scripts::tag(call, false));
    crud!(router, "package-repositories/", "package-repositories/*/", repositories);
    crud!(router, "dhcp-snippets/", "dhcp-snippets/*/", snippets);
    router.at("dhcp-snippets/*/").on("POST revert", snippets::revert);
    crud!(router, "license-keys/", "license-key/*/*", license_keys);
}

fn images(router: &mut Router) {
    crud!(router, "boot-sources/", "boot-sources/*/", sources);
    crud!(router, "boot-sources/*/selections/", "boot-sources/*/selections/*/", selections);
    router
        .at("boot-resources/")
        .on("GET", resources::list)
        .on("POST", uploads::create)
        .on("POST import", import::start)
        .on("POST stop_import", import::stop)
        .on("GET is_importing", import::is_running);
    router.at("boot-resources/*/").on("GET", resources::read).on("DELETE", resources::delete);
    router.at("boot-resources/*/upload/*/").on("PUT", uploads::append);
    router.at("regioncontrollers/").on("GET", copies::regions);
}

fn vm_hosts(router: &mut Router) {
    router.at("vm-clusters/").on("GET", hosts::clusters);
    for (collection, item) in [("vm-hosts/", "vm-hosts/*/"), ("pods/", "pods/*/")] {
        crud!(router, collection, item, hosts);
        router
            .at(item)
            .on("POST refresh", hosts::refresh)
            .on("GET parameters", hosts::parameters)
            .on("POST compose", compose::compose)
            .on("POST add_tag", |call| hosts::tag(call, true))
            .on("POST remove_tag", |call| hosts::tag(call, false));
    }
}
