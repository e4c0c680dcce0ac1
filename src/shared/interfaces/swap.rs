//! A NIC that takes another's place gets that one's record, and with it all that is built on it.

use crate::prelude::*;
use crate::shared::machines::{announce_names, label};
use layout::network::{Layout, Wanted};

/// A new MAC for the record of a NIC.
pub struct Swap {
    pub id: InterfaceId,
    pub old: String,
    pub new: String,
}

/// Bonds, bridges and VLAN interfaces do not count, since they only borrow a MAC.
pub fn nic_with<'a>(all: &'a [api::Interface], mac: &str) -> Option<&'a api::Interface> {
    all.iter().find(|one| one.r#type == InterfaceKind::Physical && one.mac_address == mac)
}

/// Why a MAC is taken that no NIC has.
pub fn borrowed(mac: &str, borrower: &str, hostname: &str) -> String {
    format!(
        "{borrower} of {hostname} has {mac}, which a bond or a bridge keeps when the card is swapped. \
         First give {borrower} another `mac_address`."
    )
}

impl Swap {
    /// `None` unless the node has the old NIC, and no record of the new one.
    pub fn of(all: &[api::Interface], old: &str, new: &str) -> Option<Self> {
        let id = nic_with(all, old).filter(|_| nic_with(all, new).is_none())?.id;
        Some(Self { id, old: old.to_owned(), new: new.to_owned() })
    }

    /// Checks the swap, and tells the plans of the other resources about it.
    pub async fn plan(&self, cx: &Context, node: &SystemId) -> Result<()> {
        if let Some(other) = cx.lookup().machine_by_mac(&self.new).await?
            && nic_with(&other.interface_set, &self.new).is_some_and(|nic| nic.id != self.id)
        {
            let detail = format!(
                "{} is a NIC of {}. If the card has moved, first take it out of that machine. If \
                 that is this very server, which has enlisted itself anew, delete that record in \
                 MAAS. Nothing was changed.",
                self.new,
                label(&other)
            );
            return Err(Diagnostic::error("The MAC is taken", detail));
        }
        announce_names(cx, node, [Some(self.new.clone()), None]);
        match cx.coming().swap_mac(self.id, &self.old, &self.new) {
            true => Ok(()),
            false => Err(both_swapped_and_kept(&self.old)),
        }
    }

    pub fn add_to(&self, wanted: &mut Wanted, now: &Layout) {
        if let Some(nic) = now.get(self.id) {
            wanted.entry(nic, |entry| entry.fields.mac = Some(self.new.clone()));
        }
    }
}

/// Refuses a plan in which another resource swaps the NIC that this one is configured with.
pub fn plan_to_keep(cx: &Context, mac: Option<Mac>) -> Result<()> {
    match mac.filter(|mac| !cx.coming().keep_mac(mac)) {
        Some(mac) => Err(both_swapped_and_kept(&mac)),
        None => Ok(()),
    }
}

fn both_swapped_and_kept(mac: &str) -> Diagnostic {
    let detail = format!(
        "One resource would give the NIC {mac} a new MAC, while another is configured with {mac}. \
         If the card was swapped, change the MAC in both. If it stays, keep it in the first too. If \
         a `count` has shifted, use `for_each` or `moved` blocks. Nothing was changed."
    );
    Diagnostic::error("The NIC is both swapped and kept", detail)
}
