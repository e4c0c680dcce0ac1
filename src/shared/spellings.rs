//! Text that MAAS accepts in several spellings.

use std::net::IpAddr;

use ipnet::IpNet;

use plugin::model::{Spelled, Spelling};

pub type Mac = Spelled<MacAddress>;
pub type Ip = Spelled<IpAddress>;
pub type Cidr = Spelled<Network>;
pub type Text = Spelled<FreeText>;
pub type Lines = Spelled<SomeLines>;

/// The text, unless it is unset or empty.
pub fn filled(text: Option<&Text>) -> Option<String> {
    text.filter(|text| !text.is_empty()).map(Text::to_string)
}

/// Six bytes in either case, bare or separated by `:`, `-` or, in groups of two, `.`.
pub struct MacAddress;

impl Spelling for MacAddress {
    fn canonical(text: &str) -> Result<String, String> {
        maas::parse_mac(text)
            .ok_or_else(|| format!("{text:?} is not a MAC address, such as \"52:54:00:a0:00:01\"."))
    }
}

/// A sentence to add to the refusal of an address such as `192.0.2.021`, and otherwise nothing.
pub fn zeros_hint(text: &str) -> &'static str {
    let is_padded = |part: &str| part.starts_with('0') && part.len() > 1;
    let address = text.trim().split('/').next().unwrap_or_default();
    if address.contains('.') && address.split('.').any(is_padded) {
        " Remove the leading zeros, which some programs read as octal."
    } else {
        ""
    }
}

pub struct IpAddress;

impl Spelling for IpAddress {
    fn canonical(text: &str) -> Result<String, String> {
        let address = text.trim().parse::<IpAddr>();
        address
            .map(|ip| ip.to_string())
            .map_err(|_| format!("{text:?} is not an IP address.{}", zeros_hint(text)))
    }
}

/// Whether both texts are spellings of one IP address.
pub fn is_same_ip(left: &str, right: &str) -> bool {
    left.parse::<IpAddr>().is_ok_and(|left| right.parse() == Ok(left))
}

pub trait AsAddress {
    /// `None` for the empty text that clears an address.
    fn address(&self) -> Option<IpAddr>;
}

impl AsAddress for Ip {
    fn address(&self) -> Option<IpAddr> {
        self.parse().ok()
    }
}

/// A CIDR. Host bits are dropped, as MAAS drops them.
pub struct Network;

impl Spelling for Network {
    fn canonical(text: &str) -> Result<String, String> {
        maas::parse_cidr(text).map(|network| network.to_string()).ok_or_else(|| {
            format!("{text:?} is not a CIDR, such as \"192.0.2.0/24\".{}", zeros_hint(text))
        })
    }
}

pub trait AsNetwork {
    fn network(&self) -> Option<IpNet>;
}

impl AsNetwork for Cidr {
    fn network(&self) -> Option<IpNet> {
        self.parse().ok()
    }
}

/// A name, comment or description. MAAS's forms strip the white space around it.
pub struct FreeText;

impl Spelling for FreeText {
    fn canonical(text: &str) -> Result<String, String> {
        if text.contains('\0') {
            return Err("MAAS cannot store text with a NUL character.".to_owned());
        }
        Ok(text.trim().to_owned())
    }
}

/// The content of a file. MAAS stores it as it is, but for the line endings.
pub struct SomeLines;

impl Spelling for SomeLines {
    fn canonical(text: &str) -> Result<String, String> {
        if FreeText::canonical(text)?.is_empty() {
            return Err("Expected some text.".to_owned());
        }
        Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
    }
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, Ipv6Addr};

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn every_spelling_of_a_mac_is_one(bytes: [u8; 6], upper: bool, separator in "[:-]?") {
            let pairs = bytes.map(|byte| format!("{byte:02x}"));
            let text = pairs.join(&separator);
            let text = if upper { text.to_uppercase() } else { text };
            prop_assert_eq!(MacAddress::canonical(&text), Ok(pairs.join(":")));
        }

        #[test]
        fn an_ipv6_address_in_full_is_the_same(groups: [u16; 8]) {
            let full = groups.map(|group| format!("{group:04X}")).join(":");
            prop_assert_eq!(IpAddress::canonical(&full), Ok(Ipv6Addr::from(groups).to_string()));
        }

        #[test]
        fn host_bits_mean_nothing(bits: u32, length in 1..=32u32) {
            let network = Ipv4Addr::from(bits >> (32 - length) << (32 - length));
            let text = format!("{}/{length}", Ipv4Addr::from(bits));
            prop_assert_eq!(Network::canonical(&text), Ok(format!("{network}/{length}")));
        }

        #[test]
        fn a_canonical_spelling_stays(text in "[0-9a-fA-F:./ é-]{0,20}") {
            for canonical in [MacAddress::canonical, IpAddress::canonical, Network::canonical] {
                if let Ok(once) = canonical(&text) {
                    prop_assert_eq!(canonical(&once), Ok(once));
                }
            }
        }
    }

    #[test]
    fn refuses_what_is_not_a_cidr() {
        for text in ["192.0.2.0", "192.0.2.0/33", "192.0.2/24", "010.0.0.0/8", "::/129", ""] {
            assert!(Network::canonical(text).is_err(), "{text}");
        }
    }
}
