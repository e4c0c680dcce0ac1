//! `examples/cluster` with its load balancer and some workers on MAAS's own VMs.

use maas_harness::Action::{Create, Delete, Replace};
use maas_harness::cluster::{self, DOMAIN};
use maas_harness::{Value, Workspace, items, json, text};

use crate::yaml;

#[test]
fn one_plan_has_the_metal_and_the_vms() {
    let Some(maas) =
        cluster::setup().hardware_millis(0).needs(maas_harness::Need::Simulator).start()
    else {
        return;
    };
    for (name, zone, address) in
        [("kvm-a", "zone-a", "192.0.2.5"), ("kvm-b", "zone-b", "192.0.2.6")]
    {
        let host = [("type", "lxd"), ("name", name), ("zone", zone), ("power_address", address)];
        maas.api.post("vm-hosts/", &host);
    }
    let workspace = Workspace::copy_of(&maas, "examples/cluster");
    let configure = |hosts: Value, lb_on_vm: bool| {
        workspace.variables(json!({
            "control_plane_count": 1, "compute_count": 1, "bootstrap_complete": true,
            "vm_hosts": hosts, "lb_on_maas_vm": lb_on_vm, "maas_vm_compute_count": 2,
        }))
    };
    configure(json!([]), true).plan().assert_errors(&[("", "at least one VM host")]);
    configure(json!(["kvm-a", "kvm-b"]), true).apply().assert_ok().assert_actions(&[("*", Create)]);

    let dns = cluster::dns(&maas.api);
    let address = |name: &str| dns[&format!("{name}.{DOMAIN}")].clone();
    let place = |name: &str| {
        let it = maas.api.machine(name);
        assert_eq!(
            json!([it["status_name"], it["ip_addresses"]]),
            json!(["Deployed", [address(name)]])
        );
        json!([it["pod"]["name"], it["zone"]["name"]])
    };
    assert_eq!(place("lb-0"), json!(["kvm-b", "zone-b"]));
    assert_eq!(place("compute-vm-0"), json!(["kvm-a", "zone-a"]));
    assert_eq!(place("compute-vm-1"), json!(["kvm-b", "zone-b"]));
    assert_eq!(place("compute-0"), json!([null, "zone-a"]));
    assert_eq!(address("api"), address("lb-0"));
    let (state, workers) = (workspace.state(), ["compute-0", "compute-vm-0", "compute-vm-1"]);
    let mut backends = workers.map(address);
    backends.sort();
    assert_eq!(cluster::backends(&text(state.output("haproxy_config")), 443), backends);
    assert_eq!(cluster::listed_backends(&maas.api, "ingress"), backends);
    assert_eq!(yaml(&text(state.output("inventory_yaml")))["workers"], json!(workers));
    maas.without_writes(|| configure(json!(["kvm-b", "kvm-a"]), true).plan()).assert_empty();

    let moved = configure(json!(["kvm-a", "kvm-b"]), false).apply();
    moved.assert_ok().assert_warning("A deployed machine will be released").assert_actions(&[
        (r#"module.node["lb-0"].maas_instance.this"#, Replace),
        (r#"maas_vm_host_machine.this["lb-0"]"#, Delete),
    ]);
    assert_eq!(place("lb-0"), json!([null, "zone-c"]));

    workspace.destroy().assert_ok();
    let machines = maas.api.get("machines/");
    assert!(items(&machines).iter().all(|it| it["pod"].is_null() && it["status_name"] == "Ready"));
}
