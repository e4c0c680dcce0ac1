mod data;
mod listing;
mod plan;
mod rdata;
mod stored;
mod text;

use crate::prelude::*;
use crate::shared::dns::addresses::Edit;
use crate::shared::dns::name::{self, Name, Place};
use crate::shared::dns::{checks, ledger};
use data::Data;
use fleet::AddressFamily;
use rdata::Rdata;
use stored::Stored;

/// A DNS record in one of MAAS's domains.
///
/// An address may also be that of a static link or of a `maas_instance`, whichever comes first, and
/// the record outlives the link. An address that nothing else holds is reserved for as long as a
/// record has it. Records of other types under the same name are left alone.
///
/// MAAS keeps addresses only one label below a domain: `web.apps.lab.example` needs the domain
/// `apps.lab.example`. Make a wildcard a CNAME: one with an address in a subnet that has reverse DNS
/// is refused, since BIND would reject that subnet's whole reverse zone.
///
/// The target of a CNAME, MX, NS or SRV record is a full name, with or without the final dot. One
/// label, such as `mail`, is in the record's domain, and `@` is that domain. So is a longer name
/// that MAAS has below that domain, such as `web.apps`.
///
/// Before 3.7, MAAS passes only address records on to BIND. After any other change the provider has it
/// reload its zones, by an empty update of the first domain and a name `tf-reload-…` that it makes and
/// deletes. That takes about four seconds, and a region that stays busy for longer can miss it.
/// From 3.7 on, MAAS writes its zones once a minute.
///
/// TXT data is served as it stands, with any spaces, quotes, semicolons and backslashes, and is split
/// into strings of 255 bytes. Data that is all quoted strings, such as `"a" "b"`, or one word with
/// escaped separators, such as `a\;b`, is read as in a zone file.
#[derive(Resource)]
#[tf(name = "dns_record", subcategory = "DNS", reads = ObservedRecord, parts(data))]
pub struct DnsRecord {
    /// For addresses the id of the name, and otherwise that of the record.
    #[tf(identity)]
    id: Computed<Id<u64>>,
    /// `A/AAAA` stands for all addresses of the name, `A` and `AAAA` for one family each.
    #[tf(replace, identity, key)]
    #[tf(one_of = ["A", "AAAA", "A/AAAA", "CNAME", "MX", "NS", "SRV", "SSHFP", "TXT"])]
    r#type: String,
    /// Addresses separated by spaces, or the record's fields, such as `10 mail.lab.example`.
    #[tf(update)]
    data: Data,
    /// Time to live in seconds. A name's `A` and `AAAA` records share one.
    #[tf(update, range = 1..=2_147_483_647, clearable)]
    ttl: Option<i64>,
    /// The full name. Another name replaces the record.
    #[tf(update, key, conflicts(name, domain))]
    fqdn: Option<Name>,
    /// The name within `domain`, or `@` for the domain itself. Another name replaces the record.
    #[tf(update, requires(domain), from = it.place.name)]
    name: Option<Name>,
    /// Name or id of the domain.
    #[tf(update, requires(name), from = to::Domain::of(&it.place.domain))]
    domain: Option<Ref<to::Domain>>,
}

pub struct ObservedRecord {
    /// That of a DNS name for addresses, and of a DNS record for every other type.
    id: u64,
    r#type: String,
    data: String,
    ttl: Option<i64>,
    fqdn: String,
    place: Place,
}

impl DnsRecord {
    async fn wanted_fqdn(&self, cx: &Context) -> Result<String> {
        match (&self.name, &self.domain, &self.fqdn) {
            (Some(name), Some(domain), _) => {
                let domain = to::Domain::get(cx, &domain.key()).await.at(Self::DOMAIN)?;
                Ok(name::join(name, &domain.name))
            }
            (.., Some(fqdn)) => Ok(fqdn.to_string()),
            _ => Err(unnamed()),
        }
    }

