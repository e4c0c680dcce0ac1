//! `maas_vm_host_machine`, and instances on VMs.

use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{
    Lifecycle, Maas, Signal, Step, Workspace, allow_warnings, items, json, oracle, text,
};

use crate::vm_hosts::{ADDRESS, LXD, guests, host, hypervisor, setup};

const VM: &str = "maas_vm_host_machine.it";
const INSTANCE: &str = "maas_instance.it";

fn vm(more: &str) -> String {
    format!("resource \"maas_vm_host_machine\" \"it\" {{\nvm_host = \"kvm\"\n{more}\n}}\n")
}

fn instance(allocate: &str) -> String {
    format!(
        r#"resource "maas_instance" "it" {{
          hostname = "web"
          allocate_params {{
            {allocate}
          }}
          network_interfaces {{
            subnet_cidr = "10.20.0.0/16"
            ip_address  = "10.20.9.1"
          }}
        }}"#
    )
}

/// A MAAS with the VM host `kvm`.
fn site(kind: &str) -> Option<Maas> {
    let maas = setup().start()?;
    maas.api.post("vm-hosts/", &[("type", kind), ("name", "kvm"), ("power_address", ADDRESS)]);
    Some(maas)
}

#[test]
fn lifecycle() {
    let Some(maas) = site("virsh") else { return };
    maas.api.post("domains/", &[("name", "vms.example")]);
    let set = r#"
        hostname = "one"
        domain = "vms.example"
        zone = "zone-a"
        memory = 4096
        storage_disks {
          size_gigabytes = 20
          pool = "default"
        }
        storage_disks { size_gigabytes = 5 }"#;
    let changed = set.replace("one\"", "two\"").replace("zone-a", "zone-b");
    let resized = changed.replace("4096", "1024");
    Lifecycle::new(&maas).run([
        Step::fail(vm("hugepages_backed = true"), &[("hugepages_backed", "only for LXD")]),
        Step::fail(vm("cores = 32\nmemory = 999999"), &[("memory", "less than or equal")]),
        Step::apply(vm(set), &[(VM, Create)]),
        Step::apply(vm(&changed), &[(VM, Update)]),
        Step::fail(
            vm(&format!("{changed}\npinned_cores = 2")),
            &[("pinned_cores", "only for LXD")],
        ),
        Step::fail(vm(&changed.replace("default", "ssd")), &[("pool", "no \"ssd\"")]),
        Step::fail(vm(&changed.replace("default", "a),b:9(c")), &[("", "for a separator")]),
        Step::apply(vm(&resized), &[(VM, Replace)]),
        Step::check(|_| assert_eq!(guests(&maas), json!(["two"]))),
    ]);
    assert_eq!((guests(&maas), maas.api.records()), (json!([]), Vec::new()));
}

#[test]
fn a_host_that_one_apply_installs_composes_pinned_and_wired_vms() {
    let Some(maas) = setup().start() else { return };
    let range = [("type", "dynamic"), ("start_ip", "10.20.200.1"), ("end_ip", "10.20.200.99")];
    maas.api.post("ipranges/", &range);
    let rack = text(&maas.api.get("rackcontrollers/")[0]["system_id"]);
    maas.api.put("fabrics/0/vlans/0/", &[("dhcp_on", "true"), ("primary_rack", &rack)]);
    let wired = r#"
        pinned_core_ids = [0, 1]
        hugepages_backed = true
        network_interfaces {
          name = "data"
          subnet_cidr = "10.20.0.0/16"
          ip_address = "10.20.9.9"
        }"#;
    let config = host("type = \"lxd\"\nmachine = \"node-0001\"", "")
        + &vm(wired).replace("\"kvm\"", "maas_vm_host.it.id");
    let workspace = Workspace::new(&maas);
    let (run, requests) = maas.sandbox().record(|| workspace.config(&config).apply());
    run.assert_ok();
    let compose = requests.iter().find(|it| it.op.as_deref() == Some("compose")).unwrap();
    assert!(compose.fields.iter().any(|field| field == "hugepages_backed"));
    let made = maas.api.machine(&workspace.state()[VM].id());
    assert_eq!(json!([made["cpu_count"], made["ip_addresses"]]), json!([2, ["10.20.9.9"]]));
    maas.without_writes(|| workspace.plan()).assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.machine("node-0001")["status_name"], "Ready");
}

#[test]
fn no_lost_reply_or_kill_makes_a_second_vm() {
    let Some(maas) = site("lxd") else { return };
    let workspace = Workspace::new(&maas);
    maas.sandbox().inject(json!({"fault": "drop", "when": "after", "op": "compose"}));
    workspace.config(&vm("count = 1")).apply().assert_ok();

    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "compose"}));
    let mut applying = workspace.config(&vm("count = 3")).spawn_apply();
    maas.sandbox().wait_until_held();
    applying.signal(Signal::KILL);
    applying.wait();
    maas.sandbox().clear_faults();
    workspace.apply().assert_ok().assert_warning("A killed run left a VM");
    oracle::assert_matches(&maas, &workspace.state());
    assert_eq!((items(&guests(&maas)).len(), maas.api.records()), (3, Vec::new()));
    workspace.destroy().assert_ok();
    assert_eq!(guests(&maas), json!([]));
}

