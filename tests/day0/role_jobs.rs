//! What `examples/lab` makes of the Ansible role's keys for DHCP, DNS, users and settings.

use maas_harness::{Maas, Need, Workspace, allow_warnings, items, json, lab, oracle, text};

const INVENTORY: &str = include_str!("role_jobs.yaml");
const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIB8eHRwbGhkYFxYVFBMSERAPDg0MCwoJCAcGBQQDAgEA ann";

#[test]
fn the_roles_keys_work() {
    allow_warnings(&["unknown keys"]);
    let Some(maas) = lab::setup().needs(Need::Sandbox).machines(1).start() else { return };
    if maas.version == "3.4" && maas.lacks("racks, which have an address wherever they serve DHCP")
    {
        return;
    }
    let workspace = lab::workspace(&maas);
    std::fs::create_dir_all(workspace.dir().join("keys/ssh")).unwrap();
    workspace
        .write("keys/ssh/ann.pub", format!("# Her laptop\n{KEY}\n"))
        .write("lab.yaml", INVENTORY);
    workspace.apply().assert_ok().assert_warning("ignored: `maas_ntp_server`, `maas_zoen` of two.");
    workspace.plan().assert_empty();
    let state = workspace.state();
    oracle::assert_matches(&maas, &state);

    assert_snippets(&maas);
    assert_hosts(&maas);
    let setting = |name: &str| maas.api.get(&format!("maas/?op=get_config&name={name}"));
    assert_eq!(setting("ntp_servers"), "ntp1.example ntp2.example");
    assert_eq!(setting("ntp_external_only"), true);
    assert_eq!(setting("kernel_opts"), "console=tty0 console=ttyS1,115200");
    assert_eq!(maas.api.get("users/ben/")["is_superuser"], true);
    assert_eq!(state["module.site.maas_ssh_keys.admin[\"ann\"]"]["keys"], json!([KEY]));
    assert_eq!(*state.output("unlisted_hosts"), json!(["node-0001"]));

    for (right, wrong, error) in [
        ("198.51.100.11", "198.51.100.666", "`storage_ip` 198.51.100.666 is not an IP address"),
        ("maas_zoen: a", "ip: [192.0.2.11]", "the leases of one and two share 192.0.2.11"),
        ("maas_zoen: a", "ip: 192.0.2.300", "`ip` 192.0.2.300 is not an IP address"),
    ] {
        let run = workspace.write("lab.yaml", INVENTORY.replace(right, wrong)).plan();
        run.check(run.errors().iter().any(|it| it.says(error)), error);
    }
    remove_a_relay_and_a_host(&workspace);
}

fn assert_snippets(maas: &Maas) {
    let snippet = |name: &str| {
        let value = text(&maas.api.get(&format!("dhcp-snippets/{name}/"))["value"]);
        Vec::from_iter(value.split_whitespace()).join(" ")
    };
    assert_eq!(items(&maas.api.get("dhcp-snippets/")).len(), 4);
    assert_eq!(snippet("global_dhcp"), "max-lease-time 7200; one-lease-per-client true;");
    assert_eq!(
        snippet("front_classes"),
        r#"class "guests" { match if substring(hardware, 1, 3) = 52:54:00; }"#
    );
    assert_eq!(
        snippet("front_pools"),
        "pool { allow members of \"guests\"; range 192.0.2.100 192.0.2.109; next-server 192.0.2.2; \
         filename \"efi\\\\boot\"; } pool { allow unknown-clients; range 192.0.2.110 192.0.2.119; \
         range 192.0.2.130 192.0.2.139; }"
    );
    assert_eq!(
        snippet("front_hosts"),
        "host one-front { hardware ethernet 52:54:00:00:00:01; fixed-address 192.0.2.11; \
         option domain-name-servers 192.0.2.53, 192.0.2.54; option host-name \"one\"; }"
    );
    assert_eq!(maas.api.get("dhcp-snippets/front_hosts/")["subnet"]["vlan"]["dhcp_on"], true);
}

fn assert_hosts(maas: &Maas) {
    let links = |hostname| {
        let machine = maas.api.machine(hostname);
        let links = items(&machine["interface_set"]).iter().flat_map(|nic| items(&nic["links"]));
        let shown = links.filter(|link| link["mode"] != "link_up").map(|link| {
            let place = link.get("ip_address").unwrap_or(&link["subnet"]["cidr"]);
            format!("{} {}", text(&link["mode"]), text(place))
        });
        Vec::from_iter(shown)
    };
    assert_eq!(links("one"), ["static 192.0.2.11", "static 198.51.100.11"]);
    assert_eq!(links("two"), ["dhcp 192.0.2.0/24", "dhcp 198.51.100.0/24"]);

    let id = text(&maas.api.machine("one")["system_id"]);
    assert_eq!(
        maas.api.get(&format!("machines/{id}/?op=power_parameters"))["power_boot_type"],
        "efi"
    );
    let records = maas.api.get("dnsresources/");
    let shown = |it: &maas_harness::Value| {
        format!("{} {}", text(&it["fqdn"]), text(&it["ip_addresses"][0]["ip"]))
    };
    let mut records = Vec::from_iter(items(&records).iter().map(shown));
    records.sort();
    assert_eq!(records, ["one.front.example 192.0.2.11", "one.ipmi.example 203.0.113.11"]);
}

fn remove_a_relay_and_a_host(workspace: &Workspace) {
    let (maas, state) = (workspace.maas, workspace.state());
    let vlan = format!("vlans/{}/", state["module.site.maas_vlan.this[\"lab/200\"]"].id());
    assert_eq!(maas.api.get(&vlan)["relay_vlan"]["vid"], 100);
    let inventory = INVENTORY.replace("relay_vlan: 100", "relay_vlan: ''");
    let (one, two) = (inventory.find("  one.front").unwrap(), inventory.find("  two:").unwrap());
    workspace
        .write("lab.yaml", [&inventory[..one], &inventory[two..]].concat())
        .apply()
        .assert_ok();

    assert!(maas.api.get(&vlan)["relay_vlan"].is_null());
    assert_eq!(maas.api.find_machine("one"), None);
    assert_eq!(maas.api.get("dnsresources/"), json!([]));
    assert_eq!(*workspace.state().output("unlisted_hosts"), json!(["node-0001"]));
    workspace.plan().assert_empty();
}