    async fn view(&self, cx: &Context, stored: Stored) -> Result<ObservedRecord> {
        stored.view(cx, &self.r#type, self.domain.as_ref(), Some(&self.data.0)).await
    }

    /// What `data` means for this record, whose name is `fqdn`.
    async fn meaning(&self, cx: &Context, fqdn: &str, data: &Data) -> Result<Option<Rdata>> {
        let place = Place::as_configured(cx, fqdn, self.domain.as_ref()).await?;
        Rdata::meant(cx, &self.r#type, &data.0, &place.domain.name).await
    }

    /// The data to send, so that what is meant is served.
    async fn rrdata(&self, cx: &Context, fqdn: &str) -> Result<String> {
        let meant = self.meaning(cx, fqdn, &self.data).await?;
        let meant = meant.ok_or_else(|| Diagnostic::bug("validated DNS data cannot be read"))?;
        Ok(meant.rrdata(&self.r#type, &self.data.0, &Place::of(cx, fqdn).await?))
    }

    async fn is_served_by(&self, cx: &Context, record: &api::DnsRecord) -> Result<bool> {
        let place = Place::of(cx, &record.fqdn).await?;
        let meant = self.meaning(cx, &record.fqdn, &self.data).await?;
        let served = Rdata::served(&record.rrtype, &record.rrdata, &place);
        Ok(meant.zip(served).is_some_and(|(meant, served)| meant.is_met_by(&served)))
    }

    /// Points an error at the argument that names the record.
    fn blame_name(&self, error: Diagnostic) -> Diagnostic {
        error.at(self.name.as_ref().map_or(Self::FQDN, |_| Self::NAME))
    }

    fn addresses(&self) -> Vec<String> {
        AddressFamily::of(&self.r#type).map(|_| self.data.addresses()).unwrap_or_default()
    }
}

fn unnamed() -> Diagnostic {
    Diagnostic::error("The record has no name", "Set either `fqdn`, or `name` and `domain`.")
}

impl Lifecycle<Maas> for DnsRecord {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if !config.is_set(Self::FQDN) && !config.is_set(Self::NAME) {
            return Err(unnamed());
        }
        let Some(r#type) = config.get(Self::TYPE) else { return Ok(()) };
        for key in [Self::FQDN, Self::NAME] {
            config.get(key).map_or(Ok(()), |name| checks::check_name(&r#type, &name).at(key))?;
        }
        let Some(data) = config.get(Self::DATA) else { return Ok(()) };
        data.check_for(&r#type).map_err(|why| Diagnostic::error("Invalid data", why).at(Self::DATA))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan::plan(cx, plan).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<ObservedRecord>>> {
        let listed = Stored::list(cx, &want.r#type, &want.wanted_fqdn(cx).await?).await;
        for stored in listed.at(Self::FQDN)? {
            let is_it = match &stored {
                Stored::Other(record) if want.r#type != "CNAME" => {
                    record.rrdata == want.data.0 || want.is_served_by(cx, record).await?
                }
                _ => true,
            };
            if is_it {
                return Ok(Some(Existing::Conflict(want.view(cx, stored).await?)));
            }
        }
        Ok(None)
    }

    async fn create(cx: &Context, want: &Self) -> Result<ObservedRecord> {
        let (fqdn, addresses) = (want.wanted_fqdn(cx).await?, want.addresses());
        cx.need(ledger::things_of(&fqdn, &addresses)).await?;
        let _claim = cx.dns().claim_addresses(&addresses, Some(&fqdn)).await?;
        let stored = if addresses.is_empty() {
            let place = Place::of(cx, &fqdn).await?;
            checks::check_name(&want.r#type, &place.name).map_err(|it| want.blame_name(it))?;
            if want.r#type == "CNAME" {
                checks::check_alias(cx, &fqdn, &place).await.map_err(|it| want.blame_name(it))?;
            }
            let Place { name, domain } = place;
            let params = api::DnsRecordParams {
                name: Some(name),
                domain: Some(domain.id),
                r#type: Some(want.r#type.clone()),
                data: Some(want.rrdata(cx, &fqdn).await?),
                ttl: want.ttl,
            };
            let create = async {
                let record = cx.maas().dns_records().create(&params).await.at(Self::DATA)?;
                Self::checkpoint(
                    cx,
                    &want.view(&cx.finishing(), Stored::Other(record.clone())).await?,
                );
                Ok::<_, Diagnostic>(record)
            };
            Stored::Other(cx.dns().publishing(create).await?)
        } else {
            let place = Place::for_addresses(cx, &fqdn).await;
            let place = place.map_err(|error| want.blame_name(error))?;
            checks::guard_wildcard(cx, &fqdn, &addresses).await.at(Self::DATA)?;
            ledger::enter(cx, &fqdn, &addresses).await?;
            let edit =
                Edit { owns: &|_| false, addresses, ttl: want.ttl, frees: &Default::default() };
            Stored::Addresses(edit.put(cx, &place).await?)
        };
        want.view(&cx.finishing(), stored).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<ObservedRecord>> {
        match Stored::refresh(cx, &prior.r#type, prior.id.get()?).await? {
            Some(stored) => prior.view(cx, stored).await.map(Some),
            None => Ok(None),
        }
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<ObservedRecord> {
        let Change { prior, want, .. } = change;
        let (old, addresses) = (prior.addresses(), want.addresses());
        let dropped = Vec::from_iter(old.iter().filter(|it| !addresses.contains(it)).cloned());
        let free = ledger::give_up(cx, &dropped).await?;
        let _claim = cx
            .dns()
            .claim_addresses(&[&old[..], &addresses].concat(), prior.fqdn.as_deref())
            .await?;
        let stored = match still_there(Stored::find(cx, &prior.r#type, prior.id.get()?).await?)? {
            Stored::Other(record)
                if change.has(Self::TTL) || !want.is_served_by(cx, &record).await? =>
            {
                let data = Some(want.rrdata(cx, &record.fqdn).await?);
                let params = api::DnsRecordParams { data, ttl: want.ttl, ..Default::default() };
                let update = async {
                    cx.maas().dns_records().update(record.id, &params).await.at(Self::DATA)
                };
                Stored::Other(cx.dns().publishing_update(update).await?)
            }
            Stored::Other(record) => Stored::Other(record),
            Stored::Addresses(name) => {
                let mut new = addresses.clone();
                new.retain(|address| !name.addresses().contains(address));
                checks::guard_wildcard(cx, &name.fqdn, &new).await.at(Self::DATA)?;
                ledger::enter(cx, &name.fqdn, &new).await?;
                let owns =
                    &|it: &str| AddressFamily::of(&want.r#type).is_some_and(|own| own.has(it));
                let frees = &ledger::to_free(cx, &free).await?;
                let name = Edit { owns, addresses, ttl: want.ttl, frees }.apply(cx, name).await?;
                ledger::record_unfreed(cx, frees).await?;
                ledger::things_of(&name.fqdn, &dropped).iter().for_each(|thing| cx.forget(thing));
                Stored::Addresses(name)
            }
        };
        want.view(&cx.finishing(), stored).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        if !prior.addresses().is_empty() {
            cx.wait_for_company().await;
        }
        let _claim = cx.dns().claim_addresses(&prior.addresses(), prior.fqdn.as_deref()).await?;
        let Some(family) = AddressFamily::of(&prior.r#type) else {
            let delete = async { Ok(cx.maas().dns_records().delete(id.into()).await?) };
            return cx.dns().publishing(delete).await;
        };
        let Some(name) = cx.maas().dns_resources().find(id.into()).await? else { return Ok(()) };
        let (fqdn, mut held) = (name.fqdn.clone(), name.addresses());
        held.retain(|it| family.has(it));
        let free = cx.give_up(held.iter().map(|it| things::named_address(&fqdn, it))).await?;
        held.retain(|it| free.contains(&things::named_address(&fqdn, it)));
        let owns = &|it: &str| held.iter().any(|own| own == it);
        let frees = &ledger::to_free(cx, &ledger::give_up(cx, &held).await?).await?;
        Edit { owns, addresses: Vec::new(), ttl: None, frees }.remove(cx, name).await?;
        ledger::record_unfreed(cx, frees).await
    }

    /// Another resource has the record now, and may have given it other addresses.
    async fn leave(cx: &Context, _: &Self) -> Result<()> {
        let reserved = Vec::from_iter(cx.owned(&things::reservation("")));
        let _claim = cx.dns().claim_addresses(&reserved, None).await?;
        cx.dns().free_reservations(&reserved).await?;
        ledger::record_unfreed(cx, &reserved).await
    }

    fn needs(&self) -> Vec<String> {
        ledger::things_of(self.fqdn.as_deref().unwrap_or_default(), &self.addresses())
    }

    async fn import(cx: &Context, id: &str) -> Result<ObservedRecord> {
        let forms = "TYPE:ID or TYPE:FQDN, such as \"A/AAAA:www.lab.example\"";
        let (r#type, reference) = id.split_once(':').ok_or_else(|| bad_import_id(id, forms))?;
        let r#type = &r#type.to_ascii_uppercase();
        let mut found = match reference.parse() {
            Ok(id) => Vec::from_iter(Stored::find(cx, r#type, id).await?),
            Err(_) => Stored::list(cx, r#type, reference.trim_end_matches('.')).await?,
        };
        found.retain(|it| !matches!(it, Stored::Other(record) if record.rrtype != *r#type));
        let mut records = Vec::new();
        for stored in found {
            records.push(stored.view(cx, r#type, None, None).await?);
        }
        if records.len() > 1 {
            let each = records.iter().map(|it| format!("\n  {type}:{}  {}", it.id, it.data));
            let detail = format!("Import one of these by its id:\n{}", each.collect::<String>());
            return Err(Diagnostic::error(format!("{reference} has several records"), detail));
        }
        records.pop().ok_or_else(|| {
            let detail = format!("MAAS has no {type} record {reference:?}. Expected {forms}.");
            Diagnostic::error("Unknown DNS record", detail)
        })
    }
}
