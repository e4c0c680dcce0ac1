//! The addresses of a DNS name, which records of several types and reserved addresses share.

use std::collections::BTreeSet;

use super::name::Place;
use crate::prelude::*;

/// A change to the addresses of a name. The caller has claimed the name and the addresses.
pub struct Edit<'a> {
    /// Which of the name's addresses are the caller's.
    pub owns: &'a (dyn Fn(&str) -> bool + Sync),
    /// What takes their place.
    pub addresses: Vec<String>,
    pub ttl: Option<i64>,
    /// The addresses whose reservations go when the name drops them.
    pub frees: &'a BTreeSet<String>,
}

impl Edit<'_> {
    /// Creates the name, or adds to it.
    pub async fn put(self, cx: &Context, place: &Place) -> Result<api::DnsResource> {
        if let Some(name) = place.find(cx).await? {
            return self.apply(cx, name).await;
        }
        let params = api::DnsResourceParams {
            name: Some(place.name.clone()),
            domain: Some(place.domain.id),
            ip_addresses: Some(self.addresses),
            ttl: self.ttl,
        };
        let create = async { Ok(cx.maas().dns_resources().create(&params).await?) };
        if place.is_domain() { cx.dns().publishing(create).await } else { create.await }
    }

    /// Changes a name that exists. Sends nothing if it is as wanted.
    pub async fn apply(self, cx: &Context, name: api::DnsResource) -> Result<api::DnsResource> {
        let held = BTreeSet::from_iter(name.addresses());
        let others = held.iter().filter(|address| !(self.owns)(address)).cloned();
        let wanted: BTreeSet<String> = others.chain(self.addresses).collect();
        let ttl = self.ttl.filter(|ttl| *ttl != name.address_ttl.unwrap_or_default());
        if wanted == held && ttl.is_none() {
            return Ok(name);
        }
        let ip_addresses = Some(Vec::from_iter(wanted));
        let params = api::DnsResourceParams { ip_addresses, ttl, ..Default::default() };
        let needs_publishing = ttl == Some(0) || Place::of(cx, &name.fqdn).await?.is_domain();
        let update = async { Ok(cx.dns().update_name(&name, &params, self.frees).await?) };
        if needs_publishing { cx.dns().publishing(update).await } else { update.await }
    }

    /// Deletes the name too if nothing is left of it, since its other records would go with it.
    pub async fn remove(self, cx: &Context, name: api::DnsResource) -> Result<()> {
        let name = self.apply(cx, name).await?;
        if name.addresses().is_empty() && name.resource_records.is_empty() {
            cx.maas().dns_resources().delete(name.id).await?;
        }
        Ok(())
    }
}
