//! What MAAS 3.4 accepts although it breaks hosts, and built-in objects under other names.

use maas_harness::{Maas, Setup, Workspace, allow_warnings, items};

/// An error cannot point at a `name` that is not set.
const TOO_LONG: &[(&str, &str)] = &[("", "name is too long")];

fn old_maas() -> Maas {
    Setup::new().version("3.4").machines(1).start_sandbox()
}

fn interface(kind: &str, arguments: &str) -> String {
    let arguments = arguments.replace("; ", "\n");
    format!(
        "resource \"maas_interface_{kind}\" \"a\" {{\nmachine = \"node-0001\"\n{arguments}\n}}\n"
    )
}

#[test]
fn a_long_interface_name_is_refused_at_plan() {
    let maas = old_maas();
    let workspace = Workspace::new(&maas);
    for (kind, arguments) in [
        ("bond", r#"name = "sixteen-letters-"; parents = ["eth1", "eth2"]"#),
        ("bridge", r#"name = "brücke-für-netz"; parent = "eth1""#),
        ("physical", r#"name = "sixteen-letters-"; mac_address = "52:54:01:00:01:01""#),
        ("vlan", r#"name = "sixteen-letters-"; parent = "eth0"; vid = 5"#),
        ("vlan", r#"parent = "enp175s0f1np1"; vid = 100"#),
    ] {
        workspace.config(&interface(kind, arguments)).plan().assert_errors(TOO_LONG);
    }
}

#[test]
fn a_long_default_name_that_only_the_apply_learns_is_refused_there() {
    allow_warnings(&["Links are removed"]);
    let maas = old_maas();
    let workspace = Workspace::new(&maas);
    maas.api.post("fabrics/0/vlans/", &[("vid", "100")]);
    let bridge = interface("bridge", r#"name = "fifteen-letters"; parent = "eth0""#);
    let vlan = interface("vlan", "parent = maas_interface_bridge.a.id; vid = 100");
    workspace.config(&(bridge + &vlan)).apply().assert_errors(TOO_LONG);
    assert_eq!(items(&maas.api.machine("node-0001")["interface_set"]).len(), 4);
}

#[test]
fn what_is_there_already_can_be_managed_and_destroyed_but_not_replaced() {
    allow_warnings(&["This takes over maas_subnet"]);
    let maas = old_maas();
    let nic = maas.api.machine("node-0001")["interface_set"][1]["id"].to_string();
    let create = format!("nodes/{}/interfaces/?op=create_bridge", maas.machines[0]);
    maas.api.post(&create, &[("name", "sixteen-letters-"), ("parent", &nic)]);
    maas.api.post("subnets/", &[("cidr", "10.20.5.0/24")]);
    let workspace = Workspace::new(&maas);
    let bridge = interface("bridge", r#"name = "sixteen-letters-"; parent = "eth1"; tags = ["a"]"#);
    let subnet = "resource \"maas_subnet\" \"a\" {\ncidr = \"10.20.5.0/24\"\nname = \"a\"\n}";
    workspace.provider("adopt_existing = true").config(&(bridge + subnet)).apply().assert_ok();

    workspace.provider("").plan().assert_empty();
    let replace = |address: &str| workspace.run(&["plan", "-json", &format!("-replace={address}")]);
    replace("maas_interface_bridge.a").assert_errors(TOO_LONG);
    replace("maas_subnet.a").assert_errors(&[("cidr", "10.20.0.0/16")]);
    workspace.destroy().assert_ok();
    assert_eq!(items(&maas.api.machine("node-0001")["interface_set"]).len(), 3);
}

#[test]
fn a_subnet_is_neither_made_nor_widened_over_another() {
    let maas = old_maas();
    let workspace = Workspace::new(&maas);
    let apply = |cidrs: [&str; 2]| {
        let arguments = format!("count = 2\ncidr = {cidrs:?}[count.index]");
        workspace.config(&format!("resource \"maas_subnet\" \"a\" {{\n{arguments}\n}}")).apply()
    };
    apply(["192.0.2.0/24", "192.0.2.128/25"]).assert_errors(&[("cidr", "overlap")]);
    workspace.destroy().assert_ok();
    apply(["192.0.2.0/26", "192.0.2.128/25"]).assert_ok();
    apply(["192.0.2.0/25", "192.0.2.128/25"]).assert_ok();
    maas.without_writes(|| apply(["192.0.2.0/24", "192.0.2.128/25"]))
        .assert_errors(&[("cidr", "192.0.2.128/25")]);
}

#[test]
fn the_default_zone_is_known_by_its_id() {
    let maas = Setup::new().version("3.7").start_sandbox();
    maas.api.put("zones/default/", &[("name", "first")]);
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(
        r#"resource "maas_zone" "built_in" { name = "first" }
        resource "maas_zone" "ours" { name = "default" }"#,
    );
    workspace.apply().assert_ok();
    workspace.destroy().assert_ok();
    let zones = maas.api.get("zones/");
    assert_eq!(Vec::from_iter(items(&zones).iter().map(|zone| &zone["name"])), ["first"]);
}
