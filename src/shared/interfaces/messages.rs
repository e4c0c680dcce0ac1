//! Words the planner's refusals and side effects, and points them at an attribute.

use crate::prelude::*;
use fleet::Failure;
use layout::network::{
    Cause, Effect, Layout, Loss, MAX_NAME_BYTES, ParentFault, Refusal, Step, Write,
};

const REMOVE_LINKS: &str = "Remove the links first: take their maas_interface_link resources out of \
                            the configuration, importing those that have none.";
const CANNOT_LINK: &str = "The interface cannot be linked like this";

/// Points at an attribute that several of these types have.
pub fn blame(error: impl Into<Diagnostic>, attribute: &str) -> Diagnostic {
    error.into().at_first_of([attribute])
}

pub fn parents_attribute(kind: InterfaceKind) -> &'static str {
    if kind == InterfaceKind::Bond { "parents" } else { "parent" }
}

pub fn explain(failure: Failure<Diagnostic>) -> Diagnostic {
    let (cause, relinked, placeholder_left) = match failure {
        Failure::Request(error) => return error,
        Failure::Refused(why) => return refusal(*why),
        Failure::Failed { cause, relinked, placeholder_left } => {
            (cause, relinked, placeholder_left)
        }
    };
    // MAAS names no field when the address is taken.
    let is_taken = cause.maas().is_some_and(api::Error::is_taken);
    let mut error = if is_taken { blame(cause, "ip_address") } else { cause.into() };
    for outcome in relinked {
        error = error.note(match outcome {
            Ok(id) => format!("The earlier link is back in place, with the id {id}."),
            Err(cause) => format!("The earlier link is gone, and cannot be put back: {cause}."),
        });
    }
    match placeholder_left {
        Some(cause) => error.note(format!("The next apply removes the placeholder NIC: {cause}.")),
        None => error,
    }
}

pub fn refusal(why: Refusal) -> Diagnostic {
    let (attribute, summary, detail) = match why {
        Refusal::Gone => {
            ("", "The object is gone", "It was deleted after the plan was made. Plan again.".into())
        }
        Refusal::Incomplete { kind } => (
            "",
            "The interface is incomplete",
            format!("A new {kind} interface lacks a name, a MAC, a VLAN or a parent."),
        ),
        Refusal::NameTaken { name } => (
            "name",
            "The name is taken",
            format!("The machine has another interface named {name:?}."),
        ),
        Refusal::NameTooLong { name } => {
            let detail = format!(
                "The interface would be named {name:?}, which has {} bytes. Linux takes \
                 {MAX_NAME_BYTES}, so the host could not set it up. Set a shorter `name`.",
                name.len()
            );
            ("name", "The interface name is too long", detail)
        }
        Refusal::MacTaken { mac, by } => {
            ("mac_address", "The MAC is taken", format!("{mac} is already in use by {by}."))
        }
        Refusal::BuiltOnItself { name } => {
            ("parent", "The interfaces form a loop", format!("{name} would be built on itself."))
        }
        Refusal::BadParent { kind, parent, fault } => {
            let summary = format!("The interface cannot be the parent of this {kind}");
            let error =
                Diagnostic::error(summary, format!("{parent} {}.", parent_fault(kind, fault)));
            return blame(error, parents_attribute(kind));
        }
        Refusal::VlanNotCarried { vlan, parents_fabric } => {
            let detail = format!(
                "This is VID {} of {}. The parent can carry only tagged VLANs of its own fabric, \
                 {parents_fabric}.",
                vlan.vid, vlan.fabric_name
            );
            ("vlan", "The parent cannot carry this VLAN", detail)
        }
        Refusal::VlanOfMaster { name, master } => (
            "vlan",
            "The VLAN cannot be set here",
            format!("{name} is on the VLAN of {master}. Set `vlan` there."),
        ),
        Refusal::BridgeMovesParent { parent } => {
            let detail = format!("MAAS would move {parent} to that VLAN too. Leave `vlan` unset.");
            ("vlan", "A bridge is on the VLAN of its parent", detail)
        }
        Refusal::Contradictory { name } => {
            let detail = format!(
                "MAAS would not keep the settings of {name}. No interface can have a higher MTU \
                 than one under it, and a disconnected link has no speed."
            );
            ("mtu", "The settings contradict each other", detail)
        }
        Refusal::LinkOnMember { name, master } => (
            "network_interface",
            CANNOT_LINK,
            format!("{name} is part of {master}. Link that instead."),
        ),
        Refusal::SubnetElsewhere { name, vlan, cidr, subnets_vlan } => {
            let detail = format!(
                "{cidr} is on VID {} of {}, but {name} is on VID {} of {}. Set the interface's \
                 `vlan`, or link a VLAN interface.",
                subnets_vlan.vid, subnets_vlan.fabric_name, vlan.vid, vlan.fabric_name
            );
            ("subnet", CANNOT_LINK, detail)
        }
        Refusal::AddressOutside { address, cidr } => {
            ("ip_address", CANNOT_LINK, format!("{address} is not in {cidr}."))
        }
        Refusal::AddressTaken { address, by } => {
            ("ip_address", CANNOT_LINK, format!("{address} is already in use, on {by}."))
        }
        Refusal::ModeInTheWay { name, link } => {
            let detail = format!(
                "{name} has the link {link}. An interface can have one DHCP link, and LINK_UP only \
                 without other links."
            );
            ("mode", CANNOT_LINK, detail)
        }
        Refusal::NoGatewayIp { cidr } => {
            ("default_gateway", CANNOT_LINK, format!("{cidr} has no `gateway_ip`."))
        }
        Refusal::BadGateway { name } => {
            let detail = format!(
                "The link of {name} cannot be the default gateway. Only one STATIC or AUTO link of \
                 each address family can."
            );
            ("default_gateway", CANNOT_LINK, detail)
        }
        Refusal::InUse { name, children } => {
            let detail = format!(
                "MAAS would delete or change {} along with {name}. Remove those first, or set \
                 `keep_on_destroy = true` to leave all of them in MAAS. Nothing was changed.",
                children.join(", ")
            );
            ("", "The interface is in use", detail)
        }
        Refusal::AddressesLost(loss) => {
            let addresses = Vec::from_iter(loss.addresses.iter().map(ToString::to_string));
            let (attribute, cause) = cause_of(&loss);
            let detail = format!(
                "{cause} would make MAAS delete the links of {}, and with them {} and any DNS \
                 records for it. {REMOVE_LINKS} Nothing was changed.",
                loss.name,
                addresses.join(", ")
            );
            (attribute, "Addresses would be lost", detail)
        }
        Refusal::ClaimedLinksLost(loss) => {
            let (attribute, cause) = cause_of(&loss);
            let detail = format!(
                "{cause} would make MAAS delete links of {} that a maas_interface_link manages: {}. \
                 Take that resource out of the configuration, or give it another interface or \
                 subnet. If the link is to be made again, as when its subnet moves too, have it \
                 depend on this resource and replace it in the same plan, with `-replace` or \
                 `replace_triggered_by`. Nothing was changed.",
                loss.name,
                loss.links.join(", ")
            );
            (attribute, "Links would be lost", detail)
        }
        Refusal::LinksLost(loss) => {
            let detail = format!(
                "MAAS would delete the links of {} along with it: {}. {REMOVE_LINKS} To replace the \
                 interface with its links, have them refer to its `id`. Nothing was changed.",
                loss.name,
                loss.links.join(", ")
            );
            ("", "Links would be lost", detail)
        }
    };
    blame(Diagnostic::error(summary, detail), attribute)
}

