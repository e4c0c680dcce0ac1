//! Converts between the BMC addresses of Metal3 and OpenShift, and MAAS's power settings.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use url::{Host, Url};

pub type Parameters = BTreeMap<String, String>;

const ADDRESS: &str = "power_address";
const NODE_ID: &str = "node_id";
const PRIVILEGE: &str = "privilege_level";
const PRIVILEGE_QUERY: &str = "?privilegelevel=";
const SYSTEMS: &str = "/redfish/v1/Systems";
const IPMI_PORT: u16 = 623;

/// Each IPMI privilege level, as Metal3 and as MAAS spell it.
const PRIVILEGES: [(&str, &str); 3] =
    [(USUAL_PRIVILEGE, "ADMIN"), ("OPERATOR", "OPERATOR"), ("USER", "USER")];
/// Metal3 asks for this level if the address names none.
const USUAL_PRIVILEGE: &str = "ADMINISTRATOR";

/// Each scheme, with MAAS's power type for it and the system that a Redfish BMC usually has.
const SCHEMES: [(&str, &str, &str); 9] = [
    ("ipmi", "ipmi", ""),
    ("libvirt", "ipmi", ""),
    ("redfish", "redfish", "1"),
    ("redfish-virtualmedia", "redfish", "1"),
    ("redfish-uefihttp", "redfish", "1"),
    ("idrac-redfish", "redfish", "System.Embedded.1"),
    ("idrac-virtualmedia", "redfish", "System.Embedded.1"),
    ("ilo5-redfish", "redfish", "1"),
    ("ilo5-virtualmedia", "redfish", "1"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scheme {
    pub name: &'static str,
    pub power_type: &'static str,
    usual_system: &'static str,
}

impl Scheme {
    pub fn named(text: &str) -> Result<Self, String> {
        let known = SCHEMES.iter().find(|(name, ..)| name.eq_ignore_ascii_case(text.trim()));
        let &(name, power_type, usual_system) = known.ok_or_else(|| {
            format!("The scheme must be one of {}.", SCHEMES.map(|(name, ..)| name).join(", "))
        })?;
        Ok(Self { name, power_type, usual_system })
    }

    fn is_ipmi(self) -> bool {
        self.power_type == "ipmi"
    }
}

/// What follows `scheme://`. No error quotes it, since it may hold a password.
struct Location {
    host: Host,
    port: Option<u16>,
    path: String,
}

impl Location {
    fn parse(text: &str) -> Result<Self, String> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Ok(Self { host: Host::Ipv6(address), port: None, path: String::new() });
        }
        if text.contains('@') {
            return Err("The address must not hold a user name or a password.".to_owned());
        }
        if text.contains(|c: char| !c.is_ascii_graphic() || "?#%\\".contains(c)) {
            return Err("The address can hold only a host, a port and a plain path.".to_owned());
        }
        let invalid = |why| format!("The address is not valid: {why}.");
        // Under a scheme of our own, no port is dropped and no host is read as an octal number.
        let url = Url::parse(&format!("bmc://{text}")).map_err(invalid)?;
        let host = url.host().ok_or_else(|| invalid(url::ParseError::EmptyHost))?.to_owned();
        if maas::is_malformed_ipv4(&host.to_string()) {
            return Err("An IPv4 address is four numbers up to 255, without leading zeros.".into());
        }
        let host = match host {
            Host::Domain(name) => Host::Domain(host_name(&name)?),
            address => address,
        };
        Ok(Self { host, port: url.port(), path: url.path().trim_end_matches('/').to_owned() })
    }

    fn authority(&self) -> String {
        self.port.map_or_else(|| self.host.to_string(), |port| format!("{}:{port}", self.host))
    }

    /// The Redfish system that the path names, if it names one.
    fn system(&self) -> Result<Option<&str>, String> {
        match self.path.strip_prefix(SYSTEMS).and_then(|rest| rest.strip_prefix('/')) {
            Some(system) if !system.contains('/') => Ok(Some(system)),
            _ if ["", "/redfish/v1", SYSTEMS].contains(&self.path.as_str()) => Ok(None),
            _ => Err(format!("MAAS can use only a path of the form {SYSTEMS}/ID.")),
        }
    }

    fn without_path(self) -> Result<Self, String> {
        if self.path.is_empty() { Ok(self) } else { Err("An IPMI address has no path.".to_owned()) }
    }
}

/// The name without its final dot, if Metal3 takes it.
fn host_name(text: &str) -> Result<String, String> {
    let name = text.strip_suffix('.').unwrap_or(text);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
    };
    match name.split('.').all(is_label) {
        true => Ok(name.to_owned()),
        false => Err("A host name is labels of letters, digits and inner hyphens.".to_owned()),
    }
}

