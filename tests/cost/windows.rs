//! How often the hosts of examples/lab are taken through an edit window.

use std::thread::sleep;
use std::time::Duration;

use maas_harness::cost::windows;
use maas_harness::{Run, Value, json, lab, text};

/// The resources of a host that can start together.
const LAYERS: [&[&str]; 3] = [
    &["maas_interface_physical"],
    &["maas_interface_bond"],
    &["maas_interface_vlan", "maas_interface_link"],
];

/// Whether Terraform has started all or nothing of each layer of the host.
fn has_gathered(run: &Run, host: &str) -> bool {
    let started = run.events_of("apply_start").map(|it| text(&it["hook"]["resource"]["addr"]));
    let started: Vec<String> = started.collect();
    let planned: Vec<String> = run.changes().into_iter().map(|change| change.address).collect();
    LAYERS.iter().all(|types| {
        let is_in = |it: &&String| it.contains(host) && types.iter().any(|name| it.contains(name));
        let count = |all: &[String]| all.iter().filter(is_in).count();
        [0, count(&planned)].contains(&count(&started))
    })
}

#[test]
fn a_host_has_one_window_for_each_layer_of_its_interfaces() {
    let maas = lab::setup().start_sandbox();
    let (workspace, sandbox) = (lab::workspace(&maas), maas.sandbox());
    // Opening takes seconds on a real MAAS, which is when the edits of one layer gather.
    sandbox.inject(json!({ "fault": "hold", "op": "test", "count": 0 }));
    let mut apply = workspace.spawn(&["apply", "-json", "-auto-approve", "-parallelism=500"]);
    while !apply.has_ended() {
        for opening in sandbox.held() {
            if has_gathered(&apply.so_far(), &text(&maas.api.get(&opening.path)["hostname"])) {
                let release = format!("faults/release?path={}", opening.path);
                sandbox.control("POST", &release, Value::Null);
            }
        }
        sleep(Duration::from_millis(50));
    }
    apply.wait().assert_ok();

    // NICs; the bond; VLAN interfaces and the link. The other two have no bond.
    let osds = (1..=6).map(|number| (format!("osd{number:03}"), 3));
    for (host, depth) in osds.chain(["arm001", "mon001"].map(|host| (host.to_owned(), 2))) {
        let opened = windows(&maas, &host);
        assert!((1..=depth).contains(&opened), "{host} had {opened} windows");
    }
}
