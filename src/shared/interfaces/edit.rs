//! Turns the configuration of one NIC, bond, VLAN interface or bridge into a request to the fleet.

use std::collections::BTreeSet;
use std::net::IpAddr;

use super::messages::{blame, parents_attribute, refusal, side_effects};
use super::references::{Interface, pick};
use super::{Host, Nic, displaced, link_memo};
use crate::prelude::*;
use fleet::{EditKind, Observed, Progress, Request};
use layout::network::{
    self, Handle, Layout, MAX_NAME_BYTES, Parts, Refusal, Site, Wanted, WantedInterface,
};

/// Stands for the interface that a create makes.
const NEW: Handle = Handle::New(0);

/// An interface as it is configured.
#[derive(Default)]
pub struct Edit {
    pub kind: InterfaceKind,
    pub params: api::InterfaceParams,
    /// Empty if they are not configured.
    pub parents: Vec<Ref<Interface>>,
    /// The addresses that a change of VLAN may unlink.
    pub supersedes: Vec<IpAddr>,
    /// The VLAN in `params`, once it has been looked up.
    pub site: Site,
}

impl Edit {
    /// A takeover unlinks nothing, since its plan may not have seen the addresses.
    pub fn for_takeover(mut self, is_takeover: bool) -> Self {
        self.supersedes.retain(|_| !is_takeover);
        self
    }

