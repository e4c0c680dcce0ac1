//! The short lists that most resources refer to, each read once between writes.

use std::sync::Arc;

use tokio::time::Instant;

use crate::error::only;
use crate::{Fleet, Result};
use maas::{Domain, Fabric, IpRange, RackController, Space, Subnet, Vlan, VlanId};

/// These embed one another, so a write to any outdates them all.
const TOPOLOGY: &[&str] = &["fabrics", "vlans", "subnets", "ipranges", "spaces"];
const DNS: &[&str] = &["domains", "dnsresources", "dnsresourcerecords"];

#[derive(Default)]
pub(crate) struct Lists {
    fabrics: List<Fabric>,
    subnets: List<Subnet>,
    ranges: List<IpRange>,
    spaces: List<Space>,
    domains: List<Domain>,
    racks: List<RackController>,
}

struct List<T>(tokio::sync::Mutex<Option<Listed<T>>>);

struct Listed<T> {
    began: Instant,
    writes: u64,
    items: Arc<[T]>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(tokio::sync::Mutex::new(None))
    }
}

/// Shared lists and lookups in them. Any write through the client outdates the lists it touches,
/// and one by another alias outdates them all.
///
/// `None` means that nothing matches in a list. Only a direct read proves an object gone.
#[derive(Clone, Copy)]
pub struct Network<'a> {
    fleet: &'a Fleet,
    since: Option<Instant>,
}

fn is_id(reference: &str, id: impl Into<u64>) -> bool {
    reference.trim().parse() == Ok(id.into())
}

impl<'a> Network<'a> {
    pub(crate) fn new(fleet: &'a Fleet) -> Self {
        Self { fleet, since: None }
    }

    /// The same, from reads that begin after this call: for a guard before a write.
    pub fn fresh(self) -> Self {
        Self { since: Some(Instant::now()), ..self }
    }

    /// Every fabric, with its VLANs.
    pub async fn fabrics(self) -> Result<Arc<[Fabric]>> {
        self.list(&self.lists().fabrics, TOPOLOGY, self.fleet.client.fabrics().list()).await
    }

    pub async fn subnets(self) -> Result<Arc<[Subnet]>> {
        self.list(&self.lists().subnets, TOPOLOGY, self.fleet.client.subnets().list()).await
    }

    pub async fn ranges(self) -> Result<Arc<[IpRange]>> {
        self.list(&self.lists().ranges, TOPOLOGY, self.fleet.client.ip_ranges().list()).await
    }

    pub async fn spaces(self) -> Result<Arc<[Space]>> {
        self.list(&self.lists().spaces, TOPOLOGY, self.fleet.client.spaces().list()).await
    }

    pub async fn domains(self) -> Result<Arc<[Domain]>> {
        self.list(&self.lists().domains, DNS, self.fleet.client.domains().list()).await
    }

    pub async fn racks(self) -> Result<Arc<[RackController]>> {
        self.list(&self.lists().racks, &[], self.fleet.client.rack_controllers().list()).await
    }

    /// By id or name.
    pub async fn fabric(self, reference: &str) -> Result<Option<Fabric>> {
        let fits = |one: &&Fabric| is_id(reference, one.id) || one.name == reference;
        let name = |one: &Fabric| format!("{} (id {})", one.name, one.id);
        only("fabric", reference, self.fabrics().await?.iter().filter(fits).cloned(), name)
    }

    /// By database id.
    pub async fn vlan(self, id: VlanId) -> Result<Option<Vlan>> {
        let fabrics = self.fabrics().await?;
        Ok(fabrics.iter().flat_map(|fabric| &fabric.vlans).find(|vlan| vlan.id == id).cloned())
    }

    /// The VLAN of a fabric whose VID or database id is `number`.
    pub fn vlan_in(fabric: &Fabric, number: u64) -> Result<Option<Vlan>> {
        let fits = |one: &&Vlan| one.id == VlanId(number) || u64::try_from(one.vid) == Ok(number);
        let name = |one: &Vlan| format!("VID {} (id {}) of {}", one.vid, one.id, fabric.name);
        only("VLAN", &number.to_string(), fabric.vlans.iter().filter(fits).cloned(), name)
    }

    /// By id or CIDR in any spelling, else by name.
    pub async fn subnet(self, reference: &str) -> Result<Option<Subnet>> {
        let cidr = maas::parse_cidr(reference);
        let fits = |one: &&Subnet| match cidr {
            Some(_) => maas::parse_cidr(&one.cidr) == cidr,
            None => is_id(reference, one.id) || one.name == reference,
        };
        let name = |one: &Subnet| format!("{} (id {})", one.cidr, one.id);
        only("subnet", reference, self.subnets().await?.iter().filter(fits).cloned(), name)
    }

    /// By id or name.
    pub async fn space(self, reference: &str) -> Result<Option<Space>> {
        let fits = |one: &&Space| is_id(reference, one.id) || one.name == reference;
        let name = |one: &Space| format!("{} (id {})", one.name, one.id);
        only("space", reference, self.spaces().await?.iter().filter(fits).cloned(), name)
    }

    /// By id or name, in any case and with or without the final dot.
    pub async fn domain(self, reference: &str) -> Result<Option<Domain>> {
        let bare = reference.trim_end_matches('.');
        let fits = |one: &&Domain| is_id(reference, one.id) || one.name.eq_ignore_ascii_case(bare);
        let name = |one: &Domain| format!("{} (id {})", one.name, one.id);
        only("domain", reference, self.domains().await?.iter().filter(fits).cloned(), name)
    }

    /// By system id, hostname or FQDN.
    pub async fn rack(self, reference: &str) -> Result<Option<RackController>> {
        let fits = |one: &&RackController| {
            let names = [one.system_id.as_str(), &one.hostname, &one.fqdn];
            names.iter().any(|name| name.eq_ignore_ascii_case(reference))
        };
        let name = |one: &RackController| format!("{} ({})", one.hostname, one.system_id);
        only("rack controller", reference, self.racks().await?.iter().filter(fits).cloned(), name)
    }

    fn lists(&self) -> &Lists {
        &self.fleet.shared.lists
    }

    async fn list<T>(
        self,
        list: &List<T>,
        written_through: &[&str],
        read: impl Future<Output = maas::Result<Vec<T>>>,
    ) -> Result<Arc<[T]>> {
        let writes = || written_through.iter().map(|at| self.fleet.client.write_count(at)).sum();
        // Writes that end while this waits for its turn are not the caller's concern.
        let needed: u64 = writes();
        let since = self.since.max(self.fleet.shared.writes.aliases.last_write());
        let mut held = self.fleet.turn(&list.0).await?;
        let is_good = |old: &&Listed<T>| old.writes >= needed && Some(old.began) > since;
        if let Some(listed) = held.as_ref().filter(is_good) {
            return Ok(listed.items.clone());
        }
        let (began, writes) = (Instant::now(), writes());
        let items: Arc<[T]> = read.await?.into();
        *held = Some(Listed { began, writes, items: items.clone() });
        Ok(items)
    }
}
