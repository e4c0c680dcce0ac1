//! The hypervisors behind VM hosts, and what MAAS learns from them.

use super::records;
use crate::rules::prelude::*;

const DEFAULT_CAPACITY: Capacity =
    Capacity { cores: 32, memory: 131_072, local_storage: 2_000_000_000_000 };

/// The node that has this address.
pub fn node_at<'a>(world: &'a World, address: &str) -> Option<&'a Node> {
    let ip = address.parse().ok()?;
    world.nodes.with(Key::Ip(ip)).find(|node| node.addresses().any(|own| own == ip))
}

/// Every address has a hypervisor. It is as large as the machine there, if MAAS knows one.
pub fn at(world: &mut World, address: &str) -> Hypervisor {
    if let Some(known) = world.hypervisors.named(address) {
        return known.clone();
    }
    let machine = node_at(world, address).filter(|node| node.cpu_count > 0);
    let capacity = machine.map_or(DEFAULT_CAPACITY, |node| Capacity {
        cores: node.cpu_count,
        memory: node.memory,
        local_storage: node.storage.boot_disk().map_or(0, |disk| disk.size),
    });
    let reachable = machine.is_some() || !address.ends_with(".66");
    let id = world.hypervisors.next_id();
    let (address, password, trusted) = (address.into(), None, Vec::new());
    world.hypervisors.put(Hypervisor { id, address, reachable, password, trusted, capacity })
}

/// Installing a machine wipes the hypervisor that was at its address.
pub fn wipe(world: &mut World, address: &str) {
    if let Some(id) = world.hypervisors.named(address).map(|it| it.id) {
        world.guests.remove_where(|guest| guest.hypervisor == id);
        world.hypervisors.remove(id);
    }
}

pub fn set_reachable(world: &mut World, hypervisor: &mut Hypervisor, reachable: bool) {
    hypervisor.reachable = reachable;
    let is_on_it =
        |node: &Node| node.vm.is_some() && node.power.bmc_host() == Some(&hypervisor.address);
    world.nodes.update_where(is_on_it, |node| node.host.bmc_reachable = Some(reachable));
}

pub fn connect(world: &mut World, host: &VmHost) -> Result<Hypervisor> {
    let mut hypervisor = at(world, host.address());
    let is_lxd = host.power.type_name() == "lxd";
    let password = host.parameter(if is_lxd { "password" } else { "power_pass" });
    let certificate = String::from(host.parameter("certificate").trim());
    let is_trusted = is_lxd && hypervisor.trusted.contains(&certificate);
    let logs_in =
        is_trusted || hypervisor.password.as_deref().is_none_or(|right| right == password);
    let fault = match (is_lxd, hypervisor.reachable, logs_in) {
        (_, true, true) => {
            hypervisor.trusted.extend((is_lxd && !is_trusted).then_some(certificate));
            return Ok(world.hypervisors.put(hypervisor));
        }
        (false, ..) => "Failed to login to virsh console.".into(),
        (true, false, _) => {
            format!("Pod {}: Failed to connect to the LXD REST API: No route to host", host.id)
        }
        (true, ..) if password.is_empty() => {
            "Certificate is not trusted and no password was provided".into()
        }
        (true, ..) => "Password authentication failed: not authorized".into(),
    };
    Err(Error::unavailable(format!("Failed talking to pod: {fault}")))
}

/// Learns the host's size, and commissions each of its VMs that MAAS has no record of.
pub fn discover(world: &mut World, user: User, mut host: VmHost) -> Result<VmHost> {
    let hypervisor = connect(world, &host)?;
    host.total = Some(hypervisor.capacity);
    // LXD trusts the certificate by now, so MAAS forgets the trust password.
    host.power.parameters.remove("password");
    let host = world.vm_hosts.put(host);
    let is_known = |guest: &Guest| {
        world.nodes.iter().any(|it| it.vm.as_ref().is_some_and(|vm| vm.guest == guest.id))
    };
    let found = world.guests.select(|guest| {
        guest.hypervisor == hypervisor.id
            && guest.project == host.parameter("project")
            && !is_known(guest)
    });
    for guest in found {
        let node = records::new(world, &host, &guest);
        records::commission(world, user, node, false)?;
    }
    Ok(host)
}
