//! A libvirt host, and a VM that MAAS composes and commissions on it.

use maas_harness::Action::{Create, Import, Update};
use maas_harness::{items, json, report_skip};

use crate::lab::{self, Site};
use crate::wait::stage;

const HOST: &str = "maas_vm_host.it";
const VM: &str = "maas_vm_host_machine.it";

#[test]
fn are_created_updated_imported_and_destroyed() {
    let Some((lab, maas)) = lab::start() else { return };
    let Some(host) = &lab.vm_host else {
        return report_skip("it needs a `vm_host` in MAAS_TEST_GUESTS");
    };
    let variables = json!({"host": host, "suffix": "a", "ratio": 2});
    let mut site = Site::new(&maas, include_str!("vms.tf"), variables);

    stage("add the host and compose", || {
        site.apply().assert_ok().assert_actions(&[("*", Create)]);
    });
    site.plan().assert_empty();
    let (host_id, system_id) = (site.state()[HOST].id(), site.state()[VM].id());
    let path = format!("vm-hosts/{host_id}/");
    let vm = maas.api.machine(&system_id);
    assert_eq!((&vm["status_name"], &vm["cpu_count"]), (&json!("Ready"), &json!(1)));
    assert_eq!(items(&vm["physicalblockdevice_set"]).len(), 2);

    // A refresh makes MAAS read the VM from libvirt again, in place of what commissioning saw.
    maas.api.post(&format!("{path}?op=refresh"), &[]);
    site.plan().assert_empty();

    site.set("suffix", "b");
    site.set("ratio", 3).apply().assert_ok().assert_actions(&[("*", Update)]);
    site.plan().assert_empty();
    let held = maas.api.get(&path);
    assert_eq!(held["name"], maas.name("host-b"));
    assert_eq!(held["cpu_over_commit_ratio"].as_f64(), Some(3.0));
    assert_eq!(maas.api.machine(&system_id)["hostname"], maas.name("vm-b"));

    let import = |(to, id)| format!("import {{\n  to = {to}\n  id = \"{id}\"\n}}\n");
    let other = site.fork();
    other.write("imports.tf", [(HOST, &host_id), (VM, &system_id)].map(import).concat());
    // The update only records the disks in the state.
    other.apply().assert_ok().assert_actions(&[(HOST, Import), (VM, Update)]);
    other.plan().assert_empty();

    site.run(&["destroy", "-json", "-auto-approve", "-target", VM]).assert_ok();
    // If the VM were still on the hypervisor, this would find it.
    let refreshed = maas.api.post(&format!("{path}?op=refresh"), &[]);
    assert_eq!(refreshed["used"]["cores"], 0, "{refreshed:#}");
    site.destroy().assert_ok();
    assert_eq!(maas.api.find(&path), None);
}
