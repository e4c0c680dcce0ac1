//! Keeps a NIC for each configured MAC address.

use std::collections::BTreeSet;

use crate::prelude::*;
use crate::shared::interfaces::{explain, new_nics};
use fleet::{Node, Observed, Progress, Request};
use layout::network::{Interface, Layout, Parts, Write};

/// The MAC addresses of all interfaces, each once.
pub fn addresses(machine: &api::Machine) -> Vec<String> {
    let macs = machine.interface_set.iter().map(|interface| interface.mac_address.clone());
    macs.filter(|mac| !mac.is_empty()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The addresses in `before` that are no longer wanted, and whose NICs this resource added.
pub fn dropped(cx: &Context, before: Vec<String>, wanted: &[String]) -> Vec<String> {
    before.into_iter().filter(|mac| cx.owns(&things::nic(mac)) && !wanted.contains(mac)).collect()
}

/// Adds the NICs that are missing, then deletes the dropped ones that carry nothing.
pub async fn converge(
    cx: &Context,
    node: &Node,
    wanted: &[String],
    dropped: &[String],
) -> Result<()> {
    let dropped = cx.give_up(dropped.iter().map(things::nic)).await?;
    let is_dropped = |nic: &&Interface| {
        nic.kind == InterfaceKind::Physical && dropped.contains(&things::nic(&nic.mac))
    };
    let ask = |now: &Observed| {
        let idle =
            now.layout.interfaces.iter().filter(is_dropped).filter(|it| is_idle(&now.layout, it));
        let owned = Parts {
            interfaces: idle.filter_map(|nic| nic.handle.id()).collect(),
            ..Parts::default()
        };
        Ok(Request::parts(new_nics(&now.layout, wanted, Some(true)), owned))
    };
    let mut before = Layout::default();
    let mut keep_ledger = |progress: Progress| match progress {
        Progress::Planned(now, _) => before = now.layout.clone(),
        Progress::Written(Write::Create { fields, .. }, _) => {
            fields.mac.iter().for_each(|mac| cx.enter(things::nic(mac), Relation::Made));
        }
        Progress::Written(Write::Delete { interface }, _) => {
            before.get(*interface).into_iter().for_each(|nic| cx.forget(&things::nic(&nic.mac)));
        }
        Progress::Written(..) => {}
    };
    cx.interfaces().reconcile(node, &ask, &mut keep_ledger).await.map_err(explain)?;
    for nic in before.interfaces.iter().filter(is_dropped).filter(|nic| !is_idle(&before, nic)) {
        let detail = format!(
            "{} ({}) has links or interfaces on it, so it stays in MAAS, unmanaged.",
            nic.name, nic.mac
        );
        cx.warn(Diagnostic::warning("A NIC was not deleted", detail));
        cx.forget(&things::nic(&nic.mac));
    }
    Ok(())
}

pub fn is_idle(layout: &Layout, nic: &Interface) -> bool {
    layout.children(nic.handle).next().is_none() && nic.real_links().next().is_none()
}
