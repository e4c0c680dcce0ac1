//! `maas_machine` from create to destroy.

use maas_harness::{
    Action::*, Lifecycle, Need, Setup, Step, Workspace, allow_warnings, cost, json, text,
};

use crate::*;

#[test]
fn every_argument_is_set_changed_and_cleared_and_other_peoples_tags_stay() {
    let Some(maas) = Setup::new().needs(Need::Hardware).start() else { return };
    let (place, domain) = (maas.name("east"), format!("{}.test", maas.prefix()));
    maas.api.post("zones/", &[("name", &place)]);
    maas.api.post("resourcepools/", &[("name", &place)]);
    let domain_id = text(&maas.api.post("domains/", &[("name", &domain)])["id"]);
    let theirs = maas.name("theirs");
    maas.api.post("tags/", &[("name", &theirs)]);
    let (kernel, is_dpu) =
        if maas.version == "3.4" { ("ga-22.04", "null") } else { ("ga-24.04", "true") };
    let config = |full: &str, host: &str, name: &str| {
        machine("full", 0, full)
            + &machine("host", 10, &format!("deployed = true\n{host}"))
            + &format!(
                r#"resource "maas_machine" "named" {{
                  hostname        = "${{local.prefix}}-{name}"
                  pxe_mac_address = upper(replace(local.mac[20], ":", "-"))
                  architecture    = "arm64"
                  zone            = "{place}"
                  pool            = "{place}"
                  min_hwe_kernel  = "{kernel}"
                  is_dpu          = {is_dpu}
                }}
                resource "maas_machine_lock" "locked" {{ machine = maas_machine.locked.hostname }}
                "#
            )
            + &machine("locked", 30, "deployed = true")
    };
    let first = ipmi(1)
        + r#"description     = "first & \"only\" 100% é"
        mac_addresses   = [local.mac[1], local.mac[2]]
        tags            = ["${local.prefix}-a", "${local.prefix}-b"]
        testing_scripts = ["none"]
        commissioning_scripts = ["bmc-config"]
        script_parameters     = { storage = "all" }
        skip_bmc_config = true"#;
    let second = ipmi(2)
        + &format!(
            r#"description    = "second"
            mac_addresses  = [local.mac[2], local.mac[3]]
            tags           = ["${{local.prefix}}-b", "${{local.prefix}}-c"]
            zone           = "{place}"
            pool           = "{place}"
            domain         = {domain_id}
            min_hwe_kernel = "ga-22.04""#
        );
    let cleared = r#"description = ""
        min_hwe_kernel   = ""
        tags             = []
        mac_addresses    = []
        zone             = "default"
        power_type       = "manual"
        power_parameters = "{}""#;
    let full = || maas.api.machine(&maas.name("full"));
    let qualified = format!("two.{domain}");
    Lifecycle::new(&maas).leave_alone("maas_machine.locked").run([
        Step::apply(config(&first, "", "one"), &[("*", Create)]),
        Step::check(|at| {
            let state = &at.state["maas_machine.full"];
            assert_eq!((&state["status"], &state["commission"]), (&json!("Ready"), &json!(true)));
            assert_eq!(state["cpu_count"], full()["cpu_count"]);
            assert_eq!(state["block_devices"][0]["name"], full()["blockdevice_set"][0]["name"]);
            assert_eq!(sorted(&state["network_interfaces"], ""), [0, 1, 2].map(|n| maas.mac(n)));
            assert_eq!(at.state["maas_machine.host"]["status"], "Deployed");
            assert_eq!(at.state["maas_machine.named"]["status"], "New");
            assert_eq!(parameters(&maas, &state.id())["power_pass"], PASSWORD);
            assert_no_password(at.run(), &at.state.raw);
            maas.api.post(&format!("tags/{theirs}/?op=update_nodes"), &[("add", &state.id())]);
            if let Some(sandbox) = maas.try_sandbox() {
                assert_eq!(costly(&sandbox.requests()), 4);
                assert!(sandbox.power_log().iter().all(|entry| entry.system_id == state.id()));
                sandbox.clear_logs();
            }
        }),
        Step::apply(
            config(&second, &ipmi(3), &qualified),
            &[
                ("maas_machine.full", Update),
                ("maas_machine.host", Update),
                ("maas_machine.named", Update),
            ],
        ),
        Step::check(|at| {
            at.run().assert_warning("not commissioned again");
            assert_eq!(at.state["maas_machine.named"]["fqdn"], maas.name(&qualified));
            assert_eq!(
                sorted(&full()["tag_names"], ""),
                ["b", "c", "theirs"].map(|n| maas.name(n))
            );
            assert_eq!(
                sorted(&full()["interface_set"], "mac_address"),
                [0, 2, 3].map(|n| maas.mac(n))
            );
            if let Some(sandbox) = maas.try_sandbox() {
                assert_eq!((costly(&sandbox.requests()), sandbox.power_log()), (3, vec![]));
            }
        }),
        Step::apply(
            config(cleared, &ipmi(3), "two"),
            &[("maas_machine.full", Update), ("maas_machine.named", Update)],
        ),
        Step::check(|_| {
            assert_eq!(full()["tag_names"], json!([theirs]));
            assert_eq!(maas.api.machine(&maas.name("two"))["fqdn"], maas.name(&qualified));
            assert_eq!(sorted(&full()["interface_set"], "mac_address"), [maas.mac(0)]);
        }),
    ]);
}

