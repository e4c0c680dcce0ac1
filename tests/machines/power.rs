//! `maas_power`: settings and the fallback.

use maas_harness::{
    Action::*, Lifecycle, Need, Setup, Signal, Step, Workspace, allow_warnings, json,
};

use crate::*;

fn settings_are_tried_rotated_and_put_back(version: &str) {
    let Some(maas) = Setup::new().needs(Need::Hardware).version(version).start() else { return };
    let config = |a: &str, dead: u8| {
        machine("a", 0, "deployed = true")
            + &format!("resource \"maas_power\" \"a\" {{\nmachine = maas_machine.a.fqdn\n{a}\n}}\n")
            + &machine("dead", 1, "deployed = true")
            + &power("dead", "maas_machine.dead.id", dead, "fallback_to_manual = true")
            + &machine("new", 2, "")
            + &power("new", "maas_machine.new.pxe_mac_address", 3, "commission = true")
    };
    let plain = r#"power_type = "ipmi"
        address    = local.bmc[1]
        username   = "root"
        password   = "first"
        parameters = { cipher_suite_id = 17, workaround_flags = "opensesspriv,authcap" }"#;
    let redfish = |bmc: u8| {
        format!(
            r#"power_type = "redfish"
            address             = local.bmc[{bmc}]
            username            = "root"
            password_wo         = {PASSWORD:?}
            password_wo_version = 2
            parameters          = {{ node_id = "1" }}
            fallback_to_manual  = true"#
        )
    };
    let held = |name: &str| parameters(&maas, &maas.name(name));
    Lifecycle::new(&maas).run([
        Step::apply(config(plain, 66), &[("*", Create)]),
        Step::check(|at| {
            at.run().assert_warning("has manual power instead of its BMC");
            assert_eq!(at.state["maas_power.dead"]["effective_power_type"], "manual");
            assert_eq!(sorted(&held("a")["workaround_flags"], ""), ["authcap", "opensesspriv"]);
            assert_eq!(maas.api.machine(&maas.name("new"))["status_name"], "Ready");
            assert_eq!(held("new")["power_pass"], PASSWORD);
            // An empty state takes all of it over, the fallback included, without a write.
            let fork = at.workspace.fork();
            maas.without_writes(|| fork.provider("adopt_existing = true").apply())
                .assert_ok()
                .assert_warning("has manual power instead of its BMC");
            let path = format!("machines/{}/", at.state["maas_power.a"].id());
            maas.api.put(&path, &[("power_parameters_power_pass", "c4nary of another")]);
            let run = fork.run(&["apply", "-refresh-only", "-auto-approve"]);
            assert_no_password(run.assert_ok(), &fork.state().raw);
            assert_eq!(fork.state()["maas_power.a"]["password"], "(changed in MAAS)");
            maas.api.put(&path, &[("power_parameters_power_pass", "first")]);
        }),
        Step::fail(
            config(&redfish(66), 66),
            &[("address", "earlier power settings were put back")],
        ),
        Step::check(|at| {
            assert_eq!(
                (&held("a")["power_pass"], &held("a")["power_address"]),
                (&json!("first"), &json!(maas.bmc(1)))
            );
            assert_no_password(at.run(), &at.state.raw);
        }),
        Step::apply(
            config(&redfish(4), 2),
            &[("maas_power.a", Update), ("maas_power.dead", Update)],
        ),
        Step::check(|at| {
            assert_eq!(
                (&held("a")["power_pass"], &held("dead")["power_pass"]),
                (&json!(PASSWORD), &json!(PASSWORD))
            );
            assert_eq!(at.state["maas_power.a"]["password"], json!(null));
            assert_eq!(maas.api.machine(&maas.name("dead"))["tag_names"], json!([]));
            assert_no_password(at.run(), &at.state.raw);
            let new = at.state["maas_power.new"].id();
            let log = maas.try_sandbox().map(|sandbox| sandbox.power_log()).unwrap_or_default();
            assert!(log.iter().all(|entry| entry.system_id == new), "{log:?}");
        }),
    ]);
}

#[test]
fn settings_are_tried_rotated_and_put_back_on_3_7() {
    settings_are_tried_rotated_and_put_back("3.7");
}

#[test]
fn settings_are_tried_rotated_and_put_back_on_3_4() {
    settings_are_tried_rotated_and_put_back("3.4");
}

#[test]
fn an_interruption_while_trying_new_settings_puts_the_earlier_ones_back() {
    allow_warnings(&["This takes over the power"]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let before = parameters(&maas, &maas.machines[0]);
    maas.sandbox().inject(json!({"fault": "hold", "op": "query_power_state"}));
    let workspace = Workspace::new(&maas);
    let mut running = workspace.config(&power("a", "local.machines[0]", 1, "")).spawn_apply();
    maas.sandbox().wait_until_held();
    running.signal(Signal::INT);
    let run = running.wait();
    run.check(parameters(&maas, &maas.machines[0]) == before, "the earlier settings are lost");
}

#[test]
fn the_user_of_nova_has_its_own_name() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).version("3.7").start() else { return };
    let workspace = Workspace::new(&maas);
    let power = r#"resource "maas_power" "a" {
      machine     = maas_machine.a.id
      power_type  = "nova"
      username    = "ops"
      password_wo = "secret"
      parameters  = { nova_id = "1", os_tenantname = "lab", os_authurl = "http://192.0.2.1/" }
    }"#;
    workspace.config(&(machine("a", 0, "deployed = true") + power)).apply().assert_ok();
    assert_eq!(parameters(&maas, &maas.name("a"))["os_username"], "ops");
    workspace.plan().assert_empty();
}
