//! What the data of a record other than A and AAAA means.
//!
//! MAAS copies the data into the zone file unchanged, where a name without a final dot is relative,
//! a space ends a string and a semicolon starts a comment. So what is meant is written out in that
//! syntax, and what MAAS holds is compared by what BIND makes of it.

use std::net::IpAddr;

use super::text::Strings;
use crate::prelude::*;
use crate::shared::dns::name::{self, DnsName, Place};
use plugin::model::Spelling;

pub enum Rdata {
    Text(Strings),
    /// CNAME, MX, NS and SRV. The name is in full, and empty for the root.
    Target {
        numbers: Vec<u16>,
        name: String,
    },
    /// SSHFP, in its one spelling.
    Fingerprint(String),
}

/// The numbers, and the target as it is written.
fn split_target<'a>(r#type: &str, data: &'a str) -> Result<(Vec<u16>, &'a str), String> {
    let (count, form) = match r#type {
        "MX" => (1, "a preference and a name, such as \"10 mail.lab.example\""),
        "SRV" => {
            (3, "a priority, a weight, a port and a name, such as \"0 5 389 ldap.lab.example\"")
        }
        _ => (0, "a name, such as \"www.lab.example\""),
    };
    let invalid = || format!("Invalid {type} data {data:?}: expected {form}.");
    let mut words = Vec::from_iter(data.split_whitespace());
    let target = words.pop().filter(|_| words.len() == count).ok_or_else(invalid)?;
    let numbers = words.iter().map(|word| word.parse().map_err(|_| invalid()));
    Ok((numbers.collect::<Result<_, _>>()?, target))
}

fn fingerprint(data: &str) -> Result<String, String> {
    let mut words = data.split_whitespace();
    let mut number = || words.next()?.parse::<u8>().ok();
    let (numbers, digits) = (number().zip(number()), String::from_iter(words));
    let is_hex = digits.len() % 2 == 0 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    match (numbers.filter(|_| is_hex), digits.len()) {
        (None, _) | (_, 0) => Err(format!(
            "Invalid SSHFP data {data:?}: expected an algorithm, a fingerprint type and the \
             fingerprint in hexadecimal, as `ssh-keygen -r` prints them."
        )),
        (Some((_, kind @ (1 | 2))), length) if length != if kind == 1 { 40 } else { 64 } => {
            Err(format!(
                "An SSHFP fingerprint has 40 digits for type 1 and 64 for type 2, not {length}. \
                 BIND would reject the whole zone."
            ))
        }
        (Some((algorithm, kind)), _) => {
            Ok(format!("{algorithm} {kind} {}", digits.to_ascii_lowercase()))
        }
    }
}

/// Checks configured data, of which MAAS itself checks too little to keep a zone loadable.
pub fn check(r#type: &str, data: &str) -> Result<(), String> {
    match r#type {
        "TXT" => Strings::meant(data).map(drop),
        "SSHFP" => fingerprint(data).map(drop),
        _ => match split_target(r#type, data)?.1 {
            "." => Ok(()),
            target if target.trim_end_matches('.').parse::<IpAddr>().is_ok() => Err(format!(
                "A {type} record points at a name, and {target} is an address. Give the address a \
                 name with an A or AAAA record."
            )),
            target => DnsName::canonical(target).map(drop),
        },
    }
}

/// Whether a target with dots, but no final one, is short for a name that MAAS has below `domain`.
async fn is_short(cx: &Context, target: &str, domain: &str) -> Result<bool> {
    let domains = cx.network().domains().await?;
    if domains.iter().any(|domain| Place::within(target, domain).is_some()) {
        return Ok(false);
    }
    let place = Place::of(cx, &name::join(target, domain)).await?;
    Ok(!place.domain.name.eq_ignore_ascii_case(domain) || place.find(cx).await?.is_some())
}

impl Rdata {
    /// Reads `data` as a zone file for `domain` would.
    fn in_zone(r#type: &str, data: &str, domain: &str) -> Option<Self> {
        match r#type {
            "TXT" => Strings::served(data).map(Self::Text),
            "SSHFP" => fingerprint(data).ok().map(Self::Fingerprint),
            _ => {
                let (numbers, target) = split_target(r#type, data).ok()?;
                let full = target.strip_suffix('.').map(str::to_owned);
                let name = full.unwrap_or_else(|| name::join(target, domain)).to_ascii_lowercase();
                Some(Self::Target { numbers, name })
            }
        }
    }

    /// What BIND serves for the `rrdata` that MAAS holds at `place`. `None` if it cannot load it.
    pub fn served(r#type: &str, rrdata: &str, place: &Place) -> Option<Self> {
        Self::in_zone(r#type, rrdata, &place.domain.name)
    }

    /// What the `data` of a record in `domain` asks for. `None` if it is not valid.
    pub async fn meant(
        cx: &Context,
        r#type: &str,
        data: &str,
        domain: &str,
    ) -> Result<Option<Self>> {
        if r#type == "TXT" {
            return Ok(Strings::meant(data).ok().map(Self::Text));
        }
        if r#type != "SSHFP"
            && let Ok((numbers, target)) = split_target(r#type, data)
            && target.contains('.')
            && !target.ends_with('.')
            && !is_short(cx, &target.to_ascii_lowercase(), domain).await?
        {
            return Ok(Some(Self::Target { numbers, name: target.to_ascii_lowercase() }));
        }
        Ok(Self::in_zone(r#type, data, domain))
    }

    pub fn is_met_by(&self, served: &Self) -> bool {
        match (self, served) {
            (Self::Text(meant), Self::Text(served)) => meant.is_met_by(served),
            _ => self.write() == served.write(),
        }
    }

    /// The spelling that means the same in a configuration and in any zone.
    pub fn write(&self) -> String {
        match self {
            Self::Text(strings) => strings.write(),
            Self::Fingerprint(text) => text.clone(),
            Self::Target { numbers, name } => {
                let words = numbers.iter().map(u16::to_string).chain([format!("{name}.")]);
                Vec::from_iter(words).join(" ")
            }
        }
    }

    /// What to send for `data`, which means `self`. A target of one label stays short where that is
    /// right, so that it follows a rename of the domain.
    pub fn rrdata(&self, r#type: &str, data: &str, place: &Place) -> String {
        // MAAS refuses `@`, and copies a domain's NS records into the zone above it.
        let may_be_short = matches!(r#type, "CNAME" | "MX" | "SRV") && !data.contains(['.', '@']);
        let short = Vec::from_iter(data.split_whitespace()).join(" ");
        match Self::served(r#type, &short, place) {
            Some(served) if may_be_short && self.is_met_by(&served) => short,
            _ => self.write(),
        }
    }
}

/// The `data` to show for a record that MAAS keeps at `place` and that is configured in `domain`:
/// the `known` spelling, or else MAAS's, if it says what is served.
pub async fn show(
    cx: &Context,
    record: &api::DnsRecord,
    place: &Place,
    domain: &str,
    known: Option<&str>,
) -> Result<String> {
    let Some(served) = Rdata::served(&record.rrtype, &record.rrdata, place) else {
        return Ok(format!("{} (which BIND cannot load)", record.rrdata));
    };
    for data in known.into_iter().chain([record.rrdata.as_str()]) {
        let meant = Rdata::meant(cx, &record.rrtype, data, domain).await?;
        if meant.is_some_and(|meant| meant.is_met_by(&served)) {
            return Ok(data.to_owned());
        }
    }
    Ok(served.write())
}
