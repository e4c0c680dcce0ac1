//! Links between interfaces and subnets.

use super::gateways;
use super::interfaces::{InterfaceOf, for_change, store};
use crate::rules::access::{Permission, machine};
use crate::rules::network::{free_space, ranges, reserved_ips, subnets};
use crate::rules::prelude::*;
use crate::rules::settings;
use crate::rules::store::nodes::save;
use crate::rules::store::reservations;

const MODES: [LinkMode; 4] = [LinkMode::Auto, LinkMode::Dhcp, LinkMode::Static, LinkMode::LinkUp];

/// A valid `link_subnet` request.
struct Wanted {
    mode: LinkMode,
    subnet: Option<Subnet>,
    ip: Option<IpAddr>,
    is_gateway: bool,
}

pub fn link(call: &mut Call) -> Result<InterfaceOf> {
    let force = call.form.flag("force", false)?;
    let (mut node, mut interface) = for_change(call, "link subnet")?;
    let Wanted { mode, subnet, ip, is_gateway } = read(call, &node, &interface, force)?;
    let world = &mut *call.world;
    if force || mode == LinkMode::LinkUp {
        interface.links.clear();
        node.put_interface(interface.clone());
        // Saved now, so that the addresses that this frees can be linked again.
        node = save(world, node);
    }
    if let Some(subnet) = subnet.as_ref().filter(|_| force || interface.vlan.is_none()) {
        node.move_interface(interface.id, Some(subnet.vlan));
        // Taking the VLAN saves the interface, which passes the VLAN on to its parents.
        node.propagate_interface_changes();
        interface = node.interface(interface.id).cloned().unwrap_or(interface);
    }
    let ip = match (mode, &subnet, ip) {
        (LinkMode::Static, Some(subnet), None) => {
            Some(free_space::next_address(world, subnet, &[])?)
        }
        (LinkMode::Static, _, Some(ip)) => {
            reserved_ips::check_link(world, &interface.mac, ip)?;
            if reservations::is_taken(world, ip) {
                return Err(Error::address_unavailable("IP address is already in use."));
            }
            Some(ip)
        }
        _ => None,
    };

    // The new link replaces the `link_up` placeholder, and a DHCP link of its address family.
    let family = subnet.as_ref().map(|subnet| subnet.cidr.addr().is_ipv4());
    interface.links.retain(|old| match old.mode {
        LinkMode::LinkUp => false,
        LinkMode::Dhcp => family.zip(is_ipv4(world, old)).is_some_and(|(new, old)| new != old),
        _ => true,
    });
    let link =
        Link { id: world.ids.links.next(), mode, subnet: subnet.map(|subnet| subnet.id), ip };
    if is_gateway {
        gateways::choose(world, &mut node, &link);
    }
    interface.links.push(link);
    let id = interface.id;
    node.put_interface(interface);
    // MAAS saves the interface only in these modes. If it is a bridge's parent, that save removes
    // the new link again.
    if matches!(mode, LinkMode::Static | LinkMode::LinkUp) {
        node.propagate_interface_changes();
    }
    Ok(InterfaceOf(save(world, node), id))
}

fn read(call: &Call, node: &Node, interface: &Interface, force: bool) -> Result<Wanted> {
    let world = &*call.world;
    let mut form = Form::new(call.form);
    form.require(&["mode"]);
    let mode = form.parse("mode", |text| {
        let text = text.to_lowercase();
        let allowed = if node.kind == NodeKind::Machine { &MODES[..] } else { &[LinkMode::Static] };
        let names: Vec<_> = allowed.iter().map(|mode| mode.name()).collect();
        let mode = allowed.iter().find(|mode| mode.name() == text);
        mode.copied().ok_or_else(|| not_listed("mode", &text, &names))
    });
    let subnet = form.parse("subnet", |text| {
        let is_in_reach =
            |subnet: &&Subnet| force || interface.vlan.is_none_or(|v| v == subnet.vlan);
        subnets::by_specifier(world, text).filter(is_in_reach).ok_or_else(|| {
            match text.parse::<Id>() {
                Ok(id) => format!("None found with id={id}."),
                Err(_) => NO_SUCH_CHOICE.into(),
            }
        })
    });
    let ip = form.ip("ip_address");
    if let Some(bond) = node.children(interface.id).find(|child| child.kind == InterfaceKind::Bond)
    {
        let (name, bond) = (&interface.name, &bond.name);
        form.reject(
            "bond",
            format!("Cannot link interface({name}) when interface is in a bond({bond})."),
        );
    }
    match (mode, subnet, ip) {
        (Some(LinkMode::Auto | LinkMode::Static), None, _) => form.reject("subnet", REQUIRED),
        (Some(LinkMode::Static), Some(subnet), Some(ip)) => {
            check_address(&mut form, world, subnet, ip)
        }
        (Some(mode), ..) => check_other_links(&mut form, world, (node, interface), mode, force),
        _ => {}
    }
    let is_gateway = call.form.is_checked("default_gateway");
    if let Some(fault) =
        mode.filter(|_| is_gateway).and_then(|mode| gateways::fault(world, mode, subnet))
    {
        form.reject("default_gateway", fault);
    }
    Ok(Wanted { mode: form.check_with(mode)?, subnet: subnet.cloned(), ip, is_gateway })
}

