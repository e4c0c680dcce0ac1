//! Tests of the planner, on a machine with five NICs.

mod examples;
mod properties;

use types::{FabricId, InterfaceId, InterfaceKind, LinkId, SubnetId, VlanId};

use super::*;

/// Two fabrics with tagged VLANs and subnets, and a third with neither.
fn site() -> Site {
    let vlan = |(id, fabric, vid)| {
        (
            VlanId(id),
            Vlan { vid, fabric: FabricId(fabric), fabric_name: format!("fabric-{fabric}") },
        )
    };
    let subnet = |(id, vlan, cidr): (u64, u64, &str)| {
        (
            SubnetId(id),
            Subnet { cidr: cidr.parse().unwrap(), vlan: VlanId(vlan), has_gateway: id != 3 },
        )
    };
    let vlans = [(10, 1, 0), (11, 1, 41), (12, 1, 42), (20, 2, 0), (21, 2, 41), (30, 3, 0)];
    let subnets = [
        (1, 10, "192.0.2.0/24"),
        (2, 10, "2001:db8:1::/64"),
        (3, 11, "198.51.100.0/24"),
        (4, 20, "203.0.113.0/24"),
        (5, 21, "2001:db8:2::/64"),
    ];
    Site { vlans: vlans.map(vlan).into(), subnets: subnets.map(subnet).into() }
}

/// `eth0` to `eth4`, with the ids 0 to 4, on the first fabric.
fn bare_machine() -> Layout {
    let nic = |id| Interface {
        name: format!("eth{id}"),
        mac: format!("52:54:00:00:00:0{id}"),
        vlan: Some(VlanId(10)),
        ..Interface::blank(InterfaceId(id).into(), InterfaceKind::Physical)
    };
    Layout {
        interfaces: (0..5).map(nic).collect(),
        knows_gateways: true,
        is_allocated: false,
        site: site(),
    }
}

/// The result of a plan as MAAS would show it next: all that is new has an id.
fn with_ids(before: &Layout, mut after: Layout) -> Layout {
    let interfaces = before.interfaces.iter().filter_map(|one| Some(one.handle.id()?.0));
    let links = before.links().filter_map(|(_, link)| Some(link.id?.0));
    let mut last = interfaces.chain(links).max().unwrap_or(0);
    let mut next = || {
        last += 1;
        last
    };
    let new = after.interfaces.iter().map(|one| one.handle).filter(|handle| handle.id().is_none());
    let ids = std::collections::BTreeMap::from_iter(new.map(|it| (it, InterfaceId(next()).into())));
    let numbered = |handle: Handle| ids.get(&handle).copied().unwrap_or(handle);
    for one in &mut after.interfaces {
        one.handle = numbered(one.handle);
        one.parents = one.parents.iter().copied().map(numbered).collect();
        for link in &mut one.links {
            link.id.get_or_insert_with(|| LinkId(next()));
        }
    }
    after
}
