data "maas_vlan" "untagged" {
  fabric = "fabric-0"
  vid    = 0
}
