//! Recognises an object by what was sent to make it, and names it in messages.

use std::net::IpAddr;

use crate::parse_mac;

/// Names an object in a message.
pub(crate) fn label(kind: &str, name: &Option<impl std::fmt::Display>) -> String {
    name.as_ref().map_or_else(|| format!("a new {kind}"), |name| format!("{kind} {name}"))
}

/// Whether MAAS holds the text that was sent, which its forms trim. True if none was sent.
pub(crate) fn same_text(sent: &Option<String>, held: &str) -> bool {
    sent.as_ref().is_none_or(|sent| sent.trim() == held.trim())
}

/// Like [`same_text`], for a name that MAAS makes up if it is sent empty.
pub(crate) fn same_name(sent: &Option<String>, held: &str) -> bool {
    same_text(&sent.clone().filter(|name| !name.is_empty()), held)
}

/// Like [`same_text`], whatever the spelling of the address.
pub(crate) fn same_ip(sent: &Option<String>, held: &str) -> bool {
    let parse = |text: &str| text.trim().parse::<IpAddr>().ok();
    sent.as_ref().is_none_or(|sent| parse(sent).is_some_and(|sent| Some(sent) == parse(held)))
}

/// Like [`same_text`], whatever the spelling of the MAC.
pub(crate) fn same_mac(sent: &Option<String>, held: &str) -> bool {
    sent.as_ref().is_none_or(|sent| wire_mac(sent) == wire_mac(held))
}

/// A MAC in lower case with colons, the only form that filters match. Other text is kept.
pub(super) fn wire_mac(mac: &str) -> String {
    parse_mac(mac).unwrap_or_else(|| mac.to_owned())
}
