//! Lists the DNS records that people have made, and not those that MAAS keeps for its hosts.

use super::text::Strings;
use super::{DnsRecord, ObservedRecord, Stored};
use crate::prelude::*;

/// Lists the records that pass every filter. MAAS's own names for machines, devices and DHCP leases
/// are not listed.
#[derive(Model)]
pub struct Records {
    /// Only records in the domain with this name or id.
    domain: Option<String>,
    /// Only records of this type. `A/AAAA` gives all the addresses of a name as one record. Unset,
    /// that is how a name with addresses of both families is listed.
    #[tf(one_of = ["A", "AAAA", "A/AAAA", "CNAME", "MX", "NS", "SRV", "SSHFP", "TXT"])]
    r#type: Option<String>,
}

impl Records {
    /// The type under which the addresses of `name` are listed, if they are.
    fn address_type(&self, name: &api::DnsResource) -> Option<&str> {
        // MAAS makes a name for each DHCP lease, and changes it by itself.
        if name.ip_addresses.iter().any(|it| it.alloc_type == api::AllocType::Discovered) {
            return None;
        }
        let addresses = name.addresses();
        let has = |is_v6| addresses.iter().any(|it| it.contains(':') == is_v6);
        match (self.r#type.as_deref(), has(false), has(true)) {
            (_, false, false) => None,
            (Some("A/AAAA"), ..) | (None, true, true) => Some("A/AAAA"),
            (None | Some("A"), true, _) => Some("A"),
            (None | Some("AAAA"), _, true) => Some("AAAA"),
            _ => None,
        }
    }
}

impl Listed<Maas> for DnsRecord {
    type Filter = Records;

    async fn list(cx: &Context, filter: &Records) -> Result<Vec<(String, ObservedRecord)>> {
        let names = match &filter.domain {
            Some(domain) => {
                let domain = to::Domain::get(cx, domain).await.at(Records::DOMAIN)?;
                cx.maas().dns_resources().list_in(domain.id, None).await?
            }
            None => cx.dns().names().await?.to_vec(),
        };
        let mut records = Vec::new();
        for name in names {
            if let Some(r#type) = filter.address_type(&name) {
                records.push(Stored::Addresses(name.clone()).view(cx, r#type, None, None).await?);
            }
            for record in name.resource_records {
                let r#type = record.rrtype.clone();
                if filter.r#type.as_ref().is_none_or(|wanted| *wanted == r#type) {
                    let stored =
                        Stored::Other(api::DnsRecord { fqdn: name.fqdn.clone(), ..record });
                    records.push(stored.view(cx, &r#type, None, None).await?);
                }
            }
        }
        records.sort_by(|one, other| one.fqdn.cmp(&other.fqdn));
        Ok(records.into_iter().map(|it| (format!("{}:{}", it.r#type, it.fqdn), it)).collect())
    }

    /// Terraform would respace text that is JSON, so that is written as in a zone file.
    async fn generate(
        _: &Context,
        record: &ObservedRecord,
        config: &mut Generated<Self>,
    ) -> Result<()> {
        if record.r#type == "TXT"
            && record.data.trim_start().starts_with(['{', '['])
            && let Ok(strings) = Strings::meant(&record.data)
        {
            config.set(Self::DATA, strings.write());
        }
        Ok(())
    }
}
