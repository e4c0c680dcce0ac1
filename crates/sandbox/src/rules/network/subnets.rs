//! Subnets.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{free_space, ranges, vlans};

use crate::rules::prelude::*;
use crate::rules::store::{nodes, reservations};

const BOOT_METHODS: [(&str, &str); 11] = [
    ("ipxe", ""),
    ("pxe", "00:00"),
    ("uefi_amd64_tftp", "00:07"),
    ("uefi_amd64_http", "00:10"),
    ("uefi_ebc_tftp", "00:09"),
    ("uefi_arm64_tftp", "00:0B"),
    ("uefi_arm64_http", "00:13"),
    ("open-firmware_ppc64el", "00:0C"),
    ("powernv", "00:0E"),
    ("s390x", "00:1F"),
    ("s390x_partition", "00:20"),
];

/// A subnet as a POST or PUT answers with it, which is not quite as a GET does.
pub struct SavedSubnet(pub Subnet);

/// An address of a subnet, with a summary of what holds it.
pub struct AddressUse(pub IpAddr);

/// Finds a subnet by id, CIDR or name, with or without a prefix such as `cidr:`.
pub fn by_specifier<'a>(world: &'a World, text: &str) -> Option<&'a Subnet> {
    if let Some(ip) = text.strip_prefix("ip:") {
        return world.subnet_of(ip.parse().ok()?);
    }
    match text.strip_prefix("cidr:").unwrap_or(text).parse::<IpNet>() {
        Ok(cidr) => world.subnets.iter().find(|subnet| subnet.cidr == cidr.trunc()),
        Err(_) => world.subnets.by_specifier(text),
    }
}

/// How MAAS names a subnet in a message.
pub fn describe(world: &World, subnet: &Subnet) -> String {
    let vid = world.vlans.get(subnet.vlan).map_or(0, |vlan| vlan.vid);
    format!("{}:{}(vid={vid})", subnet.name, subnet.cidr)
}

