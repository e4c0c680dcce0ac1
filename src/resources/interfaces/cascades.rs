//! What MAAS would silently take along with an edit, and how each loss is refused or prevented.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::prelude::*;
use fleet::{EditKind, InterfaceEdit, MachineGuard};

pub const ADDRESSES_LOST: &str = "Addresses would be lost";
const PLACEHOLDER: &str = "tf-keep-";

/// The bond or bridge that the interface is part of.
pub fn master<'a>(all: &'a [api::Interface], of: &api::Interface) -> Option<&'a api::Interface> {
    all.iter().find(|one| one.r#type != InterfaceKind::Vlan && one.parents.contains(&of.name))
}

fn describe(link: &api::Link) -> String {
    let subnet = link.subnet.as_ref().map_or("no subnet", |subnet| &subnet.cidr);
    format!("{} on {subnet}", link.mode.upper_case())
}

/// Refuses an edit that deletes a link with an address. Gives a warning for the other links, such
/// as the AUTO link that commissioning adds. `cause` begins the sentence.
pub fn losing_links(interface: &api::Interface, cause: &str) -> Result<Option<Diagnostic>> {
    let name = &interface.name;
    let held: Vec<_> = interface.links.iter().filter_map(|link| link.ip_address.clone()).collect();
    if !held.is_empty() {
        let detail = format!(
            "{cause} would make MAAS delete the links of {name}, and with them {} and any DNS \
             records for it. Remove the links first: take their maas_interface_link resources out \
             of the configuration, importing those that have none. Nothing was changed.",
            held.join(", ")
        );
        return Err(Diagnostic::error(ADDRESSES_LOST, detail));
    }
    let lost = interface.links.iter().filter(|link| link.mode != LinkMode::LinkUp).map(describe);
    let lost = lost.collect::<Vec<_>>().join(", ");
    let detail = format!("{cause} removes the links of {name}, which hold no address: {lost}.");
    Ok((!lost.is_empty()).then(|| Diagnostic::warning("Links are removed", detail)))
}

/// Links that were found, and whose resources this run has destroyed. They hold nothing up.
#[derive(Default)]
pub struct LeftLinks(Mutex<BTreeSet<LinkId>>);

impl LeftLinks {
    pub fn ids(&self) -> MutexGuard<'_, BTreeSet<LinkId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Refuses to delete an interface that others are built on, or that has links.
pub fn deleting(cx: &Context, interface: &api::Interface) -> Result<()> {
    if !interface.children.is_empty() {
        let detail = format!(
            "MAAS would delete or change {} along with {}. Remove those first, or set \
             `keep_on_destroy = true` to leave all of them in MAAS. Nothing was changed.",
            interface.children.join(", "),
            interface.name
        );
        return Err(Diagnostic::error("The interface is in use", detail));
    }
    losing_links(interface, "Deleting the interface")?;
    let left = cx.shared::<LeftLinks>().ids().clone();
    let held =
        interface.links.iter().filter(|it| it.mode != LinkMode::LinkUp && !left.contains(&it.id));
    let held = Vec::from_iter(held.map(describe)).join(", ");
    if held.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "MAAS would delete the links of {} along with it: {held}. Remove the links first: take \
         their maas_interface_link resources out of the configuration, importing those that have \
         none. To replace the interface with its links, have them refer to its `id`. Nothing was \
         changed.",
        interface.name
    );
    Err(Diagnostic::error("Links would be lost", detail))
}

/// Of the VLANs that `moved` leave for `target`, one for each fabric that MAAS may then delete as
/// unused. Other machines do not count: they may be leaving it too.
pub async fn abandoned(
    fleet: &Fleet,
    all: &[api::Interface],
    moved: &[InterfaceId],
    target: Option<VlanId>,
) -> Result<Vec<api::Vlan>> {
    let (leaving, staying): (Vec<_>, Vec<_>) = all.iter().partition(|one| moved.contains(&one.id));
    let is_on =
        |one: &api::Interface, fabric| one.vlan.as_ref().is_some_and(|v| v.fabric_id == fabric);
    let mut left: Vec<_> = leaving.iter().filter_map(|one| one.vlan.clone()).collect();
    left.sort_by_key(|vlan| vlan.fabric_id);
    left.dedup_by_key(|vlan| vlan.fabric_id);
    left.retain(|vlan| !staying.iter().any(|one| is_on(one, vlan.fabric_id)));
    if left.is_empty() {
        return Ok(left);
    }
    let network = fleet.network();
    let subnets = network.fresh().subnets().await?;
    let target = match target {
        Some(id) => network.vlan(id).await?,
        None => None,
    };
    let used = subnets.iter().map(|subnet| &subnet.vlan).chain(&target).map(|v| v.fabric_id);
    let used: Vec<_> = used.collect();
    left.retain(|vlan| !used.contains(&vlan.fabric_id));
    Ok(left)
}

/// MAAS deletes a fabric without subnets when its last interface moves away, but not when that
/// interface is deleted. So a placeholder NIC stays on each such fabric during the move.
pub async fn hold_fabrics(guard: &MachineGuard, vlans: &[api::Vlan]) -> Result<()> {
    for vlan in vlans {
        let random: Vec<_> = (0..5).map(|_| format!("{:02x}", fastrand::u8(..))).collect();
        let params = api::InterfaceParams {
            name: Some(format!("{PLACEHOLDER}{}", vlan.fabric_id)),
            mac_address: Some(format!("02:{}", random.join(":"))),
            vlan: Some(Some(vlan.id)),
            ..Default::default()
        };
        guard.interface_writer().interfaces().create_physical(&params).await?;
    }
    Ok(())
}

pub fn is_placeholder(interface: &api::Interface) -> bool {
    let number = interface.name.strip_prefix(PLACEHOLDER);
    number.is_some_and(|number| number.parse::<FabricId>().is_ok())
        && interface.mac_address.starts_with("02:")
        && interface.children.is_empty()
}

pub async fn remove_placeholders(edit: &mut InterfaceEdit) -> Result<()> {
    for placeholder in edit.interfaces().await?.into_iter().filter(is_placeholder) {
        let guard = edit.open(EditKind::NeedsWindow).await?;
        guard.interface_writer().interfaces().delete(placeholder.id).await?;
    }
    Ok(())
}
