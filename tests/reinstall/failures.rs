//! A reinstall that fails, is killed or loses its machine.

use std::net::TcpListener;

use crate::*;

fn deployed(maas: &Maas) -> Workspace<'_> {
    let workspace = Workspace::new(maas);
    workspace.config(&instance("jammy", "reinstall {}")).apply().assert_ok();
    workspace.config(&instance("noble", "reinstall {}"));
    maas.sandbox().clear_logs();
    workspace
}

#[test]
fn a_failed_deployment_keeps_the_machine_and_the_next_apply_goes_on() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = deployed(&maas);
    let (before, id) = (fields(&maas, "web", "system_id ip_addresses"), workspace.state()[A].id());
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
    let applying = workspace.spawn_apply();
    maas.api.wait_for_status(&id, "Deploying");
    maas.hardware(&[&id, "failed-deployment"]);
    applying.wait().assert_errors(&[("", "keeps the machine")]).assert_warning(WIPED);
    let state = workspace.state();
    assert_eq!(state[A]["deploy_params"][0]["distro_series"], "jammy");
    assert!(!state[A].tainted);

    // The host is down, so going back to the old image is a reinstall too.
    maas.automatic_hardware();
    reinstall(workspace.config(&instance("jammy", "reinstall {}")));
    assert_eq!(fields(&maas, "web", "system_id ip_addresses"), before);
    assert_eq!(fields(&maas, "web", "status_name distro_series"), json!(["Deployed", "jammy"]));
    workspace.plan().assert_empty();
}

#[test]
fn a_killed_reinstall_keeps_its_machine_through_a_refresh_and_a_destroy_ends_it() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = deployed(&maas);
    let (id, address) = (workspace.state()[A].id(), workspace.state()[A].text("ip_address"));
    disturb(&workspace, json!({"op": "release"}), Signal::KILL);
    maas.api.wait_for_status(&id, "Ready");
    workspace.run(&["apply", "-json", "-auto-approve", "-refresh-only"]).assert_ok();
    assert_eq!(workspace.state()[A].text("ip_address"), address);

    // The new instance must not be given the machine that is Ready.
    let both = instance("noble", "reinstall {}") + "\nresource \"maas_instance\" \"b\" {}";
    let run = workspace.config(&both).apply();
    run.assert_ok()
        .assert_actions(&[(A, Update), ("maas_instance.b", Create)])
        .assert_warning(WIPED);
    assert_eq!(fields(&maas, &id, "distro_series ip_addresses"), json!(["noble", [address]]));
    assert_eq!(wipes(&maas), [1, 1]);

    disturb(
        workspace.config(&both.replace("noble", "jammy")),
        json!({"op": "release"}),
        Signal::KILL,
    );
    workspace.destroy().assert_ok().check(wipes(&maas) == [1, 1], "it was deployed on its way out");
    assert_eq!(fields(&maas, &id, "status_name hostname"), json!(["Ready", "node-0001"]));
    assert_nothing_left(&maas);
}

#[test]
fn losing_the_machine_is_an_error() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = deployed(&maas);
    let id = workspace.state()[A].id();
    maas.sandbox().inject(json!({"fault": "hold", "op": "allocate"}));
    let applying = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    maas.user().post("machines/?op=allocate", &[("system_id", &id)]);
    maas.sandbox().clear_faults();
    applying.wait().assert_errors(&[("", "taken by somebody else")]).assert_warning(WIPED);
    assert_eq!(fields(&maas, &id, "status_name owner"), json!(["Allocated", "user"]));
    assert_eq!(wipes(&maas), [0; 0]);
    assert_nothing_left(&maas);
}

#[test]
fn a_host_that_is_not_ready_fails_and_is_only_waited_for_again() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = deployed(&maas);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let config = |time| {
        let block = format!("ready_host = \"127.0.0.1\"\nready_port = {}", address.port());
        instance("noble", &format!("timeouts {{ update = \"{time}\" }}\nreinstall {{\n{block}\n}}"))
    };
    let run = workspace.config(&config("8s")).apply();
    run.assert_errors(&[("ready_port", "accepts no connection")]).assert_warning(WIPED);
    let _listener = TcpListener::bind(address).unwrap();
    workspace.config(&config("5m")).apply().assert_ok().assert_actions(&[(A, Update)]);
    assert_eq!(wipes(&maas), [1]);
    workspace.plan().assert_empty();
}
