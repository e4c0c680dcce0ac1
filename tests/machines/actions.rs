//! The actions and the functions.

use maas_harness::{Need, Setup, Workspace, json};

use crate::*;

/// Invokes each `(action, machine)` in one apply.
pub fn invoking(actions: &[(&str, &str)]) -> String {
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
    let bmc = [
        ("power_type", "ipmi"),
        ("power_parameters_power_address", &maas.bmc(1)),
        ("deployed", "true"),
    ];
    let registered = register(&maas, "registered", 0, &bmc);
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
fn a_bmc_address_goes_into_maas_and_comes_back() {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(1).start() else { return };
    let url = format!("idrac-virtualmedia://{}/redfish/v1/Systems/7", maas.bmc(1));
    let workspace = Workspace::new(&maas);
    workspace.config(&format!(
        r#"locals {{ parsed = provider::maas::parse_bmc_address("{url}") }}
        resource "maas_power" "a" {{
          machine    = local.machines[0]
          power_type = local.parsed.power_type
          parameters = local.parsed.parameters
          username   = "root"
          password   = "calvin"
        }}
        output "url" {{
          value = provider::maas::bmc_address(local.parsed.scheme, {{
            power_address = maas_power.a.address
            node_id       = 7
          }})
        }}"#
    ));
    workspace.apply().assert_ok();
    assert_eq!(workspace.state().output("url"), &json!(url));
    assert_eq!(parameters(&maas, &maas.machines[0])["node_id"], "7");
    workspace.config(r#"output "a" { value = provider::maas::parse_bmc_address("ilo://a") }"#);
    workspace.plan().assert_errors(&[("", "must be one of ipmi, redfish")]);
}
