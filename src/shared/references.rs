//! The kinds of object that attributes refer to: how each is named, and how it is looked up.

use std::sync::Arc;

use super::errors::{missing, nothing_to_import};
use super::spellings::{AsAddress as _, Ip, Network};
use crate::prelude::Context;
use fleet::Fleet;
use maas::{self as api, InterfaceKind, Listable as _, Named, SystemId, VlanId, parse_mac};
use plugin::model::{Ref, Referent, Spelling, Target};
use plugin::{Diagnostic, Object, ResolvedRef, Result};

macro_rules! referent {
    ($kind:ident, $noun:expr $(, |$name:ident| $fold:expr)?) => {
        pub struct $kind;

        impl Referent for $kind {
            const NOUN: &'static str = $noun;
            $(fn fold($name: &str) -> String { $fold })?
        }
    };
}

/// Declares the kinds that are looked up in a cached list. The client's [`Named`] says which
/// spellings mean an object, and the closure folds those that need no lookup into one.
macro_rules! listed_referents {
    ($($kind:ident: $object:ty $(, |$name:ident| $fold:expr)?;)*) => {
        $(
            referent!($kind, <$object>::NOUN $(, |$name| $fold)?);

            impl $kind {
                pub async fn get(fleet: &Fleet, reference: &str) -> Result<$object> {
                    get(fleet, reference).await
                }
            }
        )*

        async fn resolve_listed(fleet: &Fleet, noun: &str, spelling: &str) -> Result<Option<String>> {
            match noun {
                $($kind::NOUN => Ok(fleet.lists().named::<$object>(spelling).await?.map(|it| it.id_text())),)*
                _ => Err(Diagnostic::bug(format!("There is no way to look up a {noun}"))),
            }
        }
    };
}

listed_referents! {
    Domain: api::Domain, |name| fold_host(name);
    Fabric: api::Fabric;
    Rack: api::RackController, |name| fold_host(name);
    Space: api::Space;
    Subnet: api::Subnet, |name| Network::canonical(name).unwrap_or_else(|_| name.to_owned());
    VmHost: api::VmHost;
}

referent!(Vlan, "VLAN");
referent!(VolumeGroup, "volume group", |name| Self::bare(name).to_owned());
referent!(Machine, "machine", |name| parse_mac(name).unwrap_or_else(|| fold_host(name)));
referent!(Device, "device", |name| Machine::fold(name));
referent!(Interface, "interface", |name| parse_mac(name).unwrap_or_else(|| name.to_owned()));

fn fold_host(name: &str) -> String {
    name.trim().trim_end_matches('.').to_ascii_lowercase()
}

/// The object with this id or name. If the cached list lacks it a fresh one is tried, since another
/// tool may have made the object earlier in this run.
pub async fn get<T: Named>(fleet: &Fleet, reference: &str) -> Result<T> {
    let found = match fleet.lists().named(reference).await? {
        None => fleet.lists().fresh().named(reference).await?,
        found => found,
    };
    found.ok_or_else(|| Target { noun: T::NOUN, fold: str::to_owned }.missing(reference))
}

/// Like [`get`], from a fresh list, for a kind with so few objects that the error can name them all.
pub async fn get_among_few<T: Named>(fleet: &Fleet, reference: &str) -> Result<T> {
    let describe = |items: &[T]| {
        let each = items.iter().map(|it| format!("{:?} (id {})", it.name(), it.id_text()));
        each.collect::<Vec<_>>().join(", ")
    };
    let (all, noun) = (T::list(fleet.maas()).await?, T::NOUN);
    let (mut matches, others): (Vec<T>, Vec<T>) =
        all.into_iter().partition(|it| it.is_called(reference));
    // A name may be all digits, and so be another object's id.
    if matches.len() > 1 {
        let detail = format!("{reference:?} fits {}. Use its other spelling.", describe(&matches));
        return Err(Diagnostic::error(format!("Ambiguous {noun}"), detail));
    }
    matches.pop().ok_or_else(|| {
        let detail = format!("There is no {noun} {reference:?}. MAAS has {}.", describe(&others));
        Diagnostic::error(format!("Unknown {noun}"), detail)
    })
}

/// The object that an import means, if that is by an identity. Its id may be another object's name.
pub async fn identified<T: Named>(cx: &Context, id: &str) -> Result<Option<T>> {
    let Some(id) = id.parse::<u64>().ok().filter(|_| cx.imports_identity()) else {
        return Ok(None);
    };
    let is_it = |it: &&T| it.id_text() == id.to_string();
    let found = match cx.lists().all::<T>().await?.iter().find(is_it) {
        None => cx.lists().fresh().all::<T>().await?.iter().find(is_it).cloned(),
        found => found.cloned(),
    };
    found.map(Some).ok_or_else(|| nothing_to_import(T::NOUN, &id.to_string()))
}

/// Like [`get`], for an import.
pub async fn imported<T: Named>(cx: &Context, id: &str) -> Result<T> {
    match identified(cx, id).await? {
        Some(found) => Ok(found),
        None => get(cx, id).await,
    }
}

impl Fabric {
    pub fn of(vlan: &api::Vlan) -> Ref<Self> {
        Ref::to(vlan.fabric_id, [&vlan.fabric])
    }
}

