//! The recording has six machines of a real MAAS, each with the netplan that MAAS wrote for it. The
//! other tests vary those machines, and expect what MAAS's source says.

use serde_json::{Value, from_value, json};

use super::*;

struct Recorded {
    machine: Machine,
    routes: Vec<StaticRoute>,
    netplan: Value,
}

fn recordings() -> impl Iterator<Item = Recorded> {
    include_str!("../../../recordings/netplan.jsonl").lines().map(|line| {
        let line: Value = serde_json::from_str(line).unwrap();
        let field = |name: &str| line["machine"][name].clone();
        let machine = Machine {
            hostname: from_value(field("hostname")).unwrap(),
            domain: from_value(field("domain")).unwrap(),
            boot_interface: from_value(field("boot_interface")).unwrap(),
            default_gateways: from_value(field("default_gateways")).unwrap(),
            interface_set: from_value(field("interface_set")).unwrap(),
            ..Machine::default()
        };
        let routes = from_value(line["static_routes"].clone()).unwrap();
        Recorded { machine, routes, netplan: line["netplan"].clone() }
    })
}

impl Recorded {
    fn named(name: &str) -> Self {
        recordings().find(|one| one.machine.hostname == name).unwrap()
    }

    fn interface(&mut self, name: &str) -> &mut Interface {
        self.machine.interface_set.iter_mut().find(|one| one.name == name).unwrap()
    }

    fn subnet(&mut self, interface: &str) -> &mut Subnet {
        self.interface(interface).links[0].subnet.as_mut().unwrap()
    }

    fn render_with(&self, domains: &[Domain], racks: &[RackController]) -> Value {
        let yaml = render(&self.machine, &self.routes, domains, racks).unwrap();
        serde_norway::from_str::<Value>(&yaml).unwrap()["network"].take()
    }

    fn render(&self) -> Value {
        self.render_with(&[], &[])
    }
}

#[test]
fn the_recorded_machines_get_what_maas_wrote() {
    assert_eq!(recordings().count(), 6);
    for mut one in recordings() {
        assert_eq!(one.render(), one.netplan, "{}", one.machine.hostname);
        one.machine.interface_set.reverse();
        one.machine.interface_set.iter_mut().for_each(|one| one.links.reverse());
        assert_eq!(one.render(), one.netplan, "{}, reversed", one.machine.hostname);
    }
}

#[test]
fn an_auto_link_lacks_only_its_address_until_deployment() {
    let mut one = Recorded::named("plain");
    one.interface("eth0").links[0].mode = maas::LinkMode::Auto;
    assert_eq!(one.render(), one.netplan);
    one.interface("eth0").links[0].ip_address = None;
    one.netplan["ethernets"]["eth0"].as_object_mut().unwrap().remove("addresses");
    assert_eq!(one.render(), one.netplan);
}

#[test]
fn of_two_nics_in_one_subnet_the_boot_nic_has_the_gateway() {
    let mut one = Recorded::named("dhcp");
    let link = &mut one.interface("eth1").links[0];
    (link.mode, link.ip_address) = (maas::LinkMode::Static, Some("192.0.2.99".into()));
    one.machine.boot_interface = Some(one.interface("eth1").clone());
    let nics = one.render()["ethernets"].take();
    assert_eq!(nics["eth1"]["gateway4"], "192.0.2.1");
    assert_eq!(nics["eth0"]["gateway4"], Value::Null);
    assert_eq!(
        nics["eth0"]["routes"],
        json!([{"to": "0.0.0.0/0", "via": "192.0.2.1", "table": 1}])
    );

    one.machine.default_gateways.ipv4.link_id = Some(one.interface("eth0").links[0].id);
    assert_eq!(one.render()["ethernets"]["eth0"]["gateway4"], "192.0.2.1");
}

#[test]
fn a_second_ipv6_gateway_gets_an_ipv6_table() {
    let mut one = Recorded::named("dual-stack");
    let mut link = one.interface("eth1.41").links[1].clone();
    (link.id, link.ip_address) = (maas::LinkId(9000), Some("2001:db8:41::9".into()));
    one.interface("eth2").links.push(link);
    let routes = json!([{"to": "::/0", "via": "2001:db8:41::1", "table": 2}]);
    assert_eq!(one.render()["ethernets"]["eth2"]["routes"], routes);
}

#[test]
fn disabled_interfaces_are_left_out_and_disconnected_ones_are_optional() {
    let mut one = Recorded::named("vlans-on-bond");
    one.interface("eth0").vlan = None;
    one.interface("eth1").enabled = Some(false);
    let network = one.render();
    assert_eq!(network["ethernets"]["eth0"]["optional"], true);
    assert_eq!(network["ethernets"]["eth1"], Value::Null);
    assert_eq!(network["bonds"]["bond0"]["interfaces"], json!(["eth2"]));

    one.interface("eth2").enabled = Some(false);
    let network = one.render();
    assert_eq!([&network["bonds"], &network["vlans"]], [&Value::Null; 2]);
}

#[test]
fn settings_that_were_not_recorded_reach_the_file() {
    let mut one = Recorded::named("bridge-on-vlan");
    one.interface("br0").params.bridge_type = Some("ovs".into());
    one.interface("eth2").params.accept_ra = Some(false);
    one.interface("eth2").links = vec![Link { mode: maas::LinkMode::Dhcp, ..Link::default() }];
    let network = one.render();
    let (bridge, nic) = (&network["bridges"]["br0"], &network["ethernets"]["eth2"]);
    assert_eq!([&bridge["openvswitch"], &bridge["optional"]], [&json!({}), &json!(false)]);
    assert_eq!([&nic["accept-ra"], &nic["dhcp4"], &nic["dhcp6"]], [false, true, true]);
}

#[test]
fn subnets_that_allow_it_use_the_rack_controllers_and_search_the_domains() {
    let mut one = Recorded::named("vlans-on-bond");
    let mut rack = RackController {
        system_id: from_value(json!("rack01")).unwrap(),
        ..RackController::default()
    };
    one.subnet("eth0").allow_dns = true;
    one.subnet("eth0").vlan.primary_rack = Some(rack.system_id.clone());
    one.subnet("bond0.42").allow_dns = true;
    rack.interface_set.push(one.interface("eth0").clone());
    rack.interface_set[0].links[0].ip_address = Some("192.0.2.2".into());
    let domains = [("zoo", true), ("maas", true), ("elsewhere", false), ("lab", true)].map(
        |(name, authoritative)| Domain { name: name.into(), authoritative, ..Domain::default() },
    );
    let racks = [rack];
    let servers =
        |addresses: &[&str]| json!({"addresses": addresses, "search": ["maas", "lab", "zoo"]});

    let network = one.render_with(&domains, &racks);
    assert_eq!(network["ethernets"]["eth0"]["nameservers"], servers(&["192.0.2.2", "192.0.2.53"]));
    assert_eq!(network["vlans"]["bond0.41"], one.netplan["vlans"]["bond0.41"]);
    // It has no servers of its own, and so takes those of the default gateway's subnet.
    assert_eq!(network["vlans"]["bond0.42"]["nameservers"], servers(&["192.0.2.53"]));

    one.subnet("eth0").dns_servers.clear();
    let network = one.render_with(&domains, &racks);
    assert_eq!(network["vlans"]["bond0.42"]["nameservers"], servers(&["192.0.2.2"]));
}
