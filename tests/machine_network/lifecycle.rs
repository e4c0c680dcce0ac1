//! Building, changing, repairing and destroying a network.

use maas_harness::Action::Update;

use crate::*;

#[test]
fn a_running_host_is_wired_in_one_window_and_left_alone_by_destroy() {
    let maas = site(Setup::new().machines(1).usually("3.4"));
    deploy(&maas, &maas.machines[0]);
    let own = addresses(&maas, "eth0");
    maas.sandbox().clear_logs();
    let workspace = workspace(&maas, &network(PROFILE));
    let (run, requests) = converge(&workspace);
    run.assert_warning("opens an edit window");
    assert_eq!(windows(&requests, &maas.machines[0]), 1);
    assert_eq!(addresses(&maas, "eth0"), own);
    assert_eq!(workspace.state()[ADDRESS]["ip_address"], "198.51.100.10");

    // MAAS renames the NICs of a running host as it is.
    workspace.config(&network(&PROFILE.replace("fast1", "fast9")));
    assert_eq!(windows(&converge(&workspace).1, &maas.machines[0]), 0);
    assert!(maas.sandbox().power_log().is_empty());
    maas.without_writes(|| workspace.destroy()).assert_ok();
}

#[test]
fn drift_is_repaired_and_destroy_puts_back_what_was_found() {
    let maas = one_machine();
    let parent = text(&nic(&maas, "eth1")["id"]);
    let create = |kind: &str| format!("nodes/{}/interfaces/?op=create_{kind}", maas.machines[0]);
    maas.api.post(&create("bridge"), &[("name", "theirs"), ("parent", &parent)]);
    link(&maas, "theirs", "10.20.0.0/16", "10.20.9.1");
    let found = wiring(&maas, "node-0001");
    let workspace = workspace(&maas, &network(PROFILE));
    let (run, _) = converge(&workspace);
    assert!(run.warnings().is_empty(), "{:?}", run.warnings());
    assert_eq!(workspace.state()[ADDRESS]["removes"], json!(["10.20.9.1"]));
    let built = wiring(&maas, "node-0001");

    // Two NICs that have swapped names differ in nothing that the maps show.
    let paths = ["fast0", "fast1"].map(|name| nic_path(&maas, name));
    for (path, name) in [(0, "spare"), (1, "fast0"), (0, "fast1")] {
        maas.api.put(&paths[path], &[("name", name)]);
    }
    converge(&workspace).0.assert_actions(&[(ADDRESS, Update)]);
    assert_eq!(wiring(&maas, "node-0001"), built);

    link(&maas, "eth0", "10.20.0.0/16", "10.20.9.2");
    let (parent, vlan) = (text(&nic(&maas, "eth0")["id"]), text(&nic(&maas, "br0")["vlan"]["id"]));
    maas.api.post(&create("vlan"), &[("parent", &parent), ("vlan", &vlan)]);
    maas.api.put(&nic_path(&maas, "bond0"), &[("bond_mode", "balance-xor")]);
    maas.api.delete(&nic_path(&maas, "br0"));
    maas.api.post(&format!("machines/{}/?op=clear_default_gateways", maas.machines[0]), &[]);
    converge(&workspace);
    assert_eq!(wiring(&maas, "node-0001"), built);

    // What somebody has added since is not the destroy's to take.
    link(&maas, "br0", "203.0.113.0/24", "203.0.113.77");
    maas.without_writes(|| workspace.destroy()).assert_errors(&[("", "203.0.113.77")]);
    converge(&workspace);
    workspace.destroy().assert_ok();
    assert_eq!(wiring(&maas, "node-0001"), found);
}

#[test]
fn a_plan_keeps_each_computed_value_that_the_change_leaves() {
    let maas = one_machine();
    let workspace = workspace(&maas, &network(PROFILE));
    workspace.apply().assert_ok();
    let before = workspace.state()[ADDRESS]["interfaces"].clone();

    // Neither the VLAN nor its subnet is there when this is planned.
    let more = r#"
        resource "maas_vlan" "new" {
          fabric = "fabric-0"
          vid    = 43
        }
        resource "maas_subnet" "new" {
          cidr = "192.0.2.0/24"
          vlan = maas_vlan.new.id
        }"#;
    let added = "vlans = {\nnew = { link = \"bond0\", id = 43, auto = [maas_subnet.new.id] }";
    let changed = PROFILE.replace("vlans = {", added).replace("113.10", "113.11");
    workspace.config(&(network(&changed) + more)).save_plan().assert_ok();
    let (after, mut expected) = (planned(&workspace), before);
    expected["br0"].as_object_mut().unwrap().remove("addresses");
    assert_eq!((&after["interfaces"], &after["ip_address"]), (&expected, &json!("198.51.100.10")));
    workspace.apply_saved().assert_ok();
    oracle::assert_matches(&maas, &workspace.state());
    assert_eq!(
        workspace.state()[ADDRESS]["interfaces"]["br0"]["addresses"],
        json!(["203.0.113.11"])
    );

    let (run, requests) = maas.sandbox().record(|| workspace.plan());
    run.assert_empty();
    let of_machine =
        |it: &&Request| it.path.starts_with("machines/") || it.path.starts_with("nodes/");
    assert_eq!(requests.iter().filter(of_machine).count(), 1, "{requests:#?}");
}
