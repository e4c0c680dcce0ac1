//! `examples/rack` and the module behind it, from the sheet to deployed hosts.

use maas_harness::rack::{self, BMC_PASSWORD, HOSTS, SHEET};
use maas_harness::{Action::*, Value, cluster, items, json, paths, text};

const NEW_ROW: &str = "r12-cpu00,compute,52:54:00:12:00:0c,203.0.113.112,192.0.2.112,,\n";

fn named<'a>(all: &'a Value, name: &str) -> &'a Value {
    items(all).iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("no {name} in {all}"))
}

#[test]
fn the_example_is_short() {
    let files = paths::repository().join("examples/rack").read_dir().unwrap();
    let hcl = files.map(|it| it.unwrap().path()).filter(|it| it.extension() == Some("tf".as_ref()));
    let lines: usize = hcl.map(|it| std::fs::read_to_string(it).unwrap().lines().count()).sum();
    assert!(lines <= 60, "{lines} lines");
}

#[test]
fn the_sheet_becomes_hosts_and_a_row_touches_only_its_own() {
    let Some(maas) = rack::setup().start() else { return };
    let workspace = rack::workspace(&maas);
    let plan = workspace.save_plan();
    plan.assert_ok().check(plan.warnings().is_empty(), "the plan should be quiet");
    assert!(!workspace.show_plan().to_string().contains(BMC_PASSWORD));
    workspace.apply_saved().assert_ok();
    assert_eq!(HOSTS.map(|host| rack::is_deployed(&maas, host)), [true; 5]);
    let state = workspace.state();
    assert!(!state.raw.contains(BMC_PASSWORD));
    assert_eq!(state.managed().filter(|it| it.address.contains("r12-osd01")).count(), 2);
    assert_eq!(state.output("addresses")["r12-osd02"], "192.0.2.102");

    let osd = maas.api.machine("r12-osd01");
    let (nics, disks) = (&osd["interface_set"], &osd["blockdevice_set"]);
    assert_eq!(named(nics, "fast1")["children"], json!(["bond0"]));
    assert_eq!(named(nics, "fast1")["interface_speed"], 25000);
    assert_eq!(named(nics, "back")["links"][0]["ip_address"], "198.51.100.101");
    assert_eq!(named(disks, "md0")["filesystem"]["mount_point"], "/");
    let partitions = |name| items(&named(disks, name)["partitions"]).len();
    assert_eq!(["sda", "sdb", "sdc", "nvme0n1"].map(partitions), [2, 2, 0, 0]);

    let kept = SHEET.lines().filter(|line| !line.starts_with("r12-osd02"));
    workspace.write("rack.csv", Vec::from_iter(kept).join("\n") + "\n" + NEW_ROW);
    let removed = text(&maas.api.machine("r12-osd02")["system_id"]);
    maas.sandbox().clear_logs();
    workspace.apply().assert_ok().assert_actions(&[
        (r#"module.rack.maas_machine.host["r12-cpu00"]"#, Create),
        (r#"module.rack.maas_instance.host["r12-cpu00"]"#, Create),
        (r#"module.rack.maas_machine.host["r12-osd02"]"#, Delete),
        (r#"module.rack.maas_instance.host["r12-osd02"]"#, Delete),
    ]);
    let mut expected = [removed, text(&maas.api.machine("r12-cpu00")["system_id"])];
    expected.sort();
    assert_eq!(cluster::touched(&maas), expected);
    assert!(maas.api.find_machine("r12-osd02").is_none());
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.get("machines/"), json!([]));
}

#[test]
fn a_dead_bmc_holds_up_no_other_host() {
    let Some(maas) = rack::setup().start() else { return };
    let workspace = rack::workspace(&maas);
    // The sandbox's BMCs do not answer at an address that ends in 66.
    workspace.write("rack.csv", SHEET.replace("203.0.113.102", "203.0.113.66"));
    workspace.apply().assert_errors(&[("commission", "r12-osd02")]);
    assert_eq!(HOSTS.map(|host| rack::is_deployed(&maas, host)), [true, true, true, false, true]);

    let id = text(&maas.api.machine("r12-osd02")["system_id"]);
    maas.sandbox().control("POST", &format!("machines/{id}"), json!({"bmc_reachable": true}));
    let instance = r#"module.rack.maas_instance.host["r12-osd02"]"#;
    workspace.apply().assert_ok().assert_actions(&[(instance, Create)]);
    assert_eq!(HOSTS.map(|host| rack::is_deployed(&maas, host)), [true; 5]);
    assert_eq!(maas.api.records(), [""; 0]);
}

#[test]
fn a_fault_in_the_sheet_fails_the_plan_and_names_the_host() {
    let Some(maas) = rack::setup().start() else { return };
    let workspace = rack::workspace(&maas);
    let sheet = SHEET
        .replace("198.51.100.101", "")
        .replace("r12-cpu01,compute", "r12-cpu01,gpu")
        .replace("192.0.2.103", "192.0.2.102/24");
    workspace.write("rack.csv", sheet).plan().assert_errors(&[
        ("", "Host r12-osd01: its `back_ip` cell is empty"),
        ("", "Host r12-cpu01: there is no profile \"gpu\". The profiles are compute, storage"),
        ("", "Host r12-osd02: 192.0.2.102 is used more than once, by r12-osd02 and r12-osd03"),
        ("", "Host r12-osd03: 192.0.2.102 is used more than once"),
    ]);
    let plan =
        workspace.write("rack.csv", SHEET.replace("203.0.113.102", "203.0.113.102/24")).plan();
    plan.assert_errors(&[("", "without a `/`")]);
    workspace.write("rack.csv", SHEET.replace("Back IP", "Cluster IP")).plan().assert_errors(&[
        ("", "Host r12-osd01: the sheet has no column `back_ip`"),
        ("", "Host r12-osd02: the sheet has no column `back_ip`"),
        ("", "Host r12-osd03: the sheet has no column `back_ip`"),
    ]);
}

#[test]
fn a_host_with_the_address_of_its_gateway_is_not_deployed() {
    let Some(maas) = rack::setup().start() else { return };
    let workspace = rack::workspace(&maas);
    workspace.write("rack.csv", SHEET.replace("192.0.2.102", "192.0.2.1"));
    workspace.apply().assert_errors(&[("", "192.0.2.1 is the gateway of its subnet")]);
    assert_eq!(HOSTS.map(|host| rack::is_deployed(&maas, host)), [true, true, true, false, true]);
}

#[test]
fn a_dead_server_is_retired_as_the_error_says() {
    let Some(maas) = rack::setup().start() else { return };
    let workspace = rack::workspace(&maas);
    let header = SHEET.lines().take_while(|line| !line.starts_with("r12-"));
    let header = Vec::from_iter(header).join("\n") + "\n";
    let dead = SHEET.lines().find(|line| line.starts_with("r12-osd02")).unwrap();
    workspace.write("rack.csv", format!("{header}{dead}\n")).apply().assert_ok();
    let id = text(&maas.api.machine("r12-osd02")["system_id"]);
    maas.sandbox().control("POST", &format!("machines/{id}"), json!({"bmc_reachable": false}));

    // Its successor takes over its address.
    workspace.write("rack.csv", header + &NEW_ROW.replace("192.0.2.112", "192.0.2.102"));
    for _ in 0..2 {
        workspace.apply().assert_errors(&[("", &format!("machine delete {id}"))]);
        assert!(
            workspace.state().managed().any(|it| it.address.contains("instance.host[\"r12-osd02"))
        );
    }
    maas.api.delete(&format!("machines/{id}/"));
    workspace.apply().assert_ok();
    assert_eq!(maas.api.machine("r12-cpu00")["status_name"], "Deployed");
    assert_eq!(workspace.state().output("addresses")["r12-cpu00"], "192.0.2.102");
    workspace.plan().assert_empty();
    assert_eq!(maas.api.records(), [""; 0]);
}
