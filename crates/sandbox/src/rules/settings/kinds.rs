//! What each kind of setting accepts, and what it stores for it.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{COMMISSIONING_SERIES, DEFAULT_OS};
use crate::rules::images::{self, catalogue};
use crate::rules::prelude::*;

#[derive(Clone, Copy)]
pub enum Kind {
    Flag,
    Text,
    /// Text that cannot be empty.
    Name,
    /// Text of at most this length.
    Short(usize),
    Number(i64, i64),
    /// With the one port of MAAS's own that it may be.
    Port(Option<i64>),
    Url,
    Addresses,
    Hosts,
    Networks,
    InternalDomain,
    Syslog,
    BmcKey,
    Interval,
    /// The API has no way to send a list, so it can only be emptied.
    List,
    /// Choices that cannot be left empty.
    Required(&'static [&'static str]),
    /// Choices that a refusal lists.
    Listed(&'static [&'static str]),
    /// Choices, and the words in which a refusal gives them.
    Described(&'static [&'static str], &'static str),
    Osystem,
    Release,
    CommissioningRelease,
    Kernel,
}

impl Kind {
    pub fn clean(self, world: &World, name: &str, text: &str) -> Result<Value, String> {
        if text.is_empty() {
            return self.empty();
        }
        let unless =
            |is_valid: bool, fault: String| if is_valid { Ok(text.into()) } else { Err(fault) };
        let among = |what: &str, choices: &[&str]| {
            unless(choices.contains(&text), not_listed(what, text, choices))
        };
        let imported = |what: &str, choices: Vec<&str>| {
            among(what, if choices.is_empty() { &["---"] } else { &choices }).and_then(|_| {
                let fault =
                    "Unable to determine supported operating systems, due to missing boot images.";
                unless(!choices.is_empty(), fault.into())
            })
        };
        match self {
            Self::Flag => Ok((!text.eq_ignore_ascii_case("false")).into()),
            Self::Text | Self::Name => Ok(text.into()),
            Self::Short(length) => at_most(length, text).map(Into::into),
            Self::Number(min, max) => whole_number(text, min..=max).map(Into::into),
            Self::Port(own) => port(whole_number(text, i64::MIN..=i64::MAX)?, own),
            Self::Url => parse_url(text).map(Into::into),
            Self::Addresses => each(text, address),
            Self::Hosts => each(text, host),
            Self::Networks => each(text, network),
            Self::InternalDomain => {
                unless(is_domain(text), format!("Invalid domain name: {text}."))
            }
            Self::Syslog => Ok(with_syslog_port(text).into()),
            Self::BmcKey => bmc_key(text),
            Self::Interval => {
                let is_valid =
                    text.ends_with(char::is_alphabetic) && humantime::parse_duration(text).is_ok();
                unless(is_valid, "value is not a valid interval".into())
            }
            Self::List => Err("Enter a list of values.".into()),
            Self::Required(choices) => unless(choices.contains(&text), not_a_choice(text)),
            Self::Listed(choices) => among(name, choices),
            Self::Described(choices, words) => {
                unless(choices.contains(&text), format!("Valid choices are {words}"))
            }
            Self::Osystem => {
                let mut names: Vec<_> =
                    images::releases(world).into_iter().map(|(os, _)| os).collect();
                names.dedup();
                imported("osystem", names)
            }
            Self::Release => {
                imported("release", releases_of(world, super::text(world, DEFAULT_OS)))
            }
            Self::CommissioningRelease => imported(name, commissioning_releases(world)),
            Self::Kernel => {
                let series = super::text(world, COMMISSIONING_SERIES);
                let own =
                    images::ubuntu_releases(world).into_iter().filter(|(it, _)| *it == series);
                let kernels: Vec<_> =
                    own.flat_map(|(_, it)| [format!("ga-{it}"), format!("hwe-{it}")]).collect();
                among(
                    name,
                    &Vec::from_iter([""].into_iter().chain(kernels.iter().map(String::as_str))),
                )
            }
        }
    }

    /// What an empty value stores. It is never the default.
    fn empty(self) -> Result<Value, String> {
        match self {
            Self::Name | Self::Required(_) => Err(REQUIRED.into()),
            Self::Flag => Ok(false.into()),
            Self::Number(..) | Self::Port(_) | Self::Syslog => Ok(Value::Null),
            Self::List => Ok(json!([])),
            _ => Ok("".into()),
        }
    }
}

fn releases_of<'a>(world: &'a World, os: &str) -> Vec<&'a str> {
    images::releases(world).into_iter().filter(|(own, _)| *own == os).map(|(_, it)| it).collect()
}

/// The present release stays a choice without its image, as long as there is any Ubuntu.
fn commissioning_releases(world: &World) -> Vec<&str> {
    let mut releases = releases_of(world, "ubuntu");
    let present = super::text(world, COMMISSIONING_SERIES);
    if !releases.is_empty() && !releases.contains(&present) {
        releases.insert(0, present);
    }
    releases.retain(|release| catalogue::LONG_TERM.contains(release));
    releases
}

fn port(number: i64, own: Option<i64>) -> Result<Value, String> {
    let fault = match number {
        _ if own == Some(number) => return Ok(number.into()),
        1..=1023 => "is reserved for system services",
        5239..=5284 => "is reserved for MAAS services",
        1024..=65535 => return Ok(number.into()),
        _ => "is not between 0 - 65535",
    };
    Err(format!("Unable to change port number. Port number {fault}."))
}

/// Cleans the words between commas and spaces, and joins them with spaces.
fn each(text: &str, clean: fn(&str) -> Result<String, String>) -> Result<Value, String> {
    let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    Ok(words.map(clean).collect::<Result<Vec<_>, _>>()?.join(" ").into())
}

fn address(word: &str) -> Result<String, String> {
    word.parse::<IpAddr>().map(|_| word.into()).map_err(|_| {
        format!("Invalid IP address: {word}; provide a list of space-separated IP addresses")
    })
}

fn is_domain(text: &str) -> bool {
    text.len() <= 255 && text.split('.').all(|label| label_error(label).is_none())
}

fn host(word: &str) -> Result<String, String> {
    if word.contains(':') || word.chars().all(|c| c.is_ascii_digit() || c == '.') {
        let ip = word.parse::<IpAddr>().map(|ip| ip.to_string());
        return ip.map_err(|_| format!("Failed to detect a valid IP address from '{word}'."));
    }
    match word.split('.').find_map(label_error) {
        Some(fault) => Err(format!("Invalid hostname: {fault}")),
        None => Ok(word.into()),
    }
}

fn network(word: &str) -> Result<String, String> {
    if !word.contains('/') {
        return host(word);
    }
    word.parse::<IpNet>()
        .map(|it| it.trunc().to_string())
        .map_err(|_| format!("Invalid network: {word}."))
}

fn with_syslog_port(text: &str) -> String {
    if text.parse::<std::net::Ipv6Addr>().is_ok() {
        format!("[{text}]:514")
    } else if text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u32>().is_ok()) {
        text.into()
    } else {
        format!("{text}:514")
    }
}

fn bmc_key(text: &str) -> Result<Value, String> {
    let length = text.chars().count();
    let digits = text.strip_prefix("0x").filter(|digits| digits.len() == 40);
    if length == 20 || digits.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return Ok(text.into());
    }
    Err(format!(
        "Error: K_g must either be 20 characters in length, or 40 hexadecimal characters prefixed \
         with \"0x\" (current length is {length})."
    ))
}
