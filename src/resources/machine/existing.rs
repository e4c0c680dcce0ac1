//! Finds the record that MAAS already has for a machine that is to be created.

use std::sync::Arc;

use futures_util::future::{OptionFuture, try_join_all};

use super::Machine;
use crate::prelude::*;
use crate::shared::interfaces::swap;
use crate::shared::machines::label;

/// The machine that has the hostname or one of the MAC addresses, and whether it has an address.
pub async fn look_for(cx: &Context, want: &Machine) -> Result<Option<(Arc<api::Machine>, bool)>> {
    let (macs, lookup) = (want.macs(), cx.lookup().before_create());
    let by_mac = try_join_all(macs.iter().map(|mac| lookup.machine_by_mac(mac)));
    let by_name = || async {
        let named = want.short_name().map(|name| lookup.machine_by_hostname(name));
        OptionFuture::from(named).await.transpose().map(Option::flatten)
    };
    // A plan shows only takeovers, and without `adopt_existing` a name alone leads to none.
    let (by_mac, named) = if cx.is_applying() || !cx.is_planning() || cx.settings().adopt_existing {
        tokio::try_join!(by_mac, by_name())?
    } else {
        let by_mac = by_mac.await?;
        if by_mac.iter().all(Option::is_none) {
            return Ok(None);
        }
        (by_mac, by_name().await?)
    };
    let mut holders = macs.iter().zip(by_mac).filter_map(|(mac, found)| Some((mac, found?)));
    let Some((mac, machine)) = holders.next() else {
        return Ok(named.map(|machine| (machine, false)));
    };
    // A card that has left a machine must not lead to that machine's record.
    let all = &machine.interface_set;
    let is_left_over = swap::nic_with(all, mac).is_none()
        && named.as_ref().is_none_or(|named| named.system_id != machine.system_id);
    let is_borrower =
        |it: &&api::Interface| it.mac_address == *mac && it.r#type != InterfaceKind::Vlan;
    if let Some(borrower) = all.iter().find(is_borrower).filter(|_| is_left_over) {
        let detail = swap::borrowed(mac, &borrower.name, &machine.hostname);
        return Err(Diagnostic::error("The MAC is taken", detail).at(Machine::PXE_MAC_ADDRESS));
    }
    let rivals = holders.map(|(mac, other)| (mac.as_str(), other));
    let mut rivals = rivals.chain(named.map(|other| ("the hostname", other)));
    match rivals.find(|(_, other)| other.system_id != machine.system_id) {
        None => Ok(Some((machine, true))),
        Some((key, other)) => {
            let detail = format!(
                "{} has {mac}, but {} has {key}. Correct the configuration, or rename or delete \
                 one of them in MAAS. Nothing was changed.",
                label(&machine),
                label(&other)
            );
            Err(Diagnostic::error("Two machines match", detail).at_first_of(["pxe_mac_address"]))
        }
    }
}
