data "maas_network_interface_physical" "storage" {
  machine = "node-0001"
  name    = "eth1"
}

resource "maas_network_interface_tag" "storage" {
  machine      = "node-0001"
  interface_id = data.maas_network_interface_physical.storage.id
  tags         = ["storage", "25g"]
}