    /// Oldest first.
    pub fn parents_in<'a>(&self, all: &'a [api::Interface]) -> Result<Vec<&'a api::Interface>> {
        let parents: Result<Vec<_>> = self.parents.iter().map(|one| pick(all, one)).collect();
        let mut parents = parents.map_err(|error| blame(error, parents_attribute(self.kind)))?;
        parents.sort_by_key(|parent| parent.id);
        parents.dedup_by_key(|parent| parent.id);
        Ok(parents)
    }

    /// The name of a new interface. A bridge without one is named after its parent.
    fn new_name(&self, all: &[api::Interface]) -> Result<Option<String>> {
        if self.kind != InterfaceKind::Bridge {
            return Ok(self.params.name.clone());
        }
        let parent = self.parents_in(all)?.pop().ok_or_else(no_parent)?;
        let default = || format!("br-{}", parent.name).chars().take(MAX_NAME_BYTES).collect();
        Ok(Some(self.params.name.clone().unwrap_or_else(default)))
    }

    /// Names the new interface in the record of an edit window, which is a stored format.
    fn key(&self, all: &[api::Interface]) -> Result<String> {
        let api::InterfaceParams { mac_address, vlan, .. } = &self.params;
        let parents: Vec<_> = self.parents.iter().map(Ref::spelling).collect();
        let (name, vlan) = (self.new_name(all)?, vlan.map(VlanOrNone));
        Ok(serde_json::json!([self.kind, name, mac_address, vlan, parents]).to_string())
    }

    fn request(&self, now: &Observed, handle: Handle) -> Result<Request> {
        let mut fields = fleet::fields_of(&self.params);
        let parents = self.parents_in(&now.interfaces)?.into_iter().map(|it| it.id.into());
        fields.parents = Some(BTreeSet::from_iter(parents)).filter(|all| !all.is_empty());
        let (mut owned, mut creates) = (Parts::default(), None);
        if handle == NEW {
            fields.name = self.new_name(&now.interfaces)?;
            creates = Some(self.key(&now.interfaces)?);
        } else if let Some(held) = now.layout.get(handle)
            && fields.vlan.is_some_and(|vlan| vlan != held.vlan)
        {
            owned.links = self.superseded(held);
        }
        let interfaces =
            vec![WantedInterface { fields, ..WantedInterface::new(handle, self.kind) }];
        Ok(Request {
            creates,
            ..Request::parts(Wanted { interfaces, site: self.site.clone() }, owned)
        })
    }

    /// The links in `supersedes`. Of several addresses of one family, nothing says which the new one
    /// stands for, so those are left out.
    fn superseded(&self, held: &network::Interface) -> BTreeSet<LinkId> {
        let is_alone = |own: &IpAddr| {
            let all = held.links.iter().filter_map(|link| link.address);
            all.filter(|other| other.is_ipv6() == own.is_ipv6()).count() == 1
        };
        let goes = |link: &&network::Link| {
            link.mode == LinkMode::Static
                && link.address.is_some_and(|it| self.supersedes.contains(&it) && is_alone(&it))
        };
        held.links.iter().filter(goes).filter_map(|link| link.id).collect()
    }

    /// The interface in this one's place: of the same type, with its name or else on its parents.
    pub async fn existing(&self, cx: &Context, host: &Host) -> Result<Option<Existing<Nic>>> {
        let is_orphan = !cx.is_planning()
            && cx.windows().take_orphan(&host.node, &self.key(&host.all)?).await?;
        let host =
            Host { all: cx.machines().interfaces(&host.node).await?, node: host.node.clone() };
        let (name, parents) = (self.new_name(&host.all)?, self.parents_in(&host.all)?);
        let is_in_place = |one: &api::Interface| {
            one.parents.len() == parents.len()
                && parents.iter().all(|parent| one.parents.contains(&parent.name))
        };
        let find = |is_it: &dyn Fn(&api::Interface) -> bool| {
            host.nic(|one| one.r#type == self.kind && is_it(one))
        };
        let found = match self.kind {
            InterfaceKind::Physical => {
                find(&|one| self.params.mac_address.as_ref() == Some(&one.mac_address))
            }
            InterfaceKind::Vlan => {
                find(&|one| is_in_place(one) && self.params.vlan == Some(one.vlan_id()))
            }
            _ => find(&|one| name.as_ref() == Some(&one.name)).or_else(|| find(&is_in_place)),
        };
        Ok(found.map(if is_orphan { Existing::Adopt } else { Existing::Conflict }))
    }

    pub async fn create(self, cx: &Context, host: &Host) -> Result<Nic> {
        self.apply(cx, host, NEW).await
    }

    pub async fn update(self, cx: &Context, host: &Host, id: InterfaceId) -> Result<Nic> {
        self.apply(cx, host, id.into()).await
    }

    async fn apply(mut self, cx: &Context, host: &Host, handle: Handle) -> Result<Nic> {
        // This explains a wrong VLAN better than MAAS does, and before anything is written.
        if let Some(Some(id)) = self.params.vlan
            && !self.site.vlans.contains_key(&id)
            && host.all.iter().all(|one| one.vlan_id() != Some(id))
        {
            let vlan = to::Vlan::get(cx, None, &id.to_string()).await;
            fleet::add_vlan(&mut self.site, &vlan.map_err(|error| blame(error, "vlan"))?);
        }
        let seen = host.observed();
        link_memo::wait_for_destroys(cx, &seen, self.request(&seen, handle)).await;
        let mut warnings = Vec::new();
        let mut keep_ledger = |progress: Progress| {
            if let Progress::Planned(now, plan) = progress {
                displaced::enter_edit(cx, &now.layout, &plan.result, handle);
                warnings = side_effects(&host.node.hostname, &now.layout, &plan.steps);
            }
        };
        let outcome =
            host.reconcile(cx, &|now| self.request(now, handle), &mut keep_ledger).await?;
        warnings.into_iter().for_each(|warning| cx.warn(warning));
        still_there(host.after(&outcome).nic(|one| Some(one.id) == outcome.id(handle)))
    }

    /// Warns of what applying this would meet as things are, since other resources may change that
    /// first.
    ///
    /// Gives how far the edit goes, or `None` if it writes nothing.
    pub fn preview(&self, cx: &Context, host: &Host, id: Option<InterfaceId>) -> Option<EditKind> {
        let now = host.observed();
        let request = self.request(&now, id.map_or(NEW, Handle::from));
        match request.map(|request| network::plan(&now.layout, &request.wanted, &request.scope)) {
            Ok(Ok(plan)) => {
                let warnings = side_effects(&host.node.hostname, &now.layout, &plan.steps);
                warnings.into_iter().for_each(|it| cx.warn(it));
                return plan.edit_kind();
            }

            Ok(Err(why @ Refusal::AddressesLost(_))) if !cx.is_applying() => {
                cx.warn(refusal(why).note("The apply fails unless this plan removes them first."));
            }
            // The other errors are mostly about parents that this very plan makes or frees.
            _ => {}
        }
        Some(EditKind::NeedsWindow)
    }
}

pub(super) fn no_parent() -> Diagnostic {
    let detail = "Name the interface that the new bridge is to be made on.";
    blame(Diagnostic::error("A bridge needs a parent", detail), "parent")
}

/// Asks for a NIC for each MAC that no interface has, under the first free names from `eth0` on.
pub fn new_nics(now: &Layout, macs: &[String], link_connected: Option<bool>) -> Wanted {
    let mut seen = BTreeSet::from_iter(now.interfaces.iter().map(|one| &one.mac));
    let missing = macs.iter().filter(|mac| seen.insert(mac)).zip(now.free_names("eth"));
    let nics = missing.enumerate().map(|(index, (mac, name))| {
        let fields = network::Fields {
            name: Some(name),
            mac: Some(mac.clone()),
            link_connected,
            ..Default::default()
        };
        WantedInterface {
            fields,
            ..WantedInterface::new(Handle::New(index), InterfaceKind::Physical)
        }
    });
    Wanted { interfaces: nics.collect(), site: Site::default() }
}
