//! The kinds of object that attributes refer to: how each is named, and how it is looked up.

use std::sync::Arc;

use super::errors::missing;
use super::spellings::Network;
use crate::resources::storage::ids::Sort;
use fleet::Fleet;
use maas::{self as api, InterfaceKind, SystemId, VlanId, parse_mac};
use plugin::model::{Ref, Referent, Spelling};
use plugin::{Diagnostic, Object, Result};

macro_rules! referent {
    ($kind:ident, $noun:literal $(, |$name:ident| $fold:expr)?) => {
        pub struct $kind;

        impl Referent for $kind {
            const NOUN: &'static str = $noun;
            $(fn fold($name: &str) -> String { $fold })?
        }
    };
}

referent!(Fabric, "fabric");
referent!(Vlan, "VLAN");
referent!(Space, "space");
referent!(VolumeGroup, "volume group", |name| Sort::Group.bare(name).to_owned());
referent!(Subnet, "subnet", |name| Network::canonical(name).unwrap_or_else(|_| name.to_owned()));
referent!(Domain, "domain", |name| fold_host(name));
referent!(Rack, "rack controller", |name| fold_host(name));
referent!(Machine, "machine", |name| parse_mac(name).unwrap_or_else(|| fold_host(name)));
referent!(Device, "device", |name| Machine::fold(name));
referent!(Interface, "interface", |name| parse_mac(name).unwrap_or_else(|| name.to_owned()));

fn fold_host(name: &str) -> String {
    name.trim().trim_end_matches('.').to_ascii_lowercase()
}

/// Gives a kind its `get`. A miss in the shared list is tried again on a fresh one, since another
/// tool may have made the object earlier in this run.
macro_rules! listed {
    ($kind:ident, $found:ty, $lookup:ident) => {
        impl $kind {
            pub async fn get(fleet: &Fleet, reference: &str) -> Result<$found> {
                let found = match fleet.network().$lookup(reference).await? {
                    None => fleet.network().fresh().$lookup(reference).await?,
                    found => found,
                };
                found.ok_or_else(|| missing::<Self>(reference))
            }
        }
    };
}

listed!(Fabric, api::Fabric, fabric);
listed!(Space, api::Space, space);
listed!(Subnet, api::Subnet, subnet);
listed!(Domain, api::Domain, domain);
listed!(Rack, api::RackController, rack);

impl Fabric {
    pub fn of(vlan: &api::Vlan) -> Ref<Self> {
        Ref::to(vlan.fabric_id, [&vlan.fabric])
    }
}

impl Subnet {
    pub fn of(subnet: &api::Subnet) -> Ref<Self> {
        Ref::to(subnet.id, [&subnet.cidr, &subnet.name])
    }
}

impl Domain {
    pub fn of(domain: &api::Domain) -> Ref<Self> {
        Ref::named(&domain.name, domain.id, [])
    }
}

impl Vlan {
    /// By database id, or on a `fabric` by VID too.
    pub async fn get(
        fleet: &Fleet,
        fabric: Option<&api::Fabric>,
        reference: &str,
    ) -> Result<api::Vlan> {
        let found = match (reference.trim().parse(), fabric) {
            (Err(_), _) => None,
            (Ok(number), Some(fabric)) => fleet::Network::vlan_in(fabric, number)?,
            (Ok(id), None) => match fleet.network().vlan(VlanId(id)).await? {
                None => fleet.maas().vlans().find(VlanId(id)).await?,
                found => found,
            },
        };
        found.ok_or_else(|| {
            missing::<Self>(reference).note(match fabric {
                Some(fabric) => {
                    format!("It was looked for by VID and id on fabric {}.", fabric.name)
                }
                None => "It was taken as a database id, not a VID.".to_owned(),
            })
        })
    }

    /// The id that `spelling` means beside the `fabric` of `object`, if that has one.
    async fn resolve(fleet: &Fleet, spelling: &str, object: &Object) -> Result<Option<String>> {
        let Ok(number) = spelling.trim().parse() else { return Ok(None) };
        let found = match object.get("fabric").text() {
            None => fleet.network().vlan(VlanId(number)).await?,
            Some(name) => match fleet.network().fabric(&name).await? {
                Some(fabric) => fleet::Network::vlan_in(&fabric, number)?,
                None => None,
            },
        };
        Ok(found.map(|vlan| vlan.id.to_string()))
    }

    pub fn with_vid(fabric: &api::Fabric, vid: i64) -> Result<api::Vlan> {
        let found = fabric.vlans.iter().find(|vlan| vlan.vid == vid).cloned();
        found.ok_or_else(|| missing::<Self>(format!("{}:{vid}", fabric.name)))
    }

    /// Names a VLAN in a message.
    pub fn label(vlan: &api::Vlan) -> String {
        format!("{} of fabric {}", vlan.vid, vlan.fabric)
    }
}

fn node_names<'a>(
    names: [&'a String; 2],
    interfaces: &'a [api::Interface],
) -> impl Iterator<Item = &'a String> {
    let physical =
        interfaces.iter().filter(|interface| interface.r#type == InterfaceKind::Physical);
    names.into_iter().chain(physical.map(|interface| &interface.mac_address))
}

impl Machine {
    pub fn of(machine: &api::Machine) -> Ref<Self> {
        let names = node_names([&machine.hostname, &machine.fqdn], &machine.interface_set);
        Ref::to(&machine.system_id, names)
    }

    /// By the stored id if there is one, else by the spelling.
    pub async fn find(
        fleet: &Fleet,
        reference: &Ref<Self>,
    ) -> fleet::Result<Option<Arc<api::Machine>>> {
        match reference.id() {
            Some(system_id) => fleet.machines().get(&SystemId::new(system_id)).await,
            None => fleet.lookup().machine(&reference.spelling()).await,
        }
    }

    /// By system id, hostname, FQDN or MAC address.
    pub async fn get(fleet: &Fleet, reference: &str) -> Result<Arc<api::Machine>> {
        fleet.lookup().machine(reference).await?.ok_or_else(|| missing::<Self>(reference))
    }
}

impl Device {
    /// By system id, hostname, FQDN or MAC address.
    pub async fn get(fleet: &Fleet, reference: &str) -> Result<api::Device> {
        fleet.lookup().device(reference).await?.ok_or_else(|| missing::<Self>(reference))
    }
}

/// The id of the `noun` that `spelling` names. `object` is the resource that holds the reference.
pub async fn resolve(
    fleet: &Fleet,
    noun: &str,
    spelling: &str,
    object: &Object,
) -> Result<Option<String>> {
    let network = fleet.network();
    Ok(match noun {
        Fabric::NOUN => network.fabric(spelling).await?.map(|it| it.id.to_string()),
        Space::NOUN => network.space(spelling).await?.map(|it| it.id.to_string()),
        Subnet::NOUN => network.subnet(spelling).await?.map(|it| it.id.to_string()),
        Domain::NOUN => network.domain(spelling).await?.map(|it| it.id.to_string()),
        Rack::NOUN => network.rack(spelling).await?.map(|it| it.system_id.to_string()),
        Machine::NOUN => fleet.lookup().machine_id(spelling).await?.map(|id| id.to_string()),
        Device::NOUN => fleet.lookup().device(spelling).await?.map(|it| it.system_id.to_string()),
        Interface::NOUN => Interface::resolve(fleet, spelling, object).await?,
        VolumeGroup::NOUN => VolumeGroup::resolve(fleet, spelling, object).await?,
        Vlan::NOUN => Vlan::resolve(fleet, spelling, object).await?,
        _ => return Err(Diagnostic::bug(format!("There is no way to look up a {noun}"))),
    })
}