fn check_address(form: &mut Form, world: &World, subnet: &Subnet, ip: IpAddr) {
    if !subnet.cidr.contains(&ip) {
        let subnet = subnets::describe(world, subnet);
        form.reject("ip_address", format!("IP address is not in the given subnet '{subnet}'."));
    } else if let Some(IpRange { start, end, .. }) =
        ranges::holding(world, subnet.id, RangeKind::Dynamic, ip)
    {
        form.reject(
            "ip_address",
            format!("IP address is inside a dynamic range {start} to {end}."),
        );
    }
}

fn check_other_links(
    form: &mut Form,
    world: &World,
    (node, interface): (&Node, &Interface),
    mode: LinkMode,
    force: bool,
) {
    let has_lease = node.host.leased && interface.kind == InterfaceKind::Physical;
    let mut links = interface.links.iter();
    if mode == LinkMode::Dhcp
        && let Some(dhcp) = links.find(|link| link.mode == LinkMode::Dhcp)
    {
        let subnet = dhcp.subnet.and_then(|id| world.subnets.get(id));
        let source = subnet.map(|subnet| format!(" from '{}'", subnets::describe(world, subnet)));
        form.reject(
            "mode",
            format!("Interface is already set to DHCP{}.", source.unwrap_or_default()),
        );
    } else if mode == LinkMode::LinkUp
        && !force
        && (has_lease || links.any(|link| link.mode != LinkMode::LinkUp))
    {
        let message = "Cannot configure interface to link up (with no IP address) while other links \
                       are already configured. Specify force=True to override this behavior and \
                       delete all links.";
        form.reject("mode", message);
    }
}

pub fn unlink(call: &mut Call) -> Result<InterfaceOf> {
    let (node, mut interface) = for_change(call, "unlink subnet")?;
    let mut form = Form::new(call.form);
    form.require(&["id"]);
    let id = read_link_id(&mut form, "id", &interface.links);
    let id = form.check_with(id)?;
    interface.links.retain(|link| link.id != id);
    interface.ensure_link_up(&mut call.world.ids);
    Ok(store(call.world, node, interface))
}

pub fn read_link_id(form: &mut Form, key: &str, links: &[Link]) -> Option<Id> {
    let ids: Vec<Id> = links.iter().map(|link| link.id).collect();
    form.parse(key, |text| {
        text.parse().ok().filter(|id| ids.contains(id)).ok_or_else(|| not_listed(key, text, &ids))
    })
}

pub fn is_ipv4(world: &World, link: &Link) -> Option<bool> {
    Some(world.subnets.get(link.subnet?)?.cidr.addr().is_ipv4())
}

/// The network that commissioning leaves: physical NICs only, and an AUTO link on the first.
pub fn set_initial(world: &mut World, node: &mut Node) {
    node.interfaces.retain(|interface| interface.kind == InterfaceKind::Physical);
    for (index, interface) in node.interfaces.iter_mut().enumerate() {
        interface.links.clear();
        if let Some(vlan) = interface.vlan.filter(|_| index == 0) {
            let subnet = world.subnets.with(Key::Vlan(vlan)).next().map(|subnet| subnet.id);
            let chosen = MODES
                .into_iter()
                .find(|mode| mode.name() == settings::text(world, settings::BOOT_LINK_TYPE));
            let mode =
                if subnet.is_some() { chosen.unwrap_or(LinkMode::Auto) } else { LinkMode::Dhcp };
            let fixed =
                subnet.filter(|_| mode == LinkMode::Static).and_then(|id| world.subnets.get(id));
            let ip = fixed.and_then(|subnet| free_space::next_address(world, subnet, &[]).ok());
            interface.links.push(Link { id: world.ids.links.next(), mode, subnet, ip });
        }
        interface.ensure_link_up(&mut world.ids);
    }
}

pub fn restore(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    if !matches!(node.status, Status::Ready | Status::FailedTesting) {
        return Err(Error::wrong_state(
            "Machine must be in a ready or failed testing state to restore networking configuration",
        ));
    }
    restore_nics(&mut call.world.ids, &mut node)?;
    set_initial(call.world, &mut node);
    Ok(save(call.world, node))
}

/// Leaves the NICs that commissioning saw, under the names that it saw. They keep ids and MTUs.
fn restore_nics(ids: &mut Sequences, node: &mut Node) -> Result<()> {
    if node.host.seen_nics.is_empty() {
        return Err(Error::crash("No resources found from commissioning output"));
    }
    if let Some(spec) = node.host.model.and_then(Model::spec) {
        super::models::find_ports(ids, node, spec);
        return Ok(());
    }
    let known = std::mem::take(&mut node.interfaces);
    for (name, mac) in node.host.seen_nics.clone() {
        node.interfaces.push(
            match known.iter().find(|nic| nic.kind == InterfaceKind::Physical && nic.mac == mac) {
                Some(nic) => Interface { name, ..nic.clone() },
                None => Interface::physical(ids.interfaces.next(), name, mac),
            },
        );
    }
    Ok(())
}