fn parent_fault(kind: InterfaceKind, fault: ParentFault) -> String {
    match fault {
        ParentFault::PartOf(master) => format!("is part of {master} already"),
        ParentFault::WrongKind(_) if kind == InterfaceKind::Bond => "is not a physical NIC".into(),
        ParentFault::WrongKind(kind) => format!("is a {kind} interface itself"),
        ParentFault::Carries(children) => format!("carries {}", children.join(", ")),
        ParentFault::Disconnected => {
            "is on no VLAN. Set its `vlan` to one of the same fabric first".into()
        }
        ParentFault::OnAnotherVlan => "is on another VLAN".into(),
    }
}

/// The attribute that causes the loss, and the words that begin a sentence about it.
fn cause_of(loss: &Loss) -> (&'static str, String) {
    match loss.cause {
        Cause::Joining(kind) => {
            (parents_attribute(kind), format!("Putting {} into a {kind}", loss.name))
        }
        Cause::ChangingVlan => ("vlan", "Changing the VLAN".into()),
        Cause::Deleting => ("", "Deleting the interface".into()),
        Cause::Linking => ("mode", "Adding this link".into()),
    }
}

/// The warnings for what the steps of an interface's own resource take from the layout `before`.
pub fn side_effects(hostname: &str, before: &Layout, steps: &[Step]) -> Vec<Diagnostic> {
    let name = |handle| before.get(handle).map_or("the new interface", |one| one.name.as_str());
    let mut warnings = Vec::new();
    for Step { write, effects } in steps {
        if let Write::Unlink { interface, link } = write
            && let Some(address) = link.address
        {
            let detail = format!("Changing the VLAN takes {address} from {}.", name(*interface));
            warnings.push(Diagnostic::warning("An address is unlinked", detail));
        }
        let mut lowered = Vec::new();
        for effect in effects {
            match effect {
                Effect::LinksLost(loss) => {
                    let (cause, links) = (cause_of(loss).1, loss.links.join(", "));
                    let detail = format!(
                        "{cause} removes the links of {}, which hold no address: {links}.",
                        loss.name
                    );
                    warnings.push(Diagnostic::warning("Links are removed", detail));
                }
                Effect::MtuChanged { interface, before, after } if after < before => {
                    lowered.push((name(*interface), after));
                }
                _ => {}
            }
        }
        // This is no refusal, which would stop a parent and its children from being lowered together.
        if let Some(((_, mtu), written)) = lowered.first().zip(write.interface()) {
            let names = Vec::from_iter(lowered.iter().map(|(name, _)| *name)).join(", ");
            let detail =
                format!("With the MTU of {}, MAAS lowers that of {names} to {mtu}.", name(written));
            warnings.push(blame(Diagnostic::warning("Other MTUs change too", detail), "mtu"));
        }
    }
    warnings.into_iter().map(|it| it.note(format!("This is on {hostname}."))).collect()
}

pub fn window_warning(hostname: &str) -> Diagnostic {
    let detail = format!(
        "{hostname} is Deployed, so for some seconds MAAS will show it as Testing and Broken. No \
         power action is sent. This changes MAAS's records, not the running OS, and it replaces the \
         stored user data and the test status. A host that PXE-boots during those seconds runs \
         tests or is powered off."
    );
    Diagnostic::warning("This change opens an edit window on a running host", detail).once()
}
