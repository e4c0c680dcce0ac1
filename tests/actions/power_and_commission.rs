//! `maas_power_cycle` and `maas_commission`.

use maas_harness::allow_warnings;

use crate::*;

/// Invokes each `(action, machine)` in one apply.
fn invoking(actions: &[(&str, &str)]) -> String {
    let block = |(number, (action, machine)): (usize, &(&str, &str))| {
        format!(
            r#"action "{action}" "a{number}" {{
              config {{
                machine = "{machine}"
                timeout = "2m"
              }}
            }}
            resource "terraform_data" "a{number}" {{
              lifecycle {{
                action_trigger {{
                  events  = [after_create]
                  actions = [action.{action}.a{number}]
                }}
              }}
            }}
            "#
        )
    };
    actions.iter().enumerate().map(block).collect()
}

#[test]
fn actions_wait_and_report_their_progress() {
    let setup = Setup::new().needs(Need::Actions).needs(Need::Sandbox).machines(2);
    let Some(maas) = setup.start() else { return };
    let ids = &maas.machines;
    deploy(&maas, &ids[0]);
    maas.sandbox().clear_logs();
    let workspace = Workspace::new(&maas);
    let config = invoking(&[("maas_power_cycle", &ids[0]), ("maas_commission", "node-0002")]);
    let run = workspace.config(&config).apply();
    run.assert_ok().assert_warning("resets the storage layout");
    for step in ["powering off (hard)", "power is on", ": Commissioning", ": Ready"] {
        let is_said = run.events_of("action_progress").any(|it| it.to_string().contains(step));
        run.check(is_said, format!("no progress says {step:?}"));
    }
    let log = maas.sandbox().power_log().into_iter().filter(|entry| entry.system_id == ids[0]);
    assert_eq!(log.map(|entry| entry.action).collect::<Vec<_>>(), ["off", "on"]);
    assert_eq!(maas.api.machine(&ids[1])["status_name"], "Ready");
}

#[test]
fn actions_refuse_what_is_unsafe() {
    allow_warnings(&["Warnings when planning action"]);
    let setup = Setup::new().needs(Need::Actions).needs(Need::Sandbox).version("3.4").machines(3);
    let Some(maas) = setup.start() else { return };
    let ids = &maas.machines;
    deploy(&maas, &ids[0]);
    deploy(&maas, &ids[1]);
    maas.api.post(&format!("machines/{}/?op=lock", ids[0]), &[]);
    maas.sandbox().control(
        "POST",
        &format!("machines/{}", ids[1]),
        json!({"bmc_reachable": false}),
    );
    let (address, mac) = (maas.bmc(1), maas.mac(0));
    let form = [
        ("mac_addresses", mac.as_str()),
        ("architecture", "amd64/generic"),
        ("power_type", "ipmi"),
        ("power_parameters_power_address", &address),
        ("deployed", "true"),
    ];
    let registered = text(&maas.api.post("machines/", &form)["system_id"]);
    let workspace = Workspace::new(&maas);
    workspace.config(&invoking(&[
        ("maas_power_cycle", &ids[0]),
        ("maas_power_cycle", &ids[1]),
        ("maas_power_cycle", &ids[2]),
        ("maas_power_cycle", &registered),
        ("maas_commission", &ids[1]),
    ]));
    maas.without_writes(|| workspace.apply()).assert_errors(&[
        ("", "is locked"),
        ("", "BMC does not answer"),
        ("", "it is Ready, not Deployed"),
        ("", "an OS and a link on record"),
        ("", "is Deployed. Only a New"),
    ]);
}

#[test]
fn a_power_cycle_waits_for_a_busy_rack_controller() {
    let setup = Setup::new().needs(Need::Actions).needs(Need::Sandbox).version("3.4").machines(1);
    let Some(maas) = setup.needs(Need::Simulator).start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    change_host(&maas, id, json!({"busy_requests": 1}));
    maas.sandbox().clear_logs();
    Workspace::new(&maas).config(&invoking(&[("maas_power_cycle", id)])).apply().assert_ok();
    assert_eq!(power_actions(&maas), ["off", "on"]);
    let requests = maas.sandbox().requests();
    assert_eq!(requests.iter().filter(|it| it.op.as_deref() == Some("power_on")).count(), 2);
}

#[test]
fn a_power_cycle_refuses_a_soft_stop_that_would_cut_the_power() {
    allow_warnings(&["redfish driver would cut the power"]);
    let Some(maas) = sandbox(1).start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    let redfish = [
        ("power_type", "redfish"),
        ("power_parameters_power_user", "u"),
        ("power_parameters_power_pass", "p"),
    ];
    maas.api.put(&format!("machines/{id}/"), &redfish);
    assert_refused(
        &maas,
        &[("power_cycle", id, "stop_mode = \"soft\"", "redfish driver would cut the power")],
    );
}
