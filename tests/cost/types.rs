//! Many objects of each type that is on no machine.

use std::collections::BTreeMap;

use maas_harness::Request;
use maas_harness::cost::Many;

const COUNT: usize = 40;
/// The first ten creates run side by side, and each may read the list.
const MOST_LISTS: usize = 20;

/// Before each of these creates, MAAS's whole list must be read afresh.
const LISTED_FOR_EACH_CREATE: [&str; 4] =
    ["boot_resource", "interface_vlan", "ssh_keys", "vm_host"];
/// The same for each destroy.
const LISTED_FOR_EACH_DESTROY: [&str; 3] = ["fabric", "interface_vlan", "vlan"];
/// MAAS's list leaves out a part of images and of VM hosts.
const REFRESHED_ONE_BY_ONE: [&str; 3] = ["boot_resource", "vm_host", "vm_host_machine"];

/// The reads that were repeated often while their replies grew, shrank or had every object, which
/// makes a run quadratic.
fn growing_lists(requests: &[Request]) -> Vec<(String, usize)> {
    let mut sizes = BTreeMap::<String, Vec<u64>>::new();
    for it in requests.iter().filter(|it| !it.is_write() && !it.is_file()) {
        sizes.entry(format!("{} {:?} {}", it.path, it.op, it.query)).or_default().push(it.bytes);
    }
    sizes.values_mut().for_each(|sizes| sizes.sort());
    let limit = |smallest: u64| (2 * smallest).min(COUNT as u64 * 200);
    sizes.retain(|_, sizes| sizes.len() > MOST_LISTS && sizes[sizes.len() - 1] > limit(sizes[0]));
    sizes.into_iter().map(|(read, sizes)| (read, sizes.len())).collect()
}

#[test]
fn creates_and_destroys_do_not_list_again_and_a_plan_takes_ten_requests() {
    let mut faults = Vec::new();
    for many in Many::all().filter(|it| !it.has_machines()) {
        let is_in = |names: &[&str]| names.contains(&many.name.split(',').next().unwrap());
        let maas = many.maas(COUNT);
        let workspace = many.workspace(&maas, COUNT);
        let (run, requests) = maas.sandbox().record(|| workspace.apply());
        run.assert_ok();
        let lists = growing_lists(&requests);
        if !lists.is_empty() && !is_in(&LISTED_FOR_EACH_CREATE) {
            faults.push(format!("{}: the apply repeats {lists:?}", many.name));
        }
        let (run, requests) = maas.sandbox().record(|| workspace.plan());
        run.assert_empty();
        if requests.len() > 10 && !is_in(&REFRESHED_ONE_BY_ONE) {
            faults.push(format!("{}: the plan takes {} requests", many.name, requests.len()));
        }
        let (run, requests) = maas.sandbox().record(|| workspace.destroy());
        run.assert_ok();
        let lists = growing_lists(&requests);
        let is_quadratic = !lists.is_empty() || requests.len() > 12 * COUNT;
        if is_quadratic && !is_in(&LISTED_FOR_EACH_DESTROY) {
            faults.push(format!("{}: the destroy takes {}: {lists:?}", many.name, requests.len()));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn a_hundred_vlan_interfaces_of_one_host_go_in_250_requests() {
    let many = Many::all().find(|it| it.name.starts_with("interface_vlan")).unwrap();
    let maas = many.maas(100);
    let workspace = many.workspace(&maas, 100);
    workspace.apply().assert_ok();
    let (run, requests) = maas.sandbox().record(|| workspace.destroy());
    run.assert_ok();
    assert!(requests.len() <= 250, "{} requests", requests.len());
}

#[test]
fn a_refresh_out_of_a_list_sees_drift_and_deletion() {
    let many = Many::all().find(|it| it.name == "dns_record, TXT").unwrap();
    let maas = many.maas(COUNT);
    let workspace = many.workspace(&maas, COUNT);
    workspace.apply().assert_ok();
    for resource in workspace.state().managed() {
        let path = format!("dnsresourcerecords/{}/", resource.id());
        match resource.address.ends_with("0]") {
            true => drop(maas.api.send("DELETE", &path, &[])),
            false => drop(maas.api.put(&path, &[("rrdata", "other")])),
        }
    }
    let changes = workspace.plan().changes();
    let creates = changes.iter().filter(|it| it.action == maas_harness::Action::Create).count();
    assert_eq!((changes.len(), creates), (COUNT, 4));
}
