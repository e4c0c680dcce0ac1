//! The names that MAAS accepts for each kind of object, so that a bad one fails before any write.
//!
//! MAAS's forms strip the white space around a name.

use plugin::model::{Spelled, Spelling};

pub type Word = Spelled<OneWord>;
pub type Label = Spelled<AnyWords>;
pub type Title = Spelled<SomeWords>;
pub type SubnetName = Spelled<Subnet>;
pub type InterfaceName = Spelled<Interface>;
pub type DeviceName = Spelled<Device>;
pub type DomainName = Spelled<Domain>;

/// The stripped `text` if it is valid, or else that it is not `expected`.
fn checked(text: &str, expected: &str, is_valid: impl Fn(&str) -> bool) -> Result<String, String> {
    let name = text.trim();
    if is_valid(name) { Ok(name.to_owned()) } else { Err(format!("{text:?} is not {expected}.")) }
}

/// Whether it has only letters and digits of any script, `_`, `-` and the `others`.
fn is_made_of(name: &str, others: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-') || others.contains(c))
}

fn is_words(name: &str) -> bool {
    !name.starts_with('-') && is_made_of(name, " ")
}

const WORDS: &str =
    "a label of letters, digits, spaces, \"_\" and, after the first character, \"-\"";

/// What [`is_hostname`] accepts, for a message.
pub const HOSTNAME: &str = "a hostname: up to 63 letters, digits and inner hyphens";

/// Whether it is a hostname without a domain.
pub fn is_hostname(name: &str) -> bool {
    (1..=63).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        && name.trim_matches('-') == name
}

/// The name of a fabric, a space or a tag.
pub struct OneWord;

impl Spelling for OneWord {
    fn canonical(text: &str) -> Result<String, String> {
        let expected = "a name of letters, digits, \"_\" and \"-\"";
        checked(text, expected, |name| !name.is_empty() && is_made_of(name, ""))
    }
}

/// The name of a VLAN or a fabric's class type, which may be empty.
pub struct AnyWords;

impl Spelling for AnyWords {
    fn canonical(text: &str) -> Result<String, String> {
        checked(text, WORDS, is_words)
    }
}

/// The name of a zone or a resource pool.
pub struct SomeWords;

impl Spelling for SomeWords {
    fn canonical(text: &str) -> Result<String, String> {
        checked(text, WORDS, |name| !name.is_empty() && is_words(name))
    }
}

pub struct Subnet;

impl Spelling for Subnet {
    fn canonical(text: &str) -> Result<String, String> {
        let expected = "a label of letters, digits, spaces and \"_-.:/\"";
        checked(text, expected, |name| is_made_of(name, " .:/"))
    }
}

/// The length is checked at plan, not here: a long name that MAAS 3.4 once took must not stop a
/// destroy.
pub struct Interface;

impl Spelling for Interface {
    fn canonical(text: &str) -> Result<String, String> {
        let expected = "an interface name of letters, digits and \"_-.:\"";
        checked(text, expected, |name| is_made_of(name, ".:"))
    }
}

pub struct Device;

impl Spelling for Device {
    fn canonical(text: &str) -> Result<String, String> {
        checked(text, HOSTNAME, is_hostname)
    }
}

/// With or without the final dot, which MAAS drops.
pub struct Domain;

impl Spelling for Domain {
    fn canonical(text: &str) -> Result<String, String> {
        let name = text.trim();
        let name = name.strip_suffix('.').unwrap_or(name);
        if name.len() <= 255 && name.split('.').all(is_hostname) {
            return Ok(name.to_owned());
        }
        Err(format!(
            "{text:?} is not a domain: labels of up to 63 letters, digits and inner hyphens."
        ))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        /// The patterns are those of MAAS's validators, over a part of their alphabet.
        #[test]
        fn what_maas_accepts_is_accepted_as_it_is(
            title in "[a-zü0-9_]([ a-zü0-9_-]{0,9}[a-z-])?",
            subnet in "[.:a-zü0-9_/-]([.: a-z/-]{0,9}[a-z])?",
            interface in "[a-zü0-9_.:-]{1,20}",
            labels in prop::collection::vec("[a-zA-Z0-9]([-a-z0-9]{0,61}[a-z0-9])?", 1..4),
        ) {
            prop_assert_eq!(SomeWords::canonical(&title), Ok(title));
            prop_assert_eq!(Subnet::canonical(&subnet), Ok(subnet));
            prop_assert_eq!(Interface::canonical(&interface), Ok(interface));
            prop_assert_eq!(&Device::canonical(&labels[0]).unwrap(), &labels[0]);
            let domain = labels.join(".");
            prop_assert_eq!(&Domain::canonical(&domain).unwrap(), &domain);
            prop_assert_eq!(Domain::canonical(&format!("{domain}.")), Ok(domain));
        }
    }
}
