//! How often the hosts of examples/lab are taken through an edit window.

use maas_harness::cost::windows;
use maas_harness::{json, lab};

#[test]
fn a_host_has_one_window_for_each_layer_of_its_interfaces() {
    let maas = lab::setup().start_sandbox();
    // Opening takes seconds on a real MAAS, which is when the edits of one layer gather.
    maas.sandbox().inject(json!({ "fault": "delay", "millis": 700, "op": "test", "count": 0 }));
    let workspace = lab::workspace(&maas);
    workspace.run(&["apply", "-json", "-auto-approve", "-parallelism=50"]).assert_ok();

    // NICs; the bond; VLAN interfaces and the link. The other two have no bond.
    let osds = (1..=6).map(|number| (format!("osd{number:03}"), 3));
    for (host, depth) in osds.chain(["arm001", "mon001"].map(|host| (host.to_owned(), 2))) {
        let opened = windows(&maas, &host);
        assert!((1..=depth).contains(&opened), "{host} had {opened} windows");
    }
}
