//! The world that the sandbox starts with.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::node::{drivers, hardware, models, power_settings};
use super::prelude::*;
use super::store::{fabrics, nodes};
use super::{account, images, settings, site, storage};

/// More would run out of the seeded subnets.
pub const MAX_MACHINES: i64 = 40_000;

#[derive(Clone)]
pub struct Seed {
    pub version: Version,
    /// Whether it has no images.
    pub is_empty: bool,
    pub has_windows: bool,
    pub machines: u32,
    pub rack_vids: Vec<u16>,
    pub models: ModelChoices,
    /// Decides the seeded system ids, so that a reset brings the same ones back.
    pub random: u64,
    /// Whether `random` decides the system ids of later nodes too.
    pub is_repeatable: bool,
}

impl Seed {
    pub fn build(&self) -> World {
        let mut world = World {
            version: self.version,
            rack_vids: self.rack_vids.clone(),
            models: self.models.clone(),
            settings: settings::defaults(self.version),
            random: fastrand::Rng::with_seed(self.random),
            ..World::default()
        };
        // On 3.4 VLAN ids start at 1, so that an id can be mistaken for a VID.
        world.vlans.start_ids_after(if world.is_3_4() { 0 } else { 5000 });
        let vlan = fabrics::add(&mut world, DEFAULT_FABRIC, "fabric-0".into(), None).default_vlan;
        let name = "maas".into();
        world.domains.put(Domain { id: 0, name, authoritative: true, ttl: None, is_default: true });
        let (name, description) = ("default".into(), "Default pool".into());
        world.pools.put(Pool { id: DEFAULT_POOL, name, description });
        add_zone(&mut world, "default");
        account::users::seed(&mut world);
        account::ssh_keys::seed(&mut world);
        site::repositories::seed(&mut world);
        site::scripts::seed(&mut world);
        images::import::seed(&mut world, self.is_empty);
        if self.has_windows {
            images::uploads::seed_windows(&mut world);
        }

        let subnet = add_subnet(&mut world, vlan, Ipv4Addr::new(10, 250, 0, 0), 24);
        for number in 1..=2 {
            add_rack(&mut world, number, &subnet);
        }
        if self.machines > 0 {
            let subnet = add_subnet(&mut world, vlan, Ipv4Addr::new(10, 20, 0, 0), 16);
            let zones = ["zone-a", "zone-b", "zone-c"].map(|name| add_zone(&mut world, name));
            for (number, zone) in (1..=self.machines).zip(zones.into_iter().cycle()) {
                add_machine(&mut world, number, zone, &subnet);
            }
        }
        if !self.is_repeatable {
            world.random = fastrand::Rng::new();
        }
        world.commit();
        world
    }
}

fn add_zone(world: &mut World, name: &str) -> Id {
    let id = world.zones.next_id();
    world.zones.put(Zone { id, name: name.into(), description: String::new() }).id
}

fn add_subnet(world: &mut World, vlan: Id, network: Ipv4Addr, prefix: u8) -> Subnet {
    let cidr = Ipv4Net::new_assert(network, prefix);
    let subnet = Subnet::new(world.subnets.next_id(), cidr.into(), vlan);
    world.subnets.put(Subnet { gateway: cidr.hosts().next().map(Into::into), ..subnet })
}

fn add_rack(world: &mut World, number: u8, subnet: &Subnet) {
    let mut rack = nodes::new(world, NodeKind::Rack);
    rack.hostname = format!("rack-{number}");
    rack.architecture = "amd64/generic".into();
    let mac = format!("52:54:00:fa:00:{number:02x}");
    let mut nic = Interface::physical(world.ids.interfaces.next(), "eth0".into(), mac);
    let (id, ip) = (world.ids.links.next(), Ipv4Addr::new(10, 250, 0, number + 1).into());
    nic.vlan = Some(subnet.vlan);
    nic.links.push(Link { id, mode: LinkMode::Static, subnet: Some(subnet.id), ip: Some(ip) });
    rack.interfaces.push(nic);
    world.nodes.put(rack);
}

fn add_machine(world: &mut World, number: u32, zone: Id, subnet: &Subnet) {
    let mut machine = nodes::new(world, NodeKind::Machine);
    machine.hostname = format!("node-{number:04}");
    machine.zone = zone;
    machine.status = Status::Ready;
    for index in 0..3 {
        let mac = format!("52:54:01:{:02x}:{:02x}:{index:02x}", number / 256, number % 256);
        let mut nic = Interface::physical(world.ids.interfaces.next(), format!("eth{index}"), mac);
        nic.vlan = Some(subnet.vlan);
        if index == 0 {
            let id = world.ids.links.next();
            nic.links.push(Link { id, mode: LinkMode::Auto, subnet: Some(subnet.id), ip: None });
        }
        nic.ensure_link_up(&mut world.ids);
        machine.interfaces.push(nic);
        // Any other model brings its own further ports.
        if index == 0 && models::choose(&world.models, &machine) != Model::Default {
            break;
        }
    }
    hardware::discover(world, &mut machine);
    storage::layouts::apply_default(world, &mut machine);
    let passed = |id| Some(ScriptSet { id, outcome: Outcome::Passed });
    machine.commissioning = passed(world.ids.script_sets.next());
    machine.testing = passed(world.ids.script_sets.next());
    machine.tests = vec!["smartctl-validate".into()];

    // A BMC whose address ends in `.66` does not answer, so the last number starts at 70.
    let address = format!("10.254.{}.{}", number / 180, 70 + number % 180);
    let given = [("power_address", &*address), ("power_user", "maas"), ("power_pass", "sandbox")];
    let mut parameters = given.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
    power_settings::add_defaults(world.version, &drivers::IPMI, &mut parameters);
    machine.power =
        Power { driver: Some(&drivers::IPMI), parameters, state: PowerState::Off, cleared: false };
    world.nodes.put(machine);
}
