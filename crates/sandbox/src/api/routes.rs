//! Every endpoint that the sandbox serves, and the rule behind it.

use super::router::Router;
use crate::model::{InterfaceKind, NodeKind, Version};
use crate::rules::dns::{domains, records, resources};
use crate::rules::inventory::{pools, tags, zones};
use crate::rules::network::{
    addresses, fabrics, ranges, reserved_ips, routes, spaces, subnets, vlans,
};
use crate::rules::node::{
    self, allocation, deployment, devices, events, filters, gateways, interfaces, links, machines,
    power, power_settings, release, rescue, scripts,
};
use crate::rules::storage::groups::{self, Family};
use crate::rules::storage::{bcaches, disks, filesystems, layouts, special};
use crate::rules::{files, images, settings};

/// Registers the `list`, `create`, `read`, `update` and `delete` of a module.
macro_rules! crud {
    ($router:ident, $collection:expr, $item:expr, $rules:ident) => {
        $router.at($collection).on("GET", $rules::list).on("POST", $rules::create);
        $router
            .at($item)
            .on("GET", $rules::read)
            .on("PUT", $rules::update)
            .on("DELETE", $rules::delete);
    };
}

pub(super) use crud;

pub fn all(version: Version) -> Router {
    let mut router = Router::default();
    general(&mut router, version);
    stored_files(&mut router);
    network(&mut router, version);
    nodes(&mut router);
    machine_actions(&mut router);
    node_interfaces(&mut router);
    storage(&mut router);
    super::site_routes::add(&mut router);
    if version == Version::V3_4 {
        router.at("rackcontrollers/*/").on("GET list_boot_images", images::copies::on_rack);
    }
    if version == Version::V3_8 {
        router.at("groups/*/").on("POST add_member", crate::rules::account::groups::add_member);
    }
    router
}

fn general(router: &mut Router, version: Version) {
    router
        .at("version/")
        .on("GET", move |_| Ok(version))
        .on("GET", move |_| Ok(version))
        .anonymous();
    router.at("users/").on("GET whoami", crate::rules::account::users::whoami);
    router.at("maas/").on("GET get_config", settings::get).on("POST set_config", settings::set);

    router.at("events/").on("GET query", events::query);
    router.at("nodes/*/results/current-testing/").on("GET", scripts::test_results);
    router.at("nodes/*/results/*/").on("GET", node::installation::read);
    crud!(router, "zones/", "zones/*/", zones);
    crud!(router, "resourcepools/", "resourcepool/*/", pools);
    crud!(router, "tags/", "tags/*/", tags);
    router
        .at("tags/*/")
        .on("POST update_nodes", tags::update_nodes)
        .on("POST rebuild", tags::rebuild)
        .on("GET rack_controllers", |call| tags::members(call, Some(NodeKind::Rack)))
        .on("GET nodes", |call| tags::members(call, None))
        .on("GET machines", |call| tags::members(call, Some(NodeKind::Machine)))
        .on("GET devices", |call| tags::members(call, Some(NodeKind::Device)));
}

fn stored_files(router: &mut Router) {
    router
        .at("files/")
        .on("GET", files::list)
        .on("POST", files::create)
        .on("DELETE", |call| files::delete(call, call.query.mandatory("filename")?))
        .on("GET get", files::bytes_by_name)
        .on("GET get_by_key", files::bytes_by_key)
        .on("GET get_by_key", files::bytes_by_key)
        .anonymous();
    router
        .at("files/*/")
        .on("GET", files::read)
        .on("DELETE", |call| files::delete(call, call.arg(0)));
}

fn network(router: &mut Router, version: Version) {
    crud!(router, "fabrics/", "fabrics/*/", fabrics);
    crud!(router, "fabrics/*/vlans/", "fabrics/*/vlans/*/", vlans);
    router
        .at("vlans/*/")
        .on("GET", vlans::read)
        .on("PUT", vlans::update)
        .on("DELETE", vlans::delete);
    crud!(router, "spaces/", "spaces/*/", spaces);
    crud!(router, "subnets/", "subnets/*/", subnets);
    router
        .at("subnets/*/")
        .on("GET unreserved_ip_ranges", subnets::unreserved_ranges)
        .on("GET reserved_ip_ranges", subnets::reserved_ranges)
        .on("GET ip_addresses", subnets::ip_addresses);
    crud!(router, "ipranges/", "ipranges/*/", ranges);
    crud!(router, "static-routes/", "static-routes/*/", routes);
    if version != Version::V3_4 {
        crud!(router, "reservedips/", "reservedips/*/", reserved_ips);
    }
    router
        .at("ipaddresses/")
        .on("GET", addresses::list)
        .on("POST reserve", addresses::reserve)
        .on("POST release", addresses::release);
    crud!(router, "domains/", "domains/*/", domains);
    router.at("domains/*/").on("POST set_default", domains::set_default);
    crud!(router, "dnsresources/", "dnsresources/*/", resources);
    crud!(router, "dnsresourcerecords/", "dnsresourcerecords/*/", records);
}

