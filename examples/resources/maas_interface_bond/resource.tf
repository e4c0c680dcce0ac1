resource "maas_fabric" "storage" {
  name = "storage"
}

resource "maas_interface_bond" "storage" {
  machine   = "node-0001"
  name      = "bond0"
  parents   = ["eth1", "eth2"]
  vlan      = maas_fabric.storage.default_vlan_id
  mtu       = 9000
  bond_mode = "802.3ad"

  bond_xmit_hash_policy = "layer3+4"
}
