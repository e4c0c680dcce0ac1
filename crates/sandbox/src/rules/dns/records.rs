//! Records other than A and AAAA (`dnsresourcerecords/`).

use super::{read_place, resources};
use crate::rules::prelude::*;
use crate::rules::store::dns;

const TYPES: [&str; 6] = ["CNAME", "MX", "NS", "SRV", "SSHFP", "TXT"];

pub fn list(call: &mut Call) -> Result<Vec<DnsRecord>> {
    let (resources, rrtype) = (resources::matching(call)?, call.query.text("rrtype"));
    let records = resources.iter().flat_map(|r| call.world.dns_records.with(Key::Parent(r.id)));
    Ok(records.filter(|record| rrtype.is_none_or(|t| t == record.rrtype)).cloned().collect())
}

pub fn read(call: &mut Call) -> Result<DnsRecord> {
    found(call.world.dns_records.by_id(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<DnsRecord> {
    call.require_admin_for_endpoint()?;
    if let Some(key) = ["rrtype", "rrdata"].into_iter().find(|key| !call.form.has(key)) {
        return Err(Error::bad_request(format!("{key} must be provided.")));
    }
    let rrtype = call.form.text("rrtype").unwrap_or_default();
    let (Some(name), Some(domain)) = read_place(call.world, call.form, rrtype)? else {
        return Err(Error::bad_request("Either name and domain (or fqdn) must be specified"));
    };
    if name.is_empty() {
        return Err(Error::field("name", REQUIRED));
    }
    let resource = dns::find_or_add(call.world, &name, domain).id;
    let id = call.world.dns_records.next_id();
    save(call, DnsRecord { id, resource, ..DnsRecord::default() })
}

/// The name and domain of a record cannot be changed, and are ignored.
pub fn update(call: &mut Call) -> Result<DnsRecord> {
    let record = read(call)?;
    call.require_admin_for_object()?;
    save(call, record)
}

fn save(call: &mut Call, mut record: DnsRecord) -> Result<DnsRecord> {
    let world = &mut *call.world;
    let mut form = Form::new(call.form);
    form.require_or_keep(&["rrtype", "rrdata"], false);
    let rrtype = form.parse("rrtype", |text| {
        let known = TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(text));
        known.ok_or_else(|| format!("{} is not one of {}.", text.to_uppercase(), TYPES.join(" ")))
    });
    record.rrtype = rrtype.map_or(record.rrtype, Into::into);
    call.form.assign("rrdata", &mut record.rrdata);
    form.assign_number("ttl", 0..=INT_MAX, &mut record.ttl);
    form.check()?;
    if let Some(fault) = data_error(&record) {
        return Err(Error::form(fault));
    }

    let siblings =
        || world.dns_records.with(Key::Parent(record.resource)).filter(|r| r.id != record.id);
    let has_addresses = !found(world.dns_resources.get(record.resource))?.addresses.is_empty();
    let (is_cname, beside_cname) =
        (record.rrtype == "CNAME", siblings().any(|r| r.rrtype == "CNAME"));
    if is_cname && beside_cname {
        return Err(Error::form("Only one CNAME can be associated with a name."));
    }
    if beside_cname || (is_cname && (has_addresses || siblings().next().is_some())) {
        return Err(Error::form("CNAME records for a name cannot coexist with non-CNAME records."));
    }
    // If a new record's TTL differs from that of the others of its type, MAAS logs both as numbers.
    // That crashes if one is unset.
    let is_new = world.dns_records.get(record.id).is_none();
    let trips = |other: &DnsRecord| {
        other.rrtype == record.rrtype && other.ttl.is_some() != record.ttl.is_some()
    };
    if is_new && siblings().any(trips) {
        return Err(Error::crash("%d format: a real number is required, not NoneType"));
    }
    Ok(world.dns_records.put(record))
}

fn data_error(record: &DnsRecord) -> Option<&'static str> {
    let words: Vec<&str> = record.rrdata.split_whitespace().collect();
    // Whether the data is that many 16-bit numbers, and then a name.
    let is_shaped = |numbers: usize| {
        words.split_last().is_some_and(|(name, rest)| {
            rest.len() == numbers
                && rest.iter().all(|word| word.parse::<u16>().is_ok())
                && is_word(name, "-.")
        })
    };
    let (numbers, fault) = match record.rrtype.as_str() {
        "CNAME" => (0, "Invalid CNAME: Should be '<server>'."),
        "MX" => {
            (1, "Invalid MX: Should be '<preference> <server>'. Range for preference is 0-65535.")
        }
        "SSHFP" => (2, "Invalid SSHFP: Should be '<algorithm> <fptype> <fingerprint>'."),
        "SRV" => (
            3,
            "Invalid SRV: Should be '<priority> <weight> <port> <server>'. \
             Range for priority, weight, and port are 0-65536.",
        ),
        _ => return None,
    };
    (!is_shaped(numbers)).then_some(fault)
}

/// Also deletes the DNS resource, if it has no other record and no address.
pub fn delete(call: &mut Call) -> Result<()> {
    let record = read(call)?;
    call.require_admin_for_object()?;
    let world = &mut *call.world;
    world.dns_records.remove(record.id);
    let resource = found(world.dns_resources.get(record.resource))?;
    let has_records = world.dns_records.with(Key::Parent(resource.id)).next().is_some();
    if resource.addresses.is_empty() && !has_records {
        world.dns_resources.remove(resource.id);
    }
    Ok(())
}