fn nodes(router: &mut Router) {
    for (collection, item, kind) in [
        ("machines/", "machines/*/", Some(NodeKind::Machine)),
        ("devices/", "devices/*/", Some(NodeKind::Device)),
        ("rackcontrollers/", "rackcontrollers/*/", Some(NodeKind::Rack)),
        ("nodes/", "nodes/*/", None),
    ] {
        router.at(collection).on("GET", move |call| filters::list(call, kind));
        router
            .at(item)
            .on("GET", move |call| node::read(call, kind))
            .on("GET power_parameters", power_settings::show);
    }
    router
        .at("machines/")
        .on("POST", machines::create)
        .on("POST allocate", allocation::allocate)
        .on("POST release", release::release_many)
        .on("GET power_parameters", power_settings::show_many)
        .on("POST", machines::enlist)
        .anonymous()
        .on("GET is_registered", machines::is_registered)
        .anonymous();
    router.at("machines/*/").on("PUT", machines::update).on("DELETE", machines::delete);

    router.at("devices/").on("POST", devices::create);
    router.at("devices/*/").on("PUT", devices::update).on("DELETE", devices::delete);
}

fn machine_actions(router: &mut Router) {
    router
        .at("machines/*/")
        .on("POST commission", scripts::commission)
        .on("POST test", scripts::test)
        .on("POST abort", scripts::abort)
        .on("POST deploy", deployment::deploy)
        .on("POST release", release::release)
        .on("POST mark_broken", release::mark_broken)
        .on("POST mark_fixed", release::mark_fixed)
        .on("POST override_failed_testing", scripts::override_failed_testing)
        .on("POST rescue_mode", rescue::enter)
        .on("POST exit_rescue_mode", rescue::exit)
        .on("POST lock", |call| machines::set_locked(call, true))
        .on("POST unlock", |call| machines::set_locked(call, false))
        .on("POST set_workload_annotations", machines::set_annotations)
        .on("POST set_owner_data", machines::set_annotations)
        .on("POST power_on", power::on)
        .on("POST power_off", power::off)
        .on("GET query_power_state", power::query)
        .on("POST clear_default_gateways", gateways::clear_defaults)
        .on("POST restore_networking_configuration", links::restore)
        .on("POST mount_special", special::mount)
        .on("POST unmount_special", special::unmount)
        .on("POST set_storage_layout", layouts::set)
        .on("POST restore_storage_configuration", layouts::restore);
}

fn node_interfaces(router: &mut Router) {
    router
        .at("nodes/*/interfaces/")
        .on("GET", interfaces::list)
        .on("POST create_physical", |call| interfaces::create(call, InterfaceKind::Physical))
        .on("POST create_bond", |call| interfaces::create(call, InterfaceKind::Bond))
        .on("POST create_vlan", |call| interfaces::create(call, InterfaceKind::Vlan))
        .on("POST create_bridge", |call| interfaces::create(call, InterfaceKind::Bridge));
    router
        .at("nodes/*/interfaces/*/")
        .on("GET", interfaces::read)
        .on("PUT", interfaces::update)
        .on("DELETE", interfaces::delete)
        .on("POST disconnect", interfaces::disconnect)
        .on("POST add_tag", |call| interfaces::tag(call, true))
        .on("POST remove_tag", |call| interfaces::tag(call, false))
        .on("POST link_subnet", links::link)
        .on("POST unlink_subnet", links::unlink)
        .on("POST set_default_gateway", gateways::set_default);
}

fn storage(router: &mut Router) {
    router.at("nodes/*/blockdevices/").on("GET", disks::list).on("POST", disks::create);
    router
        .at("nodes/*/blockdevices/*/")
        .on("PUT", disks::update)
        .on("POST set_boot_disk", disks::set_boot_disk);
    router
        .at("nodes/*/blockdevices/*/partitions/")
        .on("GET", disks::list_partitions)
        .on("POST", disks::create_partition);
    for volume in [
        "nodes/*/blockdevices/*/",
        "nodes/*/blockdevices/*/partition/*",
        "nodes/*/blockdevices/*/partitions/*",
    ] {
        router
            .at(volume)
            .on("GET", disks::read)
            .on("DELETE", disks::delete)
            .on("POST add_tag", |call| disks::tag(call, true))
            .on("POST remove_tag", |call| disks::tag(call, false))
            .on("POST format", filesystems::format)
            .on("POST unformat", filesystems::unformat)
            .on("POST mount", filesystems::mount)
            .on("POST unmount", filesystems::unmount);
    }
    for (collection, family) in
        [("nodes/*/raids/", Family::Raid), ("nodes/*/volume-groups/", Family::Lvm)]
    {
        router
            .at(collection)
            .on("GET", move |call| groups::list(call, family))
            .on("POST", move |call| groups::create(call, family));
    }
    router.at("nodes/*/bcaches/").on("GET", bcaches::list).on("POST", bcaches::create);
    router
        .at("nodes/*/bcache/*/")
        .on("GET", bcaches::read)
        .on("PUT", bcaches::update)
        .on("DELETE", bcaches::delete);
    router
        .at("nodes/*/bcache-cache-sets/")
        .on("GET", bcaches::list_sets)
        .on("POST", bcaches::create_set);
    router
        .at("nodes/*/bcache-cache-set/*/")
        .on("GET", bcaches::read_set)
        .on("DELETE", bcaches::delete_set);
    // A volume group, unlike a RAID, answers under the plural too.
    let volume_group = ["nodes/*/volume-group/*/", "nodes/*/volume-groups/*/"];
    let items = volume_group.map(|item| (item, Family::Lvm));
    for (item, family) in items.into_iter().chain([("nodes/*/raid/*/", Family::Raid)]) {
        router
            .at(item)
            .on("GET", move |call| groups::read(call, family))
            .on("PUT", move |call| groups::update(call, family))
            .on("DELETE", move |call| groups::delete(call, family));
    }
    for item in volume_group {
        router
            .at(item)
            .on("POST create_logical_volume", groups::create_logical_volume)
            .on("POST delete_logical_volume", groups::delete_logical_volume);
    }
}
