//! What a delete would take with it. MAAS cascades silently, so each destroy looks first.
//!
//! Everything here is read afresh. An object that is gone has no users.

use std::collections::HashSet;
use std::sync::Mutex;

use maas::{
    DomainId, Editable as _, FabricId, IpRange, MachineFilter, PoolId, ReservedIp, SnippetScope,
    SpaceId, SubnetId, VlanId, Zone, ZoneAddress,
};

use crate::{Error, Fleet, Result, locked};

/// The summary of a refusal to take away what something else is built on.
pub const STILL_IN_USE: &str = "Still in use";

/// How many users a message names.
const SHOWN: usize = 8;

/// The things that depend on an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Users {
    object: String,
    names: Vec<String>,
}

impl Users {
    /// `object` begins a sentence, as "Zone east" does.
    pub fn new(object: String, names: Vec<String>) -> Self {
        Self { object, names }
    }

    /// Refuses the object's delete if it has any user.
    pub fn require_none(self) -> Result<()> {
        if self.names.is_empty() { Ok(()) } else { Err(Error::InUse(self)) }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The first few, for a message. Empty if there are none.
    pub fn list(&self) -> String {
        let mut list = self.names.iter().take(SHOWN).cloned().collect::<Vec<_>>().join(", ");
        if self.names.len() > SHOWN {
            list = format!("{list} and {} more", self.names.len() - SHOWN);
        }
        list
    }

    pub(crate) fn sentence(&self) -> String {
        format!("{} is in use by {}.", self.object, self.list())
    }
}

pub(crate) type IgnoredVlans = Mutex<HashSet<VlanId>>;

/// Finds the [`Users`] of an object.
#[derive(Clone, Copy)]
pub struct Usage<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Usage<'_> {
    /// For an untagged VLAN whose resource this run has destroyed. MAAS keeps such a VLAN, and it
    /// must not block the destroy of its space.
    pub fn ignore_vlan(self, id: VlanId) {
        locked(&self.fleet.shared.network.ignored_vlans).insert(id);
    }

    pub async fn of_space(self, id: SpaceId) -> Result<Users> {
        let Some(space) = self.fleet.client.spaces().find(id).await? else {
            return Ok(Users::default());
        };
        let ignored = locked(&self.fleet.shared.network.ignored_vlans);
        let vlans = space.vlans.iter().filter(|vlan| !ignored.contains(&vlan.id));
        let names = vlans.map(|vlan| format!("VLAN {}", vlan.label())).collect();
        Ok(Users::new(format!("Space {}", space.name), names))
    }

    pub async fn of_fabric(self, id: FabricId) -> Result<Users> {
        let Some(fabric) = self.fleet.client.fabrics().find(id).await? else {
            return Ok(Users::default());
        };
        let tagged = fabric.vlans.iter().filter(|vlan| vlan.vid != 0);
        let mut names: Vec<String> = tagged.map(|vlan| format!("VLAN {}", vlan.vid)).collect();
        if let Some(untagged) = fabric.default_vlan() {
            names.extend(self.of_vlan(untagged.id).await?.names);
        }
        Ok(Users::new(format!("Fabric {}", fabric.name), names))
    }

    /// Rack controllers do not count: they report their own interfaces, which nobody can remove.
    pub async fn of_vlan(self, id: VlanId) -> Result<Users> {
        let maas = &self.fleet.client;
        let Some(vlan) = maas.vlans().find(id).await? else { return Ok(Users::default()) };
        let network = self.fleet.network().fresh();
        let (subnets, fabrics) = tokio::try_join!(network.subnets(), network.fabrics())?;
        let subnets = subnets.iter().filter(|it| it.vlan.id == id);
        let mut names: Vec<String> =
            subnets.map(|subnet| format!("subnet {}", subnet.cidr)).collect();
        let vlans = fabrics.iter().flat_map(|fabric| &fabric.vlans);
        let relays = vlans.filter(|it| it.relay_vlan.as_ref().is_some_and(|relay| relay.id == id));
        names.extend(relays.map(|it| format!("the DHCP relay of VLAN {}", it.label())));
        names.extend(self.nodes(MachineFilter { vlan: Some(id), ..Default::default() }).await?);
        Ok(Users::new(format!("VLAN {}", vlan.label()), names))
    }

