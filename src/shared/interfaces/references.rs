//! References to the interfaces of a node, and the spellings that only interfaces have.

use crate::prelude::*;
pub use crate::shared::references::Interface;
use maas::parse_mac;
use plugin::Object;
use plugin::model::{Referent, Spelled, Spelling};

impl Interface {
    /// A reference to `interface`, one of `all`, shown by its name.
    pub fn of(interface: &api::Interface, all: &[api::Interface]) -> Ref<Self> {
        let mac = &interface.mac_address;
        let has_mac = find(all, mac).is_ok_and(|found| found.is_some_and(|f| f.id == interface.id));
        Ref::named(&interface.name, interface.id, has_mac.then(|| mac.clone()))
    }

    /// The id of the interface that `spelling` names on the node that `object` refers to.
    pub async fn resolve(fleet: &Fleet, spelling: &str, object: &Object) -> Result<Option<String>> {
        let all = match (object.get("machine").text(), object.get("device").text()) {
            (Some(machine), _) => {
                fleet.lookup().machine(&machine).await?.map(|m| m.interface_set.clone())
            }
            (_, Some(device)) => fleet.lookup().device(&device).await?.map(|one| one.interface_set),
            _ => None,
        };
        let held = find(&all.unwrap_or_default(), spelling)?.map(|interface| interface.id);
        let coming = || fleet.coming().swapped_to(&parse_mac(spelling)?);
        Ok(held.or_else(coming).map(|id| id.to_string()))
    }
}

/// By id, name or MAC. Bonds, bridges and VLAN interfaces borrow a NIC's MAC, so it means the NIC.
pub fn find<'a>(all: &'a [api::Interface], text: &str) -> Result<Option<&'a api::Interface>> {
    let mac = parse_mac(text);
    let has_mac = |one: &api::Interface| mac.as_ref() == Some(&one.mac_address);
    let is_of_nic = all.iter().any(|one| has_mac(one) && one.r#type == InterfaceKind::Physical);
    let fits = |one: &&api::Interface| {
        one.name == text
            || one.id.to_string() == text
            || has_mac(one) && (one.r#type == InterfaceKind::Physical || !is_of_nic)
    };
    let name = |one: &&api::Interface| format!("{} (id {})", one.name, one.id);
    Ok(fleet::only(Interface::NOUN, text, all.iter().filter(fits), name)?)
}

/// Like [`find`], for an import. An identity's id may be another interface's name.
pub fn to_import<'a>(
    cx: &Context,
    all: &'a [api::Interface],
    text: &str,
) -> Result<Option<&'a api::Interface>> {
    match text.parse::<InterfaceId>() {
        Ok(id) if cx.imports_identity() => Ok(all.iter().find(|one| one.id == id)),
        _ => find(all, text),
    }
}

/// The interface that `reference` led to before, else the one that it names now.
pub fn pick<'a>(
    all: &'a [api::Interface],
    reference: &Ref<Interface>,
) -> Result<&'a api::Interface> {
    let known = all.iter().find(|one| reference.id() == Some(&one.id.to_string()));
    let found = if known.is_some() { known } else { find(all, &reference.spelling())? };
    found.ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|one| one.name.as_str()).collect();
        reference.missing().note(format!("The interfaces are: {}.", names.join(", ")))
    })
}

/// A VLAN as a number: its database id or, beside `fabric`, its VID.
pub struct VlanNumber;

impl Referent for VlanNumber {
    const NOUN: &'static str = <to::Vlan as Referent>::NOUN;
    const NUMERIC: bool = true;
}

pub type Tag = Spelled<TagName>;

/// An update of an interface sends its tags as one list, which MAAS splits at commas and white space.
pub struct TagName;

impl Spelling for TagName {
    fn canonical(text: &str) -> Result<String, String> {
        if text.is_empty() || text.contains(|c: char| c == ',' || c == '\0' || c.is_whitespace()) {
            return Err(format!("{text:?} is not a tag: use one word, without commas."));
        }
        Ok(text.to_owned())
    }
}

pub type SpelledMode = Spelled<ModeName>;

pub struct ModeName;

impl Spelling for ModeName {
    fn canonical(text: &str) -> Result<String, String> {
        let mode = text.to_ascii_uppercase();
        let is_mode = ["AUTO", "DHCP", "STATIC", "LINK_UP"].contains(&mode.as_str());
        is_mode
            .then_some(mode)
            .ok_or_else(|| format!("{text:?} is not AUTO, DHCP, STATIC or LINK_UP."))
    }
}
