//! Keeps the addresses of AUTO links, which a release frees.
//!
//! From MAAS 3.6, an AUTO link gets the address that is reserved for its MAC, so the link stays as it
//! is. Otherwise it becomes a STATIC link until the instance's own release. It cannot be put back
//! sooner, since MAAS would forget an address that the host is using.

use maas::{
    DnsResourceId, Feature, Interface, LinkMode, Machine, ReservedIp, ReservedIpParams, SubnetId,
};
use serde::{Deserialize, Serialize};

use super::record::Stage;
use super::{Reinstall, Reinstalls};
use crate::Result;
use crate::allocations::{Wire, Wiring};

/// Marks the reservations that are a reinstall's to delete.
const COMMENT: &str = "Kept during a reinstall by terraform-provider-maas";

/// An AUTO link and the address that it had. This is a stored format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pin {
    /// By name, since a release deletes a bridge that was made while the machine was Allocated.
    interface: String,
    subnet: SubnetId,
    pub address: String,
    is_gateway: bool,
    pub is_static: bool,
    /// The DNS names that had the address.
    names: Vec<DnsResourceId>,
}

fn auto_links(machine: &Machine) -> impl Iterator<Item = (&Interface, &maas::Link)> {
    let links =
        machine.interface_set.iter().flat_map(|nic| nic.links.iter().map(move |it| (nic, it)));
    links.filter(|(_, link)| link.mode == LinkMode::Auto)
}

impl Pin {
    fn is_for(&self, nic: &Interface, link: &maas::Link) -> bool {
        nic.name == self.interface
            && link.mode == LinkMode::Auto
            && link.subnet.as_ref().is_some_and(|it| it.id == self.subnet)
    }

    /// Gives a released machine's reply the address back.
    pub fn show(&self, machine: &mut Machine) {
        if machine.ip_addresses.contains(&self.address) {
            return;
        }
        machine.ip_addresses.push(self.address.clone());
        for nic in &mut machine.interface_set {
            let at =
                nic.links.iter().position(|it| self.is_for(nic, it) && it.ip_address.is_none());
            if let Some(link) = at.and_then(|at| nic.links.get_mut(at)) {
                link.ip_address = Some(self.address.clone());
            }
        }
    }

    /// The interface, and its wiring with a STATIC link in place of the AUTO one. `None` if it has
    /// that already, or if `is_rewired` and it no longer has the AUTO link.
    pub fn wiring<'a>(
        &self,
        machine: &'a Machine,
        is_rewired: bool,
    ) -> Option<(&'a Interface, Wiring)> {
        let nic = machine.interface_set.iter().find(|it| it.name == self.interface)?;
        let (mut wiring, subnet) = (Wiring::of(machine, nic), Some(self.subnet));
        if wiring.links.iter().any(|it| it.address.as_ref() == Some(&self.address)) {
            return None;
        }
        match wiring.links.iter().position(|it| (it.mode, it.subnet) == (LinkMode::Auto, subnet)) {
            Some(at) => drop(wiring.links.remove(at)),
            None if is_rewired => return None,
            // An earlier attempt has unlinked it.
            None => wiring.links.retain(|it| it.mode != LinkMode::LinkUp),
        }
        let (address, gateway) = (Some(self.address.clone()), self.is_gateway);
        wiring.links.push(Wire { mode: LinkMode::Static, subnet, address, gateway });
        wiring.links.sort();
        Some((nic, wiring))
    }
}

impl Reinstall {
    /// Whether it may have freed an address that it is to keep, and that no reservation holds.
    pub(super) fn has_loose_addresses(&self) -> bool {
        self.stage != Stage::Deploying && !self.relinks && self.pins.iter().any(|pin| pin.is_static)
    }
}

