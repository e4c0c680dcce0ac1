//! MAC addresses and networks in the one spelling that MAAS shows.

use ipnet::IpNet;

/// A MAC in lower case with colons, from any usual spelling.
pub fn parse_mac(text: &str) -> Option<String> {
    let groups: Vec<&str> = text.trim().split([':', '-', '.']).collect();
    let digits = match groups.len() {
        6 if text.contains(':') && groups.iter().all(|group| matches!(group.len(), 1 | 2)) => {
            groups.iter().map(|group| format!("{group:0>2}")).collect()
        }
        count @ (1 | 3 | 6) if groups.iter().all(|group| group.len() == 12 / count) => {
            groups.concat()
        }
        _ => return None,
    };
    let pairs: Vec<_> = digits.as_bytes().chunks(2).map(String::from_utf8_lossy).collect();
    let is_hex = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hex.then(|| pairs.join(":").to_ascii_lowercase())
}

/// The network of a CIDR, without its host bits. std reads the address, since ipnet would take an
/// ambiguous `010` for ten.
pub fn parse_cidr(text: &str) -> Option<IpNet> {
    let (address, length) = text.trim().split_once('/')?;
    Some(IpNet::new(address.parse().ok()?, length.parse().ok()?).ok()?.trunc())
}

/// Whether a host is all digits and dots without being an IPv4 address, such as `192.0.2.021`.
pub fn is_malformed_ipv4(host: &str) -> bool {
    host.chars().all(|c| c.is_ascii_digit() || c == '.')
        && host.parse::<std::net::Ipv4Addr>().is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mac_is_read_in_any_spelling() {
        let spellings = [
            "52:54:00:A0:0b:01",
            "52-54-00-a0-0b-01",
            "5254.00a0.0b01",
            "525400A00B01",
            "52:54:0:a0:b:1",
        ];
        for text in spellings {
            assert_eq!(parse_mac(text).as_deref(), Some("52:54:00:a0:0b:01"), "{text}");
        }
        for text in ["", "osd001", "a-b-c-d-e-f", "52:54:00:a0:0b", "52:54:00:a0:0b:0g", "éééééé"]
        {
            assert_eq!(parse_mac(text), None, "{text}");
        }
    }
}
