//! Which server model a machine is, and the NICs and disks that commissioning finds in it.

use crate::rules::prelude::*;

/// The key of [`ModelChoices::hosts`] for a MAC address, a hostname, or its start and `*`.
pub fn host_key(text: &str) -> Result<String, String> {
    let name = text.to_ascii_lowercase();
    let is_name = name == "*" || is_word(name.strip_suffix('*').unwrap_or(&name), "-");
    parse_mac(text).ok().or(is_name.then_some(name)).ok_or_else(|| {
        format!("'{text}' is not a MAC address, a hostname, or the start of a hostname and *.")
    })
}

/// A MAC address counts first, then the hostname, then the longest start of it.
pub fn choose(choices: &ModelChoices, node: &Node) -> Model {
    let name = node.hostname.to_ascii_lowercase();
    let macs = node.interfaces.iter().map(|nic| nic.mac.clone());
    let starts = (0..=name.len()).rev().filter_map(|end| Some(format!("{}*", name.get(..end)?)));
    let mut keys = macs.chain([name.clone()]).chain(starts);
    keys.find_map(|key| choices.hosts.get(&key).copied()).unwrap_or(choices.default)
}

/// MAAS knows a NIC by its MAC address, gives it the kernel's name, and forgets those not found.
pub fn find_ports(ids: &mut Sequences, node: &mut Node, spec: &Spec) {
    let physical = node.interfaces.iter().filter(|nic| nic.kind == InterfaceKind::Physical);
    let known: Vec<(Id, String)> = physical.map(|nic| (nic.id, nic.mac.clone())).collect();
    if node.host.macs.is_empty() {
        let [_, high, middle, low] = node.id.to_be_bytes();
        let made_up =
            (known.len()..).map(|n| format!("52:55:{high:02x}:{middle:02x}:{low:02x}:{n:02x}"));
        let registered = known.iter().map(|(_, mac)| mac.clone());
        node.host.macs = registered.chain(made_up).take(spec.ports.len()).collect();
    }
    let macs = node.host.macs.clone();
    for (id, _) in known.iter().filter(|(_, mac)| !macs.contains(mac)) {
        node.remove_interface(*id);
    }
    for ((name, card), mac) in spec.ports.iter().zip(macs) {
        let held = known.iter().find(|(_, held)| *held == mac);
        let held = held.and_then(|(id, _)| node.interface(*id)).cloned();
        let mut nic =
            held.unwrap_or_else(|| Interface::physical(ids.interfaces.next(), String::new(), mac));
        (nic.name, nic.card, nic.link_connected) = ((*name).into(), Some(card), true);
        (nic.interface_speed, nic.link_speed) = (card.speed, card.speed);
        if card.sriov_max_vf > 0 && !nic.tags.iter().any(|tag| tag == "sriov") {
            nic.tags.push("sriov".into());
        }
        node.put_interface(nic);
    }
}

/// MAAS knows a disk by its serial, and forgets those not found.
pub fn find_drives(ids: &mut Sequences, node: &mut Node, spec: &Spec) {
    node.storage.clear();
    let known = std::mem::take(&mut node.storage.disks);
    for (bay, (name, drive)) in spec.drives.iter().enumerate() {
        let serial = format!("{}{:05}{bay:02}", drive.serial_prefix, node.id);
        let link = format!("{}-{}_{serial}", drive.bus, drive.model.replace(' ', "_"));
        node.storage.disks.push(Disk {
            id: known
                .iter()
                .find(|it| it.serial == serial)
                .map_or_else(|| ids.disks.next(), |it| it.id),
            name: (*name).into(),
            size: drive.size,
            block_size: drive.block_size,
            model: drive.model.into(),
            serial,
            id_path: format!("/dev/disk/by-id/{link}"),
            tags: drive.tags.iter().map(|tag| (*tag).into()).collect(),
            ..Disk::default()
        });
    }
    node.storage.disks.sort_by_key(|disk| disk.id);
}