impl Reinstalls<'_> {
    /// Whether a reinstall that leaves the links alone keeps every address of the machine. Unless
    /// `may_link`, no link may become STATIC.
    pub async fn keeps_addresses(self, machine: &Machine, may_link: bool) -> Result<bool> {
        Ok(self.pins(machine, may_link).await?.1)
    }

    /// The AUTO links whose addresses can be kept, and whether the machine then keeps all that it has.
    pub(super) async fn pins(self, machine: &Machine, may_link: bool) -> Result<(Vec<Pin>, bool)> {
        let mut links = machine.interface_set.iter().flat_map(|nic| &nic.links);
        let (mut pins, has_lease) = (Vec::new(), links.any(|it| it.mode == LinkMode::Dhcp));
        let count = auto_links(machine).count();
        if count == 0 || !self.fleet.capabilities().is_admin().await? {
            return Ok((pins, count == 0 && !has_lease));
        }
        let reservations = self.reservations().await?;
        for (nic, link) in auto_links(machine) {
            let (Some(address), Some(subnet)) = (&link.ip_address, &link.subnet) else { continue };
            let mut own =
                reservations.iter().flatten().filter(|it| it.mac_address == nic.mac_address);
            // MAAS uses one reservation for a MAC, and refuses any link that does not agree with it.
            let is_contradicted = own.any(|it| it.ip != *address);
            let siblings = auto_links(machine).filter(|(it, _)| it.mac_address == nic.mac_address);
            let is_static = reservations.is_none() || siblings.count() > 1;
            if !is_contradicted && (may_link || !is_static) {
                pins.push(Pin {
                    interface: nic.name.clone(),
                    subnet: subnet.id,
                    address: address.clone(),
                    is_gateway: machine.gateway_links().contains(&link.id),
                    is_static,
                    names: Vec::new(),
                });
            }
        }
        let keeps_all = pins.len() == count && !has_lease;
        Ok((pins, keeps_all))
    }

    /// `None` if this MAAS has none.
    async fn reservations(self) -> Result<Option<Vec<ReservedIp>>> {
        Ok(match self.fleet.capabilities().has(Feature::ReservedIps).await? {
            true => Some(self.fleet.maas().reserved_ips().list().await?),
            false => None,
        })
    }

    pub(super) async fn note_names(self, pins: &mut [Pin]) -> Result<()> {
        if pins.is_empty() {
            return Ok(());
        }
        let names = self.fleet.dns().names().await?;
        for pin in pins {
            let own = names.iter().filter(|it| it.addresses().contains(&pin.address));
            pin.names = own.map(|it| it.id).collect();
        }
        Ok(())
    }

    /// Reserves the address, unless its link has gone.
    pub(super) async fn reserve(self, pin: &Pin, machine: &Machine) -> Result<()> {
        let Some((nic, _)) = auto_links(machine).find(|(nic, link)| pin.is_for(nic, link)) else {
            return Ok(());
        };
        let is_it = |it: &ReservedIp| it.ip == pin.address && it.mac_address == nic.mac_address;
        if !self.reservations().await?.iter().flatten().any(is_it) {
            let params = ReservedIpParams {
                ip: Some(pin.address.clone()),
                mac_address: Some(nic.mac_address.clone()),
                subnet: Some(pin.subnet),
                comment: Some(COMMENT.to_owned()),
            };
            self.fleet.maas().reserved_ips().create(&params).await?;
        }
        Ok(())
    }

    pub(super) async fn unreserve(self, pins: &[Pin]) -> Result<()> {
        if pins.iter().all(|pin| pin.is_static) {
            return Ok(());
        }
        for reservation in self.reservations().await?.into_iter().flatten() {
            if reservation.comment == COMMENT && pins.iter().any(|it| it.address == reservation.ip)
            {
                self.fleet.maas().reserved_ips().delete(reservation.id).await?;
            }
        }
        Ok(())
    }

    /// A name follows its AUTO link through a release, but not a link that is made anew.
    pub(super) async fn restore_names(self, pins: &[Pin], machine: &Machine) -> Result<()> {
        for pin in pins.iter().filter(|pin| machine.ip_addresses.contains(&pin.address)) {
            for name in &pin.names {
                self.fleet.dns().add_address(*name, &pin.address).await?;
            }
        }
        Ok(())
    }
}
