//! Finds a record in MAAS, and shows it as the resource does.

use super::{ObservedRecord, rdata};
use crate::prelude::*;
use crate::shared::dns::name::Place;
use fleet::AddressFamily;

/// The two kinds of object that MAAS keeps records in.
pub enum Stored {
    Addresses(api::DnsResource),
    Other(api::DnsRecord),
}

impl Stored {
    pub async fn find(cx: &Context, r#type: &str, id: u64) -> Result<Option<Self>> {
        Ok(match AddressFamily::of(r#type) {
            Some(_) => cx.maas().dns_resources().find(id.into()).await?.map(Self::Addresses),
            None => cx.maas().dns_records().find(id.into()).await?.map(Self::Other),
        })
    }

    /// Like [`find`](Self::find), but many records come out of one list.
    pub async fn refresh(cx: &Context, r#type: &str, id: u64) -> Result<Option<Self>> {
        let size = cx.network().domains().await?.iter().map(|it| it.resource_record_count).sum();
        let names = cx.lists().for_many::<api::DnsResource>(size).await.unwrap_or_default();
        let listed = names.iter().find_map(|name| match AddressFamily::of(r#type) {
            Some(_) => (name.id.0 == id).then(|| Self::Addresses(name.clone())),
            None => name
                .resource_records
                .iter()
                .find(|it| it.id.0 == id)
                .map(|it| Self::under(name, it)),
        });
        if listed.is_some() { Ok(listed) } else { Self::find(cx, r#type, id).await }
    }

    /// A name's reply leaves the FQDN out of its records.
    fn under(name: &api::DnsResource, record: &api::DnsRecord) -> Self {
        Self::Other(api::DnsRecord { fqdn: name.fqdn.clone(), ..record.clone() })
    }

    /// The records of this type under a name.
    pub async fn list(cx: &Context, r#type: &str, fqdn: &str) -> Result<Vec<Self>> {
        let Some(name) = Place::of(cx, fqdn).await?.find(cx).await? else { return Ok(Vec::new()) };
        if let Some(family) = AddressFamily::of(r#type) {
            let has_any = name.addresses().iter().any(|address| family.has(address));
            return Ok(Vec::from_iter(has_any.then_some(Self::Addresses(name))));
        }
        let records = name.resource_records.iter().filter(|record| record.rrtype == r#type);
        Ok(records.map(|it| Self::under(&name, it)).collect())
    }

    /// MAAS gives only the FQDN, so it is split at the configured domain if it can be. `known` is
    /// a spelling of the data to keep, if that is what is served.
    pub async fn view(
        self,
        cx: &Context,
        r#type: &str,
        domain: Option<&Ref<to::Domain>>,
        known: Option<&str>,
    ) -> Result<ObservedRecord> {
        let fqdn = match &self {
            Self::Other(it) => it.fqdn.clone(),
            Self::Addresses(it) => it.fqdn.clone(),
        };
        let place = Place::as_configured(cx, &fqdn, domain).await?;
        let (id, r#type, data, ttl) = match self {
            Self::Other(it) => {
                let kept_at = Place::of(cx, &fqdn).await?;
                let data = rdata::show(cx, &it, &kept_at, &place.domain.name, known).await?;
                (it.id.into(), it.rrtype, data, it.ttl)
            }
            Self::Addresses(it) => {
                let mut addresses = it.addresses();
                addresses.retain(|address| {
                    AddressFamily::of(r#type).is_some_and(|own| own.has(address))
                });
                (it.id.into(), r#type.to_owned(), addresses.join(" "), it.address_ttl)
            }
        };
        Ok(ObservedRecord { id, r#type, data, ttl, fqdn, place })
    }
}