impl Subnet {
    /// Refuses an address outside a subnet that is named by its CIDR, which takes no lookup.
    pub fn require_inside(subnet: Option<Ref<Self>>, address: Option<Ip>) -> Result<()> {
        let network = subnet.and_then(|subnet| api::parse_cidr(&subnet.spelling()));
        match address.and_then(|ip| ip.address()).zip(network) {
            Some((address, network)) if !network.contains(&address) => Err(Diagnostic::error(
                "The address is outside the subnet",
                format!("{address} is not in {network}."),
            )),
            _ => Ok(()),
        }
    }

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
            (Ok(id), None) => fleet.network().find_vlan(VlanId(id)).await?,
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
            Some(name) => match fleet.lists().named(&name).await? {
                Some(fabric) => match fleet::Network::vlan_in(&fabric, number)? {
                    None => return Ok(Self::coming(fleet, &fabric, number)),
                    found => found,
                },
                None => None,
            },
        };
        Ok(found.map(|vlan| vlan.id.to_string()))
    }

    /// The id of the VLAN that this run gives the VID. One that it creates has a stand-in.
    fn coming(fleet: &Fleet, fabric: &api::Fabric, vid: u64) -> Option<String> {
        let vid = i64::try_from(vid).ok()?;
        let renumbered = fleet.coming().renumbered_to(fabric.id, vid).map(|id| id.to_string());
        renumbered.or_else(|| fleet.coming().adds_vlan(vid).then(|| format!("new VLAN {vid}")))
    }

    pub fn with_vid(fabric: &api::Fabric, vid: i64) -> Result<api::Vlan> {
        let found = fabric.vlans.iter().find(|vlan| vlan.vid == vid).cloned();
        found.ok_or_else(|| missing::<Self>(format!("{}:{vid}", fabric.name)))
    }
}

impl VolumeGroup {
    /// Its `id` attribute starts with this, unless a state has the bare number.
    pub const ID_PREFIX: &'static str = "volume-group/";

    fn bare(spelling: &str) -> &str {
        spelling.strip_prefix(Self::ID_PREFIX).unwrap_or(spelling)
    }

    /// The id of the group that `spelling` names on the machine that `object` refers to.
    async fn resolve(fleet: &Fleet, spelling: &str, object: &Object) -> Result<Option<String>> {
        let machine = object.get("machine").text().unwrap_or_default();
        let Some(system_id) = fleet.lookup().machine_id(&machine).await? else { return Ok(None) };
        let id = fleet.storage().group_id(&system_id, Self::bare(spelling)).await?;
        Ok(id.map(|id| id.to_string()))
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

    /// The machine that an import means. An identity's system id may be another machine's hostname.
    pub async fn to_import(cx: &Context, reference: &str) -> Result<Option<Arc<api::Machine>>> {
        if cx.imports_identity()
            && fleet::looks_like_id(reference)
            && let Some(machine) = cx.machines().get(&SystemId::new(reference)).await?
        {
            return Ok(Some(machine));
        }
        Ok(cx.lookup().machine(reference).await?)
    }

    /// Like [`to_import`](Self::to_import), for a machine that must exist.
    pub async fn imported(cx: &Context, reference: &str) -> Result<Arc<api::Machine>> {
        Self::to_import(cx, reference).await?.ok_or_else(|| missing::<Self>(reference))
    }

    /// By system id, hostname, FQDN or MAC address.
    pub async fn get(fleet: &Fleet, reference: &str) -> Result<Arc<api::Machine>> {
        fleet.lookup().machine(reference).await?.ok_or_else(|| missing::<Self>(reference))
    }
}

impl Device {
    pub fn of(device: &api::Device) -> Ref<Self> {
        let names = node_names([&device.hostname, &device.fqdn], &device.interface_set);
        Ref::to(&device.system_id, names)
    }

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
    Ok(match noun {
        Machine::NOUN => fleet.lookup().machine_id(spelling).await?.map(|id| id.to_string()),
        Device::NOUN => fleet.lookup().device(spelling).await?.map(|it| it.system_id.to_string()),
        Interface::NOUN => Interface::resolve(fleet, spelling, object).await?,
        VolumeGroup::NOUN => VolumeGroup::resolve(fleet, spelling, object).await?,
        Vlan::NOUN => Vlan::resolve(fleet, spelling, object).await?,
        _ => resolve_listed(fleet, noun, spelling).await?,
    })
}

/// The name that generated configuration has for a `noun`, unless it has none that is unambiguous.
pub fn name_for(noun: &str, target: &ResolvedRef) -> Option<String> {
    let fits = |name: &&String| match noun {
        // A hostname that could be another node's system id gives way to the FQDN.
        Machine::NOUN | Device::NOUN => !fleet::looks_like_id(name),
        // A name that is all digits could be another object's id.
        _ => !name.bytes().all(|byte| byte.is_ascii_digit()),
    };
    // A subnet's first alias is its CIDR. Its label need not be unique.
    let spelled = Some(&target.spelling).filter(|it| **it != target.id && noun != Subnet::NOUN);
    spelled.into_iter().chain(&target.aliases).find(fits).cloned()
}