/// A privilege level in either spelling, as Metal3 and as MAAS spell it.
fn privilege(text: &str) -> Result<(&'static str, &'static str), String> {
    let level = text.to_ascii_uppercase();
    let known = PRIVILEGES.into_iter().find(|&(metal3, maas)| level == metal3 || level == maas);
    known.ok_or_else(|| "The privilege level must be ADMINISTRATOR, OPERATOR or USER.".to_owned())
}

/// The scheme of a BMC address, and the power parameters that reach the same BMC.
pub fn parse(text: &str) -> Result<(Scheme, Parameters), String> {
    let (scheme, rest) = text.trim().split_once("://").unwrap_or(("ipmi", text.trim()));
    let (name, transport) = scheme.split_once('+').unwrap_or((scheme, ""));
    let scheme = Scheme::named(name)?;
    let (rest, level) = match rest.split_once(PRIVILEGE_QUERY) {
        Some((rest, level)) if scheme.is_ipmi() => (rest, Some(privilege(level)?.1)),
        Some(_) => return Err("Only an IPMI address takes a privilege level.".to_owned()),
        None => (rest, None),
    };
    if text.contains("://") && rest.parse::<Ipv6Addr>().is_ok() {
        return Err(
            "After a scheme, an IPv6 address needs brackets, or its end is read as a port.".into(),
        );
    }
    let location = Location::parse(rest)?;
    let authority = location.authority();
    let (address, system) = match (scheme.is_ipmi(), transport.to_ascii_lowercase().as_str()) {
        (true, "") => match location.without_path()? {
            // MAAS recognises an IP address only if it stands alone.
            Location { host, port: None | Some(IPMI_PORT), .. } => {
                (host.to_string().replace(['[', ']'], ""), None)
            }
            _ => (authority, None),
        },
        (false, "http") => (format!("http://{authority}"), location.system()?),
        // MAAS adds `https://` itself, unless the address has "http" anywhere in it.
        (false, "" | "https") if authority.contains("http") => {
            (format!("https://{authority}"), location.system()?)
        }
        (false, "" | "https") => (authority, location.system()?),
        _ => return Err("Only a Redfish scheme takes a transport: +http or +https.".to_owned()),
    };
    let mut parameters = Parameters::from([(ADDRESS.to_owned(), address)]);
    parameters.extend(system.map(|system| (NODE_ID.to_owned(), system.to_owned())));
    parameters.extend(level.map(|level| (PRIVILEGE.to_owned(), level.to_owned())));
    Ok((scheme, parameters))
}

