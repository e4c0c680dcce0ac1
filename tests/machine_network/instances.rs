//! A network on a machine that an instance names: no mistake in it costs a reinstall.

use maas_harness::{EDIT_WINDOW, allow_warnings};

use crate::*;

fn instance(nic: &str, address: &str, fs_type: &str) -> String {
    format!(
        r#"resource "maas_instance" "i" {{
          allocate_params {{ hostname = "node-0001" }}
          network = {{ ethernets = {{ {nic}, addresses = ["{address}"] }} }} }}
          storage = {{ disks = {{ sda = {{
            match      = {{ name = "sda" }}
            partitions = [
              {{ size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" }},
              {{ size = "20GiB", fs_type = "{fs_type}", mount_point = "/" }},
            ]
          }} }} }}
        }}
        "#
    )
}

#[test]
fn the_network_of_a_new_instance_is_checked_before_anything_is_lost() {
    allow_warnings(&["The machine loses addresses", "A deployed machine will be released"]);
    const FAST: &str = "fast = { match = { name = \"eth1\" }";
    let maas = one_machine();
    link(&maas, "eth1", "10.20.0.0/16", "10.20.9.9");
    let workspace = workspace(&maas, &instance(FAST, "10.99.0.5", "ext4"));
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.assert_errors(&[("", "No subnet in MAAS has 10.99.0.5")]);
    assert!(!requests.iter().any(|it| it.method != "GET" && it.path.contains("blockdevices")));

    workspace.config(&instance(FAST, "10.20.9.1", "ext4"));
    workspace.plan().assert_ok().assert_warning("takes 10.20.9.9");
    workspace.apply().assert_ok();

    workspace.config(&instance("slow = { match = { name = \"eth7\" }", "10.20.9.1", "xfs"));
    workspace.plan().assert_errors(&[("", "No NIC matches slow")]);

    workspace.config(&instance(FAST, "10.99.0.5", "ext4"));
    workspace.plan().assert_ok().assert_warning("No subnet in MAAS has 10.99.0.5");
    workspace
        .run(&["plan", "-json", "-replace=maas_instance.i"])
        .assert_errors(&[("network", "No subnet in MAAS has 10.99.0.5")])
        .assert_warning("No subnet in MAAS has 10.99.0.5");

    // The release gives the NIC its name back, so another key finds it.
    let moved = instance(&FAST.replace("fast", "slow"), "10.99.0.5", "xfs");
    workspace
        .config(&moved)
        .plan()
        .assert_errors(&[("network", "No subnet in MAAS has 10.99.0.5")]);
    let subnet = "resource \"maas_subnet\" \"s\" { cidr = \"10.99.0.0/24\" }";
    let moved = moved.replace("network =", "depends_on = [maas_subnet.s]\nnetwork =");
    let run = workspace.config(&(moved + subnet)).plan();
    run.assert_ok();
    assert!(!run.stdout.contains("No subnet"), "{}", run.stdout);
}

#[test]
fn replacing_the_network_spares_an_instance_that_refers_to_it() {
    let maas = one_machine();
    let instance = r#"resource "maas_instance" "i" {
      allocate_params { system_id = maas_machine_network.n.id }
    }"#;
    let workspace = workspace(&maas, &(network("ethernets = { eth1 = {} }") + instance));
    workspace.apply().assert_ok();
    let before = workspace.state()["maas_instance.i"]["deployment_id"].clone();
    workspace.run(&["apply", "-json", "-auto-approve", &format!("-replace={ADDRESS}")]).assert_ok();
    assert_eq!(workspace.state()["maas_instance.i"]["deployment_id"], before);
}

#[test]
fn an_address_changes_while_the_instance_under_the_network_is_replaced() {
    allow_warnings(&[EDIT_WINDOW]);
    let maas = one_machine();
    let config = |address: &str| {
        network(&format!("ethernets = {{ eth1 = {{ addresses = [{address:?}] }} }}"))
            .replace("\"node-0001\"", "maas_instance.i.id")
            + "resource \"maas_instance\" \"i\" {}"
    };
    let workspace = workspace(&maas, &config("10.20.9.1"));
    workspace.apply().assert_ok();
    workspace.config(&config("10.20.9.2"));
    workspace.run(&["apply", "-json", "-auto-approve", "-replace=maas_instance.i"]).assert_ok();
    assert_eq!(addresses(&maas, "eth1"), ["10.20.9.2"]);
}