#[test]
fn destroy_refuses_a_machine_in_use_and_a_locked_one_explains_itself() {
    allow_warnings(&["The machine is locked"]);
    let Some(maas) = Setup::new().needs(Need::Hardware).start() else { return };
    let workspace = Workspace::new(&maas);
    let config = |description: &str| {
        machine("locked", 1, &format!("deployed = true\ndescription = {description:?}"))
    };
    let used = register(&maas, "used", 0, &[("deployed", "true")]);
    let import = format!("import {{\n to = maas_machine.used\n id = {:?}\n}}\n", maas.mac(0));
    workspace.config(&(config("a") + &machine("used", 0, "") + &import)).apply().assert_ok();
    let locked = workspace.state()["maas_machine.locked"].id();
    maas.api.post(&format!("machines/{locked}/?op=lock"), &[]);

    let run = maas.without_writes(|| workspace.config(&config("b")).apply());
    run.assert_errors(&[("", "is locked. Unlock it"), ("", "is Deployed, and")]);
    run.assert_warning("The machine is in use");
    assert_eq!(workspace.state()["maas_machine.used"].id(), used);
}

#[test]
fn a_refresh_costs_the_same_in_any_fleet_and_ignores_odd_neighbours() {
    let cost = |fleet: usize| {
        let maas = Setup::new().machines(fleet).needs(Need::Simulator).start()?;
        let odd = json!({"extra": {"memory": "lots", "zone": null, "new_field": [{}]}});
        maas.sandbox().control("POST", &format!("machines/{}", maas.machines[4]), odd);
        let workspace = Workspace::new(&maas);
        workspace.provider("adopt_existing = true").config(
            r#"resource "maas_machine" "a" {
              count    = 4
              hostname = "node-000${count.index + 1}"
            }
            resource "maas_power" "a" {
              count      = 4
              machine    = maas_machine.a[count.index].hostname
              power_type = "ipmi"
            }"#,
        );
        maas.without_writes(|| workspace.apply()).assert_ok();
        let (run, requests) = maas.sandbox().record(|| workspace.plan());
        run.assert_empty();
        // How many reads share a batch depends on timing, so this bounds what they return.
        assert!(requests.len() <= 8, "{requests:#?}");
        Some(cost::total_bytes(&requests))
    };
    let Some(small) = cost(5) else { return };
    let large = cost(300).unwrap();
    assert!(large < small * 11 / 10, "{small} bytes grew to {large}");
}
