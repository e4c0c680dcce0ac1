//! What a delete would take with it. MAAS cascades silently, so each destroy looks first.
//!
//! Everything here is read afresh. An object that is gone has no users.

use std::collections::HashSet;

use tokio::sync::Mutex;

use super::ranges;
use crate::prelude::*;

/// How many users a message names.
const SHOWN: usize = 8;

/// The things that depend on an object.
#[derive(Default)]
pub struct Users {
    object: String,
    names: Vec<String>,
}

impl Users {
    pub fn new(object: String, names: Vec<String>) -> Self {
        Self { object, names }
    }

    pub fn describe(&self, advice: &str) -> Option<Diagnostic> {
        let mut list = self.names.iter().take(SHOWN).cloned().collect::<Vec<_>>().join(", ");
        if self.names.len() > SHOWN {
            list = format!("{list} and {} more", self.names.len() - SHOWN);
        }
        let detail = format!("{} is in use by {list}. {advice}", self.object);
        (!self.names.is_empty()).then(|| Diagnostic::error(STILL_IN_USE, detail))
    }

    pub fn refuse(&self) -> Result<()> {
        let advice = "Nothing was deleted. Remove or move them first, in an apply of their own, or \
                      set `keep_on_destroy = true` to leave it in MAAS.";
        self.describe(advice).map_or(Ok(()), Err)
    }
}

/// Untagged VLANs whose resources this run has destroyed. They stay, but hold nothing up.
#[derive(Default)]
struct GivenUp(Mutex<HashSet<VlanId>>);

pub async fn give_up_vlan(cx: &Context, id: VlanId) {
    cx.shared::<GivenUp>().0.lock().await.insert(id);
}

pub async fn space(cx: &Context, id: api::SpaceId) -> Result<Users> {
    let Some(space) = cx.maas().spaces().find(id).await? else { return Ok(Users::default()) };
    let given_up = cx.shared::<GivenUp>().0.lock().await.clone();
    let vlans = space.vlans.iter().filter(|vlan| !given_up.contains(&vlan.id));
    let names = vlans.map(|vlan| format!("VLAN {}", to::Vlan::label(vlan))).collect();
    Ok(Users::new(format!("Space {}", space.name), names))
}

pub async fn fabric(cx: &Context, id: FabricId) -> Result<Users> {
    let Some(fabric) = cx.maas().fabrics().find(id).await? else { return Ok(Users::default()) };
    let tagged = fabric.vlans.iter().filter(|vlan| vlan.vid != 0);
    let mut names: Vec<String> = tagged.map(|vlan| format!("VLAN {}", vlan.vid)).collect();
    if let Some(untagged) = fabric.default_vlan() {
        names.extend(vlan(cx, untagged.id).await?.names);
    }
    Ok(Users::new(format!("Fabric {}", fabric.name), names))
}

/// Rack controllers do not count: they report their own interfaces, which nobody can remove.
pub async fn vlan(cx: &Context, id: VlanId) -> Result<Users> {
    let Some(vlan) = cx.maas().vlans().find(id).await? else { return Ok(Users::default()) };
    let subnets = cx.maas().subnets().list().await?.into_iter().filter(|it| it.vlan.id == id);
    let mut names: Vec<String> = subnets.map(|subnet| format!("subnet {}", subnet.cidr)).collect();
    let vlans = cx.maas().fabrics().list().await?.into_iter().flat_map(|fabric| fabric.vlans);
    let relays = vlans.filter(|it| it.relay_vlan.as_ref().is_some_and(|relay| relay.id == id));
    names.extend(relays.map(|it| format!("the DHCP relay of VLAN {}", to::Vlan::label(&it))));
    names.extend(nodes(cx, api::MachineFilter { vlan: Some(id), ..Default::default() }).await?);
    Ok(Users::new(format!("VLAN {}", to::Vlan::label(&vlan)), names))
}

pub async fn subnet(cx: &Context, id: SubnetId, owned: &[api::IpRange]) -> Result<Users> {
    let maas = cx.maas();
    let Some(subnet) = maas.subnets().find(id).await? else { return Ok(Users::default()) };
    let is_foreign = |it: &&api::IpRange| it.subnet.id == id && owned.iter().all(|o| o.id != it.id);
    let mut names: Vec<String> =
        maas.ip_ranges().list().await?.iter().filter(is_foreign).map(ranges::label).collect();
    names.extend(nodes(cx, api::MachineFilter { subnet: Some(id), ..Default::default() }).await?);
    let addresses = maas.subnets().used_addresses(id).await?.into_iter();
    names.extend(
        addresses.filter(|it| it.is_user_reserved()).map(|it| format!("address {}", it.ip)),
    );
    let routes = maas.static_routes().list().await?.into_iter();
    let routes = routes.filter(|route| route.source.id == id || route.destination.id == id);
    names.extend(routes.map(|route| format!("static route {}", route.id)));
    names.extend(reserved_ips(cx, id).await?.iter().map(|ip| format!("reserved IP {ip}")));
    Ok(Users::new(format!("Subnet {}", subnet.cidr), names))
}

/// The subnet's fixed DHCP leases, which older releases of MAAS do not have.
pub async fn reserved_ips(cx: &Context, subnet: SubnetId) -> Result<Vec<String>> {
    let all = match cx.maas().reserved_ips().list().await {
        Err(api::Error::Unsupported { .. }) => Vec::new(),
        listed => listed?,
    };
    Ok(all.into_iter().filter(|it| it.subnet.id == subnet).map(|it| it.ip).collect())
}

pub async fn domain(cx: &Context, id: DomainId) -> Result<Users> {
    let Some(domain) = cx.maas().domains().find(id).await? else { return Ok(Users::default()) };
    let filter = api::MachineFilter { domain: vec![domain.name.clone()], ..Default::default() };
    let mut names = if domain.is_default {
        // The others go where the default goes, as they came with it.
        let held =
            cx.maas().machines().list(&filter).await?.into_iter().filter(|it| it.owner.is_some());
        held.map(|machine| format!("machine {}", machine.hostname)).collect()
    } else {
        nodes(cx, filter).await?
    };
    let records = cx.maas().dns_resources().list_in(id, None).await?;
    names.extend(records.iter().map(|record| format!("DNS name {}", record.fqdn)));
    Ok(Users::new(format!("Domain {}", domain.name), names))
}

pub async fn nodes(cx: &Context, filter: api::MachineFilter) -> Result<Vec<String>> {
    let machines = cx.maas().machines().list_each(&filter).await?;
    let devices = cx.maas().devices().list(&filter).await?;
    let machines = machines.iter().map(|machine| format!("machine {}", machine.summary.name()));
    Ok(machines.chain(devices.iter().map(|device| format!("device {}", device.hostname))).collect())
}
