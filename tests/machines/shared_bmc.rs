//! Machines of one chassis share a BMC record in MAAS, and must not move with each other.

use maas_harness::{Need, Setup, Workspace, allow_warnings, json};

use crate::*;

/// Three machines on Redfish BMCs: two on the first, and one on the second.
fn chassis() -> Option<Maas> {
    let maas = Setup::new().needs(Need::Sandbox).machines(3).start()?;
    for (id, (bmc, node)) in maas.machines.iter().zip([(1, "a"), (1, "b"), (2, "b")]) {
        let form = [
            ("power_type", "redfish"),
            ("power_parameters_power_address", &maas.bmc(bmc)),
            ("power_parameters_power_user", "admin"),
            ("power_parameters_power_pass", "kept"),
            ("power_parameters_node_id", node),
        ];
        maas.api.put(&format!("machines/{id}/"), &form);
    }
    Some(maas)
}

fn others(maas: &Maas) -> Vec<Value> {
    maas.machines[1..].iter().map(|id| parameters(maas, id)).collect()
}

fn moves_alone(config: impl Fn(&str, &str) -> String) {
    let Some(maas) = chassis() else { return };
    let (workspace, before) = (Workspace::new(&maas), others(&maas));
    workspace.provider("adopt_existing = true");
    for (bmc, user) in [(1, "admin"), (2, "admin"), (2, "other"), (3, "admin"), (1, "admin")] {
        workspace.config(&config(&maas.bmc(bmc), user)).apply().assert_ok();
        let expected = json!({
            "power_address": maas.bmc(bmc), "power_user": user, "power_pass": "kept", "node_id": "a",
        });
        assert_eq!(parameters(&maas, &maas.machines[0]), expected);
        assert_eq!(others(&maas), before);
    }
    // MAAS refuses an empty user only once the machine has left its BMC.
    let own = parameters(&maas, &maas.machines[0]);
    let run = workspace.config(&config(&maas.bmc(3), "")).apply();
    run.assert_errors(&[("", "earlier power settings were put back")]);
    assert_eq!((parameters(&maas, &maas.machines[0]), others(&maas)), (own, before));
}

fn redfish(address: &str, user: &str) -> String {
    format!(
        r#"resource "maas_power" "a" {{
          machine    = local.machines[0]
          power_type = "redfish"
          address    = "{address}"
          username   = "{user}"
        }}"#
    )
}

#[test]
fn maas_power_moves_one_machine() {
    moves_alone(redfish);
}

#[test]
fn maas_machine_moves_one_machine() {
    moves_alone(|address, user| {
        format!(
            r#"resource "maas_machine" "a" {{
              hostname         = "node-0001"
              power_type       = "redfish"
              power_parameters = jsonencode({{ power_address = "{address}", power_user = "{user}" }})
            }}"#
        )
    });
}

#[test]
fn a_move_that_is_taken_back_takes_no_other_machine_along() {
    allow_warnings(&["This takes over the power"]);
    let Some(maas) = chassis() else { return };
    let before = (parameters(&maas, &maas.machines[0]), others(&maas));
    rig(&maas, &maas.machines[0], json!({"bmc_reachable": false}));
    let workspace = Workspace::new(&maas);
    let run = workspace.config(&redfish(&maas.bmc(2), "admin")).apply();
    run.assert_errors(&[("address", "earlier power settings were put back")]);
    assert_eq!((parameters(&maas, &maas.machines[0]), others(&maas)), before);
}

#[test]
fn a_composed_vm_stays_on_its_vm_host() {
    allow_warnings(&["This takes over the power"]);
    let Some(maas) = chassis() else { return };
    if maas.lacks("composed VMs") {
        return;
    }
    rig(&maas, &maas.machines[0], json!({"composed": true}));
    let workspace = Workspace::new(&maas);
    workspace.config(&redfish(&maas.bmc(3), "admin"));
    maas.without_writes(|| workspace.apply()).assert_errors(&[("", "Change them on the VM host")]);
}
