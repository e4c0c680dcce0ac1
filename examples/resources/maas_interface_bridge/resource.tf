resource "maas_interface_bridge" "guests" {
  machine    = "node-0001"
  name       = "br0"
  parent     = "eth1"
  bridge_stp = true
}