/// The BMC address for these power parameters.
pub fn format(scheme: Scheme, parameters: &Parameters) -> Result<String, String> {
    let given = |key| parameters.get(key).map(|text| text.trim()).filter(|text| !text.is_empty());
    let address = given(ADDRESS).ok_or_else(|| format!("The parameters have no {ADDRESS}."))?;
    if scheme.is_ipmi() {
        let authority = Location::parse(address)?.without_path()?.authority();
        let url = format!("{}://{authority}", scheme.name);
        let (level, _) = privilege(given(PRIVILEGE).unwrap_or(USUAL_PRIVILEGE))?;
        return Ok(match level {
            USUAL_PRIVILEGE => url,
            _ => format!("{url}{PRIVILEGE_QUERY}{level}"),
        });
    }
    let (transport, rest) = match address.split_once("://") {
        None => ("", address),
        Some(("https", rest)) => ("", rest),
        Some(("http", rest)) => ("+http", rest),
        Some(_) => return Err(format!("A Redfish {ADDRESS} is a host, or an HTTP or HTTPS URL.")),
    };
    let location = Location::parse(rest)?;
    let system = given(NODE_ID).or(location.system()?).unwrap_or(scheme.usual_system);
    let url = format!("{}{transport}://{}{SYSTEMS}/{system}", scheme.name, location.authority());
    match parse(&url) {
        Ok((_, read)) if read.get(NODE_ID).is_some_and(|read| read == system) => Ok(url),
        _ => Err(format!("The {NODE_ID} cannot be part of a URL.")),
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use proptest::prelude::*;

    use super::*;

    fn host() -> impl Strategy<Value = String> {
        prop_oneof![
            any::<u32>().prop_map(|bits| Ipv4Addr::from(bits).to_string()),
            any::<u128>().prop_map(|bits| Host::<String>::Ipv6(bits.into()).to_string()),
            "(http)?[a-z]([a-z0-9-]{0,7}[a-z0-9])?(\\.[a-z]{2,5}){0,2}",
        ]
    }

    fn authority() -> impl Strategy<Value = String> {
        let port = prop::option::of(prop_oneof![Just(80), Just(443), 624..=u16::MAX]);
        (host(), port).prop_map(|(host, port)| port.map_or(host.clone(), |p| format!("{host}:{p}")))
    }

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn an_ipmi_address_comes_back(
            scheme in "ipmi|libvirt",
            authority in authority(),
            query in "(\\?privilegelevel=(OPERATOR|USER))?",
        ) {
            let url = format!("{scheme}://{authority}{query}");
            let (scheme, parameters) = parse(&url).unwrap();
            prop_assert_eq!(format(scheme, &parameters), Ok(url));
        }

        #[test]
        fn a_redfish_address_comes_back(
            (scheme, ..) in prop::sample::select(&SCHEMES[2..]),
            transport in "(\\+http)?",
            authority in authority(),
            system in "[A-Za-z0-9][A-Za-z0-9._-]{0,20}",
        ) {
            let url = format!("{scheme}{transport}://{authority}{SYSTEMS}/{system}");
            let (scheme, parameters) = parse(&url).unwrap();
            prop_assert_eq!((scheme.power_type, &parameters[NODE_ID]), ("redfish", &system));
            prop_assert_eq!(format(scheme, &parameters), Ok(url));
        }

        #[test]
        fn whatever_is_accepted_keeps_its_address(text in "(ipmi://|redfish://)?[a1:./\\[\\]é ]{0,12}") {
            if let Ok((scheme, parameters)) = parse(&text) {
                let (_, again) = parse(&format(scheme, &parameters).unwrap()).unwrap();
                prop_assert_eq!(&again[ADDRESS], &parameters[ADDRESS]);
            }
        }
    }

    #[test]
    fn gives_maas_the_form_that_its_drivers_take() {
        for (url, address) in [
            ("192.0.2.1", "192.0.2.1"),
            ("IPMI://192.0.2.1:623/", "192.0.2.1"),
            ("ipmi://[2001:DB8:0::1]", "2001:db8::1"),
            ("ipmi://[2001:db8::1]:6230", "[2001:db8::1]:6230"),
            ("redfish+https://[2001:db8::1]/redfish/v1/Systems/1/", "[2001:db8::1]"),
            ("libvirt://192.0.2.1:6230/", "192.0.2.1:6230"),
            ("redfish-uefihttp+http://bmc.test", "http://bmc.test"),
            ("ipmi://bmc.test.", "bmc.test"),
            ("redfish://httpd-1.test", "https://httpd-1.test"),
            ("redfish-virtualmedia+http://bmc.test:8000", "http://bmc.test:8000"),
        ] {
            assert_eq!(parse(url).unwrap().1[ADDRESS], address, "{url}");
        }
    }

    #[test]
    fn refuses_what_maas_cannot_use_without_quoting_it() {
        for (url, reason) in [
            ("", "empty host"),
            ("ipmi://root:hunter2@192.0.2.1", "a password"),
            ("ipmi://192.0.2.1:hunter2", "invalid port"),
            ("ipmi://2001:db8::1:623", "needs brackets"),
            ("ipmi://bmc_1", "inner hyphens"),
            ("ipmi://192.0.2.021", "leading zeros"),
            ("ipmi://192.0.2.1/hunter2", "no path"),
            ("ipmi://192.0.2.1?hunter2", "only a host"),
            ("ipmi://192.0.2.1?privilegelevel=hunter2", "OPERATOR or USER"),
            ("ipmi://192.0.2.1?privilegelevel=CALLBACK", "OPERATOR or USER"),
            ("redfish://192.0.2.1?privilegelevel=USER", "Only an IPMI address"),
            ("libvirt+http://192.0.2.1", "transport"),
            ("ipmi+http://192.0.2.1", "transport"),
            ("hunter2://192.0.2.1", "must be one of"),
            ("redfish://192.0.2.1/hunter2/Systems/1", "a path of the form"),
        ] {
            let error = parse(url).unwrap_err();
            assert!(error.contains(reason) && !error.contains("hunter2"), "{url}: {error}");
        }
    }

    #[test]
    fn a_privilege_level_gets_the_spelling_of_each_side() {
        for (query, level, written) in [
            ("", None, ""),
            ("?privilegelevel=ADMINISTRATOR", Some("ADMIN"), ""),
            (":623/?privilegelevel=operator", Some("OPERATOR"), "?privilegelevel=OPERATOR"),
        ] {
            let (scheme, parameters) = parse(&format!("ipmi://192.0.2.1{query}")).unwrap();
            assert_eq!(parameters.get(PRIVILEGE).map(String::as_str), level);
            assert_eq!(format(scheme, &parameters), Ok(format!("ipmi://192.0.2.1{written}")));
        }
    }

    #[test]
    fn fills_in_the_usual_system_and_refuses_one_that_is_a_path() {
        let mut parameters = Parameters::from([(ADDRESS.to_owned(), "2001:db8::1".to_owned())]);
        let idrac = Scheme::named("idrac-virtualmedia").unwrap();
        assert_eq!(
            format(idrac, &parameters).unwrap(),
            "idrac-virtualmedia://[2001:db8::1]/redfish/v1/Systems/System.Embedded.1"
        );
        parameters.insert(NODE_ID.to_owned(), "../Managers".to_owned());
        assert!(format(idrac, &parameters).unwrap_err().contains(NODE_ID));
    }
}