#[test]
fn a_vm_is_not_destroyed_in_use_out_of_reach_or_for_what_maas_measures() {
    let Some(maas) = site("lxd") else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&vm("hostname = \"one\"\ncores = 2")).apply().assert_ok();
    let id = workspace.state()[VM].id();
    maas.sandbox().control("POST", &format!("machines/{id}"), json!({"extra": {"cpu_count": 4}}));
    workspace.apply().assert_empty().assert_warning("The VM was resized");
    let written_out = vm("hostname = \"one\"\ncores = 4\nstorage_disks { size_gigabytes = 8 }");
    let run = maas.without_writes(|| workspace.config(&written_out).apply());
    run.assert_ok().assert_actions(&[(VM, Update)]);
    let resize = |cores| json!({"extra": {"cpu_count": cores}});
    maas.sandbox().control("POST", &format!("machines/{id}"), resize(6));
    workspace.apply().assert_empty().assert_warning("The VM was resized");
    maas.sandbox().control("POST", &format!("machines/{id}"), resize(4));
    workspace.config(&written_out.replace("= 4", "= 2")).plan().assert_actions(&[(VM, Replace)]);
    let too_large = workspace.config(&written_out.replace("= 4", "= 200")).plan();
    too_large.assert_errors(&[("cores", "has cores = 32")]);
    let misplaced = written_out.replace("cores = 4", "cores = 2\nzone = \"nope\"");
    workspace.config(&misplaced).plan().assert_errors(&[("zone", "Unknown zone")]);
    workspace.run(&["taint", VM]).assert_ok();
    let too_large = workspace.config(&written_out.replace("= 4", "= 200")).plan();
    too_large.assert_errors(&[("cores", "has cores = 32")]);
    workspace.config(&written_out).run(&["untaint", VM]).assert_ok();

    let other = workspace.fork();
    other.config(&format!("{}import {{\nto = {VM}\nid = \"one\"\n}}", vm("cores = 8")));
    other.plan().assert_errors(&[("", "cores = 4")]);

    hypervisor(&maas, json!({"reachable": false}));
    workspace.destroy().assert_errors(&[("", "leave it on its host")]);
    hypervisor(&maas, json!({"reachable": true}));
    maas.user().post(&format!("machines/{id}/?op=deploy"), &[]);
    maas.api.wait_for_status(&id, "Deployed");
    maas.without_writes(|| workspace.destroy())
        .assert_errors(&[("", "is Deployed, and user has it")]);
    assert_eq!(guests(&maas), json!(["one"]));
}

#[test]
fn an_instance_goes_before_its_vm() {
    let Some(maas) = setup().start() else { return };
    allow_warnings(&["A deployed machine will be released"]);
    let workspace = Workspace::new(&maas);
    let config = |cores: u8| {
        host(LXD, "")
            + &vm(&format!("cores = {cores}")).replace("\"kvm\"", "maas_vm_host.it.id")
            + &instance("system_id = maas_vm_host_machine.it.id")
    };
    workspace.config(&config(1)).apply().assert_ok();
    let first = guests(&maas);
    let again = workspace.run(&["apply", "-json", "-auto-approve", "-replace=maas_instance.it"]);
    again.assert_ok().assert_actions(&[(INSTANCE, Replace)]);
    assert_eq!(guests(&maas), first);
    workspace
        .config(&config(2))
        .apply()
        .assert_ok()
        .assert_actions(&[(VM, Replace), (INSTANCE, Replace)]);
    let web = maas.api.machine("web");
    assert_eq!(json!([web["cpu_count"], web["status_name"]]), json!([2, "Deployed"]));
    maas.without_writes(|| workspace.plan()).assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!((guests(&maas), maas.api.get("vm-hosts/")), (json!([]), json!([])));
}

#[test]
fn only_an_apply_that_may_compose_does_and_the_release_deletes_that_vm() {
    let Some(maas) = site("lxd") else { return };
    allow_warnings(&["A deployed machine will be released"]);
    let workspace = Workspace::new(&maas);
    workspace
        .config(&instance("min_cpu_count = 20"))
        .apply()
        .assert_errors(&[("", "No machine matches")]);
    let composing = |cores: u8| instance(&format!("min_cpu_count = {cores}\nallow_compose = true"));
    maas.without_writes(|| workspace.config(&composing(20)).plan()).assert_ok();
    assert_eq!(guests(&maas), json!([]));

    workspace.apply().assert_ok();
    let first = guests(&maas);
    maas.without_writes(|| workspace.config(&composing(24)).plan())
        .assert_actions(&[(INSTANCE, Replace)]);
    assert_eq!(guests(&maas), first);
    workspace.apply().assert_ok();
    workspace.run(&["apply", "-json", "-auto-approve", "-replace=maas_instance.it"]).assert_ok();
    assert_eq!(
        (items(&guests(&maas)).len(), &maas.api.machine("web")["cpu_count"]),
        (1, &json!(24))
    );
    oracle::assert_matches(&maas, &workspace.state());
    workspace.destroy().assert_ok();
    assert_eq!((guests(&maas), maas.api.records()), (json!([]), Vec::new()));
}
