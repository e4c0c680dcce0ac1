//! `maas_vm_host` and its data source.

use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{
    Lifecycle, Maas, Need, Setup, Signal, Step, Value, Workspace, items, json, oracle, text,
};

const HOST: &str = "maas_vm_host.it";
pub const ADDRESS: &str = "192.0.2.5";
pub const VIRSH: &str = "type = \"virsh\"\npower_address = \"qemu+ssh://me@192.0.2.5/system\"";
pub const LXD: &str = "type = \"lxd\"\npower_address = \"192.0.2.5:8443\"";
const INSTALLED: &str = "type = \"virsh\"\nmachine = \"node-0001\"";

pub fn setup() -> Setup {
    Setup::new().needs(Need::Simulator).machines(1).hardware_millis(0)
}

pub fn host(kind: &str, more: &str) -> String {
    format!("resource \"maas_vm_host\" \"it\" {{\n{kind}\n{more}\n}}\n")
}

pub fn hypervisor(maas: &Maas, change: Value) {
    maas.sandbox().control("POST", &format!("hypervisors/{ADDRESS}"), change);
}

/// The names of the VMs that exist, whatever MAAS knows.
pub fn guests(maas: &Maas) -> Value {
    maas.sandbox().control("GET", &format!("hypervisors/{ADDRESS}"), Value::Null)["vms"].take()
}

fn setting(maas: &Maas, key: &str) -> String {
    let id = &maas.api.get("vm-hosts/")[0]["id"];
    text(&maas.api.get(&format!("vm-hosts/{id}/?op=parameters"))[key])
}

fn status(maas: &Maas) -> Value {
    maas.api.machine("node-0001")["status_name"].take()
}

#[test]
fn lifecycle_by_address() {
    let Some(maas) = setup().start() else { return };
    let set = r#"
        name = "kvm"
        zone = "zone-a"
        tags = ["fast"]
        power_pass = "first"
        cpu_over_commit_ratio = 1.1
        default_macvlan_mode = "vepa""#;
    let changed = set.replace("zone-a", "zone-b").replace("first", "second").replace("1.1", "4");
    let cleared = changed.replace("\"fast\"", "").replace("vepa", "");
    Lifecycle::new(&maas).run([
        Step::fail(host("type = \"lxd\"", ""), &[("", "has no server")]),
        Step::fail(host(VIRSH, "project = \"a\""), &[("project", "virsh has no")]),
        Step::fail(host(LXD, "key_wo = \"a\""), &[("key_wo", "needs `certificate`")]),
        Step::fail(
            host(LXD, "cpu_over_commit_ratio = 10.5"),
            &[("cpu_over_commit_ratio", "0 to 10")],
        ),
        Step::apply(host(VIRSH, set), &[(HOST, Create)]),
        Step::apply(host(VIRSH, &changed), &[(HOST, Update)]),
        Step::apply(host(VIRSH, &cleared), &[(HOST, Update)]),
    ]);
}

#[test]
fn lifecycle_on_a_machine() {
    let Some(maas) = setup().usually("3.4").start() else { return };
    let deployed =
        |data: &str| format!("name = \"kvm\"\ndeploy_params {{ user_data = \"{data}\" }}");
    let workspace = Workspace::new(&maas);
    workspace.config(&host(INSTALLED, "zone = \"typo\""));
    maas.without_writes(|| workspace.apply()).assert_errors(&[("zone", "Unknown zone")]);
    workspace.config(&host(INSTALLED, "")).apply().assert_ok();
    let password = setting(&maas, "power_pass");
    assert!(!workspace.state().raw.contains(&password));
    workspace.config(&host(INSTALLED, "name = \"kvm\"")).apply().assert_actions(&[(HOST, Update)]);
    oracle::assert_matches(&maas, &workspace.state());
    assert_eq!((setting(&maas, "power_pass"), status(&maas)), (password, json!("Deployed")));

    // An import gives the host, and not the deployment.
    let other = workspace.fork();
    other.write("import.tf", format!("import {{\nto = {HOST}\nid = \"kvm\"\n}}"));
    maas.without_writes(|| other.apply()).assert_ok();
    other.write("import.tf", "").destroy().assert_ok();
    assert_eq!((maas.api.get("vm-hosts/"), status(&maas)), (json!([]), json!("Deployed")));

    for config in [host(INSTALLED, "name = \"kvm\""), host(INSTALLED, &deployed("#cloud-config"))] {
        let run = workspace.config(&config).apply();
        run.assert_ok().assert_actions(&[(HOST, Replace)]).assert_warning("will be released");
    }
    maas.without_writes(|| {
        workspace.plan().assert_empty();
        let hidden = deployed("#cloud-config").replace("user_data", "user_data_wo");
        workspace.config(&host(INSTALLED, &hidden)).plan().assert_actions(&[(HOST, Update)]);
        let misplaced = host(INSTALLED, &format!("{}\nzone = \"nope\"", deployed("# new")));
        workspace.config(&misplaced).plan().assert_errors(&[("zone", "Unknown zone")]);
        let early =
            host(INSTALLED, &(deployed("# new") + "\nlifecycle { create_before_destroy = true }"));
        let run = workspace.config(&early).apply();
        run.assert_errors(&[("", "must go first")]).assert_warning("will be released");
        let misspelt = host(INSTALLED, "deploy_params { distro_series = \"nobel\" }");
        workspace.config(&misspelt).apply().assert_errors(&[("", "MAAS has no image nobel")]);
        workspace.run(&["taint", HOST]).assert_ok();
        let run = workspace.apply();
        run.assert_errors(&[("", "MAAS has no image nobel")]).assert_warning("will be released");
    });
    workspace.destroy().assert_ok();
    assert_eq!((maas.api.get("vm-hosts/"), status(&maas)), (json!([]), json!("Ready")));
    assert_eq!(maas.api.records(), [""; 0]);
}

