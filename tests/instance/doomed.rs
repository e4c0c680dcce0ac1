//! No host is released for a successor whose `network` or `storage` cannot be built.

use maas_harness::{Action::*, allow_warnings, oracle};

use crate::*;

const REPLACE: [&str; 4] = ["apply", "-json", "-auto-approve", "-replace=maas_instance.a"];
const NAMED: &str = "allocate_params { hostname = \"node-0001\" }";

fn instance(entry: &str, more: &str) -> String {
    format!(
        "resource \"maas_instance\" \"a\" {{\nnetwork = {{ ethernets = {{ eth1 = {{ {entry} }} }} }}\n{more}\n}}\n"
    )
}

fn at(address: &str) -> String {
    format!("addresses = [{address:?}]")
}

fn rooted(size: &str) -> String {
    format!(
        r#"{NAMED}
        storage = {{ disks = {{ system = {{
          match = {{ name = "sda" }}
          partitions = [
            {{ size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" }},
            {{ size = "{size}", fs_type = "ext4", mount_point = "/" }},
          ]
        }} }} }}"#
    )
}

#[test]
fn a_named_machine_is_checked_on_every_way_to_a_replacement() {
    allow_warnings(&["A deployed machine will be released"]);
    let Some(maas) = sandbox(2).start() else { return };
    let other = &maas.api.machine(&maas.machines[1])["boot_interface"]["id"];
    let link = [("mode", "STATIC"), ("subnet", SUBNET), ("ip_address", "10.20.9.2")];
    maas.api.post(&format!("nodes/{}/interfaces/{other}/?op=link_subnet", maas.machines[1]), &link);
    let workspace = workspace(&maas, &instance(&at("10.20.9.1"), &rooted("20GiB")));
    workspace.apply().assert_ok();
    oracle::assert_matches(&maas, &workspace.state());
    let altered = workspace.state().raw.replace("20GiB", "21GiB").replace("10.20.9.1", "10.20.9.7");
    let differences = oracle::differences(&maas, &maas_harness::State::parse(altered)).join("\n");
    assert!(differences.contains("a.network is") && differences.contains("a.storage is"));

    let refused = |entry: &str, size: &str, error| {
        workspace.config(&instance(entry, &rooted(size)));
        maas.without_writes(|| workspace.apply()).assert_errors(&[error]);
    };
    workspace.run(&["taint", "maas_instance.a"]).assert_ok();
    refused(&at("10.99.0.5"), "20GiB", ("network", "No subnet in MAAS has 10.99.0.5"));
    refused(&at("10.20.9.2"), "20GiB", ("network", "in use by node-0002"));
    refused(&at("10.20.9.1"), "5TiB", ("storage", "do not fit"));
    workspace.config(&instance("vid = 77, fabric = \"fabric-0\"", NAMED));
    let run = workspace.run(&["plan", "-json", "-refresh=false"]);
    run.assert_errors(&[("network", "no such VLAN")]);

    let vlan = "resource \"maas_vlan\" \"v\" {\nfabric = \"fabric-0\"\nvid = 77\n}";
    let mended = instance("vid = maas_vlan.v.vid, fabric = \"fabric-0\"", NAMED) + vlan;
    workspace
        .config(&mended)
        .apply()
        .assert_ok()
        .assert_actions(&[("maas_vlan.v", Create), ("*", Replace)]);
}

#[test]
fn any_machine_needs_the_subnets_and_a_good_replacement_goes_through() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = workspace(&maas, &instance(&at("10.20.9.1"), ""));
    workspace.apply().assert_ok();
    // In place this would need `edit_deployed_machines`, and a provider cannot tell the two apart.
    let outlook = "The apply fails if the plan updates this instance in place";
    workspace.config(&instance(&at("10.20.9.2"), "")).plan().assert_ok().assert_warning(outlook);
    let run = workspace.config(&instance(&at("10.20.9.2"), "")).run(&REPLACE);
    run.assert_ok()
        .assert_warning(outlook)
        .check(run.distinct_warnings().len() == 1, "another warning");

    let missing = [("network", "No subnet in MAAS has 10.99.0.5")];
    workspace.config(&instance(&at("10.99.0.5"), ""));
    maas.without_writes(|| workspace.run(&REPLACE))
        .assert_errors(&missing)
        .assert_warning("10.99.0.5");
    workspace.run(&["taint", "maas_instance.a"]).assert_ok();
    maas.without_writes(|| workspace.apply())
        .assert_errors(&missing)
        .assert_warning("will be released");
}

#[test]
fn an_ordinary_key_fails_the_plan_of_what_needs_an_administrator() {
    maas_harness::allow_warnings(&["A deployed machine will be released", "will be reinstalled"]);
    let Some(maas) = sandbox(1).start() else { return };
    let with = |more: &str| format!("resource \"maas_instance\" \"a\" {{\n{more}\n}}");
    // The machine has all of this already.
    let idle = format!("{NAMED}\ncommission = true\nhostname = \"node-0001\"\ndomain = \"maas\"");
    let mut workspace = workspace(&maas, &with(&idle));
    workspace.env("MAAS_API_KEY", &maas.user().key);
    workspace.apply().assert_ok();

    let links = format!(
        "{NAMED}\nnetwork_interfaces {{\nsubnet_cidr = {SUBNET:?}\nip_address = \"10.20.9.1\"\n}}"
    );
    for (argument, config) in [
        ("storage", with(&rooted("20GiB"))),
        ("storage", with(&(rooted("20GiB") + "\nreinstall {}"))),
        ("network", instance(&at("10.20.9.1"), NAMED)),
        ("network_interfaces", with(&links)),
        ("hostname", with("hostname = \"web\"")),
        ("tags_to_add", with("tags_to_add = [\"web\"]")),
    ] {
        let said = format!("only an administrator make the changes that `{argument}`");
        workspace.config(&config).plan().assert_errors(&[("", &said)]);
    }
    workspace.run(&["taint", "maas_instance.a"]).assert_ok();
    maas.without_writes(|| workspace.apply()).assert_errors(&[("tags_to_add", "administrator")]);
}

#[test]
fn a_users_first_create_is_judged_once_its_machine_is_known() {
    let Some(maas) = sandbox(2).start() else { return };
    let config = |name: &str| {
        format!(
            r#"
            resource "terraform_data" "name" {{ input = "node-0002" }}
            resource "maas_instance" "a" {{
              hostname = "{name}"
              allocate_params {{ hostname = terraform_data.name.output }}
            }}"#
        )
    };
    let mut workspace = workspace(&maas, &config("web"));
    workspace.env("MAAS_API_KEY", &maas.user().key);
    let run = maas.without_writes(|| workspace.fork().apply());
    run.assert_errors(&[("hostname", "only an administrator")]);
    workspace.config(&config("node-0002")).apply().assert_ok();
    assert_eq!(status(&maas, &maas.machines[1]), "Deployed");
}
