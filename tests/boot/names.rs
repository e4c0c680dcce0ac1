//! The names that `examples/cluster` makes, as BIND serves them.

use std::collections::BTreeMap;

use maas_harness::json;

use crate::dig::Dig;
use crate::lab::{self, Site};

#[test]
fn a_clusters_names_resolve_both_ways_and_follow_its_load_balancer() {
    let Some((lab, maas)) = lab::start() else { return };
    let dig = Dig(&lab.name_server);
    let fqdn = |name: &str| format!("{name}.{}.test", maas.prefix());
    let mut site = Site::new(&maas, include_str!("cluster_names.tf"), json!({}));
    let (control, compute) = (maas.ip(0, 10), maas.ip(0, 20));

    for balancer in [maas.ip(0, 5), maas.ip(0, 6)] {
        let plain = [
            ("api", &balancer),
            ("api-int", &balancer),
            ("control-plane-0", &control),
            ("compute-0", &compute),
        ];
        let mut addresses = BTreeMap::from(plain);
        addresses.insert("*.apps", &balancer);
        site.set("addresses", addresses).apply().assert_ok();
        site.plan().assert_empty();
        for (name, address) in plain {
            dig.expect("A", &fqdn(name), &[address]);
            dig.expect_reverse(address, &fqdn(name));
        }
        let target = fqdn("wildcard-target.apps") + ".";
        for name in ["console.apps", "a.b.apps"] {
            dig.expect("A", &fqdn(name), &[&target, &balancer]);
        }
    }

    site.destroy().assert_ok();
    dig.expect("A", &fqdn("api"), &[]);
    dig.expect("A", &fqdn("console.apps"), &[]);
}