#[test]
fn a_failed_installation_is_released_and_a_killed_one_is_finished() {
    let Some(maas) = setup().manual_hardware().start() else { return };
    let (workspace, id) = (Workspace::new(&maas), &maas.machines[0]);
    let bad = host(INSTALLED, "deploy_params { distro_series = \"typo\" }");
    workspace.config(&bad).apply().assert_errors(&[("", "no longer holds the machine")]);
    assert_eq!(status(&maas), "Ready");

    maas.sandbox().clear_logs();
    let mut applying = workspace.config(&host(INSTALLED, "name = \"kvm\"")).spawn_apply();
    maas.api.wait_for_status(id, "Deploying");
    applying.signal(Signal::KILL);
    applying.wait();
    maas.hardware(&[id, "deployed"]);
    maas.automatic_hardware();
    workspace.apply().assert_ok().assert_warning("A killed run left a machine allocated");
    let statuses = Vec::from_iter(maas.sandbox().status_log().into_iter().map(|it| it.status));
    assert_eq!(statuses, ["Allocated", "Deploying", "Deployed"]);
    oracle::assert_matches(&maas, &workspace.state());
    workspace.destroy().assert_ok();
    assert_eq!((status(&maas), maas.api.records()), (json!("Ready"), Vec::new()));
}

#[test]
fn a_create_ends_only_when_maas_can_use_the_host() {
    let Some(maas) = setup().start() else { return };
    let workspace = Workspace::new(&maas);
    hypervisor(&maas, json!({"password": "canary-right"}));
    workspace.config(&host(LXD, "")).apply().assert_errors(&[("power_address", "not trusted")]);
    hypervisor(&maas, json!({"reachable": false}));
    let trusted = "name = \"lxd\"\npassword_wo = \"canary-right\"";
    let hasty = host(LXD, &format!("{trusted}\ntimeouts {{ create = \"3s\" }}"));
    workspace.config(&hasty).apply().assert_errors(&[("power_address", "No route to host")]);
    assert_eq!((maas.api.get("vm-hosts/"), workspace.state().managed().count()), (json!([]), 0));

    // The reply is lost, the host answers late, and MAAS learns its size later still.
    hypervisor(&maas, json!({"cores": 0}));
    let lost =
        json!({"fault": "drop", "when": "after", "method": "POST", "path": "vm-hosts", "op": ""});
    maas.sandbox().inject(lost);
    maas.sandbox().inject(json!({"fault": "hold", "op": "refresh", "skip": 1}));
    let data = "data \"maas_vm_host\" \"it\" { name = maas_vm_host.it.name }";
    let applying = workspace.config(&(host(LXD, trusted) + data)).spawn_apply();
    maas.sandbox().wait_until_held();
    hypervisor(&maas, json!({"reachable": true}));
    maas.sandbox().inject(json!({"fault": "hold", "method": "GET", "path": "vm-hosts/3"}));
    maas.sandbox().control("POST", "faults/release", json!({}));
    maas.sandbox().wait_until_held();
    hypervisor(&maas, json!({"cores": 8}));
    maas.api.post("vm-hosts/3/?op=refresh", &[]);
    maas.sandbox().clear_faults();
    applying.wait().assert_ok();

    let state = workspace.state();
    assert_eq!(items(&maas.api.get("vm-hosts/")).len(), 1);
    for it in [&state[HOST], &state["data.maas_vm_host.it"]] {
        assert_eq!(it["resources_cores_total"], 8);
        assert_eq!(it["certificate"], setting(&maas, "certificate").trim());
    }
    assert!(!state.raw.contains("canary-right") && !state.raw.contains("PRIVATE KEY"));
    maas.without_writes(|| workspace.plan()).assert_empty();

    // Another project needs no password for a certificate that LXD trusts.
    let pair = ["certificate", "key"].map(|key| format!("{key}_wo = {:?}\n", setting(&maas, key)));
    let second = Workspace::new(&maas);
    second.config(&host(LXD, &(pair.concat() + "project = \"other\""))).apply().assert_ok();
    assert!(!second.state().raw.contains("-----BEGIN"));
    maas.without_writes(|| second.plan()).assert_empty();

    let reader = Workspace::new(&maas);
    reader.provider(&format!("api_key = {:?}", maas.user().key));
    reader.config("data \"maas_vm_host\" \"it\" { name = \"lxd\" }").apply().assert_ok();
    assert_eq!(reader.state()["data.maas_vm_host.it"]["power_address"], Value::Null);
}

