//! Picks the link that a new one takes the place of, when a host moves to another subnet.

use std::net::IpAddr;

use crate::prelude::*;
use crate::shared::interfaces::blame;

/// The NIC, bond or bridge that the interface is, or is a VLAN of.
fn port(interface: &api::Interface) -> &str {
    let parent = interface.parents.first().filter(|_| interface.r#type == InterfaceKind::Vlan);
    parent.unwrap_or(&interface.name)
}

/// The link that a new one from `interface` to `subnet` supersedes.
pub fn superseded(
    all: &[api::Interface],
    interface: &api::Interface,
    subnet: &api::Subnet,
    listed: &[IpAddr],
) -> Result<Option<LinkId>> {
    let mut held = Vec::new();
    for one in all.iter().filter(|one| port(one) == port(interface)) {
        for link in one.links.iter().filter(|link| link.mode == LinkMode::Static) {
            let address = link.ip_address.as_ref().and_then(|it| it.parse::<IpAddr>().ok());
            let address = address.filter(|it| it.is_ipv6() == subnet.cidr.contains(':'));
            held.extend(address.map(|address| (address, link.id)));
        }
    }
    let old = held.iter().map(|(address, ..)| address).filter(|it| listed.contains(it));
    let old = Vec::from_iter(old.map(IpAddr::to_string));
    match held[..] {
        _ if old.is_empty() => Ok(None),
        [(_, id)] => Ok(Some(id)),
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
