//! A repair that is configured wrongly is stopped, or warned of, by its plan.

use maas_harness::{Action::*, EDIT_WINDOW};

use crate::*;

fn numbered(number: u8) -> String {
    format!("52:54:00:77:00:{number:02}")
}

fn machine(resource: &str, hostname: &str, [boot, bmc]: [u8; 2], more: &str) -> String {
    let arguments = format!(
        "hostname = '{hostname}'; pxe_mac_address = '{}'; power_type = 'ipmi'; \
         power_parameters = jsonencode({{ power_address = '192.0.2.{bmc}' }}); {more}",
        numbered(boot)
    );
    block("machine", resource, &arguments)
}

fn running(resource: &str, hostname: &str, hardware: [u8; 2], replaced: &[(u8, u8)]) -> String {
    let pair = |(old, new): &(u8, u8)| format!("'{}' = '{}'", numbered(*old), numbered(*new));
    let pairs = Vec::from_iter(replaced.iter().map(pair)).join(", ");
    let more = format!("deployed = true; replaced_mac_addresses = {{ {pairs} }}");
    machine(resource, hostname, hardware, &more)
}

#[test]
fn replaced_macs_vouch_only_for_the_server_that_they_lead_to() {
    let maas = seeded(0);
    let b = running("y", "b", [3, 2], &[]);
    let workspace = applied(&maas, &(running("x", "a", [1, 1], &[]) + &b));
    let refused = |config: String, error| {
        workspace.config(&config).plan().assert_errors(&[error]);
    };
    let (key, shared) = ("replaced_mac_addresses", [(1, 11), (3, 13)]);
    refused(running("x", "b", [13, 7], &shared), ("hostname", "has this hostname"));
    refused(running("x", "z", [50, 7], &shared) + &b, (key, "none of its entries leads"));
    refused(running("x", "a", [11, 1], &[(1, 19)]) + &b, (key, "the same new MAC in both"));
    refused(running("x", "a", [11, 2], &[(1, 11)]) + &b, ("power_parameters", "has this BMC"));

    let both = running("x", "a", [11, 5], &shared) + &running("y", "b", [13, 6], &shared);
    apply_quietly(workspace.config(&both)).assert_actions(&[("*", Update)]);
    assert_eq!(["a", "b"].map(|it| mac(&maas, it, "eth0")), [11, 13].map(numbered));
}

#[test]
fn dropping_a_host_that_was_deployed_by_hand_warns_of_the_window_and_the_refusal() {
    let maas = seeded(1);
    let link = "machine = maas_machine.m.id; network_interface = 'eth0'; \
                subnet = '10.20.0.0/16'; mode = 'STATIC'; ip_address = '10.20.3.1'";
    let workspace =
        applied(&maas, &(machine("m", "a", [1, 1], "") + &block("interface_link", "l", link)));
    deploy(&maas, "a");
    let warns = |run: maas_harness::Run| {
        run.assert_ok().assert_warning(EDIT_WINDOW).assert_warning("The machine is in use");
    };
    warns(workspace.run(&["plan", "-json", "-destroy"]));
    warns(workspace.config("").plan());
}

#[test]
fn a_vlan_whose_key_is_its_vid_is_renumbered_only_with_moved() {
    let maas = seeded(0);
    let subnet = |vlan: &str| block("subnet", "s", &format!("cidr = '198.51.100.0/24'; {vlan}"));
    let keyed = |vid: u16| {
        block("vlan", "v", &format!("for_each = toset(['{vid}']); fabric = 0; vid = each.key"))
            + &subnet(&format!("vlan = maas_vlan.v['{vid}'].id"))
    };
    let workspace = applied(&maas, &keyed(120));
    let id = maas.api.get("fabrics/0/vlans/120/")["id"].clone();
    let run = maas.without_writes(|| workspace.config(&keyed(121)).apply());
    run.assert_errors(&[("vlan", "`original_vid`")]);

    let run = maas.without_writes(|| workspace.config(&subnet("")).apply());
    run.assert_warning("deletes VLAN 120").assert_errors(&[("", "add a `moved` block")]);

    let moved = "moved {\nfrom = maas_vlan.v[\"120\"]\nto = maas_vlan.v[\"121\"]\n}";
    apply_quietly(workspace.config(&(keyed(121) + moved)));
    assert_eq!(maas.api.get("fabrics/0/vlans/121/")["id"], id);
}

#[test]
fn a_card_that_has_left_a_bond_can_go_into_another_machine() {
    let maas = seeded(2);
    let network = |host: &str, mac: &str, more: &str| {
        let arguments = format!(
            "machine = '{host}'; ethernets = {{ eth1 = {{ match = {{ mac_address = '{mac}' }} }} }}; \
             bonds = {{ bond0 = {{ interfaces = ['eth1']{more} }} }}; \
             bridges = {{ br0 = {{ interfaces = ['bond0'] }} }}"
        );
        block("machine_network", host, &arguments)
    };
    let other = "node-0002";
    let [a, b] = [HOST, other].map(|host| mac(&maas, host, "eth1"));
    let workspace = applied(&maas, &(network(HOST, &a, "") + &network(other, &b, "")));
    let (new, own) = (numbered(1), format!(", mac_address = '{b}'"));
    apply_quietly(workspace.config(&(network(HOST, &new, "") + &network(other, &b, ""))));
    assert_eq!(["bond0", "br0"].map(|it| mac(&maas, HOST, it)), [new.as_str(); 2]);

    // A MAC that is configured stays.
    apply_quietly(workspace.config(&(network(HOST, &new, "") + &network(other, &a, &own))));
    assert_eq!(["eth1", "bond0"].map(|it| mac(&maas, other, it)), [a.as_str(), b.as_str()]);
    let run = workspace.config(&(network(HOST, &b, "") + &network(other, &a, &own))).apply();
    run.allow_warning("The MAC is taken").assert_errors(&[("", "First give bond0 another")]);

    // Nor is the bond's machine taken for the one that now has the card.
    let spare = block("machine", "m", &format!("hostname = 'spare'; pxe_mac_address = '{b}'"));
    let adopter = Workspace::new(&maas);
    let run =
        maas.without_writes(|| adopter.provider("adopt_existing = true").config(&spare).apply());
    run.assert_errors(&[("pxe_mac_address", "First give bond0 another")]);
}
