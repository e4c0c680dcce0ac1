data "maas_vlan" "untagged" {
  fabric = "fabric-0"
  vid    = 0
}

output "mtu" {
  value = data.maas_vlan.untagged.mtu
}
