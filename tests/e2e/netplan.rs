//! Netplan itself, and a YAML 1.1 parser, on the `netplan` of `maas_machine_network`.

use std::fs;
use std::path::{Path, PathBuf};

use maas_harness::{Setup, Value, Workspace, text};

use crate::programs::{debian, outcome, tool};

/// Text that YAML 1.1 takes for a boolean or a number, and a second gateway in each family.
const AWKWARD: &str = r#"
    resource "maas_subnet" "second_ipv6" {
      cidr       = "2001:db8:1::/64"
      gateway_ip = "2001:db8:1::1"
    }
    resource "maas_machine_network" "awkward" {
      machine = "node-0007"
      ethernets = {
        eth0   = { auto = ["10.20.0.0/16"] }
        "on"   = { match = { mac_address = "52:54:00:12:34:56" }, addresses = ["192.0.2.16", "2001:db8:1::16"] }
        "0700" = { match = { name = "eth1" } }
      }
      vlans = {
        "0700.41" = { link = "0700", id = 41, addresses = ["198.51.100.16", "2001:db8:41::1:16"], default_gateway = true }
      }
      depends_on = [maas_subnet.second_ipv6, maas_static_route.this]
    }
    output "awkward" { value = maas_machine_network.awkward.netplan }
"#;

/// The program behind `netplan generate`. Where it has a package of its own and this machine has
/// that already, it is not unpacked.
fn generator() -> PathBuf {
    let path = "usr/libexec/netplan/generate";
    let unpacked = tool("debian").join(path);
    if unpacked.exists() { unpacked } else { Path::new("/").join(path) }
}

/// What netplan writes for systemd-networkd, under a root of its own.
fn generate(netplan: &str) -> Result<String, String> {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("etc/netplan")).unwrap();
    fs::write(root.path().join("etc/netplan/50-maas.yaml"), netplan).unwrap();
    outcome(debian(generator()).arg("--root-dir").arg(root.path()))?;
    let files = fs::read_dir(root.path().join("run/systemd/network")).unwrap();
    Ok(files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect())
}

/// Reads it with PyYAML, as cloud-init does.
fn read_as_yaml_1_1(netplan: &str) -> Value {
    let script = "import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.argv[1])))";
    let printed = outcome(debian("/usr/bin/python3").args(["-c", script, netplan])).unwrap();
    serde_json::from_str(&printed).unwrap()
}

#[test]
fn netplan_accepts_every_layout() {
    let maas = Setup::new().machines(7).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.write("recorded.tf", include_str!("../netplan/recorded.tf"));
    workspace.config(AWKWARD).apply().assert_ok();
    let state = workspace.state();

    for (name, expected) in [
        ("plain", "Gateway=192.0.2.1"),
        ("dhcp", "DHCP=yes"),
        ("bond", "Mode=active-backup"),
        ("vlans-on-bond", "[RoutingPolicyRule]\nFrom=198.51.100.0/24\nTable=1"),
        ("bridge-on-vlan", "STP=true"),
        ("dual-stack", "Gateway=2001:db8:41::1"),
    ] {
        let written = generate(&text(&state.output("netplans")[name])).unwrap();
        assert!(written.contains(expected), "{name}:\n{written}");
    }

    let netplan = text(state.output("awkward"));
    let written = generate(&netplan).unwrap();
    assert!(written.contains("Destination=::/0\nGateway=2001:db8:1::1"), "{written}");
    // That is how MAAS writes the route.
    generate(&netplan.replace("::/0", "0.0.0.0/0")).unwrap_err();

    let network = &read_as_yaml_1_1(&netplan)["network"];
    assert_eq!(network["ethernets"]["on"]["match"]["macaddress"], "52:54:00:12:34:56");
    assert_eq!(network["ethernets"]["0700"]["set-name"], "0700");
    assert_eq!(network["vlans"]["0700.41"]["link"], "0700");
}
