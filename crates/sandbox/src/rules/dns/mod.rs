//! Domains and the records in them.

pub mod domains;
pub mod records;
pub mod resources;

use super::prelude::*;

/// The name and domain that a request gives, either as such or as `fqdn`.
fn read_place(
    world: &World,
    params: &Params,
    rrtype: &str,
) -> Result<(Option<String>, Option<Id>)> {
    let (name, domain) = match (params.text("name"), params.text("domain"), params.text("fqdn")) {
        (None, None, Some(fqdn)) => split_fqdn(world, fqdn, rrtype)?,
        (name, domain, _) => (name, domain),
    };
    let domain = domain.map(|domain| found(world.domains.by_specifier(domain))).transpose()?;
    Ok((name.map(Into::into), domain.map(|domain| domain.id)))
}

/// MAAS splits after the first label, or for SRV after the third, whichever domains exist.
fn split_fqdn<'a>(
    world: &World,
    fqdn: &'a str,
    rrtype: &str,
) -> Result<(Option<&'a str>, Option<&'a str>)> {
    if world.domains.named(fqdn).is_some() {
        return Ok((Some("@"), Some(fqdn)));
    }
    let is_srv = rrtype.eq_ignore_ascii_case("SRV");
    if fqdn.starts_with('*') || fqdn.starts_with('_') != is_srv {
        return Err(Error::crash("cannot unpack non-iterable NoneType object"));
    }
    let dot = fqdn.match_indices('.').take(if is_srv { 3 } else { 1 }).last();
    let (name, domain) = dot.map_or((fqdn, ""), |(index, _)| fqdn.split_at(index));
    Ok((Some(name), Some(domain.trim_start_matches('.'))))
}

pub fn fqdn(world: &World, resource: &DnsResource) -> String {
    let domain = world.domain_name(resource.domain);
    if resource.name == "@" { domain.into() } else { format!("{}.{domain}", resource.name) }
}
