//! Picks the link that a new one takes the place of, when a host moves to another subnet.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::node::blame;
use crate::prelude::*;

/// The machines that this apply took over. The plan could not show their addresses.
#[derive(Default)]
pub struct TakenOver(Mutex<BTreeSet<SystemId>>);

impl TakenOver {
    pub fn ids(&self) -> MutexGuard<'_, BTreeSet<SystemId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The NIC, bond or bridge that the interface is, or is a VLAN of.
fn port(interface: &api::Interface) -> &str {
    let parent = interface.parents.first().filter(|_| interface.r#type == InterfaceKind::Vlan);
    parent.unwrap_or(&interface.name)
}

/// The link, with its interface's id, that a new one from `interface` to `subnet` supersedes.
pub fn superseded(
    all: &[api::Interface],
    interface: &api::Interface,
    subnet: &api::Subnet,
    listed: &[IpAddr],
) -> Result<Option<(InterfaceId, api::Link)>> {
    let mut held = Vec::new();
    for one in all.iter().filter(|one| port(one) == port(interface)) {
        for link in one.links.iter().filter(|link| link.mode == LinkMode::Static) {
            let address = link.ip_address.as_ref().and_then(|it| it.parse::<IpAddr>().ok());
            let address = address.filter(|it| it.is_ipv6() == subnet.cidr.contains(':'));
            held.extend(address.map(|address| (address, one.id, link)));
        }
    }
    let old = held.iter().map(|(address, ..)| address).filter(|it| listed.contains(it));
    let old = Vec::from_iter(old.map(IpAddr::to_string));
    match held[..] {
        _ if old.is_empty() => Ok(None),
        [(_, id, link)] => Ok(Some((id, link.clone()))),
        _ => {
            let detail = format!(
                "{} has several static addresses, so it is not clear whether the link to {} comes \
                 instead of {} or beside it. Unlink in MAAS what is to go, and add to the \
                 configuration what is to stay. Nothing was changed.",
                port(interface),
                subnet.cidr,
                old.join(" and "),
            );
            Err(blame(Diagnostic::error("The old address is ambiguous", detail), "supersedes"))
        }
    }
}

/// The `listed` links of an interface that moves to another VLAN. Of several addresses of one
/// family, nothing says which the new one stands for, so those are left out.
pub fn left_behind(interface: &api::Interface, listed: &[IpAddr]) -> Vec<api::Link> {
    let address = |link: &api::Link| link.ip_address.as_ref()?.parse::<IpAddr>().ok();
    let is_alone = |own: IpAddr| {
        let all = interface.links.iter().filter_map(address);
        all.filter(|other| other.is_ipv6() == own.is_ipv6()).count() == 1
    };
    let goes = |link: &&api::Link| {
        link.mode == LinkMode::Static
            && address(link).is_some_and(|it| listed.contains(&it) && is_alone(it))
    };
    interface.links.iter().filter(goes).cloned().collect()
}
