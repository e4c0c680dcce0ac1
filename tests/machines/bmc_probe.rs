//! Trying a BMC: what counts as no answer, and what the error says otherwise.

use maas_harness::{Need, Setup, Workspace, allow_warnings, json};

use crate::*;

/// Gives a machine without a BMC its first one, and expects an error that says `cause`. Gives the
/// number of queries.
fn fails_without_fallback(maas: &Maas, cause: &str) -> usize {
    let id = &maas.machines[0];
    maas.api.put(&format!("machines/{id}/"), &[("power_type", "manual")]);
    let workspace = Workspace::new(maas);
    // Only on a rack controller's subnet does MAAS tell a refused login from silence.
    let config = power("a", "local.machines[0]", 1, "fallback_to_manual = true");
    workspace.config(&config.replace("local.bmc[1]", "\"10.250.0.99\""));
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    assert_no_password(run.assert_errors(&[("address", cause)]), "");
    let machine = maas.api.machine(id);
    assert_eq!((&machine["power_type"], &machine["tag_names"]), (&json!("manual"), &json!([])));
    requests.iter().filter(|it| it.op.as_deref() == Some("query_power_state")).count()
}

#[test]
fn a_wrong_password_is_tried_once_and_its_cause_is_quoted() {
    for (version, cause) in [("3.4", "Incorrect password"), ("3.7", "exit status 1")] {
        let setup = Setup::new().needs(Need::Sandbox).version(version).machines(1);
        let Some(maas) = setup.start() else { continue };
        rig(&maas, &maas.machines[0], json!({"bmc_password": "another"}));
        fails_without_fallback(&maas, cause);
        assert_eq!(host(&maas, &maas.machines[0])["refused_logins"], 1);
    }
}

#[test]
fn a_wrong_password_of_a_routed_bmc_is_named_as_a_possible_cause() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    rig(&maas, &maas.machines[0], json!({"bmc_password": "another"}));
    // MAAS forgets its route to a BMC only with the BMC.
    maas.api.put(&format!("machines/{}/", maas.machines[0]), &[("power_type", "manual")]);
    let workspace = Workspace::new(&maas);
    let run = workspace.config(&power("a", "local.machines[0]", 1, "")).apply();
    run.assert_errors(&[("address", "refused login in the same way")]);
}

#[test]
fn a_cause_that_quotes_the_password_is_masked() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let body = format!("ipmipower -p {PASSWORD} failed");
    maas.sandbox().inject(json!({
        "fault": "status", "status": 500, "body": body, "op": "query_power_state", "count": 0,
    }));
    assert_eq!(fails_without_fallback(&maas, "ipmipower -p (redacted) failed"), 1);
}

#[test]
fn a_stopped_rack_controller_is_not_a_silent_bmc() {
    for version in ["3.4", "3.7"] {
        let setup = Setup::new().needs(Need::Simulator).version(version).machines(1);
        let Some(maas) = setup.start() else { continue };
        for rack in items(&maas.api.get("rackcontrollers/")) {
            rig(&maas, &text(&rack["system_id"]), json!({"stopped": true}));
        }
        assert_eq!(fails_without_fallback(&maas, "is down. Start it"), 1);
    }
}

#[test]
fn an_earlier_refusal_does_not_hide_that_the_bmc_is_silent_now() {
    let setup = Setup::new().needs(Need::Sandbox).version("3.4").machines(1);
    let Some(maas) = setup.start() else { return };
    rig(&maas, &maas.machines[0], json!({"bmc_password": "another"}));
    fails_without_fallback(&maas, "Incorrect password");
    let workspace = Workspace::new(&maas);
    workspace.config(&power("a", "local.machines[0]", 66, "fallback_to_manual = true"));
    workspace.apply().assert_ok().assert_warning("has manual power instead of its BMC");
}

#[test]
fn nothing_falls_back_that_needs_the_bmc() {
    allow_warnings(&["The machine will be commissioned"]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let [a, b] =
        [("a", 0), ("b", 1)].map(|(name, mac)| format!("{:?}", register(&maas, name, mac, &[])));
    let workspace = Workspace::new(&maas);
    for (machine, need) in [(a, "state = \"off\""), (b, "commission = true")] {
        workspace.config(&power("a", &machine, 66, &format!("fallback_to_manual = true\n{need}")));
        workspace.apply().assert_errors(&[("address", "The BMC does not answer")]);
    }
}
