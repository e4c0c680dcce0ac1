//! The servers that a domain forwards to. MAAS can add one, but neither show nor remove it.

use std::net::{IpAddr, SocketAddr};

use super::DnsDomain;
use crate::prelude::*;
use crate::shared::spellings::zeros_hint;
use plugin::model::{Attr as _, Spelled, Spelling};

const DNS_PORT: u16 = 53;

pub type Forwarder = Spelled<Server>;

/// An address, with or without a port.
pub struct Server;

impl Spelling for Server {
    fn canonical(text: &str) -> Result<String, String> {
        let bare = text.trim().parse::<IpAddr>().map(|ip| SocketAddr::new(ip, DNS_PORT));
        match bare.or_else(|_| text.trim().parse()) {
            Ok(server) if server.port() == DNS_PORT => Ok(server.ip().to_string()),
            Ok(server) if server.port() > 0 => Ok(server.to_string()),
            _ => Err(format!(
                "{text:?} is not an IP address, or one with a port such as \"192.0.2.53:5353\".{}",
                zeros_hint(text)
            )),
        }
    }
}

impl DnsDomain {
    pub(super) fn forwarders(&self) -> Vec<String> {
        self.forward_dns_servers.as_ref().map_or(Vec::new(), Set::plain)
    }
}

pub fn validate(config: &Draft<DnsDomain>) -> Result<()> {
    let has_some = config.items(DnsDomain::FORWARD_DNS_SERVERS).is_some_and(|it| !it.is_empty());
    if has_some && config.get(DnsDomain::AUTHORITATIVE) == Some(true) {
        let detail = "MAAS either answers for a domain or forwards it. Remove `authoritative`.";
        let error = Diagnostic::error("An authoritative domain has no forwarders", detail);
        return Err(error.at(DnsDomain::FORWARD_DNS_SERVERS));
    }
    Ok(())
}

/// Replaces a domain that is to lose a forwarder, which an authoritative one has none of.
pub fn plan(cx: &Context, plan: &mut Plan<DnsDomain>) -> Result<()> {
    let held = plan.prior.as_ref().map(DnsDomain::forwarders).unwrap_or_default();
    let (key, wanted) = match plan.config.get(DnsDomain::FORWARD_DNS_SERVERS) {
        Some(wanted) if plan.has(DnsDomain::FORWARD_DNS_SERVERS) => {
            (DnsDomain::FORWARD_DNS_SERVERS.name(), wanted.plain())
        }
        _ if plan.has(DnsDomain::AUTHORITATIVE)
            && plan.config.get(DnsDomain::AUTHORITATIVE) == Some(true) =>
        {
            (DnsDomain::AUTHORITATIVE.name(), Vec::new())
        }
        _ => return Ok(()),
    };
    let Some(dropped) = held.iter().find(|it| !wanted.contains(it)) else { return Ok(()) };
    let key = plugin::model::Key::<DnsDomain, ()>::new(key);
    if !cx.own_relation().is_owned() {
        let detail = format!(
            "MAAS removes the forwarder {dropped} only with its domain, and this one cannot be deleted."
        );
        return Err(Diagnostic::error("MAAS cannot remove a forwarder", detail).at(key));
    }
    plan.replace(key);
    Ok(())
}
