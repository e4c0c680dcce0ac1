//! DNS names, and how MAAS splits one into a name and a domain.

use crate::prelude::*;
use plugin::model::{Spelled, Spelling};

pub type Name = Spelled<DnsName>;

/// Labels in any case, with or without the final dot, or `@`.
pub struct DnsName;

impl Spelling for DnsName {
    fn canonical(text: &str) -> Result<String, String> {
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |(index, label): (usize, &str)| {
            let is_plain = label.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
            (is_plain && (1..=63).contains(&label.len())) || (index, label) == (0, "*")
        };
        if name == "@" || (name.len() <= 253 && name.split('.').enumerate().all(is_label)) {
            return Ok(name);
        }
        Err(format!(
            "{text:?} is not a DNS name: labels of up to 63 letters, digits, `-` and `_`, of which \
             the first may be `*`."
        ))
    }
}

/// A name within one of MAAS's domains.
#[derive(Clone)]
pub struct Place {
    pub name: String,
    pub domain: api::Domain,
}

impl Place {
    pub fn within(fqdn: &str, domain: &api::Domain) -> Option<Self> {
        let fqdn = fqdn.to_ascii_lowercase();
        let name = match fqdn.strip_suffix(&domain.name.to_ascii_lowercase())? {
            "" => "@",
            rest => rest.strip_suffix('.')?,
        };
        Some(Self { name: name.to_owned(), domain: domain.clone() })
    }

    /// In the closest domain, since that is the zone that answers for the name.
    pub async fn of(cx: &Context, fqdn: &str) -> Result<Self> {
        let domains = cx.network().domains().await?;
        let places = domains.iter().filter_map(|domain| Self::within(fqdn, domain));
        places.max_by_key(|place| place.domain.name.len()).ok_or_else(|| {
            let detail = format!(
                "{fqdn} is in none of MAAS's domains. If this configuration creates the domain, \
                 build the name from that resource, so that Terraform creates it first."
            );
            Diagnostic::error("Unknown domain", detail)
        })
    }

    /// Split at `domain` if the name is below it, and otherwise like [`of`](Self::of).
    pub async fn as_configured(
        cx: &Context,
        fqdn: &str,
        domain: Option<&Ref<to::Domain>>,
    ) -> Result<Self> {
        let domain = match domain {
            Some(domain) => cx.lists().named(&domain.key()).await?,
            None => None,
        };
        match domain.and_then(|domain| Self::within(fqdn, &domain)) {
            Some(place) => Ok(place),
            None => Self::of(cx, fqdn).await,
        }
    }

    /// Like [`of`](Self::of), for a name with addresses, which MAAS allows one label only.
    pub async fn for_addresses(cx: &Context, fqdn: &str) -> Result<Self> {
        let place = Self::of(cx, fqdn).await?;
        let Some((_, rest)) = place.name.split_once('.') else { return Ok(place) };
        let detail = format!(
            "MAAS keeps addresses only one label below a domain, so {fqdn} needs the domain \
             {rest}.{}. Add a `maas_dns_domain` for it, and make this resource depend on that.",
            place.domain.name
        );
        Err(Diagnostic::error("The name needs a domain of its own", detail))
    }

    /// Whether this is the domain's own name.
    pub fn is_domain(&self) -> bool {
        self.name == "@"
    }

    /// The name, if MAAS has it.
    pub async fn find(&self, cx: &Context) -> Result<Option<api::DnsResource>> {
        Ok(cx.maas().dns_resources().list_in(self.domain.id, Some(&self.name)).await?.pop())
    }
}

pub fn join(name: &str, domain: &str) -> String {
    let domain = domain.trim_end_matches('.').to_ascii_lowercase();
    if name == "@" { domain } else { format!("{name}.{domain}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_split_only_at_a_dot() {
        let domain = api::Domain { name: "Lab.test".into(), ..Default::default() };
        let name = |fqdn| Place::within(fqdn, &domain).map(|place| place.name);
        assert_eq!(name("lab.test").as_deref(), Some("@"));
        assert_eq!(name("*.Apps.lab.test").as_deref(), Some("*.apps"));
        assert_eq!(name("mylab.test"), None);
    }

    #[test]
    fn spellings() {
        assert_eq!(DnsName::canonical("_SIP._tcp.Lab.").as_deref(), Ok("_sip._tcp.lab"));
        for text in ["", "a..b", "a.*.b", "a b", "é", "@.a"] {
            assert!(DnsName::canonical(text).is_err(), "{text}");
        }
    }
}