#[test]
fn a_password_moves_out_of_the_state_and_a_wrong_one_is_taken_back() {
    let Some(maas) = setup().start() else { return };
    let workspace = Workspace::new(&maas);
    hypervisor(&maas, json!({"password": "canary-1"}));
    workspace.config(&host(VIRSH, "power_pass = \"canary-1\"")).apply().assert_ok();
    let hidden = |password: &str| {
        host(VIRSH, &format!("power_pass_wo = \"{password}\"\ntimeouts {{ update = \"3s\" }}"))
    };
    maas.without_writes(|| workspace.config(&hidden("canary-1")).apply()).assert_ok();
    assert!(!workspace.state().raw.contains("canary"));
    workspace.plan().assert_empty();

    workspace.config(&hidden("canary-2")).apply().assert_errors(&[("", "Failed to login")]);
    assert_eq!(setting(&maas, "power_pass"), "canary-1");
    hypervisor(&maas, json!({"password": "canary-2"}));
    workspace.apply().assert_ok().assert_actions(&[(HOST, Update)]);
    assert_eq!(setting(&maas, "power_pass"), "canary-2");
}

#[test]
fn no_destroy_or_move_takes_a_vm_along_unasked() {
    let Some(maas) = setup().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&host(LXD, "")).apply().assert_ok();
    let compose = |host: u8, name| {
        let id = maas.api.post(&format!("vm-hosts/{host}/?op=compose"), &[("hostname", name)]);
        text(&maas.api.wait_for_status(&text(&id["system_id"]), "Ready")["system_id"])
    };

    // MAAS deletes every member of a cluster with any one.
    let [certificate, key] = ["certificate", "key"].map(|key| setting(&maas, key));
    let peer = [
        ("type", "lxd"),
        ("power_address", "192.0.2.6"),
        ("certificate", &certificate),
        ("key", &key),
    ];
    maas.api.post("vm-hosts/", &peer);
    compose(2, "on-peer");
    let cluster = r#"[{"project": "default"}]"#;
    maas.sandbox().inject(json!({"fault": "status", "status": 200, "body": cluster, "path": "vm-clusters", "count": 0}));
    workspace.destroy().assert_errors(&[("", "in use by VM on-peer (Ready)")]);
    maas.sandbox().clear_faults();

    let (_, busy) = (compose(1, "idle"), compose(1, "busy"));
    maas.api.post(&format!("machines/{busy}/?op=deploy"), &[]);
    maas.api.wait_for_status(&busy, "Deployed");
    maas.without_writes(|| {
        workspace.destroy().assert_errors(&[("", "VM idle (Ready), VM busy (Deployed)")]);
        for moved in [LXD.replace(".5:", ".7:"), LXD.replace("8443", "9443")] {
            let run = workspace.config(&host(&moved, "")).apply();
            run.assert_errors(&[("power_address", "cannot move")]);
        }
        workspace.config(&host(LXD, "forget_vms = true")).apply().assert_ok();
        let refused = workspace.destroy();
        refused
            .assert_errors(&[("", "in use by VM busy (Deployed).")])
            .assert_warning("records of idle.");
    });
    maas.api.delete(&format!("machines/{busy}/"));
    let replace = ["apply", "-json", "-auto-approve", "-replace=maas_vm_host.it"];
    maas.without_writes(|| workspace.run(&replace)).assert_errors(&[("", "VM idle (Ready)")]);
    workspace.destroy().assert_ok().assert_warning("MAAS will forget VMs");
    assert_eq!((maas.api.find_machine("idle"), guests(&maas)), (None, json!(["idle"])));
    assert!(maas.api.find_machine("on-peer").is_some());
}

#[test]
fn user_data_that_maas_would_refuse_fails_the_plan() {
    let Some(maas) = setup().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.write("large", "#".repeat(8 << 20));
    workspace.config(&host(INSTALLED, "deploy_params { user_data_wo = file(\"large\") }"));
    workspace.plan().assert_errors(&[("", "The user data is too large")]);
}
