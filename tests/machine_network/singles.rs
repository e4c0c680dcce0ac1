//! Moving from one resource for each interface, without `removed` blocks.

use maas_harness::allow_warnings;

use crate::*;

const SINGLES: &str = r#"
resource "maas_interface_bond" "b" {
  count   = 4
  machine = "node-000${count.index + 1}"
  name    = "bond0"
  parents = ["eth0", "eth1"]
}
resource "maas_interface_link" "l" {
  count             = 2
  machine           = "node-000${count.index + 1}"
  network_interface = maas_interface_bond.b[count.index].id
  subnet            = "10.20.0.0/16"
  mode              = "STATIC"
  ip_address        = "10.20.9.${count.index + 1}"
}
resource "maas_interface_link" "other" {
  machine           = "node-0001"
  network_interface = "eth2"
  subnet            = "10.20.0.0/16"
  mode              = "STATIC"
  ip_address        = "10.20.8.1"
}"#;

const WHOLE: &str = r#"
resource "maas_machine_network" "n" {
  count     = 4
  machine   = "node-000${count.index + 1}"
  ethernets = { eth0 = {}, eth1 = {} }
  bonds     = { bond0 = { interfaces = ["eth0", "eth1"], addresses = ["10.20.9.${count.index + 1}"] } }
}"#;

#[test]
fn their_destroy_leaves_what_the_whole_network_has() {
    allow_warnings(&["Links are removed"]);
    let maas = site(Setup::new().machines(4));
    let workspace = workspace(&maas, SINGLES);
    workspace.apply().assert_ok();
    workspace.config(WHOLE);
    converge(&workspace);
    for number in 1..=4 {
        let machine = maas.api.machine(&format!("node-000{number}"));
        assert_eq!(machine["ip_addresses"], json!([format!("10.20.9.{number}")]));
    }
}
