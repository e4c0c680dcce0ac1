//! Keeps a NIC for each configured MAC address.

use std::collections::BTreeSet;

use crate::prelude::*;
use fleet::{EditKind, InterfaceEdit, Node};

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
    cx.windows()
        .edit_interfaces(node, async |edit: &mut InterfaceEdit| {
            let interfaces = edit.interfaces().await?;
            let mut names = (0..)
                .map(|number: u32| format!("eth{number}"))
                .filter(|name| interfaces.iter().all(|interface| interface.name != *name));
            for mac in wanted {
                if interfaces.iter().all(|interface| interface.mac_address != *mac) {
                    let params = api::InterfaceParams {
                        name: names.next(),
                        mac_address: Some(mac.clone()),
                        link_connected: Some(true),
                        ..Default::default()
                    };
                    let guard = edit.open(EditKind::NeedsWindow).await?;
                    guard.interface_writer().interfaces().create_physical(&params).await?;
                    cx.enter(things::nic(mac), Relation::Made);
                }
            }
            for nic in &interfaces {
                if nic.r#type == InterfaceKind::Physical
                    && dropped.contains(&things::nic(&nic.mac_address))
                {
                    remove(cx, edit, nic).await?;
                }
            }
            Ok(())
        })
        .await
}

async fn remove(cx: &Context, edit: &mut InterfaceEdit, nic: &api::Interface) -> Result<()> {
    if nic.children.is_empty() && nic.links.iter().all(|link| link.mode == LinkMode::LinkUp) {
        edit.open(EditKind::NeedsWindow)
            .await?
            .interface_writer()
            .interfaces()
            .delete(nic.id)
            .await?;
    } else {
        let detail = format!(
            "{} ({}) has links or interfaces on it, so it stays in MAAS, unmanaged.",
            nic.name, nic.mac_address
        );
        cx.warn(Diagnostic::warning("A NIC was not deleted", detail));
    }
    cx.forget(&things::nic(&nic.mac_address));
    Ok(())
}