pub fn list(call: &mut Call) -> Result<Vec<Subnet>> {
    Ok(call.world.subnets.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<Subnet> {
    found(by_specifier(call.world, call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<SavedSubnet> {
    call.require_admin_for_endpoint()?;
    let mut form = Form::new(call.form);
    form.require(&["cidr"]);
    let cidr = form.parse("cidr", parse_cidr);
    let vlan = choose_vlan(&mut form, call.world);
    let cidr = form.check_with(cidr)?;
    let mut subnet = Subnet::new(call.world.subnets.next_id(), cidr, form.check_with(vlan)?);
    call.form.assign("cidr", &mut subnet.name);
    save(call, form, subnet)
}

pub fn update(call: &mut Call) -> Result<SavedSubnet> {
    let mut subnet = read(call)?;
    call.require_admin_for_object()?;
    let mut form = Form::new(call.form);
    form.require_or_keep(&["cidr"], false);
    subnet.cidr = form.parse("cidr", parse_cidr).unwrap_or(subnet.cidr);
    let vlan = form.reference("vlan", |id| call.world.vlans.by_id(id));
    subnet.vlan = vlan.map_or(subnet.vlan, |vlan| vlan.id);
    save(call, form, subnet)
}

fn parse_cidr(text: &str) -> Result<IpNet, String> {
    if !text.contains('/') {
        return Err("Required format: <network>/<prefixlen>.".into());
    }
    text.parse().map(|cidr: IpNet| cidr.trunc()).map_err(|_| format!("invalid IPNetwork {text}"))
}

fn choose_vlan(form: &mut Form, world: &World) -> Option<Id> {
    let fabric = form.reference("fabric", |id| world.fabrics.by_id(id));
    if form.params.filled("vlan").is_some() {
        let vlan = form.reference("vlan", |id| world.vlans.by_id(id))?;
        if let Some(fabric) = fabric.filter(|fabric| fabric.id != vlan.fabric) {
            form.reject("vlan", format!("VLAN {} is not in fabric {}.", vlan.vid, fabric.name));
        }
        return Some(vlan.id);
    }
    let vid = form.params.filled("vid").unwrap_or("0");
    let vlan = vlans::by_vid(world, fabric.map_or(DEFAULT_FABRIC, |fabric| fabric.id), vid);
    if vlan.is_none() {
        let place = fabric.map_or("default fabric".into(), |f| format!("fabric {}", f.name));
        form.reject("vid", format!("No VLAN with vid {vid} in {place}."));
    }
    vlan.map(|vlan| vlan.id)
}

fn save(call: &mut Call, mut form: Form, mut subnet: Subnet) -> Result<SavedSubnet> {
    let (world, params) = (&*call.world, call.form);
    let name = form.matching("name", |name| is_word(name, ".: /-"));
    subnet.name = name.map_or(subnet.name, Into::into);
    params.assign("description", &mut subnet.description);
    if params.filled("space").is_some() {
        let message =
            "Spaces may no longer be set on subnets. Set the space on the underlying VLAN.";
        form.reject("space", message);
    }
    read_addresses(&mut form, &mut subnet);
    if let Some(mode) = form.choice("rdns_mode", &["0", "1", "2"]) {
        subnet.rdns_mode = mode.parse().unwrap_or_default();
    }
    subnet.managed = params.checkbox("managed").unwrap_or(subnet.managed);
    subnet.active_discovery =
        params.checkbox("active_discovery").unwrap_or(subnet.active_discovery);
    for (key, slot) in
        [("allow_dns", &mut subnet.allow_dns), ("allow_proxy", &mut subnet.allow_proxy)]
    {
        let is_zero = params.raw(key) == Some("0") && !world.is_3_4();
        *slot = params.checkbox(key).unwrap_or(*slot) && !is_zero;
    }
    if params.has("disabled_boot_architectures") {
        subnet.disabled_boot_architectures = read_boot_methods(&mut form);
    } else {
        keep_last(&mut subnet.disabled_boot_architectures);
    }

    let others =
        || world.subnets.iter().filter(|other| other.id != subnet.id).map(|other| other.cidr);
    let cidr = subnet.cidr;
    if others().any(|other| other == cidr) {
        form.reject("cidr", "Subnet with this Cidr already exists.");
    }
    if !world.is_3_4() && others().any(|other| other.contains(&cidr) || cidr.contains(&other)) {
        form.reject(WHOLE_FORM, format!("Subnet {cidr} would overlap with existing subnets."));
    }
    form.check()?;
    Ok(SavedSubnet(call.world.subnets.put(subnet)))
}

/// Takes names or DHCP architecture codes, and gives names.
fn read_boot_methods(form: &mut Form) -> Vec<String> {
    const KEY: &str = "disabled_boot_architectures";
    let mut names = Vec::new();
    for word in form.params.words(KEY) {
        let code = word.replace("0x", "00:");
        match BOOT_METHODS.iter().find(|(name, own)| *name == word || *own == code) {
            Some((name, _)) => set_tag(&mut names, name, true),
            None => form.reject(KEY, format!("Unknown boot architecture {word}")),
        }
    }
    names
}

fn read_addresses(form: &mut Form, subnet: &mut Subnet) {
    if form.params.has("gateway_ip") {
        subnet.gateway = form.ip("gateway_ip");
    }
    if let Some(gateway) = subnet.gateway {
        let link_local = matches!(gateway, IpAddr::V6(ip) if ip.is_unicast_link_local());
        if !(subnet.cidr.contains(&gateway) || link_local && subnet.cidr.addr().is_ipv6()) {
            form.reject("gateway_ip", "Gateway IP must be within CIDR range.");
        }
    }
    if form.params.has("dns_servers") {
        let words = form.params.words("dns_servers").into_iter();
        match words.map(|word| word.parse().map_err(|_| word)).collect() {
            Ok(servers) => subnet.dns_servers = servers,
            Err(word) => form.reject(
                WHOLE_FORM,
                format!(
                    "Invalid IP address: {word}; provide a list of space-separated IP addresses"
                ),
            ),
        }
    }
}

pub fn delete(call: &mut Call) -> Result<()> {
    let Subnet { id, vlan, .. } = read(call)?;
    call.require_admin_for_object()?;
    let world = &mut *call.world;
    if world.vlans.get(vlan).is_some_and(|vlan| vlan.dhcp_on) && ranges::has_dynamic(world, id) {
        return Err(Error::bad_request(
            "Cannot delete a subnet that is actively servicing a dynamic IP range. \
             (Delete the dynamic range or disable DHCP first.)",
        ));
    }
    let is_in_it = |link: &Link| link.subnet == Some(id);
    let nodes = world.nodes.select(|node| node.links().any(is_in_it));
    let reservations = world.reservations.select(|reservation| reservation.subnet == Some(id));
    let in_use = nodes.iter().flat_map(Node::links).any(|link| is_in_it(link) && link.ip.is_some())
        || reservations.iter().any(|reservation| reservation.interface.is_some());
    if in_use && !world.is_3_4() && !call.query.flag("force", false)? {
        return Err(Error::bad_request(
            "Cannot delete a subnet that has IP addresses in use by nodes. \
             (Use the 'force' parameter to override.)",
        ));
    }
    for mut node in nodes {
        for interface in &mut node.interfaces {
            interface.links.retain(|link| !is_in_it(link));
        }
        nodes::save(world, node);
    }
    for reservation in reservations {
        reservations::remove(world, &reservation);
    }
    world.snippets.remove_where(|snippet| snippet.subnet == Some(id));
    world.ranges.remove_where(|range| range.subnet == id);
    world.reserved_ips.remove_where(|reserved| reserved.subnet == id);
    world.routes.remove_where(|route| route.source == id || route.destination == id);
    world.subnets.remove(id);
    Ok(())
}

pub fn unreserved_ranges(call: &mut Call) -> Result<Value> {
    let subnet = read(call)?;
    let spans = free_space::for_allocation(call.world, &subnet);
    Ok(spans.into_iter().map(|span| show_span(&subnet, span)).collect())
}

pub fn reserved_ranges(call: &mut Call) -> Result<Value> {
    let subnet = read(call)?;
    let mut ranges = Vec::new();
    for (span, purposes) in free_space::in_use(call.world, &subnet) {
        let mut range = show_span(&subnet, span);
        range.insert("purpose".into(), purposes.into());
        ranges.push(range);
    }
    Ok(ranges.into())
}

fn show_span(subnet: &Subnet, span: free_space::Span) -> serde_json::Map<String, Value> {
    let [start, end] = [span.first, span.last].map(|n| json!(free_space::address(subnet, n)));
    // A count beyond 64 bits goes out as a float, the nearest that JSON libraries can read.
    let count = u64::try_from(span.size()).map_or(json!(span.size() as f64), Value::from);
    [("start".into(), start), ("end".into(), end), ("num_addresses".into(), count)]
        .into_iter()
        .collect()
}

pub fn ip_addresses(call: &mut Call) -> Result<Vec<AddressUse>> {
    let subnet = read(call)?;
    let taken = free_space::taken(call.world, &subnet);
    Ok(taken.into_iter().map(AddressUse).collect())
}