    /// The ranges in `owned` are meant to go with the subnet, and do not count.
    pub async fn of_subnet(self, id: SubnetId, owned: &[IpRange]) -> Result<Users> {
        let maas = &self.fleet.client;
        let Some(subnet) = maas.subnets().find(id).await? else { return Ok(Users::default()) };
        let is_foreign =
            |it: &&IpRange| it.subnet.id == id && owned.iter().all(|own| own.id != it.id);
        let mut names: Vec<String> =
            maas.ip_ranges().list().await?.iter().filter(is_foreign).map(IpRange::label).collect();
        names.extend(self.nodes(MachineFilter { subnet: Some(id), ..Default::default() }).await?);
        let addresses = maas.subnets().used_addresses(id).await?.into_iter();
        names.extend(
            addresses.filter(|it| it.is_user_reserved()).map(|it| format!("address {}", it.ip)),
        );
        let routes = maas.static_routes().list().await?.into_iter();
        let routes = routes.filter(|route| route.source.id == id || route.destination.id == id);
        names.extend(routes.map(|route| format!("static route {}", route.id)));
        let reserved = self.reserved_ips().await?.into_iter().filter(|it| it.subnet.id == id);
        names.extend(reserved.map(|it| format!("reserved IP {}", it.ip)));
        let snippets = maas.dhcp_snippets().list().await?.into_iter();
        let snippets = snippets.filter(|it| it.scope() == SnippetScope::Subnet(id));
        names.extend(snippets.map(|it| format!("DHCP snippet {}", it.name)));
        Ok(Users::new(format!("Subnet {}", subnet.cidr), names))
    }

    pub(crate) async fn of_domain(self, id: DomainId) -> Result<Users> {
        let maas = &self.fleet.client;
        let Some(domain) = maas.domains().find(id).await? else { return Ok(Users::default()) };
        let filter = MachineFilter { domain: vec![domain.name.clone()], ..Default::default() };
        let mut names = if domain.is_default {
            // MAAS moves devices and unowned machines to the next default domain, so they do not count.
            let owned =
                maas.machines().list(&filter).await?.into_iter().filter(|it| it.owner.is_some());
            owned.map(|machine| format!("machine {}", machine.hostname)).collect()
        } else {
            self.nodes(filter).await?
        };
        let records = maas.dns_resources().list_in(id, None).await?;
        names.extend(records.iter().map(|record| format!("DNS name {}", record.fqdn)));
        Ok(Users::new(format!("Domain {}", domain.name), names))
    }

    pub async fn of_zone(self, address: &ZoneAddress) -> Result<Users> {
        let Some(zone) = Zone::find(&self.fleet.client, address).await? else {
            return Ok(Users::default());
        };
        let filter = MachineFilter { zone: vec![zone.name.clone()], ..Default::default() };
        let mut names = self.nodes(filter).await?;
        names.extend(self.vm_hosts(|host| host.zone.id == zone.id).await?);
        Ok(Users::new(format!("Zone {}", zone.name), names))
    }

    pub async fn of_pool(self, id: PoolId) -> Result<Users> {
        let Some(pool) = self.fleet.client.pools().find(id).await? else {
            return Ok(Users::default());
        };
        let filter = MachineFilter { pool: vec![pool.name.clone()], ..Default::default() };
        let machines = self.fleet.machines().list_each(&filter).await?;
        let mut names =
            Vec::from_iter(machines.iter().map(|it| format!("machine {}", it.summary.name())));
        names.extend(self.vm_hosts(|host| host.pool.id == id).await?);
        Ok(Users::new(format!("Resource pool {}", pool.name), names))
    }

    async fn vm_hosts(self, is_user: impl Fn(&maas::VmHost) -> bool) -> Result<Vec<String>> {
        let hosts = self.fleet.client.vm_hosts().list().await?;
        Ok(hosts.into_iter().filter(is_user).map(|it| format!("VM host {}", it.name)).collect())
    }

    /// The user's machines and devices. The user must exist.
    pub async fn of_user(self, name: &str) -> Result<Users> {
        let maas = &self.fleet.client;
        let filter = MachineFilter { owner: vec![name.to_owned()], ..Default::default() };
        let machines = maas.machines().list_each(&filter).await?;
        // The list of devices has no such filter.
        let devices = maas.devices().list(&MachineFilter::default()).await?;
        let machines = machines.iter().map(|it| format!("machine {}", it.summary.name()));
        let devices = devices.iter().filter(|it| it.owner.as_deref() == Some(name));
        let names = machines.chain(devices.map(|it| format!("device {}", it.hostname))).collect();
        Ok(Users::new(format!("User {name}"), names))
    }

    /// Names the machines and devices that pass the filter.
    pub(crate) async fn nodes(self, filter: MachineFilter) -> Result<Vec<String>> {
        let machines = self.fleet.client.machines().list_each(&filter).await?;
        let devices = self.fleet.client.devices().list(&filter).await?;
        let machines = machines.iter().map(|machine| format!("machine {}", machine.summary.name()));
        Ok(machines
            .chain(devices.iter().map(|device| format!("device {}", device.hostname)))
            .collect())
    }

    /// Every fixed DHCP lease. Older releases of MAAS have none.
    pub(crate) async fn reserved_ips(self) -> Result<Vec<ReservedIp>> {
        match self.fleet.client.reserved_ips().list().await {
            Err(maas::Error::Unsupported { .. }) => Ok(Vec::new()),
            listed => Ok(listed?),
        }
    }
}
