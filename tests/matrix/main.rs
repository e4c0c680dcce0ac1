//! Every resource type through the lifecycle matrix. `crates/harness/src/matrix` has the rows, and
//! the site that the samples build on.

mod moves;
mod samples;

use maas_harness::schema::Schema;
use maas_harness::{Maas, Workspace};

/// Other names for types, each with the name that has the samples.
const ALIASES: [(&str, &str); 6] = [
    ("maas_network_interface_bond", "maas_interface_bond"),
    ("maas_network_interface_bridge", "maas_interface_bridge"),
    ("maas_network_interface_link", "maas_interface_link"),
    ("maas_network_interface_physical", "maas_interface_physical"),
    ("maas_network_interface_vlan", "maas_interface_vlan"),
    ("maas_subnet_ip_range", "maas_iprange"),
];

#[test]
fn every_type_has_a_sample() {
    let maas = Maas::start();
    for name in Schema::of(&Workspace::new(&maas)).types("resource") {
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, own)| own);
        let has_sample = samples::ALL.iter().any(|sample| sample.type_name == name);
        assert!(has_sample, "add a {name} to tests/matrix/samples.rs");
    }
}
