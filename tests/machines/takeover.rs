//! Machines that MAAS has already, and state that another provider wrote.

use maas_harness::{Action::*, Need, Setup, Workspace, allow_warnings, items, json};

use crate::*;

#[test]
fn a_discovered_machine_is_adopted_and_commissioned_but_a_running_one_is_not_taken() {
    allow_warnings(&["This takes over maas_machine"]);
    let Some(maas) = Setup::new().needs(Need::Hardware).start() else { return };
    let discovered = register(&maas, "wise-moth", 0, &[]);
    let running = register(&maas, "running", 1, &[("deployed", "true")]);
    register(&maas, "twin", 2, &[]);
    register(&maas, "other", 3, &[]);
    let workspace = Workspace::new(&maas);
    let config = machine("a", 0, &ipmi(1)) + &machine("b", 1, &ipmi(2)) + &machine("twin", 3, "");
    let run = workspace.config(&config).apply();
    run.assert_errors(&[
        ("pxe_mac_address", &format!("id = \"{running}\"")),
        ("pxe_mac_address", "Two machines match"),
    ]);
    let state = workspace.state();
    assert_eq!((state.managed().count(), state["maas_machine.a"].id()), (1, discovered.clone()));
    let adopted = maas.api.machine(&discovered);
    assert_eq!(
        (text(&adopted["hostname"]), &adopted["status_name"]),
        (maas.name("a"), &json!("Ready"))
    );
    assert_eq!(maas.api.machine(&running)["hostname"], maas.name("running"));
    workspace.config(&machine("a", 0, &ipmi(1))).plan().assert_empty();
}

#[test]
fn lost_replies_and_a_failed_poll_leave_no_duplicate_and_no_taint() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    for fault in [
        json!({"fault": "drop", "when": "after", "method": "POST", "field": "mac_addresses", "count": 2}),
        json!({"fault": "status", "status": 504, "when": "after", "op": "commission"}),
        json!({"fault": "status", "status": 504, "when": "after", "method": "PUT"}),
        json!({"fault": "status", "status": 504, "writes": false, "path": "machines/", "probability": 0.3, "seed": 1, "count": 4}),
    ] {
        maas.sandbox().inject(fault);
    }
    let workspace = Workspace::new(&maas);
    let config = machine("a", 0, &ipmi(1))
        + &machine("b", 1, "deployed = true")
        + &power("b", "maas_machine.b.id", 2, "");
    workspace.config(&config).apply().assert_ok();
    assert_eq!(items(&maas.api.get("machines/")).len(), 2);
    assert_eq!(power_actions(&maas).len(), 1);
    workspace.plan().assert_empty();
}

#[test]
fn state_of_either_canonical_schema_version_plans_nothing() {
    let Some(maas) = Setup::new().start() else { return };
    let (mut config, mut resources) = (String::new(), Vec::new());
    // In the last, commissioning has given MAAS an account of its own on the BMC.
    for (number, version, user) in [(0, 0, "admin"), (1, 1, "admin"), (2, 1, "maas")] {
        let (name, address) = (format!("m{number}"), maas.bmc(number + 1));
        let form = [
            ("power_type", "ipmi"),
            ("power_parameters_power_address", &address),
            ("power_parameters_power_user", user),
            ("power_parameters_power_pass", user),
        ];
        let stored =
            json!({"power_address": address, "power_user": "admin", "power_pass": "admin"});
        let attributes = json!({
            "id": register(&maas, &name, number, &form), "hostname": maas.name(&name),
            "architecture": "amd64/generic", "domain": "maas", "zone": "default", "pool": "default",
            "min_hwe_kernel": "", "pxe_mac_address": maas.mac(number), "timeouts": null,
            "power_type": "ipmi", "skip_bmc_config": false, "testing_scripts": [],
            "power_parameters": if version == 0 { stored.clone() } else { stored.to_string().into() },
            "block_devices": [{"name": "sda", "size_gigabytes": 10, "id_path": "", "model": ""}],
        });
        resources.push(json!({
            "mode": "managed", "type": "maas_machine", "name": name,
            "provider": "provider[\"terraform.local/maas/maas\"]",
            "instances": [{
                "schema_version": version, "attributes": attributes,
                "sensitive_attributes": [[{"type": "get_attr", "value": "power_parameters"}]],
            }],
        }));
        let arguments = format!("power_type = \"ipmi\"\npower_parameters = jsonencode({stored})");
        config += &machine(&name, number, &arguments);
    }
    let state = json!({"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "a", "resources": resources});
    let workspace = Workspace::new(&maas);
    workspace.config(&config).set_state(&state.to_string());
    maas.without_writes(|| workspace.apply()).assert_empty();

    let id = workspace.state()["maas_machine.m2"].id();
    maas.api.put(&format!("machines/{id}/"), &[("power_parameters_power_address", &maas.bmc(9))]);
    // MAAS holds on to the earlier address, even after the machine is deleted.
    maas.api.send("POST", "ipaddresses/?op=release", &[("ip", &maas.bmc(3)), ("force", "true")]);
    workspace.plan().assert_actions(&[("maas_machine.m2", Update)]);
}
